"""A planning problem: what the chain must end with, and the settings that the user fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from deeplinear import theory
from deeplinear.arrays import Floats, product_singular_values
from deeplinear.channels.pipeline import Channel, Step, as_pipeline
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of, end_strengths, learning_curves
from deeplinear.core.run import LinearRun, Run
from deeplinear.core.spectrum import Spectrum
from deeplinear.core.transforms import apart_from_held_out
from deeplinear.errors import NotApplicableError, invalid, positive_number, whole_number
from deeplinear.learners.defaults import default_rate
from deeplinear.learners.linear.conditions import BATCHES
from deeplinear.learners.linear.network import Network
from deeplinear.measures.dimensions import SURVIVES, shares_by_rank

# The share of the tolerance that misalignment may use up before the data's own modes are no guide.
_MOST_LEAK = 0.8
#: The least shares that a plan tries to keep, in turn. Rare items converge slowly, so the first
#: may take longer than the next dimension does to rise.
AIMS = (0.99, 0.9, SURVIVES)
#: The share below which a dimension counts as removed.
REMOVED = 0.01
#: Where the start may be lowered, it is lowered until this many generations are enough.
SHORT_CHAIN = 10


@dataclass(frozen=True)
class Verdict:
    """A chain's last generation against a plan's goal.

    Attributes:
        met: Whether `shortfall` is within the tolerance and `leftover` below it.
        shortfall: The largest distance of a kept mode from its first asymptote.
        leftover: The largest strength of any other mode.
        tolerance: ρ.
    """

    met: bool
    shortfall: float
    leftover: float
    tolerance: float

    def __bool__(self) -> bool:
        return self.met

    @property
    def too_little(self) -> bool:
        """Whether something that was to be kept falls short."""
        return self.shortfall > self.tolerance

    def __str__(self) -> str:
        return (
            f"The run {'met' if self.met else 'did not meet'} the plan: the kept modes end within "
            f"{self.shortfall:.3g} of their asymptotes and the others at {self.leftover:.3g} or "
            f"less, against a tolerance of {self.tolerance:.3g}."
        )


@dataclass(frozen=True)
class DimensionVerdict(Verdict):
    """A verdict in shares: `shortfall` is 1 less the least kept share, and `leftover` the next."""

    def __str__(self) -> str:
        return (
            f"The run {'met' if self.met else 'did not meet'} the plan. Taken by rank, its kept "
            f"directions have {1 - self.shortfall:.3g} or more of the data's sizes (the aim was "
            f"{1 - self.tolerance:g}), and the next {self.leftover:.2g} (the limit was "
            f"{REMOVED:g})."
        )


@dataclass(frozen=True, eq=False)
class Goal:
    """The first `keep` modes within `tolerance` of their `ends`, and the others below it.

    Attributes:
        modes: The data's spectrum, or its `ranked_modes`.
        ends: The best linear map's strengths on `modes`.
        aim: If given, the goal is instead the first `keep` dimensions at this share or more, and
            the next below `REMOVED`. The tolerance is then kept for the tables by mode.
    """

    data: Dataset
    keep: int
    tolerance: float
    modes: Spectrum
    ends: Floats
    aim: float | None = None

    @classmethod
    def of(cls, data: Dataset, keep: int, tolerance: float | None = None) -> "Goal":
        """The goal of keeping `keep` modes; the tolerance is by default 1% of the weakest.

        It is in dimensions if the data are misaligned, unless a `tolerance` asks for strengths.
        """
        if (keep := whole_number("keep", keep)) > data.spectrum.rank:
            raise invalid("keep", f"at most the number of modes, {data.spectrum.rank}", keep)

        def on(modes: Spectrum, ends: Floats) -> Goal:
            rho = 0.01 * ends[: entries(modes, keep)].min() if tolerance is None else tolerance
            return cls(data, keep, positive_number("tolerance", rho), modes, ends)

        goal = on(data.spectrum, end_strengths(data))
        if not data.spectrum.aligned:
            ranked = ranked_modes(data)
            if goal._leak(ranked) > _MOST_LEAK * goal.tolerance:
                goal = on(ranked, ranked.asymptotes)
            if tolerance is None:
                return cls(data, keep, goal.tolerance, ranked, ranked.asymptotes, SURVIVES)
        if goal.tolerance >= (half := goal.weakest / 2):
            raise invalid("tolerance", f"below {half:.4g}, half the weakest kept mode", tolerance)
        return goal

    @cached_property
    def cut(self) -> int:
        """How many entries of the spectrum hold the kept modes."""
        return entries(self.modes, self.keep)

    @property
    def weakest(self) -> float:
        """The least asymptote among the kept modes."""
        return float(self.ends[: self.cut].min())

    @property
    def split_group(self) -> slice | None:
        """The tied group that has modes on both sides of the cut, if any."""
        group = next(group for group in self.modes.groups if group.stop >= self.cut)
        return group if sum(self.modes.multiplicities[: group.stop]) > self.keep else None

    def verdict(self, run: Run) -> Verdict:
        """Whether the run ends as the goal asks."""
        if self.aim:
            shares = [*shares_by_rank(run), 0.0]
            least, leftover = float(min(shares[: self.keep])), float(shares[self.keep])
            met = least >= self.aim and leftover < REMOVED
            return DimensionVerdict(met, 1 - least, leftover, 1 - self.aim)
        if self.modes is self.data.spectrum:
            return self.judge(run.final_strengths)
        if not isinstance(run, LinearRun):
            raise NotApplicableError("On these data a plan can check linear networks only.")
        (left, right), modes = run.factors(), self.modes
        whitened = modes.strengths(modes.output_vectors.T @ left, right @ modes.input_vectors)
        return self.judge(whitened / modes.input_variances)

    def judge(self, strengths: Floats) -> Verdict:
        """Whether final strengths on `modes` meet the goal."""
        shortfall = float(np.abs(strengths - self.ends)[: self.cut].max())
        leftover = float(np.abs(strengths[self.cut :]).max(initial=0.0))
        met = shortfall <= self.tolerance and leftover < self.tolerance
        return Verdict(met, shortfall, leftover, self.tolerance)

    def surplus(self, run: LinearRun) -> float:
        """The strength of the run's map beyond rank `keep`, as a multiple of what is allowed."""
        if self.aim:
            return self.verdict(run).leftover / REMOVED
        (left, right), modes = run.factors(), self.modes
        inputs = modes.input_vectors / np.linalg.norm(modes.input_vectors, axis=0)
        left, right = modes.output_vectors.T @ left, right @ inputs
        beyond = product_singular_values(left, right)[self.keep :]
        return float(beyond.max(initial=0.0)) / self.tolerance

    def _leak(self, ranked: Spectrum) -> float:
        """How far from the goal even the best map of rank `keep` is."""
        data, modes = self.data, self.modes
        basis = ranked.output_vectors[:, : self.keep]
        best = basis.T @ (data.moments.cross / data.eigenbasis.variances)
        right = best @ data.eigenbasis.enter(modes.input_vectors.T).T
        verdict = self.judge(modes.strengths(modes.output_vectors.T @ basis, right))
        return max(verdict.shortfall, verdict.leftover)


def taught_items(data: Dataset, channel: Channel | Sequence[Channel] | None) -> Dataset:
    """`data` with no trace of any items that `channel` holds out."""
    if (unseen := as_pipeline(channel).withheld(data)) is None:
        return data
    return apart_from_held_out(data, unseen)[1]


def ranked_modes(data: Dataset) -> Spectrum:
    """The modes whose first K make the best map of rank K: the SVD Ũ·S·Ṽᵀ of Σyx·Σx^(−1/2).

    The input vectors are Σx^(1/2)·Ṽ, and their lengths stand in place of δ. So the asymptotes are
    in the units of ordinary strengths, and equal to them where the data are aligned.
    """
    found = dimensions_of(data)
    vectors = data.eigenbasis.leave(found.whitened_vectors.T * found.roots).T
    lengths = np.linalg.norm(vectors, axis=0)
    return Spectrum(found.sizes.copy(), lengths, vectors=(found.output_vectors.copy(), vectors))


def cuts(modes: Spectrum) -> list[int]:
    """The numbers of modes that can be kept without splitting a tied group, all of them last."""
    counts = list(accumulate(modes.multiplicities))
    return [counts[group.stop - 1] for group in modes.groups]


def entries(modes: Spectrum, keep: int) -> int:
    """How many entries of the spectrum it takes to hold the first `keep` modes."""
    return 1 + sum(count < keep for count in accumulate(modes.multiplicities))


@dataclass(frozen=True, eq=False)
class Request:
    """A goal, and the settings that the user fixed. See `deeplinear.plan`.

    Attributes:
        learner: The network as the user described it, with its method settled.
        may_lower: Whether the plan may choose a smaller start than the learner's.
        rough: Whether trials are so slow that the edges of a window are found only to 2%.
        holding_out: The chain's steps that hold items out. The goal's data give those no weight.
    """

    goal: Goal
    learner: Network
    may_lower: bool
    tolerance: float | None
    generations: int | None
    max_generations: int
    rate: float | None
    mix: float
    same_start: bool
    batch_size: int | None
    rough: bool = False
    holding_out: tuple[Step, ...] = ()

    @cached_property
    def network(self) -> Network:
        """The learner with every setting worked out."""
        return self.learner.prepare(self.goal.data, None, BATCHES if self.batch_size else None)[0]

    @property
    def pi0(self) -> float:
        """The network's starting strength."""
        assert self.network.pi0 is not None
        return self.network.pi0

    @cached_property
    def step(self) -> float:
        """The user's rate, or else the default one."""
        return self.rate or default_rate(self.goal.data, self.learner.depth)

    @property
    def simulated(self) -> bool:
        """Whether the plan is for real networks, not the closed form."""
        return self.learner.method != "theory"

    @cached_property
    def closed_form_holds(self) -> bool:
        """Whether `window` describes this network, but for its spread and its finite steps."""
        try:
            self.learner.prepare(self.goal.data, "theory")
        except NotApplicableError:
            return False
        return True

    @cached_property
    def half_times(self) -> Floats:
        """An estimate of when each dimension is half learned."""
        curves, depth = learning_curves(self.goal.data), self.learner.depth
        return theory.half_time(curves.singular_values, curves.input_variances, self.pi0, depth)

    def window(
        self, generations: int, pi0: float | None = None, among: slice = slice(0, None)
    ) -> tuple[float, float]:
        """The closed form's window of time. On misaligned data it is only an estimate."""
        goal, modes = self.goal, self.goal.data.spectrum
        curves = modes.singular_values[among], modes.input_variances[among], pi0 or self.pi0
        cut, depth = goal.cut - among.start, self.learner.depth
        return theory.window(generations, cut, goal.tolerance, *curves, depth, self.mix)

    def starting_at(self, *, pi0: float | None = None, scale: float | None = None) -> "Request":
        """The same request with the start fixed at a strength, or at a scale of weights."""
        learner = replace(self.learner, pi0=pi0, init_scale=scale)
        return replace(self, learner=learner, may_lower=False)
