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
_reads_keys = False


def use_flags_of(parameters: Iterable[Any]) -> None:
    """Take the flags of the command that is about to run, from its Click parameters."""
    global _reads_keys
    _reads_keys = False
    _flags.clear()
    for parameter in parameters:
        for flag in (*parameter.opts, *parameter.secondary_opts):
            if flag.startswith("--"):
                _flags[flag[2:].replace("-", "_")] = flag
                _flags.setdefault(parameter.name, flag)


def call_flag(parameter: str, flag: str) -> None:
    """Say that in the running command `flag` stands for a parameter of another name."""
    _flags[parameter] = flag


def use_keys() -> None:
    """Say that the running command reads the parameters as keys of a file, so all advice holds."""
    global _reads_keys
    _reads_keys = True


def with_flags(message: str) -> str:
    """`message` with flags for parameters, and without advice that this command cannot take."""
    cause, *advice = _SENTENCE_END.split(message)
    return " ".join(_PARAMETER.sub(_reworded, part) for part in (cause, *filter(_usable, advice)))


def _usable(sentence: str) -> bool:
    named = [match for match in _PARAMETER.finditer(sentence) if match[1]]
    return _reads_keys or not named or any(map(_flag_of, named))


def _flag_of(match: re.Match[str]) -> str | None:
    name = match[1] or match[3]
    return _flags.get(f"no_{name}" if match[2] == "False" else name)


def _reworded(match: re.Match[str]) -> str:
    flag, value = _flag_of(match), match[2]
    if flag is None:
        # As a sweep's file spells it.
        return match[0].strip("`").replace("=True", "=true").replace("=False", "=false")
    if value in (None, "True", "False"):
        return flag
    return flag + " " + _NEEDLESS_QUOTES.sub(r"\1", value)
