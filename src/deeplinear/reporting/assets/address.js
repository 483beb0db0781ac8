// The explorer's choices in the page's address, so that a moment can be linked to.

// Browsers limit how often the address may change, and a slider fires many events.
const ADDRESS_DELAY_MS = 150;
let addressTimer;

/** The choices that the address names. What this page lacks is left out, or taken to the next stop. */
function readAddress(store) {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (name) => Number.parseInt(given.get(name), 10);
  const mode = (name) => (number(name) <= store.modeCount ? number(name) - 1 : -1);
  const generation = Math.min(number("generation"), store.generations.at(-1).number);
  const choices = {
    generation: store.generations.findIndex((one) => one.number >= generation),
    epoch: number("epoch"),
    item: store.items.indexOf(given.get("item")),
    feature: store.features.indexOf(given.get("feature")),
    across: mode("across"),
    up: mode("up"),
  };
  return Object.fromEntries(Object.entries(choices).filter(([, value]) => value >= 0));
}

function writeAddress(store, state) {
  const { number, epochs } = store.generations[state.generation];
  const choices = new URLSearchParams({
    generation: number,
    epoch: epochs[state.step],
    item: store.items[state.item],
    feature: store.features[state.feature],
    across: state.across + 1,
    up: state.up + 1,
  });
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${choices}`), ADDRESS_DELAY_MS);
}
