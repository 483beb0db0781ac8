"""Read a table with too many rows to hold as its covariances, which are all that a chain needs."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.inputs import Eigenbasis
from deeplinear.core.labels import LARGEST_ENTRY
from deeplinear.errors import InputError
from deeplinear.io.cells.selection import Selection
from deeplinear.io.formats.grid import number_text
from deeplinear.io.streams.arrays import Chunk, Shards
from deeplinear.io.streams.files import open_tall
from deeplinear.io.tables.items import FILL_GAPS, Rules
from deeplinear.machine import require_memory
from deeplinear.progress import progress

_NUMBERS_IN_CHUNK = 2_000_000
_FEWEST_ROWS_IN_CHUNK, _MOST_ROWS_IN_CHUNK = 1024, 65536
# A variance below this share of the squared mean is rounding error.
_CONSTANT = 1e-26


def read_tall(
    source: Any,
    targets: Any,
    *,
    inputs: Selection | None = None,
    drop: Selection | None = None,
    weight: Any = None,
    classes: bool | None = None,
    missing: str | None = None,
    center: bool = False,
    whiten: bool = False,
) -> Dataset:
    """Sum Σx = E[xxᵀ] and Σyx = E[yxᵀ] over chunks of rows, in memory that no row count changes.

    A linear network trained on the full batch sees nothing else of the data, and its child's data
    are Σyx ← WΣx. The result has no rows, so analyses and channels that need items refuse it.

    Args:
        source: The inputs, shape (items, inputs): a .npy or Parquet file, a pattern such as
            "part-*.npy", a folder of Parquet files, or an array. Give a large file by its path:
            a memory map of it stays resident as it is read.
        targets: A file, pattern or array with as many rows, or columns of a Parquet `source`.
        inputs: The input columns of a Parquet file; by default all that have no other part.
            A column of lists, such as an embedding, gives an input for each place.
        drop: Columns of a Parquet `source` to leave out of the inputs and targets.
        weight: How often each item occurs: a column, file or array.
        classes: Whether the targets are class labels, each of which becomes a one-hot output.
            By default one column of text or of an integer type is.
        missing: Fill missing numbers with "zero" or their column's "mean". Else they are errors.
        center: Subtract the means, which are kept in `info["input_mean"]` and
            `info["target_mean"]`.
        whiten: Multiply the inputs by Σx^(−1/2), which aligns them with the modes.

    Returns:
        A dataset known by its covariances. With class labels, `output_names` are the classes in
        sorted order.
    """
    rules = Rules({"missing": missing})
    table, outputs, weights, notes = open_tall(source, targets, weight, inputs, drop)
    if guessed := classes is None:
        classes = outputs.width == 1 and "f" not in outputs.kinds
    elif classes and outputs.width > 1:
        raise InputError(f"`classes` needs one column, and the targets have {outputs.width:,}.")
    require_memory(
        8.0 * table.width * (table.width + outputs.width),
        f"The covariance of {table.width:,} inputs",
        "Use fewer inputs; transpose an array whose items are columns.",
    )
    size = _NUMBERS_IN_CHUNK // (table.width + outputs.width)
    size = min(max(size, _FEWEST_ROWS_IN_CHUNK), _MOST_ROWS_IN_CHUNK)
    sums = _RunningSums(table.width, 0 if classes else outputs.width, center)
    add = sums.add_labelled if classes else sums.add
    like_labels = guessed and not classes and outputs.width == 1
    numbers = partial(_number_chunks, size=size, rules=rules, notes=notes)
    with progress(f"Reading {table.source}", table.rows) as advance:
        answers = _label_chunks(outputs, size) if classes else numbers(outputs)
        counts = None if weights is None else _weight_chunks(weights, size)
        for rows, answer in zip(numbers(table), answers, strict=True):
            like_labels = like_labels and not np.any(answer % 1)
            add(rows, answer, None if counts is None else next(counts))
            advance(len(rows))
    if not sums.total:
        raise InputError("The values of `weight` must be 0 or more, and not all 0.")

    if like_labels:
        notes.append("The targets were read as amounts. If they are labels, give `classes=True`.")
    names, order = outputs.names, np.arange(outputs.width)
    if classes:
        labels = sorted(sums.classes)
        names = tuple(number_text(one) if isinstance(one, float) else str(one) for one in labels)
        order = np.array([sums.classes[label] for label in labels])
        doubt = guessed and "U" not in outputs.kinds
        cure = " If they are amounts, give `classes=False`." * doubt
        notes.append(f"The targets are class labels: {len(labels):,} one-hot outputs.{cure}")
    sigma_x, sigma_yx, power = sums.covariances()
    input_mean, target_mean = sums.means()
    if center and np.trace(sigma_x) <= _CONSTANT * (input_mean @ input_mean):
        raise InputError("Every input is constant, so centring leaves nothing to learn.")
    if center and power <= (1e-13 if classes else _CONSTANT) * (target_mean @ target_mean):
        raise InputError("Every target is constant, so centring leaves nothing to learn.")
    notes += _note_negligible_inputs(table, np.diag(sigma_x), input_mean)
    if whiten:
        basis = Eigenbasis.of_covariance(sigma_x)
        sigma_x = basis.leave(basis.enter(np.eye(table.width)))
        sigma_yx = basis.leave(basis.enter(sigma_yx) / np.sqrt(basis.variances))
    data = Dataset.from_covariances(
        sigma_x,
        sigma_yx[order],
        target_power=power,
        item_count=table.rows,
        input_names=table.names,
        output_names=names,
        name=Path(source).stem if isinstance(source, str | os.PathLike) else "covariances",
    )
    means = {"input_mean": input_mean.tolist(), "target_mean": target_mean[order].tolist()}
    return data.annotated(notes=notes, name="", **(means if center else {}))


def _number_chunks(
    table: Shards, size: int, rules: Rules, notes: list[str], cure: str = FILL_GAPS
) -> Iterator[Floats]:
    """A table's chunks as fresh float64 arrays. Gaps are filled, or refused with `cure`."""
    if "U" in table.kinds:
        raise InputError(
            f"{table.source} holds text where numbers are needed. Only the targets may be text, "
            "as one column of class labels."
        )
    filled = 0
    for number, chunk in enumerate(table.chunks(size)):
        values = np.array(chunk, dtype=np.float64, order="C")
        if not (values.min() >= -LARGEST_ENTRY and values.max() <= LARGEST_ENTRY):
            gaps = np.isnan(values)
            if (wrong := (np.abs(values) > LARGEST_ENTRY) | (gaps & (not rules.missing))).any():
                row, column = map(int, np.argwhere(wrong)[0])
                place, value = table.where(number * size + row, column), values[row, column]
                needed = f"has {value:g}, where a finite number (below {LARGEST_ENTRY:g}) is needed"
                problem = f"is missing. {cure}" if np.isnan(value) else f"{needed}. Correct it."
                raise InputError(f"{place}, {problem}")
            if not filled:
                filler = _means(table, size) if rules.missing == "mean" else np.zeros(1)
            np.copyto(values, filler, where=gaps)
            filled += int(gaps.sum())
        yield values
    if filled:
        notes.append(rules.filled(filled, table.source))


def _means(table: Shards, size: int) -> Floats:
    sums, counts = np.zeros((2, table.width))
    for chunk in table.chunks(size):
        known = np.isfinite(chunk)
        sums += np.sum(chunk, axis=0, dtype=np.float64, where=known)
        counts += known.sum(axis=0)
    return np.asarray(sums / np.maximum(counts, 1))


def _weight_chunks(weights: Shards, size: int) -> Iterator[Floats]:
    chunks = _number_chunks(weights, size, Rules({}), [], "Fill in the weight.")
    for number, chunk in enumerate(chunks):
        if chunk.min() < 0:
            place = weights.where(number * size + int(chunk.argmin()), 0)
            raise InputError(f"{place}, has {chunk.min():g}, and `weight` must be 0 or more.")
        yield chunk[:, 0]


def _label_chunks(targets: Shards, size: int) -> Iterator[Chunk]:
    for number, chunk in enumerate(targets.chunks(size)):
        labels = chunk[:, 0]
        if labels.dtype.kind == "S":
            labels = np.char.decode(labels, "utf-8", "replace")
        elif labels.dtype.kind != "O":
            labels = labels.astype(labels.dtype.newbyteorder("="))
        gaps = labels == "" if labels.dtype.kind in "OU" else np.isnan(labels)
        if gaps.any():
            place = targets.where(number * size + int(gaps.argmax()), 0)
            raise InputError(f"{place}, has no class label. Fill it in, or delete the row.")
        yield labels


def _note_negligible_inputs(table: Shards, powers: Floats, means: Floats) -> list[str]:
    """A note if Σx, in which sizes are squared, cannot tell some inputs from rounding error."""
    floor = len(powers) * np.finfo(float).eps * powers.max()
    if not (lost := np.count_nonzero((powers > _CONSTANT * means**2) & (powers <= floor))):
        return []
    largest = int(powers.argmax())
    name = repr(table.names[largest]) if table.names else f"{largest + 1} (counting from 1)"
    return [
        f"Beside input {name}, {lost:,} of the others are so small that they count as 0. "
        "Bring the columns to similar sizes, or leave that one out."
    ]


class _RunningSums:
    """Weighted sums of x, y, xxᵀ, yxᵀ and ‖y‖².

    If `centred`, the sums are taken about the first chunk's means. Taking a large mean off
    afterwards would cancel most of the digits.
    """

    def __init__(self, inputs: int, outputs: int, centred: bool) -> None:
        self.centred, self.total = centred, 0.0
        self._x, self._y = np.zeros(inputs), np.zeros(outputs)
        self._x_shift, self._y_shift = np.zeros(inputs), np.zeros(outputs)
        self._xx, self._yx, self._yy = np.zeros((inputs, inputs)), np.zeros((outputs, inputs)), 0.0
        #: For targets that are class labels, each label's output.
        self.classes: dict[Any, int] = {}

    def add(self, inputs: Floats, targets: Floats, weights: Floats | None) -> None:
        """Add rows with numbers as targets. The arrays are overwritten."""
        if self.centred:
            if not self.total:
                self._y_shift = targets.mean(axis=0)
            targets -= self._y_shift
        roots = self._add_inputs(inputs, weights)
        if weights is not None:
            targets *= roots[:, None]
        self._y += roots @ targets
        self._yx += targets.T @ inputs
        self._yy += float(np.einsum("ij,ij->", targets, targets))

    def add_labelled(self, inputs: Floats, labels: Chunk, weights: Floats | None) -> None:
        """Add rows whose targets are the one-hot codes of `labels`. `inputs` is overwritten."""
        from pandas import factorize
        from scipy.sparse import csr_array

        places, distinct = factorize(labels)
        known = self.classes
        outputs = np.array([known.setdefault(label, len(known)) for label in distinct.tolist()])
        if new := len(known) - len(self._y):
            require_memory(
                8.0 * len(known) * len(self._x),
                f"A target with {len(known):,} classes or more",
                "If the column holds amounts, give `classes=False`.",
            )
            self._y, self._y_shift = np.pad(self._y, (0, new)), np.zeros(len(known))
            self._yx = np.pad(self._yx, ((0, new), (0, 0)))
        roots = self._add_inputs(inputs, weights)
        codes = csr_array((roots, (places, np.arange(len(labels)))))
        self._y[outputs] += codes @ roots
        self._yx[outputs] += codes @ inputs
        self._yy += float(roots @ roots)

    def means(self) -> tuple[Floats, Floats]:
        """The mean input and the mean target."""
        return self._x_shift + self._x / self.total, self._y_shift + self._y / self.total

    def covariances(self) -> tuple[Floats, Floats, float]:
        """Σx, Σyx and the mean of ‖y‖²; about the means if `centred`, else about zero."""
        xx, yx, yy = self._xx / self.total, self._yx / self.total, self._yy / self.total
        if not self.centred:
            return xx, yx, yy
        x, y = self._x / self.total, self._y / self.total
        return xx - np.outer(x, x), yx - np.outer(y, x), yy - float(y @ y)

    def _add_inputs(self, inputs: Floats, weights: Floats | None) -> Floats:
        """Shift and weight `inputs` in place, add them, and return the weights' square roots."""
        if self.centred:
            if not self.total:
                self._x_shift = inputs.mean(axis=0)
            inputs -= self._x_shift
        roots = np.ones(len(inputs)) if weights is None else np.sqrt(weights)
        if weights is not None:
            inputs *= roots[:, None]
        self.total += float(roots @ roots)
        self._x += roots @ inputs
        self._xx += inputs.T @ inputs
        return roots
