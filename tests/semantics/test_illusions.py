"""Illusory correlations, in one learner and along a chain."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear import semantics
from deeplinear.measures.ages import final_outputs


def by_pair(table):
    return table.set_index(["item", "feature"])


@pytest.mark.parametrize(("method", "within"), [("theory", 0.01), ("descent", 0.08)])
def test_the_toys_illusions(toy, aligned, method, within):
    table = semantics.illusions(aligned(toy, 50, method))
    assert len(table) == 16
    assert not table["target"].any()
    assert table["rise"].round(9).is_monotonic_decreasing
    assert table.attrs == {"tolerance": 0.1, "modes": ("1", "2", "3–4")}
    table = by_pair(table)
    for pair, terms, peak, time in (
        (("salmon", "fly"), [0.25, 0.25, -0.5], 0.4297, 13.76),
        (("oak", "move"), [0.5, -0.5, 0], 0.3698, 9.37),
        (("oak", "fly"), [0.25, -0.25, 0], 0.1849, 9.37),
    ):
        assert_allclose(table.loc[pair, "terms"], terms, atol=1e-12)
        assert table.loc[pair, "peak"] == pytest.approx(peak, abs=2e-4)
        assert table.loc[pair, "time"] == pytest.approx(time, abs=within)
    assert ("canary", "fly") not in table.index


def test_the_count_is_the_same_from_random_starts(toy):
    network = dl.Network(hidden=16, init_scale=0.001)
    runs = (dl.learn(toy, network, epochs=5000, rate=0.01, seed=seed) for seed in range(20))
    assert [len(semantics.illusions(run)) for run in runs] == [16] * 20


@pytest.mark.parametrize("method", ["theory", "descent"])
@pytest.mark.parametrize("depth", [2, 3])
def test_the_detector_against_every_epoch(method, depth):
    table = np.random.default_rng(depth).random((12, 20)) < 0.3
    data = dl.Dataset(targets=table)
    run = dl.learn(data, dl.Network(depth), method=method, rate=0.02, epochs=12_000)
    errors = np.abs([run.outputs(epoch) - table for epoch in range(0, 12_001, 3)])
    rises = (errors - np.minimum.accumulate(errors)).max(axis=0)
    found = semantics.illusions(run)
    cells = (
        [data.item_index(n) for n in found["item"]],
        [data.output_index(n) for n in found["feature"]],
    )
    assert len(found) > 50
    assert_allclose(found["rise"], rises[cells], atol=0.01)
    rises[cells] = 0
    assert rises.max() < 0.102


def test_asking_for_fewer_gives_the_same_rows(living):
    run = dl.learn(living)
    everything = semantics.illusions(run).drop(columns="terms")
    for found, wanted in (
        (semantics.illusions(run, top=7), everything[:7]),
        (semantics.illusions(run, item="bat"), everything[everything["item"] == "bat"]),
        (semantics.illusions(run, feature="flies"), everything[everything["feature"] == "flies"]),
    ):
        assert list(by_pair(found).index) == list(by_pair(wanted).index)
        assert_allclose(found["rise"], wanted["rise"])
    assert semantics.illusions(run, tolerance=5).empty


def test_the_tolerance_follows_the_tables_units(toy):
    table = semantics.illusions(dl.learn(dl.Dataset(targets=1000 * toy.targets)))
    assert (table.attrs["tolerance"], len(table)) == (100, 16)


def test_mixed_signs_are_not_enough(aligned):
    def basis(row):
        return np.linalg.svd([row])[2] * np.sign(np.linalg.svd([row])[2][0] @ row)

    features, items = basis([2, -1, 2]), basis([1, 1, 1])
    run = aligned(dl.Dataset(targets=items * [3, 2.9, 2.8] @ features.T), 30, "theory")
    curve = semantics.belief(run, "item0", "y0")
    assert np.sign(curve.iloc[-1, 2:]).tolist() == [1, -1, 1]
    assert curve["output"].diff().min() > -1e-14
    assert semantics.illusions(run, item="item0", feature="y0", tolerance=1e-4).empty


def test_a_shallow_network_has_illusions_if_inputs_are_correlated():
    data = dl.Dataset([[1, 0], [1, 1]], [[1], [0]])
    run = dl.learn(data, initial_weights=[np.zeros((1, 2))], epochs=60_000, rate=0.001)
    (row,) = semantics.illusions(run).itertuples()
    assert row.item == "item1"
    assert row.peak == pytest.approx(0.2750, abs=2e-4)
    assert row.time == pytest.approx(1.72, abs=0.02)
    assert abs(run.outputs()[1, 0]) < 1e-4


@pytest.mark.parametrize(
    "inputs", [np.eye(4), np.diag([1, 2, 0.5, 3]), [[1, 1], [1, -1], [-1, 1], [-1, -1]]]
)
def test_other_shallow_networks_have_none(toy, inputs):
    run = dl.learn(dl.Dataset(inputs, toy.targets), dl.Network(1, init_scale=0.5))
    assert semantics.illusions(run, tolerance=1e-9).empty


def test_facts_that_a_narrow_layer_cannot_fit_are_left_out(toy):
    table = semantics.illusions(dl.learn(toy, dl.Network(hidden=2)))
    assert ("salmon", "fly") not in by_pair(table).index
    assert ("oak", "move") in by_pair(table).index


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_a_beliefs_shares_add_up(toy, aligned, method):
    run = aligned(toy, method=method)
    table = semantics.belief(run, "salmon", "fly", epochs=[9000, 13_760])
    assert_allclose(table["output"], [run.outputs(epoch)[1, 3] for epoch in table.index])
    assert_allclose(table.iloc[:, 2:].sum(axis=1), table["output"])


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_what_the_first_learner_had_is_not_brought_in(toy, method):
    network = dl.Network(pi0=1e-12, start="aligned")
    chain = dl.iterate(toy, network, generations=6, epochs=4400, rate=0.01, method=method)
    table = semantics.inherited_illusions(chain)
    # With the finest modes lost, each item takes half of its sibling's own feature.
    # That is no more than a half, and the first learner had it already.
    assert table.empty and table.attrs["count"] == 0
    assert_allclose(chain[-1].outputs()[0, toy.output_index("swim")], 0.5, atol=1e-3)


def test_since_is_when_the_belief_set_in(living):
    chain = dl.iterate(living)
    table = semantics.inherited_illusions(chain)
    assert table["since"].max() > 0
    outputs = np.array([run.outputs() for run in chain])
    for row in table[table["target"] == 0].itertuples():
        held = (
            np.abs(outputs[:, living.item_index(row.item), living.output_index(row.feature)]) > 0.5
        )
        assert held[row.since :].all()
        assert not held[row.since - 1] and not held[0]


def test_no_analysis_holds_every_output_at_every_time():
    table = np.random.default_rng(0).random((40, 500)) < 0.1
    labels = {"half": ["a"] * 20 + ["b"] * 20}
    run = dl.learn(dl.Dataset(targets=table, categories=labels), dl.Network(hidden=4), epochs=300)
    tracemalloc.start()
    semantics.illusions(run, top=5)
    semantics.belief(run, "item0", "y0", epochs=range(0, 300, 3))
    semantics.acquisition(run)
    semantics.levels(run)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * table.size * 50


def test_faithful_and_silent_chains_inherit_nothing(toy):
    for epochs in (5, 5000):
        assert semantics.inherited_illusions(dl.iterate(toy, epochs=epochs)).empty
    assert semantics.inherited_illusions(dl.iterate(toy, generations=1)).empty


@pytest.fixture(scope="module")
def half_taught_words():
    lexicon = dl.lexicon.random_language((3, 3), seed=0)
    gappy = dl.lexicon.Lexicon(lexicon.meanings, [None, *lexicon.words[1:]])
    channel = dl.channels.build_channel(decode=True, taught=5)
    return dl.language.iterate_words(gappy, generations=3, channel=channel, records=30)


def test_the_truth_about_words_is_the_lexicon(half_taught_words):
    chain, data = half_taught_words, half_taught_words.data
    table = semantics.inherited_illusions(chain)
    first, last = (run.outputs() > 0.5 for run in (chain[0], chain[-1]))
    wrong = np.argwhere(last & ~first & (data.targets == 0))
    # The first meaning has no word, so nothing said of it is false.
    pairs = {(data.item_names[row], data.output_names[column]) for row, column in wrong if row}
    assert set(by_pair(table).index) == pairs
    assert pairs


def test_straying_towards_the_truth_is_no_illusion(half_taught_words):
    run = half_taught_words[1]
    table, ends = semantics.illusions(run), final_outputs(run)
    data = run.data.origin
    assert len(table)
    for row in table.itertuples():
        end = ends[data.item_index(row.item), data.output_index(row.feature)]
        assert abs(row.peak - row.target) > abs(end - row.target)
