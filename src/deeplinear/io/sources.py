"""DATA and LOG arguments: a file, or for DATA a generator such as `compositional:nx=3,ny=2`."""

import inspect
import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.transforms import center, whiten
from deeplinear.datasets import GENERATORS
from deeplinear.errors import InputError, TooLargeError, unknown_name, whole_number

# One letter before the colon is a Windows drive.
_GENERATOR = re.compile(r"([A-Za-z][\w-]+)(?::(.*))?", re.DOTALL)


def read_data(source: str | os.PathLike[str], *, top: int | None = None, **options: Any) -> Dataset:
    """Read a file, or run a generator of `deeplinear.datasets`, as the command line does.

    Args:
        source: A path, or a generator written `name:key=value,key=value`. A list is `key=1,2,3`.
        top: Keep only this many of the strongest modes (see `top_modes`). A long table or a
            sparse .npz file is then never written out in full.
        **options: Those of `read_table`; or, with `targets`, those of `read_tall`.

    Returns:
        The dataset.

    Examples:
        >>> import deeplinear as dl
        >>> dl.read_data("examples/living_things.csv", top=3).spectrum.rank
        3
        >>> dl.read_data("compositional:nx=3,ny=2").item_count
        8
    """
    if top is not None:
        whole_number("top", top)
    if generator := parse_generator(source):
        return generate(*generator, top=top, **options)
    from deeplinear.io.streams.reader import read_tall
    from deeplinear.io.tables.reader import read_items, read_table

    tall = options.get("targets") is not None
    options = _options_set(options, tall)
    if tall:
        return _cut(read_tall(source, **options), top)
    # Whitened one-hot items are no longer one-hot, so they have to be written out.
    if top and not options.get("whiten") and options.get("matrix", "features") == "features":
        from deeplinear.io.tables.top_modes import read_sparse, top_modes

        items = read_items(source, **options) if "feature" in options else None
        if items := items or (None if set(options) - {"center"} else read_sparse(source)):
            return top_modes(items, top, center=bool(options.get("center")))
    try:
        data = read_table(Path(source), **options)
    except TooLargeError as error:
        if Path(source).suffix.lower() not in (".npy", ".parquet"):
            raise
        raise TooLargeError(f"{error} Or name the `targets`, to read it in chunks.") from None
    return _cut(data, top)


def read_log(source: Any, **file_options: Any) -> Any:
    """The array of an .npy file; or any table as a DataFrame, with numbers where it has them."""
    import pandas as pd

    from deeplinear.io.cells.reader import read_cells
    from deeplinear.io.formats.files import read_bytes

    if str(source).lower().endswith(".npy"):
        raw = read_bytes(source)
        try:
            return np.load(io.BytesIO(raw), allow_pickle=False)
        except (ValueError, EOFError):
            raise InputError(f"{source} is damaged, or is no plain array of numbers.") from None
    cells, columns = read_cells(source, **file_options), {}
    texts = cells.text_columns(range(len(cells.header)))
    for place, heading in enumerate(cells.header):
        if place in texts:
            places, names = cells.levels(place)
            columns[heading] = np.array([name or None for name in names], dtype=object)[places]
        else:
            columns[heading] = pd.Series(cells.numbers(place, gaps=True)).convert_dtypes()
    return pd.DataFrame(columns)


def parse_generator(source: str | os.PathLike[str]) -> tuple[str, dict[str, Any]] | None:
    """The name and arguments of the generator that `source` spells; None if it is a path."""
    match = _GENERATOR.fullmatch(os.fspath(source))
    if match is None or os.path.isfile(source):  # noqa: PTH113 (Path raises on long names)
        return None
    name = match[1].lower().replace("-", "_")
    if name in GENERATORS:
        return name, _generator_arguments(name, match[2] or "")
    if os.path.isdir(source):  # noqa: PTH112
        return None
    raise unknown_name("file or generator", match[1], GENERATORS)


def generate(
    name: str, arguments: Mapping[str, Any], *, top: int | None = None, **options: Any
) -> Dataset:
    """Run a generator. Of the readers' options, it takes `center` and `whiten`."""
    centred, whitened = options.pop("center", False), options.pop("whiten", False)
    if options:
        raise InputError(f"`{next(iter(options))}` is for files, and {name!r} is a generator.")
    try:
        inspect.signature(GENERATORS[name]).bind(**arguments)
    except TypeError as error:
        raise InputError(f"The generator {name} is {error}. Write {name}:key=value.") from error
    data = GENERATORS[name](**with_edges_read(arguments))
    data = center(data) if centred else data
    return _cut(whiten(data) if whitened else data, top)


def with_edges_read(arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """A generator's arguments, with the path of a graph's `edges` replaced by what it holds."""
    if not isinstance(arguments.get("edges"), str | os.PathLike):
        return arguments
    from deeplinear.io.cells.reader import without_reading_advice
    from deeplinear.io.edges import read_edges

    try:
        return {**arguments, "edges": read_edges(arguments["edges"])}
    except InputError as error:
        raise InputError(without_reading_advice(str(error))) from None


def file_options(tall: bool) -> dict[str, Any]:
    """The options of `read_tall` or of `read_table`, with their defaults."""
    from deeplinear.io.streams.reader import read_tall
    from deeplinear.io.tables.reader import read_table

    reader: Any = read_tall if tall else read_table
    _, *parameters = inspect.signature(reader).parameters.values()
    return {parameter.name: parameter.default for parameter in parameters}


def _options_set(options: dict[str, Any], tall: bool) -> dict[str, Any]:
    """The options that differ from their defaults, once it is clear that the reader has them."""
    own, known = file_options(tall), file_options(not tall) | {"targets": None}
    given = {}
    for key, value in options.items():
        if key not in own | known:
            raise unknown_name("reader option", key, [*own, *known, "top"])
        if value is None or value is (own | known)[key] or (key, str(value)) == ("repeats", "keep"):
            continue
        if key not in own:
            raise InputError(
                f"`{key}` does not apply to a file that is read in chunks. Leave it out, or "
                "leave out `targets` to read the file whole."
                if tall
                else f"`{key}` applies only with `targets`. Give `targets`, or leave `{key}` out."
            )
        given[key] = value
    return given


def _cut(data: Dataset, top: int | None) -> Dataset:
    if top is None:
        return data
    from deeplinear.io.tables.top_modes import top_modes

    return top_modes(data, top)


def _generator_arguments(name: str, text: str) -> dict[str, Any]:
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
            keys = ", ".join(signature.parameters)
            raise InputError(
                f"Write the parameters of {name} as key=value; got {part!r}. "
                + (f"Its keys are {keys}." if keys else "It takes none.")
            )
        values[key].append(part.strip() if key == "edges" else _typed_value(part.strip()))
    if "edges" in values:
        # A path is one value, commas and all.
        values["edges"] = [",".join(values["edges"])]
    return {key: parts[0] if len(parts) == 1 else parts for key, parts in values.items()}


def _typed_value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)
