"""Conditions on columns, such as chain=1,2 or age>3."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from deeplinear.errors import InputError, invalid

#: Values for some columns, as a dictionary or as texts such as "chain=3,generation=0".
Assignments = Mapping[str, object] | str | Sequence[str]
ORDERINGS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}

_CONDITION = re.compile(r"([^=<>]+?)\s*([<>!]?=|[<>])(.*)", re.DOTALL)
_NEXT_CONDITION = re.compile(r",(?=[^,=<>]+[=<>])")


@dataclass(frozen=True)
class Condition:
    """That a `column` stands to one of some `values` as its `sign` says."""

    column: str
    sign: str
    value: Any

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{self.value}"

    @property
    def values(self) -> list[str]:
        """A list as it is given, or text parted at its commas."""
        several = isinstance(self.value, list | tuple | set | range)
        return [str(one).strip() for one in (self.value if several else str(self.value).split(","))]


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
