"""The part that each column of an experiment's file plays."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq

from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError, invalid
from deeplinear.io.cells.layout import PADDED_NUMBER
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.cells.selection import Assignments, Column, Condition, assignments, conditions
from deeplinear.io.cells.table import Cells
from deeplinear.io.formats.grid import NUMBER, interpret, number_text
from deeplinear.lexicon.experiments import START_NAMES, Label

PLACEHOLDER = "{generation}"
_MOST_LISTED = 24
# Values that span under this share of their period, as radians do of 360, are hardly on a circle.
_LEAST_ARC = 0.02
# Up to so many numbers may well be the labels of a designed attribute.
_MOST_LABELS = 6
_ANGLE_HEADING = re.compile(r"(?<![a-z])angle|degree|direction|orientation|rotation|\bhue")
_STEM_SAMPLE, _FEWEST_STEMS = 500, 5
# What to say when a column that must be named is not.
_REQUESTS = {
    "meaning": "Name those that make up a meaning with `meaning`, separated by commas.",
    "signal": "Name the one that holds the words with `signal`.",
    "seen": "Name the one that marks the taught meanings with `seen`.",
    "stem": "Name the one that holds the stems with `stem`.",
    "form": "Name the one that holds the forms with `form`.",
}


class LexiconColumns:
    """The rows and columns that the arguments of `read_experiment` name, without contradictions.

    Attributes:
        cells: The rows that `where` keeps.
        signals: The column of words for each generation if the table is `wide`, and else for None.
        seen: The same for the marks of what was taught.
        chain: All columns that tell lexicons apart, but for the generation.
        by: Those of `chain` that stand for conditions or speakers, and not for repeats of a design.
        teacher: The heading that tells a generation's speakers apart, and the one who teaches.
    """

    def __init__(self, cells: Cells, given: Mapping[str, Any]) -> None:
        self.meaning = cells.indices(given["meaning"])
        if not self.meaning:
            raise InputError("Name the columns of a meaning, as in `meaning='shape,colour'`.")
        self.signals = _by_generation(cells, given["signal"])
        self.seen = {} if given["seen"] is None else _by_generation(cells, given["seen"])
        self.wide = None not in self.signals
        if self.seen and self.wide == (None in self.seen):
            raise InputError(f"Write {PLACEHOLDER} in both `signal` and `seen`, or in neither.")
        self.cells = cells
        for one in conditions("where", given["where"]):
            self._keep(one)
        self.weight = None if given["weight"] is None else cells.index(given["weight"])
        teaching = assignments("teacher", given["teacher"], "who=A")
        speakers, chains = list(map(cells.index, teaching)), cells.indices(given["chain"])
        grouping = [*dict.fromkeys([*cells.indices(given["by"]), *chains, *speakers])]
        usual = [] if self.wide else cells.headed("^gen(eration)?$", grouping)
        named = usual if given["generation"] is None else [cells.index(given["generation"])]
        self.generation = next(iter(named), None)
        #: What the results call the generation; blank if the file has none.
        self.generation_name = cells.header[named[0]] if named else "generation" * self.wide
        self.chain = [place for place in grouping if place != self.generation]
        chains += cells.headed("^chain$", grouping)
        self.by = [place for place in self.chain if place in speakers or place not in chains]
        if self.wide and (named or cells.headed("^generation$", self.chain)):
            clash = "the column 'generation' cannot tell lexicons apart. Rename it"
            cure = "leave out `generation`" if named else clash
            raise InputError(f"{given['signal']!r} gives each generation a column, so {cure}.")
        if speakers and (self.generation in speakers or not self.generation_name):
            raise InputError(
                "`teacher` says whose words the next generation learned, so it needs a column of "
                "speakers beside the generations. Name their column with `generation`."
            )
        self.teacher = self._teacher(cells, teaching) if teaching else None
        self._find_scales(given["numeric"], given["circular"])
        self.used = [*self.meaning, *self.signals.values(), *self.seen.values(), *self.chain]
        self.used += [place for place in (self.generation, self.weight) if place is not None]
        if twice := [place for place in self.used if self.used.count(place) > 1]:
            raise InputError(
                f"The column {cells.header[twice[0]]!r} is given two parts, such as `meaning` and "
                "`signal`. Keep one."
            )
        if len({cells.header[place] for place in self.meaning}) < len(self.meaning):
            raise InputError("Two columns of `meaning` have the same name. Rename one.")

    def labels(self, place: int) -> list[str]:
        """A column of an attribute, of chains or of generations. No row may lack a value."""
        keys = [*self.meaning, *self.chain, self.generation]
        return self.cells.filled_labels(place, [key for key in keys if key not in (None, place)])

    def attribute(self, place: int, matters: bool, notes: list[str]) -> list[str]:
        """Each row's value of an attribute.

        Whether it is an amount `matters` if it gives distances.
        """
        cells, name = self.cells, self.cells.header[place]
        if place in self.numeric or place in self.circular:
            values, period = cells.numbers(place), self.circular.get(place)
            if period and (np.ptp(values) > 2 * period or 0 < np.ptp(values) < _LEAST_ARC * period):
                raise InputError(
                    f"{name!r} runs from {values.min():g} to {values.max():g}, but its period is "
                    f"given as {period:g}. Give `circular` in the column's units."
                )
            return [number_text(number) for number in values.tolist()]
        labels = self.labels(place)
        levels = list(dict.fromkeys(labels))
        numbers = np.array([interpret(text)[1] for text in levels])
        words = [text for text, number in zip(levels, numbers, strict=True) if np.isnan(number)]
        slip = len(words) == 1 and len(levels) > 2 and labels.count(words[0]) == 1
        if matters and (odd := words if slip else [text for text in words if text in ("?", "NA")]):
            notes.append(f"In the column {name!r}, {first_few(odd)} is read as a value of its own.")
        many = len(levels) > _MOST_LABELS and not words and not cells.text_columns([place])
        if matters and many and not self.no_amounts:
            cure = f"For amounts give `numeric='{name}'`, for angles `circular='{name}=360'`"
            # Designs and agents number their categories 0, 1, 2, ….
            counts = not (numbers % 1).any() and np.ptp(numbers) < 2 * len(levels)
            if not self.numeric and (not counts or cells.headed(_ANGLE_HEADING, [place])):
                raise InputError(
                    f"{name!r} holds {len(levels):,} different numbers, from {numbers.min():g} to "
                    f"{numbers.max():g}, so near ones may mean similar things. {cure}, and for "
                    "unordered categories `numeric='none'`."
                )
            notes.append(f"The numbers in {name!r} are taken as unordered categories. {cure}.")
        return labels

    def stem_hint(self) -> list[str]:
        """A note pointing to `inflect`, if most words hold nearly all of an attribute's value."""
        cells = self.cells
        words = cells.column(next(iter(self.signals.values())))[:_STEM_SAMPLE]
        for place in self.meaning:
            values = cells.column(place)[:_STEM_SAMPLE]
            held = {
                value
                for value, word in zip(values, words, strict=True)
                if len(value) > 1 and LCSseq.similarity(value, word) >= max(2, 2 * len(value) / 3)
            }
            if len(set(values)) >= _FEWEST_STEMS and len(held) > 0.8 * len(set(values)):
                return [
                    f"The words look like inflected forms of {cells.header[place]!r}. Here a stem "
                    "is only a label, whose letters a network cannot copy. To learn rules of "
                    "inflection, use deeplinear inflect."
                ]
        return []

    def _keep(self, one: Condition) -> None:
        if not (self.wide and folded(one.column) == "generation"):
            self.cells = self.cells.meeting([one])
            return
        import pandas as pd

        table = read_cells(pd.DataFrame({"generation": list(map(str, self.signals))}))
        kept = table.meeting([one]).column(0)
        self.signals = {label: place for label, place in self.signals.items() if str(label) in kept}

    def _teacher(self, whole: Cells, given: dict[str, object]) -> tuple[str, Label]:
        if len(given) > 1:
            raise invalid("teacher", "one column with one value, such as who=A", given)
        ((name, value),) = given.items()
        spellings = whole.meeting([Condition(name, "=", [value])]).levels(name)[1]
        if not (rows := [n for n, one in enumerate(self.cells.column(name)) if one in spellings]):
            raise InputError(f"`where` leaves out the rows of the teacher, {name} = {value}.")
        place = whole.index(name)
        return whole.header[place], chain_labels(self.labels(place))[rows[0]]

    def _find_scales(self, numeric: Any, circular: Assignments | None) -> None:
        cells = self.cells
        listed = [numeric] if isinstance(numeric, str) else numeric
        #: Whether the user has said that no attribute is an amount.
        self.no_amounts = isinstance(listed, list) and listed == ["none"] and "none" not in cells
        self.numeric = [] if self.no_amounts else cells.indices(numeric)
        self.circular: dict[int, float] = {}
        for name, period in assignments("circular", circular, "Angle=360 (COL=PERIOD)").items():
            if math.isnan(length := interpret(str(period))[1]):
                raise invalid("A period in `circular`", "a number", period)
            self.circular[cells.index(name)] = length
        if stray := cells.headings({*self.numeric, *self.circular} - set(self.meaning)):
            raise InputError(f"{stray} is declared numeric or circular, so add it to `meaning`.")


def as_label(text: str) -> Label:
    """A whole number however it is written, as in "01" or "1.0", and otherwise the text."""
    kind, value, _ = interpret(text)
    return int(value) if kind == NUMBER and value.is_integer() and abs(value) < 1e15 else text


def chain_labels(texts: Sequence[str]) -> list[Label]:
    """Whole numbers if all the texts are such, and otherwise the texts. "007" is a name."""
    labels = {one: one if PADDED_NUMBER.fullmatch(one) else as_label(one) for one in set(texts)}
    numbers = {label for label in labels.values() if isinstance(label, int)}
    return [labels[text] for text in texts] if len(numbers) == len(labels) else list(texts)


def read_headed(source: Any, names: Sequence[Column | None], options: Mapping[str, Any]) -> Cells:
    """A table of nothing but text does not show its header, but naming a column implies one."""
    cells = read_cells(source, **options)
    by_name = any(isinstance(name, str) and not name.strip().isdecimal() for name in names)
    if by_name and options.get("header") is None and len(cells.unnamed) >= len(cells.places):
        return read_cells(source, **{**options, "header": True})
    return cells


def _series(cells: Cells) -> dict[str, list[str]]:
    """Names that differ only in a last number, such as Form.0 and Form.1, by what they share."""
    series: dict[str, list[str]] = {}
    for place, name in enumerate(cells.header):
        if place not in cells.unnamed and (match := re.fullmatch(r"(.*\D)\d+", name)):
            series.setdefault(match[1], []).append(name)
    return {stem: names for stem, names in series.items() if len(names) > 1}


def pattern_hint(cells: Cells, name: str) -> str:
    """The pattern to suggest if the header numbers `name`, as in Form.0, Form.1; else nothing."""
    wanted = re.sub(r"[\W_]?\d*$", "", folded(name))
    stems = [stem for stem in _series(cells) if re.sub(r"[\W_]$", "", folded(stem)) == wanted]
    return f"For a column per generation, write '{stems[0]}{PLACEHOLDER}'." if stems else ""


def columns_needed(cells: Cells, parameters: Sequence[str]) -> InputError:
    """The error for `parameters` that name no column. It lists the columns to choose from."""
    said = [_column_list(cells), *(_REQUESTS[name] for name in parameters)]
    patterns = [stem + PLACEHOLDER for stem in _series(cells)]
    if patterns and not {"signal", "seen"}.isdisjoint(parameters):
        said.append(f"For a column per generation, give a pattern: {first_few(patterns)}.")
    return InputError(" ".join(said))


def _column_list(cells: Cells) -> str:
    """A sentence on the file's columns, in which a long series takes the room of one."""
    texts = {name: first_few([name]) for name in cells.header}
    for first, *others in _series(cells).values():
        if len(others) > 1:
            texts[first] += f" to {texts[others[-1]]}"
            texts = {name: text for name, text in texts.items() if name not in others}
    listed = list(texts.values())
    more = " and more" * (len(listed) > _MOST_LISTED)
    return f"{cells.source} has the columns {', '.join(listed[:_MOST_LISTED])}{more}."


def _by_generation(cells: Cells, name: Column) -> dict[Label | None, int]:
    if not isinstance(name, str) or PLACEHOLDER not in name:
        try:
            return {None: cells.index(name)}
        except InputError as error:
            raise InputError(f"{error} {pattern_hint(cells, str(name))}".strip()) from None
    before, _, after = map(re.escape, name.strip().partition(PLACEHOLDER))
    starts = START_NAMES if before or after else ()
    for number in ("|".join([r"\d+", *starts]), ".+"):
        pattern = re.compile(f"{before}({number}){after}", re.IGNORECASE)
        found = [(pattern.fullmatch(text), place) for place, text in enumerate(cells.header)]
        matches = [(match[1], place) for match, place in found if match]
        if any(number == ".+" or text.isdecimal() for text, _ in matches):
            texts, places = zip(*matches, strict=True)
            labels = list(map(as_label, texts))
            if len(set(labels)) < len(labels):
                raise InputError(f"Two columns fit {name!r} for one generation. Rename one.")
            return dict(zip(labels, places, strict=True))
    raise InputError(f"No column fits the pattern {name!r}. {_column_list(cells)}")
