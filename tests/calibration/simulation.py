"""How a p-value or interval is simulated where the truth is known.

Each other module here lists `SIMULATIONS`. `benchmarks/levels.py` runs them at length, and
`test_levels.py` briefly.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

#: The share of trials in which a 5% test, or a 95% interval, may be wrong.
MOST_WRONG = 0.075


@dataclass(frozen=True)
class Simulation:
    """One setting of one command.

    `trial(rng, effect)` makes data and analyses them with the product's own functions. It gives a
    verdict for each statistic, by name. Without an effect, that is whether the statistic is wrong:
    the test rejects, or the interval misses the truth. With one, it is whether the effect is found.
    None means that the product gave no figure. `effect` says in words what is planted.
    """

    command: str
    setting: str
    effect: str
    trial: Callable[[np.random.Generator, bool], dict[str, bool | None]]
    trials: int = 1000
    quick_trials: int = 100

    def verdicts(self, effect, count):
        """A row for each seeded trial, and a column for each statistic."""
        rows = [self.trial(np.random.default_rng([seed, effect]), effect) for seed in range(count)]
        return pd.DataFrame(rows).astype(float)


def simulations():
    names = {path.stem for path in Path(__file__).parent.glob("*.py")}
    modules = sorted(names - {"simulation", "test_levels"})
    return [
        one
        for name in modules
        for one in importlib.import_module(f"calibration.{name}").SIMULATIONS
    ]
