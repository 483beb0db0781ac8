"""What a command prints: with flags for parameters, and in the terminal's own encoding.

The library names its own parameters, in backticks: `hidden`, `method='descent'`, `header=False`.
On the command line those read --hidden, --method descent and --no-header.
"""

import codecs
import errno
import os
import re
import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from deeplinear.results.text import harmless

#: The name of the error handler, for `errors=`.
SPELL_OUT = "deeplinear.spell_out"

_SIGNS = {
    "λ": "lambda", "↔": "<->", "→": "->", "←": "<-", "∞": "inf", "≥": ">=", "≤": "<=", "≈": "~",
    "≠": "!=", "−": "-", "–": "-", "—": "-", "…": "...", "×": "x", "·": ".", "±": "+/-",
    "√": "sqrt", "‖": "||", "ᵀ": "^T", "²": "^2", "′": "'",
}  # fmt: skip


def _name_of(symbol: str) -> str | None:
    if symbol in _SIGNS:
        return _SIGNS[symbol]
    match unicodedata.name(symbol, "").split():
        case ["GREEK", "SMALL", "LETTER", name]:
            return name.lower()
        case ["GREEK", "CAPITAL", "LETTER", name]:
            return name.capitalize()
    return None


def _spell_out(error: UnicodeError) -> tuple[str | bytes, int]:
    """Words in other scripts, Greek too, become escapes, from which they can be read back."""
    assert isinstance(error, UnicodeEncodeError)
    symbols = error.object[error.start : error.end]
    spelled = [word for word in map(_name_of, symbols) if word]
    if len(spelled) < len(symbols) or sum(map(str.isalpha, symbols)) > 2:
        return codecs.backslashreplace_errors(error)
    return "".join(spelled), error.end


codecs.register_error(SPELL_OUT, _spell_out)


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


_notes: list[str] = []


def note(notes: Iterable[str]) -> None:
    """Add notes to those that the running command will print under its answer."""
    _notes.extend(notes)


def take_notes() -> list[str]:
    """The notes that were added since the last call."""
    taken, _notes[:] = _notes.copy(), []
    return taken


def say(text: str = "") -> None:
    """A line of results, on stdout."""
    _send(harmless(text), sys.stdout)


def say_aside(text: str) -> None:
    """A note or an error, on stderr."""
    _send(harmless(text), sys.stderr)


def spelled(text: str) -> str:
    """`text` as stdout will show it, so that a table's columns stay in line."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, SPELL_OUT).decode(encoding)


def _send(text: str, stream: TextIO) -> None:
    """Print a line. A closed pipe, as after `| head`, must not cost the command its files."""
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
