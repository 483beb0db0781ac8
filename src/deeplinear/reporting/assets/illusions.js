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

/** As semantics.inherited_illusions: false beliefs that the last generation holds, and the first did not. */
function inheritedIllusions(finals, table, [lows, highs], tolerance) {
  const found = [];
  table.forEach((truth, feature) => {
    const [low, high] = [lows[feature], highs[feature]];
    const isFalse = ({ [feature]: output }) =>
      Math.abs(output - truth) > tolerance && ((output > high && truth < high / 2) || (output < low && truth > low / 2));
    const step = finals.findLastIndex((outputs) => !isFalse(outputs)) + 1;
    if (step < finals.length && !isFalse(finals[0])) found.push({ feature, rise: Math.abs(finals.at(-1)[feature] - truth), step });
  });
  return found.sort((a, b) => b.rise - a.rise);
}
