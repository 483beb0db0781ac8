"""Which modes survive a chain, and for how long."""

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats, Ints
from deeplinear.core.chain import Chain
from deeplinear.errors import NotApplicableError, invalid, positive_number
from deeplinear.learners.defaults import default_tolerance
from deeplinear.learners.linear.network import Network
from deeplinear.measures.stages import by_curve, first_generation, mode_rows

# In standard deviations of the noise: a mode is lost when it sinks below the first, unless it
# comes back above the second. One bound alone would date the loss by the last chance crossing.
_SUNK, _RISEN = 1.5, 4
# A first learner that reaches this share of a mode has learned some, however noisy its heirs are.
_BEGUN = 0.1


def survival(chain: Chain, tolerance: float | None = None) -> pd.DataFrame:
    """The fate of each mode or tied group, from its strength at the end of each generation.

    | Fate | The last generation's strength is |
    |---|---|
    | kept | within ρ of the asymptote |
    | strengthened | above that |
    | weakened | below that, and no more than the first generation's |
    | partly learned | below that, but more than the first generation's |
    | lost | below ρ, or within the noise |
    | never learned | the same, as was every generation's |

    A random channel or a nonlinear learner leaves a lost mode wandering around 0. No real strength
    is negative, so the chain's negative ones measure that noise, σ. A mode is within the noise
    from the generation in which it sinks below 1.5σ, if it stays there on average and never comes
    back above 4σ.

    These are the fates in this one chain. `fate_ranges` gives their range over real networks.

    Args:
        chain: Any chain.
        tolerance: ρ. By default 1% of the weakest asymptote that the first generation half learns.

    Returns:
        Columns `mode`, `multiplicity`, `asymptote` (the original data's), `first` and `last`
        (final strengths), `fate`, `half_life`, `half_life_from` and `lost_in`.

        `half_life` counts the learners until one ends below half the asymptote, so it is 1 if the
        first does. It is from the "chain" if that happened there, else from "theory" where that
        holds, else missing. `lost_in` names the generation in which a lost mode went, as the
        figures number them: from 0, but from 1 for a lexicon, whose generation 0 is its start.

        `attrs` has the `tolerance`, how many `generations` there are, the number of the
        `first_generation`, and `noisy`: whether noise, and not ρ alone, decided any fate.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.datasets.compositional(nx=3, ny=2, kx=3, ky=1, r=2)
        >>> chain = dl.iterate(data, dl.Network(pi0=1e-6), epochs=1250, rate=0.008)
        >>> table = dl.survival(chain)
        >>> table["fate"].tolist()
        ['kept', 'kept', 'lost']
        >>> int(table["lost_in"][2])
        7
    """
    if not isinstance(chain, Chain):
        raise invalid("chain", "the result of deeplinear.iterate", type(chain).__name__)
    data = chain.data
    table, finals = mode_rows(data), by_curve(data, chain.final_strengths)
    asymptotes = table["asymptote"].to_numpy()
    below_half = finals < asymptotes / 2
    if tolerance is None:
        started_low = asymptotes > 2 * (chain.settings.get("pi0") or 0)
        learned = np.flatnonzero(~below_half[0] & started_low)
        count = data.spectrum.curves[learned[-1]].stop if len(learned) else 1
        tolerance = default_tolerance(data.spectrum, count)
    tolerance = positive_number("tolerance", tolerance)

    halved = below_half.any(axis=0)
    # Chance does not hold a mode above half strength in every generation.
    noise = np.where(halved, _noise(chain, finals), 0.0)
    lasted, fate = judged(finals, asymptotes, tolerance, noise)

    predicted = _predicted_half_lives(chain)
    # A prediction that the chain has already outlived is no answer.
    predicted = np.where(predicted > len(chain), predicted, np.nan)
    table = table.assign(
        first=finals[0],
        last=finals[-1],
        fate=fate,
        half_life=np.where(halved, below_half.argmax(axis=0) + 1, predicted),
        half_life_from=np.select([halved, ~np.isnan(predicted)], ["chain", "theory"], ""),
        lost_in=np.where(fate == "lost", lasted + first_generation(chain), np.nan),
    )
    by_tolerance = _generations_lasted(finals, asymptotes, tolerance, 0.0)
    table.attrs = {
        "tolerance": tolerance,
        "generations": len(chain),
        "first_generation": first_generation(chain),
        "noisy": bool(np.any(lasted != by_tolerance)),
    }
    return table


def judged(
    finals: Floats, asymptotes: Floats, tolerance: float, noise: Floats | float = 0.0
) -> tuple[Ints, np.ndarray]:
    """How many generations each column of `finals` lasted, and its fate."""
    lasted = _generations_lasted(finals, asymptotes, tolerance, noise)
    first, last = finals[0], finals[-1]
    fates = {
        "never learned": lasted == 0,
        "lost": lasted < len(finals),
        "kept": np.abs(last - asymptotes) <= tolerance,
        "strengthened": last > asymptotes,
        "partly learned": last > first,
    }
    return lasted, np.select(list(fates.values()), list(fates), "weakened")


def _noise(chain: Chain, finals: Floats) -> Floats:
    """σ for each mode or tied group: how far its strength strays from 0 by chance."""
    spectrum = chain.data.spectrum
    # Noise in the outputs moves a mean of n strengths in proportion to 1/√(nδ).
    scales = np.sqrt([spectrum.input_variances[curve].sum() for curve in spectrum.curves])
    negative = (finals * scales)[finals < 0]
    return np.asarray(np.sqrt(np.sum(negative**2) / max(len(negative), 1)) / scales)


def _generations_lasted(
    finals: Floats, asymptotes: Floats, tolerance: float, noise: Floats | float
) -> Ints:
    """For each mode, how many generations pass before the one in which it is gone for good."""
    sunk, risen = np.maximum(tolerance, _SUNK * noise), np.maximum(tolerance, _RISEN * noise)
    backwards, counts = finals[::-1], np.arange(1, len(finals) + 1)[:, None]
    highest_from_then = np.maximum.accumulate(backwards, axis=0)[::-1]
    mean_from_then = (np.cumsum(backwards, axis=0) / counts)[::-1]
    gone = (finals < sunk) & (mean_from_then < sunk) & (highest_from_then < risen)
    gone[0] &= finals[0] < np.maximum(tolerance, _BEGUN * asymptotes)
    return np.where(gone.any(axis=0), gone.argmax(axis=0), len(finals))


def _predicted_half_lives(chain: Chain) -> Floats:
    spectrum = chain.data.spectrum
    firsts = [curve.start for curve in spectrum.curves]
    unknown = np.full(len(firsts), np.nan)
    if chain.settings.get("learner") != "linear":
        return unknown
    recipe = chain.recipe
    if type(recipe.learner) is not Network or not recipe.channel.only_averages:
        return unknown
    try:
        network, _ = recipe.learner.prepare(chain.data, "theory")
    except NotApplicableError:
        return unknown
    assert network.pi0 is not None
    return theory.half_life(
        chain.schedule.time,
        spectrum.singular_values[firsts],
        spectrum.input_variances[firsts],
        network.pi0,
        network.depth,
        recipe.channel.mix,
        accumulate=recipe.channel.accumulates,
        imbalance=network.imbalance or 0.0,
    )
