"""Files with a row for each trial, in which a lexicon may answer a meaning several times."""

from collections import Counter
from collections.abc import Sequence

from deeplinear.errors import InputError
from deeplinear.io.cells.reader import Cells
from deeplinear.io.lexicons.columns import LexiconColumns
from deeplinear.io.lexicons.stem_hint import stem_hint

#: What can be made of a meaning's several answers, and how a note says so.
RULES = {
    "last": "the last answer is taken",
    "commonest": "the commonest answer is taken, and of tied ones the latest",
    "all": "all answers are measured, as variants; a network is taught the commonest",
}
# A column with more values than this hardly names the speakers of one generation.
_LARGEST_GROUP = 8
#: The rows that answer each meaning of one lexicon.
Trials = dict[tuple[str, ...], list[int]]


def trials_by_meaning(rows: Sequence[int], meanings: Sequence[tuple[str, ...]]) -> Trials:
    """Sort one lexicon's `rows` by their meaning. `meanings` has that of each row of the file."""
    trials: Trials = {}
    for row in rows:
        trials.setdefault(meanings[row], []).append(row)
    return trials


def chosen_answer(answers: Sequence[str], rule: str | None) -> str | None:
    """The word that stands for a meaning's `answers`, which are in the order of the file."""
    if len(answers) < 2 or rule == "last":
        return answers[-1] if answers else None
    return Counter(reversed(answers)).most_common(1)[0][0]


def repeated_meaning(cells: Cells, columns: LexiconColumns, trials: Trials) -> InputError:
    """The error for a meaning that is answered twice, when no rule says what to make of that."""
    repeated = ((rows, meaning) for meaning, rows in trials.items() if len(rows) > 1)
    rows, meaning = min(repeated, key=lambda entry: entry[0][1])
    said = [
        f"{cells.where(rows[1])}, answers the meaning {' '.join(meaning)!r} a second time (first "
        f"in {cells.grid.unit} {cells.lines[rows[0]]})."
    ]
    if suspects := _telling_columns(cells, columns, trials):
        said += _parts_for(cells, columns, suspects[0], rows[0])
    else:
        said.append("If an attribute is missing, add it to `meaning`.")
        said.append("If the file holds several lexicons, name them with `chain` or `by`.")
    said.append(
        "If the file has a row for each trial, give `answers='last'`, `answers='commonest'` or "
        "`answers='all'`."
    )
    return InputError(" ".join([*said, *stem_hint(cells, columns)]))


def _parts_for(cells: Cells, columns: LexiconColumns, place: int, row: int) -> list[str]:
    """The parts that a forgotten column may play. The file cannot show which is meant."""
    name, value = cells.header[place], cells.text(row, place)
    said = [
        f"The column {name!r} tells such rows apart.",
        "If it is an attribute, add it to `meaning`.",
        f"If it names chains, give `chain='{name}'`; if conditions, `by='{name}'`.",
    ]
    if not columns.has_generations:
        said.append(f"If it numbers generations, give `generation='{name}'`.")
    elif columns.teacher is None and len(cells.levels(place)[1]) <= _LARGEST_GROUP:
        said.append(f"If it names partners, say who taught, as in `teacher='{name}={value}'`.")
    return said


def trial_note(cells: Cells, columns: LexiconColumns, groups: Sequence[Trials], rule: str) -> str:
    """What the rule did. It would also hide a column of lexicons that the user forgot to name."""
    most = [max(map(len, trials.values())) for trials in groups]
    if max(most) == 1:
        return "No meaning is answered twice in one lexicon, so `answers` has no effect."
    text = f"A lexicon has up to {max(most):,} rows for one meaning, and {RULES[rule]}."
    if suspects := _telling_columns(cells, columns, groups[most.index(max(most))]):
        text += f" If {cells.header[suspects[0]]!r} tells lexicons apart, name it with `by`."
    return text


def _telling_columns(cells: Cells, columns: LexiconColumns, trials: Trials) -> list[int]:
    """Unused columns that tell a meaning's rows apart, and have many rows for each value.

    With a row for each trial, a forgotten condition splits every meaning's rows, if not singly.
    The columns that leave the fewest rows together come first.
    """
    count, told = sum(map(len, trials.values())), {}
    for place in range(len(cells.header)):
        if place not in columns.used:
            levels = cells.levels(place)[0]
            each = [set(levels[rows].tolist()) for rows in trials.values()]
            splits = sum(map(len, each)) == count or min(map(len, each)) > 1
            if splits and len(set().union(*each)) <= count / 2:
                told[place] = sum(map(len, each))
    return sorted(told, key=lambda place: -told[place])
