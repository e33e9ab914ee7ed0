// The map of console/map.html. It begins with all of its ground in view, and `map.outlines` has the boundaries.
function consoleMap(element) {
  const NAMED_FROM_ZOOM = 14, MOST_NAMED = 150, EDGE = "#a9b4b1";
  const read = (name) => JSON.parse(element.dataset[name] || "[]");
  const { tiles, zoomIn, zoomOut } = element.dataset, map = newMap(element), places = read("places");
  map.zoomControl.remove();
  map.zoomControl = L.control.zoom({ zoomInTitle: zoomIn, zoomOutTitle: zoomOut }).addTo(map);
  map.outlines = read("regions");
  // A tile server is told which site asks, and never which page.
  if (tiles) L.tileLayer(tiles, { maxZoom: 22, maxNativeZoom: 18, referrerPolicy: "origin" }).addTo(map);

  Object.assign(map.createPane("ground").style, { zIndex: 300, pointerEvents: "none" });
  const under = { pane: "ground", renderer: L.canvas({ pane: "ground" }), interactive: false };
  const ground = L.featureGroup([
    ...map.outlines.map(([, rings]) => L.polygon(rings, { ...under, color: EDGE, weight: 1, fill: !tiles, fillColor: "#fff", fillOpacity: 1 })),
    ...places.map(([, ...at]) => L.circleMarker(at, { ...under, radius: 3, stroke: false, fillColor: EDGE, fillOpacity: 1 })),
  ]);
  const KOREA = [[33, 125], [38.6, 130]], bounds = ground.getBounds();
  map.fitBounds(bounds.isValid() ? bounds : KOREA, { maxZoom: 16, animate: false });
  ground.addTo(map);

  const names = L.layerGroup().addTo(map);
  function namePlaces() {
    names.clearLayers();
    const view = map.getBounds(), seen = places.filter(([, ...at]) => view.contains(at)), taken = [];
    if (map.getZoom() < NAMED_FROM_ZOOM || seen.length > MOST_NAMED) return;
    for (const [name, ...at] of seen) {
      const corner = map.latLngToContainerPoint(at), box = L.bounds(corner, corner.add([14 * name.length + 10, 20]));
      if (taken.some((other) => other.intersects(box))) continue;
      taken.push(box);
      const icon = L.divIcon({ className: "place", html: text(name), iconSize: [0, 0] });
      L.marker(at, { icon, pane: "ground", interactive: false, keyboard: false }).addTo(names);
    }
  }
  namePlaces();
  return map.on("moveend", namePlaces);
}
