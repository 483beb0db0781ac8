"""Which modes survive a chain, and for how long."""

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.core.chain import Chain
from deeplinear.errors import NotApplicableError, positive_number
from deeplinear.learners.defaults import default_tolerance
from deeplinear.measures.agreement import network_of
from deeplinear.measures.stages import by_curve, mode_rows


def survival(chain: Chain, tolerance: float | None = None) -> pd.DataFrame:
    """The fate of each mode or tied group.

    Args:
        chain: Any chain.
        tolerance: ρ. By default 1% of the weakest asymptote that the first generation half learns.
            The value used is in the table's `attrs["tolerance"]`.

    Returns:
        Columns `mode`, `multiplicity`, `asymptote` (the first generation's), `first` and `last`
        (final strengths), `fate`, `half_life` and `half_life_from`. The fate is "kept" (within ρ
        of the asymptote), "weakened", "lost" (below ρ) or "never learned". The half-life is the
        number of generations run until the mode is below half its first asymptote: from the
        "chain" if it happened there, else from "theory" where that holds, else missing.
    """
    data = chain.data
    table, finals = mode_rows(data), by_curve(data, chain.final_strengths)
    asymptotes = table["asymptote"].to_numpy()
    below = finals < asymptotes / 2
    if tolerance is None:
        learned = np.flatnonzero(~below[0] & (asymptotes > 2 * (chain.settings.get("pi0") or 0)))
        count = data.spectrum.curves[learned[-1]].stop if len(learned) else 1
        tolerance = default_tolerance(data.spectrum, count)
    tolerance = positive_number("tolerance", tolerance)
    fate = np.select(
        [
            finals.max(axis=0) < tolerance,
            finals[-1] < tolerance,
            np.abs(finals[-1] - asymptotes) <= tolerance,
        ],
        ["never learned", "lost", "kept"],
        "weakened",
    )
    seen, predicted = below.any(axis=0), _predicted_half_lives(chain)
    # A prediction that the chain has already outlived is no answer.
    predicted = np.where(predicted > len(chain), predicted, np.nan)
    table = table.assign(
        first=finals[0],
        last=finals[-1],
        fate=fate,
        half_life=np.where(seen, below.argmax(axis=0) + 1, predicted),
        half_life_from=np.select([seen, ~np.isnan(predicted)], ["chain", "theory"], ""),
    )
    table.attrs["tolerance"] = tolerance
    return table


def _predicted_half_lives(chain: Chain) -> np.ndarray:
    spectrum = chain.data.spectrum
    firsts = [curve.start for curve in spectrum.curves]
    try:
        network, _ = network_of(chain).prepare(chain.data, "theory")
    except NotApplicableError:
        return np.full(len(firsts), np.nan)
    assert network.pi0 is not None
    return theory.half_life(
        chain.schedule.time,
        spectrum.singular_values[firsts],
        spectrum.input_variances[firsts],
        network.pi0,
        network.depth,
        chain.settings.get("mix", 0.0),
    )
