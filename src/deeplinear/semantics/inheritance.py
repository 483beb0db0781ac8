"""Illusions that a chain of learners handed on until they were part of the language."""

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.core.chain import Chain
from deeplinear.core.memory import require_memory
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import invalid, whole_number
from deeplinear.semantics.ages import final_outputs
from deeplinear.semantics.illusory import illusion_tolerance
from deeplinear.semantics.naming import ranked


def inherited_illusions(
    chain: Chain, *, tolerance: float | None = None, top: int | None = None
) -> pd.DataFrame:
    """False beliefs that the last generation was taught and passes on, strongest first.

    A pair's `rise` is how much further its output lies from the truth than an untrained
    learner's does, so a fact that was merely forgotten is no illusion. The truth is ŷ(∞) of the
    first generation. The rise must exceed the tolerance in both of the last two generations.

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
    top = None if top is None else whole_number("top", top)
    size = len(data.item_names) * len(data.output_names)
    require_memory(6 * size, "Finding illusions", "Use a smaller table.")
    least, truth = illusion_tolerance(data, tolerance), final_outputs(first)
    silent = isinstance(first, LinearRun) or first.epochs[0] > 0
    ignorance = np.abs(truth if silent else first.outputs(0) - truth)
    rises = np.abs(chain[-1].outputs() - truth) - ignorance
    held = np.zeros(truth.shape, dtype=bool)
    if len(chain) > 1:
        held = (rises > least) & (np.abs(chain[-2].outputs() - truth) - ignorance > least)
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
        since[np.abs(values - truth[cells]) - ignorance[cells] <= least] = generation + 1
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


def _outputs_at(run: Run, items: Ints, features: Ints) -> Floats:
    if not isinstance(run, LinearRun) or len(items) > len(run.data.output_names):
        return np.asarray(run.outputs()[items, features])
    left, right = run.factors()
    return np.asarray(np.sum(run.data.origin.project(right.T)[items] * left[features], axis=1))
