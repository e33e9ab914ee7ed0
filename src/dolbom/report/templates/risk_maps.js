const percent = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${+(100 * share).toFixed(1)}%`);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const FEW = 20; // pies, which leaves room for their names

function drawDots(map, dots, colours) {
  // The riskiest come first, and are drawn last so as to lie on top.
  for (const [name, lat, lon, cluster, people, cases, contacts] of [...dots].reverse()) {
    const radius = (dots.length > 300 ? 2.5 : 6) + (4 * (cluster - 1)) / Math.max(colours.length - 1, 1);
    const counts = `${words.visitors} ${count(people)} · ${words.cases} ${count(cases)} · ${words.contacts} ${count(contacts)}`;
    L.circleMarker([lat, lon], { radius, color: "#55615e", weight: 0.5, fillColor: colours[cluster - 1], fillOpacity: 0.95 })
      .bindTooltip(() => text(name, `${words.cluster} ${cluster}`, counts)).addTo(map);
  }
}

function pie(split, colours, radius, label) {
  let start = 0;
  const slices = split.map((part, n) => {
    const dashes = `0 ${start} ${(100 * part) / sum(split)} 100`;
    start += (100 * part) / sum(split);
    return part ? `<circle r="500" pathLength="100" fill="none" stroke-width="1000" stroke="${colours[n]}" stroke-dasharray="${dashes}"/>` : "";
  });
  const html = Object.assign(document.createElement("div"), { innerHTML: `<svg viewBox="-1000 -1000 2000 2000">${slices.join("")}</svg>` });
  html.append(label);
  html.style.height = "100%";
  return L.divIcon({ html, className: "pie", iconSize: [2 * radius, 2 * radius] });
}

// Pies come riskiest first. One that would cover an earlier one is a dot until the map is zoomed in.
function drawPies(map, pies, colours, element) {
  const layer = L.layerGroup().addTo(map);
  const largest = Math.max(...pies.map((it) => sum(it[4])));
  map.on("moveend", () => {
    layer.clearLayers();
    const seen = pies.filter(([, lat, lon]) => map.getBounds().contains([lat, lon])), taken = [];
    const few = seen.length <= FEW, widest = Math.min(few ? 36 : 20, map.getSize().x / (few ? 16 : 28));
    for (const [region, lat, lon, share, split] of seen) {
      const radius = Math.max(widest * Math.sqrt(sum(split) / largest), 6), { x, y } = map.latLngToContainerPoint([lat, lon]);
      const box = (lines) => {
        const half = Math.max(radius, ...lines.map((line) => 4 * line.length + 2 * line.replace(/[ -~]/g, "").length + 2));
        return L.bounds([x - half, y - radius], [x + half, y + radius + 14 * lines.length + 2]);
      };
      const labels = [[region.length > 16 ? `${region.slice(0, 15)}…` : region, percent(share)], [percent(share)]].slice(few ? 0 : 1);
      const lines = labels.find((it) => !taken.some((other) => other.overlaps(box(it))));
      const parts = split.flatMap((part, n) => (part ? `${words.cluster} ${n + 1}: ${count(part)}` : []));
      const mark = lines
        ? L.marker([lat, lon], { icon: pie(split, colours, radius, text(...lines)), keyboard: false })
        : L.circleMarker([lat, lon], { radius: 2.5, stroke: false, fillColor: "#7b8784", fillOpacity: 1 });
      const total = `${element.dataset.counted} ${count(sum(split))} · ${words.at_risk} ${percent(share)}`;
      mark.bindTooltip(() => text(region, total, ...parts)).addTo(layer);
      if (lines) taken.push(box(lines));
    }
    element.nextElementSibling.hidden = taken.length === seen.length;
  });
}

// `element` holds the data, and is followed by the note on crowding. What this returns brings all into view.
function drawScenario(map, element, outlines, fillOpacity = 1) {
  const [colours, dots, pies] = ["colours", "dots", "pies"].map((name) => JSON.parse(element.dataset[name] ?? null));
  const bounds = L.latLngBounds((dots ?? pies).map(([, lat, lon]) => [lat, lon]));
  const shares = new Map(pies?.map(([region, , , share]) => [region, share])), highest = Math.max(...shares.values());
  for (const [region, rings] of outlines) {
    const fillColor = `hsl(8 75% ${100 - 22 * Math.sqrt(shares.get(region) / highest || 0)}%)`;
    const shape = L.polygon(rings, { color: "#a9b4b1", weight: 0.7, fillColor, fillOpacity, interactive: false }).addTo(map);
    if (shares.has(region) && pies.length <= FEW) bounds.extend(shape.getBounds());
  }
  shapeTo(map, bounds);
  if (pies) drawPies(map, pies, colours, element);
  const fit = () => map.invalidateSize({ pan: false }).fitBounds(bounds, { padding: pies?.length <= FEW ? [36, 56] : [20, 26], maxZoom: 16, animate: false });
  fit();
  if (dots) drawDots(map, dots, colours);
  return fit;
}
