"""Which modes survive a chain and for how long, and how far that varies among real networks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats, Ints
from deeplinear.channels.pipeline import Mix, Pipeline
from deeplinear.core.run import Chain
from deeplinear.errors import (
    NotApplicableError,
    invalid,
    positive_number,
    share,
    whole_number,
    without_cure,
)
from deeplinear.learners.defaults import default_tolerance
from deeplinear.learners.linear import conditions
from deeplinear.learners.linear.forecast import Blend, Ensemble
from deeplinear.learners.linear.network import Network
from deeplinear.machine import require_memory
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

    # Noise in the outputs moves a mean of n strengths in proportion to 1/√(nδ).
    scales = np.sqrt([data.spectrum.input_variances[one].sum() for one in data.spectrum.curves])
    negative, halved = (finals * scales)[finals < 0], below_half.any(axis=0)
    # Chance does not hold a mode above half strength in every generation.
    noise = np.where(halved, np.sqrt(np.sum(negative**2) / max(len(negative), 1)) / scales, 0.0)
    lasted, fate = _judged(finals, asymptotes, tolerance, noise)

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
    table.attrs = {
        "tolerance": tolerance,
        "generations": len(chain),
        "first_generation": first_generation(chain),
        "noisy": bool(np.any(lasted != _judged(finals, asymptotes, tolerance)[0])),
    }
    return table


def _judged(
    finals: Floats, asymptotes: Floats, tolerance: float, noise: Floats | float = 0.0
) -> tuple[Ints, np.ndarray]:
    """For each column of `finals`: the generations before it is gone for good, and its fate."""
    sunk, risen = np.maximum(tolerance, _SUNK * noise), np.maximum(tolerance, _RISEN * noise)
    backwards, counts = finals[::-1], np.arange(1, len(finals) + 1)[:, None]
    highest_from_then = np.maximum.accumulate(backwards, axis=0)[::-1]
    mean_from_then = (np.cumsum(backwards, axis=0) / counts)[::-1]
    gone = (finals < sunk) & (mean_from_then < sunk) & (highest_from_then < risen)
    gone[0] &= finals[0] < np.maximum(tolerance, _BEGUN * asymptotes)
    lasted = np.where(gone.any(axis=0), gone.argmax(axis=0), len(finals))
    first, last = finals[0], finals[-1]
    fates = {
        "never learned": lasted == 0,
        "lost": lasted < len(finals),
        "kept": np.abs(last - asymptotes) <= tolerance,
        "strengthened": last > asymptotes,
        "partly learned": last > first,
    }
    return lasted, np.select(list(fates.values()), list(fates), "weakened")


def _predicted_half_lives(chain: Chain) -> Floats | float:
    """The closed form's; NaN where that does not hold."""
    if chain.settings.get("learner") != "linear":
        return np.nan
    spectrum, learner, channel = chain.data.spectrum, chain.recipe.learner, chain.recipe.channel
    if type(learner) is not Network or not channel.only_averages:
        return np.nan
    try:
        network, _ = learner.prepare(chain.data, "theory")
    except NotApplicableError:
        return np.nan
    assert network.pi0 is not None
    firsts = [curve.start for curve in spectrum.curves]
    values, variances = spectrum.singular_values[firsts], spectrum.input_variances[firsts]
    curve = (chain.schedule.time, values, variances, network.pi0, network.depth)
    imbalance = network.imbalance or 0.0
    return theory.half_life(
        *curve, channel.mix, accumulate=channel.accumulates, imbalance=imbalance
    )


# The fates of a mode that is still there at the end, from the worst to the best.
_PRESENT = ("weakened", "partly learned", "kept", "strengthened")
# The default number of networks is the first whose `Ensemble.cost` is within its bound.
_AFFORDABLE = {400: 0.5e9, 200: 1.5e9}
# The forecast ignores the part of a start that does not grow, which is about π0 in size. The ranges
# hold while π0 is below this share of the tolerance, and fail as it nears the tolerance.
_SMALL_START = 0.02


@dataclass(frozen=True, eq=False)
class FateRanges:
    """What becomes of each mode in real networks that differ only in their random weights.

    Outcomes are ordered: never learned, lost in each generation in turn, weakened, partly learned,
    kept, strengthened. A mode's range leaves out at most (1 − `coverage`)/2 at either end.

    Attributes:
        table: A row for each row of `survival`, with `mode`; `range`, in words; its ends
            `fate_low` and `fate_high`, with `lost_in_low` and `lost_in_high` where that fate is
            "lost"; `covered`, the share of the networks within it; and `last_low` and `last_high`,
            the range of the last generation's strength.
        low: The lower end of each generation's final strength, shape (generations, rows).
        high: The upper end.
        coverage: The least share of the networks that each range holds.
        networks: How many chains were forecast.
        hidden: Their width.
        init_scale: Each layer's σ.
        tolerance: ρ, the same for all of them.
    """

    table: pd.DataFrame
    low: Floats
    high: Floats
    coverage: float
    networks: int
    hidden: int
    init_scale: tuple[float, ...]
    tolerance: float

    @property
    def how_many(self) -> str:
        """Such as "nine of ten networks"."""
        part = "nine of ten" if self.coverage == 0.9 else f"{100 * self.coverage:g}% of"
        return f"{part} networks"

    def summary(self) -> dict[str, Any]:
        """Everything but `low` and `high`, with the table as `modes`."""
        keys = ("coverage", "networks", "hidden", "init_scale", "tolerance")
        return {"modes": self.table, **{key: getattr(self, key) for key in keys}}


def fate_ranges(
    chain: Chain,
    tolerance: float | None = None,
    *,
    networks: int | None = None,
    coverage: float = 0.9,
) -> FateRanges:
    """The range of each mode's fate over real networks of the chain's own width and start.

    It forecasts many chains from random weights, and trains none. A chain of the closed form has
    no width, so it gets the default network, which `check` trains. The draws do not depend on the
    chain's seed, and each range holds for its own mode, not for all modes at once.

    Args:
        chain: A chain on aligned data of single two-layer networks with small random weights,
            whose channel at most mixes and accumulates.
        tolerance: ρ. By default that of `survival(chain)`.
        networks: How many chains to forecast, whatever it costs. By default 400, or 200 for a
            larger job; one that would take more than about two seconds is refused. Sizes decide
            that, not the clock.
        coverage: The least share of the networks that each range is to hold.

    Returns:
        The ranges of the fates, and of each generation's final strengths.

    Raises:
        NotApplicableError: Where the forecast does not hold, or the default would take long.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things.csv")
        >>> chain = dl.iterate(data, dl.Network(pi0=1e-6), rate=0.21)
        >>> int(dl.survival(chain)["lost_in"][4]), dl.fate_ranges(chain).table["range"][4]
        (5, 'lost in 3 to 5')
    """
    own, coverage = survival(chain, tolerance), share("coverage", coverage)
    tolerance = float(own.attrs["tolerance"])
    ensemble = _ensemble(chain, tolerance)
    if networks is None:
        networks = next((n for n, most in _AFFORDABLE.items() if n * ensemble.cost <= most), None)
    if networks is None:
        raise _refusal(
            "it would take more than a second or two", " Use `networks=200` to wait for it."
        )
    count = whole_number("networks", networks, 2)
    require_memory(
        count * ensemble.numbers_kept, f"Forecasting {count:,} chains", "Use fewer `networks`."
    )
    starts = ensemble.random_starts(count, np.random.default_rng(0))
    finals = by_curve(chain.data, ensemble.final_strengths(starts, count))

    # An outcome is the generations that a mode lasted, plus its place in `_PRESENT`.
    asymptotes = np.tile(own["asymptote"], count)
    lasted, fates = _judged(finals.reshape(len(chain), -1), asymptotes, tolerance)
    places = np.select([fates == fate for fate in _PRESENT], range(len(_PRESENT)))
    outcomes = (lasted + places).reshape(count, -1)
    # So many networks at either end lie outside a range.
    spared = min(int(round(count * (1 - coverage) / 2, 9)), (count - 1) // 2)
    low, high = np.sort(finals, axis=1)[:, [spared, -1 - spared]].swapaxes(0, 1)
    rows = [_row(column, spared, chain) for column in np.sort(outcomes, axis=0).T]
    table = pd.DataFrame(rows).assign(last_low=low[-1], last_high=high[-1])
    table.insert(0, "mode", own["mode"])
    return FateRanges(
        table, low, high, coverage, count, ensemble.hidden, ensemble.scales, tolerance
    )


def ranges_or_reason(chain: Chain, tolerance: float | None = None) -> FateRanges | str:
    """The default `fate_ranges`, or a sentence that says why there are none."""
    try:
        return fate_ranges(chain, tolerance)
    except (NotApplicableError, MemoryError) as error:
        return without_cure(error)


def _ensemble(chain: Chain, tolerance: float) -> Ensemble:
    """The chain's networks from other starts; a refusal if the forecast cannot follow them."""
    recipe, data, learner = chain.recipe, chain.data, chain.recipe.learner
    if type(learner) is not Network:
        raise _refusal("the forecast is for plain linear networks")
    given_start = learner.initial_weights is not None or learner.start == "aligned"
    obstacles = {
        "only the spectrum is known": data.known_by == "spectrum",
        "the inputs are misaligned with the modes": not data.spectrum.aligned,
        conditions.CHANNEL: not recipe.channel.only_averages,
        conditions.BATCHES: chain.schedule.batch_size is not None,
        "a generation has several learners": recipe.population.size > 1,
        "the forecast is for depth 2": learner.depth != 2,
        "the starting weights are not random": given_start,
        "the starting weights are not Gaussian": learner.imbalance is not None,
    }
    for reason, applies in obstacles.items():
        if applies:
            raise _refusal(reason)
    try:
        network, _ = learner.prepare(data, "forecast")
        conditions.require_schedule("forecast", data, 2, chain.schedule)
    except NotApplicableError as error:
        raise _refusal(without_cure(error).partition(": ")[2].removesuffix(".")) from None
    resolution = min(tolerance, default_tolerance(data.spectrum, 5))
    assert network.pi0 is not None
    if network.pi0 > _SMALL_START * resolution:
        raise _refusal(
            f"the starting strength, {network.pi0:.2g}, is too large for the forecast to tell "
            "when a mode is lost"
        )
    start = network.widths[0], network.scales, recipe.same_start
    blend = _blend(recipe.channel) if recipe.channel.steps else None
    return Ensemble(data.spectrum, chain.schedule, len(chain), *start, resolution, blend)


def _refusal(reason: str, cure: str = "") -> NotApplicableError:
    return NotApplicableError(f"No range over other networks is given, because {reason}.{cure}")


def _blend(channel: Pipeline) -> Blend:
    """The channel's steps, which only mix and accumulate, acting on stacks of maps."""
    means: list[Floats] = []

    def blend(maps: Floats, original: Floats, generation: int) -> Floats:
        for step in channel.steps:
            if isinstance(step, Mix):
                maps = step.share * original + (1 - step.share) * maps
            else:
                mean = means.pop() if generation else original
                maps = mean + (maps - mean) / (generation + 2)
                means.append(maps)
        return maps

    return blend


def _row(ordered: Ints, spared: int, chain: Chain) -> dict[str, Any]:
    """One mode's range, from its outcomes in order."""

    def fate(outcome: int) -> str:
        if outcome >= len(chain):
            return _PRESENT[outcome - len(chain)]
        return "lost" if outcome else "never learned"

    low, high = int(ordered[spared]), int(ordered[-1 - spared])
    within = ordered[(low <= ordered) & (ordered <= high)]
    first = first_generation(chain)
    losses = dict.fromkeys((max(low, 1) + first, min(high, len(chain) - 1) + first))
    lost = f"lost in {' to '.join(map(str, losses))}"
    fates = dict.fromkeys(map(fate, np.unique(within)))
    return {
        "range": " or ".join(lost if one == "lost" else one for one in fates),
        "fate_low": fate(low),
        "fate_high": fate(high),
        "lost_in_low": low + first if fate(low) == "lost" else np.nan,
        "lost_in_high": high + first if fate(high) == "lost" else np.nan,
        "covered": len(within) / len(ordered),
    }
