"""Read lexicons and whole experiments, long or wide."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.conditions import Assignments
from deeplinear.io.cells.numerals import FAILED_FORMULA, MISSING_NAME, number_text
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.lexicons import notes as noting
from deeplinear.io.lexicons.columns import (
    LexiconColumns,
    chain_labels,
    columns_needed,
    find_columns,
    generation_label,
)
from deeplinear.io.lexicons.distances import DistanceTable, read_distances
from deeplinear.io.lexicons.messages import read_messages
from deeplinear.io.lexicons.stem_hint import stem_hint
from deeplinear.io.lexicons.trials import (
    RULES,
    Trials,
    chosen_answer,
    repeated_meaning,
    trial_note,
    trials_by_meaning,
)
from deeplinear.lexicon.experiments import Experiment, Label, chain_name, natural_order
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import Meanings

# Lower-case "na", "nan" and "null" are left out, since they are likely words.
_GAP_WORDS = {"N/A", "n/a", "<NA>", "NaN", "NULL", "None", "?", "-", "–", "—", "."}
# Values that span under this share of their period, as radians do of 360, are hardly on a circle.
_LEAST_ARC = 0.02
# The rows of each lexicon, by chain and generation.
_Groups = dict[tuple[Label, ...], dict[Label, list[int]]]


def read_experiment(
    source: Any,
    *,
    meaning: Selection,
    signal: Column,
    chain: Selection | None = None,
    generation: Column | None = None,
    by: Selection | None = None,
    seen: Column | None = None,
    weight: Column | None = None,
    numeric: Selection | None = None,
    circular: Assignments | None = None,
    separator: str | None = None,
    end: str | int | None = None,
    where: Assignments | None = None,
    teacher: Assignments | None = None,
    answers: str | None = None,
    distances: Any = None,
    **file_options: Any,
) -> Experiment:
    """Read lexicons by chain and generation, from a file or a DataFrame.

    A long table has a row for each chain, generation and meaning. A wide one has a column for each
    generation, named by a pattern such as `signal="Form.{generation}"`. An empty cell or upper-case
    NA is a missing answer, unless `na` names other marks.

    Args:
        source: A path or a pandas DataFrame. A folder or pattern is stacked, with a column "file".
        meaning: The columns of attributes, as a list or "A,B".
        signal: The column of words, or a pattern.
        chain: The column that names the chain.
        generation: In a long table, the column that numbers the generation.
        by: Further columns that tell lexicons apart, such as a condition or a participant. Means
            are never taken across them. One called "generation" or "gen" is taken for the
            generation, and one called "chain" for the chain.
        seen: The column, or pattern, that marks the meanings which a generation was taught.
        weight: The column of how often each meaning occurs.
        numeric: Attributes whose values lie on a line.
        circular: Attributes whose values lie on a circle, each with its period.
        separator: What stands between a word's symbols. By default they are its graphemes, or
            its numbers if every word is a list of integers.
        end: The symbol that ends a message. It is cut off, with all that follows it.
        where: Keep only these rows, as in {"chain": [1, 2]} or "generation>0".
        teacher: Where a generation has several speakers, the one whose words the next generation
            learned, such as {"who": "A"}.
        answers: Where a lexicon answers a meaning several times: "last" (in the file's order),
            "commonest", or "all" to measure them as variants.
        distances: A file or DataFrame of your own distances between meanings. Its rows and columns
            are named by the meanings' values, as in "circle red". Of `file_options`, only
            `encoding` and `decimal` apply to it.
        **file_options: `sheet`, `na`, `encoding`, `delimiter`, `decimal`, `header` and `skip`.

    Returns:
        The lexicons, with `notes` on what was guessed or left out.

    Examples:
        >>> import deeplinear as dl
        >>> dl.read_experiment(
        ...     "examples/simulated_experiment.csv",
        ...     meaning="shape,colour,motion",
        ...     signal="word",
        ...     chain="chain",
        ...     generation="generation",
        ... )
        Experiment('simulated_experiment', 4 chains, 24 lexicons)
    """
    rule = None if answers is None else one_of("answers", answers, RULES)
    cells = _with_header(source, signal, file_options)
    cells, columns = find_columns(
        cells, meaning=meaning, signal=signal, chain=chain, generation=generation, by=by, seen=seen,
        weight=weight, numeric=numeric, circular=circular, where=where, teacher=teacher,
    )  # fmt: skip
    table = None if distances is None else read_distances(distances, file_options)
    maker = _LexiconMaker(cells, columns, separator, end, rule, table)
    chains = {
        labels: {number: maker.lexicon(labels, number, rows) for number, rows in groups.items()}
        for labels, groups in _groups(cells, columns).items()
    }
    lexicons = [lexicon for one in chains.values() for lexicon in one.values()]
    if not any(lexicon.spoken for lexicon in lexicons):
        raise InputError(f"{cells.source} has no words in that column. Check `signal`.")
    experiment = Experiment(
        chains,
        tuple(cells.header[place] for place in columns.chain),
        columns.generation_name(cells),
        cells.name,
        by_columns=tuple(cells.header[place] for place in columns.by),
        teacher=_teacher(cells, columns),
    )
    notes = (
        *cells.notes,
        *noting.layout_notes(cells, columns, own_distances=table is not None),
        *stem_hint(cells, columns),
        *noting.parent_notes(experiment),
        *maker.notes(),
        *noting.word_notes(lexicons, cells.na),
    )
    return replace(experiment, notes=notes)


def read_lexicon(source: Any, *, meaning: Selection, signal: Column, **options: Any) -> Lexicon:
    """Read one lexicon, with the options of `read_experiment`.

    From a file with several, `where` picks one. Otherwise it is the first generation of the first
    chain, with a note.

    Args:
        source: A path or a pandas DataFrame.
        meaning: The columns of attributes, as a list or "A,B".
        signal: The column of words, or a pattern.
        **options: Further arguments of `read_experiment`.

    Returns:
        The lexicon, with the reader's `notes`.

    Examples:
        >>> import deeplinear as dl
        >>> dl.read_lexicon(
        ...     "examples/simulated_experiment.csv",
        ...     meaning="shape,colour,motion",
        ...     signal="word",
        ...     where={"chain": 1, "generation": 0},
        ... )
        Lexicon('simulated_experiment', 27 meanings, 27 words)
    """
    experiment = read_experiment(source, meaning=meaning, signal=signal, **options)
    first, notes = experiment.lexicon(), list(experiment.notes)
    if len(experiment) > 1:
        labels = next(iter(experiment))[0]
        picks = ",".join(f"{column}={label}" for column, label in labels.items())
        notes.append(
            f"Of {len(experiment):,} lexicons the first is used, as with `where='{picks}'`."
        )
    lexicon = copy.copy(first)
    lexicon.name, lexicon.notes = experiment.name, tuple(notes)
    return lexicon


def unnamed_columns(source: Any, parameters: Sequence[str], **file_options: Any) -> InputError:
    """The error for `parameters` of `read_experiment` that are missing, with the file's columns."""
    return columns_needed(_with_header(source, "signal", file_options), parameters)


class _LexiconMaker:
    """Makes the lexicon of any group of a file's rows."""

    def __init__(
        self,
        cells: Cells,
        columns: LexiconColumns,
        separator: str | None,
        end: str | int | None,
        rule: str | None,
        distances: DistanceTable | None,
    ) -> None:
        self._cells, self._columns, self._rule, self._distances = cells, columns, rule, distances
        values = [_attribute(cells, place, columns) for place in columns.meaning]
        self._meanings = list(zip(*values, strict=True))
        self._words = {key: _words(cells, place) for key, place in columns.signals.items()}
        self._messages = read_messages(itertools.chain(*self._words.values()), separator, end)
        self._taught = {key: cells.flags(place) for key, place in columns.seen.items()}
        self._weights = None if columns.weight is None else cells.numbers(columns.weight)
        # Lexicons with the same meanings share them, and so their distances.
        self._known: dict[tuple[tuple[str, ...], ...], Meanings] = {}
        self._made: list[Trials] = []

    def lexicon(self, labels: tuple[Label, ...], generation: Label, rows: list[int]) -> Lexicon:
        """The lexicon in `rows`, which are those of one chain and generation."""
        trials = trials_by_meaning(rows, self._meanings)
        if self._rule is None and len(trials) < len(rows):
            raise repeated_meaning(self._cells, self._columns, trials)
        self._made.append(trials)
        key = generation if self._columns.wide else None
        words, taught, weights = self._words[key], self._taught.get(key), self._weights
        answers = [
            [self._messages.texts[word] for row in own if (word := words[row]) is not None]
            for own in trials.values()
        ]
        parts = [self._cells.name, *labels]
        parts += [f"generation {generation}"] * self._columns.has_generations
        return Lexicon(
            self._meanings_of(tuple(trials)),
            [chosen_answer(own, self._rule) for own in answers],
            separator=self._messages.separator,
            taught=None if taught is None else [any(taught[own]) for own in trials.values()],
            weights=None if weights is None else weights[[own[-1] for own in trials.values()]],
            variants=answers if self._rule == "all" else None,
            name=chain_name(tuple(parts)),
        )

    def notes(self) -> Iterator[str]:
        """How the words of the lexicons made so far were read."""
        if self._rule is not None:
            yield trial_note(self._cells, self._columns, self._made, self._rule)
        yield from self._messages.notes

    def _meanings_of(self, rows: tuple[tuple[str, ...], ...]) -> Meanings:
        if rows not in self._known:
            header, columns = self._cells.header, self._columns
            names = [header[place] for place in columns.meaning]
            self._known[rows] = Meanings(
                dict(zip(names, zip(*rows, strict=True), strict=True)),
                [header[place] for place in columns.numeric],
                {header[place]: period for place, period in columns.circular.items()},
                None if self._distances is None else self._distances.among(rows),
            )
        return self._known[rows]


def _with_header(source: Any, signal: Column, options: dict[str, Any]) -> Cells:
    """A table of nothing but text does not show its header, but naming a column implies one."""
    if options.get("header") is None and isinstance(signal, str) and not signal.strip().isdecimal():
        cells = read_cells(source, **options)
        if len(cells.unnamed) < len(cells.places):
            return cells
        options = options | {"header": True}
    return read_cells(source, **options)


def _words(cells: Cells, place: int) -> tuple[str | None, ...]:
    """A column of words, with None for whatever programs and people write for a missing one."""
    words = cells.words(place)
    distinct = set(filter(None, words))
    if several := next((word for word in distinct if word.startswith('{"')), None):
        raise InputError(
            f"{cells.where(words.index(several), place)}, holds several answers: {several[:60]}. "
            "Give the one that is the word a column of its own."
        )
    gaps = set(filter(FAILED_FORMULA.fullmatch, distinct))
    if cells.na is None:
        # A sign that occurs in longer words is a symbol of the language.
        signs = set("".join(word for word in distinct if word[1:] and word not in _GAP_WORDS))
        gaps |= (distinct & _GAP_WORDS) - signs
    return tuple(None if word in gaps else word for word in words)


def _attribute(cells: Cells, place: int, columns: LexiconColumns) -> list[str]:
    if place not in columns.numeric and place not in columns.circular:
        return _filled(cells, place, columns)
    values, period = cells.numbers(place), columns.circular.get(place)
    if period and (np.ptp(values) > 2 * period or 0 < np.ptp(values) < _LEAST_ARC * period):
        raise InputError(
            f"{cells.header[place]!r} runs from {values.min():g} to {values.max():g}, but its "
            f"period is given as {period:g}. Give `circular` in the column's units."
        )
    return [number_text(number) for number in values.tolist()]


def _teacher(cells: Cells, columns: LexiconColumns) -> tuple[str, Label] | None:
    """The teacher's column, and the label that the chains know the teacher by."""
    if columns.teacher is None:
        return None
    place, value = columns.teacher
    texts = _filled(cells, place, columns)
    return cells.header[place], chain_labels(texts)[cells.column(place).index(value)]


def _filled(cells: Cells, place: int, columns: LexiconColumns) -> list[str]:
    """A column of an attribute, of chains or of generations, in which no row may lack a value."""
    keys = [*columns.meaning, *columns.chain, columns.generation]
    levels, spellings = cells.names(place, [k for k in keys if k is not None and k != place])
    for level, text in enumerate(spellings):
        guessed = cells.na is None and bool(MISSING_NAME.fullmatch(text))
        if guessed or text in ("", *(cells.na or ())) or FAILED_FORMULA.fullmatch(text):
            what = f"has {text!r}, which marks a missing value" if text else "is blank"
            raise InputError(
                f"{cells.where(int(np.argmax(levels == level)), place)}, {what}. Fill the cell, or "
                "delete the row."
                + " If it is a real value, name the marks of missing cells with `na`."
                * guessed
            )
    return [spellings[level] for level in levels.tolist()]


def _groups(cells: Cells, columns: LexiconColumns) -> _Groups:
    chains = [chain_labels(_filled(cells, place, columns)) for place in columns.chain]
    numbers = None
    if columns.generation is not None:
        numbers = list(map(generation_label, _filled(cells, columns.generation, columns)))
    groups: _Groups = {}
    for row in range(len(cells)):
        generations = groups.setdefault(tuple(labels[row] for labels in chains), {})
        for number in columns.signals if numbers is None else [numbers[row]]:
            generations.setdefault(0 if number is None else number, []).append(row)
    return {
        labels: dict(sorted(generations.items(), key=lambda pair: natural_order(pair[0])))
        for labels, generations in groups.items()
    }
