// The language as words, for a lexicon.

function wordTable(store, choose) {
  const body = byId("words").tBodies[0];
  body.addEventListener("click", (event) => choose({ item: event.target.closest("tr").sectionRowIndex }));
  const shown = (word) => (word === null ? "–" : word || "(empty)");

  return (state) => {
    const { words, taught, parentWords } = store.generations[state.generation];
    body.replaceChildren(...store.items.map((meaning, item) => {
      const word = words[state.step][item];
      return html(
        "tr", item === state.item ? { class: "chosen" } : {},
        html("th", { scope: "row" }, meaning),
        html("td", {}, shown(store.startingWords[item])),
        html("td", {}, shown(parentWords[item])),
        html("td", {}, word === parentWords[item] ? shown(word) : html("mark", {}, shown(word))),
        html("td", {}, taught[item] ? "yes" : "no"),
      );
    }));
  };
}
