"""Read lexicons and whole experiments, long or wide."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.numerals import number_text
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.lexicons import notes as noting
from deeplinear.io.lexicons.columns import (
    Assignments,
    LexiconColumns,
    chain_labels,
    columns_needed,
    composed,
    find_columns,
    generation_label,
)
from deeplinear.io.lexicons.distances import DistanceTable, read_distances
from deeplinear.io.lexicons.messages import integer_lists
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
        source: A path or a pandas DataFrame.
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
        where: Keep only the rows with these values, such as {"chain": 3, "generation": 0}.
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
    columns = find_columns(
        cells, meaning=meaning, signal=signal, chain=chain, generation=generation, by=by, seen=seen,
        weight=weight, numeric=numeric, circular=circular, where=where, teacher=teacher,
    )  # fmt: skip
    # Rows that `where` leaves out, such as instructions, may hold anything.
    grid, kept = cells.grid, columns.kept
    cells = replace(cells, grid=replace(grid, codes=grid.codes[kept], lines=grid.lines[kept]))
    table = None if distances is None else read_distances(distances, file_options)
    maker = _LexiconMaker(cells, columns, separator, rule, table)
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
        *noting.period_notes(cells, columns),
        *noting.spelling_notes(cells, columns),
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
        rule: str | None,
        distances: DistanceTable | None,
    ) -> None:
        self._cells, self._columns, self._rule, self._distances = cells, columns, rule, distances
        values = [_attribute(cells, place, columns) for place in columns.meaning]
        self._meanings = list(zip(*values, strict=True))
        self._words = {key: cells.words(place) for key, place in columns.signals.items()}
        self._lists = integer_lists(itertools.chain(*self._words.values()), separator) or {}
        self._separator = " " if self._lists and separator is None else separator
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
            [self._lists.get(word, word) for row in own if (word := words[row]) is not None]
            for own in trials.values()
        ]
        parts = [self._cells.name, *labels]
        parts += [f"generation {generation}"] * self._columns.has_generations
        return Lexicon(
            self._meanings_of(tuple(trials)),
            [chosen_answer(own, self._rule) for own in answers],
            separator=self._separator,
            taught=None if taught is None else [any(taught[own]) for own in trials.values()],
            weights=None if weights is None else weights[[own[-1] for own in trials.values()]],
            variants=answers if self._rule == "all" else None,
            name=chain_name(tuple(parts)),
        )

    def notes(self) -> Iterator[str]:
        """How the words of the lexicons made so far were read."""
        if self._rule is not None:
            yield trial_note(self._cells, self._columns, self._made, self._rule)
        if self._lists:
            yield (
                "The words are read as lists of integers, and each integer is a symbol, padding "
                "included. To part them otherwise, give `separator`."
            )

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
        if len(cells.unnamed) < len(cells.header):
            return cells
        options = options | {"header": True}
    return read_cells(source, **options)


def _attribute(cells: Cells, place: int, columns: LexiconColumns) -> list[str]:
    if place in columns.numeric or place in columns.circular:
        return [number_text(number) for number in cells.numbers(place).tolist()]
    texts = _filled(cells, place)
    for text in dict.fromkeys(texts):
        guessed = cells.na is None and noting.MISSING_VALUE.fullmatch(text)
        if guessed or text in (cells.na or ()) or noting.FAILED_FORMULA.fullmatch(text):
            raise InputError(
                f"{cells.where(texts.index(text), place)}, has {text!r}, which marks a missing "
                "value, so the row has no meaning. Correct the cell, or delete the row."
                + " If it is a real value, name the marks of missing cells with `na`."
                * bool(guessed)
            )
    return texts


def _teacher(cells: Cells, columns: LexiconColumns) -> tuple[str, Label] | None:
    """The teacher's column, and the label that the chains know the teacher by."""
    if columns.teacher is None:
        return None
    place, value = columns.teacher
    spellings = cells.levels(place)[1]
    labels = dict(zip(map(composed, spellings), chain_labels(spellings), strict=True))
    return cells.header[place], labels[composed(value)]


def _filled(cells: Cells, place: int) -> list[str]:
    """A column without blanks. Cells that look the same, such as both forms of é, are so."""
    levels, spellings = cells.levels(place)
    texts = [spellings[level] for level in levels.tolist()]
    if "" in texts:
        raise InputError(
            f"{cells.where(texts.index(''), place)}, is blank. Fill the cell, or delete the row."
        )
    return texts


def _groups(cells: Cells, columns: LexiconColumns) -> _Groups:
    for place in (*columns.chain, columns.generation):
        if place is not None:
            noting.refuse_failed_formulas(cells, place)
    chains = [chain_labels(_filled(cells, place)) for place in columns.chain]
    numbers = None
    if columns.generation is not None:
        numbers = list(map(generation_label, _filled(cells, columns.generation)))
    groups: _Groups = {}
    for row in range(len(cells)):
        generations = groups.setdefault(tuple(labels[row] for labels in chains), {})
        for number in columns.signals if numbers is None else [numbers[row]]:
            generations.setdefault(0 if number is None else number, []).append(row)
    return {
        labels: dict(sorted(generations.items(), key=lambda pair: natural_order(pair[0])))
        for labels, generations in groups.items()
    }
