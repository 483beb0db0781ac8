"""Pair things by name, never by position: two lists of names, or an argument and a dataset."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from deeplinear.arrays import Ints
from deeplinear.errors import InputError

Names = tuple[str, ...]

_LONGEST_SHOWN = 50
_LEAST_LIKENESS = 55


def folded(name: str) -> str:
    """`name` without the differences that people overlook: case, spacing, Unicode form."""
    if not name.isascii():
        # Under an ASCII locale, a flag's accents arrive as undecoded bytes.
        with suppress(UnicodeError):
            name = name.encode(errors="surrogateescape").decode()
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def first_few(names: Sequence[str], most: int = 4) -> str:
    """The first few `names`, quoted, for a message."""
    return ", ".join(map(_quoted, names[:most])) + _and_more(len(names) - most)


def _quoted(name: str) -> str:
    return repr(name if len(name) <= _LONGEST_SHOWN else name[: _LONGEST_SHOWN - 1] + "…")


def _and_more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""


@dataclass(frozen=True, eq=False)
class Match:
    """Where each wanted name stands among those offered.

    Attributes:
        places: For each wanted name, its first place in `offered`, or -1.
    """

    wanted: Names
    offered: Names
    places: Ints

    @property
    def missing(self) -> Names:
        """The wanted names that were not offered, each once."""
        return tuple(dict.fromkeys(self.wanted[row] for row in np.flatnonzero(self.places < 0)))

    @property
    def unused(self) -> Names:
        """The offered names that were not wanted, each once."""
        used = {self.offered[place] for place in self.places[self.places >= 0]}
        return tuple(name for name in dict.fromkeys(self.offered) if name not in used)

    def nearest(self, name: str) -> str | None:
        """The unused name that is most like `name`, if any is close."""
        from rapidfuzz import fuzz, process

        found = process.extractOne(
            name, self.unused, scorer=fuzz.ratio, processor=folded, score_cutoff=_LEAST_LIKENESS
        )
        return found[0] if found else None

    def missing_text(self, most: int = 6) -> str:
        """The missing names for a message, as in "'robbin' (nearest: 'robin'), 'wug'"."""
        shown = [
            _quoted(name) + (f" (nearest: {_quoted(near)})" if (near := self.nearest(name)) else "")
            for name in self.missing[:most]
        ]
        return ", ".join(shown) + _and_more(len(self.missing) - most)


def match_names(wanted: Iterable[object], offered: Iterable[object]) -> Match:
    """Find each wanted name among those offered.

    Case, spacing and Unicode form count only where they tell names apart. So do the "_" and "."
    that programs write for a space.
    """
    asked, known = tuple(map(str, wanted)), tuple(map(str, offered))
    places: dict[str, int] = {}
    for place, name in enumerate(known):
        places.setdefault(name, place)
    if lacking := set(asked) - set(places):
        spare = _by_loose_spelling(set(places) - set(asked))
        for spelling, names in _by_loose_spelling(lacking).items():
            if len(spare.get(spelling, ())) == 1:
                places |= dict.fromkeys(names, places[spare[spelling][0]])
    return Match(asked, known, np.array([places.get(name, -1) for name in asked], dtype=np.int64))


def _by_loose_spelling(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        # In 1.5 or .5 the point is no space.
        signs = "_." if any(map(str.isalpha, name)) else ""
        loose = folded(name.translate(dict.fromkeys(map(ord, signs), " ")))
        groups.setdefault(loose, []).append(name)
    return groups


def as_pandas(value: Any) -> Any:
    """A DataArray as a Series or DataFrame; anything else as it is."""
    return value.to_pandas() if hasattr(value, "dims") and value.ndim in (1, 2) else value


def labels_of(value: Any, axis: str = "index") -> Names | None:
    """The labels along an axis of a Series, DataFrame or DataArray; None for a plain array."""
    value = as_pandas(value)
    labelled = hasattr(value, "iloc") and hasattr(value, axis)
    return tuple(map(str, getattr(value, axis))) if labelled else None


def by_name(
    value: Any,
    names: Sequence[str],
    parameter: str,
    kind: str = "item",
    *,
    axis: str = "index",
    aliases: Iterable[Sequence[str]] = (),
) -> Any:
    """An argument put in the order of `names`, if it has labels; else the argument as it is.

    Series, DataFrames, DataArrays and dictionaries have labels. Labels beyond `names` are passed
    over. Row numbers in rising order, as pandas gives by default, name nothing; and where `names`
    themselves are only placeholders, position is all there is to go by.

    Args:
        value: The user's argument.
        names: The names in the order wanted.
        parameter: The argument's name, for the error.
        kind: What `names` are names of, for the error.
        axis: "index" to order the rows, or "columns".
        aliases: Other names for the same things, such as the index of the table they came from.

    Raises:
        InputError: Some names have no label, or a label repeats.
    """
    value = as_pandas(value)
    if not len(names):
        return value
    if isinstance(value, Mapping):
        labels: Any = list(value)
    elif hasattr(value, "iloc") and hasattr(value, axis):
        labels = getattr(value, axis)
    else:
        return value
    order = _order(labels, [names, *aliases], parameter, kind)
    if not isinstance(value, Mapping):
        return value if order is None else value.take(order, axis=axis)
    entries = list(value.values())
    return entries if order is None else [entries[place] for place in order]


def _order(labels: Any, namings: list[Sequence[str]], parameter: str, kind: str) -> Ints | None:
    """The place of each name among `labels`; None if they are to be taken as they stand."""
    texts = tuple(map(str, labels))
    if any(texts == tuple(names) for names in namings):
        return None
    matches = [match_names(names, texts) for names in namings]
    best = min(matches, key=lambda match: np.count_nonzero(match.places < 0))
    if not best.missing:
        used, seen = {texts[place] for place in best.places}, set()
        for text in texts:
            if text in used and text in seen:
                raise InputError(f"`{parameter}` has the {kind} {text!r} twice. Keep one of them.")
            seen.add(text)
        return best.places
    counts = _only_counts(labels)
    if counts and texts[-1:] == (str(len(texts) - 1),):
        return None
    unnamed = all(map(are_placeholders, namings)) and not isinstance(labels, list)
    if (counts or unnamed) and (best.places < 0).all():
        return None
    raise InputError(
        f"`{parameter}` is matched by name, and lacks the {kind}{'s' * (len(best.missing) > 1)} "
        f"{best.missing_text()}; its labels are {first_few(texts)}. Correct the labels, or give "
        "a plain array to pair by position."
    )


def _only_counts(labels: Any) -> bool:
    """Whether an index is pandas' 0, 1, 2, …, or what filtering has left of that."""
    if isinstance(labels, list):
        return False
    return labels.dtype.kind in "iu" and labels.name is None and labels.is_monotonic_increasing


def are_placeholders(names: Sequence[str]) -> bool:
    """Whether these only number things that were given no names, as in item0, item1, …."""
    stem = names[0][:-1] if len(names) else ""
    return stem in ("", "item", "x", "y") and all(
        name == f"{stem}{number}" for number, name in enumerate(names)
    )
