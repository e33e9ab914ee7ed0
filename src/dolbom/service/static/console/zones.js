// A click on the map places a circle's centre, or adds a polygon's corner.
const map = consoleMap(document.getElementById("map")), layers = trackLayers(), sketch = L.featureGroup().addTo(map);
const drawn = JSON.parse(document.getElementById("drawn").textContent), { circle, polygon } = document.forms;
const NEW = { color: TEAL, weight: 3, fillOpacity: 0.12, interactive: false }, corners = [];
const isCircle = () => document.querySelector("#shape :checked").value === "circle";

function typedCircle() {
  const fields = [circle.lat, circle.lon, circle.radius_m], [lat, lon, radius] = fields.map((it) => it.valueAsNumber);
  return fields.every((it) => it.validity.valid) ? { centre: L.latLng(lat, lon), radius } : null;
}

function draw() {
  circle.hidden = !(polygon.hidden = isCircle());
  sketch.clearLayers();
  const typed = typedCircle();
  if (isCircle() && typed) L.circle(typed.centre, { ...NEW, radius: typed.radius }).addTo(sketch);
  if (!isCircle()) [L.polygon(corners, NEW), ...corners.map((it) => L.circleMarker(it, { ...NEW, radius: 4 }))].forEach((it) => it.addTo(sketch));
  polygon.do.disabled = corners.length < 3;
  polygon.back.disabled = !corners.length;
  const ring = [...corners, ...corners.slice(0, 1)].map(({ lat, lng }) => `${lng.toFixed(6)} ${lat.toFixed(6)}`);
  polygon.elements.polygon.value = `POLYGON ((${ring.join(", ")}))`;
}

function follow() {
  const typed = typedCircle();
  if (typed && !map.getBounds().contains(typed.centre)) map.panTo(typed.centre, { animate: false });
}

map.on("click", ({ latlng }) => {
  const at = latlng.wrap();
  if (isCircle()) [circle.lat.value, circle.lon.value] = [at.lat.toFixed(6), at.lng.toFixed(6)];
  else corners.push(at);
  draw();
});
map.doubleClickZoom.disable();
circle.oninput = document.getElementById("shape").onchange = draw;
circle.onchange = follow;
polygon.back.onclick = () => draw(corners.pop());

const home = typedCircle();
if (home) map.fitBounds(home.centre.toBounds(6 * home.radius), { animate: false });
drawPerson(map, layers, drawn);
[layers.raw, layers.zones].forEach((layer) => layer.addTo(map).bringToBack());
draw();
