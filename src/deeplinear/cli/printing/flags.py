"""Reword the library's messages for the command line.

The library names its own parameters, in backticks: `hidden`, `method='descent'`, `header=False`.
On the command line those read --hidden, --method descent and --no-header.
"""

import re
from collections.abc import Iterable
from typing import Any

_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`|^([a-z]\w*)(?= must )")
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z`])")
_NEEDLESS_QUOTES = re.compile(r"^'([\w.,-]+)'$")

_flags: dict[str, str] = {}


def use_flags_of(parameters: Iterable[Any]) -> None:
    """Take the flags of the command that is about to run, from its Click parameters."""
    _flags.clear()
    for parameter in parameters:
        for flag in (*parameter.opts, *parameter.secondary_opts):
            if flag.startswith("--"):
                _flags[flag[2:].replace("-", "_")] = flag
                _flags.setdefault(parameter.name, flag)


def call_flag(parameter: str, flag: str) -> None:
    """Say that in the running command `flag` stands for a parameter of another name."""
    _flags[parameter] = flag


def with_flags(message: str) -> str:
    """`message` with flags for parameters, and without advice that this command cannot take."""
    cause, *advice = _SENTENCE_END.split(message)
    return " ".join(_PARAMETER.sub(_flag, part) for part in (cause, *filter(_usable, advice)))


def _usable(sentence: str) -> bool:
    named = [match for match in _PARAMETER.finditer(sentence) if match[1]]
    return not named or any(_flag(match) != match[0] for match in named)


def _flag(match: re.Match[str]) -> str:
    name, value = match[1] or match[3], match[2]
    flag = _flags.get(f"no_{name}" if value == "False" else name)
    if flag is None:
        return match[0]
    if value in (None, "True", "False"):
        return flag
    return flag + " " + _NEEDLESS_QUOTES.sub(r"\1", value)
