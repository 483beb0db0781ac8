"""Find the columns that a user names, and read conditions on rows such as chain=1,2 or age>3."""

import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from deeplinear.core.labels import as_list, folded
from deeplinear.errors import InputError, invalid, unknown_name

Column = str | int
Selection = Column | Iterable[Column]
#: Values for some columns, as a dictionary or as texts such as "chain=3,generation=0".
Assignments = Mapping[str, object] | str | Sequence[str]
ORDERINGS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}

_CONDITION = re.compile(r"([^=<>]+?)\s*([<>!]?=|[<>])(.*)", re.DOTALL)
_NEXT_CONDITION = re.compile(r",(?=[^,=<>]+[=<>])")
_RANGE_SIGN = re.compile(r":|\.\.|-|–")
_FILE_NAME = re.compile(r"\.(csv|tsv|txt|xlsx?)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class ColumnFinder:
    """Looks up names in a header. A column without a name goes by its number, from 1.

    Attributes:
        header: The columns' names. One without a name is called "column 3", counted from 1.
        unnamed: The positions of the columns without a name.
    """

    header: Sequence[str]
    unnamed: frozenset[int]

    @cached_property
    def _by_folded(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.header):
            places.setdefault(folded(name), []).append(place)
        return {self.header[n].split()[-1]: [n] for n in sorted(self.unnamed)[::-1]} | places

    def matches(self, name: str) -> list[int]:
        """Every column called `name`. Case counts only where it tells names apart."""
        alike = self._by_folded.get(folded(name), [])
        return [place for place in alike if self.header[place] == name.strip()] or alike

    def index(self, name: Column) -> int:
        """The position of one column, given by name or by position from 0."""
        if not isinstance(name, str):
            if not 0 <= name < len(self.header):
                raise invalid("A column's position", f"from 0 to {len(self.header) - 1}", name)
            return int(name)
        places = self.matches(name)
        if not places:
            raise self._unknown(name)
        if len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places)
            raise InputError(f"Columns {numbers} are all called {name!r}. Rename all but one.")
        return places[0]

    def indices(self, selection: Selection | None) -> list[int]:
        """The positions of names, comma-separated names and FIRST:LAST ranges, each once."""
        places: list[int] = []
        for entry in [] if selection is None else as_list(selection):
            places += self._of_comma_list(entry) if isinstance(entry, str) else [self.index(entry)]
        return list(dict.fromkeys(places))

    def _of_comma_list(self, text: str) -> list[int]:
        parts, places = text.split(","), []
        # Names may hold commas, so the longest run of parts that is a name wins.
        longest = 1 + max(name.count(",") for name in self.header)
        while parts:
            for count in range(min(len(parts), longest), 0, -1):
                name = ",".join(parts[:count])
                if found := self.matches(name) or self._range(name):
                    break
            if not found and name.strip():
                raise self._unknown(name.strip())
            places += found
            parts = parts[count:]
        return places

    def _range(self, text: str) -> list[int]:
        for sign in _RANGE_SIGN.finditer(text):
            ends = text[: sign.start()], text[sign.end() :]
            # Between names, a hyphen is more likely a slip in a hyphenated name than a range.
            if sign[0] in "-–" and not all(end.strip().isdecimal() for end in ends):
                continue
            first, last = map(self.matches, ends)
            if first and last and first[0] <= last[-1]:
                return list(range(first[0], last[-1] + 1))
        return []

    def _unknown(self, name: str) -> InputError:
        if os.path.isfile(name) or _FILE_NAME.search(name):  # noqa: PTH113 (Path raises if long)
            return InputError(
                f"There is no column {name!r}: that names a file, where a column's heading is "
                "needed. Give the file to `join`, and then name one of its columns."
            )
        if len(self.unnamed) == len(self.header):
            return InputError(
                f"There is no column {name!r}. The table has no header, so its columns go by "
                f"number, from 1 to {len(self.header)}. "
                "If its first row is one, give `header=True`."
            )
        error = unknown_name("column", name, self.header)
        if re.fullmatch(r"[\d:-]+", name):
            return InputError(f"{error} If the first row is not a header, give `header=False`.")
        if len(self.header) == 1:
            return InputError(f"{error} If the file has more columns, give `delimiter`.")
        return error


@dataclass(frozen=True)
class Condition:
    """A condition on a row, such as age > 3: its `column`, its `sign` and its `value`."""

    column: str
    sign: str
    value: Any

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{self.value}"


def conditions(parameter: str, given: Any, example: str = "chain=3") -> list[Condition]:
    """The conditions in some `Assignments`."""
    if given is None or isinstance(given, Mapping):
        return [Condition(str(name), "=", value) for name, value in (given or {}).items()]
    found = []
    for entry in [given] if isinstance(given, str) else given:
        if isinstance(entry, Condition):
            found.append(entry)
            continue
        # A heading may hold commas, so only what follows the first sign is parted.
        text = str(entry)
        while text:
            if not (match := _CONDITION.fullmatch(text)):
                raise invalid(parameter, f"COL=VALUE, such as {example}", text)
            value, text, *_ = *_NEXT_CONDITION.split(match[3], 1), ""
            found.append(Condition(match[1].strip(), match[2], value.strip()))
    named = [one.column for one in found if one.sign == "="]
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(
            f"`{parameter}` names {twice[0]!r} twice. Name it once, with commas between its values."
        )
    return found


def assignments(parameter: str, given: Assignments | None, example: str) -> dict[str, object]:
    """The value that `given` has for each column."""
    found = conditions(parameter, given, example)
    for one in found:
        if one.sign != "=":
            raise invalid(parameter, f"COL=VALUE, such as {example}", str(one))
    return {one.column: one.value for one in found}
