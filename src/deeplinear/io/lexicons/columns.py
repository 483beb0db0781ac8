"""The part that each column of an experiment's file plays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError, invalid
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.conditions import Assignments, Condition, assignments, conditions
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.lexicon.experiments import START_NAMES, Label

PLACEHOLDER = "{generation}"
_GENERATION = ("generation", "gen")
_MOST_LISTED = 24
# What to say when a column that must be named is not.
_REQUESTS = {
    "meaning": "Name those that make up a meaning with `meaning`, parted by commas.",
    "signal": "Name the one that holds the words with `signal`.",
    "seen": "Name the one that marks the taught meanings with `seen`.",
    "stem": "Name the one that holds the stems with `stem`.",
    "form": "Name the one that holds the forms with `form`.",
}


@dataclass(frozen=True)
class LexiconColumns:
    """Positions of columns. `signals` and `seen` go by generation if wide, and else by None."""

    meaning: list[int]
    numeric: list[int]
    circular: dict[int, float]
    signals: dict[Label | None, int]
    seen: dict[Label | None, int]
    chain: list[int]
    generation: int | None
    weight: int | None
    #: Those of `chain` that stand for conditions or speakers, and not for repeats of a design.
    by: list[int]
    #: The column that tells a generation's speakers apart, and the value of the one who teaches.
    teacher: tuple[int, str] | None

    @property
    def wide(self) -> bool:
        """Whether each generation has a column."""
        return None not in self.signals

    @property
    def has_generations(self) -> bool:
        """Whether the file tells generations apart."""
        return self.wide or self.generation is not None

    @property
    def used(self) -> list[int]:
        """The columns that have a part."""
        single = [place for place in (self.generation, self.weight) if place is not None]
        return [*self.meaning, *self.signals.values(), *self.seen.values(), *self.chain, *single]

    def generation_name(self, cells: Cells) -> str | None:
        """What the results call the generation."""
        if self.generation is not None:
            return cells.header[self.generation]
        return "generation" if self.wide else None


def find_columns(
    cells: Cells,
    *,
    meaning: Selection,
    signal: Column,
    chain: Selection | None,
    generation: Column | None,
    by: Selection | None,
    seen: Column | None,
    weight: Column | None,
    numeric: Selection | None,
    circular: Assignments | None,
    where: Assignments | None,
    teacher: Assignments | None,
) -> tuple[Cells, LexiconColumns]:
    """The rows and columns that `read_experiment` names. Contradictions are refused."""
    attributes = cells.indices(meaning)
    if not attributes:
        raise InputError("Name the columns that make up a meaning, as in `meaning='shape,colour'`.")
    signals = _by_generation(cells, signal)
    marks = {} if seen is None else _by_generation(cells, seen)
    wide = None not in signals
    if wide and generation is not None:
        raise InputError(f"{signal!r} gives each generation a column, so leave out `generation`.")
    if marks and wide == (None in marks):
        raise InputError(f"Write {PLACEHOLDER} in both `signal` and `seen`, or in neither.")
    whole = cells
    for one in conditions("where", where):
        if wide and folded(one.column) == "generation":
            signals = _chosen_generations(signals, one)
        else:
            cells = cells.meeting([one])
    number = None if generation is None else cells.index(generation)
    chains, teaching = cells.indices(chain), _teacher(whole, cells, teacher)
    speakers = [] if teaching is None else [teaching[0]]
    grouping = dict.fromkeys([*cells.indices(by), *chains, *speakers])
    if number is None and not wide:
        named = (place for place in grouping if folded(cells.header[place]) in _GENERATION)
        number = next(named, None)
    if teaching is not None and (number == teaching[0] or (number is None and not wide)):
        raise InputError(
            "`teacher` says whose words the next generation learned, so it needs a column of "
            "speakers beside the generations. Name their column with `generation`."
        )
    named_chain = [place for place in grouping if folded(cells.header[place]) == "chain"]
    columns = LexiconColumns(
        meaning=attributes,
        numeric=cells.indices(numeric),
        circular=_periods(cells, circular),
        signals=signals,
        seen=marks,
        chain=[place for place in grouping if place != number],
        generation=number,
        weight=None if weight is None else cells.index(weight),
        by=[
            place
            for place in grouping
            if place in speakers or place not in (*chains, *named_chain, number)
        ],
        teacher=teaching,
    )
    if wide and any(cells.header[place] == "generation" for place in columns.chain):
        raise InputError(
            f"{signal!r} gives each generation a column, so the column 'generation' cannot tell "
            "lexicons apart. Rename it."
        )
    for place in (*columns.numeric, *columns.circular):
        if place not in attributes:
            name = cells.header[place]
            raise InputError(f"{name!r} is declared numeric or circular, so add it to `meaning`.")
    used = columns.used
    for place in used:
        if used.count(place) > 1:
            raise InputError(f"The column {cells.header[place]!r} is given two parts. Keep one.")
    if len({cells.header[place] for place in attributes}) < len(attributes):
        raise InputError("Two columns of `meaning` have the same name. Rename one.")
    return cells, columns


def chain_labels(texts: Sequence[str]) -> list[Label]:
    """Whole numbers if all the texts are such, and otherwise the texts. "007" is a name."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,14}", text, re.ASCII) for text in set(texts)):
        return list(map(int, texts))
    return list(texts)


def generation_label(text: str) -> Label:
    """A whole number however it is padded, as in "01" or "1.0", and otherwise the text."""
    return int(text.partition(".")[0]) if re.fullmatch(r"-?\d{1,15}(\.0*)?", text) else text


def pattern_hint(cells: Cells, name: str) -> str:
    """The pattern to suggest if the header numbers `name`, as in Form.0, Form.1; else nothing."""
    stem = re.escape(re.sub(r"[\W_]?\d+$", "", name.strip()))
    found = [re.fullmatch(rf"({stem}[\W_]?)\d+", text, re.IGNORECASE) for text in cells.header]
    stems = [match[1] for match in found if match]
    if not stem or len(stems) < 2:
        return ""
    return f"For a column per generation, write '{stems[0]}{PLACEHOLDER}'."


def columns_needed(cells: Cells, parameters: Sequence[str]) -> InputError:
    """The error for `parameters` that name no column. It lists the columns to choose from."""
    said = [_column_list(cells), *(_REQUESTS[name] for name in parameters)]
    patterns = [stem + PLACEHOLDER for stem in _series(cells)]
    if patterns and not {"signal", "seen"}.isdisjoint(parameters):
        said.append(f"For a column per generation, give a pattern: {first_few(patterns)}.")
    return InputError(" ".join(said))


def _series(cells: Cells) -> dict[str, list[str]]:
    """Names that differ only in a last number, such as Form.0 and Form.1, by what they share."""
    series: dict[str, list[str]] = {}
    for place, name in enumerate(cells.header):
        if place not in cells.unnamed and (match := re.fullmatch(r"(.*\D)\d+", name)):
            series.setdefault(match[1], []).append(name)
    return {stem: names for stem, names in series.items() if len(names) > 1}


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


def _periods(cells: Cells, circular: Assignments | None) -> dict[int, float]:
    periods = {}
    for name, period in assignments("circular", circular, "Angle=360 (COL=PERIOD)").items():
        place = cells.index(name)
        try:
            periods[place] = float(str(period))
        except ValueError:
            raise invalid("A period in `circular`", "a number", period) from None
    return periods


def _teacher(whole: Cells, cells: Cells, teacher: Assignments | None) -> tuple[int, str] | None:
    given = assignments("teacher", teacher, "who=A")
    if not given:
        return None
    if len(given) > 1:
        raise invalid("teacher", "one column with one value, such as who=A", teacher)
    ((name, value),) = given.items()
    spellings = whole.meeting([Condition(name, "=", [value])]).levels(name)[1]
    if not (kept := [one for one in cells.levels(name)[1] if one in spellings]):
        raise InputError(f"`where` leaves out the rows of the teacher, {name} = {value}.")
    return cells.index(name), kept[0]


def _chosen_generations(
    signals: dict[Label | None, int], one: Condition
) -> dict[Label | None, int]:
    """The columns of a wide table whose generations meet a condition."""
    import pandas as pd

    table = read_cells(pd.DataFrame({"generation": list(map(str, signals))}))
    kept = table.meeting([one]).column(0)
    return {label: place for label, place in signals.items() if str(label) in kept}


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
            labels = list(map(generation_label, texts))
            if len(set(labels)) < len(labels):
                raise InputError(f"Two columns fit {name!r} for one generation. Rename one.")
            return dict(zip(labels, places, strict=True))
    raise InputError(f"No column fits the pattern {name!r}. {_column_list(cells)}")
