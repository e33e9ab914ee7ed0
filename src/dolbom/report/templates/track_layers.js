// Tracks, stays and zones on a map. A point is its time, latitude, longitude and track.
const GREY = "#98a3a0", TEAL = "#1f6f66", AMBER = "#e0a030", RED = "#b3261e", BLUE = "#4a5fc1";
const ZONE = { color: BLUE, weight: 2, dashArray: "6 5", fillOpacity: 0.04, interactive: false };
const minute = (time) => new Date(time * 1000).toISOString().slice(5, 16).replace("T", " ");
const trackLayers = () => Object.fromEntries(["zones", "raw", "cleaned", "findings", "stays"].map((name) => [name, L.featureGroup()]));

function tracksOf(points) {
  const tracks = new Map();
  for (const point of points) tracks.has(point[3]) ? tracks.get(point[3]).push(point) : tracks.set(point[3], [point]);
  return [...tracks.values()];
}

// Longitudes are kept on the side of the date line where this point is.
function penAt([, , middle] = [0, 0, 0]) {
  const place = (lat, lon) => [lat, lon - 360 * Math.round((lon - middle) / 360)];
  const line = (points, style) => L.polyline(points.map(([, lat, lon]) => place(lat, lon)), { interactive: false, ...style });
  const dot = ([, lat, lon], radius, fillColor, style) =>
    L.circleMarker(place(lat, lon), { radius, fillColor, fillOpacity: 1, stroke: false, interactive: false, ...style });
  return { place, line, dot };
}

function drawPerson(map, layers, person, during = () => true) {
  const raw = person.raw.filter(([time]) => during(time, time));
  const cleaned = person.cleaned.filter(([time]) => during(time, time));
  const { place, line, dot } = penAt(cleaned[0] ?? raw[0]);
  for (const { shape, centre, radius } of person.zones) {
    (shape ? L.geoJSON(shape, ZONE) : L.circle(place(...centre), { radius, ...ZONE })).addTo(layers.zones);
  }
  line(raw, { color: GREY, weight: 1, opacity: 0.7 }).addTo(layers.raw);
  if (raw.length < 5000) raw.forEach((point) => dot(point, 1.8, GREY).addTo(layers.raw));
  for (const track of tracksOf(cleaned)) {
    (track.length > 1 ? line(track, { color: TEAL, weight: 3 }) : dot(track[0], 3, TEAL)).addTo(layers.cleaned);
  }
  for (const [start, end] of person.findings ?? []) {
    const points = raw.filter(([time]) => start <= time && time <= end);
    const path = cleaned.filter(([time]) => start <= time && time <= end);
    if (points.length) line(path.length > 1 ? path : points, { color: RED, weight: 3 }).addTo(layers.findings);
  }
  for (const [start, end, lat, lon] of person.stays.filter(([start, end]) => during(start, end))) {
    const radius = Math.min(5 + 2 * Math.sqrt((end - start) / 3600), 12);
    L.circleMarker(place(lat, lon), { radius, color: "#9a5b00", weight: 1, fillColor: AMBER, fillOpacity: 0.85 })
      .bindTooltip(`${minute(start)} – ${minute(end)}`).addTo(layers.stays);
  }
  const bounds = line(cleaned.length ? cleaned : raw).getBounds();
  const stays = layers.stays.getBounds();
  if (stays.isValid()) bounds.extend(stays);
  person.zones.forEach(({ centre, radius }) => bounds.extend(L.latLng(place(...centre)).toBounds(2 * radius)));
  if (bounds.isValid()) map.fitBounds(bounds, { padding: [24, 24], maxZoom: 18, animate: false });
  else if (map.getZoom() === undefined) map.fitWorld();
}
