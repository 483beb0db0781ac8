"""Plans from the closed form."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deeplinear as dl

exact_plan = partial(dl.plan, method="theory")
EXAMPLE = dl.datasets.compositional()
CLOSE = dl.Dataset.from_spectrum(dl.Spectrum.of_values([1.0, 0.95, 0.5]))


@pytest.mark.parametrize(
    ("depth", "pi0", "keep", "generations", "low", "high"),
    [
        (2, 1e-3, 2, 4, 3.3838, 3.5593),
        (2, 1e-3, 3, 9, 5.7438, 5.8050),
        (2, 1e-6, 2, 2, 4.9885, 6.0570),
        (2, 1e-6, 3, 3, 8.3450, 8.8642),
        (2, 1e-12, 2, 1, 8.3688, 9.9925),
        (2, 1e-12, 3, 2, 14.3502, 16.3904),
        (3, 1e-3, 2, 2, 5.8207, 7.8918),
        (3, 1e-3, 3, 2, 10.0999, 10.2874),
        (14, 1e-3, 2, 1, 16.4058, 20.8876),
        (14, 1e-3, 3, 2, 28.8469, 36.3390),
    ],
)
def test_the_plans_for_the_example(depth, pi0, keep, generations, low, high):
    plan = exact_plan(EXAMPLE, dl.Network(depth, pi0=pi0), keep=keep, tolerance=0.005)
    assert plan.generations == generations
    assert (plan.time_min, plan.time_max) == pytest.approx((low, high), abs=5e-5)
    assert low < plan.epochs * plan.rate < high
    assert plan.rate < dl.stable_rate(EXAMPLE, depth)
    last = dl.iterate(EXAMPLE, plan=plan, records=1).final_strengths[-1]
    assert last[:keep] == pytest.approx(EXAMPLE.spectrum.asymptotes[:keep], abs=0.005)
    assert last[keep:].max() < 0.005


@given(st.integers(2, 40), st.integers(1, 4), st.integers(1, 4), st.floats(0.5, 3))
@settings(max_examples=25)
def test_the_compositional_modes_can_be_kept_throughout_the_family(nx, kx, ky, r):
    data = dl.datasets.compositional(nx, 1, kx, ky, r, spectrum_only=True)
    plan = exact_plan(data, keep=1)
    last = dl.iterate(data, plan=plan, records=1).final_strengths[-1]
    assert last[0] == pytest.approx(data.spectrum.asymptotes[0], rel=0.01)
    assert last[1:].max() < plan.tolerance


def test_keep_counts_single_modes_where_only_the_groups_are_known():
    groups = dl.datasets.compositional(spectrum_only=True)
    assert exact_plan(groups, keep=3).time_min == pytest.approx(
        exact_plan(EXAMPLE, keep=3).time_min
    )
    huge = exact_plan(dl.datasets.compositional(nx=1000), keep=2)
    assert huge.generations == 1
    assert not exact_plan(dl.datasets.compositional(nx=1000), keep=1001).feasible


def test_a_tied_group_cannot_be_split():
    plan = exact_plan(EXAMPLE, keep=5)
    assert not plan.feasible
    assert "4–8 are tied" in plan.reason
    assert [remedy.changes for remedy in plan.remedies] == [{"keep": 3}, {"keep": 8}]
    with pytest.raises(dl.NotApplicableError, match=r"tied.*`keep=3`"):
        dl.iterate(EXAMPLE, plan=plan)


@pytest.mark.parametrize("keep", [2, 3])
@pytest.mark.parametrize("pi0", [1e-3, 1e-6])
def test_no_shallow_chain_does_it(keep, pi0):
    plan = exact_plan(EXAMPLE, dl.Network(1, pi0=pi0), keep=keep, tolerance=0.005)
    assert not plan.feasible
    assert "shallow" in plan.reason
    assert plan.remedies[0].changes == {"depth": 2}


@pytest.mark.parametrize(
    ("data", "network", "options", "reason", "cure"),
    [
        (CLOSE, dl.Network(pi0=1e-4), {"keep": 1}, "only 5%", "pi0"),
        (EXAMPLE, dl.Network(pi0=0.01), {"keep": 2}, "not below the tolerance", "pi0"),
        (EXAMPLE, dl.Network(pi0=1e-6), {"keep": 3, "generations": 1}, "1 gen", "generations"),
        (EXAMPLE, dl.Network(pi0=1e-6), {"keep": 3, "max_generations": 2}, "up to 2", "pi0"),
        (EXAMPLE, dl.Network(pi0=1e-6), {"keep": 3, "mix": 0.9}, "Mixing", "mix"),
    ],
)
def test_every_remedy_gives_the_plan_that_it_promises(data, network, options, reason, cure):
    plan = exact_plan(data, network, **options)
    assert not plan.feasible
    assert reason in plan.reason
    assert [cure] in [list(remedy.changes) for remedy in plan.remedies]
    for remedy in plan.remedies:
        changes = dict(remedy.changes)
        learner = replace(network, pi0=changes.pop("pi0", network.pi0))
        assert exact_plan(data, learner, **options | changes).generations == remedy.generations


def test_a_start_that_was_left_open_is_lowered():
    plan = exact_plan(CLOSE, keep=1)
    assert plan.learner.pi0 < 1e-6
    assert "lowered" in " ".join(plan.notes)
    assert plan.check(dl.iterate(CLOSE, plan=plan))


def test_an_epoch_ends_inside_a_narrow_window():
    options = {"keep": 3, "tolerance": 0.005}
    # The window for 9 generations, 5.744 to 5.805, lies between epochs 47 and 48 at this rate.
    coarse = exact_plan(EXAMPLE, dl.Network(pi0=1e-3), rate=0.122, **options)
    assert coarse.generations > 9
    assert coarse.time_min <= coarse.epochs * 0.122 < coarse.time_max
    narrow = exact_plan(CLOSE, dl.Network(pi0=1e-13), keep=1)
    assert "rate is lowered" in " ".join(narrow.notes)
    assert narrow.time_min <= narrow.epochs * narrow.rate < narrow.time_max


def test_a_plan_allows_for_mixing():
    plan = exact_plan(EXAMPLE, keep=3, mix=0.5)
    assert plan.check(dl.iterate(EXAMPLE, plan=plan, channel=dl.channels.Mix(0.5)))
    plain = exact_plan(EXAMPLE, keep=3)
    assert not plain.check(dl.iterate(EXAMPLE, plan=plain, channel=dl.channels.Mix(0.5)))


def test_the_check_tells_too_short_from_too_long():
    plan = exact_plan(EXAMPLE, keep=3)
    short, long = (plan.check(dl.iterate(EXAMPLE, plan=plan, epochs=n)) for n in (140, 200))
    assert not short
    assert short.leftover < plan.tolerance < short.shortfall
    assert not long
    assert long.shortfall < plan.tolerance < long.leftover


def test_the_best_cuts_are_the_widest_gaps():
    data = dl.Dataset.from_spectrum(dl.Spectrum.of_values([1.0, 0.9, 0.4, 0.4, 0.2]))
    table = dl.planning.best_cuts(data, method="theory")
    assert table["keep"].tolist() == [2, 4, 1]
    assert table["gap"].tolist() == pytest.approx([0.5, 0.2, 0.1])
    assert exact_plan(data).keep == 2


def test_depths_are_compared():
    table = dl.planning.compare_depths(
        EXAMPLE,
        dl.Network(pi0=1e-3),
        depths=[1, 2, 3, 14],
        keep=2,
        tolerance=0.005,
        method="theory",
    )
    assert table["generations"].tolist() == [None, 4, 2, 1]


def test_the_least_mix_of_a_given_mode_keeps_it_in_a_chain():
    schedule = {"epochs": 1250, "rate": 0.008}
    row = dl.planning.least_mix(
        EXAMPLE, dl.Network(pi0=1e-6, method="theory"), mode=6, **schedule
    ).iloc[0]
    assert row["mode"] == "4–8"
    assert np.isnan(row["least_mix_within"])
    kept, lost = (
        dl.iterate(
            EXAMPLE,
            dl.Network(pi0=1e-6),
            generations=200,
            records=1,
            channel=dl.channels.Mix(share),
            **schedule,
        ).final_strengths[-1, 5]
        for share in (1.01 * row["least_mix"], 0.98 * row["least_mix"])
    )
    assert lost < row["asymptote"] / 2 < kept


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"keep": 0}, dl.InputError, "keep"),
        ({"keep": 9}, dl.InputError, "at most the number of modes, 8"),
        ({"keep": 3, "tolerance": 0.3}, dl.InputError, "half the weakest"),
        ({"keep": 3, "generations": 0}, dl.InputError, "generations"),
        ({"keep": 3, "mix": 2}, dl.InputError, "mix"),
        ({"keep": 3, "rate": 0.6}, dl.DivergenceError, "stable"),
        ({"learner": 3}, dl.InputError, "keep="),
    ],
)
def test_bad_settings_are_named(options, error, message):
    with pytest.raises(error, match=message):
        exact_plan(EXAMPLE, **options)


@pytest.mark.parametrize(
    "network",
    [
        dl.Network(depth=1, init_scale=1e-4, method="theory"),
        dl.Network(hidden=50, init_scale=0.005, method="theory"),
        dl.Network(depth=3, hidden=8, init_scale=0.05),
    ],
)
def test_remedies_for_a_given_scale_work_as_they_stand(network):
    remedies = dl.plan(EXAMPLE, network, keep=3, max_generations=5).remedies
    assert remedies
    for remedy in remedies:
        own = {name: value for name, value in remedy.changes.items() if hasattr(network, name)}
        rest = {name: value for name, value in remedy.changes.items() if name not in own}
        assert dl.plan(EXAMPLE, replace(network, **own), **{"keep": 3, **rest}).feasible
        assert ("without `init_scale`" in str(remedy)) == ("pi0" in remedy.changes)


def test_a_chain_on_other_data_is_not_judged():
    other = dl.iterate(dl.datasets.compositional(r=3), generations=1)
    with pytest.raises(dl.InputError, match="a Chain on"):
        exact_plan(EXAMPLE, keep=3).check(other)


def test_iterate_runs_the_chain_that_was_planned_for():
    plan = exact_plan(EXAMPLE, keep=3, mix=0.3, same_start=True)
    chain = dl.iterate(EXAMPLE, plan=plan)
    assert (chain.settings["mix"], chain.settings["same_start"]) == (0.3, True)
    assert plan.check(chain).met
