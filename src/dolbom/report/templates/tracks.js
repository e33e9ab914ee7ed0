// Times are seconds on the local clock. Text from the data goes in through textContent alone.
const DAY = 86400;
const $ = (id) => document.getElementById(id);
const date = (time) => new Date(time * 1000).toISOString().slice(0, 10);
const dayOf = (time) => Math.floor(time / DAY);
const map = L.map("map", { preferCanvas: true, attributionControl: false, maxZoom: 20, zoomSnap: 0.25 });
L.control.scale({ imperial: false }).addTo(map);
const layers = trackLayers();

function add(parent, tag, properties = {}, style = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  return parent ? parent.appendChild(element) : element;
}

function drawMap(person, during) {
  Object.values(layers).forEach((layer) => layer.clearLayers());
  drawPerson(map, layers, person, during);
  showLayers();
}

function showLayers() {
  for (const [name, layer] of Object.entries(layers)) {
    layer.remove();
    if (document.querySelector(`input[name=${name}]`)?.checked) layer.addTo(map);
  }
}

function drawTimeline(person, days) {
  $("timeline").replaceChildren();
  const row = (label, className) => {
    const element = add($("timeline"), "div", { className });
    add(element, "span", { textContent: label });
    return add(element, "div", { className: "hours" });
  };
  const axis = row("", "row axis");
  for (let hour = 0; hour <= 24; hour += 3) add(axis, "span", { textContent: hour }, { left: `${hour / 0.24}%` });
  const moves = tracksOf(person.cleaned).filter((track) => track.length > 1).map((track) => [track[0][0], track.at(-1)[0]]);
  const longest = person.stays.reduce((a, b) => (b[1] - b[0] > a[1] - a[0] ? b : a), person.stays[0]);
  const away = ([, , lat, lon]) => map.distance([lat, lon], longest.slice(2, 4)) > 100;
  const spans = { "stay main": person.stays.filter((stay) => !away(stay)), stay: person.stays.filter(away), move: moves, finding: person.findings ?? [] };
  for (const day of days) {
    const hours = row(date(day * DAY), "row"), share = (time) => 100 * Math.min(Math.max(time / DAY - day, 0), 1);
    for (const [className, all] of Object.entries(spans)) {
      for (const [start, end] of all.filter(([start, end]) => dayOf(start) <= day && day <= dayOf(end))) {
        const style = { left: `${share(start)}%`, width: `${share(end) - share(start)}%` };
        add(hours, "div", { className, title: `${minute(start)} – ${minute(end)}` }, style);
      }
    }
  }
}

function drawSteps(person, days) {
  const counts = person.counts.filter(([, day]) => days.includes(day));
  const sum = (rows) => rows.reduce((total, [, , count]) => total + count, 0);
  $("steps").replaceChildren();
  for (const [step, label] of [...steps.entries(), [-1, words.kept]]) {
    const row = add($("steps"), "tr"), count = sum(counts.filter(([its]) => its === step));
    add(row, "td", { textContent: label });
    add(row, "td", { textContent: count.toLocaleString("en") });
    add(add(row, "td"), "div", { className: "bar" }, { width: `${(100 * count) / sum(counts)}%` });
  }
}

function listFindings(person, during) {
  const found = person.findings.filter(([start, end]) => during(start, end));
  $("findings").replaceChildren();
  if (!found.length) add($("findings"), "li", { textContent: words.none });
  for (const [, , kind, reason] of found) add($("findings"), "li").append(add(null, "b", { textContent: kind }), ` ${reason}`);
}

function daysOf(person) {
  return [...new Set(person.counts.map(([, day]) => day))].sort((a, b) => a - b);
}

function draw() {
  const person = people[$("person").selectedIndex], day = $("day").selectedIndex ? Number($("day").value) : null;
  const during = (start, end) => day === null || (dayOf(start) <= day && day <= dayOf(end));
  const days = day === null ? daysOf(person) : [day];
  if (person.findings) listFindings(person, during);
  drawMap(person, during);
  drawTimeline(person, days);
  drawSteps(person, days);
}

function choosePerson() {
  const days = daysOf(people[$("person").selectedIndex]);
  $("day").replaceChildren(new Option(words.all), ...days.map((day) => new Option(date(day * DAY), day)));
  draw();
}

$("person").onchange = choosePerson;
$("day").onchange = draw;
document.querySelectorAll("input").forEach((box) => (box.onchange = showLayers));
choosePerson();
