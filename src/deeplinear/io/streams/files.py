"""Find the inputs, targets and weights of a tall table among files, shards and columns."""

import os
from pathlib import Path
from typing import Any

from deeplinear.core.labels import by_name, first_few, labels_of
from deeplinear.errors import InputError
from deeplinear.io.cells.selection import Selection
from deeplinear.io.formats.files import Shard, as_shards, matching_paths, not_found, parquet_files
from deeplinear.io.streams.arrays import ArrayStream, NpyStream, Shards, Stream
from deeplinear.results.writing import note_read

_SUFFIXES = (".npy", ".parquet", ".pq")


def open_tall(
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
