"""Read lexicons and whole experiments, long or wide."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from deeplinear.core.matching import first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.numerals import number_text
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.lexicons.columns import (
    LexiconColumns,
    chain_labels,
    find_columns,
    generation_label,
)
from deeplinear.io.lexicons.notes import layout_notes, spelling_notes, word_notes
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
    circular: Mapping[str, float] | None = None,
    separator: str | None = None,
    where: Mapping[str, object] | None = None,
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
        by: Further columns that tell lexicons apart, such as a condition or a participant. One
            called "generation" or "gen" is taken for the generation.
        seen: The column, or pattern, that marks the meanings which a generation was taught.
        weight: The column of how often each meaning occurs.
        numeric: Attributes whose values lie on a line.
        circular: Attributes whose values lie on a circle, each with its period.
        separator: What stands between a word's symbols. By default they are its graphemes.
        where: Keep only the rows with these values, such as {"chain": 3, "generation": 0}.
        **file_options: `sheet`, `na`, `encoding`, `delimiter`, `decimal`, `header` and `skip`.
    """
    cells = _with_header(source, signal, file_options)
    columns = find_columns(
        cells, meaning, signal, chain, generation, by, seen, weight, numeric, circular, where
    )
    # Rows that `where` leaves out, such as instructions, may hold anything.
    grid, kept = cells.grid, columns.kept
    cells = replace(cells, grid=replace(grid, codes=grid.codes[kept], lines=grid.lines[kept]))
    values = {cells.header[place]: _attribute(cells, place, columns) for place in columns.meaning}
    numbers = [cells.header[place] for place in columns.numeric]
    periods = {cells.header[place]: period for place, period in columns.circular.items()}
    words = {place: cells.words(place) for place in columns.signals.values()}
    taught = {place: cells.flags(place) for place in columns.seen.values()}
    weights = None if columns.weight is None else cells.numbers(columns.weight)

    known: dict[tuple[tuple[str, ...], ...], Meanings] = {}
    chains: dict[tuple[Label, ...], dict[Label, Lexicon]] = {}
    for labels, generations in _groups(cells, columns).items():
        chains[labels] = {}
        for number, rows in generations.items():
            own = tuple(tuple(column[row] for row in rows) for column in values.values())
            if own not in known:
                _require_once(cells, columns, rows, list(zip(*own, strict=True)))
                known[own] = Meanings(dict(zip(values, own, strict=True)), numbers, periods)
            key = number if columns.wide else None
            parts = [cells.name, *labels] + [f"generation {number}"] * columns.has_generations
            chains[labels][number] = Lexicon(
                known[own],
                [words[columns.signals[key]][row] for row in rows],
                separator=separator,
                taught=taught[columns.seen[key]][rows] if key in columns.seen else None,
                weights=None if weights is None else weights[rows],
                name=chain_name(tuple(parts)),
            )
    names = tuple(cells.header[place] for place in columns.chain)
    lexicons = [lexicon for one in chains.values() for lexicon in one.values()]
    if not any(lexicon.spoken for lexicon in lexicons):
        raise InputError(f"{cells.source} has no words in that column. Check --signal.")
    notes = (
        *cells.notes,
        *layout_notes(cells, columns),
        *spelling_notes(cells, columns),
        *word_notes(lexicons, cells.na),
    )
    return Experiment(chains, names, columns.generation_name(cells), cells.name, notes)


def read_lexicon(source: Any, *, meaning: Selection, signal: Column, **options: Any) -> Lexicon:
    """Read one lexicon, with the options of `read_experiment`.

    From a file with several, `where` picks one. Otherwise it is the first generation of the first
    chain, with a note.
    """
    experiment = read_experiment(source, meaning=meaning, signal=signal, **options)
    first, notes = experiment.lexicon(), list(experiment.notes)
    if len(experiment) > 1:
        labels = next(iter(experiment))[0]
        picks = " ".join(f"--where {column}={label}" for column, label in labels.items())
        notes.append(f"Of {len(experiment):,} lexicons the first is used, as with {picks}.")
    return Lexicon(
        first.meanings,
        first.words,
        separator=first.separator,
        taught=first.taught,
        weights=first.weights,
        name=experiment.name,
        notes=notes,
    )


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
    return _filled(cells, place)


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


def _require_once(
    cells: Cells, columns: LexiconColumns, rows: list[int], meanings: list[tuple[str, ...]]
) -> None:
    first: dict[tuple[str, ...], int] = {}
    for row, meaning in zip(rows, meanings, strict=True):
        if first.setdefault(meaning, row) == row:
            continue
        # A column that tells lexicons apart has many rows for each of its values.
        suspects = [
            name
            for place, name in enumerate(cells.header)
            if place not in columns.used
            and len(set(texts := [cells.text(one, place) for one in rows])) <= len(rows) / 2
            and len(set(zip(texts, meanings, strict=True))) == len(rows)
        ]
        raise InputError(
            f"{cells.where(row)}, answers the meaning {' '.join(meaning)!r} a second time (first "
            f"in {cells.grid.unit} {cells.lines[first[meaning]]}). If the file holds several "
            "lexicons, name the columns that tell them apart with --by, or --chain and --generation"
            + (f" (perhaps {first_few(suspects, 2)})" if suspects else "")
            + ", or pick one with --where COL=VALUE. "
            "Otherwise add the missing attribute to --meaning."
        )
