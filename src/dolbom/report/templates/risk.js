const fits = new Map();

// A hidden map has no size, so each is drawn when it is first shown.
function showMaps(within) {
  for (const element of within.querySelectorAll(".map")) {
    if (element.offsetWidth) fits.has(element) ? fits.get(element)() : fits.set(element, drawScenario(newMap(element), element, outlines));
  }
}

for (const select of document.querySelectorAll("select")) {
  select.onchange = () => {
    const section = select.closest("section");
    section.querySelectorAll(".type").forEach((type, n) => (type.hidden = n !== select.selectedIndex));
    showMaps(section);
  };
}
// Paper has its own width, and the browser sends no resize for it.
matchMedia("print").onchange = () => {
  showMaps(document);
  document.querySelectorAll(".chart").forEach((chart) => Plotly.relayout(chart, { autosize: true }));
};
showMaps(document);
