"""The goal of a plan on misaligned data: so many dimensions survive, and no others."""

from dataclasses import dataclass
from typing import ClassVar

from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun, Run
from deeplinear.measures.dimensions import SURVIVES, shares_by_rank
from deeplinear.planning.goal import Goal, Verdict, ranked_modes

#: The least shares that a plan tries to keep, in turn. Rare items converge slowly, so the first
#: may take longer than the next dimension does to rise.
AIMS = (0.99, 0.9, SURVIVES)
#: The share below which a dimension counts as removed.
REMOVED = 0.01


@dataclass(frozen=True)
class DimensionVerdict(Verdict):
    """A verdict in shares: `shortfall` is 1 less the least kept share, and `leftover` the next."""

    def __str__(self) -> str:
        return (
            f"The run {'met' if self.met else 'did not meet'} the plan: the kept dimensions end "
            f"with shares of {1 - self.shortfall:.3g} or more (the aim was "
            f"{1 - self.tolerance:g}), and the next with {self.leftover:.2g} (the limit was "
            f"{REMOVED:g})."
        )


@dataclass(frozen=True, eq=False)
class DimensionGoal(Goal):
    """The first `keep` dimensions at a share of `aim` or more, and the next below `REMOVED`."""

    aim: float = SURVIVES
    unit: ClassVar[str] = "dimension"

    def verdict(self, run: Run) -> Verdict:
        shares = [*shares_by_rank(run), 0.0]
        least, leftover = float(min(shares[: self.keep])), float(shares[self.keep])
        met = least >= self.aim and leftover < REMOVED
        return DimensionVerdict(met, 1 - least, leftover, 1 - self.aim)

    def surplus(self, run: LinearRun) -> float:
        return self.verdict(run).leftover / REMOVED

    def is_tilted(self, run: LinearRun, verdict: Verdict) -> bool:
        return False


def goal_for(data: Dataset, keep: int, tolerance: float | None) -> Goal:
    """In dimensions if the data are misaligned, unless a `tolerance` asks for strengths."""
    if data.spectrum.aligned or tolerance is not None:
        return Goal.of(data, keep, tolerance)
    by_mode, modes = Goal.of(data, keep), ranked_modes(data)
    # The tolerance is kept for the tables by mode.
    return DimensionGoal(data, by_mode.keep, by_mode.tolerance, modes, modes.asymptotes)
