// The items as points: their outputs along two modes, on axes that stay put as the sliders move.

const MOST_NAMES = 45;

function itemMap(store, choose) {
  const items = range(store.items.length);
  const selects = [byId("across"), byId("up")];
  selects.forEach((select, side) => {
    select.append(...range(store.modeCount).map((mode) => new Option(`mode ${mode + 1}`, mode)));
    select.value = store.axes[side];
    select.addEventListener("change", () => choose({}));
  });
  const { categories } = store;
  if (categories) byId("map-legend").append(html("li", {}, `${categories.level}:`));
  categories?.names.forEach((name, number) => byId("map-legend").append(html("li", {}, swatch(number, false), name)));
  byId("map").addEventListener("click", (event) => {
    const point = event.target.closest(".point");
    if (point) choose({ item: +point.dataset.item });
  });

  const ranges = new Map();
  function rangeOf(mode) {
    if (!ranges.has(mode)) {
      const ends = store.generations.flatMap(({ frames }) => [frames[0], frames.at(-1)]);
      const frames = [...ends, store.generations[0].limit, ...store.generations[0].frames];
      const [low, high] = extent(frames.map((frame) => store.along(frame, mode)), [0]);
      ranges.set(mode, [low - 0.08 * (high - low), high + 0.08 * (high - low)]);
    }
    return ranges.get(mode);
  }

  /** Name the chosen item, then the outermost ones, wherever a name covers no other. */
  function name(axes, spots, chosen) {
    const reach = (item) => (item === chosen ? Infinity : Math.hypot(spots[item][0] - axes.x(0), spots[item][1] - axes.y(0)));
    const few = items.length <= MOST_NAMES;
    const taken = few ? spots.map(([x, y]) => [x - 3, y - 3, x + 3, y + 3]) : [];
    const offsets = few ? [0, -13, 13, -26, 26] : [0];
    let count = 0;
    for (const item of largest(items, reach, items.length)) {
      const [x, y] = spots[item];
      const text = shortened(store.items[item], 120);
      const width = textWidth(text) * (item === chosen ? 1.15 : 1);
      const gap = few ? 0 : 5;
      const box = offsets
        .flatMap((down) => [x + 9, x - 9 - width].map((from) => [from, y + down - 6, from + width, y + down + 6]))
        .find(([x0, y0, x1, y1]) =>
          x0 >= axes.left && x1 <= axes.right + 14 && y0 >= 0 && y1 <= axes.bottom &&
          (item === chosen || taken.every((other) =>
            x0 - gap > other[2] || x1 + gap < other[0] || y0 - gap > other[3] || y1 + gap < other[1])));
      if (!box) continue;
      taken.push(box);
      const weight = item === chosen ? 700 : 400;
      axes.root.append(svg("text", { class: "name", x: box[0], y: box[3] - 2, "font-weight": weight }, text));
      if (++count >= (few ? MOST_NAMES : (axes.right - axes.left) / 22)) break;
    }
  }

  return (state) => {
    const [across, up] = selects.map((select) => +select.value);
    const axes = drawAxes(byId("map"), {
      title: `The items along modes ${across + 1} and ${up + 1}`,
      height: clamp(byId("map").clientWidth * 0.9, 300, 480),
      xAxis: { label: `Output along mode ${across + 1}` },
      xRange: rangeOf(across),
      yLabel: `Output along mode ${up + 1}`,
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
    name(axes, spots, state.item);
  };
}
