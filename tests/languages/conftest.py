import itertools

import pytest

import deeplinear as dl


@pytest.fixture(scope="session")
def beckner_file(published):
    return published / "beckner" / "Supplemental_Data_Size12.txt"


@pytest.fixture(scope="session")
def beckner(beckner_file):
    return dl.read_experiment(
        beckner_file,
        meaning="Shape,Number,Color",
        signal="Form.{generation}",
        seen="Seen.{generation}",
        chain="DiffusionChain",
    )


@pytest.fixture(scope="session")
def simulated_file(examples):
    return examples / "simulated_experiment.csv"


@pytest.fixture(scope="session")
def simulated(simulated_file):
    return dl.read_experiment(
        simulated_file,
        meaning="shape,colour,motion",
        signal="word",
        seen="seen",
        chain="chain",
        generation="generation",
    )


@pytest.fixture(scope="session")
def compositional():
    """27 meanings whose words have a letter for each attribute."""
    rows = list(itertools.product("abc", "def", "ghi"))
    return dl.lexicon.Lexicon(
        dict(zip("xyz", zip(*rows, strict=True), strict=True)), map("".join, rows)
    )


@pytest.fixture(scope="session")
def holistic():
    return dl.lexicon.random_language(seed=1)
