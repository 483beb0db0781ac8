"""The intervals of `score` and of the bootstrap, against a large population's own values."""

from functools import cache, partial
from itertools import combinations

import numpy as np
from calibration.languages import misses
from calibration.simulation import Simulation
from scipy.stats import spearmanr

import deeplinear as dl
from deeplinear.semantics import Raters
from deeplinear.semantics.correlation import Fit


def judged(rng, kind, items, effect):
    """People, a model and a baseline see one truth, each through noise that an item keeps."""
    traits = rng.normal(size=(4, items, 3))
    views = (
        traits[0]
        + np.array([0.7, 0.2 if effect else 0.9, 0.9 + effect])[:, None, None] * traits[1:]
    )
    if kind == "items":
        units, values = np.arange(items)[:, None], views[:, :, 0]
        return (1.5 * np.exp(values[0] / 2)).round(), values[1:], units
    if kind == "pairs" and items < 100:
        units = np.array(list(combinations(range(items), 2)))
    else:
        size = 2 if kind == "pairs" else 3
        units = np.array(
            [rng.choice(items, size, replace=False) for _ in range(round(3.6 * items))]
        )
    values = np.einsum("vjd,vjkd->vjk", views[:, units[:, 0]], views[:, units[:, 1:]]).max(axis=2)
    return values[0] + 0.5 * rng.normal(size=len(units)), values[1:], units


@cache
def true_rho(kind):
    people, (model, _), _ = judged(np.random.default_rng(0), kind, 20_000, False)
    return spearmanr(people, model).statistic


def scored(rng, effect, kind, items, categories=1):
    fits, groups = [], np.arange(items * categories)
    for number in range(categories):
        people, (model, baseline), units = judged(rng, kind, items, effect)
        fits.append(
            Fit.of(people, {"model": model, "baseline": baseline}, units + number * items, groups)
        )
    model, baseline = (Fit.mean(fits) if categories > 1 else fits[0]).table().to_dict("records")
    return {
        "ρ": misses(model["low"], model["high"], 0 if effect else true_rho(kind)),
        "lead": misses(baseline["lead_low"], baseline["lead_high"], 0),
    }


#: Each of 24 items' chance of a feature of each kind: shared, a half's, a quarter's, or noise.
KINDS = np.array(
    [
        np.full(24, 0.7),
        *(
            0.05 + 0.85 * (np.arange(24) // size == n)
            for size in (12, 6)
            for n in range(24 // size)
        ),
        np.full(24, 0.1),
    ]
)
MIXTURE = np.array([4, 3, 2, 2, 1.5, 1, 0.5, 6]) / 20


def _truth(products):
    values, vectors = np.linalg.eigh(products)
    return np.sqrt(values[::-1][:6]) / 24, vectors[:, ::-1]


def bootstrapped(rng, effect, features, raters=0):
    """One of the intervals that are given, at random, and one item's place on that mode."""
    if raters:
        chances = KINDS[np.random.default_rng(0).choice(8, features, p=MIXTURE)].T
        listed = np.argwhere(rng.random((raters, 24, features)) < chances).T
        table = np.zeros((24, features))
        np.add.at(table, tuple(listed[1:]), 1)
        source = Raters(
            dl.Dataset(targets=table),
            tuple(map(str, range(raters))),
            listed,
            np.ones(listed.shape[1]),
        )
        products = raters**2 * chances @ chances.T
    else:
        source = dl.Dataset(
            targets=rng.random((24, features)) < KINDS[rng.choice(8, features, p=MIXTURE)].T
        )
        products = features * (KINDS.T * MIXTURE @ KINDS + np.diag(MIXTURE @ (KINDS * (1 - KINDS))))
    values, vectors = _truth(products)
    found = dl.semantics.bootstrap(source, 60, modes=6)
    given = found.modes.dropna(subset="lambda_low")
    # The weakest that has an interval is the hardest.
    row = given.iloc[-1]
    mode = int(row["mode"]) - 1
    items = found.items[found.items["mode"] == row["mode"]]
    items = items.set_index(
        items["item"].map(getattr(source, "data", source).item_index)
    ).sort_index()
    truth, item = (
        vectors[:, mode] * np.sign(vectors[:, mode] @ items["typicality"]),
        rng.integers(24),
    )
    return {
        "λ": misses(row["lambda_low"], row["lambda_high"], values[mode] * (1 + 0.3 * effect)),
        "typicality": misses(items["low"][item], items["high"][item], truth[item] * (not effect)),
    }


LEAD = "no correlation; a clearly better model"
SIMULATIONS = [
    *(
        Simulation(
            "score", f"{n} items, skewed and tied", LEAD, partial(scored, kind="items", items=n)
        )
        for n in (8, 30)
    ),
    Simulation(
        "score",
        "5 categories of 5 items",
        LEAD,
        partial(scored, kind="items", items=5, categories=5),
    ),
    *(
        Simulation("score", f"all pairs of {n} items", LEAD, partial(scored, kind="pairs", items=n))
        for n in (8, 30)
    ),
    Simulation(
        "score", "36 arguments over 10 items", LEAD, partial(scored, kind="arguments", items=10)
    ),
    *(
        Simulation(
            "modes", setting, "λ 30% higher; no loading", partial(bootstrapped, **how), 400, 30
        )
        for setting, how in {
            "30 features": {"features": 30},
            "300 features": {"features": 300},
            "10 raters": {"features": 60, "raters": 10},
        }.items()
    ),
]
