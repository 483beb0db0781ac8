"""Read a table with too many rows to hold as its covariances, which are all that a chain needs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.inputs import Eigenbasis
from deeplinear.core.labels import LARGEST_ENTRY
from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.columns import Selection
from deeplinear.io.streams.arrays import Chunk, Shards
from deeplinear.io.streams.files import open_tall
from deeplinear.io.streams.running_sums import RunningSums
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
    if missing is not None:
        missing = one_of("missing", str(missing).strip().lower(), ("zero", "mean"))
    table, outputs, weights, notes = open_tall(source, targets, weight, inputs, drop)
    guessed, classes = classes is None, _are_classes(outputs, classes)
    require_memory(
        8.0 * table.width * (table.width + outputs.width),
        f"The covariance of {table.width:,} inputs",
        "Use fewer inputs; transpose an array whose items are columns.",
    )
    size = _NUMBERS_IN_CHUNK // (table.width + outputs.width)
    size = min(max(size, _FEWEST_ROWS_IN_CHUNK), _MOST_ROWS_IN_CHUNK)
    x, y = _Numbers(table, size, missing), _Numbers(outputs, size, missing)
    sums = RunningSums(table.width, 0 if classes else outputs.width, center)
    add = sums.add_labelled if classes else sums.add
    like_labels = guessed and not classes and outputs.width == 1
    with progress(f"Reading {table.source}", table.rows) as advance:
        answers = _label_chunks(outputs, size) if classes else y.chunks()
        for rows, answer, counts in zip(
            x.chunks(), answers, _weight_chunks(weights, table.rows, size), strict=True
        ):
            like_labels = like_labels and not np.any(answer % 1)
            add(rows, answer, counts)
            advance(len(rows))
    if not sums.total:
        raise InputError("The values of `weight` must be 0 or more, and not all 0.")

    notes += [*x.notes(), *y.notes()]
    if like_labels:
        notes.append(
            "The targets were read as amounts. If they are class labels, give `classes=True`."
        )
    names, order = outputs.names, np.arange(outputs.width)
    if classes:
        labels = sorted(sums.classes)
        names, order = tuple(map(_label_text, labels)), np.array([sums.classes[c] for c in labels])
        cure = " If they are amounts, give `classes=False`." * (
            guessed and "U" not in outputs.kinds
        )
        notes.append(f"The targets are class labels: {len(labels):,} one-hot outputs.{cure}")
    sigma_x, sigma_yx, power = sums.covariances()
    input_mean, target_mean = sums.means()
    if center:
        for what, spread, mean in (
            ("input", np.trace(sigma_x), input_mean),
            ("target", power, target_mean),
        ):
            if spread <= (1e-13 if classes and what == "target" else _CONSTANT) * (mean @ mean):
                raise InputError(f"Every {what} is constant, so centring leaves nothing to learn.")
    notes += _note_negligible_inputs(table, np.diag(sigma_x), input_mean)
    if whiten:
        sigma_x, sigma_yx = _whitened(sigma_x, sigma_yx)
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


@dataclass
class _Numbers:
    """A table's chunks as fresh float64 arrays, with gaps filled or refused."""

    table: Shards
    size: int
    missing: str | None
    cure: str = "Fill in the value, or give `missing='zero'` or `missing='mean'`."
    filled: int = 0

    def chunks(self) -> Iterator[Floats]:
        if "U" in self.table.kinds:
            raise InputError(
                f"{self.table.source} holds text where numbers are needed. Only the targets may "
                "be text, as one column of class labels."
            )
        filler = None
        for number, chunk in enumerate(self.table.chunks(self.size)):
            values = np.array(chunk, dtype=np.float64, order="C")
            if not (values.min() >= -LARGEST_ENTRY and values.max() <= LARGEST_ENTRY):
                gaps = np.isnan(values)
                self._refuse((np.abs(values) > LARGEST_ENTRY) | (gaps & (not self.missing)),
                             values, number * self.size)  # fmt: skip
                if filler is None:
                    filler = self._means() if self.missing == "mean" else np.zeros(1)
                np.copyto(values, filler, where=gaps)
                self.filled += int(gaps.sum())
            yield values

    def notes(self) -> list[str]:
        filler = "their column's mean" if self.missing == "mean" else "0"
        text = f"Missing cells of {self.table.source} ({self.filled:,}) were filled with {filler}."
        return [text] if self.filled else []

    def _refuse(self, wrong: Chunk, values: Floats, first: int) -> None:
        if not wrong.any():
            return
        row, column = map(int, np.argwhere(wrong)[0])
        place, value = self.table.where(first + row, column), values[row, column]
        if np.isnan(value):
            raise InputError(f"{place}, is missing. {self.cure}")
        raise InputError(
            f"{place}, has {value:g}, where a finite number (below {LARGEST_ENTRY:g}) is needed. "
            "Correct the cell, or delete the row."
        )

    def _means(self) -> Floats:
        sums, counts = np.zeros((2, self.table.width))
        for chunk in self.table.chunks(self.size):
            known = np.isfinite(chunk)
            sums += np.sum(chunk, axis=0, dtype=np.float64, where=known)
            counts += known.sum(axis=0)
        return np.asarray(sums / np.maximum(counts, 1))


def _are_classes(targets: Shards, classes: bool | None) -> bool:
    if classes and targets.width > 1:
        raise InputError(
            f"Class labels are one column, and the targets have {targets.width:,}. "
            "Leave out `classes`."
        )
    if classes is None:
        return targets.width == 1 and "f" not in targets.kinds
    return classes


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


def _label_text(label: Any) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _weight_chunks(weights: Shards | None, rows: int, size: int) -> Iterator[Floats | None]:
    if weights is None:
        yield from (None for _ in range(0, rows, size))
        return
    for number, chunk in enumerate(_Numbers(weights, size, None, "Fill in the weight.").chunks()):
        if chunk.min() < 0:
            raise InputError(
                f"{weights.where(number * size + int(chunk.argmin()), 0)}, has {chunk.min():g}. "
                "The values of `weight` must be 0 or more, and not all 0."
            )
        yield chunk[:, 0]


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


def _whitened(sigma_x: Floats, sigma_yx: Floats) -> tuple[Floats, Floats]:
    frame = Eigenbasis.of_covariance(sigma_x)
    projector = frame.leave(frame.enter(np.eye(len(sigma_x))))
    return projector, frame.leave(frame.enter(sigma_yx) / np.sqrt(frame.variances))
