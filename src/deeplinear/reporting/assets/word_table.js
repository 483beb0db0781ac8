// The language as words, for a lexicon.

/** Scroll a row's own box, and not the page, until the row shows under the headers. */
function reveal(row) {
  const box = row.closest(".scroll");
  const top = row.offsetTop - row.closest("table").tHead.offsetHeight;
  box.scrollTop = clamp(box.scrollTop, row.offsetTop + row.offsetHeight - box.clientHeight, top);
}

function wordTable(store, choose) {
  const body = byId("words").tBodies[0];
  body.addEventListener("click", (event) => choose({ item: event.target.closest("tr").sectionRowIndex }));
  const shown = (word) => (word === null ? "–" : word || "(empty)");
  const allTaught = store.generations.every(({ taught }) => taught.every(Boolean));
  byId("taught").hidden = allTaught;
  let chosen = null;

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
        html("td", allTaught ? { hidden: "" } : {}, taught[item] ? "yes" : "no"),
      );
    }));
    if (chosen !== state.item) reveal(body.rows[(chosen = state.item)]);
  };
}
