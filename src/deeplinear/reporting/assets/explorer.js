// The sliders and choices, and the one state that all the views show.

function startExplorer(store) {
  const { generations } = store;
  const [first] = store.itemOrder;
  const mainFeature = (item) => largest(store.featureOrder, (feature) => store.target(item, feature), 1)[0];
  // `centre` is the item that a zoomed heat map was opened on.
  const state = { generation: 0, epoch: Infinity, item: first, centre: first, feature: mainFeature(first) };
  let featureChosen = false;

  function read({ item, feature }) {
    const value = store.text(store.outputs(state.frame, [item], [feature])[0]);
    byId("reading").replaceChildren(
      `${store.items[item]}, ${store.features[feature]}: `,
      html("strong", { id: "value" }, value),
      ` (the table has ${store.text(store.target(item, feature), true)})`,
    );
  }

  function showSlider(id, value) {
    byId(`${id}-shown`).textContent = grouped(value);
    byId(id).setAttribute("aria-valuetext", `${id} ${value}`);
  }

  function choose(changes) {
    Object.assign(state, "item" in changes ? { centre: changes.item } : {}, changes);
    // Until the reader picks a feature, it is one that the item has.
    featureChosen ||= "feature" in changes;
    if (!featureChosen) state.feature = mainFeature(state.item);
    const { index, epochs, frames } = generations[state.generation];
    // A generation may hold fewer epochs than the one before.
    const step = epochs.findIndex((epoch) => epoch >= state.epoch);
    state.step = step < 0 ? epochs.length - 1 : step;
    state.frame = frames[state.step];
    Object.assign(byId("epoch"), { max: epochs.length - 1, value: state.step });
    showSlider("generation", index + store.firstGeneration);
    showSlider("epoch", epochs[state.step]);
    byId("item").value = state.item;
    byId("feature").value = state.feature;
    read(state);
    for (const draw of views) draw(state);
  }

  const collator = new Intl.Collator(undefined, { numeric: true });
  for (const [id, names] of [["item", store.items], ["feature", store.features]]) {
    const order = range(names.length);
    if (names.length > MOST_NAMES) order.sort((a, b) => collator.compare(names[a], names[b]));
    byId(id).append(...order.map((index) => new Option(names[index], index)));
    byId(id).addEventListener("change", (event) => choose({ [id]: +event.target.value }));
  }
  byId("generation").addEventListener("input", (event) => choose({ generation: +event.target.value }));
  byId("epoch").addEventListener("input", (event) =>
    choose({ epoch: generations[state.generation].epochs[event.target.value] }));

  const language = store.startingWords ? wordTable(store, choose) : heatMap(store, choose, read);
  const views = [language, itemMap(store, choose), itemHistory(store)];
  fitToWidth(() => choose({}));
}

startExplorer(await openStore(JSON.parse(byId("explorer-data").textContent)));
