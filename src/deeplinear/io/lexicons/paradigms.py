"""Read a table of stems and their inflected forms."""

import re
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import Names, first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.cells.selection import Column, Selection
from deeplinear.io.cells.table import FILL, Cells
from deeplinear.io.formats.grid import DASHES, FAILED_FORMULA
from deeplinear.io.lexicons.columns import columns_needed, read_headed
from deeplinear.io.tables.items import Items, Rules
from deeplinear.io.tables.joining import Joins
from deeplinear.lexicon.paradigms import LONGEST_WORD, Paradigms
from deeplinear.results.parts import Detail
from deeplinear.results.wording import counted

_HEADINGS = {"stem": ("stem", "lemma"), "form": ("form",)}
_LIKE_FREQUENCY = re.compile(r"freq|million|^(count|token|weight)s?$", re.IGNORECASE)
_BETWEEN_FORMS = re.compile(r"\s*/\s*|,\s+")


class NoFormsError(InputError):
    """A table has no column of stems and of forms, or no row with both."""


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
    rules = Rules(locals())
    cells, notes = _read(source, stem, form, file_options)
    if stem is None and form is None and (features := _features_column(cells)) is not None:
        stem, form = (column for column in range(3) if column != features)
        if 2 * len(cells.levels(form)[1]) <= len(cells.levels(stem)[1]):
            stem, form = form, stem
        meaning = features if meaning is None else meaning
        places = f"stems in column {stem + 1}, forms in {form + 1} and tags in {features + 1}"
        notes.append(Detail(f"Read as in UniMorph: {places}."))
    columns = _word_columns(cells, stem, form)
    attributes = cells.indices(meaning)
    if len({*columns, *attributes}) < 2 + len(attributes):
        raise InputError("`stem`, `form` and `meaning` must name different columns.")
    cells = _filled_rows(cells, columns, notes)
    stems, texts = map(cells.column, columns)
    # Headwords may have capitals where their forms have none.
    differ = sum(one.islower() != other.islower() for one, other in zip(stems, texts, strict=True))
    if differ >= 0.9 * len(stems):
        stems, texts = tuple(map(str.lower, stems)), tuple(map(str.lower, texts))
    weights = _weights(cells, stems, weight, join, rules, notes)
    labels = None if classes is None else cells.labels(classes, notes)

    variants = [_forms_in(*pair, separator) for pair in zip(stems, texts, strict=True)]
    sizes = np.array(list(map(len, variants)))
    rows = np.repeat(np.arange(len(cells)), sizes).tolist()
    if split := [text for text, size in zip(texts, sizes, strict=True) if size > 1]:
        notes.append(f"These cells are each read as several forms: {first_few(split)}.")
    meanings = {}
    for column in attributes:
        values = cells.filled_labels(column, blanks=True)
        name = "features" if column in cells.unnamed and len(attributes) == 1 else None
        meanings[name or cells.header[column]] = [values[row] for row in rows]
    return Paradigms(
        [stems[row] for row in rows],
        [one for several in variants for one in several],
        meanings,
        weights=None if weights is None else (weights / sizes)[rows],
        classes=labels and [labels[row] for row in rows],
        separator=separator,
        name=cells.name,
        notes=(*cells.notes, *notes),
    )


def _read(
    source: Any, stem: Column | None, form: Column | None, options: dict[str, Any]
) -> tuple[Cells, list[str]]:
    """The table. Where its columns go by number, its first row may well be a word."""
    cells = read_headed(source, [stem, form], options)
    guessed = options.get("delimiter") is None and cells.delimiter
    if guessed and all("\t" in text for text in cells.column(0)):
        # Features such as N;NOM;SG can hold more semicolons than the line has tabs.
        return _read(source, stem, form, options | {"delimiter": "tab"})
    given = [name for name in (stem, form) if name is not None]
    named = [name for name in given if isinstance(name, str) and not name.strip().isdecimal()]
    named += [name for name in (*_HEADINGS["stem"], *_HEADINGS["form"]) if name in cells]
    known = options.get("header") is not None or cells.typed
    if named or known or len(cells.unnamed) >= len(cells.places):
        return cells, []
    bare = read_cells(source, **{**options, "header": False})
    if not given and (features := _features_column(bare)) is not None:
        # Only a row of data has features that come again, or that look like UniMorph's.
        first, *others = bare.column(features)
        return bare if first in others or ";" in first else cells, []
    # A word above a column of numbers is surely a heading.
    if not given or cells.text_columns(cells.places) != cells.places:
        return cells, []
    first = first_few([bare.text(0, column) for column in cells.places], 2)
    note = f"The first row ({first}) is read as a word. If it is a header, give `header=True`."
    return bare, [note]


def _features_column(cells: Cells) -> int | None:
    """Which of the first three columns holds UniMorph's features, if the table may be such."""
    if len(cells.unnamed) < len(cells.places) or len(cells.header) < 3:
        return None
    for column in (2, 1, 0):
        if 2 * sum(";" in text for text in cells.column(column)) > len(cells):
            return column
    return 2 if len(cells.places) == 3 and cells.text_columns([2]) else None


def _word_columns(cells: Cells, stem: Column | None, form: Column | None) -> list[int]:
    """The columns of stems and of forms: those given, or else those with the usual headings."""
    usual = {key: next(filter(cells.__contains__, own), None) for key, own in _HEADINGS.items()}
    names = usual | {key: one for key, one in (("stem", stem), ("form", form)) if one is not None}
    try:
        places = [cells.index(name) for name in names.values() if name is not None]
        if len(places) < 2:
            raise columns_needed(cells, [key for key, name in names.items() if name is None])
    except InputError as error:
        raise NoFormsError(str(error)) from None
    return places


def _filled_rows(cells: Cells, columns: list[int], notes: list[str]) -> Cells:
    """The rows that have both a stem and a form."""
    kept = np.ones(len(cells), dtype=bool)
    for column in columns:
        words = cells.words(column)
        kept &= [bool(word and word.strip("/")) and word not in DASHES for word in words]
        too_long = [len(word or "") > 4 * LONGEST_WORD for word in words]
        cells.refuse(too_long, column, ", which is too long to be a word.")
        failed = [bool(FAILED_FORMULA.fullmatch(word or "")) for word in words]
        cells.refuse(failed, column, f", which marks a missing value. {FILL}")
    if not kept.any():
        raise NoFormsError(
            f"No row of {cells.source} has both a stem and a form. Check the columns."
        )
    if not kept.all():
        rows = np.flatnonzero(~kept).tolist()
        names = [cells.text(row, columns[0]) or cells.text(row, columns[1]) for row in rows]
        notes.append(
            f"Left out {counted(len(rows), 'row')} ({first_few(names)}) with no stem or no form. "
            "A form that equals its stem must be written out."
        )
    return cells.only(kept)


def _forms_in(stem: str, text: str, separator: str | None) -> list[str]:
    if _BETWEEN_FORMS.search(stem) or separator in ("/", ","):
        return [text]
    return [part for part in _BETWEEN_FORMS.split(text) if part] or [text]


def _weights(
    cells: Cells, stems: Names, weight: Column | None, join: Any, rules: Rules, notes: list[str]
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
    joins = Joins(cells, join, rules, weight=weight)
    places = {stem: place for place, stem in enumerate(dict.fromkeys(stems))}
    joins.add_to(items := Items(cells.name, notes, names=list(places)))
    if items.weights is None:
        return rules.read_weights(cells, joins.own["weight"][0])
    return items.weights[[places[stem] for stem in stems]]
