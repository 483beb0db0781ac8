"""Read lexicons and whole experiments, long or wide."""

import copy
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.reader import read_second, without_reading_advice
from deeplinear.io.cells.selection import Assignments, Column, Selection
from deeplinear.io.cells.table import Cells
from deeplinear.io.lexicons.answers import (
    RULES,
    Trials,
    chosen_answer,
    read_messages,
    read_words,
    repeated_meaning,
    trial_note,
)
from deeplinear.io.lexicons.columns import (
    LexiconColumns,
    as_label,
    chain_labels,
    pattern_hint,
    read_headed,
)
from deeplinear.lexicon.experiments import (
    Experiment,
    Label,
    chain_name,
    generation_number,
    natural_order,
)
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import Meanings, label_text

_MARKS = {"yes", "no", "true", "false"}
_BETWEEN_VALUES = re.compile(r"(?<=\w)[\s_,;/|-]+(?=\w)")
# These follow the computer that saved both files. The other options describe one file's layout.
_SHARED_OPTIONS = ("encoding", "decimal")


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
        numeric: Attributes whose values lie on a line, or "none". The others are categories.
            Without it, an attribute of many numbers is refused, unless they count 0, 1, 2, ….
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
    arguments = locals()
    rule = None if answers is None else one_of("answers", answers, RULES)
    columns = LexiconColumns(read_headed(source, [signal], file_options), arguments)
    cells, notes = columns.cells, [*columns.cells.notes, *columns.stem_hint()]
    table = None if distances is None else _DistanceTable(distances, file_options)
    values = [columns.attribute(place, table is None, notes) for place in columns.meaning]
    words = {key: read_words(cells, place) for key, place in columns.signals.items()}
    texts, separator = read_messages(itertools.chain(*words.values()), separator, end, notes)
    marks = {key: cells.flags(place) for key, place in columns.seen.items()}
    weights = None if columns.weight is None else cells.numbers(columns.weight)

    @cache  # Lexicons with the same meanings share them, and so their distances.
    def meanings(rows: tuple[tuple[str, ...], ...]) -> Meanings:
        names = [cells.header[place] for place in columns.meaning]
        return Meanings(
            dict(zip(names, zip(*rows, strict=True), strict=True)),
            [cells.header[place] for place in columns.numeric],
            {cells.header[place]: period for place, period in columns.circular.items()},
            None if table is None else table.among(rows),
        )

    groups = _trials(columns, list(zip(*values, strict=True)))
    chains: dict[tuple[Label, ...], dict[Label, Lexicon]] = {}
    for (labels, number), trials in groups.items():
        rows, key = list(trials.values()), number if columns.wide else None
        if rule is None and any(own[1:] for own in rows):
            raise InputError(" ".join([repeated_meaning(columns, trials), *columns.stem_hint()]))
        said = [[texts[word] for row in own if (word := words[key][row])] for own in rows]
        which = [f"generation {number}"] if columns.generation_name else []
        chains.setdefault(labels, {})[number] = Lexicon(
            meanings(tuple(trials)),
            [chosen_answer(own, rule) for own in said],
            separator=separator,
            taught=[any(marks[key][own]) for own in rows] if key in marks else None,
            weights=None if weights is None else weights[[own[-1] for own in rows]],
            variants=said if rule == "all" else None,
            name=chain_name((cells.name, *labels, *which)),
        )
    experiment = Experiment(
        chains,
        tuple(cells.header[place] for place in columns.chain),
        columns.generation_name or None,
        cells.name,
        by_columns=tuple(cells.header[place] for place in columns.by),
        teacher=columns.teacher,
    )
    if not columns.wide and (hint := pattern_hint(cells, cells.header[columns.signals[None]])):
        notes.append(f"Only the one column that `signal` names is read. {hint}")
    notes += _parent_notes(experiment)
    notes += [] if rule is None else [trial_note(columns, list(groups.values()), rule)]
    lexicons = [lexicon for one in chains.values() for lexicon in one.values()]
    return replace(experiment, notes=(*notes, *_word_notes(lexicons, cells)))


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


def _trials(
    columns: LexiconColumns, meanings: list[tuple[str, ...]]
) -> dict[tuple[tuple[Label, ...], Label], Trials]:
    """The rows of each chain and generation, by their `meanings`. Generations are in order."""
    chains = [chain_labels(columns.labels(place)) for place in columns.chain]
    texts = None if columns.generation is None else columns.labels(columns.generation)
    groups: dict[tuple[Label, ...], dict[Label, Trials]] = {}
    for row, meaning in enumerate(meanings):
        generations = groups.setdefault(tuple(labels[row] for labels in chains), {})
        for number in columns.signals if texts is None else [as_label(texts[row])]:
            generations.setdefault(number or 0, {}).setdefault(meaning, []).append(row)
    return {
        (labels, number): generations[number]
        for labels, generations in groups.items()
        for number in sorted(generations, key=natural_order)
    }


def _word_notes(lexicons: Sequence[Lexicon], cells: Cells) -> list[str]:
    """Notes on missing answers, and on a column that hardly holds words."""
    total, spoken = sum(map(len, lexicons)), [word for one in lexicons for word in one.spoken]
    if not spoken:
        raise InputError(f"{cells.source} has no words in the column that `signal` names.")
    notes, words = [], set(map("".join, spoken))
    if len(spoken) < total:
        marks = " or ".join(["blank", *(("marks such as N/A",) if cells.na is None else cells.na)])
        notes.append(
            f"Missing answers ({marks}) are left out: {total - len(spoken):,} of {total:,}. "
            "To say what marks them, give `na`."
        )
    letters = lexicons[0].separator is None
    if letters and (max(map(len, spoken)) < 2 or set(map(folded, words)) <= _MARKS):
        notes.append(f"The only words are {first_few(sorted(words))}. Check `signal`.")
    return notes


def _parent_notes(experiment: Experiment) -> list[str]:
    """Notes on who was taken as the parent, where a generation may have several speakers."""
    if experiment.teacher is not None:
        column, teacher = experiment.teacher
        places = [(chain, number) for chain, own in experiment.chains.items() for number in own]
        orphans = 0
        for (chain, number), (_, _, parent) in zip(places, experiment, strict=True):
            lineage = experiment.passed_on[experiment.lineage(chain)]
            start = min(map(generation_number, lineage), default=-math.inf)
            orphans += parent is None and generation_number(number) > start
        note = f"Lexicons without a parent, as there is no {column} = {teacher} in the generation"
        return [f"{note} before: {orphans:,}."] if orphans else []
    if len(experiment.generations) < 2:
        return []
    for place, column in enumerate(experiment.chain_columns):
        others = {labels[:place] + labels[place + 1 :] for labels in experiment.chains}
        shared = column in experiment.by_columns and len(others) < len(experiment.chains)
        if shared and not folded(column).startswith("cond"):
            first = next(iter(experiment.chains))[place]
            unchained = set(experiment.chain_columns) <= set(experiment.by_columns)
            return [
                f"Each lexicon's parent is taken to be the one before it with the same {column!r}. "
                + f"If these are chains, give `chain='{column}'` to get their means. " * unchained
                + "If these are partners, and one taught the next generation, say which, as in "
                f"`teacher='{column}={first}'`."
            ]
    return []


class _DistanceTable:
    """A file or DataFrame with the meanings' names above and to the left, in any order.

    One triangle, and the diagonal, may be left blank. `file_options` are the lexicons' own.
    """

    def __init__(self, source: Any, file_options: Mapping[str, Any]) -> None:
        if isinstance(source, np.ndarray | list):
            raise InputError(
                "`distances` needs the meanings' names. Give a file, or a DataFrame with the "
                "names as its index and columns."
            )
        if hasattr(source, "iloc") and len(source) == len(source.columns):
            index, header = (list(map(label_text, axis)) for axis in source.axes)
            source = source.set_axis(index).set_axis(header, axis=1)
        shared = {name: value for name, value in file_options.items() if name in _SHARED_OPTIONS}
        reword = partial(without_reading_advice, shared=_SHARED_OPTIONS)
        cells = read_second(source, reword, header=True, **shared)
        rows, columns = list(map(_key, cells.column(0))), list(map(_key, cells.header[1:]))
        if sorted(rows) != sorted(columns) or len(set(rows)) < len(rows):
            odd = sorted(set(rows) ^ set(columns))
            raise InputError(
                f"{cells.source} must be a square table of distances, with each meaning's name "
                f"once in its first row and once in its first column. It has {len(rows):,} rows "
                f"and {len(columns):,} columns"
                + (f", which differ in {first_few(odd)}." if odd else ".")
            )
        column_of = {name: place for place, name in enumerate(columns, 1)}
        values = cells.block([column_of[name] for name in rows])
        np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
        self.source, self.places = cells.source, {name: place for place, name in enumerate(rows)}
        self.values = np.where(np.isnan(values), values.T, values)

    def among(self, meanings: Sequence[tuple[str, ...]]) -> Floats:
        """The distances between `meanings`, each of which is named by its attributes' values."""
        names = [" ".join(meaning) for meaning in meanings]
        if absent := [name for name in names if _key(name) not in self.places]:
            raise InputError(
                f"{self.source} has no distances for {first_few(absent)}. It names "
                f"{first_few(list(self.places))}. Name each of its rows and columns by a meaning's "
                "values, in the order of the meaning's columns."
            )
        places = [self.places[_key(name)] for name in names]
        if len(set(places)) < len(places):
            alike = [name for name, at in zip(names, places, strict=True) if places.count(at) > 1]
            raise InputError(f"{self.source} cannot tell {first_few(alike)} apart. Rename one.")
        return self.values[np.ix_(places, places)]


def _key(name: str) -> str:
    """A name without regard to case, or to the sign between its values, as in red_circle."""
    return _BETWEEN_VALUES.sub(" ", folded(name))
