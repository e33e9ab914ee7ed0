const ROWS = 20;
const [[, lines]] = chosen, horizon = document.querySelector("#horizon"), all = document.querySelector("#all");
const shapes = [];

function outlook(n) {
  // A fan's lines open with the latest count.
  const ahead = horizon.selectedIndex, at = (column) => lines[column][n][ahead + 1];
  const range = (share) => `${count(at(`low_${share}`))}–\u200b${count(at(`high_${share}`))}`;
  return { region: lines.region[n], latest: rises.latest[n][ahead], median: at("median"), chance: rises.chance_of_rise[n][ahead], range };
}

function show() {
  const rows = lines.region.map((_, n) => outlook(n)).sort((a, b) => b.chance - a.chance || b.median - a.median);
  document.querySelector("#rises tbody").replaceChildren(...rows.slice(0, all.hidden ? undefined : ROWS).map((it) => {
    const link = Object.assign(make("a", it.region), { href: "#any", onclick: () => choose(it.region) });
    const figures = [count(it.latest), count(it.median)].map((figure) => make("td", figure));
    const ranges = [50, 95].map((share) => Object.assign(make("td", it.range(share)), { style: "white-space: normal" }));
    const name = Object.assign(make("td", link), { className: "words" });
    return make("tr", name, ...figures, ...ranges, make("td", chanceText(it.chance), swatch(shade(it.chance))));
  }));
  for (const [shape, n] of shapes) shape.setStyle({ fillColor: shade(outlook(n).chance) });
  document.querySelector("#map time").textContent = horizon.value;
}

function drawMap(element) {
  const map = newMap(element), bounds = L.latLngBounds([]);
  for (const [, rings, region] of outlines) {
    const shape = L.polygon(rings, { color: "#7b8784", weight: 0.6, fillColor: NONE, fillOpacity: 1, interactive: region !== null }).addTo(map);
    if (region === null) continue;
    const n = lines.region.indexOf(region);
    shape.bindTooltip(() => text(region, `${words.chance} ${chanceText(outlook(n).chance)}`, `${words.median} ${count(outlook(n).median)}`), { sticky: true });
    shape.on("click", () => choose(region));
    shapes.push([shape, n]);
    bounds.extend(shape.getBounds());
  }
  shapeTo(map, bounds);
  const fit = () => map.invalidateSize({ pan: false }).fitBounds(bounds, { padding: [10, 10], animate: false });
  matchMedia("print").onchange = fit;
  fit();
  explainShades(element.previousElementSibling, words.none);
}

document.querySelectorAll(".map").forEach(drawMap);
all.hidden = lines.region.length <= ROWS;
all.onclick = () => {
  all.hidden = true;
  show();
};
horizon.onchange = show;
show();
