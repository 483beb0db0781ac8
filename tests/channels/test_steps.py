import itertools
from collections import Counter

import numpy as np
import pytest
from oracles import descend
from scipy.special import softmax

import deeplinear as dl
from deeplinear.channels import (
    Decode,
    Filter,
    Mix,
    Mutate,
    Noise,
    Sample,
    build_channel,
    population_agreement,
)
from deeplinear.lexicon import Lexicon, decode

TRAINING = {"generations": 3, "epochs": 300, "rate": 0.1, "records": 1}
NETWORK = dl.Network(hidden=16, init_scale=1e-3)
EVERYTHING = {"noise": 0.05, "temperature": 0.05, "mutate": 0.02, "mix": 0.1, "filter": True}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def homonyms():
    return Lexicon({"n": range(6)}, ["ka", "ka", "ka", "lu", "lu", "mi"]).dataset()


def test_with_no_step_the_chain_is_the_plain_one(holistic):
    plain = dl.iterate(holistic.dataset(), NETWORK, **TRAINING)
    for channel in ([], build_channel()):
        same = dl.language.iterate_words(holistic, NETWORK, channel=channel, **TRAINING)
        assert np.array_equal(same[-1].mapping(), plain[-1].mapping())
    assert dl.iterate(dl.datasets.compositional(), channel=build_channel()).method == "theory"


def test_steps_that_change_nothing_leave_the_starting_weights_alone(holistic):
    plain = dl.iterate(holistic.dataset(), NETWORK, **TRAINING)
    idle = dl.iterate(holistic.dataset(), NETWORK, channel=Noise(0) >> Sample(27), **TRAINING)
    assert idle[-1].mapping() == pytest.approx(plain[-1].mapping(), abs=1e-10)


def test_a_chain_of_words_equals_a_plain_loop(holistic):
    data = holistic.dataset()
    chain = dl.iterate(data, NETWORK, channel=Decode() >> Sample(12), **TRAINING)
    symbols = [*sorted(set("".join(holistic.words))), ""]
    words = holistic.words
    for run in chain:
        slots = [[symbols.index(word[place : place + 1]) for place in range(8)] for word in words]
        targets = np.eye(len(symbols))[slots].reshape(27, -1)
        rows = run.data.origin_rows
        first, second = descend(run.weights(0), data.inputs[rows], targets[rows], 0.1, 300)
        best = (data.inputs @ first.T @ second.T).reshape(27, 8, -1).argmax(axis=2)
        words = tuple("".join(symbols[slot] for slot in row) for row in best)
        assert len(rows) == 12 and decode(run).words == words


def test_temperature_samples_the_softmax(rng):
    data = Lexicon({"n": range(300)}, itertools.islice(itertools.cycle("abc"), 300)).dataset()
    outputs = [0.5, 0.3, 0.1, -9]
    lesson = data.with_targets(np.tile(outputs, (300, 1)))
    shares = np.mean([Decode(0.2).apply(lesson, data, rng).targets for _ in range(30)], (0, 1))
    assert shares == pytest.approx(softmax(np.array(outputs) / 0.2), abs=0.02)


def test_decoding_a_table_takes_each_features_own_values(rng):
    data = dl.Dataset(targets=[[0, -1, 7], [1, 1, 7], [1, 4, 7]])
    lesson = data.with_targets([[0.4, 0.1, 0], [0.6, -0.1, 9], [3, 2.6, 7]])
    assert Decode().apply(lesson, data, rng).targets.tolist() == [[0, 1, 7], [1, -1, 7], [1, 4, 7]]
    draws = [Decode(0.1).apply(lesson, data, rng).targets[0, 0] for _ in range(2000)]
    assert np.mean(draws) == pytest.approx(1 / (1 + np.e), abs=0.03)


def test_noise_has_its_scale(holistic, rng):
    data = holistic.dataset()
    change = Noise(0.3).apply(data, data, rng).targets - data.targets
    assert (change.mean(), change.std()) == pytest.approx((0, 0.3), abs=0.02)


@pytest.mark.parametrize("code", ["position", "aligned"])
@pytest.mark.parametrize("rate", [0.2, 1])
def test_mutation_replaces_its_share_of_symbols(holistic, rng, code, rate):
    data = holistic.dataset(code)
    heard = "".join("".join(decode(Mutate(rate).apply(data, data, rng)).words) for _ in range(10))
    changed = [a != b for a, b in zip(heard, "".join(holistic.words) * 10, strict=True)]
    assert np.mean(changed) == pytest.approx(rate, abs=0.03)


def test_the_filter_keeps_one_meaning_of_each_word_at_random(homonyms, rng):
    kept = [tuple(Filter().apply(homonyms, homonyms, rng).origin_rows) for _ in range(600)]
    counts = Counter(kept)
    assert set(counts) == set(itertools.product((0, 1, 2), (3, 4), (5,)))
    assert min(counts.values()) > 70


def test_the_filter_on_a_table(rng):
    data = dl.Dataset(targets=np.eye(3))
    lesson = data.with_targets([[0.9, 0.1, 0], [0.7, 0.4, 0], [0, 0, 1]])
    assert Filter().apply(lesson, data, rng).origin_rows.tolist() in ([0, 2], [1, 2])


def test_the_order_of_filter_and_sample(homonyms, rng):
    def sizes(**keywords):
        channel = build_channel(filter=True, **keywords)
        return {channel.first_lesson(homonyms, rng).item_count for _ in range(60)}

    assert sizes(taught=2) == {2}
    assert sizes(taught=5) == {3}
    assert sizes(taught=2, order="sample-first") == {1, 2}


@pytest.mark.parametrize(
    ("by", "expected"),
    [("uniform", [1 / 3] * 3), ("frequency", [0.6, 0.3, 0.1]), ([0, 1, 3], [0, 0.25, 0.75])],
)
def test_sampling_chances(rng, by, expected):
    data = dl.Dataset(targets=np.eye(3), weights=[6, 3, 1])
    rows = [Sample(1, by).apply(data, data, rng).origin_rows[0] for _ in range(1500)]
    assert np.bincount(rows) / 1500 == pytest.approx(expected, abs=0.04)


def test_mixing_after_decoding(holistic):
    data = holistic.dataset()
    chain = dl.iterate(data, NETWORK, channel=build_channel(decode=True, mix=0.25), **TRAINING)
    code = dl.lexicon.PositionCode.fit(holistic.spoken)
    expected = 0.25 * data.targets + 0.75 * code.encode(decode(chain[0]).spoken)
    assert chain[1].data.targets == pytest.approx(expected)


def test_every_step_is_seeded(holistic):
    def words(seed):
        channel = build_channel(taught=12, **EVERYTHING)
        chain = dl.language.iterate_words(holistic, NETWORK, channel=channel, seed=seed, **TRAINING)
        return decode(chain[-1]).words

    assert words(1) == words(1) != words(2)


class NearestNeighbour:
    def fit(self, data, schedule, rng):
        class Memory:
            def predict(self, inputs, epoch=None):
                return data.targets[(inputs @ data.inputs.T).argmax(axis=1)]

        return Memory()


def mlp():
    pytest.importorskip("equinox")
    return dl.MLP(hidden=8)


@pytest.mark.parametrize(
    "learner",
    [
        lambda: dl.Network(depth=1),
        lambda: dl.Network(depth=3, hidden=8),
        lambda: dl.Network(hidden=8, method="flow"),
        lambda: dl.RuleNetwork("contrastive-hebbian"),
        lambda: dl.Modular([dl.Module("compositional", None)]),
        mlp,
        NearestNeighbour,
    ],
)
def test_channels_compose_with_every_learner(holistic, learner):
    channel = build_channel(taught=12, **EVERYTHING)
    training = TRAINING | {"generations": 2, "rate": 0.05, "epochs": 400}
    chain = dl.language.iterate_words(holistic, learner(), channel=channel, **training)
    assert chain[0].data.item_count == 12 and chain[1].data.item_count <= 12
    # Words unrelated to the parent's would have an error of about 0.8.
    assert dl.language.measure(chain, 0)["transmission_error"].iloc[-1] < 0.6


def test_channels_on_an_ordinary_table(examples):
    data = dl.read_table(examples / "living_things.csv")
    chain = dl.iterate(data, generations=3, channel=build_channel(decode=True, taught=10))
    assert chain.method == "descent" and chain[-1].data.item_count == 10
    assert set(chain[-1].data.targets.ravel()) == {0, 1}


def test_a_users_channel_is_a_small_function(holistic):
    def reverse(parents, original, rng):
        return original.with_targets(parents[0].outputs()[::-1])

    chain = dl.iterate(holistic.dataset(), NETWORK, channel=reverse >> Decode(), **TRAINING)
    assert decode(chain[1].data).words == decode(chain[0]).words[::-1]


def test_each_parent_speaks_before_they_are_pooled(holistic):
    chain = dl.iterate(
        holistic.dataset(), NETWORK, channel=Decode() >> Sample(12), population=3, **TRAINING
    )
    code = dl.lexicon.PositionCode.fit(holistic.spoken)
    pooled = np.mean([code.encode(decode(run).spoken) for run in chain.populations[0]], axis=0)
    for child in chain.populations[1]:
        assert child.data.targets == pytest.approx(pooled[child.data.origin_rows])
    assert len({tuple(child.data.origin_rows) for child in chain.populations[1]}) == 3


def test_a_population_comes_to_agree(holistic):
    chain = dl.language.iterate_words(
        holistic, NETWORK, channel=Decode() >> Sample(12), population=dl.Population(3, 2), records=1
    )
    agreement = population_agreement(chain)
    first = [decode(run) for run in chain.populations[0]]
    errors = itertools.starmap(dl.language.transmission_error, itertools.combinations(first, 2))
    assert agreement[0] == pytest.approx(1 - np.mean(list(errors)))
    assert agreement[-1] > agreement[0] + 0.2
    means = dl.language.means(dl.language.measure(chain, 0))
    assert means["agreement"].tolist()[1:] == pytest.approx(agreement)


def test_agreement_of_outputs_is_the_same_from_rows_and_from_covariances():
    data = dl.datasets.compositional(nx=3, ny=2)
    known = dl.Dataset.from_covariances(data.input_covariance, data.cross_covariance)
    training = TRAINING | {"epochs": 60, "rate": 0.05, "population": 2}
    rows, covariances = (dl.iterate(one, NETWORK, **training) for one in (data, known))
    one, other = (run.outputs() for run in rows.populations[0])
    expected = 2 * np.sum(one * other) / (np.sum(one**2) + np.sum(other**2))
    assert population_agreement(rows)[0] == pytest.approx(expected) and expected < 0.9999
    assert population_agreement(covariances) == pytest.approx(population_agreement(rows))
    huge = dl.iterate(dl.datasets.compositional(nx=1000), population=2, generations=2)
    assert population_agreement(huge).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"taught": 0}, "taught must be"),
        ({"noise": -1}, "noise"),
        ({"temperature": float("nan")}, "temperature"),
        ({"mutate": 2}, "mutate"),
        ({"order": "first"}, "filter-first, sample-first"),
        ({"filter": "no"}, "true or false"),
        ({"sample": "frequency"}, "`taught`"),
        ({"taught": 2, "sample": "frequency"}, "`weight`"),
        ({"taught": 2, "sample": [1, 2]}, "one for each item"),
        ({"decode": False, "temperature": 1}, "`decode=False`"),
        ({"mutate": 0.1}, "no words"),
    ],
)
def test_bad_channels(keywords, message):
    with pytest.raises(dl.DeeplinearError, match=message):
        dl.iterate(dl.datasets.compositional(), generations=2, channel=build_channel(**keywords))


def test_steps_need_rows_and_a_simulation():
    data = dl.datasets.compositional()
    known = dl.Dataset.from_covariances(data.input_covariance, data.cross_covariance)
    for step in (Noise(0.1), Decode(), Filter(), Mix(0.5) >> Sample(2)):
        with pytest.raises(dl.NotApplicableError, match="rows"):
            dl.iterate(known, generations=2, channel=step)
        with pytest.raises(dl.NotApplicableError, match="changes the modes"):
            dl.iterate(data, channel=step, method="theory")
