"""The paper's claims about the whole compositional family, over random parameters."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import family

import deeplinear as dl
from deeplinear.datasets import compositional
from deeplinear.systematicity import HoldOut, block_norms, held_out_error, verdicts
from deeplinear.theory.structure import Family

BLOCKS = st.sampled_from(["compositional", "holistic", "all"])


@st.composite
def members(draw, most_bits=4, copies=0, least_bits=1):
    nx = draw(st.integers(least_bits, most_bits))
    kx, ky = draw(st.integers(copies, 3)), draw(st.integers(copies, 3))
    return nx, draw(st.integers(1, nx)), kx, ky, draw(st.floats(0.5, 3))


def cross(parameters):
    inputs, targets = family(*parameters)
    return targets.T @ inputs / len(inputs)


def test_the_example_spectrum():
    spectrum = compositional(spectrum_only=True).spectrum
    np.testing.assert_allclose(spectrum.singular_values, [1.93649167, 1.11803399, 0.8660254])
    np.testing.assert_allclose(spectrum.input_variances, [2.5, 2.5, 1.5])


@given(members())
def test_the_formulas_give_the_singular_values(parameters):
    spectrum = compositional(*parameters, spectrum_only=True).spectrum
    found = np.linalg.svd(cross(parameters), compute_uv=False)
    expected = np.repeat(spectrum.singular_values, spectrum.multiplicities)
    np.testing.assert_allclose(found[found > 1e-10], expected, rtol=1e-9)


@given(members(most_bits=1000, copies=1))
def test_observation_5_the_groups_are_in_order(parameters):
    values = compositional(*parameters, spectrum_only=True).spectrum.singular_values
    assert len(values) == (3 if parameters[0] > parameters[1] else 2)
    assert np.all(np.diff(values) < 0)


def test_the_block_norms_of_the_example():
    norms = Family(3, 2, 3, 1, 2).block_norms([0.3, 0.2, 0.1])
    np.testing.assert_allclose(
        norms.T.ravel(), [0.21908902, 0.26832816, 0.2, 0.33166248], atol=1e-8
    )


@given(members(), st.tuples(*[st.floats(0, 2)] * 3))
def test_the_block_norms_match_a_map_built_by_svd(parameters, strengths):
    member, (nx, ny) = Family(*parameters), parameters[:2]
    left, _, right = np.linalg.svd(cross(parameters), full_matrices=False)
    each = np.concatenate([np.full(member.sizes[g], strengths[g]) for g in member.modes])
    mapping = left[:, : len(each)] * each @ right[: len(each)]
    expected = [
        [np.linalg.norm(block) for block in np.split(side, [ny])]
        for side in np.split(mapping, [nx], axis=1)
    ]
    present = [strength * (group in member.modes) for group, strength in enumerate(strengths)]
    np.testing.assert_allclose(member.block_norms(present), expected, atol=1e-9)


@settings(max_examples=25)
@given(members())
def test_a_chain_has_the_same_norms_and_verdicts_from_its_spectrum_alone(parameters):
    chains = [
        dl.iterate(compositional(*parameters, spectrum_only=only), generations=2, records=3)
        for only in (False, True)
    ]
    # Under another name, a run is measured on its matrices.
    plain = chains[0][-1].annotated(learner="other")
    for chain in chains:
        norms = block_norms(chain, through_training=True)
        assert norms.dims == ("generation", "epoch", "inputs", "outputs")
        np.testing.assert_allclose(norms[-1], block_norms(plain, through_training=True), atol=1e-10)
        found, expected = (verdicts(one, tolerance=0.005) for one in (chain, plain))
        columns = ["holds", "input_rcr", "input_rank", "leak"]
        pd.testing.assert_frame_equal(found[columns], expected[columns], atol=1e-10)


@pytest.mark.parametrize(
    ("nx", "expected", "within"),
    [(3, 0.692820, 5e-7), (10, 0.151320, 5e-7), (20, 0.004784, 5e-7), (40, 4.672e-6, 5e-10)],
)
def test_observation_7_values(nx, expected, within):
    run = dl.learn(compositional(nx, spectrum_only=True), epochs=10**4, rate=0.01)
    leak = block_norms(run).sel(inputs="holistic", outputs="compositional")
    assert float(leak) == pytest.approx(expected, abs=within)


@given(members(most_bits=998, copies=1, least_bits=40))
def test_observation_7_two_more_bits_halve_the_leak(parameters):
    nx, *rest = parameters
    leaks = [Family(bits, *rest).block_norms([1, 0, 0])[1, 0] for bits in (nx, nx + 2)]
    assert leaks[1] / leaks[0] == pytest.approx(0.5, rel=1e-6)


@settings(max_examples=40)
@given(members(most_bits=40, copies=1, least_bits=2))
def test_observation_6_output_systematic_and_never_input_systematic(parameters):
    data = compositional(*parameters, spectrum_only=parameters[0] > 4)
    first, variance = data.spectrum.singular_values[0], data.spectrum.input_variances[0]
    time = float(dl.theory.time_to_reach(0.9999 * first / variance, first, variance, 1e-200))
    learner = dl.Network(pi0=1e-200)
    chain = dl.iterate(data, learner, generations=2, epochs=10**6, rate=time / 10**6, records=1)
    table = verdicts(chain, tolerance=1e-3)
    assert list(table["holds"]) == [True, False, False, True, True, True]
    assert table["output_rcr"][0] == parameters[1] / 2 ** parameters[1]
    assert table["leak"][1] > 0
    assert dl.systematicity.expressivity(chain, tolerance=1e-3) == 2 ** parameters[1]


@given(members(), BLOCKS, BLOCKS)
def test_the_closed_form_verdicts_match_those_from_the_rows(parameters, inputs, outputs):
    def judged(only):
        try:
            data = compositional(*parameters, spectrum_only=only)
            return verdicts(data, inputs=inputs, outputs=outputs)
        except dl.InputError as error:
            return pd.DataFrame([str(error)])

    pd.testing.assert_frame_equal(judged(False), judged(True))


@settings(max_examples=30)
@given(members(most_bits=3))
def test_proposition_1_dropping_a_feature_never_raises_the_first_mode(parameters):
    inputs, targets = family(*parameters)
    whole = compositional(*parameters).spectrum.singular_values[0]
    cuts = [(np.delete(inputs, n, 1), targets) for n in range(inputs.shape[1])]
    cuts += [(inputs, np.delete(targets, n, 1)) for n in range(targets.shape[1])]
    assert all(
        np.linalg.norm(y.T @ x / len(x), 2) <= whole * (1 + 1e-12)
        for x, y in cuts
        if x.size * y.size
    )


@settings(max_examples=15)
@given(members(copies=1, least_bits=2), st.integers(0, 1000))
def test_the_bits_generalise_from_any_independent_items(parameters, seed):
    data, nx = compositional(*parameters), parameters[0]
    bits = data.inputs[:, :nx]
    sets = [s for s in combinations(range(2**nx), nx) if abs(np.linalg.det(bits[list(s)])) > 0.5]
    unseen = sorted({*range(2**nx)} - {*sets[seed % len(sets)]})
    network = dl.Network(2, 16, 1e-6)
    learner = dl.Modular([("compositional", "compositional"), ("holistic", "holistic")], network)
    run = dl.learn(HoldOut(unseen).taught(data), learner, epochs=20000, rate=0.01, records=1)
    errors = held_out_error(run).set_index("outputs")
    assert errors.loc["compositional", "held_out_error"] < 1e-9
    assert errors.loc["holistic", "held_out_error"] == pytest.approx(
        parameters[3] * parameters[4] ** 2 / 2
    )
