// One item's features through training and over the generations, with its illusions.

const [COLOURED_ILLUSIONS, MOST_ILLUSIONS, MOST_FEATURES] = [2, 8, 30];

/** As semantics.illusions: how far each output's distance from `limit` rises over its lowest so far. */
function passingIllusions(history, limit, tolerance) {
  const found = [];
  limit.forEach((end, feature) => {
    const side = Math.sign(history[0][feature] - end);
    let [lowest, rise, step] = [Infinity, tolerance, -1];
    for (let now = 0; now < history.length; now++) {
      const error = history[now][feature] - end;
      lowest = Math.min(lowest, Math.max(error * side, 0));
      if (Math.abs(error) - lowest > rise) [rise, step] = [Math.abs(error) - lowest, now];
    }
    if (step >= 0) found.push({ feature, rise, step });
  });
  return found.sort((a, b) => b.rise - a.rise);
}

/** As semantics.inherited_illusions: outputs that end further from `truth` than an untrained one. */
function inheritedIllusions(finals, truth, untrained, tolerance) {
  const found = [];
  truth.forEach((value, feature) => {
    const ignorance = Math.abs((untrained?.[feature] ?? 0) - value);
    const rises = finals.map((outputs) => Math.abs(outputs[feature] - value) - ignorance);
    const step = rises.findLastIndex((rise) => rise <= tolerance) + 1;
    if (step <= finals.length - 2) found.push({ feature, rise: rises.at(-1), step });
  });
  return found.sort((a, b) => b.rise - a.rise);
}

function itemHistory(store) {
  const { generations, tolerance } = store;
  const numberOf = (generation) => generation.index + store.firstGeneration;
  const features = range(store.features.length);
  let [lineage, training] = [{}, {}];

  function follow(item) {
    const outputs = (frame) => store.itemOutputs(frame, item);
    const finals = generations.map(({ frames }) => outputs(frames.at(-1)));
    const untrained = store.silent ? null : outputs(generations[0].frames[0]);
    const illusions = inheritedIllusions(finals, outputs(generations[0].limit), untrained, tolerance);
    const size = (feature) => Math.abs(store.target(item, feature));
    const own = largest(features.filter((feature) => size(feature) > tolerance), size, MOST_FEATURES);
    return { item, history: finals, illusions, own };
  }

  function train(item, generation) {
    const history = generation.frames.map((frame) => store.itemOutputs(frame, item));
    const illusions = passingIllusions(history, store.itemOutputs(generation.limit, item), tolerance);
    return { item, generation, history, illusions };
  }

  function chart(id, { history, illusions }, lines, x, now, label, sign) {
    const axes = drawChart(byId(id), {
      title: `${byId("item-title").textContent}, by ${label}`,
      x,
      xAxis: { label, whole: true, root: x.length > 20 && x[x.length >> 1] < 0.35 * x.at(-1) },
      yLabel: "Output",
      lines: lines.map((line) => ({ ...line, y: history.map((outputs) => outputs[line.feature]) })),
    });
    axes.root.append(svg("path", { d: `M${axes.x(x[now])} ${axes.top}V${axes.bottom}`, stroke: INK, "stroke-dasharray": "2 3" }));
    for (const { feature, step } of illusions.slice(0, MOST_ILLUSIONS)) {
      const place = { x: axes.x(x[step]), y: axes.y(history[step][feature]) + 4, "text-anchor": "middle" };
      axes.root.append(svg("text", { class: "name illusion", ...place }, sign));
    }
  }

  function summary() {
    const count = ({ illusions }) => (illusions.length ? grouped(illusions.length) : "none");
    const passing = `▲ marks the peak of a passing illusion, an output that strays over ${store.text(tolerance, true)} from where it is heading (${count(training)} at the slider's epochs).`;
    const inherited = `★ marks the start of an inherited one, which the last generation hands on (${count(lineage)}).`;
    const cut = Math.max(training.illusions.length, lineage.illusions.length) > MOST_ILLUSIONS;
    return [passing, generations.length > 1 && inherited, cut && `The ${MOST_ILLUSIONS} strongest are shown.`].filter(Boolean).join(" ");
  }

  return (state) => {
    const generation = generations[state.generation];
    if (lineage.item !== state.item) lineage = follow(state.item);
    if (training.item !== state.item || training.generation !== generation) training = train(state.item, generation);
    const strongest = (count) => [lineage, training].flatMap(({ illusions }) => illusions.slice(0, count).map((one) => one.feature));
    const shown = new Set([
      state.feature, ...lineage.own.slice(0, 3), ...strongest(COLOURED_ILLUSIONS),
      ...lineage.own.slice(0, 8), ...strongest(MOST_ILLUSIONS), ...lineage.own,
    ]);
    const lines = [...shown].map((feature, place) =>
      ({ feature, label: store.features[feature], color: place < COLORS.length ? place : null }));

    byId("item-title").textContent = `The features of ${store.items[state.item]}`;
    byId("illusion-summary").textContent = summary();
    const several = generations.length > 1;
    const label = several ? `Epoch of generation ${numberOf(generation)}` : "Epoch";
    chart("item-training", training, lines, generation.epochs, state.step, label, "▲");
    if (several) chart("item-generations", lineage, lines, generations.map(numberOf), state.generation, "Generation", "★");

    byId("item-features").tBodies[0].replaceChildren(...lines.map(({ feature, label: name, color }) => {
      const [passing, inherited] = [training, lineage].map(({ illusions }) => illusions.find((one) => one.feature === feature));
      const marks = [
        passing && `▲\u00a0${store.text(training.history[passing.step][feature])} at epoch\u00a0${grouped(generation.epochs[passing.step])}`,
        inherited && `★\u00a0from generation\u00a0${grouped(numberOf(generations[inherited.step]))}`,
      ];
      return html(
        "tr", feature === state.feature ? { class: "chosen" } : {},
        html("th", { scope: "row" }, swatch(color), ...breakable(name)),
        html("td", { class: "number" }, store.text(store.target(state.item, feature), true)),
        html("td", { class: "number" }, store.text(training.history[state.step][feature])),
        html("td", {}, ...marks.filter(Boolean).map((mark) => html("div", {}, mark))),
      );
    }));
  };
}
