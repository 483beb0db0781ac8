"""Small jobs for each command, with explicit settings. They run in an empty folder."""

import contextlib
import io
import json
import shlex
from pathlib import Path

import numpy as np

import deeplinear as dl
from deeplinear.cli.app import main

HERE = Path(__file__).parent
FILES = {name: HERE / f"{name}.csv" for name in ("table", "experiment")} | {
    "grid": HERE / "sweep.toml"
}

_TABLE = "{table} --categories kind"
_NETWORK = "--hidden 12 --init-scale 0.01 --epochs 300 --rate 0.2 --records 11 --seed 1"
_FAMILY = "compositional --pi0 1e-4 --epochs 900 --rate 0.008 --records 5"
_WORDS = "{experiment} --meaning shape,colour --signal word"
_CHAINS = f"{_WORDS} --chain chain --generation generation"
_SPEAKER = "--hidden 12 --init-scale 0.01 --rate 0.2 --code position --seed 1"

#: Each is run with --json.
JOBS = {
    "modes": f"modes {_TABLE} --pi0 1e-3",
    "learn": f"learn {_TABLE} {_NETWORK} --method descent --check --bands 3",
    "learn with blocks": f"learn {_FAMILY} --hold-out 000 --hidden 12 --method descent",
    "develop": f"develop {_TABLE} {_NETWORK} --method descent --seeds 2",
    "typicality": f"typicality {_TABLE} bird",
    "typicality of a mode": f"typicality {_TABLE} --mode 2",
    "induce": f"induce {_TABLE} robin {_NETWORK}",
    "iterate": f"iterate {_TABLE} {_NETWORK} --generations 3 --method descent --check --bands 3",
    "iterate with blocks": f"iterate {_FAMILY} --generations 3 --method theory",
    "iterate by a plan": "iterate compositional --keep 3 --pi0 1e-6 --tolerance 0.005 --records 3",
    "iterate words": f"iterate {_WORDS} --where chain=1 --where generation=0 {_SPEAKER} "
    "--epochs 200 --records 2 --generations 2 --taught 6 --population 2",
    "plan": "plan compositional --keep 3 --pi0 1e-6 --tolerance 0.005",
    "plan with no answer": "plan compositional --keep 3 --pi0 1e-6 --generations 1",
    "plan of depths": "plan compositional --keep 3 --pi0 1e-6 --tolerance 0.005 --depths 2,3",
    "plan of cuts": "plan compositional --pi0 1e-6 --tolerance 0.005",
    "plan of a mix": "plan compositional --least-mix 4 --epochs 1250 --rate 0.008 --pi0 1e-6",
    "language": f"language {_CHAINS} --permutations 20",
    "replay": f"replay {_CHAINS} --seen seen {_SPEAKER} --epochs 50,200",
    "bottlenecks": "bottlenecks --times 15 --taught 14 --chains 1 --generations 2",
    "reproduce": "reproduce iterated-observation5",
    "sweep": "sweep {grid} --workers 1 --out swept",
    "report": "report run.nc --out page.html",
    "mnist": "mnist digits.npz --architecture dense --generations 1 --epochs 1 --images 16 "
    "--test-images 16 --channels 4",
}

#: Flags of `iterate` for which the saved chain is pinned.
CHAINS = {
    "theory": f"{_FAMILY} --method theory --mix 0.1",
    "deep": f"{_TABLE} --depth 3 --hidden 8,6 --init-scale 0.2 --epochs 300 --rate 0.1 "
    "--method descent --same-start --seed 2",
    "channel": f"{_TABLE} {_NETWORK} --noise 0.05 --decode --filter --taught 6 "
    "--order sample-first --population 3 --parents 2 --batch-size 3",
    "rule": f"{_TABLE} {_NETWORK} --rule hebbian --rule-strength 0.02",
    "modules": f"{_FAMILY} --hidden 8 --method descent --module compositional:compositional "
    "--module all:holistic",
    "words": f"{_WORDS} --where chain=1 --where generation=0 {_SPEAKER} --epochs 200 "
    "--temperature 0.1 --mutate 0.05 --taught 7",
}


def run(*arguments):
    """The exit status and output of a command."""
    output = io.StringIO()
    with contextlib.redirect_stdout(output):
        try:
            main(arguments)
        except SystemExit as stop:
            return stop.code or 0, output.getvalue()
    return 0, output.getvalue()


def _words(line):
    return [word.format(**FILES) for word in shlex.split(line)]


def printed_json(job):
    """What one of `JOBS` prints."""
    if job == "report":
        dl.learn(dl.datasets.toy(), records=3).save("run.nc")
    if job == "mnist":
        images = np.random.default_rng(0).integers(256, size=(40, 28, 28), dtype=np.uint8)
        labels = np.arange(40, dtype=np.uint8) % 10
        np.savez("digits.npz", x_train=images, y_train=labels, x_test=images, y_test=labels)
    status, output = run(*_words(JOBS[job]), "--json")
    # A plan that cannot be met ends with status 1.
    assert status in (0, 1), job
    return json.loads(output)


def saved_chain(name):
    """The strengths of one of `CHAINS`, by generation."""
    status, _ = run("iterate", *_words(CHAINS[name]), "--generations=3", "--json", "--out=run.nc")
    assert status == 0, name
    return dl.load("run.nc").final_strengths


def key_paths(value, prefix=""):
    """The keys of JSON at every depth, such as "modes[].lambda"."""
    if isinstance(value, list):
        return {path for part in value for path in key_paths(part, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    paths = {f"{prefix}.{key}".removeprefix("."): part for key, part in value.items()}
    return set(paths).union(*(key_paths(part, path) for path, part in paths.items()))
