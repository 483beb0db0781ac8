"""A brief, seeded run of every simulation."""

import pytest
from calibration.simulation import MOST_WRONG, simulations
from scipy.stats import binom


@pytest.mark.slow
@pytest.mark.parametrize(
    "simulation",
    [one for one in simulations() if one.quick_trials],
    ids=lambda one: f"{one.command}: {one.setting}",
)
def test_it_holds_its_level(simulation):
    wrong = simulation.verdicts(False, simulation.quick_trials)
    assert wrong.count().any()
    for name, verdicts in wrong.items():
        # A statistic right at the bound passes 99 times in 100.
        assert verdicts.sum() <= binom.ppf(0.99, verdicts.count(), MOST_WRONG), name
