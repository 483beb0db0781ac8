"""Read a sweep's TOML file as editors and people save it."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from deeplinear.errors import InputError
from deeplinear.io.formats.decoding import decode
from deeplinear.io.formats.opening import read_bytes

# A Windows path in double quotes: TOML would refuse its "\d", and silently turn "\n" into a break.
_WINDOWS_PATH = re.compile(r'"([^"\'\n]*\\[^"\'\n]*\.[A-Za-z]\w{0,6})"')
_ESCAPE = re.compile(r"\\\\|\\u[0-9a-fA-F]{4}")
# What comes along with text copied from a page: a code fence, and odd spaces outside quotations.
_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
_QUOTED_OR_SPACE = re.compile(r"""("[^"\n]*"|'[^'\n]*')|[\u00a0\u2000-\u200b\u202f\u3000]""")
_SLIPS = (
    ("[“”‘’„]", 'Use straight quotation marks, as in "descent".'),
    ("[−–]", "Write a minus sign as -."),
    (r"\b(True|False|TRUE|FALSE)\b", "Write true or false in lower case."),
    (r"=\s*-?\d+,\s*\d", "Write decimals with a point, and a list in brackets: [1, 2.5]."),
    (r"(?<![\w.])\.\d|\d\.(?!\d)", "Write a digit on both sides of the point, as in 0.5."),
    (r"\\", "Write a path with /, or in single quotation marks."),
    (r"^\s*[\w-]+\s*:", "Write key = value."),
    (r"^\s*(;|//|%)", "A comment starts with #."),
    (r"=\s*\[?\s*(?!true|false)[A-Za-z]", 'Put text in quotation marks, as in "descent".'),
)


def read_grid(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The tables of a TOML file. A mistake is named by its line, with the likely cure."""
    name, raw = Path(path).name, read_bytes(path)
    try:
        text = decode(raw, name)[0]
    except InputError:
        raise InputError(f"{name} is not a text file. Save the sweep as TOML, in UTF-8.") from None
    text = re.sub(r"\r+\n?", "\n", text).rstrip("\x1a")
    text = _QUOTED_OR_SPACE.sub(lambda match: match[1] or " ", _FENCE.sub("", text))
    text = _WINDOWS_PATH.sub(_as_literal, text)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.{_advice(text, str(error))}") from None


def _as_literal(match: re.Match[str]) -> str:
    return match[0] if _ESCAPE.search(match[1]) else f"'{match[1]}'"


def _advice(text: str, message: str) -> str:
    found = re.search(r"at line (\d+)", message)
    lines = text.split("\n")
    line = lines[int(found[1]) - 1] if found else text.strip().rpartition("\n")[2]
    if message.startswith(("Cannot declare", "Cannot overwrite")):
        cure = "Give each key and [table] once; for alternatives, head each one [[table]]."
    else:
        code = re.sub(r"\s#.*", "", line)
        cure = next((cure for sign, cure in _SLIPS if re.search(sign, code)), "Correct it.")
    return f" The line is {line.strip()[:80]!r}. {cure}"
