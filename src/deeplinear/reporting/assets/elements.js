// Building blocks. Text only ever enters the page as text nodes, so a name is never markup.

// Okabe and Ito's colours for colour-blind readers, then two of Tol's, as in the library's figures.
const COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255"];
const GREY = "#9a9a9a";
const INK = "#1b1b1b";
const FONT = "12px system-ui, sans-serif";

const byId = (id) => document.getElementById(id);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const colorOf = (number) => (number === null ? GREY : COLORS[number]);
const grouped = (value) => value.toLocaleString("en-US");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** `name` as nodes that can fold after each underscore, as published norms' long names need. */
const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, html("wbr")]);

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = FONT;
const textWidth = (text) => ruler.measureText(text).width;

/** `text`, cut to `width` pixels. */
function shortened(text, width) {
  if (textWidth(text) <= width) return text;
  const letters = [...text].slice(0, 80);
  while (letters.length > 1 && textWidth(`${letters.join("")}…`) > width) letters.pop();
  return `${letters.join("")}…`;
}

/** The `count` of `indices` with the largest scores, largest first. */
function largest(indices, score, count) {
  const scored = indices.map((index) => [score(index), index]);
  return scored.sort((a, b) => b[0] - a[0]).slice(0, count).map((pair) => pair[1]);
}

/** A shape for each colour, so that no meaning rests on colour alone. */
function symbol(number, x, y, size, attributes = {}) {
  const [corners, turn, dent] = [
    [16, 0, 1], [4, 0.5, 1], [3, 0.5, 1], [4, 0, 1], [3, 0.75, 1], [5, 0, 1], [8, 1, 0.4], [8, 0, 0.4],
  ][number ?? 0];
  const points = range(corners).map((corner) => {
    const angle = (2 * Math.PI * (corner + turn)) / corners;
    const radius = size * (corners === 16 ? 1 : 1.3) * (corner % 2 ? dent : 1);
    return `${(x + radius * Math.sin(angle)).toFixed(1)},${(y - radius * Math.cos(angle)).toFixed(1)}`;
  });
  return svg("polygon", { points: points.join(" "), fill: colorOf(number), ...attributes });
}

/** A legend's sample of a line of that `stroke`; with none, of a point. */
function swatch(number, stroke = colorOf(number)) {
  const parts = number === null ? [] : [symbol(number, 10, 6, 4)];
  if (stroke) parts.unshift(svg("path", { d: "M0 6H20", stroke, "stroke-width": 2 }));
  return svg("svg", { class: "swatch", width: 20, height: 12, "aria-hidden": true }, ...parts);
}
