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
from deeplinear.core.labels import LARGEST_ENTRY, by_name, first_few, labels_of
from deeplinear.errors import InputError
from deeplinear.io.cells.selection import Selection
from deeplinear.io.formats.files import Shard, as_shards, matching_paths, not_found, parquet_files
from deeplinear.io.formats.grid import number_text
from deeplinear.io.streams.arrays import ArrayStream, Chunk, NpyStream, Shards, Stream
from deeplinear.io.tables.items import FILL_GAPS, Rules
from deeplinear.machine import require_memory
from deeplinear.progress import progress
from deeplinear.results.writing import note_read

_NUMBERS_IN_CHUNK = 2_000_000
_FEWEST_ROWS_IN_CHUNK, _MOST_ROWS_IN_CHUNK = 1024, 65536
# A variance below this share of the squared mean is rounding error.
_CONSTANT = 1e-26
_SUFFIXES = (".npy", ".parquet", ".pq")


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
    table, outputs, weights, notes = _open_tall(source, targets, weight, inputs, drop)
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
    like_labels = guessed and not classes and outputs.width == 1
    numbers = partial(_number_chunks, size=size, rules=rules, notes=notes)
    with progress(f"Reading {table.source}", table.rows) as advance:
        answers = _label_chunks(outputs, size) if classes else numbers(outputs)
        counts = None if weights is None else _weight_chunks(weights, size)
        for rows, answer in zip(numbers(table), answers, strict=True):
            like_labels = like_labels and not np.any(answer % 1)
            answer = sums.one_hot(answer) if classes else answer
            sums.add(rows, answer, None if counts is None else next(counts))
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

    def add(self, inputs: Floats, targets: Any, weights: Floats | None) -> None:
        """Add rows, whose targets are numbers or `one_hot`. The arrays are overwritten."""
        if self.centred:
            if not self.total:
                self._x_shift = inputs.mean(axis=0)
                self._y_shift = self._y_shift if self.classes else targets.mean(axis=0)
            inputs -= self._x_shift
            if not self.classes:
                targets -= self._y_shift
        roots = np.ones(len(inputs)) if weights is None else np.sqrt(weights)
        if weights is not None:
            inputs *= roots[:, None]
            targets = targets * roots[:, None]
        self.total += float(roots @ roots)
        self._x += roots @ inputs
        self._y += roots @ targets
        self._xx += inputs.T @ inputs
        self._yx += targets.T @ inputs
        self._yy += float(roots @ roots if self.classes else np.einsum("ij,ij->", targets, targets))

    def one_hot(self, labels: Chunk) -> Any:
        """Class labels as sparse targets, with a further output for each new one."""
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
        rows = np.arange(len(labels))
        return csr_array((np.ones(len(rows)), (rows, outputs[places])), (len(rows), len(known)))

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


def _open_tall(
    source: Any, targets: Any, weight: Any, inputs: Selection | None, drop: Selection | None
) -> tuple[Shards, Shards, Shards | None, list[str]]:
    """The inputs, targets and weights, with the arguments of `read_tall`; and notes on them."""
    files = _find_shards(source) if isinstance(source, str | os.PathLike) else []
    has_columns = bool(files) and _is_parquet(files[0].path)
    if not has_columns and (inputs is not None or drop is not None):
        raise InputError("`inputs` and `drop` need a Parquet file. An array is used whole.")
    dropped = set(_columns(files[0], drop)) if drop is not None else set()
    taken: set[str] = set()
    notes: list[str] = []

    def named(selection: Selection | None, unused: set[str], what: str) -> Shards:
        chosen = _columns(files[0], selection)
        columns = [name for name in chosen if name not in unused]
        # Whoever drops all the targets means only that they are no inputs.
        columns = columns or ([] if what == "inputs" else chosen)
        taken.update(columns)
        return _open_shards(files, columns, what)

    def part(given: Any, what: str) -> Shards:
        if has_columns and _names_columns(given):
            return named(given, dropped, what)
        if not isinstance(given, str | os.PathLike):
            if (items := labels_of(source)) is not None:
                given = by_name(given, items, "weight" if what == "weights" else what)
            return Shards([ArrayStream(given, f"the array of {what}")])
        whole = _open_shards(_find_shards(given), None, what)
        if whole.names and whole.width > 1:
            notes.append(f"The {what} are all columns of {whole.source}: {first_few(whole.names)}.")
        return whole

    outputs = part(targets, "targets")
    weights = None if weight is None else part(weight, "weights")
    if not has_columns:
        table = part(source, "inputs")
    elif inputs is not None:
        table = named(inputs, dropped, "inputs")
        if both := sorted(set(table.names or ()) & set(outputs.names or ())):
            notes.append(f"These columns are both inputs and targets: {first_few(both)}.")
    else:
        parts = [key for key in files[0].partition if key not in dropped | taken]
        texts = [key for key in parts if any(isinstance(f.partition[key], str) for f in files)]
        if texts:
            notes.append(f"The folders' names give {first_few(texts)}, left out as it is text.")
        if numbers := first_few([key for key in parts if key not in texts]):
            notes.append(f"The folders' names give the inputs {numbers}. `drop` leaves any out.")
        table = named(None, dropped | taken | set(texts), "inputs")
        for shard in (one for one in files[1:] if _is_parquet(one.path)):
            if more := sorted(set(_columns(shard, None)) - {*dropped, *taken, *texts}):
                raise InputError(
                    f"{shard.path.name} has {first_few(more)}, which {files[0].path.name} lacks. "
                    "Name the columns to use with `inputs`."
                )
        if unlike := first_few(table.streams[0].unlike):
            notes.append(f"The inputs include {unlike}. If that is an id, give it to `drop`.")
    for other in filter(None, (outputs, weights)):
        if other.rows != table.rows:
            raise InputError(
                f"{table.source} has {table.rows:,} rows and {other.source} has {other.rows:,}. "
                "Both need one row for each item; transpose an array whose items are columns."
            )
        if len(other.streams) == len(table.streams):
            notes += [
                f"{ours.source} has {ours.rows:,} rows and {theirs.source} has {theirs.rows:,}. "
                "Rows are paired in order across the files; check that they belong together."
                for ours, theirs in zip(table.streams, other.streams, strict=True)
                if ours.rows != theirs.rows
            ][:1]
    if weights is not None and weights.width != 1:
        raise InputError(f"`weight` needs one column, and {weights.source} gives {weights.width}.")
    return table, outputs, weights, notes


def _columns(shard: Shard, selection: Selection | None) -> list[str]:
    # Arrow is slow to import, and .npy files do without it.
    from deeplinear.io.streams.parquet import find_columns

    return find_columns(shard, selection)


def _names_columns(given: Any) -> bool:
    if isinstance(given, str):
        return not (given.lower().endswith(_SUFFIXES) or ("/" in given and matching_paths(given)))
    if isinstance(given, int):
        return True
    # A list as long as the table is the labels themselves; it repeats some.
    listed = isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
    return listed and len(set(given)) == len(given)


def _find_shards(given: str | os.PathLike[str]) -> list[Shard]:
    """A file, the files that match a pattern, or a folder's Parquet files, in natural order."""
    if not (paths := matching_paths(given)):
        raise not_found(Path(given))
    root = Path(os.path.commonpath([path.parent for path in paths]))
    if len(paths) == 1 and paths[0].is_dir():
        root, paths = paths[0], parquet_files(paths[0])
        if not paths:
            raise InputError(
                f"{given} is a folder with no .parquet file. Give a file, or a pattern such as "
                f"'{Path(given) / 'inputs-*.npy'}'."
            )
    for path in paths:
        note_read(path)
    return as_shards(paths, root)


def _is_parquet(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(6)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    if not start.startswith((b"PAR1", b"\x93NUMPY")):
        raise InputError(
            f"{path.name} is not a .npy or Parquet file, and only those are read in chunks. "
            "Convert it, or read it whole: leave out `targets` and name the `inputs`."
        )
    return start.startswith(b"PAR1")


def _open_shards(files: list[Shard], columns: list[str] | None, what: str) -> Shards:
    streams: list[Stream] = []
    for shard in files:
        if not _is_parquet(shard.path):
            streams.append(NpyStream(shard.path))
            continue
        from deeplinear.io.streams.parquet import ParquetStream

        if not (chosen := _columns(shard, None) if columns is None else columns):
            raise InputError(
                f"{shard.path.name} has no column left for the {what}; its columns are "
                f"{first_few(_columns(shard, None))}. Check `targets`, `inputs` and `drop`."
            )
        streams.append(ParquetStream(shard, chosen))
    return Shards(streams)
