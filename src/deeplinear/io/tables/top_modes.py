"""Keep only the strongest modes of a large table, without writing out its zeros."""

import os
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, aslinearoperator, eigsh

from deeplinear.arrays import Bools, Floats, frozen
from deeplinear.core.dataset import Contents, Dataset
from deeplinear.core.inputs import ROUNDING, Inputs, Moments
from deeplinear.core.labels import LARGEST_ENTRY, as_names, item_weights
from deeplinear.core.spectrum import TIE
from deeplinear.core.transforms import fitted
from deeplinear.errors import InputError, NotApplicableError, invalid, whole_number
from deeplinear.io.tables.items import Items, Side
from deeplinear.machine import require_memory
from deeplinear.results.wording import counted
from deeplinear.results.writing import note_read

# Up to this size a dense eigensolver is quick, and needs no check for repeated values.
_SMALL_SIDE = 1000
_BAND = 256
_FEWER = "Ask for fewer with `top`."


def top_modes(table: Any, count: int, *, center: bool = False) -> Dataset:
    """The data cut down to its `count` strongest modes, which keep their λ and their vectors.

    The targets become Y·UUᵀ, for the leading output vectors U. With one-hot items they are held
    as two thin factors, so `learn` and `iterate` never write them out.

    Args:
        table: A SciPy sparse matrix of shape (items, features), or a `Dataset`.
        count: How many modes to keep.
        center: For a sparse table, subtract each feature's mean. The items stay one-hot.

    Returns:
        A dataset with a note on what was left out. `info["top"]` has `modes` (how many were
        kept), `left_out` (the share of Σλ² in the others) and `next_lambda` (the largest of them).
        If items are later held out, the modes are found again without them.

    Examples:
        >>> import deeplinear as dl
        >>> dl.top_modes(dl.read_table("examples/living_things.csv"), 2).info["top"]["modes"]
        2
    """
    count = whole_number("top", count)
    if sparse.issparse(table):
        table = _as_items(table, "table")
    if isinstance(table, Items):
        return _of_sparse(table, count, center)
    if not isinstance(table, Dataset):
        raise invalid("table", "a Dataset or a SciPy sparse matrix", type(table).__name__)
    if center:
        raise InputError("`center` is for sparse tables. For a Dataset, call deeplinear.center.")
    return _of_dataset(table, count)


def read_sparse(path: str | os.PathLike[str]) -> Items | None:
    """The matrix that `scipy.sparse.save_npz` wrote at `path`; None for any other file."""
    try:
        if not zipfile.is_zipfile(path):
            return None
        matrix = sparse.load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    except Exception:  # The reader of whole tables has a message for each way that this can fail.
        return None
    note_read(path)
    return _as_items(matrix, Path(path).stem)


def _as_items(matrix: Any, name: str) -> Items:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise invalid("A sparse table", "real numbers in rows and columns", repr(matrix))
    matrix = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    if len(wrong := np.flatnonzero(~np.isfinite(matrix.data))):
        row = np.searchsorted(matrix.indptr, wrong[0], "right")
        raise InputError(
            f"{name}, row {row:,}, column {matrix.indices[wrong[0]] + 1:,} (counting from 1), has "
            f"{matrix.data[wrong[0]]}, where a finite number is needed. Fill the cell."
        )
    features = as_names(None, matrix.shape[1], "", "y")
    return Items(name, [], Side(matrix, list(features)))


def _of_sparse(table: Items, count: int, center: bool, unseen: Bools | None = None) -> Dataset:
    """The sparse table cut down, but for the `unseen` items, which lose their weight instead."""
    if unseen is not None:
        weights = np.where(unseen, 0.0, item_weights(table.weights, len(unseen)))
        table = replace(table, weights=weights)
    rows, (items, features) = table.targets.values, table.targets.values.shape
    if table.weights is not None and not table.weights.all():
        rows = sum((fill.change(table.weights > 0) for fill in table.targets.fills), rows).tocsr()
    if not rows.nnz:
        raise InputError("Every target is zero, so there is nothing to learn.")
    if (largest := float(np.abs(rows.data).max())) > LARGEST_ENTRY:
        raise invalid(f"The entries of {table.name}", f"below {LARGEST_ENTRY:g} in size", largest)
    weights = item_weights(table.weights, items)
    mean = weights @ rows if center else np.zeros(features)
    # Σyxᵀ = diag(w)·(Y − 1·meanᵀ), with the mean kept apart so that Y stays sparse.
    weighted = sparse.diags_array(weights) @ rows
    # The eigensolver's time goes into reading memory. Stored along the longer side, the matrix
    # jumps about only in the shorter vector; and narrow indices keep it small.
    weighted = weighted.tocsc() if features > items else weighted.tocsr()
    if max(weighted.nnz, items, features) < 2**31:
        weighted.indices, weighted.indptr = (
            part.astype(np.int32) for part in (weighted.indices, weighted.indptr)
        )
    offset = aslinearoperator(weights[:, None]) @ aslinearoperator(mean[None])
    raw = float(weighted.data @ weighted.data)
    total = raw - 2 * weights @ (weighted @ mean) + (weights @ weights) * (mean @ mean)
    if total <= 1e-13 * raw:
        state = "constant, so centring leaves" if raw else "zero, so there is"
        raise InputError(f"Every target is {state} nothing to learn.")
    cross = aslinearoperator(weighted)
    values, vectors = _leading_modes(cross - offset if center else cross, count + 1)
    vectors = np.ascontiguousarray(vectors[:, :count])
    contents = Contents(
        items,
        items,
        features,
        table.item_names,
        table.item_names,
        tuple(table.targets.names),
        categories={level: tuple(labels) for level, labels in table.categories.items()},
        name=table.name,
        notes=tuple(table.notes),
        inputs=Inputs(None, weights),
        mapping=(frozen(vectors), frozen((rows @ vectors - mean @ vectors).T.copy())),
        refit=partial(_of_sparse, table, count, center),
    )
    if unseen is not None:
        targets = Dataset.of(contents).targets.copy()
        targets[weights == 0] = rows[np.flatnonzero(weights == 0)].toarray() - mean
        contents = replace(contents, mapping=None, targets=frozen(targets))
    return _with_what_is_left_out(contents, values, count, total)


def _of_dataset(data: Dataset, count: int) -> Dataset:
    if data.known_by == "spectrum":
        raise NotApplicableError(
            f"{data.name!r} is known only by its spectrum, which takes no room. Leave out `top`."
        )
    cross = data.moments.cross
    values, vectors = _leading_modes(aslinearoperator(cross.T), count + 1)
    if not len(values):
        return data
    vectors = np.ascontiguousarray(vectors[:, :count])
    parts: dict[str, Any] = {}
    if data.one_hot and data.weights.all():
        parts["mapping"] = frozen(vectors), frozen(vectors.T @ data.targets.T)
    elif data.known_by == "rows":
        # Items that are never taught keep their true targets, to be scored against.
        cut = data.targets @ vectors @ vectors.T
        parts["targets"] = frozen(np.where(data.weights[:, None] > 0, cut, data.targets))
    else:
        kept = vectors.T @ cross
        power = float(np.vdot(kept, kept / data.eigenbasis.variances))
        parts["moments"] = Moments(data.eigenbasis, vectors, kept, power)
    contents = data.contents.remade(**parts)
    if data.known_by == "rows":
        contents = fitted(contents, partial(_of_dataset, count=count), data).contents
    total = float(np.einsum("ij,ij->", cross, cross))
    return _with_what_is_left_out(contents, values, count, total)


def _with_what_is_left_out(contents: Contents, values: Floats, count: int, total: float) -> Dataset:
    """The dataset, saying what it lacks. `values` has one more λ than `count`, if there is one."""
    kept, following = values[:count], values[count:].sum()
    left_out = max(1 - float(kept @ kept) / total, following**2 / total) if following else 0.0
    modes = counted(len(kept), "mode")
    notes = [
        f"Kept the top {modes} (`top`). The rest hold {100 * left_out:.3g}% of Σλ², the sum of "
        f"all modes' squared sizes, and the strongest of them has λ = {following:.4g}."
        if following
        else f"The data have only {modes}, so `top` left nothing out."
    ]
    if following >= kept[-1] * (1 - TIE):
        tied = np.count_nonzero(kept <= following * (1 + TIE))
        notes.append(
            f"`top={count}` cuts through a group of tied modes, so the last {tied:,} kept are an "
            "arbitrary part of it. Choose a number that falls between two groups."
        )
    top = {"modes": len(kept), "left_out": float(left_out), "next_lambda": float(following)}
    return Dataset.of(contents).annotated(notes=notes, top=top)


def _leading_modes(matrix: Any, count: int) -> tuple[Floats, Floats]:
    """The largest singular values of an operator, above rounding, and their right vectors."""
    rows, columns = matrix.shape
    count = min(count, rows, columns)
    require_memory(8.0 * count * (rows + columns), f"Finding {count:,} modes", _FEWER)
    tall = matrix if rows >= columns else matrix.T
    basis = _leading_span(tall.T @ tall, count)
    # The Gram matrix squares the values and blurs the small ones; an SVD on its span does not.
    left, values, right = np.linalg.svd(tall @ basis, full_matrices=False)
    rank = min(count, int(np.count_nonzero(values > ROUNDING * values[0])))
    return values[:rank], (basis @ right.T if rows >= columns else left)[:, :rank]


def _leading_span(gram: Any, count: int) -> Floats:
    """Orthonormal columns whose span holds the leading `count` eigenvectors of `gram`."""
    size = gram.shape[0]
    if size <= max(_SMALL_SIDE, 6 * count):
        require_memory(3.0 * size**2, f"Finding {count:,} modes", _FEWER)
        written = np.empty((size, size))
        for first in range(0, size, _BAND):
            band = np.eye(size, min(_BAND, size - first), -first)
            written[:, first : first + _BAND] = gram @ band
        return np.asarray(eigh(written, overwrite_a=True, driver="evd")[1][:, -count:])
    rng = np.random.default_rng(0)
    values, basis = eigsh(gram, count, which="LA", v0=rng.standard_normal(size), tol=1e-12)
    # Lanczos can miss copies of a repeated value, which symmetric tables are full of. So search
    # what lies outside the span until nothing there beats the weakest value found.

    def times(vector: Floats) -> Floats:
        """`gram` outside the span of `basis`, plus a multiple of I so that it is never zero."""
        image = gram @ (vector - basis @ (basis.T @ vector))
        return np.asarray(image - basis @ (basis.T @ image) + values.max() * vector)

    wanted, outside = 1, LinearOperator(gram.shape, times, dtype=np.float64)
    while True:
        more, vectors = eigsh(outside, wanted, which="LA", v0=rng.standard_normal(size), tol=1e-12)
        more -= values.max()
        missed = more > np.sort(values)[-count] + 1e-11 * values.max()
        if not missed.any():
            return np.asarray(np.linalg.qr(basis)[0])
        values, basis = np.append(values, more[missed]), np.hstack([basis, vectors[:, missed]])
        wanted = min(2 * wanted, count)
