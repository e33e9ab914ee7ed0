const NONE = "#fff";
const SHADES = ["#5fa89e", "#bfdfda", "#ece6d2", "#f0a868", "#c2412d"];
const shade = (chance) => SHADES[Math.min(Math.floor(Math.round(100 * chance) / 20), 4)];
// The outermost quantiles are 1% and 99%, so nothing surer is known.
const chanceText = (chance) => (chance >= 0.99 ? "≥99%" : chance <= 0.01 ? "≤1%" : `${Math.round(100 * chance)}%`);
const make = (tag, ...children) => {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
};
const swatch = (colour) => Object.assign(make("i"), { className: "swatch", style: `background: ${colour}` });

function explainShades(legend, none) {
  const keys = [...SHADES.map((colour, n) => [colour, `${20 * n}–${n < 4 ? 20 * n + 19 : 100}%`]), [NONE, none]];
  legend.append(...keys.flatMap(([colour, label]) => [Object.assign(make("span", swatch(colour), ` ${label}`), { className: "whole" }), " "]));
}
