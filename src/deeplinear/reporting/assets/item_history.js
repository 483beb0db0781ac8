// One item's features through training and over the generations, with its illusions.

const [COLOURED_ILLUSIONS, MOST_ILLUSIONS, MOST_FEATURES] = [2, 8, 30];

function itemHistory(store, choose) {
  const { generations, tolerance } = store;
  const features = range(store.features.length);
  const several = generations.length > 1;
  const spoken = store.startingWords ? spokenFeatures(store) : () => [];
  let [lineage, training] = [{}, {}];

  const body = byId("item-features").tBodies[0];
  body.addEventListener("click", (event) => choose({ feature: +event.target.closest("tr").dataset.feature }));
  byId("all-features").addEventListener("change", () => choose({}));

  function follow(item) {
    const outputs = (frame) => store.itemOutputs(frame, item);
    const table = features.map((feature) => store.target(item, feature));
    // Nothing said of a meaning without a word can be false.
    const judged = store.hasFeatures && store.startingWords?.[item] !== null;
    const history = generations.map(({ frames }) => outputs(frames.at(-1)));
    const illusions = judged ? inheritedIllusions(history, table, store.beliefLevels, tolerance) : [];
    const size = (feature) => Math.abs(table[feature]);
    const own = largest(store.featureOrder.filter((feature) => size(feature) > tolerance), size, Infinity);
    return { item, table, judged, history, illusions, own };
  }

  function train(item, generation) {
    const history = generation.frames.map((frame) => store.itemOutputs(frame, item));
    const limit = store.itemOutputs(generation.limit, item);
    const illusions = lineage.judged ? passingIllusions(history, limit, lineage.table, tolerance) : [];
    return { item, generation, history, illusions };
  }

  /** The features to draw. Those that come first get the colours; choosing one moves none. */
  function linesFor(state, said) {
    const { own } = lineage;
    const strongest = (count) =>
      [lineage, training].flatMap(({ illusions }) => illusions.slice(0, count).map((one) => one.feature));
    const ending = spoken(training.history.at(-1));
    const changed = [...ending.filter((one) => !own.includes(one)), ...own.filter((one) => !ending.includes(one))];
    const listed = [...new Set([
      ...(store.startingWords ? changed.slice(0, COLORS.length) : []),
      ...own.slice(0, 4), ...strongest(COLOURED_ILLUSIONS), ...own.slice(0, 8), ...strongest(MOST_ILLUSIONS),
      ...own.slice(0, byId("all-features").checked ? Infinity : MOST_FEATURES),
      ...ending, ...said,
    ])];
    const line = (feature, color) => ({ feature, color, label: store.features[feature], chosen: feature === state.feature });
    const lines = listed.map((feature, place) => line(feature, place < COLORS.length ? place : null));
    if (!listed.includes(state.feature)) lines.unshift(line(state.feature, null));
    return store.startingWords ? lines.sort((a, b) => a.feature - b.feature) : lines;
  }

  function chart(id, { history, illusions }, lines, { x, now, xLabel, yLabel, sign }) {
    const axes = drawChart(byId(id), {
      title: `${byId("item-title").textContent}, by ${xLabel}`,
      x,
      xAxis: { label: xLabel, whole: true, root: x.length > 20 && x[x.length >> 1] < 0.35 * x.at(-1) },
      yLabel,
      // A line between the two ends of training would draw learning that did not happen.
      pointsOnly: id === "item-training" && x.length <= 2,
      least: 5 * tolerance,
      lines: lines.map((line) => ({ ...line, y: history.map((outputs) => outputs[line.feature]) })),
    });
    axes.root.append(svg("path", { d: `M${axes.x(x[now])} ${axes.top}V${axes.bottom}`, stroke: INK, "stroke-dasharray": "2 3" }));
    const chosen = lines.find((line) => line.chosen).feature;
    for (const { feature, step } of illusions.filter((one, place) => place < MOST_ILLUSIONS || one.feature === chosen)) {
      const place = { x: axes.x(x[step]), y: axes.y(history[step][feature]) + 4, "text-anchor": "middle" };
      axes.root.append(svg("text", { class: "name illusion", "data-feature": feature, ...place }, sign));
    }
  }

  function summary() {
    if (!store.hasFeatures) return "These are coordinates that reproduce the items' similarities. They name no beliefs, so there are no illusions.";
    const count = ({ illusions }) => (illusions.length ? grouped(illusions.length) : "none");
    const source = store.startingWords ? "starting word" : "table";
    const passing = `▲ marks the peak of a passing illusion, an output that strays over ${store.text(tolerance, true)} from where it is heading, and away from the ${source} (${count(training)} at the slider's epochs).`;
    const inherited = `★ marks the start of a false belief that the generations brought in (${count(lineage)}).`;
    const cut = Math.max(training.illusions.length, lineage.illusions.length) > MOST_ILLUSIONS;
    const marked = `The charts mark the ${MOST_ILLUSIONS} strongest, and the chosen feature's.`;
    return [passing, several && inherited, cut && marked].filter(Boolean).join(" ");
  }

  function showExtent(lines) {
    const own = new Set(lineage.own);
    const count = lines.filter(({ feature }) => own.has(feature)).length;
    byId("feature-extent").textContent =
      count < own.size ? `Showing ${count} of the item's ${grouped(own.size)} features.` : "";
    byId("all-features-choice").hidden = own.size <= MOST_FEATURES;
  }

  function row(line, state, said) {
    const { feature } = line;
    const [passing, inherited] = [training, lineage].map(({ illusions }) => illusions.find((one) => one.feature === feature));
    const marks = [
      passing && `▲\u00a0${store.text(training.history[passing.step][feature])} at epoch ${grouped(training.generation.epochs[passing.step])}`,
      inherited && `★\u00a0from generation ${grouped(generations[inherited.step].number)}`,
    ];
    const name = breakable(line.label);
    return html(
      "tr", { "data-feature": feature, class: line.chosen ? "chosen" : "" },
      html("th", { scope: "row" }, swatch(line.color, strokeOf(line)), ...(said.includes(feature) ? [html("mark", {}, ...name)] : name)),
      html("td", { class: "number" }, store.text(lineage.table[feature], true)),
      html("td", { class: "number" }, store.text(training.history[state.step][feature])),
      html("td", {}, ...marks.filter(Boolean).map((mark) => html("div", {}, mark))),
    );
  }

  return (state) => {
    const generation = generations[state.generation];
    if (lineage.item !== state.item) lineage = follow(state.item);
    if (training.item !== state.item || training.generation !== generation) training = train(state.item, generation);
    const said = spoken(training.history[state.step]);
    const lines = linesFor(state, said);

    byId("item-title").textContent = `The features of ${store.items[state.item]}`;
    byId("illusion-summary").textContent = summary();
    const xLabel = several ? `Epoch of generation ${generation.number}` : "Epoch";
    chart("item-training", training, lines, { x: generation.epochs, now: state.step, xLabel, yLabel: "Output", sign: "▲" });
    if (several) {
      const x = generations.map(({ number }) => number);
      chart("item-generations", lineage, lines, { x, now: state.generation, xLabel: "Generation", yLabel: "Final output", sign: "★" });
    }
    showExtent(lines);
    body.replaceChildren(...lines.map((line) => row(line, state, said)));
  };
}
