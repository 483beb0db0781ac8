"""Illusions that a chain of learners handed on until they were part of the language."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deeplinear.arrays import Floats, Ints
from deeplinear.core.chain import Chain
from deeplinear.core.machine import require_memory
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import invalid, whole_number
from deeplinear.lexicon.decoding import has_words
from deeplinear.measures.ages import final_outputs
from deeplinear.measures.naming import ranked
from deeplinear.semantics.illusory import has_truth, illusion_tolerance


def inherited_illusions(
    chain: Chain, *, tolerance: float | None = None, top: int | None = None
) -> pd.DataFrame:
    """False beliefs that the last generation was taught and passes on, strongest first.

    A pair's `rise` is how much further its output lies from the truth than an untrained
    learner's does, so a fact that was merely forgotten is no illusion. The rise must exceed
    the tolerance in both of the last two generations, and so must the distance from the table.

    The truth is the lexicon, or the table. But if the first learner is taught a whole table it is
    that learner's ŷ(∞), which keeps out the facts that no such network can fit.

    Args:
        chain: Any chain on data with rows. A single generation inherits nothing.
        tolerance: As in `illusions`. It is in the result's `attrs`, beside the `count` of pairs.
        top: At most so many rows; all by default.

    Returns:
        Columns `item`, `feature`, `target`, `rise`, the output of the `first` and of the `last`
        generation, and `since`: the generation from which the belief has been held throughout.
    """
    if not isinstance(chain, Chain):
        raise invalid("chain", "the result of deeplinear.iterate", type(chain).__name__)
    data, first = chain.data, chain[0]
    data.require_rows("Finding illusions")
    data.require_features("Finding illusions")
    top = None if top is None else whole_number("top", top)
    size = len(data.item_names) * len(data.output_names)
    require_memory(6 * size, "Finding illusions", "Use a smaller table.")
    least = illusion_tolerance(data, tolerance)
    truth = final_outputs(first) if fit_is_truth(first) else data.targets
    silent = isinstance(first, LinearRun) or first.epochs[0] > 0
    ignorance = np.abs(truth if silent else first.outputs(0) - truth)

    def is_false(outputs: Floats, cells: Any = ...) -> NDArray[np.bool_]:
        misled = np.abs(outputs - truth[cells]) - ignorance[cells] > least
        return np.asarray(misled & (np.abs(outputs - data.targets[cells]) > least))

    last = chain[-1].outputs()
    rises = np.abs(last - truth) - ignorance
    held = np.zeros(truth.shape, dtype=bool)
    if len(chain) > 1:
        held = is_false(last) & is_false(chain[-2].outputs()) & has_truth(data)[:, None]
    count = int(held.sum())
    if top is not None and count > top:
        held &= rises >= np.partition(rises[held], -top)[-top] * (1 - 1e-8)
    items, features = np.nonzero(held)
    names = np.array(data.item_names, dtype=object)[items]
    labels = np.array(data.output_names, dtype=object)[features]
    order = ranked(rises[held], names, labels)[:top]
    cells = items[order], features[order]

    since = np.zeros(len(order), dtype=int)
    for generation, run in enumerate(chain):
        values = _outputs_at(run, *cells)
        since[~is_false(values, cells)] = generation + 1
    table = pd.DataFrame(
        {
            "item": names[order],
            "feature": labels[order],
            "target": data.targets[cells],
            "rise": rises[cells],
            "first": _outputs_at(first, *cells),
            "last": values,
            "since": since,
        }
    )
    table.attrs = {"tolerance": least, "count": count}
    return table


def fit_is_truth(first: Run) -> bool:
    """Whether a chain is judged by its `first` learner's ŷ(∞), and not by the data themselves.

    For a word, or for an item that it was not taught, that would be only the learner's guess.
    """
    data = first.data.origin
    all_taught = np.count_nonzero(first.data.weights) == len(data.item_names)
    return bool(all_taught) and not has_words(data)


def _outputs_at(run: Run, items: Ints, features: Ints) -> Floats:
    if not isinstance(run, LinearRun) or len(items) > len(run.data.output_names):
        return np.asarray(run.outputs()[items, features])
    left, right = run.factors()
    return np.asarray(np.sum(run.data.origin.project(right.T)[items] * left[features], axis=1))
