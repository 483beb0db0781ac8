// One item's illusions, by the library's definitions. `table` is the item's row of targets.

/** As semantics.illusions: how far each output's distance from `limit` rises over its lowest so far. */
function passingIllusions(history, limit, table, tolerance) {
  const found = [];
  limit.forEach((end, feature) => {
    const side = Math.sign(history[0][feature] - end);
    let [lowest, rise, step] = [Infinity, tolerance, -1];
    for (let now = 0; now < history.length; now++) {
      const error = history[now][feature] - end;
      lowest = Math.min(lowest, Math.max(error * side, 0));
      if (Math.abs(error) - lowest > rise) [rise, step] = [Math.abs(error) - lowest, now];
    }
    const isFalse = step >= 0 && Math.abs(history[step][feature] - table[feature]) > Math.abs(end - table[feature]);
    if (isFalse) found.push({ feature, rise, step });
  });
  return found.sort((a, b) => b.rise - a.rise);
}

/** As semantics.inherited_illusions: outputs that end further from `truth` than an untrained one. */
function inheritedIllusions(finals, truth, table, untrained, tolerance) {
  const found = [];
  truth.forEach((value, feature) => {
    const ignorance = Math.abs((untrained?.[feature] ?? 0) - value);
    const rise = (outputs) => Math.abs(outputs[feature] - value) - ignorance;
    const isFalse = (outputs) => rise(outputs) > tolerance && Math.abs(outputs[feature] - table[feature]) > tolerance;
    const step = finals.findLastIndex((outputs) => !isFalse(outputs)) + 1;
    if (step <= finals.length - 2) found.push({ feature, rise: rise(finals.at(-1)), step });
  });
  return found.sort((a, b) => b.rise - a.rise);
}
