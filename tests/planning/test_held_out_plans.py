"""A plan for a chain that holds items out knows nothing of them."""

from dataclasses import replace

import numpy as np
import pytest

import deeplinear as dl
from deeplinear.systematicity import HoldOut

TARGETS = np.diag([4.0, 2.0, 1.0, 0.5])
UNSEEN = HoldOut([0])


@pytest.fixture(scope="module")
def plan():
    return dl.plan(dl.Dataset(targets=TARGETS), keep=1, channel=UNSEEN)


def test_the_held_out_targets_change_nothing(plan):
    changed = dl.Dataset(targets=np.vstack([[9, -3, 5, 7], TARGETS[1:]]))
    assert dl.plan(changed, keep=1, channel=UNSEEN).summary() == plan.summary()


def test_the_chain_keeps_the_strongest_taught_mode(plan):
    chain = dl.iterate(dl.Dataset(targets=TARGETS), plan=plan, records=1)
    assert chain[-1].outputs() == pytest.approx(np.diag([0, 2.0, 0, 0]), abs=0.02)
    assert plan.check(chain).met
    assert not any("does not allow" in note for note in chain.notes)


def test_a_chain_that_keeps_too_much_or_is_on_other_data_does_not_pass(plan):
    longer = dl.iterate(dl.Dataset(targets=TARGETS), plan=plan, epochs=20 * plan.epochs, records=1)
    verdict = plan.check(longer)
    assert (verdict.met, verdict.leftover) == (False, pytest.approx(1.0, abs=0.01))
    with pytest.raises(dl.InputError, match="a Chain on"):
        plan.check(dl.iterate(dl.Dataset(targets=2 * TARGETS), records=1))


def test_a_window_of_one_epoch_is_not_worded_as_a_range(plan):
    assert "One epoch more or fewer" in str(replace(plan, time_max=plan.time_min))
    assert "Any training time from" in str(plan)
