import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import deeplinear as dl
from deeplinear.kernels import compile as compiling

HEADER = "from deeplinear.kernels.compile import compiled\n"


def printed(script, **environment):
    done = subprocess.run(
        [sys.executable, "-B", "-c", script],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.slow
def test_the_cache_is_used_until_a_file_that_the_code_calls_changes(tmp_path):
    package, kernels = Path(dl.__file__).parent, tmp_path / "deeplinear/kernels"
    kernels.mkdir(parents=True)
    for name in ("errors.py", "version.py", "kernels/compile.py"):
        shutil.copy(package / name, kernels.parent / name)
    (kernels.parent / "__init__.py").touch()
    (kernels / "caller.py").write_text(
        f"{HEADER}from .callee import inner\n@compiled\ndef outer(): return inner()"
    )

    def value_and_hits(value):
        (kernels / "callee.py").write_text(f"{HEADER}@compiled\ndef inner(): return {value}")
        return printed(
            "from deeplinear.kernels.caller import outer\n"
            "print([outer(), outer.stats.cache_hits.total()])",
            PYTHONPATH=str(tmp_path),
            NUMBA_CACHE_DIR=str(tmp_path / "cache"),
        )

    assert [value_and_hits(value) for value in (1, 1, 2)] == [[1, 0], [1, 1], [2, 0]]


def test_each_loop_gives_the_same_numbers_without_the_compiler():
    script = """
import deeplinear as dl
data, narrow = dl.datasets.compositional(), dl.Network(hidden=2, init_scale=0.1)
runs = [
    dl.learn(data, learner, epochs=30, rate=0.02, records=1, **options)
    for learner, options in [
        (dl.Network(3), {"method": "theory"}),
        (dl.Network(hidden=12), {"method": "forecast"}),
        (dl.Network(hidden=12), {"method": "descent"}),
        (narrow, {"batch_size": 3}),
        (dl.RuleNetwork("hebbian", narrow), {}),
    ]
]
runs.append(dl.learn(dl.datasets.compositional(nx=5), narrow, epochs=30, rate=0.02, records=1))
strengths = [float(value) for run in runs for value in run.final_strengths]
"""
    exec(script, here := {})
    interpreted = printed(script + "print(strengths)", NUMBA_DISABLE_JIT="1")
    np.testing.assert_allclose(interpreted, here["strengths"], atol=1e-12)


def test_arithmetic_that_only_compiled_code_survives_names_the_setting(monkeypatch):
    monkeypatch.setattr(compiling, "INTERPRETED", True)
    with pytest.raises(dl.DeeplinearError, match="Unset NUMBA_DISABLE_JIT"):
        compiling.compiled(math.log)(0.0)
