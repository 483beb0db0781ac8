"""A large lexicon's inputs are sparse. The same lexicon written out is the oracle."""

import tracemalloc

import numpy as np
import pytest

import deeplinear as dl
from deeplinear.channels import Accumulate, Decode, Sample, Tokens
from deeplinear.core.inputs import Inputs, is_sparse
from deeplinear.lexicon import Lexicon, Meanings

RANDOM = dl.lexicon.random_language((6, 5, 4), seed=0)
ATTRIBUTES = dict(RANDOM.meanings.attributes)
LEXICONS = {
    "random": RANDOM,
    "counted": Lexicon(RANDOM.meanings, RANDOM.words, weights=12 // np.arange(1, 121) + 1),
    "gaps": Lexicon(Meanings(ATTRIBUTES, ["attribute1"]), [None] * 7 + list(RANDOM.words[7:])),
    "one attribute": Lexicon({"concept": range(120)}, RANDOM.words),
    "aligned": Lexicon(RANDOM.meanings, ["".join(row) for row in RANDOM.meanings.rows]),
}


@pytest.fixture
def both(monkeypatch):
    def datasets(name, **options):
        dense = LEXICONS[name].dataset(**options)
        monkeypatch.setattr("deeplinear.lexicon.lexicons._SPARSE_FROM", 0)
        sparse = LEXICONS[name].dataset(**options)
        assert sparse.sparse and not dense.sparse
        np.testing.assert_array_equal(sparse.sparse_inputs.toarray(), dense.inputs)
        rows = property(lambda own: pytest.fail("written") if is_sparse(own.held) else own.held)
        monkeypatch.setattr(Inputs, "rows", rows)
        return sparse, dense

    return datasets


def assert_same(chain, oracle):
    assert chain.schedule.epochs == oracle.schedule.epochs
    for run, expected in zip(chain, oracle, strict=True):
        for epoch in (run.epochs[1], None):
            for layer, other in zip(run.weights(epoch), expected.weights(epoch), strict=True):
                np.testing.assert_allclose(layer, other, atol=1e-9)
        np.testing.assert_allclose(run.strengths, expected.strengths, atol=1e-9)
        np.testing.assert_allclose(run.loss, expected.loss, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "holistic", "network", "channel"),
    [
        ("random", 1, dl.Network(), Decode()),
        ("random", 0, dl.Network(hidden=5), Decode()),
        ("random", 2, dl.Network(hidden=5), Decode() >> Sample(15)),
        ("random", 1, dl.Network(hidden=5), Decode() >> Accumulate() >> Sample(100)),
        ("random", 1, dl.Network(depth=1), Decode()),
        ("random", 1, dl.Network(depth=3, hidden=5, init_scale=0.1), []),
        ("counted", 1, dl.Network(hidden=5), Decode() >> Tokens(150)),
        ("gaps", 1, dl.Network(hidden=5), Decode()),
        ("one attribute", 1, dl.Network(hidden=5), []),
        ("aligned", 1, dl.Network(hidden=3), []),
    ],
)
def test_chains_equal_those_on_the_written_out_inputs(both, name, holistic, network, channel):
    assert_same(
        *(
            dl.language.iterate_words(data, network, channel=channel, generations=2, records=3)
            for data in both(name, holistic=holistic)
        )
    )


def test_a_chain_is_saved_opened_and_reported_without_writing_the_inputs_out(both, tmp_path):
    options = {"channel": Decode() >> Sample(60), "generations": 2, "records": 3}
    chain, oracle = (dl.language.iterate_words(data, **options) for data in both("random"))
    opened = dl.load(chain.save(tmp_path / "run.nc"))
    assert_same(opened, oracle)
    assert dl.language.word_table(opened).equals(dl.language.word_table(oracle))
    assert dl.report(opened, tmp_path / "page.html").exists()


def test_memory_grows_in_proportion_to_the_meanings():
    """One table of meanings × meanings would take 128 MB."""
    lexicon = dl.lexicon.random_language((20, 20, 10), syllables=9)
    options = {"generations": 2, "records": 1, "epochs": 5}
    dl.language.iterate_words(RANDOM, dl.Network(hidden=4), **options)
    tracemalloc.start()
    try:
        dl.language.iterate_words(lexicon, dl.Network(hidden=4), **options)
        assert tracemalloc.get_traced_memory()[1] < 64e6
    finally:
        tracemalloc.stop()
