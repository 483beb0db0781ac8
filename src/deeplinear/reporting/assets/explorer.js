// The sliders and choices, and the one state that all the views show.

function startExplorer(store) {
  const { generations } = store;
  const [first] = store.itemOrder;
  const mainFeature = (item) => largest(store.featureOrder, (feature) => store.target(item, feature), 1)[0];
  const [across, up] = store.axes;
  // `centre` is the item that a zoomed heat map was opened on.
  const state = { generation: generations.length - 1, epoch: Infinity, item: first, centre: first, feature: mainFeature(first), across, up };
  let featureChosen = false;

  function read({ item, feature }) {
    const value = store.text(store.outputs(state.frame, [item], [feature])[0]);
    byId("reading").replaceChildren(
      `${store.items[item]}, ${store.features[feature]}: `,
      html("strong", { id: "value" }, value),
      ` (the ${store.startingWords ? "starting word" : "table"} has ${store.text(store.target(item, feature), true)})`,
    );
  }

  function showSlider(id, value) {
    byId(`${id}-shown`).textContent = grouped(value);
    byId(id).setAttribute("aria-valuetext", `${id} ${value}`);
  }

  function show(changes) {
    Object.assign(state, "item" in changes ? { centre: changes.item } : {}, changes);
    // Until the reader picks a feature, it is one that the item has.
    featureChosen ||= "feature" in changes;
    if (!featureChosen) state.feature = mainFeature(state.item);
    const { number, epochs, frames } = generations[state.generation];
    // A generation may hold fewer epochs than the one before.
    const step = epochs.findIndex((epoch) => epoch >= state.epoch);
    state.step = step < 0 ? epochs.length - 1 : step;
    state.frame = frames[state.step];
    Object.assign(byId("epoch"), { max: epochs.length - 1, value: state.step });
    showSlider("generation", number);
    showSlider("epoch", epochs[state.step]);
    for (const id of ["generation", "item", "feature", "across", "up"]) byId(id).value = state[id];
    read(state);
    for (const draw of views) draw(state);
  }

  function choose(changes) {
    show(changes);
    writeAddress(store, state);
  }

  function followAddress() {
    const choices = readAddress(store);
    show(choices);
    if (Object.keys(choices).length) byId("explorer").scrollIntoView();
  }

  const collator = new Intl.Collator(undefined, { numeric: true });
  const dimensions = range(store.modeCount).map((mode) => `dimension ${mode + 1}`);
  const menus = { item: store.items, feature: store.features, across: dimensions, up: dimensions };
  for (const [id, names] of Object.entries(menus)) {
    const order = range(names.length);
    if (names.length > MOST_NAMES) order.sort((a, b) => collator.compare(names[a], names[b]));
    byId(id).append(...order.map((index) => new Option(names[index], index)));
    byId(id).addEventListener("change", (event) => choose({ [id]: +event.target.value }));
  }
  byId("generation").addEventListener("input", (event) => choose({ generation: +event.target.value }));
  byId("epoch").addEventListener("input", (event) =>
    choose({ epoch: generations[state.generation].epochs[event.target.value] }));

  const language = store.startingWords
    ? [wordTable(store, choose), wordHistory(store, choose)]
    : [heatMap(store, choose, read)];
  const views = [...language, itemMap(store, choose), itemHistory(store, choose)];
  followAddress();
  addEventListener("hashchange", followAddress);
  let width = document.body.clientWidth;
  new ResizeObserver(() => {
    if (width !== document.body.clientWidth) requestAnimationFrame(() => show({}));
    width = document.body.clientWidth;
  }).observe(document.body);
}

startExplorer(await openStore(JSON.parse(byId("explorer-data").textContent)));
