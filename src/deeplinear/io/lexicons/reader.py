"""Read lexicons and whole experiments, long or wide."""

import copy
import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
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
from deeplinear.io.formats.grid import FAILED_FORMULA
from deeplinear.io.lexicons.columns import (
    LexiconColumns,
    as_label,
    chain_labels,
    pattern_hint,
    read_headed,
)
from deeplinear.lexicon.codes import Word, join, split
from deeplinear.lexicon.experiments import (
    Experiment,
    Label,
    chain_name,
    generation_number,
    natural_order,
)
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import Meanings, label_text
from deeplinear.results.parts import Detail

#: What can be made of a meaning's several answers, and how a note says so.
_RULES = {
    "last": "the last answer is taken",
    "commonest": "the commonest answer is taken, and of tied ones the latest",
    "all": "all answers are measured, as variants; a network is taught the commonest",
}
#: The rows that answer each meaning of one lexicon.
Trials = dict[tuple[str, ...], list[int]]

# Lower-case "na", "nan" and "null" are left out, since they are likely words.
_GAP_WORDS = {"N/A", "n/a", "<NA>", "NaN", "NULL", "None", "?", "-", "–", "—", "."}
# What Python, NumPy, PyTorch and R print around a list and its members.
_WRAPPING = re.compile(r"(?:tensor|array|np\.u?int\d+|c)?[\[({]|[\])}]")
# An integer that passed through a column of floats ends in ".0", or in NumPy a bare point.
_NUMBER = r"\d+(?:\.0*)?"
_INTEGER = re.compile(r"((?:(?<![\d.])-)?\d+)(?:\.0*)?", re.ASCII)
_LIST = re.compile(rf"\s*(-?{_NUMBER}(([\s,;|_]+-?|-){_NUMBER})*[\s,]*)?", re.ASCII)
# A column with more values than this hardly names the speakers of one generation.
_LARGEST_GROUP = 8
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
    rule = None if answers is None else one_of("answers", answers, _RULES)
    columns = LexiconColumns(read_headed(source, [signal], file_options), arguments)
    cells, notes = columns.cells, [*columns.cells.notes, *columns.stem_hint()]
    table = None if distances is None else _DistanceTable(distances, file_options)
    values = [columns.attribute(place, table is None, notes) for place in columns.meaning]
    words = {key: _read_words(cells, place) for key, place in columns.signals.items()}
    texts, separator = _read_messages(itertools.chain(*words.values()), separator, end, notes)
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
            raise InputError(" ".join([_repeated_meaning(columns, trials), *columns.stem_hint()]))
        said = [[texts[word] for row in own if (word := words[key][row])] for own in rows]
        which = [f"generation {number}"] if columns.generation_name else []
        chains.setdefault(labels, {})[number] = Lexicon(
            meanings(tuple(trials)),
            [_chosen_answer(own, rule) for own in said],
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
    notes += [] if rule is None else [_trial_note(columns, list(groups.values()), rule)]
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


def _repeated_meaning(columns: LexiconColumns, trials: Trials) -> str:
    """What to say of a meaning that is answered twice, when no rule says what to make of that."""
    repeated = ((rows, meaning) for meaning, rows in trials.items() if len(rows) > 1)
    cells, (rows, meaning) = columns.cells, min(repeated, key=lambda entry: entry[0][1])
    said = (
        f"{cells.where(rows[1])}, answers the meaning {' '.join(meaning)!r} a second time (first "
        f"in {cells.unit} {cells.lines[rows[0]]}). "
    )
    if (place := _telling_column(columns, trials)) is None:
        said += "If an attribute is missing, add it to `meaning`. "
        said += "If the file holds several lexicons, name them with `chain` or `by`. "
    else:
        # The file cannot show which part a forgotten column is meant to play.
        name, value = cells.header[place], cells.text(rows[0], place)
        said += f"The column {name!r} tells such rows apart. "
        said += "If it is an attribute, add it to `meaning`. "
        said += f"If it names chains, give `chain='{name}'`; if conditions, `by='{name}'`. "
        if not columns.generation_name:
            said += f"If it numbers generations, give `generation='{name}'`. "
        elif columns.teacher is None and len(cells.levels(place)[1]) <= _LARGEST_GROUP:
            said += f"If it names partners, say who taught, as in `teacher='{name}={value}'`. "
    return said + (
        "If the file has a row for each trial, give `answers='last'`, `answers='commonest'` or "
        "`answers='all'`."
    )


def _trial_note(columns: LexiconColumns, groups: Sequence[Trials], rule: str) -> str:
    """What the rule did. It would also hide a column of lexicons that the user forgot to name."""
    most = [max(map(len, trials.values())) for trials in groups]
    if max(most) == 1:
        return "No meaning is answered twice in one lexicon, so `answers` has no effect."
    text = f"A lexicon has up to {max(most):,} rows for one meaning, and {_RULES[rule]}."
    if (place := _telling_column(columns, groups[most.index(max(most))])) is not None:
        text += f" If {columns.cells.header[place]!r} tells lexicons apart, name it with `by`."
    return text


def _telling_column(columns: LexiconColumns, trials: Trials) -> int | None:
    """The unused column that best tells a meaning's rows apart, and has many rows for each value.

    With a row for each trial, a forgotten condition splits every meaning's rows, if not singly.
    """
    count, told = sum(map(len, trials.values())), {}
    for place in sorted(set(range(len(columns.cells.header))) - set(columns.used)):
        levels = columns.cells.levels(place)[0]
        each = [set(levels[rows].tolist()) for rows in trials.values()]
        splits = sum(map(len, each)) == count or min(map(len, each)) > 1
        if splits and len(set().union(*each)) <= count / 2:
            told[place] = sum(map(len, each))
    return max(told, key=told.__getitem__, default=None)


def _read_words(cells: Cells, place: int) -> tuple[str | None, ...]:
    """A column of words, with None for whatever programs and people write for a missing one."""
    words = cells.words(place)
    distinct = set(filter(None, words))
    problem = ", which holds several answers. Give the one that is the word a column of its own."
    cells.refuse([(word or "").startswith('{"') for word in words], place, problem)
    gaps = set(filter(FAILED_FORMULA.fullmatch, distinct))
    if cells.na is None:
        # A sign that occurs in longer words is a symbol of the language.
        signs = set("".join(word for word in distinct if word[1:] and word not in _GAP_WORDS))
        gaps |= (distinct & _GAP_WORDS) - signs
    return tuple(None if word in gaps else word for word in words)


def _read_messages(
    words: Iterable[str | None], separator: str | None, end: str | int | None, notes: list[str]
) -> tuple[dict[str, str], str | None]:
    """Each word as it is to be read, and what then stands between its symbols.

    Lists of integers are parted into symbols, and each word is cut at its `end` or its padding.
    Bare digits such as 0110 are ordinary words, and so are lists without brackets when the user
    has named a separator.
    """
    texts = {word: word for word in words if word is not None}
    bare = {word: _WRAPPING.sub(" ", word) for word in texts if word != "∅"}
    lists = {word: _INTEGER.findall(text) for word, text in bare.items() if _LIST.fullmatch(text)}
    odd = [word for word in bare if word not in lists]
    longer = sum(len(one) > 1 for one in lists.values())
    wrapped = any(word != text for word, text in bare.items())
    if listed := not odd and (wrapped or (separator is None and longer > 0)):
        separator = separator or " "
        texts |= {word: separator.join(one) for word, one in lists.items()}
        notes.append(Detail("The words are lists of integers, and each integer is a symbol."))
    elif separator is None and longer > len(odd) > 0:
        raise InputError(
            f"Most words are lists of integers, but not {first_few(odd)}. Correct those, name "
            "them with `na`, or give `separator`."
        )
    elif separator and texts and not any(separator in word for word in texts):
        notes.append(f"No word has {separator!r} in it, so each is one symbol. Check `separator`.")
    if end is None and not listed:
        return texts, separator
    symbols = {word: split(text, separator) for word, text in texts.items()}
    if end is None:
        if (end := _padding(symbols.values())) is not None:
            notes.append(f"The symbol {end} only fills up messages, so it is left out as padding.")
    elif not any(str(end) in message for message in symbols.values()):
        raise InputError(f"No word has the symbol {str(end)!r} in it. Check `end`.")
    for word, message in symbols.items():
        if end is not None and str(end) in message:
            texts[word] = join(message[: message.index(str(end))], separator)
    return texts, separator


def _padding(messages: Collection[Word]) -> str | None:
    """The symbol that only ever trails, in runs that bring the messages to one length."""
    if len({len(message) for message in messages}) > 1:
        return None
    for symbol in {message[-1] for message in messages if message}:
        runs = {message.count(symbol) for message in messages}
        tails = (message[message.index(symbol) :] for message in messages if symbol in message)
        if len(runs) > 1 and max(runs) > 1 and all(len(set(tail)) == 1 for tail in tails):
            return symbol
    return None


def _chosen_answer(answers: Sequence[str], rule: str | None) -> str | None:
    """The word that stands for a meaning's `answers`, which are in the order of the file."""
    if len(answers) < 2 or rule == "last":
        return answers[-1] if answers else None
    return Counter(reversed(answers)).most_common(1)[0][0]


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
