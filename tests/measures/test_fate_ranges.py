"""The ranges of fates, against networks that were really trained."""

import dataclasses

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import deeplinear as dl
from deeplinear.measures.stages import by_curve
from deeplinear.measures.survival import _ensemble, ranges_or_reason

pytestmark = pytest.mark.slow

PINNED = dl.Network(pi0=1e-6)
EXAMPLE = dl.datasets.compositional()
Mix, Accumulate = dl.channels.Mix, dl.channels.Accumulate


@pytest.fixture(scope="module")
def living(examples):
    return dl.read_table(examples / "living_things.csv")


@pytest.fixture(scope="module")
def zoo(published):
    return dl.read_table(published / "zoo" / "zoo.data", drop=["legs", "type"])


def ranks(fates, generations):
    """Outcomes as numbers, from the worst to the best."""
    order = ["never learned", "lost", "weakened", "partly learned", "kept", "strengthened"]
    return 1000 * np.array([order.index(fate) for fate in fates]) + np.nan_to_num(generations)


def assert_covers(chain, seeds):
    """Train the chain from other seeds, and count how often the ranges hold."""
    ranges = dl.fate_ranges(chain)
    table = ranges.table
    trained = [dl.rerun(chain, "descent", seed) for seed in range(1, seeds + 1)]
    assert trained[0].settings["hidden"] == [ranges.hidden]
    assert trained[0].settings["init_scale"] == list(ranges.init_scale)

    fates = [dl.survival(one, ranges.tolerance) for one in trained]
    real = np.array([ranks(one["fate"], one["lost_in"]) for one in fates])
    low = ranks(table["fate_low"], table["lost_in_low"])
    high = ranks(table["fate_high"], table["lost_in_high"])
    covered = np.mean((low <= real) & (real <= high), axis=0)
    assert covered.min() >= 0.9
    assert covered == pytest.approx(table["covered"].to_numpy(), abs=0.05)
    # A range that is too wide would cover too, so real networks must reach both of its ends.
    assert (real == low).any(axis=0).all() and (real == high).any(axis=0).all()

    finals = by_curve(chain.data, np.array([one.final_strengths for one in trained]))
    visible = ranges.high - ranges.low > ranges.tolerance
    inside = (ranges.low <= finals) & (finals <= ranges.high)
    # Two standard errors of one share near 0.9, from the seeds and from the forecast's own draws.
    error = 2 * np.sqrt(0.09 / seeds + 0.09 / ranges.networks)
    assert inside[:, visible].mean() == pytest.approx(0.9, abs=error)


@pytest.mark.parametrize("name", ["living", "zoo"])
def test_the_default_ranges_cover_as_often_as_they_say(name, request):
    chain = dl.iterate(request.getfixturevalue(name), records=1)
    assert chain.method == "theory"
    assert_covers(chain, 200)


@pytest.mark.parametrize(
    "settings",
    [
        {"learner": dl.Network(hidden=8, init_scale=[2e-4, 6e-4])},
        {"same_start": True},
    ],
)
def test_the_ranges_are_those_of_the_chains_own_networks(settings):
    assert_covers(dl.iterate(EXAMPLE, records=1, **settings), 80)


@pytest.mark.parametrize(
    "channel", [None, Mix(0.2), Accumulate(), Mix(0.2) >> Accumulate(), Accumulate() >> Mix(0.2)]
)
@pytest.mark.parametrize("name", ["living", "tied"])
def test_from_a_networks_own_weights_the_ensemble_gives_its_training(living, name, channel):
    data = living if name == "living" else EXAMPLE
    chain = dl.iterate(
        data,
        dl.Network(pi0=1e-6),
        rate=0.21 if name == "living" else 0.051,
        method="descent",
        channel=channel,
        same_start=True,
        records=1,
    )
    ensemble = _ensemble(chain, 0.01)
    first, second = chain[0].weights(0)
    modes, count = data.spectrum, ensemble.followed[0]
    entering = first @ modes.input_vectors[:, :count]
    leaving = second.T @ modes.output_vectors[:, :count]

    def starts(left, right):
        return np.linalg.qr((entering @ right + leaving @ left) / 2, "r")

    found = ensemble.final_strengths(starts, 1)[:, 0]
    np.testing.assert_allclose(found, chain.final_strengths, atol=2e-3 * modes.asymptotes.max())


def test_fresh_starts_follow_the_law_of_gaussian_weights(living):
    ensemble = _ensemble(dl.iterate(living, dl.Network(hidden=16), records=1), 0.01)
    modes = np.eye(ensemble.followed[0])
    fresh, drawn = (
        dataclasses.replace(ensemble, same_start=same).random_starts(
            2000, np.random.default_rng(0)
        )(modes, modes)
        for same in (False, True)
    )
    for row, column in [(0, 0), (0, 5), (-1, -1)]:
        assert stats.ks_2samp(fresh[:, row, column] ** 2, drawn[:, row, column] ** 2).pvalue > 0.01


def test_ranges_repeat_and_widen_with_the_coverage(living):
    chain = dl.iterate(living, PINNED, generations=5, rate=0.21, records=1)
    ranges = dl.fate_ranges(chain)
    assert ranges.table.equals(dl.fate_ranges(dl.rerun(chain, seed=3)).table)
    assert ranges.table["range"][4] == "lost in 3 to 4 or weakened"
    half = dl.fate_ranges(chain, coverage=0.5)
    assert half.table["range"][4] == "lost in 4" and half.how_many == "50% of networks"
    assert ranges.low[2, 4] < half.low[2, 4] < half.high[2, 4] < ranges.high[2, 4]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"learner": dl.Network(depth=3)}, "depth 2"),
        ({"learner": dl.Network(start="aligned")}, "not random"),
        ({"learner": dl.Network(imbalance=0)}, "not Gaussian"),
        ({"learner": dl.Network(hidden=2)}, "narrower than the rank"),
        ({"learner": dl.Network(pi0=1e-3)}, "too large"),
        ({"learner": dl.RuleNetwork("hebbian")}, "plain linear"),
        ({"channel": dl.channels.Noise(0.1)}, "channel"),
        ({"population": 2}, "several learners"),
        ({"batch_size": 1}, "batches"),
        ({"rate": 0.3}, "not below 0.5"),
        ({"epochs": 10**7}, "second or two"),
    ],
)
def test_where_there_is_no_range_the_reason_is_given(settings, reason):
    chain = dl.iterate(EXAMPLE, generations=2, records=1, **({"epochs": 100} | settings))
    with pytest.raises(dl.NotApplicableError, match=reason):
        dl.fate_ranges(chain)
    said = ranges_or_reason(chain)
    assert said.startswith("No range") and reason in said and "`" not in said


def test_misaligned_data_and_bare_spectra_have_no_range():
    weighted = dl.Dataset(targets=[[1, 1], [1, 0]], weights=[1, 3])
    assert "misaligned" in ranges_or_reason(dl.iterate(weighted, epochs=50))
    assert "spectrum" in ranges_or_reason(dl.iterate(dl.datasets.compositional(spectrum_only=True)))


def test_a_number_of_networks_lifts_the_limit_on_cost():
    chain = dl.iterate(EXAMPLE, generations=2, epochs=10**6, records=1)
    assert "second or two" in ranges_or_reason(chain)
    assert set(dl.fate_ranges(chain, networks=2).table["range"]) == {"kept"}


def test_the_figure_shades_and_names_the_ranges(living):
    chain = dl.iterate(living, PINNED, rate=0.21, records=1)
    ranges = dl.fate_ranges(chain)
    ax = dl.plot.final_strengths(chain, ranges=ranges)
    corners = ax.collections[4].get_paths()[0].vertices
    edges = np.array([ranges.low[2, 4], ranges.high[2, 4]]) / living.spectrum.asymptotes[4]
    assert sorted(corners[corners[:, 0] == 2, 1]) == pytest.approx(edges)
    assert "5: lost in 3 to 5" in [text.get_text() for text in ax.get_legend().get_texts()]
    with pytest.raises(dl.InputError, match="ranges"):
        dl.plot.final_strengths(dl.iterate(living, generations=2), ranges=ranges)
    plt.close("all")


def test_the_json_has_the_ranges(cli, examples):
    keys = cli("iterate", examples / "living_things.csv", "--pi0", 1e-6, "--rate", 0.21, "--json")
    fifth = keys.json()["fate_ranges"]["modes"][4]
    assert (fifth["lost_in_low"], fifth["lost_in_high"]) == (3, 5)


def test_the_command_says_when_it_gives_no_range(cli):
    command = "iterate", "compositional", "--depth", 3
    keys = cli(*command, "--json").json()
    assert keys["fate_ranges"] is None and "depth 2" in keys["no_fate_ranges"]
