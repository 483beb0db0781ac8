"""Read a table of stems and their inflected forms."""

import re
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import Names, first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.numerals import FAILED_FORMULA, MISSING_NAME, is_dash
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.lexicons.columns import columns_needed
from deeplinear.io.tables.joining import divide_columns
from deeplinear.io.tables.roles import text_columns
from deeplinear.io.tables.weights import Weighting
from deeplinear.lexicon.paradigms import LONGEST_WORD, Paradigms
from deeplinear.results.parts import Detail
from deeplinear.results.wording import counted

_STEM_HEADINGS, _FORM_HEADINGS = ("stem", "lemma"), ("form",)
_LIKE_FREQUENCY = re.compile(r"freq|million|^(count|token|weight)s?$", re.IGNORECASE)
_BETWEEN_FORMS = re.compile(r"\s*/\s*|,\s+")


def read_paradigms(
    source: Any,
    *,
    stem: Column | None = None,
    form: Column | None = None,
    meaning: Selection | None = None,
    weight: Column | None = None,
    weight_log: float | str | None = None,
    weight_power: float | None = None,
    join: Any = None,
    missing: str | None = None,
    repeats: str = "keep",
    classes: Column | None = None,
    separator: str | None = None,
    **file_options: Any,
) -> Paradigms:
    """Read stems and their forms from a file or a DataFrame.

    A UniMorph file (stem, form and features, with no header) needs no column named. A row whose
    stem or form is blank, NA or a dash is left out, with a note. A cell such as "learned/learnt"
    holds two forms, which share its weight.

    Args:
        source: A path or a pandas DataFrame, with a row for each form.
        stem: The column of stems; by default the one called "stem" or "lemma".
        form: The column of forms; by default the one called "form".
        meaning: The columns that tell the cells of a paradigm apart, as a list or "A,B".
        weight: The column of how often each form occurs.
        weight_log: That column holds logarithms to this base (a number, or "e"), to be undone.
        weight_power: Raise the frequencies to this power.
        join: Files that list stems and hold the column `weight`, such as a frequency list.
        missing: The weight of a stem that they lack: "zero" or "mean". Else it is an error.
        repeats: "sum" or "mean" merges a stem's several rows in them.
        classes: The column of your own classes, such as "reg" and "irreg".
        separator: What stands between a word's symbols. By default they are its letters.
        **file_options: `sheet`, `na`, `encoding`, `delimiter`, `decimal`, `header` and `skip`.

    Returns:
        The table, with notes on what was guessed or left out.

    Examples:
        >>> import deeplinear as dl
        >>> words = dl.read_paradigms("examples/verbs.csv", form="past", weight="frequency")
        >>> words.text(words.stems[0]), words.text(words.forms[0])
        ('have', 'had')
    """
    weighting = Weighting.of(weight, weight_log, weight_power)
    cells, notes = _read(source, stem, form, file_options)
    if stem is None and form is None and (features := _features_column(cells)) is not None:
        stem, form = (column for column in range(3) if column != features)
        meaning = features if meaning is None else meaning
        places = f"stems in column {stem + 1}, forms in {form + 1} and tags in {features + 1}"
        notes.append(Detail(f"Read as in UniMorph: {places}."))
    columns = _word_columns(cells, stem, form)
    attributes = cells.indices(meaning)
    if len({*columns, *attributes}) < 2 + len(attributes):
        raise InputError("`stem`, `form` and `meaning` must name different columns.")
    cells = _filled_rows(cells, columns, notes)
    for column in (*columns, *attributes):
        _require_values(cells, column, column in attributes)
    stems, texts = _in_one_case(*(cells.column(column) for column in columns))
    weights = _weights(cells, stems, weight, weighting, join, missing, repeats, notes)
    labels = None if classes is None else cells.categories([cells.index(classes)], notes)

    variants = [_forms_in(*pair, separator) for pair in zip(stems, texts, strict=True)]
    sizes = np.array(list(map(len, variants)))
    rows = np.repeat(np.arange(len(cells)), sizes).tolist()
    if split := [text for text, size in zip(texts, sizes, strict=True) if size > 1]:
        notes.append(f"These cells are read as several forms each: {first_few(split)}.")
    meanings = {}
    for column in attributes:
        levels, spellings = cells.names(column)
        name = "features" if column in cells.unnamed and len(attributes) == 1 else None
        meanings[name or cells.header[column]] = [spellings[level] for level in levels[rows]]
    return Paradigms(
        [stems[row] for row in rows],
        [one for several in variants for one in several],
        meanings,
        weights=None if weights is None else (weights / sizes)[rows],
        classes=[own[row] for own in labels.values() for row in rows] if labels else None,
        separator=separator,
        name=cells.name,
        notes=(*cells.notes, *notes),
    )


def _read(
    source: Any,
    stem: Column | None,
    form: Column | None,
    options: dict[str, Any],
) -> tuple[Cells, list[str]]:
    """A table of nothing but text does not show its header, but the way of naming columns does."""
    cells = read_cells(source, **options)
    guessed = options.get("delimiter") is None and cells.grid.delimiter
    if guessed and all("\t" in text for text in cells.column(0)):
        # Features such as N;NOM;SG can hold more semicolons than the line has tabs.
        return _read(source, stem, form, options | {"delimiter": "tab"})
    if options.get("header") is not None or hasattr(source, "iloc"):
        return cells, []

    def again(header: bool) -> Cells:
        changed: dict[str, Any] = options | {"header": header}
        return read_cells(source, **changed)

    given = [name for name in (stem, form) if name is not None]
    has_header = len(cells.unnamed) < len(cells.places)
    if any(isinstance(name, str) and not name.strip().isdecimal() for name in given):
        return cells if has_header else again(True), []
    if not has_header or any(name in cells for name in (*_STEM_HEADINGS, *_FORM_HEADINGS)):
        return cells, []
    bare = again(False)
    if not given and (features := _features_column(bare)) is not None:
        # Only a row of data has features that come again, or that look like UniMorph's.
        first, *others = bare.column(features)
        return bare if first in others or ";" in first else cells, []
    everything = cells.places
    # A word above a column of numbers is surely a heading.
    if not given or text_columns(cells, everything) != everything:
        return cells, []
    first_row = first_few([bare.text(0, column) for column in everything], 2)
    note = f"The first row ({first_row}) is read as a word. If it is a header, use `header=True`."
    return bare, [note]


def _features_column(cells: Cells) -> int | None:
    """Which of the first three columns holds UniMorph's features, if the table may be such."""
    if len(cells.unnamed) < len(cells.places) or len(cells.header) < 3:
        return None
    for column in (2, 1, 0):
        if 2 * sum(";" in text for text in cells.column(column)) > len(cells):
            return column
    return 2 if len(cells.places) == 3 and text_columns(cells, [2]) else None


def _word_columns(cells: Cells, stem: Column | None, form: Column | None) -> list[int]:
    """The columns of stems and of forms: those given, or else those with the usual headings."""
    places = {}
    for parameter, given, usual in (("stem", stem, _STEM_HEADINGS), ("form", form, _FORM_HEADINGS)):
        name = next((one for one in usual if one in cells), None) if given is None else given
        if name is not None:
            places[parameter] = cells.index(name)
    if missing := [parameter for parameter in ("stem", "form") if parameter not in places]:
        raise columns_needed(cells, missing)
    return list(places.values())


def _filled_rows(cells: Cells, columns: list[int], notes: list[str]) -> Cells:
    """The rows that have both a stem and a form."""
    kept = np.ones(len(cells), dtype=bool)
    for column in columns:
        words = cells.words(column)
        kept &= [word is not None and not is_dash(word) and word.strip("/") != "" for word in words]
        for row, word in enumerate(words):
            if word is not None and len(word) > 4 * LONGEST_WORD:
                raise InputError(f"{cells.where(row, column)}, is too long to be a word.")
    if not kept.any():
        raise InputError(f"No row of {cells.source} has both a stem and a form. Check the columns.")
    if not kept.all():
        rows = np.flatnonzero(~kept).tolist()
        names = [cells.text(row, columns[0]) or cells.text(row, columns[1]) for row in rows]
        notes.append(
            f"Left out, for lack of a stem or a form: {counted(len(rows), 'row')} "
            f"({first_few(names)}). A form that equals its stem must be written out."
        )
    return cells.only(kept)


def _forms_in(stem: str, text: str, separator: str | None) -> list[str]:
    if _BETWEEN_FORMS.search(stem) or separator in ("/", ","):
        return [text]
    return [part for part in _BETWEEN_FORMS.split(text) if part] or [text]


def _require_values(cells: Cells, column: int, is_attribute: bool) -> None:
    for text in cells.levels(column)[1]:
        guessed = is_attribute and cells.na is None and bool(MISSING_NAME.fullmatch(text))
        if guessed or FAILED_FORMULA.fullmatch(text):
            raise InputError(
                f"{cells.where(cells.column(column).index(text), column)}, has {text!r}, which "
                "marks a missing value. Correct the cell, or delete the row."
                + " If it is a real value, name the marks of missing cells with `na`."
                * guessed
            )


def _in_one_case(stems: Names, forms: Names) -> tuple[Names, Names]:
    """In lower case, if nearly every row has capitals on one side alone, as headwords do."""
    differ = sum(one.islower() != other.islower() for one, other in zip(stems, forms, strict=True))
    if differ < 0.9 * len(stems):
        return stems, forms
    return tuple(map(str.lower, stems)), tuple(map(str.lower, forms))


def _weights(
    cells: Cells,
    stems: Names,
    weight: Column | None,
    weighting: Weighting,
    join: Any,
    missing: str | None,
    repeats: str,
    notes: list[str],
) -> Floats | None:
    if weight is None:
        if join is not None:
            raise InputError("`join` has no effect alone. Name its frequencies with `weight`.")
        if unused := next(filter(_LIKE_FREQUENCY.search, cells.header), None):
            notes.append(
                f"All forms count as equally frequent. To use the column {unused!r}, give "
                f"`weight='{unused}'`."
            )
        return None
    own, requested = divide_columns(cells, join, weight=weight)
    places = {stem: place for place, stem in enumerate(dict.fromkeys(stems))}
    joined = requested.for_items(tuple(places), missing, repeats, notes).weights(weighting)
    if joined is None:
        return weighting.read(cells, cells.index(own["weight"]))
    return joined[[places[stem] for stem in stems]]
