"""The statistics of `observe`, `inflect` and `language`."""

from functools import cache, partial
from pathlib import Path

import numpy as np
from calibration.languages import misses, rejects
from calibration.simulation import Simulation
from observing.networks import answers
from scipy.special import expit

import deeplinear as dl
from deeplinear.language.inflection.half_lives import fit_power_law

STEPS = np.linspace(0, 1, 21) ** 2 * 1000


@cache
def table():
    data = dl.read_table(Path(__file__).parents[2] / "examples/living_things.csv")
    return data, *np.linalg.svd(data.targets, full_matrices=False)


def observed(rng, people, power):
    """Half-times fall as size^−power, scattered by 20%. People differ in speed, guess and lapse."""
    data, items, sizes, features = table()
    halves = 150 * (sizes[1] / sizes) ** power * np.exp(0.2 * rng.normal(size=len(sizes)))
    speeds = np.exp(0.2 * rng.normal(size=(people or 1, 1, 1)))
    shares = expit(6 * (speeds * STEPS[:, None] / halves - 1))
    outputs = (items * (shares * sizes)[..., None, :]) @ features
    return dl.observe(answers(outputs, rng) if people else outputs, data, steps=STEPS)


def sizeless(rng, effect, people):
    """Every curve is S-shaped, but only with an effect does size set its time."""
    return {"deep law": observed(rng, people, int(effect)).better == "deep"}


def exponent(rng, effect, people):
    found = observed(rng, people, 1)
    verdicts = {"exponent": misses(found.exponent_low, found.exponent_high, not effect)}
    return verdicts | {"better law": found.better == ("deep" if effect else "shallow")}


def half_lives(rng, effect, forms):
    """Half-life grows as the root of frequency, and a run ends before the longest are seen."""
    frequencies = np.exp(rng.uniform(0, 6, forms))
    lives = np.ceil(3 * np.sqrt(frequencies) * np.exp(0.6 * rng.normal(size=forms)))
    try:
        law = fit_power_law(frequencies, np.where(lives > 40, np.nan, lives), 40, np.arange(forms))
    except dl.NotApplicableError:
        return {"exponent": None}
    return {"exponent": misses(law.low, law.high, 0.5 * (not effect))}


def mantel(rng, effect):
    """Few distinct words, so that distances are tied. With an effect, one sign tells the shape."""
    lexicon = dl.lexicon.random_language()
    words = ["".join(signs) for signs in rng.choice(list("ab"), (27, 3))]
    words = [("xyz"[n // 9] if effect else "") + word for n, word in enumerate(words)]
    found = dl.language.mantel(
        dl.lexicon.Lexicon(lexicon.meanings, words), seed=int(rng.integers(2**31))
    )
    return {"Mantel p": rejects(found.p)}


SIMULATIONS = [
    Simulation("observe", "one model", "1 for 0", partial(exponent, people=0), 400, 10),
    Simulation("observe", "12 people's answers", "1 for 0", partial(exponent, people=12), 200, 3),
    Simulation("observe", "one model, no order", "1 for 0", partial(sizeless, people=0), 200, 5),
    Simulation("observe", "12 people, no order", "1 for 0", partial(sizeless, people=12), 200, 2),
    *(
        Simulation("inflect", f"{forms} forms", "0.5 for 0", partial(half_lives, forms=forms))
        for forms in (15, 150)
    ),
    Simulation("language", "27 meanings, tied words", "a sign for one attribute", mantel, 1000, 40),
]
