"""DATA arguments: a file, or a generator such as `compositional:nx=3,ny=2`."""

import inspect
import os
import re
from pathlib import Path
from typing import Any

from deeplinear.core.dataset import Dataset
from deeplinear.core.transforms import center, whiten
from deeplinear.datasets import GENERATORS
from deeplinear.errors import InputError, unknown_name

# One letter before the colon is a Windows drive.
_GENERATOR = re.compile(r"([A-Za-z][\w-]+)(?::(.*))?", re.DOTALL)


def read_data(source: str | os.PathLike[str], **options: Any) -> Dataset:
    """Read a file with the options of `read_table`, or run a generator of `deeplinear.datasets`.

    A generator is written `name:key=value,key=value`. A list is `key=1,2,3`.
    """
    match = _GENERATOR.fullmatch(os.fspath(source))
    if match is None or os.path.isfile(source):  # noqa: PTH113 (Path raises on long names)
        from deeplinear.io.tables import read_table

        return read_table(Path(source), **options)
    name = match[1].lower().replace("-", "_")
    if name not in GENERATORS:
        raise unknown_name("file or generator", match[1], GENERATORS)
    centred, whitened = options.pop("center", False), options.pop("whiten", False)
    if options:
        raise InputError(f"--{next(iter(options))} is for files, and {name!r} is a generator.")
    data = _generate(name, match[2] or "")
    data = center(data) if centred else data
    return whiten(data) if whitened else data


def _generate(name: str, text: str) -> Dataset:
    signature = inspect.signature(GENERATORS[name])
    values: dict[str, list[Any]] = {}
    for part in filter(None, map(str.strip, text.split(","))):
        if "=" in part:
            key, _, part = part.partition("=")
            key = key.strip().replace("-", "_")
            if key not in signature.parameters:
                raise unknown_name(f"{name} parameter", key, signature.parameters)
            if key in values:
                raise InputError(f"The {name} parameter {key!r} is given twice. Keep one.")
            values[key] = []
        elif not values:
            raise InputError(f"Write the parameters of {name} as key=value; got {part!r}.")
        values[key].append(_value(part.strip()))
    arguments = {key: parts[0] if len(parts) == 1 else parts for key, parts in values.items()}
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"The generator {name} is {error}. Write {name}:key=value.") from error
    return GENERATORS[name](**arguments)


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)
