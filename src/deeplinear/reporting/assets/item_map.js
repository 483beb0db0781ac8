// The items as points: their outputs along two dimensions, on axes that stay put as the sliders move.

const MOST_NAMES = 45;

/** The point of the box [left, top, right, bottom] that is nearest to `spot`. */
const nearestIn = ([left, top, right, bottom], [x, y]) => [clamp(x, left, right), clamp(y, top, bottom)];
const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
const apart = (one, other, gap) =>
  one[0] - gap > other[2] || one[2] + gap < other[0] || one[1] - gap > other[3] || one[3] + gap < other[1];

/** Boxes for a name of that `width`: beside its spot, above and below, then so many `rows` away. */
function placesFor([x, y], width, rows) {
  const box = (left, down) => [left, y + down - 6, left + width, y + down + 6];
  const beside = (down, away) => [box(x + away, down), box(x - away - width, down)];
  const further = range(rows).flatMap((row) => [-13 * (row + 1), 13 * (row + 1)]);
  return [...beside(0, 10), box(x - width / 2, -15), box(x - width / 2, 15), ...further.flatMap((down) => beside(down, 18))];
}

function itemMap(store, choose) {
  const items = range(store.items.length);
  const { categories } = store;
  if (categories) byId("map-legend").append(html("li", {}, `${categories.level}:`));
  categories?.names.forEach((name, number) => byId("map-legend").append(html("li", {}, swatch(number, null), name)));
  byId("map").addEventListener("click", (event) => {
    const point = event.target.closest(".point");
    if (point) choose({ item: +point.dataset.item });
  });

  const ranges = new Map();
  function rangeOf(mode) {
    if (!ranges.has(mode)) {
      const ends = store.generations.flatMap(({ frames }) => [frames[0], frames.at(-1)]);
      const frames = [...ends, store.generations[0].limit, ...store.generations[0].frames];
      const [low, high] = extent(frames.map((frame) => store.along(frame, mode)), [0, 5 * store.tolerance]);
      ranges.set(mode, [low - 0.08 * (high - low), high + 0.08 * (high - low)]);
    }
    return ranges.get(mode);
  }

  /** Name the chosen item, then the outermost ones. A name that might be another's gets a line to its own. */
  function name(axes, spots, chosen) {
    const reach = (item) => (item === chosen ? Infinity : distance(spots[item], [axes.x(0), axes.y(0)]));
    const few = items.length <= MOST_NAMES;
    const points = spots.map(([x, y]) => [x - 4, y - 4, x + 4, y + 4]);
    const taken = [];
    const inside = ([left, top, right, bottom]) => left >= axes.left && right <= axes.right + 14 && top >= 0 && bottom <= axes.bottom;
    for (const item of largest(items, reach, items.length)) {
      const [spot, text] = [spots[item], shortened(store.items[item], 120)];
      const places = placesFor(spot, textWidth(text) * (item === chosen ? 1.15 : 1), few ? 3 : 0).filter(inside);
      const free = places.filter((box) =>
        taken.every((other) => apart(box, other, few ? 0 : 5)) && points.every((point) => apart(box, point, 0)));
      const isPlain = (box) => {
        const gapTo = (point) => distance(nearestIn(box, point), point);
        return gapTo(spot) < 12 && spots.every((other) => distance(other, spot) < 2 || gapTo(other) > gapTo(spot) + 5);
      };
      const plain = free.find(isPlain);
      const box = plain ?? (few ? free[0] : null) ?? (item === chosen ? places[0] : null);
      if (!box) continue;
      taken.push(box);
      const own = { "data-item": item };
      if (!plain) axes.root.append(svg("path", { class: "leader", ...own, d: `M${spot}L${nearestIn(box, spot)}` }));
      const weight = item === chosen ? 700 : 400;
      axes.root.append(svg("text", { class: "name", ...own, x: box[0], y: box[3] - 2, "font-weight": weight }, text));
      if (taken.length >= (few ? MOST_NAMES : (axes.right - axes.left) / 22)) break;
    }
    return taken.length;
  }

  return (state) => {
    const { across, up } = state;
    const axes = drawAxes(byId("map"), {
      title: `The items along dimensions ${across + 1} and ${up + 1}`,
      height: clamp(byId("map").clientWidth * 0.9, 300, 480),
      xAxis: { label: `Output along dimension ${across + 1}` },
      xRange: rangeOf(across),
      yLabel: `Output along dimension ${up + 1}`,
      yRange: rangeOf(up),
    });
    const [xs, ys] = [across, up].map((mode) => store.along(state.frame, mode));
    const spots = items.map((item) => [axes.x(xs[item]), axes.y(ys[item])]);
    const size = items.length <= MOST_NAMES ? 5 : 3;
    for (const item of items) {
      const look = { class: "point", "data-item": item, opacity: 0.7 };
      const point = symbol(categories?.of[item] ?? 0, ...spots[item], size, look);
      point.append(svg("title", {}, `${store.items[item]}: ${store.text(xs[item])}, ${store.text(ys[item])}`));
      axes.root.append(point);
    }
    const [cx, cy] = spots[state.item];
    axes.root.append(svg("circle", { cx, cy, r: size + 3, fill: "none", stroke: INK, "stroke-width": 2 }));
    const named = name(axes, spots, state.item);
    byId("map-extent").textContent =
      named < items.length ? `There is room for ${named} of the ${grouped(items.length)} names; click a point for its own.` : "";
  };
}
