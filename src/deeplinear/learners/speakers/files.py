"""A speaker's JSON file."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from deeplinear.errors import InputError, unknown_name
from deeplinear.io.formats.decoding import decode
from deeplinear.io.formats.opening import read_bytes
from deeplinear.results.writing import atomic

_FORMAT = "deeplinear speaker 1"


def write_parameters(parameters: Mapping[str, Any], path: str | os.PathLike[str]) -> Path:
    """Write the file whole or not at all."""
    text = json.dumps({"format": _FORMAT, "parameters": parameters}, indent=2, ensure_ascii=False)
    with atomic(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")
    return Path(path)


def read_parameters(path: str | os.PathLike[str], known: Collection[str]) -> dict[str, Any]:
    """The parameters in a file, which may leave out any of the `known` ones."""
    name, cure = Path(path).name, "deeplinear fit writes a speaker's file."
    text = decode(read_bytes(path), name)[0]
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). {cure}") from None
    if not isinstance(entries, dict) or not isinstance(entries.get("parameters"), dict):
        raise InputError(f'{name} holds no speaker, since it has no "parameters". {cure}')
    if entries.get("format", _FORMAT) != _FORMAT:
        raise InputError(
            f"{name} has the format {entries['format']!r}, and this deeplinear reads {_FORMAT!r}. "
            "Upgrade deeplinear, or fit the speaker again."
        )
    for parameter in entries["parameters"]:
        if parameter not in known:
            raise unknown_name("parameter of a speaker", parameter, known)
    return dict(entries["parameters"])
