"""Messages that are lists of integers, as agents in emergent communication send them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from deeplinear.core.labels import first_few
from deeplinear.errors import InputError
from deeplinear.lexicon.codes import Word, join, split
from deeplinear.results.parts import Detail

# What Python, NumPy, PyTorch and R print around a list and its members.
_WRAPPING = re.compile(r"(?:tensor|array|np\.u?int\d+|c)?[\[({]|[\])}]")
# An integer that passed through a column of floats ends in ".0", or in NumPy a bare point.
_NUMBER = r"\d+(?:\.0*)?"
_INTEGER = re.compile(r"((?:(?<![\d.])-)?\d+)(?:\.0*)?", re.ASCII)
_LIST = re.compile(rf"\s*(-?{_NUMBER}(([\s,;|_]+-?|-){_NUMBER})*[\s,]*)?", re.ASCII)


@dataclass(frozen=True)
class Messages:
    """Each word of a file as it is to be read, with the `separator` between its symbols."""

    texts: dict[str, str]
    separator: str | None
    notes: list[str]


def read_messages(
    words: Iterable[str | None], separator: str | None, end: str | int | None
) -> Messages:
    """Part lists of integers into symbols, and cut each word at its `end` or its padding."""
    texts = {word: word for word in words if word is not None}
    notes: list[str] = []
    if lists := _integer_lists(texts, separator):
        texts, separator = texts | lists, separator or " "
        notes.append(Detail("The words are lists of integers, and each integer is a symbol."))
    elif separator is None:
        _refuse_odd_messages(texts)
    elif separator and texts and not any(separator in word for word in texts):
        notes.append(f"No word has {separator!r} in it, so each is one symbol. Check `separator`.")
    if end is None and not lists:
        return Messages(texts, separator, notes)
    symbols = {word: split(text, separator) for word, text in texts.items()}
    if end is None:
        if (end := _padding(symbols.values())) is not None:
            notes.append(f"The symbol {end} only ever trails, so it is left out as padding.")
    elif not any(str(end) in message for message in symbols.values()):
        raise InputError(f"No word has the symbol {str(end)!r} in it. Check `end`.")
    for word, message in symbols.items():
        if end is not None and str(end) in message:
            texts[word] = join(message[: message.index(str(end))], separator)
    return Messages(texts, separator, notes)


def _integer_lists(words: Iterable[str | None], separator: str | None) -> dict[str, str] | None:
    """Each word as its integers with `separator`, or a space, between them.

    None if the words are not all lists of integers. Bare digits such as 0110 are ordinary words,
    and so are lists without brackets when the user has named a separator.
    """
    bare = {word: _WRAPPING.sub(" ", word) for word in set(words) if word not in (None, "∅")}
    if not all(map(_LIST.fullmatch, bare.values())):
        return None
    lists = {word: _INTEGER.findall(text) for word, text in bare.items()}
    wrapped = any(word != text for word, text in bare.items())
    if not wrapped and (separator is not None or all(len(one) < 2 for one in lists.values())):
        return None
    return {word: (separator or " ").join(one) for word, one in lists.items()}


def _refuse_odd_messages(words: Iterable[str]) -> None:
    bare = {word: _WRAPPING.sub(" ", word) for word in words}
    odd = [word for word, text in bare.items() if not _LIST.fullmatch(text)]
    lists = [text for text in bare.values() if _LIST.fullmatch(text) and _INTEGER.findall(text)[1:]]
    if len(lists) > len(odd) > 0:
        raise InputError(
            f"Most words are lists of integers, but not {first_few(odd)}. Correct those, name "
            "them with `na`, or give `separator`."
        )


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
