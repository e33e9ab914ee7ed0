(() => {
  const { at, accuracy, zones } = JSON.parse(document.getElementById("drawn").textContent);
  const map = consoleMap(document.getElementById("map")), bounds = L.latLng(at).toBounds(Math.max(2 * accuracy, 300));
  const safe = { color: "#1f6f66", weight: 2, dashArray: "6 5", fillOpacity: 0.1, interactive: false };
  for (const { shape, centre, radius } of zones) {
    const zone = (shape ? L.geoJSON(shape, safe) : L.circle(centre, { radius, ...safe })).addTo(map);
    bounds.extend(zone.getBounds());
  }
  if (accuracy) L.circle(at, { radius: accuracy, color: "#b3261e", stroke: false, interactive: false }).addTo(map);
  L.circleMarker(at, { radius: 9, color: "#fff", fillColor: "#b3261e", fillOpacity: 1, interactive: false }).addTo(map);
  map.fitBounds(bounds, { padding: [16, 16], animate: false });
})();
