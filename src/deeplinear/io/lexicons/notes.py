"""Notes on an experiment's file: what was left out, and what may have been read too literally."""

import math
import re
from collections.abc import Sequence

from deeplinear.core.labels import first_few, folded
from deeplinear.io.cells.numerals import MISSING_NAME
from deeplinear.io.cells.reader import Cells
from deeplinear.io.lexicons.columns import LexiconColumns, pattern_hint
from deeplinear.lexicon.experiments import Experiment, generation_number
from deeplinear.lexicon.lexicons import Lexicon

_MARKS = {"yes", "no", "true", "false"}
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
# Up to so many numbers may well be the labels of a designed attribute.
_MOST_LABELS = 6


def word_notes(lexicons: Sequence[Lexicon], na: Sequence[str] | None) -> list[str]:
    """Notes on missing answers, and on a column that hardly holds words."""
    notes = []
    total, spoken = sum(map(len, lexicons)), [word for one in lexicons for word in one.spoken]
    if len(spoken) < total:
        marks = " or ".join(["blank", *(("marks such as NA",) if na is None else na)])
        notes.append(
            f"Missing answers ({marks}) are left out: {total - len(spoken):,} of {total:,}. "
            "`na` says what marks them."
        )
    words = set(map("".join, spoken))
    separator = lexicons[0].separator
    if separator is None and (max(map(len, spoken)) < 2 or set(map(folded, words)) <= _MARKS):
        notes.append(
            f"The words are only {first_few(sorted(words))}. Check the column in `signal`."
        )
    return notes


def layout_notes(cells: Cells, columns: LexiconColumns, *, own_distances: bool) -> list[str]:
    """Notes on numbers that are taken as labels, and on one generation taken from many."""
    notes = []
    for place in columns.meaning:
        levels, name = cells.levels(place)[1], cells.header[place]
        declared = own_distances or place in columns.numeric or place in columns.circular
        if not declared and len(levels) > _MOST_LABELS and all(map(_NUMBER.fullmatch, levels)):
            notes.append(
                f"{name!r} holds numbers, which are taken as unordered labels. For amounts give "
                f"`numeric='{name}'`, and for angles `circular='{name}=360'`."
            )
        doubtful = [text for text in levels if text == "?" or MISSING_NAME.fullmatch(text)]
        strays = [text for text in levels if not _NUMBER.fullmatch(text)]
        if len(strays) == 1 and len(levels) > 2 and cells.column(place).count(strays[0]) == 1:
            doubtful = strays
        if doubtful and not declared:
            notes.append(
                f"In the column {name!r}, {first_few(doubtful)} is read as a value of its own."
            )
    if not columns.wide:
        name = cells.header[columns.signals[None]]
        if hint := pattern_hint(cells, name):
            notes.append(f"Only {name!r} is read. {hint}")
    return notes


def parent_notes(experiment: Experiment) -> list[str]:
    """Notes on who was taken as the parent, where a generation may have several speakers."""
    if experiment.teacher is not None:
        column, teacher = experiment.teacher
        firsts = _first_generations(experiment)
        orphans = sum(
            parent is None and generation_number(labels[str(experiment.generation_column)]) > first
            for (labels, _, parent), first in zip(experiment, firsts, strict=True)
        )
        note = f"Lexicons without a parent, for want of {column} = {teacher} in the generation "
        return [f"{note}before: {orphans:,}."] if orphans else []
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


def _first_generations(experiment: Experiment) -> list[float]:
    """For each lexicon, the number of the generation that its lineage starts with."""
    firsts = {
        lineage: min(map(generation_number, lexicons), default=-math.inf)
        for lineage, lexicons in experiment.passed_on.items()
    }
    return [
        firsts[experiment.lineage(chain)]
        for chain, lexicons in experiment.chains.items()
        for _ in lexicons
    ]
