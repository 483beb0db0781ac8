"""Speakers of the user's own, attention that follows the evidence, and the speakers' files."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import deeplinear as dl
from deeplinear.learners.speakers.lessons import Lessons, restricted

FILES = Path(__file__).parent / "files"
LANGUAGE = dl.lexicon.random_language({"shape": 3, "colour": 3}, seed=0)
LESSON = restricted(LANGUAGE, np.arange(9) % 3 != 1)


class Drawler:
    """Lengthens each taught word by a symbol of its own, and calls all else by a number."""

    def __init__(self):
        self.said = []

    def speak(self, lesson, seed=0):
        mark = "жø!→"[len(self.said) % 4]
        self.said.append([word + mark if word else str(seed) for word in lesson.words])
        return self.said[-1]


def test_any_symbols_and_lengths_pass_down_a_chain(tmp_path):
    speaker = Drawler()
    chain = dl.language.iterate_words(
        LANGUAGE, speaker, generations=4, channel=dl.channels.Sample(7)
    )
    for kept in (chain, dl.load(chain.save(tmp_path / "run.nc"))):
        assert [list(dl.lexicon.decode(run).words) for run in kept] == speaker.said
    assert dl.language.measure(chain)["structure"].notna().all()
    assert "Drawler" in dl.summarise(chain).text(details=True)


def test_replay_scores_it_like_any_other(simulated_file):
    class First:
        def speak(self, lesson, seed=0):
            first = next(filter(None, lesson.words))
            return dl.lexicon.Lexicon(lesson.meanings, [word or first for word in lesson.words])

    people = dl.read_experiment(
        simulated_file, meaning="shape,colour,motion", signal="word", chain="chain",
        generation="generation", seen="seen",
    )  # fmt: skip
    found = dl.replay(people, First())
    errors = map(Levenshtein.normalized_distance, found.answers["person"], found.answers["model"])
    assert found.answers["error"].tolist() == pytest.approx(list(errors))
    assert found.answers.groupby(["chain", "generation"])["model"].nunique().max() == 1
    assert found.endings().at["Models", "distinct"] < found.endings().at["People", "distinct"]


@pytest.mark.parametrize(
    ("speak", "lacks"),
    [(lambda self, lesson: [], "seed"), (lambda self, lesson, seed: ["ka"], "each of the 9")],
)
def test_what_does_not_fit_is_refused(speak, lacks):
    with pytest.raises(dl.InputError, match=lacks):
        dl.language.iterate_words(LANGUAGE, type("Odd", (), {"speak": speak})())


def test_an_error_keeps_the_finished_generations():
    class Fragile(Drawler):
        def speak(self, lesson, seed=0):
            return super().speak(lesson, seed) if len(self.said) < 2 else 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        dl.language.iterate_words(LANGUAGE, speaker := Fragile())
    assert [list(dl.lexicon.decode(run).words) for run in raised.value.chain] == speaker.said


def test_attention_is_that_of_a_fixed_speaker_with_the_lessons_correlations():
    lesson = dl.lexicon.Lexicon(
        LANGUAGE.meanings, ["ka", "ko", "kal", "mu", "mo", "mul", "si", "so", "ka"]
    )
    pairs = list(combinations(zip(lesson.words, lesson.meanings.rows, strict=True), 2))
    distances = [Levenshtein.normalized_distance(a[0], b[0]) for a, b in pairs]
    r = [np.corrcoef(distances, [a[1][n] != b[1][n] for a, b in pairs])[0, 1] for n in (0, 1)]
    assert Lessons.of([lesson]).evidence[0] == pytest.approx(r)
    focus = 4 * np.exp(1.5 * min(max(r), 0.6))
    salience = dict(zip(("shape", "colour"), np.exp(3 * np.array(r)), strict=True))
    fixed = dl.Speaker("exemplar", focus=focus, echo_focus=focus, salience=salience)
    attentive = dl.Speaker("exemplar", selectivity=3, trust=1.5)
    words = ["ka", "mul", "sol"]
    assert attentive.probabilities(lesson, words) == pytest.approx(
        fixed.probabilities(lesson, words)
    )


def test_files_of_each_format_speak_as_they_did():
    said = [
        "meni",
        "kehigage",
        "nigigigi",
        "menueni",
        "menini",
        "menini",
        "kehigage",
        "kehigage",
        "menili",
    ]
    assert list(dl.Speaker.load(FILES / "format-1.json").speak(LESSON, seed=3).words) == said
    assert dl.Speaker.load(FILES / "format-2.json") == dl.Speaker(
        "exemplar", selectivity=3, trust=2
    )
