"""Messages that are lists of integers, as agents in emergent communication send them."""

import re
from collections.abc import Iterable

# What Python, NumPy, PyTorch and R print around a list and its members.
_WRAPPING = re.compile(r"(?:tensor|array|np\.u?int\d+|c)?[\[({]|[\])}]")
_INTEGER = re.compile(r"(?<!\d)-?\d+", re.ASCII)
_LIST = re.compile(r"\s*(-?\d+(([\s,;|_]+-?|-)\d+)*[\s,]*)?", re.ASCII)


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
