"""Write simulated_experiment.csv: an iterated-learning experiment with made-up speakers.

No person and no network took part. Each speaker is taught 12 of 27 meanings and recalls most of
them. For the rest they join the start of a word for the same colour to the end of one for the
same shape. Now and then they give no answer.
"""

import csv
from pathlib import Path

import numpy as np

import deeplinear as dl

ATTRIBUTES = {
    "shape": ["circle", "square", "star"],
    "colour": ["red", "green", "blue"],
    "motion": ["rolls", "spins", "hops"],
}


def speak(meaning, lesson, rng):
    def word_sharing(attribute):
        alike = [word for other, word in lesson.items() if other[attribute] == meaning[attribute]]
        return rng.choice(alike or list(lesson.values()))

    if meaning in lesson and rng.random() < 0.85:
        return lesson[meaning]
    if rng.random() < 0.01:
        return ""
    return word_sharing(1)[: rng.choice([2, 4])] + word_sharing(0)[-rng.choice([2, 4]) :]


def rows():
    yield ["chain", "generation", *ATTRIBUTES, "word", "seen"]
    for chain in range(1, 5):
        rng = np.random.default_rng(chain)
        start = dl.lexicon.random_language(ATTRIBUTES, seed=chain)
        words, lesson = dict(zip(start.meanings.rows, start.words, strict=True)), {}
        for generation in range(6):
            for meaning, word in words.items():
                yield [chain, generation, *meaning, word, int(meaning in lesson)]
            known = [(meaning, word) for meaning, word in words.items() if word]
            lesson = dict(known[pick] for pick in rng.choice(len(known), 12, replace=False))
            words = {meaning: speak(meaning, lesson, rng) for meaning in words}


if __name__ == "__main__":
    with Path(__file__).with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows())
