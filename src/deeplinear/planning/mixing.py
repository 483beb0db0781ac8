"""The least share of the original data that keeps a dimension, however many generations follow."""

import bisect
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.chains.generations import iterate
from deeplinear.chains.recipe import Recipe
from deeplinear.chains.settling import settle
from deeplinear.channels.pipeline import Mix, Step, as_pipeline
from deeplinear.channels.steps import RealRows
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.display import MODE_COLUMNS
from deeplinear.core.schedule import Schedule
from deeplinear.errors import NotApplicableError, invalid, positive_number, whole_number
from deeplinear.learners.linear.conditions import require_stable
from deeplinear.learners.linear.network import Network
from deeplinear.learners.linear.small_chains import SmallChains
from deeplinear.measures.dimensions import SURVIVES
from deeplinear.measures.stages import mode_rows
from deeplinear.options.parts import Training
from deeplinear.planning.goal import entries
from deeplinear.planning.planner import checked
from deeplinear.progress import no_progress, tracked
from deeplinear.results.parts import Column, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted

# A share passes if at most so many learners lack the dimension, in so many chains of this length.
_LAPSES, _CHAINS, _GENERATIONS = 20, 10, 100
# Just above the least share that passes, a chain can still collapse by chance.
_MARGIN = 0.03


def least_mix(
    data: Dataset,
    learner: Network | None = None,
    *,
    mode: int | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """For each mode or tied group, the least `Mix` share that holds it down the generations.

    The share is advice for real networks: at least 19 of 20 have the mode after 100 generations.
    It is found by simulation, to a hundredth, and has a margin. With `Network(method="theory")` it
    is the closed form's, which holds for ever but is too small for a real network.

    Args:
        data: Any dataset. On misaligned data a row stands for the dimension of its number.
        learner: A `Network` that starts from small weights.
        mode: Give only the row of this mode, counting from 1.
        epochs: The bottleneck; by default that of `iterate`.
        rate: As in `learn`.
        tolerance: ρ. By default 1% of each mode's own asymptote.

    Returns:
        Columns `mode`, `multiplicity`, `asymptote`, `first` (generation 0's final strength),
        `least_mix` (which holds the mode above half its asymptote) and `least_mix_within`
        (which holds it within ρ). A share is missing where none is enough, so that only longer
        training would do. `attrs` has `method`, `epochs`, `rate`, `time`, `depth` and `pi0`.
    """
    data, learner = checked(data, learner)
    exact = learner.method == "theory" or data.known_by == "spectrum" or learner.depth == 1
    recipe = Recipe(learner, Training(epochs, rate, 1), as_pipeline(Mix(0.5)), generations=10)
    network, schedule, _ = settle(recipe, data, data, "theory" if exact else "descent")
    assert isinstance(network, Network) and network.pi0 is not None
    require_stable(data, network.depth, schedule.rate)
    spectrum, table = data.spectrum, mode_rows(data)
    firsts = np.array([curve.start for curve in spectrum.curves])
    if mode is not None:
        if (mode := whole_number("mode", mode)) > spectrum.rank:
            raise invalid("mode", f"at most the number of modes, {spectrum.rank}", mode)
        row = np.count_nonzero(firsts < entries(spectrum, mode)) - 1
        table, firsts = table.iloc[[row]].reset_index(drop=True), firsts[[row]]
    level = np.full(len(firsts), 0.99)
    if tolerance is not None:
        level = 1 - positive_number("tolerance", tolerance) / table["asymptote"].to_numpy()
    level = np.clip(level, 1e-300, 1 - 1e-16)
    values, variances = spectrum.singular_values[firsts], spectrum.input_variances[firsts]
    curve = (schedule.time, values, variances, network.pi0, network.depth)
    found = (
        theory.strength(*curve),
        theory.least_mix(*curve),
        theory.least_mix(*curve, level=level),
    )
    if not exact:
        shares, *mixes = _simulated(data, network, schedule, firsts, level)
        # A hundred generations may be too few to show a slow loss, which the closed form sees.
        floors = np.ceil(100 * np.nan_to_num(found[1:]) * spectrum.aligned) / 100
        found = shares * table["asymptote"].to_numpy(), *np.maximum(mixes, floors)
    table[["first", "least_mix", "least_mix_within"]] = np.transpose(found)
    table.attrs = schedule.settings() | {k: getattr(network, k) for k in ("depth", "pi0", "method")}
    del table.attrs["batch_size"]
    return table


def _simulated(
    data: Dataset, network: Network, schedule: Schedule, modes: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Rows of the first learner's shares, and the mixes that keep half and `levels`."""
    if (chains := SmallChains.of(data, replace(network, init_scale=None))) is None:
        raise NotApplicableError(
            "The least mix is worked out for balanced networks that start small, and if deeper "
            "than 2, aligned. For any other learner, use deeplinear.planning.least_share."
        )
    order = dimensions_of(data).modes
    places = modes if order is None else np.argsort(order)[modes]

    def holds(percent: int, place: int, level: float) -> bool:
        lapses = 0
        for seed in range(_CHAINS):
            rng = np.random.default_rng(seed)
            shares = chains.shares(schedule.time, percent / 100, rate=schedule.rate, rng=rng)
            for share in itertools.islice(shares, _GENERATIONS):
                if (lapses := lapses + (share[place] < level)) > _LAPSES:
                    return False
        return True

    first = next(chains.shares(schedule.time, rate=schedule.rate))[places]
    found = np.full((2, len(places)), np.nan)
    wanted = np.argwhere(first >= np.array([np.full(len(places), SURVIVES), levels]))
    for kind, row in tracked("Trying shares", wanted, "Name one `mode`."):
        goal = places[row], levels[row] if kind else SURVIVES
        if holds(0, *goal):
            # Without any mix it would still be lost in the end.
            found[kind, row] = 0.01
        elif (least := bisect.bisect(range(101), False, 1, key=lambda n: holds(n, *goal))) <= 100:
            found[kind, row] = min(round(least / 100 + _MARGIN, 2), 1.0)
    return np.vstack([first, found])


def mix_advice(data: Dataset, learner: Network, mode: int, **options: float | None) -> Result:
    """One row of `least_mix`, in words."""
    table = least_mix(data, learner, mode=mode, **options)  # type: ignore[arg-type]
    row, settings = table.to_dict("records")[0], table.attrs
    near = "1%" if options.get("tolerance") is None else f"{options['tolerance']:g}"
    half, within = (
        # Rounded up, since a share just under the least one loses the mode in the end.
        f"takes `mix={math.ceil(round(share * 1e4, 6)) / 1e4:g}` or more"
        if share >= 0
        else "takes longer training"
        for share in (row["least_mix"], row["least_mix_within"])
    )
    basis = "These shares hold for at least 19 of 20 real networks over 100 generations."
    if settings["method"] == "theory":
        basis = "These shares hold for ever in the closed form. A real network needs more."
    basis *= row["least_mix"] >= 0
    columns = MODE_COLUMNS | {
        "first": Column("First", "Its strength in the first generation."),
        "least_mix": Column("For half", "The original data's share that keeps half of it."),
        "least_mix_within": Column(
            "For nearly all", "The share that keeps it within the tolerance."
        ),
    }
    return Result(
        f"{data.name}: the least mix",
        [
            f"With {counted(settings['epochs'], 'epoch')} of training, the first learner has "
            f"{row['first'] / row['asymptote']:.0%} of dimension {mode:,}. To keep half of it "
            f"{half}. To keep it within {near} {within}. {basis}"
        ],
        name=data.name,
        tables={
            "table": Table("The least mix", table, columns, file="least_mix.csv", in_json=False)
        },
        values=row | {"settings": settings},
        settings=settings,
    )


def least_share(
    data: Dataset,
    learner: Any = None,
    *,
    keep: int,
    generations: int = 10,
    step: Callable[[float], Step] = RealRows,
    seeds: int = 8,
    **options: Any,
) -> Result:
    """The least share of real data with which any learner keeps the first `keep` dimensions.

    Each seed's own least share is found to a fiftieth, by bisection over whole chains.

    Args:
        data: The first generation's data.
        learner: Anything that `iterate` takes.
        keep: How many dimensions the last generation must have half of.
        generations: How many learners in turn.
        step: Makes the channel from a share: `RealRows`, or `Mix`.
        seeds: How many chains to try. Six or more give an interval.
        **options: Further arguments of `iterate`.

    Returns:
        The answer. Its `values` have the median `share`, the 95% interval of that median (`low`,
        `high`), and the share that was `enough` for every seed. One is infinite where even all real
        data would not do.

    Examples:
        >>> import deeplinear as dl
        >>> found = dl.planning.least_share(dl.datasets.toy(), keep=1, generations=3, seeds=1)
        >>> found.values["share"]
        0.0
    """
    from scipy.stats import binom

    if whole_number("keep", keep) > data.spectrum.rank:
        raise invalid("keep", f"at most the number of dimensions, {data.spectrum.rank}", keep)
    tried, least = np.linspace(0, 1, 51), []
    # The same real networks must be trained whether or not the step has a closed form.
    options.setdefault("records", 1)
    options.setdefault("method", "descent")

    def holds(seed: int, share: float) -> bool:
        chain = iterate(
            data, learner, generations=generations, channel=step(share), seed=seed, **options
        )
        return bool(chain[-1].shares()[:keep].min() >= SURVIVES)

    for seed in tracked("Trying shares", range(whole_number("seeds", seeds)), "Use fewer `seeds`."):
        with no_progress():
            place = bisect.bisect(tried.tolist(), False, key=partial(holds, seed))
        least.append(float(np.append(tried, np.inf)[place].round(2)))
    # Order statistics give a median's interval whatever the distribution.
    ordered, outside = sorted(least), int(binom.ppf(0.025, seeds, 0.5)) - 1
    low, high = (ordered[outside], ordered[-1 - outside]) if outside >= 0 else (math.nan, math.nan)
    values = {"share": float(np.median(least)), "low": low, "high": high, "enough": ordered[-1]}
    goal = f"the first {counted(keep, 'dimension')} for {counted(generations, 'generation')}"
    said = f"Even with all real data, a typical chain does not keep {goal}. Train for longer."
    if math.isfinite(values["share"]):
        said = f"To keep {goal}, a typical chain needs a share of {values['share']:g} real data"
        said += f" (95% interval {low:g} to {min(high, 1):g})." if outside >= 0 else "."
        failed = least.count(math.inf)
        said += (
            f" No share was enough for {failed} of {seeds} seeds."
            if failed
            else f" A share of {ordered[-1]:g} was enough for all {seeds} seeds."
        )
    table = pd.DataFrame({"seed": range(seeds), "share": least})
    columns = {
        "seed": Column("Seed", "One chain."),
        "share": Column("Share", "The least that it needs."),
    }
    tables = {"seeds": Table("Each seed", table, columns)}
    return Result(
        f"{data.name}: the least share of real data",
        [said],
        name=data.name,
        tables=tables,
        values=values,
    )
