"""Names that are kept apart from their table."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from deeplinear.core.labels import first_few, folded
from deeplinear.errors import InputError
from deeplinear.io.cells.numerals import FAILED_FORMULA, GAP, interpret
from deeplinear.io.formats.decoding import decode
from deeplinear.io.formats.opening import read_bytes, without_reading_advice

NameList = str | os.PathLike[str] | Sequence[str] | Sequence[os.PathLike[str]]

_NUMBERED = re.compile(r"(\d{1,9})(?:[.):]?\s+|[,;]\s*)(.+)")


def read_names(
    given: NameList, count: int, parameter: str, what: str, notes: list[str]
) -> list[str]:
    """`count` names from a list, or from files with one a line (Paths, or "A.txt,B.txt")."""
    if isinstance(given, str):
        whole = os.path.isfile(given)  # noqa: PTH113 (Path raises on a name that is too long)
        given = [Path(part.strip()) for part in ([given] if whole else given.split(","))]
    names: list[str] = []
    for entry in [given] if isinstance(given, os.PathLike) else given:
        if isinstance(entry, os.PathLike):
            names += _names_in_file(Path(entry), notes)
        else:
            names.append(str(entry))
    if len(names) != count:
        raise InputError(
            f"`{parameter}` gives {len(names):,} names, and the table has {count:,} {what}. "
            "Give one name a line, with no heading."
        )
    return names


def _names_in_file(path: Path, notes: list[str]) -> list[str]:
    try:
        text, guessed = decode(read_bytes(path), path.name)
    except InputError as error:
        raise InputError(without_reading_advice(str(error))) from None
    notes += map(without_reading_advice, guessed)
    lines = list(filter(None, map(str.strip, text.splitlines())))
    numbered = [match for line in lines if (match := _NUMBERED.fullmatch(line))]
    numbers = [int(match[1]) for match in numbered]
    if len(lines) > 1 and any(numbers == list(range(n, len(lines) + n)) for n in (0, 1)):
        notes.append(f"The numbers before the names in {path.name} were left out.")
        return [match[2] for match in numbered]
    return lines


def appearance(name: str) -> str:
    """The same text for names that look the same, such as é in its two forms."""
    return unicodedata.normalize("NFC", name).replace("\u00a0", " ")


def as_labels(
    texts: Iterable[str], heading: str, notes: list[str], na: Sequence[str] | None = None
) -> tuple[str, ...]:
    """A column of labels with one spelling for those that differ only in case or spacing.

    A spreadsheet's error, or one of the words `na`, is a blank. Other words for a gap stay labels,
    since NA may be North America.
    """
    spellings: dict[str, str] = {}
    # Single letters may be told apart by their case.
    labels = [spellings.setdefault((gist if t[2:] else appearance)(t), t) for t in texts]
    marks = {word.casefold() for word in na or ()}
    gaps = [t for t in spellings.values() if t.casefold() in marks or FAILED_FORMULA.match(t)]
    kept = [text for text in spellings.values() if text not in gaps]
    if gaps:
        notes.append(f"In {heading!r}, items with {first_few(gaps)} have no label.")
    if doubtful := [text for text in kept if interpret(text)[0] == GAP]:
        notes.append(
            f"In {heading!r}, {first_few(doubtful)} counts as a label like any other. "
            "If it marks a missing one, name it with `na`."
        )
    return tuple("" if label in gaps else label for label in labels)


def gist(name: str) -> str:
    """A name without its case, spacing, final full stop or needless decimals."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", folded(name).rstrip("."))


def repeated(names: Sequence[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]
