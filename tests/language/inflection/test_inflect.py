import dataclasses
import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager

import deeplinear as dl
from deeplinear.core import inputs as held_inputs
from deeplinear.language.inflection.development import Overregularisation
from deeplinear.learners.defaults import training_advice

SMALL = {"generations": 8, "chains": 3}


@pytest.fixture(scope="module")
def verbs(examples):
    return dl.read_paradigms(examples / "verbs.csv", form="past", weight="frequency")


@pytest.fixture(scope="module")
def result(verbs):
    return dl.inflect(verbs, generations=20, chains=5, wug=["blick", "frip", "glope"])


def made_up(count, vowels="aeiou", seed=0):
    """Distinct roots of the shape CVCVC."""
    shape = ["bdfgklmnprst", vowels] * 2 + ["bdfgklmnprs"]
    rng = np.random.default_rng(seed)
    roots = ("".join(rng.choice(list(kind)) for kind in shape) for _ in range(2 * count))
    return list(dict.fromkeys(roots))[:count]


def test_rare_exceptions_become_regular_and_common_ones_stay(result):
    words = result.words.set_index("stem")
    assert words.loc[["go", "see", "walk"], "final_form"].tolist() == ["went", "saw", "walked"]
    assert words.loc[["go", "see", "walk"], "half_life"].isna().all()
    assert words.loc[["go", "slay", "walk"], "regular"].tolist() == [False, False, True]
    assert words.loc["beseech", ["final_form", "regularised"]].tolist() == ["beseeched", True]
    assert result.power_law.low > 0


def test_new_stems_take_the_rules_of_like_stems(result):
    forms = result.wugs.drop_duplicates("stem")["form"].tolist()
    assert forms == ["blicked", "fripped", "gloped"]
    np.testing.assert_allclose(result.wugs.groupby("stem")[["first", "last"]].sum(), 1)


def test_the_tables_tell_one_story(result):
    words = result.words.set_index("stem")
    for stem, changes in result.changes.groupby("stem"):
        firsts = sorted(changes.groupby("chain")["generation"].min())
        np.testing.assert_equal(words.loc[stem, "half_life"], firsts[2] if firsts[2:] else np.nan)
        ends = changes.groupby("chain")["new"].last()
        assert words.loc[stem, "changed"] == (ends != words.loc[stem, "form"]).sum() / 5
    last = result.survival.iloc[-1]
    np.testing.assert_allclose(1 - last[["regular", "irregular"]], result.summary["changed"])


def test_an_exception_lives_until_a_learner_does_not_hear_it():
    roots = made_up(60)
    forms = [root + "u" for root in roots[:-1]] + ["x" + roots[-1]]
    words = dl.Paradigms(roots, forms, weights=[1] * 59 + [0.4])
    result = dl.inflect(words, tokens=150, generations=3, chains=150)
    unheard = (1 - 0.4 / 59.4) ** 150
    expected = 1 - (1 - unheard) ** np.arange(1, 4)
    np.testing.assert_allclose(result.changed[:, :, -1].mean(axis=0), expected, atol=0.1)


def test_a_chain_is_the_plain_loop_on_a_recipe(result):
    recipe = dl.Recipe.from_dict(result.recipes[2].to_dict())
    assert recipe.channel.steps == (dl.channels.Decode(), dl.channels.Tokens(2160))
    chain = dl.iterate(
        result.data, dl.Ridge(), channel=recipe.channel, generations=20, seed=recipe.seed
    )
    for run in (chain[-1], recipe.run(result.data)[-1]):
        assert (result.coding.answers(run.as_dataset()) == result.choices[2, -1]).all()
    assert (result.choices[2] != result.choices[1]).any()


def test_the_order_of_rows_changes_nothing(examples, verbs):
    table = pd.read_csv(examples / "verbs.csv")[::-1]
    other = dl.read_paradigms(table, form="past", weight="frequency")
    one, two = (dl.inflect(words, **SMALL).words.set_index("stem") for words in (verbs, other))
    pd.testing.assert_frame_equal(one, two[::-1])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"learner": dl.OnlineNetwork(1)},
        {"learner": dl.OnlineNetwork(2), "epochs": 20},
        {"learner": dl.OnlineNetwork(3), "epochs": 40, "chains": 1},
        {"population": 2, "channel": dl.channels.Mix(0.1)},
        {"channel": dl.channels.Sample(150, by="frequency")},
    ],
)
def test_learners_and_channels_keep_common_forms_and_stay_sparse(verbs, options, monkeypatch):
    monkeypatch.setattr(held_inputs, "require_memory", pytest.fail)
    words = dl.inflect(verbs, **SMALL | options).words.set_index("stem")
    assert words.loc[["go", "look", "use"], "final_form"].tolist() == ["went", "looked", "used"]
    assert words.loc["beseech", "final_form"] == "beseeched"


def test_the_warning_of_a_long_run_writes_nothing_out(result, monkeypatch):
    monkeypatch.setattr(held_inputs, "require_memory", pytest.fail)
    assert training_advice(result.data, result.recipes[0].schedule, 40) == ""


def test_the_plain_network_and_noise_serve_too():
    roots = made_up(25)
    words = dl.Paradigms(roots, ["x", *(root + "u" for root in roots[1:])], weights=[30] + [1] * 24)
    result = dl.inflect(
        words, dl.Network(hidden=8), generations=2, chains=1, epochs=400, rate=0.02,
        channel=dl.channels.Noise(0.01),
    )  # fmt: skip
    assert result.words["final_form"].tolist() == result.words["form"].tolist()


def test_a_circumfix_that_some_prefixes_block():
    roots = made_up(150)
    stems = [root + "en" for root in roots[:110]] + ["ver" + root + "en" for root in roots[110:]]
    forms = ["ge" + root + "t" for root in roots[:110]] + [s[:-2] + "t" for s in stems[110:]]
    result = dl.inflect(dl.Paradigms(stems, forms), wug=["mulaken", "vermulaken"], **SMALL)
    assert result.wugs["form"].tolist() == ["gemulakt", "vermulakt"]
    assert result.words["regular"].mean() > 0.98


def test_vowel_harmony_in_a_paradigm_with_several_cells():
    roots = {"a": made_up(80, "aou"), "e": made_up(80, "eiö")}
    cells = {("PL", "NOM"): "l{}r", ("SG", "LOC"): "d{}", ("PL", "LOC"): "l{0}rd{0}"}
    rows = [
        (root, root + ending.format(vowel), *cell)
        for vowel, (cell, ending) in itertools.product(roots, cells.items())
        for root in roots[vowel]
    ]
    stems, forms, number, case = zip(*rows, strict=True)
    words = dl.Paradigms(stems, forms, {"number": number, "case": case})
    for learner in (None, dl.OnlineNetwork(2)):
        result = dl.inflect(words, learner, generations=2, chains=1, wug=["tokun", "tekin"])
        assert result.wugs["form"].tolist() == [
            *("tokunlarda", "tokunlar", "tokunda"),
            *("tekinlerde", "tekinler", "tekinde"),
        ]
    assert result.words["regular"].mean() > 0.98
    assert result.power_law is None and "equally frequent" in result.notes[-1]


def test_letters_keep_their_accents():
    words = dl.Paradigms(["bé", "дом"], ["be\u0301e\u0301s", "дома\u0301"])
    assert words.forms == (("b", "é", "é", "s"), ("д", "о", "м", "а\u0301"))


@pytest.mark.parametrize(
    ("examples", "stem", "form"),
    [
        ("किताब किताबें, रात रातें, बहन बहनें", "सड़क", "सड़कें"),
        ("كَتَبَ يَكْتُبُ, دَرَسَ يَدْرُسُ, دَخَلَ يَدْخُلُ", "رَقَصَ", "يَرْقُصُ"),
        ("가다 갑니다, 오다 옵니다, 주다 줍니다", "타다", "탑니다"),
    ],
)
def test_a_rule_reaches_into_syllables_that_are_written_as_one_sign(examples, stem, form):
    stems, forms = zip(*map(str.split, examples.split(", ")), strict=True)
    result = dl.inflect(dl.Paradigms(stems, forms), wug=stem, **SMALL)
    assert result.wugs["form"].tolist() == [form]
    assert tuple(result.words["form"]) == forms
    assert result.words["regular"].all()


def test_the_figure_of_half_lives_leads_with_the_formula_of_the_bands(result):
    ax = dl.plot.form_half_lives(result)
    (line, *_), labels = ax.get_legend_handles_labels()
    plt.close(ax.figure)
    assert labels[0] == "ln 2 · exp(Np)" and labels[1].startswith("Power")
    bands = result.bands.dropna(subset="formula")
    weights = bands["heard"] * result.words["weight"].sum() / result.tokens
    np.testing.assert_allclose(np.interp(weights, *line.get_data()), bands["formula"], rtol=0.01)


def test_arabic_words_are_drawn_in_a_font_that_has_them():
    words = dl.Paradigms(["كتب", "درس", "قال"], ["يكتب", "يدرس", "يقول"])
    axes = dl.plot.overregularisation(dl.language.overregularisation(words, tokens=100))
    (label,) = np.ravel(axes)[-1].get_yticklabels()
    font = font_manager.get_font(font_manager.findfont(label.get_fontproperties()))
    assert all(font.get_char_index(ord(letter)) for letter in "يقول")


def test_the_commoner_of_two_forms_wins_and_neither_is_fitted(examples):
    table = pd.read_csv(examples / "verbs.csv")
    table.loc[len(table)], table.loc[len(table) + 1] = ("learn", "learnt", 900), ("zib", "zab", 0)
    result = dl.inflect(dl.read_paradigms(table, form="past", weight="frequency"), **SMALL)
    words = result.words
    assert words.loc[words["stem"] == "learn", "final_form"].tolist() == ["learnt", "learnt"]
    assert words["half_life"].iloc[-1] == 1
    assert "learn" not in set(result.changes["stem"])
    assert not result.regularity.exceptions[-2:].any()
    assert "several forms" in result.notes[0] and "frequency 0" in result.notes[1]


def test_a_rule_that_only_a_stem_has_does_not_make_it_regular():
    words = dl.Paradigms(["go", "be", "eat"], ["went", "was", "ate"])
    result = dl.inflect(words, wug="zzz", **SMALL)
    assert not result.words["regular"].any()
    assert result.wugs["form"].isna().all()


def test_a_deep_learner_regularises_first_and_a_shallow_one_relapses(result):
    growth = dl.language.overregularisation(result)
    shallow, deep = growth.summary.itertuples()
    assert shallow.u_shaped > deep.u_shaped
    assert deep.regularised_first > 3 * deep.u_shaped
    ends = growth.curves.groupby("depth")["right"]
    assert (ends.first() < 0.3).all() and (ends.last() > 0.95).all()


def test_courses_are_named_as_defined():
    states = np.array([[1, 2, 1, 1], [0, 2, 2, 1], [0, 3, 1, 1], [1, 2, 1, 2]]).T[None]
    forms = pd.DataFrame({"form": list("abcd"), "weight": [4.0, 3, 2, 1]})
    growth = Overregularisation((1,), np.array([1, 10, 100, 1000]), forms, states, (("x",) * 4,))
    courses = ["u_shaped", "regularised_first", "never_regularised", "not_learned"]
    assert growth.courses["course"].tolist() == courses
    np.testing.assert_array_equal(growth.courses["last_regularised"], [10, 100, np.nan, 1000])
    assert growth.summary["peak"].tolist() == pytest.approx([0.8])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tokens": 0}, "tokens"),
        ({"chains": 0}, "chains"),
        ({"wug": [""]}, "a word"),
        ({"chains": 10**6, "generations": 10**6}, "memory"),
        ({"channel": dl.channels.Tokens(5)}, "`tokens`"),
    ],
)
def test_bad_settings_are_named(verbs, options, cause):
    with pytest.raises(dl.DeeplinearError, match=cause):
        dl.inflect(verbs, **options)


def test_a_chain_can_be_saved(tmp_path):
    roots = made_up(12)
    result = dl.inflect(dl.Paradigms(roots, [root + root[1] for root in roots]), **SMALL)
    chain = dataclasses.replace(result.recipes[0], generations=2).run(result.data)
    loaded = dl.load(chain.save(tmp_path / "chain.nc"))
    np.testing.assert_allclose(loaded[-1].outputs(), chain[-1].outputs())
    assert loaded.recipe == chain.recipe
    assert loaded.data.sparse_targets.nnz == result.data.sparse_targets.nnz
    np.testing.assert_array_equal(dl.rerun(loaded)[-1].outputs(), chain[-1].outputs())


def test_keeping_one_of_two_forms_is_no_change():
    stems, forms = ["burn", "burn", "walk", "talk"], ["burnt", "burned", "walked", "talked"]
    result = dl.inflect(dl.Paradigms(stems, forms), tokens=500, chains=2, generations=2)
    assert result.summary["number"].sum() == 2 and result.summary["changed"].max() == 0
    assert result.survival["regular"].tolist() == [1, 1, 1]
