// The page's fixed figures.

JSON.parse(byId("chart-data").textContent).forEach((chart, number) => {
  const figure = document.querySelectorAll("#figures figure")[number];
  const colors = new Map(chart.lines.filter((line) => line.label).map((line) => [line.label, line.color]));
  const entries = [...colors].map(([label, color]) => html("li", {}, swatch(color), label));
  figure.querySelector(".legend").append(...entries);
  const draw = () => drawChart(figure.querySelector(".chart"), chart);
  draw();
  onResize(draw);
});
