"""What a sweep keeps of each chain."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deeplinear.core.chain import Chain
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import positive_number
from deeplinear.language.catalogue import WordMeasure, word_measures
from deeplinear.language.pairs import checked_permutations
from deeplinear.lexicon.decoding import has_words
from deeplinear.measures.dimensions import SURVIVES, has_dimensions
from deeplinear.measures.stages import end_strengths
from deeplinear.sweeps.values import Check, choice, count, number

_MOST_STRENGTHS = 10_000


@dataclass(frozen=True)
class Measuring:
    """The keys of [table].

    Attributes:
        rows: "cells" for the last generation alone, or "generations" for all.
        modes: How many modes get a column of strengths, and dimensions one of shares.
        tolerance: ρ, for the counts of kept and lost modes; without it they are left out. They
            judge one generation alone, so unlike `survival` they make no allowance for noise.
        permutations: For a lexicon's Mantel test; 0 leaves it out. By default z is exact.
        measures: A lexicon's measures. They travel to the workers, a user's own among them.
    """

    rows: str = "cells"
    modes: int = 8
    tolerance: float | None = None
    permutations: int | None = None
    measures: tuple[WordMeasure, ...] = field(default_factory=lambda: _word_measures(None))

    @classmethod
    def checked(cls, keys: Mapping[str, Any]) -> "Measuring":
        """From the keys as the user wrote them."""
        checks: dict[str, Check] = {
            "rows": choice("cells", "generations"),
            "modes": lambda key, value: min(count(key, value), _MOST_STRENGTHS),
            "tolerance": lambda key, value: positive_number(key, number(key, value)),
            "permutations": lambda key, value: checked_permutations(count(key, value)),
            "measures": lambda key, value: _word_measures(value),
        }
        return cls(**{key: checks[key](key, value) for key, value in keys.items()})

    def names(self, words: bool = True) -> list[str]:
        """Every measure that a table may have, in the order of its columns."""
        return [
            *(one.name for one in self.measures if words),
            "surviving_dimensions",
            "surviving_modes",
            *(("kept_modes", "lost_modes") if self.tolerance else ()),
            "error",
            "loss",
            *(f"strength_{mode + 1}" for mode in range(self.modes)),
            *(f"share_{dimension + 1}" for dimension in range(self.modes)),
        ]

    def measure(self, chain: Chain) -> list[dict[str, Any]]:
        """A row for each generation wanted. In a population it is the mean over the learners."""
        ends = end_strengths(chain.data)
        first = 0 if self.rows == "generations" else len(chain) - 1
        rows = []
        for generation, runs in enumerate(chain.populations[first:], first):
            each = [self._of_run(run, ends) for run in runs]
            means = {name: sum(one[name] for one in each) / len(each) for name in each[0]}
            rows.append({"generation": generation, **(means if each[1:] else each[0])})
        if has_words(chain.data):
            for row, measures in zip(rows, self._of_words(chain, first), strict=True):
                row |= measures
        return rows

    def _of_run(self, run: Run, ends: Any) -> dict[str, Any]:
        strengths, loss = run.measured(None)
        chosen = {"surviving_modes": strengths >= ends / 2}
        if self.tolerance:
            lost = strengths < self.tolerance
            kept = ~lost & (np.abs(strengths - ends) <= self.tolerance)
            chosen |= {"kept_modes": kept, "lost_modes": lost}
        sizes = run.data.origin.spectrum.multiplicities
        return {
            **{name: sum(sizes[m] for m in np.flatnonzero(mask)) for name, mask in chosen.items()},
            **self._of_dimensions(run),
            "error": _error(run),
            "loss": loss,
            **{f"strength_{m}": s for m, s in enumerate(strengths[: self.modes].tolist(), 1)},
        }

    def _of_dimensions(self, run: Run) -> dict[str, Any]:
        if not has_dimensions(run.data.origin):
            return {}
        shares = run.shares()
        return {
            "surviving_dimensions": int(np.sum(shares >= SURVIVES)),
            **{f"share_{d}": share for d, share in enumerate(shares[: self.modes].tolist(), 1)},
        }

    def _of_words(self, chain: Chain, first: int) -> list[dict[str, Any]]:
        from deeplinear.language.tables import means, measure

        # The generation before the first one wanted is needed for the transmission error.
        tail = Chain(chain.populations[max(first - 1, 0) :], chain.description)
        table = measure(tail, self.permutations, chain[0].seed or 0, measures=self.measures)
        table = means(table) if len(chain.populations[0]) > 1 else table
        names = [one.name for one in self.measures if one.name in table]
        if self.permutations == 0:
            names = [name for name in names if name != "mantel_z"]
        return list(table[names].iloc[first - len(chain) :].to_dict("records"))


def _word_measures(choice: Any) -> tuple[WordMeasure, ...]:
    """A sweep's table is averaged over seeds and learners, so it has no p-values."""
    return tuple(one for one in word_measures(choice) if one.averaged)


def _error(run: Run) -> float:
    """Half the mean squared error on the original data."""
    data = run.data.origin
    if data.known_by == "spectrum":
        modes = data.spectrum
        return float(modes.total_variances @ (modes.asymptotes - run.final_strengths) ** 2) / 2
    if not isinstance(run, LinearRun):
        return float(data.weights @ np.sum((data.targets - run.outputs()) ** 2, axis=1)) / 2
    # ‖y − Wx‖² expanded over the factors, since wide data must not be written out.
    (left, right), moments = run.factors(), data.moments
    right = moments.eigenbasis.enter(right)
    gain = np.vdot(
        left.T @ moments.left, right if moments.right is None else right @ moments.right.T
    )
    spent = np.vdot(left.T @ left, right * moments.eigenbasis.variances @ right.T)
    return max(float(moments.power - 2 * gain + spent), 0.0) / 2
