"""Users' arrays and DataFrames as checked matrices, paired by name and never by position."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.errors import InputError, invalid, unknown_name

Names = tuple[str, ...]
Columns = Sequence[int] | Sequence[str] | Ints | slice

# Covariances square the entries, and deep learning times raise those to further powers.
LARGEST_ENTRY = 1e60


@dataclass(frozen=True)
class Labelled:
    """A matrix, with the row and column names that came with it, if any."""

    values: Floats
    rows: Names | None
    columns: Names | None


def as_table(table: Any, what: str) -> Labelled:
    """Copy an array or DataFrame; a vector becomes one column. Text and gaps are errors."""
    table = as_pandas(table)
    if hasattr(table, "to_frame"):
        table = table.to_frame()
    if hasattr(table, "toarray"):
        table = table.toarray()
    rows, columns = (axis_names(table, axis) for axis in ("index", "columns"))
    try:
        cells = np.ma.filled(table, np.nan) if np.ma.isMaskedArray(table) else np.asarray(table)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be a table of numbers with rows of one length.") from error
    if cells.ndim == 1:
        cells = cells[:, None]
    if cells.ndim != 2:
        raise invalid(f"The shape of {what}", "(rows, columns)", cells.shape)
    if not cells.size:
        raise InputError(f"{what} is empty (shape {cells.shape}). Give a row for each item.")
    if cells.dtype.kind not in "biufOUS":
        raise invalid(f"The type of {what}", "real numbers", str(cells.dtype))
    try:
        values = np.array(cells, dtype=np.float64, order="C")
    except (ValueError, TypeError):
        values = np.vectorize(_number_or_nan, otypes=[np.float64])(cells)
    if not (values.min() >= -LARGEST_ENTRY and values.max() <= LARGEST_ENTRY):
        row, column = map(int, np.argwhere(~(np.abs(values) <= LARGEST_ENTRY))[0])
        raise InputError(
            f"{what} has {str(cells[row, column])!r} in row {rows[row] if rows else row!r}, "
            f"column {columns[column] if columns else column!r}, where a finite number (below "
            f"{LARGEST_ENTRY:g}) is needed. Fill the cell, or drop the row or column."
        )
    return Labelled(frozen(values), rows, columns)


def axis_names(table: Any, axis: str) -> Names | None:
    """The labels along a DataFrame's "index" or "columns", if they name anything."""
    labels = getattr(table, axis, None)
    if labels is None or callable(labels):
        return None
    # A DataFrame's default 0, 1, 2, … names nothing.
    if type(labels).__name__ == "RangeIndex" and labels.start == 0 and labels.step == 1:
        return None
    return tuple(map(str, labels))


def _number_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (ValueError, TypeError):
        return np.nan


def item_weights(weights: Any, count: int) -> Floats:
    """Item frequencies as shares that sum to 1; equal shares for None."""
    if weights is None:
        return np.full(count, 1 / count)
    values = as_table(weights, "weights").values
    if values.shape != (count, 1):
        raise invalid("The number of weights", f"{count}, one for each item", values.size)
    if values.min() < 0 or not values.any():
        raise invalid("weights", "0 or more, and not all 0", float(values.min()))
    return np.asarray(values[:, 0] / values.sum())


def as_names(names: Sequence[object] | None, count: int, parameter: str, stem: str) -> Names:
    """`count` names as text; without any, `stem` followed by 0, 1, …."""
    if names is None:
        return tuple(f"{stem}{index}" for index in range(count))
    if len(names) != count:
        raise invalid(f"The length of {parameter}", str(count), len(names))
    return tuple(map(str, names))


def position(names: Names, name: str | int, kind: str) -> int:
    """Where `name` first stands in `names`. Letter case counts only where it tells names apart."""
    if not isinstance(name, str):
        if not 0 <= name < len(names):
            raise invalid(f"The {kind} number", f"from 0 to {len(names) - 1}", name)
        return int(name)
    if name in names:
        return names.index(name)
    alike = {known for known in names if known.casefold() == name.strip().casefold()}
    if len(alike) != 1:
        raise unknown_name(kind, name, names)
    return names.index(alike.pop())


def is_mask(chosen: Any) -> bool:
    """Whether `chosen` holds True or False for each thing, and not names or numbers."""
    return np.ndim(chosen) == 1 and np.asarray(chosen).dtype.kind == "b"


def marked(mask: Any, names: Names, parameter: str, kind: str) -> Ints:
    """The places among `names` that a mask marks. One with labels is matched by name."""
    mask = np.asarray(by_name(mask, names, parameter, kind))
    if len(mask) != len(names):
        raise invalid("The length of a mask", str(len(names)), len(mask))
    return np.flatnonzero(mask)


def as_blocks(blocks: Mapping[str, Columns] | None, names: Names, kind: str) -> dict[str, Ints]:
    """Named blocks as arrays of column numbers."""
    result = {}
    for block, columns in (blocks or {}).items():
        if isinstance(columns, slice):
            indices = np.arange(len(names))[columns]
        elif is_mask(columns):
            indices = marked(columns, names, str(block), kind)
        else:
            listed: Any = [columns] if isinstance(columns, str) else columns
            indices = np.array([position(names, one, kind) for one in listed], dtype=np.int64)
        result[str(block)] = frozen(indices)
    return result


_LONGEST_SHOWN = 50
_LEAST_LIKENESS = 55


def folded(name: str) -> str:
    """`name` without the differences that people overlook: case, spacing, Unicode form."""
    if not name.isascii():
        # Under an ASCII locale, a flag's accents arrive as undecoded bytes.
        with suppress(UnicodeError):
            name = name.encode(errors="surrogateescape").decode()
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def first_few(names: Sequence[str], most: int = 4) -> str:
    """The first few `names`, quoted, for a message."""
    return ", ".join(map(_quoted, names[:most])) + _and_more(len(names) - most)


def _quoted(name: str) -> str:
    return repr(name if len(name) <= _LONGEST_SHOWN else name[: _LONGEST_SHOWN - 1] + "…")


def _and_more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""


@dataclass(frozen=True, eq=False)
class Match:
    """Where each wanted name stands among those offered.

    Attributes:
        places: For each wanted name, its first place in `offered`, or -1.
    """

    wanted: Names
    offered: Names
    places: Ints

    @property
    def missing(self) -> Names:
        """The wanted names that were not offered, each once."""
        return tuple(dict.fromkeys(self.wanted[row] for row in np.flatnonzero(self.places < 0)))

    @property
    def unused(self) -> Names:
        """The offered names that were not wanted, each once."""
        used = {self.offered[place] for place in self.places[self.places >= 0]}
        return tuple(name for name in dict.fromkeys(self.offered) if name not in used)

    def nearest(self, name: str) -> str | None:
        """The unused name that is most like `name`, if any is close."""
        from rapidfuzz import fuzz, process

        found = process.extractOne(
            name, self.unused, scorer=fuzz.ratio, processor=folded, score_cutoff=_LEAST_LIKENESS
        )
        return found[0] if found else None

    def missing_text(self, most: int = 6) -> str:
        """The missing names for a message, as in "'robbin' (nearest: 'robin'), 'wug'"."""
        shown = [
            _quoted(name) + (f" (nearest: {_quoted(near)})" if (near := self.nearest(name)) else "")
            for name in self.missing[:most]
        ]
        return ", ".join(shown) + _and_more(len(self.missing) - most)


def match_names(wanted: Iterable[object], offered: Iterable[object]) -> Match:
    """Find each wanted name among those offered.

    Case, spacing and Unicode form count only where they tell names apart. So do the "_" and "."
    that programs write for a space.
    """
    asked, known = tuple(map(str, wanted)), tuple(map(str, offered))
    places: dict[str, int] = {}
    for place, name in enumerate(known):
        places.setdefault(name, place)
    if lacking := set(asked) - set(places):
        spare = _by_loose_spelling(set(places) - set(asked))
        for spelling, names in _by_loose_spelling(lacking).items():
            for name in names:
                alike = spare.get(spelling, [])
                if alike[1:]:
                    alike = [one for one in alike if _capitals(one) == _capitals(name)]
                if len(alike) == 1:
                    places[name] = places[alike[0]]
    return Match(asked, known, np.array([places.get(name, -1) for name in asked], dtype=np.int64))


def _capitals(name: str) -> list[bool]:
    return [letter.isupper() for letter in name if letter.isalpha()]


def _by_loose_spelling(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        # In 1.5 or .5 the point is no space.
        signs = "_." if any(map(str.isalpha, name)) else ""
        loose = folded(name.translate(dict.fromkeys(map(ord, signs), " ")))
        groups.setdefault(loose, []).append(name)
    return groups


def as_pandas(value: Any) -> Any:
    """A DataArray as a Series or DataFrame; anything else as it is."""
    return value.to_pandas() if hasattr(value, "dims") and value.ndim in (1, 2) else value


def labels_of(value: Any, axis: str = "index") -> Names | None:
    """The labels along an axis of a Series, DataFrame or DataArray; None for a plain array."""
    labels = _axis(as_pandas(value), axis)
    return None if labels is None else tuple(map(str, labels))


def _axis(value: Any, axis: str) -> Any:
    return getattr(value, axis, None) if hasattr(value, "iloc") else None


def by_name(
    value: Any,
    names: Sequence[str],
    parameter: str,
    kind: str = "item",
    *,
    axis: str = "index",
    aliases: Iterable[Sequence[str]] = (),
) -> Any:
    """An argument put in the order of `names`, if it has labels; else the argument as it is.

    Series, DataFrames, DataArrays and dictionaries have labels. Labels beyond `names` are passed
    over. Row numbers in rising order, as pandas gives by default, name nothing; and where `names`
    themselves are only placeholders, position is all there is to go by.

    Args:
        value: The user's argument.
        names: The names in the order wanted.
        parameter: The argument's name, for the error.
        kind: What `names` are names of, for the error.
        axis: "index" to order the rows, or "columns".
        aliases: Other names for the same things, such as the index of the table they came from.

    Raises:
        InputError: Some names have no label, or a label repeats.
    """
    value = as_pandas(value)
    labels = list(value) if isinstance(value, Mapping) else _axis(value, axis)
    if labels is None or not len(names):
        return value
    order = _order(labels, [names, *aliases], parameter, kind)
    if not isinstance(value, Mapping):
        return value if order is None else value.take(order, axis=axis)
    entries = list(value.values())
    return entries if order is None else [entries[place] for place in order]


def _order(labels: Any, namings: list[Sequence[str]], parameter: str, kind: str) -> Ints | None:
    """The place of each name among `labels`; None if they are to be taken as they stand."""
    texts = tuple(map(str, labels))
    if any(texts == tuple(names) for names in namings):
        return None
    matches = [match_names(names, texts) for names in namings]
    best = min(matches, key=lambda match: np.count_nonzero(match.places < 0))
    if not best.missing:
        used, seen = {texts[place] for place in best.places}, set()
        for text in texts:
            if text in used and text in seen:
                raise InputError(f"`{parameter}` has the {kind} {text!r} twice. Keep one of them.")
            seen.add(text)
        return best.places
    # An index may be pandas' 0, 1, 2, …, or what filtering has left of that.
    is_index = not isinstance(labels, list)
    counts = is_index and labels.dtype.kind in "iu" and labels.name is None
    counts = counts and labels.is_monotonic_increasing
    if counts and texts[-1:] == (str(len(texts) - 1),):
        return None
    unnamed = is_index and all(map(are_placeholders, namings))
    if (counts or unnamed) and (best.places < 0).all():
        return None
    raise InputError(
        f"`{parameter}` is matched by name, and lacks the {kind}{'s' * (len(best.missing) > 1)} "
        f"{best.missing_text()}; its labels are {first_few(texts)}. Correct the labels, or give "
        "a plain array to pair by position."
    )


def in_items_order(
    inputs: Any, targets: Any, item_names: Any, weights: Any, categories: Any, notes: list[str]
) -> tuple[Any, Any, Any, Any]:
    """The other arguments of `Dataset`, each in the order of the targets' rows if it has labels."""
    if hasattr(categories, "to_frame"):
        categories = {"category" if categories.name is None else categories.name: categories}
    levels = {} if categories is None else dict(categories.items())
    index = _index_of_items(targets, inputs, item_names)
    if hasattr(item_names, "iloc"):
        item_names = by_name(item_names, index, "item_names")
    namings = [index] if item_names is None else [tuple(map(str, item_names)), index]

    def ordered(value: Any, parameter: str) -> Any:
        labels = labels_of(value) or ()
        if all(map(are_placeholders, namings)) and not all(map(str.isdecimal, labels)):
            notes.append(f"The items have no names to match, so `{parameter}` went by position.")
        return by_name(value, namings[0], parameter, aliases=namings[1:])

    return (
        ordered(inputs, "inputs"),
        item_names,
        ordered(weights, "weights"),
        {level: ordered(labels, "categories") for level, labels in levels.items()},
    )


def _index_of_items(targets: Any, *others: Any) -> Names:
    """The targets' index; or, if that names nothing, the first of the others' that does."""
    own = labels_of(targets)
    if own is None or are_placeholders(own):
        for labels in filter(None, map(labels_of, others)):
            if own is None or not all(map(str.isdecimal, labels)):
                return labels
    return own or as_names(None, _row_count(targets), "", "item")


def _row_count(table: Any) -> int:
    """0 for what is no table, which is refused later with a better message."""
    if hasattr(table, "shape"):
        return int(next(iter(table.shape), 0))
    return len(table) if isinstance(table, Sized) else 0


def are_placeholders(names: Sequence[str]) -> bool:
    """Whether these only number things that were given no names, as in item0, item1, …."""
    stem = names[0][:-1] if len(names) else ""
    return stem in ("", "item", "x", "y") and all(
        name == f"{stem}{number}" for number, name in enumerate(names)
    )


def told_apart(names: Sequence[str]) -> list[str]:
    """`names`, with " (2)", " (3)", … after each repeat."""
    taken, counts, result = set(names), Counter[str](), []
    for name in names:
        counts[name] += 1
        if counts[name] > 1:
            while f"{name} ({counts[name]})" in taken:
                counts[name] += 1
            name = f"{name} ({counts[name]})"
            taken.add(name)
        result.append(name)
    return result


Named = str | Iterable[str]


def places(names: Sequence[str], wanted: Named | None, kind: str) -> Ints:
    """Where the `wanted` names stand, all of them for None. A repeated name gives every place."""
    if wanted is None:
        return np.arange(len(names))
    known = tuple(names)
    found = dict.fromkeys(known[position(known, str(name), kind)] for name in as_list(wanted))
    if not found:
        raise invalid(f"The list of {kind}s", "at least one name", [])
    labels = np.array(known, dtype=object)
    return np.concatenate([np.flatnonzero(labels == name) for name in found])


def place(names: Sequence[str], wanted: str | int, kind: str) -> int:
    """The one place that a name or a number stands for. A repeated name is an error."""
    if isinstance(wanted, int | np.integer):
        return position(tuple(names), int(wanted), kind)
    if not isinstance(wanted, str):
        raise invalid(kind, "one name or number", wanted)
    found = places(names, wanted, kind).tolist()
    if len(found) > 1:
        raise InputError(
            f"{wanted!r} names {len(found)} {kind}s. Give the number of one, counting from 0: "
            f"{', '.join(map(str, found[:8]))}{', …' if len(found) > 8 else ''}."
        )
    return int(found[0])


def name_order(names: Sequence[str], related: Callable[[Floats], Floats]) -> Ints:
    """The places of `names`, sorted by name, and those of one name by how they relate to the rest.

    `related` multiplies a vector by some items × items matrix that no shuffle changes.
    """
    ranks = np.unique(np.array(names, dtype=object), return_inverse=True)[1]
    marks = related(np.sqrt(2.0 + ranks))
    return np.asarray(np.lexsort((np.round(marks / (np.abs(marks).max() or 1.0), 9), ranks)))


def ranked(values: Floats, *tie_breakers: Sequence[str] | np.ndarray) -> Ints:
    """Places from the largest value down. Values equal to rounding go by name."""
    scale = np.abs(values[np.isfinite(values)]).max(initial=0.0) or 1.0
    keys = [np.unique(np.array(names, dtype=str), return_inverse=True)[1] for names in tie_breakers]
    return np.asarray(np.lexsort(np.vstack([*keys[::-1], -np.round(values / scale, 9)])))


def as_list(value: Any) -> list[Any]:
    """A list, from one value too: that is how a list of one arrives from the command line."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
