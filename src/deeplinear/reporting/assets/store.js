// Rebuilds outputs from the terms that reporting/terms.py packed.

const FULL_SCALE = 32767;
const ARRAYS = { "<i2": Int16Array, "<i4": Int32Array, "<f4": Float32Array, "<f8": Float64Array };

async function unpacked({ kind, deflated, text }) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  if (!deflated) return new ARRAYS[kind](bytes.buffer);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new ARRAYS[kind](await new Response(stream).arrayBuffer());
}

/** The page's data, with functions that give any part of any frame. */
async function openStore(data) {
  const names = ["left", "right", "weights", "frames", "targets", "targetUnits", "modeVectors"];
  const [left, right, weights, frames, targets, targetUnits, modeVectors] =
    await Promise.all(names.map((name) => unpacked(data[name])));
  const [itemCount, featureCount] = [data.items.length, data.features.length];
  const offsets = [0];
  for (let frame = 0; 2 * frame < frames.length; frame++) offsets.push(offsets[frame] + frames[2 * frame + 1]);

  function eachTerm(frame, visit) {
    for (let term = 0; term < frames[2 * frame + 1]; term++) {
      visit(frames[2 * frame] + term, weights[offsets[frame] + term] / FULL_SCALE ** 2);
    }
  }

  /** The outputs for some items and features, row by row. */
  function outputs(frame, rows, columns) {
    const values = new Float64Array(rows.length * columns.length);
    const picked = new Float64Array(columns.length);
    eachTerm(frame, (term, weight) => {
      for (let column = 0; column < picked.length; column++) {
        picked[column] = right[term * featureCount + columns[column]];
      }
      for (let row = 0; row < rows.length; row++) {
        const factor = weight * left[term * itemCount + rows[row]];
        const start = row * picked.length;
        for (let column = 0; column < picked.length; column++) values[start + column] += factor * picked[column];
      }
    });
    return values;
  }

  /** The sum over a frame's terms of their `vectors` of that `length`, each times `factorOf` its term. */
  function summed(frame, vectors, length, factorOf) {
    const values = new Float64Array(length);
    eachTerm(frame, (term, weight) => {
      const [factor, start] = [weight * factorOf(term), term * length];
      for (let index = 0; index < length; index++) values[index] += factor * vectors[start + index];
    });
    return values;
  }

  const modeCount = modeVectors.length / featureCount;
  const overlaps = range(modeCount).map(() => []);
  const rowOf = (vectors, row) => vectors.subarray(row * featureCount, (row + 1) * featureCount);
  const dot = (one, other) => one.reduce((sum, value, index) => sum + value * other[index], 0);

  /** One item's outputs for all the features. */
  const itemOutputs = (frame, item) => summed(frame, right, featureCount, (term) => left[term * itemCount + item]);
  /** Every item's outputs, projected on a mode's output vector. */
  const along = (frame, mode) =>
    summed(frame, left, itemCount, (term) => (overlaps[mode][term] ??= dot(rowOf(right, term), rowOf(modeVectors, mode))));
  const target = (item, feature) => (targets[feature * itemCount + item] * targetUnits[feature]) / FULL_SCALE;

  /** A value to the page's decimals; `brief` drops the zeros at its end. */
  function text(value, brief = false) {
    const rounded = +value.toFixed(data.decimals);
    return (brief ? String(+rounded.toPrecision(4)) : rounded.toFixed(data.decimals)).replace("-", "−");
  }

  const beliefLevels = await Promise.all(data.beliefLevels.map(unpacked));
  return { ...data, beliefLevels, modeCount, outputs, itemOutputs, along, target, text };
}
