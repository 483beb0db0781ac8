"""Seeded results of the library. Every setting that a number depends on is explicit."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from release.commands import FILES

import deeplinear as dl
from deeplinear.channels import Decode, Filter, Mix, Mutate, Noise, Sample

NETWORK = dl.Network(depth=2, hidden=12, init_scale=0.01)
DESCENT = replace(NETWORK, method="descent")
TRAINING = {"epochs": 150, "rate": 0.2, "records": 3, "seed": 1}
FAMILY_TRAINING = {"epochs": 900, "rate": 0.008, "records": 3, "seed": 1}


def table(**options):
    return dl.read_table(FILES["table"], categories="kind", **options)


def family():
    return dl.datasets.compositional(nx=3, ny=2, kx=3, ky=1, r=2)


def experiment():
    return dl.read_experiment(
        FILES["experiment"],
        meaning="shape,colour",
        signal="word",
        chain="chain",
        generation="generation",
        seen="seen",
    )


def chain_of(learner, data=None, **options):
    chain = dl.iterate(data or table(), learner, generations=3, **(TRAINING | options))
    return {
        "strengths": chain.final_strengths,
        "loss": chain.loss,
        "outputs": chain[-1].outputs()[0],
    }


def weighted():
    return dl.Dataset(targets=table().targets, weights=1 / np.arange(1, 9))


def spectra():
    sources = {
        "table": table(),
        "centred": table(center=True),
        "weighted": weighted(),
        "family": family(),
        "diffusion": dl.datasets.diffusion((2, 2), 0.15, features=50, seed=1),
        "planted": dl.datasets.planted(6, 20, size=3, width=8, p=0.9, q=0.1, seed=1),
        "ring": dl.datasets.ring(5, weight=1.0, sigma=2.0, features=30, seed=1),
    }
    return {name: data.spectrum.singular_values for name, data in sources.items()}


def formulas():
    modes = family().spectrum.singular_values, family().spectrum.input_variances
    return {
        "strength": dl.theory.strength(3.0, *modes, pi0=1e-3, depth=3),
        "hitting_time": dl.theory.hitting_time(0.005, *modes, pi0=1e-3, depth=2),
        "chain": dl.theory.chain_strengths(3, 9.0, *modes, pi0=1e-6, depth=2, mix=0.1),
    }


def plan():
    network = dl.Network(depth=2, pi0=1e-6, method="theory")
    made = dl.plan(family(), network, keep=3, tolerance=0.005, rate=0.008)
    return {
        "window": [made.generations, made.time_min, made.time_max, made.epochs],
        "strengths": dl.iterate(family(), plan=made).final_strengths,
    }


def modules():
    parts = [dl.Module("compositional", "compositional"), dl.Module(outputs="holistic")]
    return chain_of(dl.Modular(parts, network=DESCENT), family(), **FAMILY_TRAINING)


def word_chain():
    lexicon = dl.lexicon.random_language((3, 3), syllables=9, lengths=(2, 3), seed=0)
    channel = Decode(0.05) >> Mutate(0.02) >> Filter() >> Sample(7)
    chain = dl.language.iterate_words(lexicon, DESCENT, channel=channel, generations=3, **TRAINING)
    return {
        "start": lexicon.words,
        "words": [dl.lexicon.decode(run).words for run in chain],
        "taught": [run.data.item_names for run in chain],
    }


def language_measures():
    measured = dl.language.measure(experiment(), permutations=50, seed=1)
    names = ("distinct", "structure", "mantel_z", "topsim", "posdis", "transmission_error")
    return {name: measured[name].to_numpy(float) for name in names}


def replay():
    result = dl.replay(experiment(), DESCENT, epochs=[50, 200], rate=0.2, code="position", seed=1)
    return {name: result.errors[name] for name in ("model", "nearest", "central")}


def semantics():
    run = dl.learn(table(), DESCENT, **TRAINING)
    return {
        "typicality": dl.semantics.typicality(table(), "bird").members,
        "similarity": np.asarray(dl.semantics.similarity(run, "hidden"))[0],
        "projection": dl.semantics.project_feature(run, "robin", epochs=[150]),
    }


def bayesian():
    chain = dl.BayesianChain(meanings=2, signals=2, concentration=1.0, error=0.05, utterances=3)
    return {"stationary": chain.stationary, "sample": chain.sample(3, chains=4, seed=0)}


def sweep_here(grid):
    """A sweep in this process, since starting a worker takes longer than these cells."""
    with ThreadPoolExecutor(1) as executor:
        return dl.sweep(grid, executor=executor)


def sweep():
    swept = sweep_here(FILES["grid"])
    names = ("epochs", "mix", "seed", "error", "loss", "strength_1", "strength_4")
    return {name: swept[name].to_numpy(float) for name in names}


def rule(name, strength):
    return lambda: chain_of(dl.RuleNetwork(name, NETWORK, strength=strength))


RESULTS = {
    "theory": lambda: chain_of(dl.Network(pi0=1e-4), family(), method="theory", **FAMILY_TRAINING),
    "forecast": lambda: chain_of(NETWORK, method="forecast"),
    "descent": lambda: chain_of(DESCENT),
    "descent, weighted": lambda: chain_of(DESCENT, weighted()),
    "descent, narrow": lambda: chain_of(replace(DESCENT, hidden=2)),
    "descent, shallow": lambda: chain_of(dl.Network(1, init_scale=0.01, method="descent")),
    "descent, deep": lambda: chain_of(dl.Network(3, (8, 6), init_scale=0.2, method="descent")),
    "descent, same start": lambda: chain_of(DESCENT, same_start=True),
    "flow": lambda: chain_of(NETWORK, method="flow"),
    "batches": lambda: chain_of(DESCENT, batch_size=3),
    "noise and mixing": lambda: chain_of(DESCENT, channel=Noise(0.05) >> Mix(0.2)),
    "decoding and sampling": lambda: chain_of(DESCENT, channel=Decode(0.1) >> Sample(6)),
    "population": lambda: chain_of(DESCENT, population=dl.Population(3, parents=2)),
    "hebbian": rule("hebbian", 0.02),
    "anti-hebbian": rule("anti-hebbian", 0.02),
    "contrastive-hebbian": rule("contrastive-hebbian", 0.5),
    "predictive-coding": rule("predictive-coding", 0.5),
    "mlp": lambda: chain_of(dl.MLP(2, 12, init_scale=0.1, activation="tanh", bias=True)),
} | {
    job.__name__: job
    for job in (
        *(spectra, formulas, plan, modules, word_chain, language_measures),
        *(replay, semantics, bayesian, sweep),
    )
}


def sweep_columns():
    """The columns of sweeps that between them use every key of the network, channel and table."""
    brief = {"epochs": 20, "rate": 0.1, "generations": 2}
    network = {"depth": 2, "hidden": 6, "init_scale": 0.01}
    norms = {"source": str(FILES["table"]), "drop": ["kind"], "center": False}
    grids = {
        "closed form": {
            "dataset": {
                "source": "diffusion",
                "branching": [[2, 2]],
                "features": 30,
                "seed": "cell",
            },
            "network": {"pi0": 1e-3, "start": "aligned", "method": "theory"},
            "bottleneck": {"time": {"from": 1, "to": 4, "count": 2, "log": True}, "rate": 0.1},
            "table": {"rows": "generations", "modes": 2, "tolerance": 0.01},
            "seed": [3],
        },
        "alternatives": {
            "dataset": norms,
            "network": [
                network | {"name": "a", "activation": "linear"},
                network | {"name": "b", "rule": "backpropagation"},
                network | {"name": "c", "rule": "hebbian", "rule_strength": 0.01},
            ],
            "bottleneck": brief,
        },
        "batches": {
            "dataset": norms,
            "network": network,
            "bottleneck": brief | {"batch_size": 2},
            "channel": {"noise": 0.1, "population": 2, "parents": 1, "same_start": True},
        },
        "nonlinear": {
            "dataset": norms,
            "network": network | {"activation": "tanh", "bias": True},
            "bottleneck": brief,
        },
        "modules": {
            "dataset": {"source": "compositional", "nx": 3, "r": 2},
            "network": network | {"modules": [["compositional"] * 2, ["all", "holistic"]]},
            "bottleneck": brief | {"rate": 0.008},
        },
        "words": {
            "dataset": {"source": "random_language", "attributes": [3, 3], "code": "position"},
            "network": network,
            "bottleneck": brief,
            "channel": {"taught": 6, "sample": "uniform", "filter": True, "order": "sample-first"}
            | {"decode": True, "temperature": 0.1, "mutate": 0.05, "mix": 0.1},
            "table": {"permutations": 10},
        },
    }
    tables = {name: sweep_here(grid) for name, grid in grids.items()}
    for name, swept in tables.items():
        assert (swept["status"] == "done").all(), (name, list(swept["reason"]))
    return {name: list(swept.columns) for name, swept in tables.items()}
