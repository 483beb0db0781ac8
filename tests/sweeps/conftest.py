from concurrent.futures import ThreadPoolExecutor

import pytest

import deeplinear as dl


@pytest.fixture
def run():
    """`dl.sweep` on a thread of this process, which starts in no time and can be patched."""

    def sweep(grid, **options):
        with ThreadPoolExecutor(1) as executor:
            return dl.sweep(grid, executor=executor, **{"figure_format": None, **options})

    return sweep


@pytest.fixture
def fig2():
    return {
        "dataset": "compositional",
        "network": {"hidden": 50, "init_scale": 2e-4, "method": "descent"},
        "bottleneck": {"epochs": 1250, "rate": 0.008, "generations": 3},
    }
