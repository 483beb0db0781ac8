import subprocess
import sys

import deeplinear as dl

SCRIPT = """
import sys

sys.modules.update(dict.fromkeys(["jax", "jaxlib", "equinox", "optax", "mlxtend"]))

import pytest

import deeplinear as dl
from deeplinear.cli.app import main

data, nonlinear = dl.datasets.compositional(), dl.nonlinear
assert dl.iterate(data, generations=2).final_strengths[-1, 0] > 0.5
assert all(getattr(nonlinear, name) for name in nonlinear.__all__)
assert len(dl.survival(dl.load("tanh.nc"))) == 3
for work in (
    lambda: dl.learn(data, dl.MLP()),
    lambda: dl.MLP().fit(data, dl.Schedule(1, 0.1), None),
    lambda: dl.iterate(data, nonlinear.EquinoxLearner(print)),
    lambda: dl.learn(nonlinear.item_relation_data(), nonlinear.RogersMcClelland()),
    lambda: dl.reproduce("semantic-fig2"),
    nonlinear.compositional_mnist,
    nonlinear.read_digits,
):
    with pytest.raises(dl.MissingExtraError, match="pip install"):
        work()
for command in (["learn", "compositional", "--activation", "tanh"], ["mnist"]):
    with pytest.raises(SystemExit, match="2"):
        main(command)
"""


def test_only_training_needs_the_extra(tmp_path):
    learner = dl.MLP(hidden=20, init_scale=0.05)
    chain = dl.iterate(dl.datasets.compositional(), learner, generations=2, epochs=60, rate=0.05)
    chain.save(tmp_path / "tanh.nc")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count('pip install ".[nonlinear]"') == 2
