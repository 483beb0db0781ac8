"""A cell's dataset. Files are read once, by the driver; generators run where the cell runs."""

import dataclasses
import glob
import hashlib
import inspect
import os
import pickle
import types
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Union, get_args, get_origin

import numpy as np
from pydantic import StrictInt

from deeplinear.core.dataset import Dataset
from deeplinear.core.inputs import Inputs, is_sparse
from deeplinear.core.labels import as_list
from deeplinear.datasets import GENERATORS
from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.io import sources
from deeplinear.lexicon.lexicons import random_language
from deeplinear.sweeps.keys import Check, anything, count, flag, number, of_type, spelling

#: As a generator's `seed`, gives every cell data of its own.
CELL_SEED = "cell"
_LANGUAGE = "random_language"
_CODING = ("code", "holistic")
_TRANSFORMS = ("center", "whiten", "top")
_FILE = ("sheet", "na", "encoding", "delimiter", "decimal", "header", "skip")
_NAMES = ("item_names", "feature_names", "input_names")
_COLUMN = ("item", "feature", "value", "weight", "sheet", "signal", "generation", "seen")
_COLUMNS = ("columns", "drop", "inputs", "categories", "meaning", "chain", "by", "numeric")
_TEXTS = ("encoding", "delimiter", "decimal", "variable", "separator", "code", "matrix")
_PATHS = ("targets", "weight", "distances", *_NAMES)
_CHECKS: dict[str, Check] = {
    **dict.fromkeys(("center", "whiten", "transpose", "header", "classes"), flag),
    **dict.fromkeys(("top", "skip"), count),
    **dict.fromkeys(("holistic", "weight_power"), number),
    **dict.fromkeys(_TEXTS, of_type(str | Path)),
    **dict.fromkeys(_COLUMN, of_type(str | StrictInt)),
    **dict.fromkeys((*_COLUMNS, "targets"), of_type(str | StrictInt | Sequence[str | StrictInt])),
    **dict.fromkeys((*_NAMES, "join"), of_type(str | Path | Sequence[str | Path])),
}


@dataclass(frozen=True)
class DataRecipe:
    """A generator with its arguments, or the `digest` of a dataset that the driver holds."""

    generator: str | None = None
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    digest: str | None = None

    def dataset(self, pickles: Mapping[str, bytes]) -> Dataset:
        """Run the generator, or take the dataset from the `pickles` by its digest."""
        if self.digest:
            held: Dataset = pickle.loads(pickles[self.digest])
            return held
        assert self.generator is not None
        arguments = dict(self.arguments)
        if self.generator == _LANGUAGE:
            coding = _taken(arguments, _CODING)
            return random_language(**arguments).dataset(**coding)
        options = _taken(arguments, _TRANSFORMS)
        return sources.generate(self.generator, arguments, **options)


def generator_of(source: Any, folder: Path) -> tuple[str | None, dict[str, Any]]:
    """The generator that `source` names, with the arguments spelt out in it; None for data."""
    if isinstance(source, Dataset):
        return None, {}
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise invalid("source", "a file, a generator or a Dataset", source)
    path = os.path.expanduser(located(source, folder))  # noqa: PTH111 (Path raises on an unknown ~user)
    if not os.path.isfile(path):  # noqa: PTH113
        name, colon, arguments = str(source).partition(":")
        if spelling(source) == _LANGUAGE:
            return _LANGUAGE, {}
        if spelling(name) in GENERATORS:
            return sources.parse_generator(spelling(name) + colon + arguments) or (None, {})
        if not _exists(path):
            place = Path(source).parent
            files = [str(place / file.name) for file in (folder / place).glob("*")]
            raise unknown_name("file or generator", str(source), [*GENERATORS, _LANGUAGE, *files])
    return None, {}


def file_keys(keys: Collection[str]) -> tuple[dict[str, Check], set[str], list[str]]:
    """A file's keys, as in `generator_keys`. The `keys` in use tell a lexicon from a table."""
    if {"meaning", "signal"} & set(keys):
        from deeplinear.io.lexicons.reader import read_experiment

        names = [*list(inspect.signature(read_experiment).parameters)[1:-1], *_FILE, *_CODING]
    else:
        names = [*sources.file_options(False), *sources.file_options(True), "top"]
        # Listed so that a slip in either is offered the right spelling.
        names += ["meaning", "signal"]
    lists = {*_COLUMNS, *_NAMES, "join", "na"}
    return {name: _CHECKS.get(name, anything) for name in names}, lists, []


def generator_keys(name: str) -> tuple[dict[str, Check], set[str], list[str]]:
    """Every key with its check, the keys whose one value is a list, and those with no default."""
    make, more = (
        (random_language, _CODING) if name == _LANGUAGE else (GENERATORS[name], _TRANSFORMS)
    )
    checks, lists = {key: _CHECKS[key] for key in more}, set()
    parameters = inspect.signature(make, eval_str=True).parameters
    for key, parameter in parameters.items():
        hint = parameter.annotation
        parts = get_args(hint) if get_origin(hint) in (Union, types.UnionType) else [hint]
        kinds = {get_origin(one) or one for one in parts} - {type(None)}
        checks[key] = number if kinds <= {int, float} else flag if kinds == {bool} else anything
        if kinds <= {Sequence, Mapping, list, tuple}:
            lists.add(key)
    if "seed" in checks:
        checks["seed"] = lambda key, value: value if value == CELL_SEED else count(key, value)
    return checks, lists, [key for key, one in parameters.items() if one.default is one.empty]


def located(path: Any, folder: Path) -> Any:
    """A path as seen from the sweep's `folder`, if something is there; else as it was given."""
    if isinstance(path, str | os.PathLike) and os.fspath(path):
        for name in (os.fspath(path), os.fspath(path).replace("\\", "/")):
            beside = os.path.join(folder, name)  # noqa: PTH118 (Path would drop a leading ./)
            if _exists(beside):
                return beside
    return path


def read(source: Any, options: Mapping[str, Any], folder: Path) -> Dataset:
    """The dataset in a file: a lexicon if `options` name its columns, else a table."""
    if isinstance(source, Dataset):
        return source
    options = dict(options)
    for key, value in options.items():
        if key == "join":
            options[key] = [located(file, folder) for file in as_list(value)]
        elif key in _PATHS and {".", "/"} & set(str(value)):
            options[key] = located(value, folder)
    if not {"meaning", "signal"} & set(options):
        return sources.read_data(located(source, folder), **options)
    if not {"meaning", "signal"} <= set(options):
        raise InputError(
            'A lexicon needs both its columns, as in meaning = ["shape", "colour"] and '
            'signal = "word".'
        )
    from deeplinear.io.lexicons.reader import read_lexicon

    coding = _taken(options, _CODING)
    return read_lexicon(Path(located(source, folder)), **options).dataset(**coding)


def digest(data: Dataset) -> str:
    """A hash of all that was read, so that it changes with any file or option that matters."""
    hashed = hashlib.sha256()

    def add(value: Any) -> None:
        if isinstance(value, np.ndarray):
            hashed.update(f"{value.dtype}{value.shape}".encode())
            hashed.update(np.ascontiguousarray(value).data)
        elif isinstance(value, Dataset):
            # Notes and the title change no result, and a function's repr holds an address.
            refit: Any = value.contents.refit and True
            add(dataclasses.replace(value.contents, notes=(), name="", refit=refit))
        elif is_sparse(value):
            add([value.shape, value.data, value.indices, value.indptr])
        elif isinstance(value, Inputs):
            add([value.held, value.weights])
        elif dataclasses.is_dataclass(value):
            add([getattr(value, field.name) for field in dataclasses.fields(value)])
        elif isinstance(value, Mapping):
            add(list(value.items()))
        elif isinstance(value, list | tuple):
            hashed.update(f"[{len(value)}".encode())
            for one in value:
                add(one)
        else:
            hashed.update(f"{value!r},".encode())

    add(data)
    return hashed.hexdigest()


def _exists(pattern: str) -> bool:
    return os.path.exists(pattern) or bool(glob.glob(pattern))  # noqa: PTH110, PTH207


def _taken(options: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: options.pop(key) for key in keys if key in options}
