"""What was said: missing answers, agents' lists of integers, and several answers to one meaning."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from deeplinear.core.labels import first_few
from deeplinear.errors import InputError
from deeplinear.io.cells.table import Cells
from deeplinear.io.formats.grid import FAILED_FORMULA
from deeplinear.io.lexicons.columns import LexiconColumns
from deeplinear.lexicon.codes import Word, join, split
from deeplinear.results.parts import Detail

#: What can be made of a meaning's several answers, and how a note says so.
RULES = {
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


def read_words(cells: Cells, place: int) -> tuple[str | None, ...]:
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


def read_messages(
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


def chosen_answer(answers: Sequence[str], rule: str | None) -> str | None:
    """The word that stands for a meaning's `answers`, which are in the order of the file."""
    if len(answers) < 2 or rule == "last":
        return answers[-1] if answers else None
    return Counter(reversed(answers)).most_common(1)[0][0]


def repeated_meaning(columns: LexiconColumns, trials: Trials) -> str:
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


def trial_note(columns: LexiconColumns, groups: Sequence[Trials], rule: str) -> str:
    """What the rule did. It would also hide a column of lexicons that the user forgot to name."""
    most = [max(map(len, trials.values())) for trials in groups]
    if max(most) == 1:
        return "No meaning is answered twice in one lexicon, so `answers` has no effect."
    text = f"A lexicon has up to {max(most):,} rows for one meaning, and {RULES[rule]}."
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
