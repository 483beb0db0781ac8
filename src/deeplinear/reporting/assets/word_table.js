// The language as words, for a lexicon.

/** Scroll a row's own box, and not the page, until the row shows under the headers. */
function reveal(row) {
  const box = row.closest(".scroll");
  const top = row.offsetTop - row.closest("table").tHead.offsetHeight;
  box.scrollTop = clamp(box.scrollTop, row.offsetTop + row.offsetHeight - box.clientHeight, top);
}

const wordText = (word) => (word === null ? "–" : word || "(empty)");
/** A word: marked if it differs from its parent's, and dotted if it was not taught. */
const wordNode = (word, parent, taught) =>
  html(word === parent ? "span" : "mark", taught ? {} : { class: "untaught" }, wordText(word));

/** A function from one meaning's outputs to the features of the word that they spell. */
function spokenFeatures(store) {
  const features = range(store.features.length);
  if (!store.byPosition) {
    return (outputs) => {
      const [, highest] = extent([outputs]);
      return features.filter((feature) => outputs[feature] > highest / 2);
    };
  }
  const positions = [];
  for (const feature of features) (positions[Number.parseInt(store.features[feature], 10)] ??= []).push(feature);
  return (outputs) => positions.flatMap((symbols) => largest(symbols, (feature) => outputs[feature], 1));
}

function wordTable(store, choose) {
  const body = byId("words").tBodies[0];
  body.addEventListener("click", (event) => choose({ item: event.target.closest("tr").sectionRowIndex }));
  const allTaught = store.generations.every(({ taught }) => taught.every(Boolean));
  for (const id of ["taught", "untaught-key"]) byId(id).hidden = allTaught;
  let chosen = null;

  return (state) => {
    const { words, taught, parentWords } = store.generations[state.generation];
    body.replaceChildren(...store.items.map((meaning, item) => {
      const word = words[state.step][item];
      return html(
        "tr", item === state.item ? { class: "chosen" } : {},
        html("th", { scope: "row" }, ...breakable(meaning)),
        html("td", {}, wordText(store.startingWords[item])),
        html("td", {}, wordText(parentWords[item])),
        html("td", {}, wordNode(word, parentWords[item], taught[item])),
        html("td", allTaught ? { hidden: "" } : {}, taught[item] ? "yes" : "no"),
      );
    }));
    if (chosen !== state.item) reveal(body.rows[(chosen = state.item)]);
  };
}

/** The chosen meaning's word at the end of each generation. Each is a button that leads there. */
function wordHistory(store, choose) {
  const buttons = store.generations.map((_, generation) => {
    const button = html("button", { type: "button", tabindex: -1 });
    button.addEventListener("click", () => choose({ generation, epoch: Infinity }));
    return button;
  });
  const start = html("li");
  byId("word-history").append(start, ...buttons.map((button) => html("li", {}, button)));

  return ({ item, generation }) => {
    byId("word-title").textContent = `The word for ${store.items[item]}`;
    start.replaceChildren(html("small", {}, "Start"), html("span", {}, wordText(store.startingWords[item])));
    store.generations.forEach(({ number, words, parentWords, taught }, place) => {
      const word = wordNode(words.at(-1)[item], parentWords[item], taught[item]);
      buttons[place].replaceChildren(html("small", {}, grouped(number)), word);
      buttons[place].classList.toggle("chosen", place === generation);
    });
  };
}
