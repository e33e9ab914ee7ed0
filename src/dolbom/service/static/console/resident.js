// Draws the fragments of one resident's page as they arrive.
let dayMap;
document.addEventListener("htmx:afterSettle", ({ target }) => {
  const drawn = JSON.parse(target.querySelector("[data-drawn]")?.dataset.drawn ?? "null");
  if (target.id === "track") {
    dayMap?.remove();
    dayMap = drawn && consoleMap(target.querySelector(".map"));
    if (!drawn) return;
    const layers = trackLayers();
    drawPerson(dayMap, layers, drawn);
    Object.entries(layers).forEach(([name, layer]) => name === "raw" || layer.addTo(dayMap));
    const { place } = penAt(drawn.cleaned[0] ?? drawn.raw[0]), [time, lat, lon] = drawn.raw.at(-1);
    L.circleMarker(place(lat, lon), { radius: 6, color: "#fff", weight: 2, fillColor: "#1d2624", fillOpacity: 1 })
      .bindTooltip(text(`${target.querySelector("[data-drawn]").dataset.last} ${minute(time).slice(6)}`), { permanent: true }).addTo(dayMap);
  } else if (target.id === "rhythm" && drawn) {
    const chart = document.getElementById("actogram");
    chart.replaceChildren(...actogram(drawn, chart.dataset));
  }
});
