function choose(region) {
  const select = document.getElementById("region");
  select.value = region;
  select.dispatchEvent(new Event("change"));
  document.getElementById("chosen").scrollIntoView();
}
document.querySelectorAll("[data-region]").forEach((link) => (link.onclick = () => choose(link.dataset.region)));

for (const holder of document.querySelectorAll("#chances")) {
  const words = holder.dataset, element = holder.querySelector(".map"), map = consoleMap(element), bounds = L.latLngBounds([]);
  const owners = new Map(Object.entries(JSON.parse(words.owners))), rises = new Map(JSON.parse(words.chances).map(([region, ...it]) => [region, it]));
  for (const [name, rings] of map.outlines.filter(([name]) => owners.has(name))) {
    const region = owners.get(name), [chance, median] = rises.get(region);
    const shape = L.polygon(rings, { color: "#7b8784", weight: 0.6, fillColor: shade(chance), fillOpacity: element.dataset.tiles ? 0.6 : 1 });
    shape.bindTooltip(() => text(region, `${words.chance} ${chanceText(chance)}`, `${words.median} ${count(median)}`), { sticky: true });
    bounds.extend(shape.on("click", () => choose(region)).addTo(map).getBounds());
  }
  if (bounds.isValid()) map.fitBounds(bounds, { padding: [10, 10], animate: false });
  explainShades(holder.previousElementSibling, words.none);
}
