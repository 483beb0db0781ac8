"""The least share of original data that keeps each mode for ever."""

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.core.dataset import Dataset
from deeplinear.errors import (
    NotApplicableError,
    invalid,
    positive_number,
    whole_number,
    without_cure,
)
from deeplinear.learners.defaults import make_schedule
from deeplinear.learners.linear.conditions import require_stable
from deeplinear.learners.linear.network import Network
from deeplinear.measures.stages import mode_rows
from deeplinear.planning.goal import entries
from deeplinear.planning.planner import checked


def least_mix(
    data: Dataset,
    learner: Network | None = None,
    *,
    mode: int | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """For each mode or tied group, the least `Mix` share that holds it through endless generations.

    The shares are the closed form's, for the learner's mean starting strength. A simulated network
    needs somewhat more, since its steps are finite and its starts vary.

    Args:
        data: Aligned data, or a spectrum alone.
        learner: A `Network` for which the closed form holds.
        mode: Give only the row of this mode, counting from 1.
        epochs: The bottleneck; by default that of `iterate`.
        rate: As in `learn`.
        tolerance: ρ. By default 1% of each mode's own asymptote.

    Returns:
        Columns `mode`, `multiplicity`, `asymptote`, `first` (generation 0's final strength),
        `least_mix` (which holds the mode above half its asymptote) and `least_mix_within`
        (which holds it within ρ). A share is missing where generation 0 already falls short, so
        that only longer training would do. `attrs` has `epochs`, `rate`, `time`, `depth` and `pi0`.
    """
    data, learner = checked(data, learner)
    try:
        network, _ = learner.prepare(data, "theory")
    except NotApplicableError as error:
        cause = without_cure(error).partition(": ")[2]
        raise NotApplicableError(
            f"The least mix comes from the closed form, which does not hold here: {cause} "
            "Try shares of `mix` in a chain."
        ) from error
    assert network.pi0 is not None
    schedule, _ = make_schedule(data, network, bottleneck=True, epochs=epochs, rate=rate, records=1)
    require_stable(data, network.depth, schedule.rate)
    spectrum, table = data.spectrum, mode_rows(data)
    firsts = np.array([curve.start for curve in spectrum.curves])
    if mode is not None:
        if (mode := whole_number("mode", mode)) > spectrum.rank:
            raise invalid("mode", f"at most the number of modes, {spectrum.rank}", mode)
        row = np.count_nonzero(firsts < entries(spectrum, mode)) - 1
        table, firsts = table.iloc[[row]].reset_index(drop=True), firsts[[row]]
    values, variances = spectrum.singular_values[firsts], spectrum.input_variances[firsts]
    curve = (schedule.time, values, variances, network.pi0, network.depth)
    level = np.full(len(firsts), 0.99)
    if tolerance is not None:
        level = 1 - positive_number("tolerance", tolerance) * variances / values
    table = table.assign(
        first=theory.strength(*curve),
        least_mix=theory.least_mix(*curve),
        least_mix_within=theory.least_mix(*curve, level=np.clip(level, 1e-300, 1 - 1e-16)),
    )
    table.attrs = {**schedule.settings(), "depth": network.depth, "pi0": network.pi0}
    del table.attrs["batch_size"]
    return table
