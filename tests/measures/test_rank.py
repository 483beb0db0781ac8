import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import family

import deeplinear as dl
from deeplinear.systematicity.evidence import distinct_rows, rank_cardinality_ratio


def by_definition(inputs, outputs):
    counts = [len(np.unique(rows, axis=0)) for rows in (inputs, outputs)]
    return np.linalg.matrix_rank(outputs.T @ inputs) / min(counts)


@given(st.integers(0, 10**6), st.integers(1, 14), st.integers(1, 6), st.integers(1, 6))
def test_whole_numbers_match_the_definition(seed, items, ins, outs):
    rng = np.random.default_rng(seed)
    inputs, outputs = (rng.integers(-1, 2, (items, size)).astype(float) for size in (ins, outs))
    assert rank_cardinality_ratio(inputs, outputs) == by_definition(inputs, outputs)
    assert rank_cardinality_ratio(None, outputs) == by_definition(np.eye(items), outputs)


def test_the_family_by_hand():
    inputs, targets = family(3, 2, 3, 1, 2)
    assert rank_cardinality_ratio(inputs, targets) == 1
    assert rank_cardinality_ratio(inputs, targets[:, :2]) == 2 / 4
    assert rank_cardinality_ratio(inputs[:, :3], inputs[:, :3]) == 3 / 8


def test_a_tolerance_ignores_what_is_left_of_a_removed_mode():
    inputs, targets = family(3, 2, 3, 1, 2)
    noisy = targets[:, :2] @ np.eye(2, 10) + 1e-3 * targets
    assert rank_cardinality_ratio(inputs, noisy) == 1
    assert rank_cardinality_ratio(inputs, noisy, tolerance=0.005) == 2 / 4


@pytest.mark.parametrize("scale", [1e-20, 1.0, 1e20])
def test_units_and_rounding_change_nothing(scale):
    inputs, targets = family(4, 3, 1, 0, 2)
    rotated = targets @ np.linalg.qr(np.random.default_rng(0).normal(size=(9, 3)))[0].T
    assert rank_cardinality_ratio(inputs, scale * rotated) == 3 / 8


def test_a_column_in_large_units_does_not_hide_the_others():
    assert distinct_rows(np.array([[1e7, 0], [1e7, 1], [0, 0], [0, 0.0]])) == 3


def test_a_continuum_is_not_one_signal():
    assert distinct_rows(np.linspace(0, 1, 2001)[:, None], 0.0102) in range(90, 101)


def test_rows_are_matched_across_blocks():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 2, (3000, 9)) * 2.0 - 1
    assert distinct_rows(rows) == len(np.unique(rows, axis=0))
    assert distinct_rows(rows + rng.normal(0, 1e-3, rows.shape), 0.1) == distinct_rows(rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(3), np.eye(4)), "one row for each item"),
        ((np.eye(2), [[1, np.nan], [0, 1]]), "finite number"),
        ((np.eye(2), np.eye(2), -1), "tolerance"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(dl.InputError, match=message):
        rank_cardinality_ratio(*arguments)
