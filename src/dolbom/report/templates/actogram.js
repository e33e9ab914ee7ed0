// A home's days as rows of half hours. Text from the data goes in through textContent alone.
const DAY = 86400, UNUSUAL = 2;
const stamp = (seconds) => new Date(seconds * 1000).toISOString().replace("T", " ");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `from` and `to` are shares of the day.
function placed(made, from, to) {
  Object.assign(made.style, { left: `${100 * from}%`, width: to ? `${100 * (to - from)}%` : "" });
  return made;
}

function bars(counts, tallest) {
  const SLOTS = counts.length, clock = (slot) => stamp((slot * DAY) / SLOTS).slice(11, 16);
  return counts.flatMap((count, slot) => {
    const bar = placed(element("i", { title: `${clock(slot)}–${clock(slot + 1)} · ${count}` }), slot / SLOTS, (slot + 0.9) / SLOTS);
    bar.style.height = `${92 * Math.sqrt(Math.min(count / tallest, 1))}%`;
    return count ? [bar] : [];
  });
}

function row(className, label, parts, last = element("span")) {
  return element("div", { className: `row ${className}` }, element("span", {}, label), element("div", { className: "hours" }, ...parts), last);
}

function actogram({ slots, usual, findings, days }, words) {
  const SLOTS = usual.length, counts = new Map(slots), scored = new Map(days.map(([day, ...rest]) => [day, rest]));
  const tallest = [...counts.values()].sort((a, b) => a - b)[Math.floor(0.98 * counts.size)];
  const hours = [0, 3, 6, 9, 12, 15, 18, 21].map((hour) => placed(element("span", {}, hour), hour / 24));
  const top = [row("axis", "", hours), row("usual", words.usual, bars(usual, Math.max(...usual)), element("span", {}, words.score))];
  const seen = [...slots.map(([slot]) => Math.floor(slot / SLOTS)), ...findings.map(([, end]) => Math.floor(end / DAY))];
  const rows = [], first = slots.length ? seen[0] : Infinity;
  for (let day = Math.max(...seen); day >= first; day--) {
    const marks = findings
      .filter(([start, end]) => start < (day + 1) * DAY && end >= day * DAY)
      .map(([start, end, kind, name, reason]) =>
        placed(element("b", { className: `mark ${kind}`, title: `${name} · ${reason}` }), Math.max(start / DAY - day, 0), Math.min(end / DAY - day, 1)));
    const [score, title] = scored.get(day) ?? [null, ""];
    const figure = element("span", { title, className: score >= UNUSUAL ? "unusual" : "" }, score?.toFixed(1) ?? "");
    rows.push(row("", stamp(day * DAY).slice(0, 10), [...bars(usual.map((_, slot) => counts.get(day * SLOTS + slot) ?? 0), tallest), ...marks], figure));
  }
  return [element("div", { className: "top" }, ...top), ...rows];
}
