// The track editor. A point's time is in microseconds, as an edit must name it exactly.
function startEditor(editor) {
  const MOST_DOTS = 1500, REACH_PX = 24, ORANGE = "#e06c00";
  const byId = (id) => document.getElementById(id), slider = byId("point"), { acting, recipe } = document.forms;
  const clock = new Intl.DateTimeFormat("sv", { timeZone: editor.dataset.zone, dateStyle: "short", timeStyle: "medium" });

  function unpacked(base64 = "") {
    const letters = atob(base64), bytes = new Uint8Array(letters.length), points = [];
    for (let n = 0; n < bytes.length; n++) bytes[n] = letters.charCodeAt(n);
    const numbers = new Float64Array(bytes.buffer);
    for (let n = 0; n < numbers.length; n += 4) points.push([numbers[n], numbers[n + 1], numbers[n + 2], numbers[n + 3]]);
    return points;
  }

  // Each has a canvas of its own, so that moving the selection redraws nothing large.
  const map = consoleMap(byId("map")), raw = unpacked(editor.dataset.raw), { place, line, dot } = penAt(raw[0]);
  const [below, middle, above, top] = [401, 402, 403, 404].map((zIndex) => {
    map.createPane(`z${zIndex}`).style.zIndex = zIndex;
    return { renderer: L.canvas({ pane: `z${zIndex}` }), interactive: false };
  });
  const rawLine = line(raw, { ...below, color: GREY, weight: 1, opacity: 0.7 }).addTo(map);
  const cleaned = L.polyline([], { ...middle, color: TEAL }).addTo(map), dots = L.layerGroup().addTo(map);
  const track = L.polyline([], { ...above, color: ORANGE }).addTo(map);
  const ring = L.circleMarker([0, 0], { ...top, radius: 9, color: "#1d2624", weight: 3, fillColor: "#fff", fillOpacity: 0.6 });
  let points = [], tracks = [], marked, fitted = false;
  const at = ([, lat, lon]) => place(lat, lon);
  // A line of one pixel is drawn many times sooner than a wider one.
  const weightFor = (count) => (count > 5000 ? 1 : 3);
  map.fitBounds(rawLine.getBounds(), { animate: false });

  function drawDots() {
    dots.clearLayers();
    const view = map.getBounds(), [south, north] = [view.getSouth(), view.getNorth()];
    const seen = points.filter((point) => south <= point[1] && point[1] <= north && view.contains(at(point)));
    const shown = seen.length <= MOST_DOTS ? seen : tracks.filter((it) => it.length === 1).flat().slice(0, MOST_DOTS);
    for (const point of shown) dots.addLayer(dot(point, 3.5, TEAL, middle));
  }

  function select(index, follow = true) {
    slider.value = index;
    const point = points[slider.value];
    slider.disabled = !point;
    for (const button of acting.do) button.disabled = button.value === "undo" ? !byId("newest") : !point;
    const its = point ? tracks[point[3]] : [];
    if (its !== marked) track.setStyle({ weight: weightFor(its.length) }).setLatLngs((marked = its).map(at));
    byId("chosen").value = point ? byId("chosen").dataset.format.replace("{time}", clock.format(point[0] / 1000)).replace("{track}", point[3] + 1) : "";
    slider.setAttribute("aria-valuetext", byId("chosen").value);
    if (!point) return ring.remove();
    acting.time.value = point[0];
    ring.setLatLng(at(point)).addTo(map);
    if (follow && !map.getBounds().contains(at(point))) map.panTo(at(point), { animate: false });
  }

  function show() {
    points = unpacked(byId("kept")?.dataset.points);
    tracks = tracksOf(points);
    cleaned.setLatLngs([]).setStyle({ weight: weightFor(points.length) }).setLatLngs(tracks.map((it) => it.map(at)));
    if (points.length && !fitted) map.fitBounds(cleaned.getBounds(), { padding: [24, 24], animate: false });
    fitted ||= points.length > 0;
    drawDots();
    slider.max = Math.max(points.length - 1, 0);
    const next = points.findIndex(([time]) => time >= Number(acting.time.value));
    select(next < 0 ? points.length - 1 : next, false);
    if (editor.contains(document.activeElement) && document.activeElement.disabled) slider.focus();
  }

  function jump(by) {
    const next = tracks[points[slider.value]?.[3] + by];
    if (next) select(points.indexOf(next[0]));
  }

  map.on("moveend", drawDots).on("click", ({ latlng, containerPoint }) => {
    const squeeze = Math.cos((latlng.lat * Math.PI) / 180);
    const away = points.map(at).map(([lat, lon]) => (lat - latlng.lat) ** 2 + (squeeze * (lon - latlng.lng)) ** 2);
    const nearest = away.reduce((best, it, n) => (it < away[best] ? n : best), 0);
    if (points.length && map.latLngToContainerPoint(at(points[nearest])).distanceTo(containerPoint) <= REACH_PX) select(nearest);
  });
  slider.oninput = () => select(slider.value);
  byId("with-raw").onchange = ({ target }) => (target.checked ? rawLine.addTo(map) : rawLine.remove());
  byId("work").onclick = ({ target: { dataset } }) => {
    if (dataset.move) select(Number(slider.value) + Number(dataset.move));
    if (dataset.jump) jump(Number(dataset.jump));
  };
  // By `code`, since a Korean keyboard changes `key`.
  byId("work").onkeydown = (event) => {
    const undoing = event.ctrlKey || event.metaKey, digit = event.code.match(/^(?:Digit|Numpad)([1-5])$/)?.[1];
    const button = undoing ? event.code === "KeyZ" && acting.do[5] : !event.altKey && acting.do[digit - 1];
    if (!button || event.repeat) return;
    event.preventDefault();
    button.click();
  };
  const offer = () => (byId("paper").hidden = recipe.elements.method.value !== "paper");
  recipe.addEventListener("input", offer);
  offer();
  byId("result").addEventListener("htmx:afterSwap", show);
}
if (document.getElementById("editor")) startEditor(document.getElementById("editor"));
