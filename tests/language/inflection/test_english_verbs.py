"""CELEX's past tenses: the simplest model's known figures, and the defaults' gain on them."""

import zlib
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import csr_array

import deeplinear as dl
from deeplinear.language.inflection.coding import RuleCoding
from deeplinear.language.inflection.regularity import held_out_choices
from deeplinear.language.inflection.rules import end_rule

pytestmark = pytest.mark.slow


def end_rules(stems, forms):
    return list(map(end_rule, stems, forms))


class SimplestCoding(RuleCoding):
    """Rules edit only the end. The inputs are a constant, three endings and the stem."""

    def _find_rules(self):
        with mock.patch(f"{RuleCoding.__module__}.choose_rules", end_rules):
            return super()._find_rules()

    def _inputs(self):
        columns = {}
        rows = [
            [
                columns.setdefault(cue, len(columns))
                for cue in enumerate(((), s[-1:], s[-2:], s[-3:], s))
            ]
            for s, _ in self.items
        ]
        bounds = np.arange(0, 5 * len(rows) + 1, 5)
        return csr_array((np.ones(bounds[-1]), np.ravel(rows), bounds)), list(map(str, columns)), 0


@pytest.fixture(scope="module")
def table(published):
    return pd.read_csv(published / "verbs" / "CELEXmod.txt", sep="\t", keep_default_na=False)


@pytest.fixture(scope="module")
def simplest(table):
    rows = table[table["freq"] > 0].drop_duplicates("present_orth")
    # The known figures take each of the 35 blank pasts for a word.
    forms = rows["past_orth"].replace("", "∅")
    words = dl.Paradigms(list(rows["present_orth"]), list(forms), weights=rows["freq"])
    return SimplestCoding(words), (rows["class"] == "irreg").to_numpy()


def test_the_simplest_models_counts(simplest):
    coding, irregular = simplest
    assert (len(coding.words), irregular.sum(), len(coding.rules)) == (4240, 208, 118)


def test_the_simplest_model_on_held_out_verbs(simplest):
    coding, irregular = simplest
    guesses = held_out_choices(coding, dl.Ridge(1.0), folds=5)[coding.item_of]
    right = coding.same_form(guesses, coding.own_choice)
    assert right[~irregular].mean() == pytest.approx(0.96, abs=0.01)
    # One fifth, about 42 verbs, can give 0.29. Thirty fifths, solved by SciPy, give 0.15 ± 0.06.
    assert right[irregular].mean() == pytest.approx(0.15, abs=0.03)


def test_the_simplest_models_chains(simplest):
    coding, irregular = simplest
    steps, figures = [dl.channels.Decode(), dl.channels.Tokens(20_000)], []
    for seed in range(3):
        chain = dl.iterate(coding.data, dl.Ridge(0.3), channel=steps, generations=40, seed=seed)
        choices = np.array([coding.answers(run.as_dataset())[coding.item_of] for run in chain])
        changed = ~coding.same_form(choices, coding.own_choice)
        rows = np.flatnonzero(changed[-1] & irregular)
        ends = [coding.form(coding.item_of[row], choices[-1, row]) for row in rows]
        when = np.where(changed.any(axis=0), changed.argmax(axis=0), 40)
        spearman = stats.spearmanr(coding.words.weights[irregular], when[irregular]).statistic
        to_ed = np.mean([end.endswith("ed") for end in ends])
        figures.append((len(rows), to_ed, spearman, changed[-1, ~irregular].mean()))
    # The known figures are of one chain, so the margins are two standard deviations of a chain.
    misses = np.abs(np.mean(figures, axis=0) - [65, 0.74, 0.67, 0.06])
    assert (misses < [10, 0.1, 0.06, 0.006]).all(), figures


def test_the_defaults_keep_regular_verbs_and_regularise_rare_ones(published, table):
    path, columns = published / "verbs" / "CELEXmod.txt", ["present_orth", "past_orth"]
    words = dl.read_paradigms(path, stem=columns[0], form=columns[1], weight="freq")
    result = dl.inflect(words, chains=1)
    classes = table.drop_duplicates(columns).set_index(columns)["class"]
    rows = result.words.join(classes, on=["stem", "form"])
    guesses = held_out_choices(result.coding, folds=5)[result.coding.item_of]
    rows["held_out"] = result.coding.same_form(guesses, result.coding.own_choice)
    # The settings were chosen on the stems with an even checksum.
    scored = rows[[zlib.crc32(stem.encode()) % 2 == 1 for stem in rows["stem"]]]
    regular, irregular = (scored[scored["class"] == kind] for kind in ("reg", "irreg"))
    assert regular["held_out"].mean() >= 0.98
    assert regular["changed"].mean() < 0.02
    assert irregular.loc[irregular["weight"] < 100, "regularised"].mean() > 0.5
    assert irregular.loc[irregular["weight"] > 1000, "changed"].mean() < 0.05
