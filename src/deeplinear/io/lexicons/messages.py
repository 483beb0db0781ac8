"""Messages that are lists of integers, as agents in emergent communication send them."""

import re
from collections.abc import Iterable

# What Python, NumPy, PyTorch and R print around a list and its members.
_WRAPPING = re.compile(r"(?:tensor|array|np\.u?int\d+|c)?[\[({]|[\])}]")
# An integer that passed through a column of floats ends in ".0", or in NumPy a bare point.
_NUMBER = r"\d+(?:\.0*)?"
_INTEGER = re.compile(r"((?:(?<![\d.])-)?\d+)(?:\.0*)?", re.ASCII)
_LIST = re.compile(rf"\s*(-?{_NUMBER}(([\s,;|_]+-?|-){_NUMBER})*[\s,]*)?", re.ASCII)


def integer_lists(words: Iterable[str | None], separator: str | None) -> dict[str, str] | None:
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


def odd_messages(words: Iterable[str]) -> list[str]:
    """The words that are no lists of integers, if most of the others are lists of several."""
    bare = {word: _WRAPPING.sub(" ", word) for word in dict.fromkeys(words)}
    odd = [word for word, text in bare.items() if not _LIST.fullmatch(text)]
    lists = [text for text in bare.values() if _LIST.fullmatch(text) and _INTEGER.findall(text)[1:]]
    return odd if len(lists) > len(odd) else []
