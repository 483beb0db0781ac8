"""Expand a sweep's description into cells, refusing whatever is misspelt."""

import dataclasses
import difflib
import itertools
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, invalid, unknown_name, whole_number
from deeplinear.io.formats.files import decode, read_bytes
from deeplinear.machine import require_memory
from deeplinear.sweeps.cells import Measuring
from deeplinear.sweeps.data import file_keys, generator_keys, generator_of, located
from deeplinear.sweeps.keys import (
    KEYS,
    MOST_CELLS,
    WORKED_OUT,
    Check,
    anything,
    count,
    keyed,
    listed,
    number,
    spelling,
)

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
    text = _WINDOWS_PATH.sub(lambda one: one[0] if _ESCAPE.search(one[1]) else f"'{one[1]}'", text)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}.{_advice(text, str(error))}") from None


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


SECTIONS = ("dataset", *KEYS)
_TABLE = tuple(field.name for field in dataclasses.fields(Measuring))
_FIGURE = ("measure", "x", "y", "by")
_HOMES = {
    **{key: f"in [{name}]" for name, keys in KEYS.items() for key in keys},
    **dict.fromkeys(_TABLE, "in [table]"),
    **dict.fromkeys(_FIGURE, "in [figure]"),
    **dict.fromkeys(("seed", "seeds"), "at the top, above the first [table] heading"),
    "source": "in [dataset]",
}
# Tables of their own within [dataset], each of whose entries can be swept.
_NESTED = ("where", "circular")


@dataclass(frozen=True)
class Point:
    """One combination of a section's values.

    Attributes:
        settings: The keys that are set.
        columns: The same as the table shows them.
        generator: For the dataset, the generator's name, if it has one.
    """

    settings: dict[str, Any]
    columns: dict[str, Any]
    generator: str | None = None


@dataclass(frozen=True)
class Grid:
    """A checked sweep. Its cells are every combination of a point from each section and a seed.

    Attributes:
        axes: The columns that vary, but for the seed.
        folder: Where relative paths start.
    """

    points: dict[str, list[Point]]
    seeds: list[int]
    axes: list[str]
    measuring: Measuring
    figure: dict[str, str]
    folder: Path

    def __len__(self) -> int:
        return math.prod(map(len, self.points.values())) * len(self.seeds)

    def cells(self) -> Iterator[tuple[tuple[Point, ...], int]]:
        """Each cell's points, the dataset's first, and its seed."""
        return itertools.product(itertools.product(*self.points.values()), self.seeds)

    @property
    def columns(self) -> list[str]:
        """The columns that hold settings."""
        points = itertools.chain(*self.points.values())
        given = dict.fromkeys(name for point in points for name in point.columns)
        return list(dict.fromkeys([*given, "seed", *WORKED_OUT, "solved_by"]))


def make_grid(description: Mapping[str, Any] | str | os.PathLike[str]) -> Grid:
    """The grid of a TOML file, or of a dictionary with the same layout."""
    folder = Path()
    if isinstance(description, str | os.PathLike):
        folder, description = Path(description).expanduser().parent, read_grid(description)
    top = keyed(description, "the sweep", (*SECTIONS, "seed", "seeds", "table", "figure"), _HOMES)
    if "dataset" not in top:
        raise InputError('A sweep needs a [dataset] table with a source, such as "compositional".')
    points, axes = {}, []
    for name in SECTIONS:
        points[name], varied = _section(name, top.get(name, {}), folder)
        axes += varied
    grid = Grid(
        points,
        _seeds(top),
        axes,
        Measuring.checked(keyed(top.get("table", {}), "[table]", _TABLE, _HOMES)),
        keyed(top.get("figure", {}), "[figure]", _FIGURE, _HOMES),
        folder,
    )
    _require_room(len(grid))
    return dataclasses.replace(grid, figure=_checked_figure(grid))


def _seeds(top: Mapping[str, Any]) -> list[int]:
    if "seed" in top and "seeds" in top:
        raise InputError("Give seeds (how many) or seed (which), not both.")
    given = top.get("seeds", top.get("seed", 0))
    if "seeds" in top and isinstance(given, int | float | str):
        given = range(whole_number("seeds", number("seeds", given)))
    return listed("seed", given, count)


def _section(name: str, given: Any, folder: Path) -> tuple[list[Point], list[str]]:
    """A section's points and its axes. A list of tables gives alternatives, which are one axis."""
    tables = list(given) if isinstance(given, list | tuple) else [given]
    if not tables:
        raise InputError(f"{name} is an empty list, so there would be no cells. Give it a table.")
    if name == "dataset":
        if not any(isinstance(table, Mapping) for table in tables):
            tables = [tables]
        tables = [table if isinstance(table, Mapping) else {"source": table} for table in tables]
    groups, titles = [], []
    axes: dict[str, None] = {}
    for table in tables:
        if not isinstance(table, Mapping):
            raise invalid(name, f"a table, headed [{name}]", table)
        titles.append(next((str(table[key]) for key in table if spelling(key) == "name"), None))
        table = {key: value for key, value in table.items() if spelling(key) != "name"}
        if name == "dataset":
            group = _dataset_points(table, folder)
        else:
            group = _setting_points(name, table, folder)
        groups.append(group)
        axes |= dict.fromkeys(_varying([point.columns for point in group]))
    if len(groups) == 1:
        return groups[0], list(axes)
    labels = _labels([group[0].columns for group in groups], titles, list(axes), name)
    return [
        dataclasses.replace(point, columns={name: label, **point.columns})
        for group, label in zip(groups, labels, strict=True)
        for point in group
    ], [name, *axes]


def _setting_points(name: str, table: Mapping[str, Any], folder: Path) -> list[Point]:
    given = keyed(table, f"[{name}]", KEYS[name], _HOMES)
    points = _combinations(given, KEYS[name], ())
    if "time" in given and "epochs" in given:
        raise InputError("time is rate × epochs. Give either it or epochs.")
    if "rule_strength" in given and "rule" not in given:
        raise InputError("rule_strength is the size of a rule's term. Give rule as well.")
    for path in filter(None, dict.fromkeys(point.columns.get("speaker") for point in points)):
        from deeplinear.learners.speakers.speaker import Speaker

        # The speaker itself, so that workers need no file, and a changed one makes new cells.
        speaker = dataclasses.replace(Speaker.load(located(path, folder)), file=None)
        for point in points:
            if point.columns["speaker"] == path:
                point.settings["speaker"] = speaker
    return points


def _dataset_points(table: Mapping[str, Any], folder: Path) -> list[Point]:
    keys = [spelling(key) for key in table]
    if "source" not in keys:
        slips = difflib.get_close_matches("source", keys, 1)
        slips += [key for key in keys if key in ("file", "path", "data", "generator")]
        instead = f", in place of {slips[0]!r}" if slips else ""
        raise InputError(f"[dataset] needs the key 'source' (a file or a generator){instead}.")
    sources = list(table.values())[keys.index("source")]
    sources = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not any(isinstance(source, Dataset) for source in sources):
        sources = listed("source", sources, anything)
    points, shown = [], set()
    for source in sources:
        generator, spelt = generator_of(source, folder)
        label = source.name if isinstance(source, Dataset) else os.fspath(source)
        if label in shown:
            raise InputError(f"Two sources are called {label!r}. Give each Dataset its own name.")
        shown.add(label)
        checks, lists, required = generator_keys(generator) if generator else file_keys(keys)
        known = () if isinstance(source, Dataset) else checks
        given = keyed(table, f"[dataset] for {label!r}", ["source", *known], _HOMES)
        del given["source"]
        if twice := set(given) & set(spelt):
            raise InputError(f"{twice.pop()} is given both in source and as a key. Keep one.")
        if absent := [key for key in required if key not in given | spelt]:
            raise InputError(f"The generator {generator} needs the key {absent[0]!r} in [dataset].")
        for own in _dataset_combinations(given, checks, lists):
            columns = {"source": label} | {_column(key): one for key, one in own.columns.items()}
            arguments = {"source": source, **spelt}
            for key, value in own.settings.items():
                outer, dot, inner = key.partition(".")
                arguments[outer] = arguments.get(outer, {}) | {inner: value} if dot else value
            points.append(Point(arguments, columns, generator))
    return points


def _dataset_combinations(
    given: dict[str, Any], checks: dict[str, Check], lists: set[str]
) -> list[Point]:
    for key in [key for key in given if key in _NESTED]:
        if not isinstance(given[key], Mapping):
            raise invalid(key, "a table of columns, such as {Angle = 360}", given[key])
        for column, value in given.pop(key).items():
            given[f"{key}.{column}"] = value
            checks[f"{key}.{column}"] = number if key == "circular" else anything
    # Several files of targets are alternatives; several columns are one table of targets.
    if not any(kind in str(given.get("targets")) for kind in (".npy", ".parquet")):
        lists.add("targets")
    # Likewise a list of pairs is one graph.
    if isinstance(edges := given.get("edges"), list) and not all(type(e) is str for e in edges):
        given["edges"] = [edges]
    return _combinations(given, checks, lists)


def _combinations(given: dict[str, Any], checks: Mapping[str, Check], lists: Any) -> list[Point]:
    """A point for each combination of a table's values."""
    values = [
        # Modules are lists within lists already, so only alternatives can vary them.
        listed(key, [value] if key == "modules" else value, checks[key], key in lists)
        for key, value in given.items()
    ]
    _require_room(math.prod(map(len, values)))
    rows = (dict(zip(given, one, strict=True)) for one in itertools.product(*values))
    return [Point({key: one for key, one in row.items() if one is not None}, row) for row in rows]


def _column(key: str) -> str:
    """A dataset's key as a column, told apart from a setting or measure of the same name."""
    taken = (key in _HOMES and key not in _FIGURE) or key in ("generation", "cell", "dataset")
    return f"dataset_{key}" if taken or key in Measuring().names() else key


def _varying(rows: list[dict[str, Any]]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    return [name for name in names if any(row.get(name) != rows[0].get(name) for row in rows)]


def _labels(
    firsts: list[dict[str, Any]], titles: list[str | None], axes: list[str], section: str
) -> list[str]:
    """Each alternative's `name`, or else the settings that set it apart."""
    telling = [name for name in _varying(firsts) if name not in axes]
    if "source" in telling and len({first["source"] for first in firsts}) == len(firsts):
        telling = ["source"]
    labels = []
    for title, first in zip(titles, firsts, strict=True):
        parts = [f"{n} {first[n]}".removeprefix("source ") for n in telling if n in first]
        labels.append(title or ", ".join(parts) or "default")
    return [
        label if labels.count(label) == 1 else f"{section} {place}"
        for place, label in enumerate(labels, 1)
    ]


def _checked_figure(grid: Grid) -> dict[str, str]:
    if "y" in grid.figure and "by" in grid.figure:
        raise InputError("[figure] takes y for a heat map, or by for lines, not both.")
    words = any(
        "signal" in point.settings
        or point.generator == "random_language"
        or "lexicon" in getattr(point.settings["source"], "info", ())
        for point in grid.points["dataset"]
    )
    settings, figure = [*grid.columns, "generation"], {}
    for key, given in grid.figure.items():
        known = grid.measuring.names(words) if key == "measure" else settings
        if spelling(given) not in (spelt := {spelling(name): name for name in known}):
            kind = "measure" if key == "measure" else "setting"
            raise InputError(f"[figure], {key}: {unknown_name(kind, given, known)}")
        figure[key] = spelt[spelling(given)]
    if len(set(figure.values())) < len(figure):
        raise InputError("[figure] names one setting twice. Give x and y (or by) different ones.")
    if "generation" in figure.values() and grid.measuring.rows == "cells":
        raise InputError('A figure by generation needs rows = "generations" in [table].')
    return figure


def _require_room(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(
            f"The grid has at least {cells:,} cells, and the limit is {MOST_CELLS:,}. "
            "Use fewer values or seeds."
        )
    require_memory(700.0 * cells, f"A table of {cells:,} cells", "Use fewer values or seeds.")
