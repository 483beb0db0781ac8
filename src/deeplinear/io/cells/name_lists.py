"""Names that are kept apart from their table."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from deeplinear.errors import InputError
from deeplinear.io.formats.decoding import decode
from deeplinear.io.formats.opening import read_bytes

NameList = str | os.PathLike[str] | Sequence[str] | Sequence[os.PathLike[str]]


def read_names(given: NameList, count: int, parameter: str, what: str) -> list[str]:
    """`count` names from a list, or from files with one a line (Paths, or "A.txt,B.txt")."""
    if isinstance(given, str):
        whole = os.path.isfile(given)  # noqa: PTH113 (Path raises on a name that is too long)
        given = [Path(part.strip()) for part in ([given] if whole else given.split(","))]
    names: list[str] = []
    for entry in [given] if isinstance(given, os.PathLike) else given:
        if isinstance(entry, os.PathLike):
            text, _ = decode(read_bytes(entry), Path(entry).name)
            names += filter(None, map(str.strip, text.splitlines()))
        else:
            names.append(str(entry))
    if len(names) != count:
        raise InputError(
            f"`{parameter}` gives {len(names):,} names, and the table has {count:,} {what}. "
            "Give one name a line, with no heading."
        )
    return names


def repeated(names: Sequence[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def told_apart(names: Sequence[str]) -> list[str]:
    """`names`, with " (2)", " (3)", … after each repeat."""
    taken, counts, result = set(names), Counter[str](), []
    for name in names:
        counts[name] += 1
        if counts[name] > 1:
            while f"{name} ({counts[name]})" in taken:
                counts[name] += 1
            name = f"{name} ({counts[name]})"
            taken.add(name)
        result.append(name)
    return result
