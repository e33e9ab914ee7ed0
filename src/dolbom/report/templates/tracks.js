// Times are seconds on the local clock. Text from the data goes in through textContent alone.
const DAY = 86400, GREY = "#98a3a0", TEAL = "#1f6f66", AMBER = "#e0a030", RED = "#b3261e", BLUE = "#4a5fc1";
const $ = (id) => document.getElementById(id);
const date = (time) => new Date(time * 1000).toISOString().slice(0, 10);
const minute = (time) => new Date(time * 1000).toISOString().slice(5, 16).replace("T", " ");
const dayOf = (time) => Math.floor(time / DAY);
const map = L.map("map", { preferCanvas: true, attributionControl: false, maxZoom: 20, zoomSnap: 0.25 });
L.control.scale({ imperial: false }).addTo(map);
const layers = Object.fromEntries(["zones", "raw", "cleaned", "findings", "stays"].map((name) => [name, L.featureGroup()]));

function add(parent, tag, properties = {}, style = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  return parent ? parent.appendChild(element) : element;
}

function tracksOf(points) {
  const tracks = new Map();
  for (const point of points) tracks.has(point[3]) ? tracks.get(point[3]).push(point) : tracks.set(point[3], [point]);
  return [...tracks.values()];
}

function drawMap(person, during) {
  Object.values(layers).forEach((layer) => layer.clearLayers());
  const raw = person.raw.filter(([time]) => during(time, time));
  const cleaned = person.cleaned.filter(([time]) => during(time, time));
  // Longitudes are kept on one side of the date line.
  const middle = (cleaned[0] ?? raw[0] ?? [0, 0, 0])[2];
  const place = (lat, lon) => [lat, lon - 360 * Math.round((lon - middle) / 360)];
  const line = (points, style) => L.polyline(points.map(([, lat, lon]) => place(lat, lon)), { interactive: false, ...style });
  const dot = ([, lat, lon], radius, fillColor) =>
    L.circleMarker(place(lat, lon), { radius, fillColor, fillOpacity: 1, stroke: false, interactive: false });
  for (const { shape, centre, radius } of person.zones) {
    const style = { color: BLUE, weight: 2, dashArray: "6 5", fillOpacity: 0.04, interactive: false };
    (shape ? L.geoJSON(shape, style) : L.circle(place(...centre), { radius, ...style })).addTo(layers.zones);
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
  bounds.isValid() ? map.fitBounds(bounds, { padding: [24, 24], maxZoom: 18, animate: false }) : map.fitWorld();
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
