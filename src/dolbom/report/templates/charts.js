function drawCharts() {
  if (!window.Plotly) return;
  for (const chart of document.querySelectorAll(".chart:not(.js-plotly-plot)")) {
    const { data, layout } = JSON.parse(chart.dataset.figure);
    chart.style.height = `${layout.height}px`;
    Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
  }
}
drawCharts();
// In the console, a page does not wait for Plotly, and its parts come and go.
addEventListener("load", drawCharts);
document.addEventListener("htmx:afterSettle", drawCharts);
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => target.matches?.(".js-plotly-plot") && Plotly.purge(target));
