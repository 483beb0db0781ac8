"""A long job names its cause and its cure before the work, which these tests never let begin."""

import sys
from pathlib import Path

import numpy as np
import pytest

import deeplinear as dl
from deeplinear.core.schedule import Schedule
from deeplinear.learners.linear.simulation import SimulatedRun
from deeplinear.nonlinear import ConvNet, mnist
from deeplinear.nonlinear.digits import Digits
from deeplinear.nonlinear.engine import Trainer
from deeplinear.planning import waiting
from deeplinear.reproduction import runner
from deeplinear.sweeping.dispatch import Dispatcher

THINGS = Path(__file__).parents[2] / "examples/living_things.csv"
STOPPED = 7
RATE_PAST_THE_FORECAST = 0.8 / dl.read_table(THINGS).spectrum.singular_values[0]


def stop(*_):
    sys.exit(STOPPED)


@pytest.fixture
def said(cli, monkeypatch):
    """What a command has said by its first step of training."""
    monkeypatch.setattr(SimulatedRun, "train", stop)
    monkeypatch.setattr(Trainer, "advance", stop)
    monkeypatch.setattr(Dispatcher, "results", stop)
    digits = Digits(np.full((10, 28, 28), 255, np.uint8), np.arange(10))
    monkeypatch.setattr(mnist, "read_digits", lambda source: (digits, digits))

    def run(*arguments, code=STOPPED):
        result = cli(*arguments)
        assert result.code == code, result.err
        return " ".join(result.err.split())

    return run


LONG = ("--epochs", 10**8, "--rate", 0.01)
SMALL_MNIST = ("mnist", "--images", 32, "--test-images", 8, "--channels", 4)
MODULES = ("--module", "compositional:compositional", "--module", "all:holistic")


@pytest.mark.parametrize(
    ("arguments", "job", "flag"),
    [
        (("learn", THINGS, "--activation", "tanh", *LONG), "Training", "--epochs"),
        (("learn", THINGS, "--activation", "tanh", "--rate", 1e-6), "The pilot run", "--rate"),
        (("iterate", "compositional", *MODULES, "--hidden", 16, *LONG), "the chain", "--epochs"),
        (("iterate", THINGS, *LONG, "--check"), "The check", "leave out --check"),
        (
            ("plan", THINGS, "--hidden", 32, "--rate", 2e-5, "--keep", 2),
            "Planning",
            "--method theory",
        ),
        (("plan", THINGS, "--hidden", 32, "--rate", 1e-3), "Planning", "--keep"),
        ((*SMALL_MNIST, "--epochs", 10**5), "MNIST", "--generations"),
    ],
)
def test_the_warning_comes_before_the_first_step(said, arguments, job, flag):
    before, _, warning = said(*arguments).partition(f"{job} will take about")
    assert flag in warning
    assert "will take" not in before + warning


@pytest.mark.parametrize(
    "arguments",
    [
        ("learn", THINGS, "--activation", "tanh"),
        ("iterate", THINGS, "--check"),
        ("plan", THINGS, "--hidden", 32),
        SMALL_MNIST,
    ],
)
def test_a_short_job_is_silent(said, arguments):
    assert "will take" not in said(*arguments)


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (("learn", THINGS, "--activation", "tanh", "--epochs", 10**12), "--epochs"),
        (("iterate", THINGS, "--epochs", 10**12, "--check"), "--check"),
        ((*SMALL_MNIST, "--shrink", 2, "--epochs", 10**8), "--setting reduced"),
        (("mnist", "--images", 10**12), "--images"),
    ],
)
def test_a_job_that_cannot_end_is_refused(said, arguments, flag):
    assert flag in said(*arguments, code=2).rpartition("Error:")[2]


def test_the_full_setting_of_mnist_is_announced_and_not_refused(said, monkeypatch):
    monkeypatch.setattr(ConvNet, "expected_seconds", lambda *_, **__: 1e6)
    words = (*SMALL_MNIST, "--setting", "full")
    assert "Compositional MNIST will take about" in said(*words)
    assert "would take about" in said(*words, "--epochs", 10**6, code=2)


def test_bands_count_every_seed(cli, monkeypatch):
    monkeypatch.setattr(SimulatedRun, "train", stop)
    # The closed form gives the run itself, so the first training is that of the bands.
    words = ("learn", THINGS, "--rate", RATE_PAST_THE_FORECAST, "--records", 1, "--bands")
    assert "will take" not in cli(*words, 10).err
    result = cli(*words, 50_000)
    assert result.code == STOPPED
    assert "bands will take about" in result.err and "Fewer --bands" in result.err


def test_a_sweep_of_days_is_announced_and_not_refused(said):
    grid = (
        'seeds = 500\n[dataset]\nsource = "toy"\n[network]\nhidden = 16\n[bottleneck]\nepochs = {}'
    )
    Path("long.toml").write_text(grid.format(10**9))
    warning = said("sweep", "long.toml", "--workers", 1)
    assert "500 cells will take about" in warning and "days" in warning and "--workers" in warning
    Path("short.toml").write_text(grid.format(100))
    assert "will take" not in said("sweep", "short.toml", "--workers", 1)


def test_all_the_studies_are_announced_and_a_quick_one_is_not(said, monkeypatch):
    real = runner.studies
    assert runner._SECONDS.keys() <= real().keys()
    monkeypatch.setattr(runner, "studies", lambda names: dict.fromkeys(real(names), stop))
    assert "Reproducing will take about" in said("reproduce")
    assert "will take" not in said("reproduce", "iterated-fig2")
    assert "writes no .nc" in said("reproduce", "--out", "run.nc", code=2)


def test_a_search_that_outlasts_its_estimate_says_so_once(capsys):
    with waiting.planning_progress([]) as spend:
        spend(10)
        assert not capsys.readouterr().err
        for _ in range(5):
            spend(10)
    assert capsys.readouterr().err.count("If its trials keep failing") == 1


def test_a_convolution_counts_every_position_of_its_kernels():
    data = dl.Dataset(np.ones((1, 147)), np.ones((1, 5)), info={"image": [7, 21]})
    # Kernels of 3 × 7, 2 × 6 and 2 × 4 leave 5 × 15, 4 × 10 and 3 × 7 positions.
    kernels = np.array([21 * 2, 12 * 4, 8 * 4])
    cost = ConvNet(channels=2)._cost(data)
    assert cost.weights == kernels.sum() + 21 * 2 * 5
    assert cost.multiplications == cost.weights + 3 * kernels @ [75, 40, 21]


def test_modules_take_the_sum_of_their_times():
    data, schedule = dl.datasets.compositional(), Schedule(1000, 0.01, 1)
    pairs = [("compositional", "compositional"), (None, "holistic")]

    def seconds(modules, method):
        return dl.Modular(modules).prepare(data, method)[0].expected_seconds(data, schedule)

    apart = [seconds([pair], "descent") for pair in pairs]
    assert seconds(pairs, "descent") == pytest.approx(sum(apart))
    assert seconds(pairs[:1], "theory") is None
