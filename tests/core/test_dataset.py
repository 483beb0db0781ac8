import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear.core.run import loss_of_map

TOY = pd.DataFrame(
    [[1, 1, 0, 1, 0, 0, 0], [1, 1, 0, 0, 1, 0, 0], [1, 0, 1, 0, 0, 1, 0], [1, 0, 1, 0, 0, 0, 1]],
    index=["canary", "salmon", "oak", "rose"],
    columns=["grow", "move", "roots", "fly", "swim", "bark", "petals"],
)


def test_a_dataframe_brings_its_names_and_is_used_as_it_stands():
    data = dl.Dataset(targets=TOY)
    assert data.item_names == data.input_names == tuple(TOY.index)
    assert data.output_names == tuple(TOY.columns)
    assert_allclose(data.spectrum.singular_values, np.sqrt([7, 3, 1, 1]) / 4)
    assert_allclose(data.spectrum.input_variances, 0.25)
    assert data.spectrum.groups == [slice(0, 1), slice(1, 2), slice(2, 4)]


def test_a_dataset_is_a_frozen_copy():
    targets = np.eye(3)
    data = dl.Dataset(targets=targets)
    targets[0, 0] = 5
    assert data.targets[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        data.targets[0, 0] = 5


@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 9), st.integers(1, 9))
def test_the_spectrum_rebuilds_the_weighted_covariances(seed, items, inputs, outputs):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(items, inputs)), rng.normal(size=(items, outputs))
    weights = rng.random(items) + 0.1
    data = dl.Dataset(x, y, weights=weights)
    sigma_x, sigma_yx = (rows.T * weights @ x / weights.sum() for rows in (x, y))
    modes = data.spectrum
    u, v = modes.output_vectors, modes.input_vectors
    assert_allclose(data.input_covariance, sigma_x, atol=1e-12)
    assert_allclose(u * modes.singular_values @ v.T, sigma_yx, atol=1e-12)
    assert_allclose(modes.input_variances, np.diag(v.T @ sigma_x @ v), atol=1e-12)
    gap = np.linalg.norm(sigma_x @ v - v * modes.input_variances) / np.linalg.norm(sigma_x @ v)
    assert modes.misalignment == pytest.approx(gap, abs=1e-9)
    assert dl.whiten(data).spectrum.misalignment < 1e-9


@pytest.mark.parametrize("smallest", [0.05, 1e-7])
def test_a_large_table_is_decomposed_to_rounding_however_it_is_conditioned(smallest):
    rng = np.random.default_rng(0)
    u, v = (
        np.linalg.qr(rng.normal(size=(600, 260)))[0],
        np.linalg.qr(rng.normal(size=(260, 260)))[0],
    )
    values = np.geomspace(1, smallest, 260)
    modes = dl.Dataset(targets=v * values @ u.T).spectrum
    assert_allclose(modes.singular_values * 260, values, rtol=1e-8)
    assert_allclose(modes.output_vectors.T @ modes.output_vectors, np.eye(260), atol=1e-12)


def test_a_tied_group_is_rotated_until_its_input_variances_are_diagonal():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(2, 2)))[0]
    data = dl.Dataset.from_covariances(turn @ np.diag([4.0, 1.0]) @ turn.T, np.eye(2))
    assert data.spectrum.aligned
    assert_allclose(data.spectrum.input_variances, [1, 4])
    assert len(data.spectrum.groups) == 1
    assert len(data.spectrum.curves) == 2


@given(st.permutations(range(4)), st.permutations(range(7)))
def test_signs_and_tied_bases_do_not_depend_on_the_order_of_the_table(rows, columns):
    first, second = dl.Dataset(targets=TOY), dl.Dataset(targets=TOY.iloc[rows, columns])
    assert_allclose(second.spectrum.input_vectors, first.spectrum.input_vectors[rows], atol=1e-12)
    assert dl.modes(second)["items"].tolist() == dl.modes(first)["items"].tolist()


def test_centring_subtracts_the_weighted_means():
    data = dl.center(dl.Dataset([[1.0], [3.0]], [[0.0], [4.0]], weights=[3, 1]))
    assert_allclose(data.inputs, [[-0.5], [1.5]])
    assert_allclose(data.targets, [[-1], [3]])


def test_a_dataset_made_from_a_spectrum_has_it():
    modes = dl.datasets.from_spectrum([0.8, 1, 0.1], [1, 4, 2]).spectrum
    assert_allclose(modes.singular_values, [1, 0.8, 0.1])
    assert_allclose(modes.input_variances, [4, 1, 2])
    assert modes.aligned


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"targets": TOY.astype(object).replace({0: "no"})},
            "'no' in row 'canary', column 'roots'",
        ),
        ({"targets": [[1, np.nan]]}, "row 0, column 1"),
        ({"targets": np.zeros((2, 2))}, "all zero"),
        ({"targets": np.zeros((0, 2))}, "empty"),
        ({"targets": [[1j]]}, "real numbers"),
        ({"targets": [[1, 2], [3]]}, "rows of one length"),
        ({"inputs": np.eye(3), "targets": TOY}, "3 rows and targets has 4"),
        ({"inputs": TOY.rename(index=lambda name: name * 2), "targets": TOY}, "matched by name"),
        ({"targets": TOY, "weights": [1, -1, 1, 1]}, "weights must be 0 or more"),
        ({"targets": TOY, "output_blocks": {"a": ["flu"]}}, "Nearest: 'fly'"),
        ({"inputs": TOY}, "needs targets"),
    ],
)
def test_bad_arrays_are_refused_by_name(arguments, message):
    with pytest.raises(dl.InputError, match=message):
        dl.Dataset(**arguments)


def test_asking_for_more_than_is_known_says_what_is():
    with pytest.raises(dl.NotApplicableError, match="only by its covariances"):
        dl.learn(dl.Dataset.from_covariances(np.eye(2), np.eye(2)), batch_size=1)
    with pytest.raises(dl.NotApplicableError, match="only by its spectrum"):
        dl.learn(dl.datasets.compositional(nx=40), method="descent")


def test_the_example_has_the_published_spectrum():
    modes = dl.datasets.compositional(3, 2, 3, 1, 2).spectrum
    assert_allclose(
        modes.singular_values, np.repeat([1.93649167, 1.11803399, 0.8660254], [2, 1, 5])
    )
    assert_allclose(modes.input_variances, np.repeat([2.5, 2.5, 1.5], [2, 1, 5]))


@given(
    st.integers(1, 5), st.integers(1, 5), st.integers(0, 3), st.integers(0, 3), st.floats(0.3, 3)
)
def test_the_familys_analytic_modes_are_those_of_its_rows(nx, ny, kx, ky, r):
    parameters = nx, min(nx, ny), kx, ky, r
    data, (x, y) = dl.datasets.compositional(*parameters), oracles.family(*parameters)
    modes, numeric = data.spectrum, dl.Dataset(x, y).spectrum
    assert_allclose(data.inputs, x)
    assert_allclose(data.targets, y)
    assert_allclose(data.input_covariance, x.T @ x / len(x), atol=1e-12)
    rebuilt = modes.output_vectors * modes.singular_values @ modes.input_vectors.T
    assert_allclose(rebuilt, y.T @ x / len(x), atol=1e-12)
    assert_allclose(modes.input_variances, numeric.input_variances)
    assert numeric.aligned
    groups = dl.datasets.compositional(*parameters, spectrum_only=True).spectrum
    assert_allclose(
        np.repeat(groups.singular_values, groups.multiplicities), numeric.singular_values
    )


def test_a_thousand_bits_need_no_matrix():
    data = dl.datasets.compositional(nx=1000)
    assert data.spectrum.multiplicities == (2, 998, 2**1000 - 1000)
    chain = dl.iterate(data)
    assert chain.final_strengths[-1] == pytest.approx([1, 1e-6, 1e-6], rel=1e-3)
    # The holistic outputs hold r² = 4 of the targets' power, and are never learned.
    assert chain[0].loss[-1] == pytest.approx(2, rel=1e-4)


def test_the_loss_of_a_map_is_the_same_on_factored_and_written_targets():
    rng = np.random.default_rng(0)
    data = dl.Dataset(rng.normal(size=(20, 9)), rng.normal(size=(20, 12)))
    factored = data.with_mapping(rng.normal(size=(12, 2)), rng.normal(size=(2, 9)))
    left, right = rng.normal(size=(12, 3)), rng.normal(size=(3, 9))
    expected = np.mean(np.sum((factored.targets - data.inputs @ (left @ right).T) ** 2, axis=1)) / 2
    assert factored.moments.right is not None
    for one in (factored, data.with_targets(factored.targets)):
        assert loss_of_map(one.moments, left, right) == pytest.approx(expected)
