// Axes and line charts, drawn at the width of their container so that text keeps its size.

/** About `count` round numbers from `low` to `high`. */
function ticks(low, high, count, whole = false) {
  const rough = (high - low) / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max([1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8) * power, +whole);
  const first = Math.ceil(low / step - 1e-9);
  const steps = Math.max(Math.floor(high / step + 1e-9) - first + 1, 0);
  return range(steps).map((index) => +((first + index) * step).toPrecision(12));
}

function tickText(value) {
  const size = Math.abs(value);
  const plain = value === 0 || (size >= 1e-3 && size < 1e6);
  const text = plain ? value.toLocaleString("en-US", { maximumFractionDigits: 8 }) : value.toExponential();
  return text.replace("-", "−");
}

/** The lowest and highest of some lists of numbers and of `included`, never equal. */
function extent(lists, included = []) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of [...lists, included]) {
    for (const value of list) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  return low < high ? [low, high] : [low, low + (Math.abs(low) || 1)];
}

/**
 * Empty axes in `container`, with the functions `x` and `y` from values to pixels.
 * An axis may have `whole` ticks, or a square-`root` scale.
 */
function drawAxes(container, { title, height, xAxis, xRange, yLabel, yRange }) {
  const width = container.clientWidth;
  const yTicks = ticks(...yRange, height / 55);
  const left = 28 + Math.max(16, ...yTicks.map((tick) => textWidth(tickText(tick))));
  const [right, top, bottom] = [width - 14, 10, height - 40];
  const warp = xAxis.root ? Math.sqrt : (value) => value;
  const [from, to] = xRange.map(warp);
  const x = (value) => left + ((warp(value) - from) / (to - from)) * (right - left);
  const y = (value) => bottom - ((value - yRange[0]) / (yRange[1] - yRange[0])) * (bottom - top);
  const root = svg("svg", { width, height, role: "img", "aria-label": title });
  const rule = (d, stroke = "#e6e6e6") => root.append(svg("path", { d, stroke, fill: "none" }));
  const text = (words, attributes) => root.append(svg("text", { "text-anchor": "middle", ...attributes }, words));

  for (const tick of yTicks) {
    rule(`M${left} ${y(tick)}H${right}`);
    text(tickText(tick), { x: left - 6, y: y(tick) + 4, "text-anchor": "end" });
  }
  let xTicks = ticks(...xRange, (right - left) / 70, xAxis.whole);
  if (xAxis.root) xTicks = [0, ...range(45).map((n) => [1, 2, 5][n % 3] * 10 ** Math.floor(n / 3))];
  let free = -Infinity;
  for (const tick of xTicks.filter((value) => value >= xRange[0] && value <= xRange[1])) {
    const half = textWidth(tickText(tick)) / 2;
    const place = Math.min(x(tick), width - half);
    if (place - half < free) continue;
    free = place + half + 14;
    rule(`M${x(tick)} ${bottom}V${bottom + 4}`, GREY);
    text(tickText(tick), { x: place, y: bottom + 17 });
  }
  rule(`M${left} ${top}V${bottom}H${right}`, GREY);
  text(xAxis.label + (xAxis.root ? " (square-root scale)" : ""), { x: (left + right) / 2, y: height - 5 });
  text(yLabel, { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` });
  container.replaceChildren(root);
  return { root, x, y, left, right, top, bottom };
}

/** A `chosen` line without a colour of its own is black. */
const strokeOf = (line) => (line.chosen && line.color === null ? INK : colorOf(line.color));

/** Draw `chart.lines` over `chart.x`. The axis reaches `chart.least`, so that noise is not magnified. */
function drawChart(container, chart) {
  const [low, high] = extent(chart.lines.map((line) => line.y), [0, chart.least]);
  const margin = 0.04 * (high - low);
  const xRange = extent([chart.x]);
  const yRange = [low < 0 ? low - margin : 0, high + margin];
  const axes = drawAxes(container, { height: 250, ...chart, xRange, yRange });
  const layer = (line) => (line.chosen ? 2 : +(line.color !== null));
  for (const line of [...chart.lines].sort((a, b) => layer(a) - layer(b))) {
    const points = line.y.map((value, index) => [axes.x(chart.x[index]), axes.y(value)]);
    const d = points.map(([x, y], index) => `${index && !chart.pointsOnly ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`);
    const look = { d: d.join(""), fill: "none", stroke: strokeOf(line), "stroke-width": 2 };
    if (line.chosen) Object.assign(look, { class: "chosen-line", "stroke-width": 4 });
    else if (line.color === null) look["stroke-width"] = 0.7;
    axes.root.append(svg("path", look, svg("title", {}, line.label)));
    if (line.color === null && !chart.pointsOnly) continue;
    // A line's symbol stands on each of a few points, or else on its end.
    for (const point of points.length <= 24 ? points : points.slice(-1)) {
      axes.root.append(symbol(line.color, ...point, line.chosen ? 4.5 : 3.2));
    }
  }
  return axes;
}
