"""Read people's judgements of items, pairs or arguments, and find their items in a table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import first_few, folded, match_names
from deeplinear.errors import InputError, invalid
from deeplinear.io.cells.reader import read_second, without_reading_advice
from deeplinear.io.cells.selection import Column, Condition, Selection, conditions
from deeplinear.io.cells.table import Cells
from deeplinear.io.formats.files import tables_in
from deeplinear.io.tables.pairs import RATER_HEADING, has_matrix_shape, rater_column, read_matrix
from deeplinear.machine import require_memory
from deeplinear.results.parts import Detail
from deeplinear.results.wording import counted

#: For each kind of judgement, the headings that its column of ratings usually has.
KINDS = {
    "similarity": r"sim|dist|related",
    "typicality": r"typical|goodness",
    "acquisition": r"acquisition|aoa",
    "induction": r"strength|probabilit|likelihood",
}
#: A correlation of fewer judgements says nothing.
FEWEST = 4

_ANY_RATING = r"mean|average|rating|score|response|judge?ment|value"
_NO_RATING = re.compile(
    r"(\b|_)(sd|std|stdev|se|sem|var|variance|n|count|rt)(\b|_)"
    r"|^(rater|participant|subject|subj|respondent|worker|pp|trial|row|index|id)"
    r"([ ._]?(id|nr|no))?$"
)
# Under these headings, small numbers mean more.
_REVERSED = re.compile(r"dist(?!inct)|dissim|atypical|(?<![a-z])rank")
_CATEGORY = re.compile(r"^(category|domain)([ ._]?(name|label))?$")
_BETWEEN_PREMISES = re.compile(r"[;,|+&]")
_EVERY_ITEM = re.compile(r"all( .*)?")

#: What was judged: an item and nothing, an item and another, or premises and a conclusion.
Case = tuple[tuple[str, ...], str]


@dataclass(frozen=True, eq=False)
class Judgements:
    """People's mean judgements within one category of one file.

    Attributes:
        source: The file, as it was given.
        category: Which part of the file; blank if it is the whole.
        names: The table's names of the items, and any general conclusions, in order.
        codes: For each judgement, places in `names`: of its item or its premises, and then of its
            other item or conclusion. −1 fills what is left.
        values: The judgements; a larger one is more similar, more typical, later or stronger.
        rows: For each of `names`, the table's row, or the rows of a general conclusion.
        general: Whether these are arguments about whole categories.
        by_rater: Each rater's own judgements, shape (raters, cases), with NaN for those not made.
    """

    source: str
    category: str
    names: Sequence[str]
    codes: Ints
    values: Floats
    rows: Mapping[str, Ints]
    general: bool = False
    by_rater: Floats | None = None

    @cached_property
    def cases(self) -> list[Case]:
        """What each judgement is of, by name."""
        names = [*self.names, ""]
        return [
            (tuple(names[code] for code in first if code >= 0), names[end])
            for *first, end in self.codes.tolist()
        ]

    @cached_property
    def items(self) -> Ints:
        """The rows of all the items concerned, in order."""
        return np.unique(np.concatenate(list(self.rows.values())))


@dataclass
class Reading:
    """The judgements of all the files, with what did not match and what was guessed.

    Attributes:
        unmatched: Each name that is no item of the table, with the nearest item, if any is near.
    """

    parts: list[Judgements] = field(default_factory=list)
    unmatched: dict[str, str | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Rated:
    """A file's rows, before they are averaged. `names` and `codes` are as in `Judgements`."""

    names: Sequence[str]
    codes: Ints
    values: Floats
    categories: Sequence[str] | None = None
    reverse: bool = False
    raters: Ints | None = None


def coded(cases: Sequence[Case]) -> tuple[list[str], Ints]:
    """The `names` and `codes` of some cases."""
    names = sorted({name for first, end in cases for name in (*first, end)} - {""})
    places = {name: place for place, name in enumerate(names)}
    width = max(len(first) for first, _ in cases)
    rows = [(*first, *[""] * (width - len(first)), end) for first, end in cases]
    return names, np.array([[places.get(name, -1) for name in row] for row in rows])


def _numbered(codes: Ints) -> tuple[Ints, Ints]:
    """The first of each distinct row, in sorted order, and each row's place among those."""
    places = np.zeros(len(codes), dtype=np.int64)
    for column in codes.T:
        keys = places * (codes.max() + 2) + column + 1
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return first, places


def read_judgements(
    sources: Any,
    kind: str,
    data: Dataset,
    *,
    rating: Selection | None = None,
    names: Selection | None = None,
    by: Column | None = None,
    reverse: bool | None = None,
    **file_options: Any,
) -> Reading:
    """Read files of one kind of judgement. `semantics.score` describes the arguments."""
    reading, chosen = Reading(), {"rating": rating, "names": names, "by": by}
    foreign: dict[str, InputError] = {}
    for label, source in _labelled(sources):
        cells, own = read_second(source, _for_judgements, **file_options), Reading()
        reading.notes += cells.notes
        thin = False
        try:
            rated = _read_rated(cells, kind, data, chosen, own.notes)
            if rated.reverse and reverse is None:
                own.notes.append(
                    f"{label} is read as distances or ranks, so its order is reversed. If larger "
                    "numbers mean more, give `reverse=False`."
                )
            sign = -1 if (rated.reverse if reverse is None else reverse) else 1
            parts = list(_parts(label, kind, _matched(rated, kind, data, own), data, sign))
            thin = all(len(part.values) < FEWEST for part in parts)
            reading.parts += _scorable(label, parts, own.notes)
        except InputError as error:
            # A folder may hold ratings of categories that the table hardly covers.
            columns = map(cells.column, range(len(cells.header)))
            if any(_found(texts, data) for texts in (cells.header, *columns)):
                if not thin:
                    raise
                reading.unmatched |= own.unmatched
            foreign[label] = error
            continue
        reading.unmatched |= own.unmatched
        reading.notes += own.notes
    if not reading.parts:
        raise next(iter(foreign.values()))
    if foreign:
        files = first_few([Path(label).name for label in foreign])
        reading.notes.append(f"Files with too few of the table's items were left out: {files}.")
    if (lacking := match_names(reading.unmatched, data.item_names)).missing:
        reading.notes.insert(0, f"Not in the table, so left out: {lacking.missing_text()}.")
    return reading


def _read_rated(cells: Cells, kind: str, data: Dataset, chosen: Any, notes: list[str]) -> _Rated:
    """The rows of a file in any layout. `chosen` has the arguments `rating`, `names` and `by`."""
    headed = kind != "induction" and _found(cells.header, data) > 2
    if (listed := any(value is not None for value in chosen.values())) and headed:
        unused = "`rating`, `names` and `by` have no effect on it"
        notes.append(f"{cells.source} has a column for each item, so {unused}.")
    if kind == "similarity" and (headed or (not listed and has_matrix_shape(cells, cells.places))):
        return _of_matrix(cells, data, headed, notes)
    return _of_raters(cells, data) if headed else _of_list(cells, kind, data, chosen, notes)


def _labelled(sources: Any) -> list[tuple[str, Any]]:
    """Each file with its name for reports. A folder stands for the files in it."""
    if isinstance(sources, Mapping):
        found = [(str(label), source) for label, source in sources.items()]
    else:
        tables = enumerate(tables_in(sources), 1)
        found = [(f"table {n}" if hasattr(one, "iloc") else str(one), one) for n, one in tables]
    if not found:
        raise invalid("against", "at least one file or DataFrame", sources)
    return list(dict(found).items())


def conditions_on(sources: Any, where: Any, **file_options: Any) -> tuple[list[Condition], ...]:
    """The conditions that name a column of the judgements, and the others."""
    if not (wanted := conditions("where", where)):
        return [], []
    cells = read_second(_labelled(sources)[0][1], _for_judgements, **file_options)
    return tuple([one for one in wanted if (one.column in cells) == own] for own in (True, False))


def _found(names: Sequence[str], data: Dataset) -> int:
    """How many distinct `names` are items."""
    return int(np.count_nonzero(match_names(set(names), data.item_names).places >= 0))


def _for_judgements(message: str) -> str:
    """A message that names only the options that reach these files, and not the table's."""
    return without_reading_advice(re.sub(r"`(sheet|variable)\b", r"`against_\1", message))


def _of_matrix(cells: Cells, data: Dataset, headed: bool, notes: list[str]) -> _Rated:
    """Similarities in any layout but a list of pairs. `headed`: its columns are named as items."""
    free = cells.places
    if headed:
        labels = cells.text_columns(free)
        item = max(labels, key=lambda column: _found(cells.column(column), data), default=None)
        spare = {*labels, *(cells.unnamed if labels else ())} - {item}
        free = [column for column in free if column not in spare]
    pairs = read_matrix(cells, free, notes, whole=not headed)
    values, names = pairs.values, pairs.names or data.item_names
    if len(names) != len(values):
        raise InputError(
            f"{cells.source} compares {len(values):,} items without naming them, and the table "
            f"has {len(names):,}. Save their names with it."
        )
    if pairs.names is None:
        notes.append(f"{cells.source} names no items, so they are taken in the table's order.")
    rows, columns = np.nonzero(~np.isnan(values))
    known, own = values[rows, columns], rows == columns
    apart = own.any() and not known[own].any() and known.min() >= 0
    named = len(free) == 1 and cells.headed(_REVERSED, free)
    reverse = bool(apart or named or cells.distances)
    return _Rated(names, np.c_[rows, columns], known, None, reverse)


def _of_raters(cells: Cells, data: Dataset) -> _Rated:
    """A row for each rater, and a column for each item."""
    if _found(cells.column(0), data) > 2:
        raise InputError(
            f"{cells.source} names items on both sides. For similarities, use `kind='similarity'`."
        )
    columns = cells.spare(*cells.headed(_NO_RATING, cells.places))
    others = {*cells.text_columns(columns), *cells.unnamed}
    columns = [c for c in columns if c not in others or _found([cells.header[c]], data)]
    rater = next(iter(cells.headed(RATER_HEADING, cells.spare(*columns))), None)
    raters = np.arange(len(cells)) if rater is None else cells.levels(rater)[0]
    rater_column(cells, raters, columns, rater)
    names, codes = coded([((cells.header[column],), "") for column in columns] * len(cells))
    values = cells.block(columns).ravel()
    return _Rated(names, codes, values, raters=np.repeat(raters, len(columns)))


def _of_list(cells: Cells, kind: str, data: Dataset, chosen: Any, notes: list[str]) -> _Rated:
    """A file with a row for each judgement, or for each rater's."""
    named = cells.indices(chosen["names"]) or _name_columns(cells, kind, data)
    if kind != "induction" and len(named) != (wanted := 2 if kind == "similarity" else 1):
        raise invalid("names", f"{counted(wanted, 'column')} for {kind}", chosen["names"])
    if kind == "induction" and len(named) < 2:
        raise invalid("names", "the columns of premises, then the conclusion", chosen["names"])
    usual = [] if kind == "acquisition" else cells.headed(_CATEGORY, cells.spare(*named))[:1]
    parting = usual if chosen["by"] is None else [cells.index(chosen["by"])]
    free = cells.spare(*named, *parting)
    rated = cells.indices(chosen["rating"]) or _rating_columns(cells, kind, free, notes)
    block = cells.block(rated)
    counts = np.count_nonzero(~np.isnan(block), axis=1)
    values = np.nansum(block, axis=1) / np.where(counts, counts, np.nan)
    if gaps := np.count_nonzero(counts == 0):
        notes.append(f"Rows of {cells.source} without a rating were left out: {gaps:,}.")
    rows, known = zip(*map(cells.column, named), strict=True), set(map(folded, data.item_names))
    if kind == "induction":
        names, codes = coded([(_premises(row[:-1], known), row[-1]) for row in rows])
    else:
        names, codes = coded([(row[:1], "".join(row[1:])) for row in rows])
    keys, categories = codes, None
    for column in parting:
        places, labels = cells.names(column)
        keys, categories = np.c_[codes, places], [labels[place] for place in places]
        cure = ". Give each row its category; merged cells lose theirs when they are saved as text."
        cells.refuse([not label and len(labels) > 1 for label in categories], column, cure)
    rater = rater_column(cells, _numbered(keys)[1], [*named, *rated, *parting])
    reverse = kind != "acquisition" and bool(cells.headed(_REVERSED, rated[:1]))
    raters = None if rater is None else cells.levels(rater)[0]
    return _Rated(names, codes, values, categories, reverse, raters)


def _name_columns(cells: Cells, kind: str, data: Dataset) -> list[int]:
    """The columns in which most items are found; for arguments, those with the usual headings."""
    columns = cells.places
    texts = cells.text_columns(columns)
    if kind == "induction":
        premises, ends = cells.headed("premise", texts), cells.headed("conclusion", texts)
        if premises and len(ends) == 1:
            return [*premises, *ends]
        if len(texts) == 2:
            return texts
        raise InputError(
            f"{cells.source} needs columns of names headed 'premises' and 'conclusion', and has "
            f"{first_few(cells.header)}. Or list others with `names`, the conclusion last."
        )
    wanted = 2 if kind == "similarity" else 1
    for candidates in (texts, columns):
        counts = {column: _found(cells.column(column), data) for column in candidates}
        best = sorted(counts, key=lambda column: -counts[column])[:wanted]
        if len(best) == wanted and all(counts[column] for column in best):
            return sorted(best)
    layout = "neither a square matrix of items nor two columns" if wanted == 2 else "no column"
    shown = texts[0] if texts else 0
    raise InputError(
        f"{cells.source} has {layout} of the table's items, such as "
        f"{first_few(data.item_names, 3)}. Its column {cells.header[shown]!r} has "
        f"{first_few(cells.column(shown), 3)}. Spell the names alike in both. "
        "For another kind of judgement, change `kind`."
    )


def _rating_columns(cells: Cells, kind: str, free: list[int], notes: list[str]) -> list[int]:
    """The one column whose heading marks it as the rating, or a column for each rater."""
    numeric = sorted(set(free) - set(cells.text_columns(free)))
    if not numeric:
        raise InputError(f"{cells.source} has no column of numbers to take as ratings.")
    likely = sorted(set(numeric) - set(cells.headed(_NO_RATING, numeric)))
    # An unnamed first column beside others is the row number that R and pandas write.
    likely = [column for column in likely if column or cells.unnamed != {0}] or likely
    found = cells.headed(KINDS[kind], likely) or cells.headed(_ANY_RATING, likely) or likely
    found = cells.headed("mean", found) or found
    if len({re.sub(r"\d+", "", folded(cells.header[column])) for column in found}) != 1:
        raise InputError(
            f"Say with `rating` which column of {cells.source} holds the ratings: "
            f"{cells.headings(numeric, 6)}. If you name several, they are averaged."
        )
    if numeric[1:]:
        what = f"the {'mean of' if found[1:] else 'column'} {cells.headings(found, 2)}"
        notes.append(Detail(f"The ratings are {what}. For others, give `rating`."))
    return found


def _premises(cells: Sequence[str], known: set[str]) -> tuple[str, ...]:
    """The names in some cells, each of which may hold a list such as "cow;seal"."""
    names = []
    for cell in cells:
        whole = folded(cell) in known
        parts = [cell] if whole else [p.strip(" []'\"") for p in _BETWEEN_PREMISES.split(cell)]
        names += [part for part in parts if part and (whole or part != "NA")]
    return tuple(names)


def _matched(rated: _Rated, kind: str, data: Dataset, reading: Reading) -> _Rated:
    """The rows whose names are all items, spelled as the table spells them."""
    starts, ends = (
        dict.fromkeys(rated.names[code] for code in np.unique(side[side >= 0]))
        for side in (rated.codes[:, :-1], rated.codes[:, -1])
    )
    spelled: dict[str, str] = {}
    # Twice, since a loose spelling is matched only where the exact one is not asked for too.
    for _ in range(2):
        match = match_names([n for n in starts | ends if n not in spelled], data.item_names)
        found = zip(match.wanted, match.places, strict=True)
        spelled |= {name: data.item_names[place] for name, place in found if place >= 0}
    if kind == "induction":
        general = [end for end in ends if end not in spelled and end not in starts]
        own = {folded(category).removesuffix("s") for category in rated.categories or ()}
        for end in general:
            whole = _EVERY_ITEM.fullmatch(folded(end)) or folded(end).removesuffix("s") in own
            if whole or _members(end, data):
                spelled[end] = end
    lacking = match_names((name for name in starts | ends if name not in spelled), data.item_names)
    reading.unmatched |= {name: lacking.nearest(name) for name in lacking.missing}
    if kind == "induction" and set(lacking.missing) - set(starts):
        reading.notes.append(
            "A conclusion about a whole category is written 'all', or is one of the table's "
            "labels. Give the columns of labels to `categories`."
        )
    names = sorted(set(spelled.values()))
    places = {name: place for place, name in enumerate(names)}
    # The last entry keeps the filling, and −2 marks a name that is no item.
    codes = np.array([*(places.get(spelled.get(n, ""), -2) for n in rated.names), -1])[rated.codes]
    first = np.sort(codes[:, :-1], axis=1)
    first[:, :-1][first[:, :-1] == first[:, 1:]] = -1
    named = (first[:, -1] >= 0) & ((codes[:, -1] >= 0) | (kind in ("typicality", "acquisition")))
    kept = np.flatnonzero(named & (codes > -2).all(axis=1) & ~np.isnan(rated.values))
    # Premises stand in order, with the filling after them.
    first = np.sort(np.where(first < 0, len(names), first), axis=1)
    codes = np.c_[np.where(first < len(names), first, -1), codes[:, -1]][kept]
    categories = rated.categories and [rated.categories[row] for row in kept.tolist()]
    if categories is None and kind == "typicality":
        categories = _table_labels([names[code] for code in codes[:, 0]], data, reading.notes)
    raters = None if rated.raters is None else rated.raters[kept]
    return _Rated(names, codes, rated.values[kept], categories, raters=raters)


def _table_labels(names: list[str], data: Dataset, notes: list[str]) -> list[str] | None:
    """The table's own finest labels, where they part a file's items into several categories."""
    if not data.categories:
        return None
    level = max(data.categories, key=lambda level: len(set(data.categories[level])))
    labels = dict(zip(data.item_names, data.categories[level], strict=True))
    found = [labels[name] for name in names]
    sizes = np.unique([labels[name] for name in set(names)], return_counts=True)[1]
    if np.count_nonzero(sizes >= FEWEST) < 2:
        return None
    notes.append(f"Typicality is scored within each of the table's labels under {level!r}.")
    return found


def _members(conclusion: str, data: Dataset) -> list[int]:
    """The rows with the label that a conclusion names, as "bird" or "all birds" does."""
    name = folded(conclusion).removeprefix("all ")
    for labels in data.categories.values():
        wanted = (name, name.removesuffix("s"))
        if rows := [row for row, label in enumerate(labels) if label and folded(label) in wanted]:
            return rows
    return []


def _parts(label: str, kind: str, rated: _Rated, data: Dataset, sign: int) -> Iterator[Judgements]:
    """The mean of each case's rows, by category; specific and general arguments are kept apart."""
    places = {name: place for place, name in reversed(list(enumerate(data.item_names)))}
    codes = np.sort(rated.codes, axis=1) if kind == "similarity" else rated.codes
    usable = (codes[:, 0] != codes[:, -1]) | (kind != "similarity")
    is_general = np.array([*(name not in places for name in rated.names), False])[codes[:, -1]]
    categories, of_row = np.unique(rated.categories or [""], return_inverse=True)
    for (number, category), general in product(enumerate(categories.tolist()), (False, True)):
        if not len(own := np.flatnonzero(usable & (of_row == number) & (is_general == general))):
            continue
        # Sorted, so that the order of a file's rows changes no interval.
        first, numbers = _numbered(codes[own])
        used = np.setdiff1d(codes[own][first], [-1])
        names = [rated.names[code] for code in used]
        listed = np.where((cases := codes[own][first]) < 0, -1, np.searchsorted(used, cases))
        rows = {name: np.array([places[name]]) for name in names if name in places}
        if general:
            # Arguments that name few of a table's items are about those alone.
            named, count = sorted(places[name] for name in rows), len(data.item_names)
            few = 2 * len(named) < count
            everyone = _members(category, data) or (named if few else range(count))
            rows |= {n: np.array(_members(n, data) or everyone) for n in names if n not in places}
        if kind == "induction":
            category = f"{category} {'general' if general else 'specific'}".strip()
        given = sign * rated.values[own]
        values, by_rater = np.bincount(numbers, given) / np.bincount(numbers), None
        if rated.raters is not None:
            raters = np.unique(rated.raters[own], return_inverse=True)[1]
            shape = raters.max() + 1, len(listed)
            require_memory(shape[0] * shape[1], "Each rater's judgements", "Average them first.")
            by_rater = np.full(shape, np.nan)
            by_rater[raters, numbers] = given
        yield Judgements(label, category, names, listed, values, rows, general, by_rater)


def _scorable(label: str, parts: list[Judgements], notes: list[str]) -> list[Judgements]:
    kept = [part for part in parts if len(part.values) >= FEWEST and np.ptp(part.values) > 0]
    if not kept:
        most = max((len(part.values) for part in parts), default=0)
        cause = "all its ratings are equal" if most >= FEWEST else f"it has {most}"
        raise InputError(
            f"Scoring needs at least {FEWEST} differing judgements of the table's items within one "
            f"category of {label}, and {cause}. Check its names and its ratings."
        )
    if dropped := [part.category for part in parts if part not in kept]:
        notes.append(
            f"These categories of {label} were left out, as they have fewer than {FEWEST} "
            f"judgements or only equal ones: {first_few(dropped)}."
        )
    counts = {len(part.rows[end]) for part in parts if part.general for _, end in part.cases}
    if sizes := " or ".join(map(str, sorted(counts))):
        notes.append(f"In {label}, a conclusion about a whole category stands for {sizes} items.")
    return kept
