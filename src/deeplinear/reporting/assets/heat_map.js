// The language as a heat map. A large table shows its most prominent features, or a zoomed part.

// ColorBrewer's blue to red, which colour-blind readers can tell apart.
const RAMP = [[5, 48, 97], [67, 147, 195], [255, 255, 255], [214, 96, 77], [103, 0, 31]];
const LABEL_PITCH = 13;
const [ZOOMED_ROWS, MOST_LABELLED_ROWS, MOST_COLUMNS] = [28, 42, 120];

function rampColor(share) {
  const place = 2 * (clamp(share, -1, 1) + 1);
  const step = Math.min(Math.floor(place), 3);
  return RAMP[step].map((low, part) => low + (RAMP[step + 1][part] - low) * (place - step));
}

function heatMap(store, choose, read) {
  const canvas = byId("heat");
  const [items, features] = [store.itemOrder, store.featureOrder];
  const inOrder = (order, kept) => order.filter(Set.prototype.has, new Set(kept));
  const power = (rows, feature) => rows.reduce((sum, item) => sum + store.target(item, feature) ** 2, 0);
  const prominent = largest(features, (feature) => power(items, feature), MOST_COLUMNS);
  // The darkest colours are kept for values beyond the table's own.
  const limit = 1.25 * store.colorLimit;
  let [view, last, zoomed] = [null, null, {}];

  function neighbourhood(centre) {
    const own = features.filter((feature) => store.target(centre, feature));
    const likeness = (item) => {
      const shared = own.reduce((sum, feature) => sum + store.target(item, feature) * store.target(centre, feature), 0);
      const size = features.reduce((sum, feature) => sum + store.target(item, feature) ** 2, 0);
      return item === centre ? Infinity : shared / (Math.sqrt(size) || 1);
    };
    const rows = inOrder(items, largest(items, likeness, ZOOMED_ROWS));
    const merit = (feature) => power(rows, feature) + ZOOMED_ROWS * power([centre], feature);
    return { centre, rows, ranked: largest(features, merit, MOST_COLUMNS) };
  }

  function layOut(state) {
    const width = canvas.parentElement.clientWidth;
    const room = (names, most) => Math.min(most, 8 + Math.max(...names.map(textWidth)));
    const left = view?.width === width ? view.left : room(store.items, Math.min(130, 0.3 * width));
    const labelled = Math.floor((width - left) / LABEL_PITCH);
    byId("zoom-choice").hidden = items.length <= MOST_LABELLED_ROWS && features.length <= labelled;
    const zoom = byId("zoom").checked && !byId("zoom-choice").hidden;
    if (zoom && zoomed.centre !== state.centre) zoomed = neighbourhood(state.centre);
    const rows = zoom ? zoomed.rows : items;
    const count = !zoom && features.length <= MOST_COLUMNS ? features.length : labelled;
    const kept = (zoom ? zoomed.ranked : prominent).slice(0, count);
    if (!kept.includes(state.feature)) kept[kept.length - 1] = state.feature;
    const columns = inOrder(features, kept);
    const top = room(columns.map((feature) => store.features[feature]), 130);
    const rowHeight = rows.length <= MOST_LABELLED_ROWS ? clamp(320 / rows.length, LABEL_PITCH, 36) : 546 / rows.length;
    const columnWidth = Math.min((width - left - 1) / columns.length, 64);
    return { width, left, top, rows, columns, rowHeight, columnWidth };
  }

  /** Write as many names as fit, and always the chosen one. */
  function label(pen, indices, names, chosen, pitch, write) {
    const step = Math.ceil(LABEL_PITCH / pitch - 0.01);
    const chosenPlace = indices.indexOf(chosen);
    indices.forEach((index, place) => {
      const crowded = Math.abs(place - chosenPlace) < step && chosenPlace >= 0;
      if (index !== chosen && (place % step || crowded)) return;
      pen.fillStyle = index === chosen ? COLORS[0] : INK;
      write(names[index], (place + 0.5) * pitch);
    });
  }

  function draw(state) {
    [last, view] = [state, layOut(state)];
    const { width, left, top, rows, columns, rowHeight, columnWidth } = view;
    const [across, down] = [columns.length * columnWidth, rows.length * rowHeight];
    const [height, density] = [Math.ceil(top + down + 6), window.devicePixelRatio];
    Object.assign(canvas, { width: width * density, height: height * density });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = canvas.getContext("2d");
    pen.scale(density, density);

    const cells = new ImageData(columns.length, rows.length);
    store.outputs(state.frame, rows, columns).forEach((value, cell) => {
      cells.data.set([...rampColor(value / limit), 255], 4 * cell);
    });
    const picture = html("canvas", { width: columns.length, height: rows.length });
    picture.getContext("2d").putImageData(cells, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(picture, left, top, across, down);
    pen.strokeStyle = GREY;
    pen.strokeRect(left, top, across, down);

    pen.font = FONT;
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    label(pen, rows, store.items, state.item, rowHeight, (name, offset) =>
      pen.fillText(shortened(name, left - 6), left - 4, top + offset));
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "left";
    label(pen, columns, store.features, state.feature, columnWidth, (name, offset) =>
      pen.fillText(shortened(name, top - 6), 4 - top, left + offset));
    pen.restore();

    const [row, column] = [rows.indexOf(state.item), columns.indexOf(state.feature)];
    const box = [left + column * columnWidth - 1, top + row * rowHeight - 1, columnWidth + 2, rowHeight + 2];
    for (const [color, thickness] of [["#fff", 4], [INK, 2]]) {
      Object.assign(pen, { strokeStyle: color, lineWidth: thickness });
      pen.strokeRect(...box);
    }
    const parts = [[rows, items, "items"], [columns, features, "features"]]
      .filter(([shown, all]) => shown.length < all.length)
      .map(([shown, all, noun]) => `${shown.length} of ${grouped(all.length)} ${noun}`);
    byId("heat-extent").textContent = parts.length ? `Showing ${parts.join(" and ")}.` : "";
  }

  function cellAt(event) {
    const item = view.rows[Math.floor((event.offsetY - view.top) / view.rowHeight)];
    const feature = view.columns[Math.floor((event.offsetX - view.left) / view.columnWidth)];
    return { item: item ?? last.item, feature: feature ?? last.feature };
  }

  canvas.addEventListener("click", (event) => choose({ ...cellAt(event), centre: last.centre }));
  canvas.addEventListener("mousemove", (event) => read(cellAt(event)));
  canvas.addEventListener("mouseleave", () => read(last));
  canvas.addEventListener("keydown", (event) => {
    const move = {
      ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-10, 0], PageDown: [10, 0],
    }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const moved = (list, now, by) => list[clamp(list.indexOf(now) + by, 0, list.length - 1)];
    const [item, feature] = [moved(view.rows, last.item, move[0]), moved(view.columns, last.feature, move[1])];
    choose({ item, feature, centre: last.centre });
  });
  byId("zoom").addEventListener("change", () => choose({ item: last.item }));

  const stops = range(9).map((stop) => `rgb(${rampColor(((stop / 4 - 1) * store.colorLimit) / limit)})`);
  document.querySelector(".ramp").style.background = `linear-gradient(to right, ${stops})`;
  byId("scale-low").textContent = store.text(-store.colorLimit, true);
  byId("scale-high").textContent = store.text(store.colorLimit, true);
  return draw;
}
