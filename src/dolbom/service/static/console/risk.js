const scenario = document.querySelector(".scenario");
const words = scenario && JSON.parse(scenario.dataset.words);
if (scenario) {
  const element = scenario.querySelector(".map"), map = consoleMap(element);
  drawScenario(map, scenario, map.outlines, element.dataset.tiles ? 0.45 : 0.8);
}

document.addEventListener("input", ({ target }) => {
  if (target.type === "range") target.labels[0].querySelector("[data-value]").textContent = target.value;
});
