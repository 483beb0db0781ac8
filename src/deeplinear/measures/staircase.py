"""The staircase: how much training each dimension needs, for one learner and for a whole chain.

How many dimensions survive depends on the training time. The data fix their order, and two times
for each: when one learner has half of it, and from when the last generation still has.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats
from deeplinear.chains.recipe import Recipe
from deeplinear.chains.settling import settle
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.schedule import Schedule
from deeplinear.errors import NotApplicableError
from deeplinear.learners.defaults import bottleneck_time
from deeplinear.learners.linear import cost
from deeplinear.learners.linear.network import Network
from deeplinear.learners.linear.small_chains import SmallChains
from deeplinear.measures.dimensions import (
    SURVIVES,
    above_noise,
    dimension_names,
    held_dimensions,
    share_history,
)
from deeplinear.measures.stages import crossing_times
from deeplinear.options.parts import Training
from deeplinear.parallel import started
from deeplinear.progress import progress

# A ladder's times are this ratio apart. It reaches the first of these multiples of the default
# time that is quick.
_RUNG, _REACHES = 2 ** (1 / 4), (4, 3, 2)
# The closed form is searched over so many powers of e either way, in so many halvings.
_SPAN, _HALVINGS = 8.0, 24
_CLIMBING = "Trying training times"
_ADVICE = "It runs a chain at each of a dozen training times. A lower `longest` shortens it."


@dataclass(frozen=True)
class Steps:
    """The two times of each dimension, as u = rate × epochs.

    Attributes:
        table: Columns `dimension`, `name`, `size`, `learned`, `survives`, `above_noise` and
            `multiplicity`. A time is missing if it lies beyond `longest`.
        generations: The length of the chain that `survives` is for.
        longest: The longest training that was simulated; infinite for the closed form.
    """

    table: pd.DataFrame
    generations: int
    longest: float

    def leading(self, time: float | None = None, most: int = 14) -> tuple[pd.DataFrame, float]:
        """The first rows to be learned, and a span of time that shows them and twice `time`."""
        rows = self.table.sort_values("learned", kind="stable")[:most]
        rows = rows[rows["learned"].notna() | (rows.index == rows.index[0])]
        end = max(1.1 * rows["survives"][:8].max(), 2.2 * (time or 0))
        end = self.longest if math.isfinite(self.longest) else float(end) or 1.0
        return rows[~(rows["learned"] > end)], end

    def survivors(self, time: float) -> int:
        """How many dimensions last if each learner trains for `time`."""
        return sum(map(int, self.table["multiplicity"][self.table["survives"] <= time]))


def quick_steps(data: Dataset, recipe: Recipe, longest: float | None = None) -> Steps | None:
    """The steps by the closed form, or by small networks on misaligned data, if either holds."""
    given, generations = recipe.learner, recipe.generations or 1
    if type(given) is not Network or not recipe.channel.only_averages or not data.has_modes:
        return None
    if data.spectrum.aligned:
        try:
            network = given.prepare(data, "theory")[0]
        except NotApplicableError:
            return None
        return _steps(data, generations, math.inf, *_closed_form(data, recipe, network))
    if (chains := SmallChains.of(data, given)) is None:
        return None

    def operations(top: float) -> float:
        return generations / (1 - 1 / _RUNG) * chains.operations(top)

    def last_shares(time: float) -> Floats:
        shares = chains.shares(time, recipe.channel.mix, recipe.channel.accumulates)
        return next(islice(shares, generations - 1, None))

    if (top := longest) is None:
        usual = bottleneck_time(data.spectrum, chains.pi0, given.depth)[0]
        tops = [reach * usual for reach in _REACHES]
        top = next((one for one in tops if operations(one) < cost.QUICK / 2), tops[-1])
    ladder = partial(_climb, top, partial(chains.first_learner, top), last_shares)
    with started([ladder]) as finish:
        above_noise(data)
        return _steps(data, generations, top, *finish(_CLIMBING, _ADVICE)[0])


def trained_steps(data: Dataset, recipe: Recipe, longest: float | None = None) -> Steps:
    """The steps of any recipe, from a whole chain at each time of the ladder."""
    asked = Training(rate=recipe.schedule.rate, batch_size=recipe.schedule.batch_size)
    usual = settle(replace(recipe, schedule=asked), data, data, None)[1]
    if usual.epochs == 1:
        raise NotApplicableError(
            "This learner is fitted in one step, so it has no training time to vary. Use "
            "deeplinear.iterate for what it keeps, or deeplinear.sweep over its own settings."
        )
    top = longest or _REACHES[-1] * usual.time

    def schedule(time: float, records: int) -> Schedule:
        return Schedule(max(round(time / usual.rate), 1), usual.rate, records, usual.batch_size)

    def first_learner() -> tuple[Floats, Floats]:
        run = replace(recipe, schedule=schedule(top, 201), generations=1).run_chain(data)[0]
        return run.times, share_history(run)[2]

    def last_shares(time: float) -> Floats:
        last = replace(recipe, schedule=schedule(time, 1)).run_chain(data)[-1]
        shares = last.shares()
        # What only stray outputs put along a dimension is not kept.
        return np.where((shares >= SURVIVES) & ~held_dimensions(last, shares), 0.0, shares)

    return _steps(data, recipe.generations or 1, top, *_climb(top, first_learner, last_shares))


def _steps(
    data: Dataset, generations: int, longest: float, learned: Floats, survives: Floats
) -> Steps:
    table, signal = dimension_names(data, 0), above_noise(data)
    flags = None if signal is None else np.arange(len(table)) < signal
    times = {"learned": learned, "survives": survives, "above_noise": flags}
    table = table[["dimension", "name", "size"]].assign(**times, multiplicity=table["multiplicity"])
    return Steps(table, generations, longest)


def _closed_form(data: Dataset, recipe: Recipe, network: Network) -> tuple[Floats, Floats]:
    spectrum, channel, order = data.spectrum, recipe.channel, dimensions_of(data).modes
    values, variances = spectrum.singular_values[order], spectrum.input_variances[order]
    assert network.pi0 is not None
    curve = (values, variances, network.pi0, network.depth)
    guess = theory.half_time(*curve)

    def least_time(generations: int) -> Floats:
        low, width = np.full(len(values), -_SPAN), 2 * _SPAN
        for _ in range(_HALVINGS):
            width /= 2
            last = theory.chain_strengths(
                generations,
                guess * np.exp(low + width),
                *curve,
                channel.mix,
                accumulate=channel.accumulates,
                imbalance=network.imbalance or 0.0,
            )[-1]
            low += width * (last < SURVIVES * values / variances)
        return np.asarray(guess * np.exp(low + width))

    return least_time(1), least_time(recipe.generations or 1)


def _climb(
    top: float,
    first_learner: Callable[[], tuple[Floats, Floats]],
    last_shares: Callable[[float], Floats],
) -> tuple[Floats, Floats]:
    """Both times of each dimension, down a ladder from `top` until nothing survives."""
    with progress(_CLIMBING, 1 / (1 - 1 / _RUNG), _ADVICE) as advance:
        moments, shares = first_learner()
        learned = crossing_times(moments, shares, SURVIVES)
        times, rows = [top], [last_shares(top)]
        while rows[-1].max() >= SURVIVES and times[-1] > moments[1]:
            advance(times[-1] / top)
            times.append(times[-1] / _RUNG)
            rows.append(last_shares(times[-1]))
    # A share can fall again as a neighbour rises, so the crossing that counts is the last.
    lasting = -np.minimum.accumulate(np.array(rows), axis=0)
    logs = np.log(top / np.array(times))
    survives = top * np.exp(-crossing_times(logs, lasting, -SURVIVES))
    survives = np.where(lasting[0] > -SURVIVES, np.nan, np.nan_to_num(survives, nan=times[-1]))
    return learned, np.maximum(survives, learned)
