const byId = (id) => document.getElementById(id);

function show(home) {
  const found = [...home.findings].reverse().map(([, , kind, name, reason]) => element("li", { className: kind }, element("b", {}, name), ` · ${reason}`));
  byId("findings").replaceChildren(...(found.length ? found : [element("li", {}, words.none)]));
  byId("drifting").hidden = !(byId("drift").textContent = home.days.at(-1)?.[3] ?? "");
  byId("actogram").replaceChildren(...actogram(home, words));
  byId("sensors").replaceChildren(...home.sensors.map(([name, kind]) => element("li", {}, element("b", {}, name), ` · ${kind}`)));
}

byId("person").onchange = ({ target }) => show(people[target.selectedIndex]);
show(people[byId("person").selectedIndex]);
