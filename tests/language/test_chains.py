from itertools import product

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear import language
from deeplinear.channels import build_channel
from deeplinear.lexicon import Lexicon, decode

NETWORK = dl.Network(depth=2, hidden=16, init_scale=1e-3)
FILTERED = {"taught": 12, "filter": True}


@pytest.mark.parametrize(
    ("time", "keywords", "structure", "words"),
    [
        (10, {}, None, 1.0),
        (10, {"taught": 12}, 0.30, 1.7),
        (10, FILTERED, 0.24, 4.6),
        (20, {}, 0.40, 9.0),
        (20, {"taught": 12}, 0.44, 4.8),
        (20, FILTERED, 0.54, 12.1),
        (60, {}, 0.05, 26.8),
        (60, {"taught": 12}, 0.69, 18.9),
        (60, FILTERED, 0.70, 23),
    ],
)
def test_chains_from_beckners_starting_languages(beckner, time, keywords, structure, words):
    """The expected means come from one seed a chain, with noise of about 0.05 and 3 words."""
    channel = build_channel(decode=True, **keywords)
    ends = [
        decode(
            language.iterate_words(
                start, NETWORK, channel=channel, epochs=10 * time, rate=0.1, records=1, seed=seed
            )[-1]
        )
        for seed, start in enumerate(beckner.starts * 3)
    ]
    structures = [language.structure(end) for end in ends]
    assert np.mean([language.distinct(end) for end in ends]) == pytest.approx(words, abs=3)
    if structure is None:
        assert np.isnan(structures).all()
    else:
        assert np.nanmean(structures) == pytest.approx(structure, abs=0.05)


def test_the_defaults_make_a_language_more_structured_without_collapse():
    starts = [dl.lexicon.random_language(seed=seed) for seed in range(4)]
    ends = [decode(language.iterate_words(start, records=1)[-1]) for start in starts]
    assert np.mean(list(map(language.structure, ends))) > 0.2
    assert min(map(language.distinct, ends)) > 0.25 * 27


def test_the_default_rate_is_stable_for_long_words_and_one_meaning():
    lexicon = dl.lexicon.random_language((2,) * 5, lengths=[15])
    chain = language.iterate_words(lexicon, channel=build_channel(taught=1), generations=1)
    assert chain.schedule.rate < 0.05 and chain[0].loss[-1] < 1e-9


def test_generations_are_numbered_as_in_experiments(holistic):
    chain = language.iterate_words(holistic, generations=2, records=1)
    table = language.word_table(chain)
    assert list(table.columns) == [0, 1, 2] and table.index[1] == ("1", "1", "2")
    assert tuple(table[0]) == holistic.words and tuple(table[2]) == decode(chain[1]).words
    errors = language.measure(chain, 0)["transmission_error"]
    assert np.isnan(errors[0])
    assert errors[1] == language.transmission_error(decode(chain[0]), holistic)


def test_both_bottlenecks_show_three_regions():
    result = language.bottlenecks(None, NETWORK, times=[8, 80], taught=[2, 14, 99], chains=3)
    regions = result.table().pivot(index="time", columns="taught", values="region")
    assert regions.to_dict("index") == {
        8: {2: "collapsed", 14: "collapsed", 27: "collapsed"},
        80: {2: "collapsed", 14: "compositional", 27: "holistic"},
    }
    alone = language.iterate_words(
        dl.lexicon.random_language(seed=2), NETWORK, epochs=800, rate=0.1, seed=2, records=1,
        channel=build_channel(decode=True, taught=14),
    )  # fmt: skip
    row = result.chains.query("time == 80 and taught == 14 and chain == 2").iloc[0]
    assert row["structure"] == language.structure(decode(alone[-1]))
    structure, *_, drawn = dl.plot.bottleneck_map(result)
    assert drawn.images[0].get_array().tolist() == [[0, 0], [0, 2], [0, 1]]
    assert structure.images[0].get_array().mask[2, 0]


def test_one_pair_is_counted_in_the_singular():
    result = language.bottlenecks(times=8, taught=2, chains=1, generations=2)
    assert result.answer == [
        "Of 1 pair of a training time and a number of meanings taught, 1 ends collapsed."
    ]


def test_bottlenecks_need_two_attributes():
    with pytest.raises(dl.InputError, match="two attributes"):
        language.bottlenecks(Lexicon({"n": "abc"}, "xyz"))


def test_the_figure_shows_the_mean_over_chains(simulated):
    table = language.measure(simulated, 0)
    (ax,) = dl.plot.language_measures(table, "structure")
    assert len(ax.lines) == 5
    assert ax.lines[-1].get_ydata() == pytest.approx(language.means(table)["structure"])


def test_missing_words_count_neither_as_frequencies_nor_as_taught(holistic):
    gappy = Lexicon(holistic.meanings, [None] * 7 + list(holistic.words[7:]))
    with pytest.raises(dl.InputError, match="`weight`"):
        language.iterate_words(gappy, channel=build_channel(taught=5, sample="frequency"))
    result = language.bottlenecks(gappy, times=5, taught=[24, 27], chains=1, generations=1)
    assert result.chains["taught"].tolist() == [20]


@pytest.mark.parametrize("shape", [(3, 3, 3), (2, 2, 2, 2), (4, 4)])
def test_the_defaults_keep_a_compositional_language(shape):
    syllables = (f"{consonant}{vowel}" for vowel in "ai" for consonant in "bdfgklmn")
    parts = [[next(syllables) for _ in range(size)] for size in shape]
    rows = pd.DataFrame(product(*parts)).add_prefix("attribute")
    words = rows.assign(word=rows.sum(axis=1))
    lexicon = dl.read_lexicon(words, meaning=list(rows), signal="word")
    for seed in range(3):
        chain = dl.language.iterate_words(lexicon, seed=seed, records=1)
        assert dl.language.measure(chain, measures="distinct")["distinct"].iloc[-1] == len(rows)


def test_a_learner_with_a_length_is_not_taken_for_none(holistic):
    from sklearn.ensemble import RandomForestRegressor

    chain = dl.language.iterate_words(holistic, RandomForestRegressor(3), generations=2)
    assert "RandomForest" in repr(chain.recipe.learner)


def test_an_estimator_is_given_the_time_that_was_asked_for(holistic):
    from sklearn.neural_network import MLPRegressor

    chain = dl.language.iterate_words(holistic, MLPRegressor(), generations=1, time=5, rate=1)
    assert chain.schedule.epochs == 5
    table = dl.language.measure(chain, measures="distinct")
    assert len(dl.plot.language_measures({6: table, 12: table})) == 1
