"""The DATA argument, and the flags that say how to read a file."""

import dataclasses
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.flags.declaring import flag
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset


_option = partial(flag, panel="Reading the file")
_large = partial(flag, panel="Large data")

Weight = Annotated[str | None, _option("--weight", "COL", "The column of how often each occurs.")]


def _changed(options: Any) -> dict[str, Any]:
    return {
        field.name: getattr(options, field.name)
        for field in dataclasses.fields(options)
        if getattr(options, field.name) not in (field.default, [])
    }


@dataclass(frozen=True)
class WeightOptions:
    """Frequencies, and the files that they may come from."""

    weight: Weight = None
    weight_log: Annotated[
        str | None,
        _option("--weight-log", "BASE", "That column holds logarithms to this base: 10, 2 or e."),
    ] = None
    weight_power: Annotated[
        float | None, _option("--weight-power", "P", "Raise the frequencies to this power.")
    ] = None
    join: Annotated[
        list[str] | None,
        _option("--join", "FILE", "Add a file's columns, by name. Also a folder or pattern."),
    ] = None
    missing: Annotated[
        str | None, _option("--missing", "zero|mean", "What to put in missing cells.")
    ] = None
    repeats: Annotated[
        str | None, _option("--repeats", "keep|sum|mean", "What to do with an item's several rows.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """What the user set, for a reader."""
        return _changed(self)


@dataclass(frozen=True)
class FileOptions:
    """Which rows count, and how the file was saved. That is worked out unless it is given."""

    where: Annotated[
        list[str] | None,
        _option("--where", "COL=A,B", "Keep only these rows; also with >, < and !=. Repeatable."),
    ] = None
    sheet: Annotated[
        str | None, _option("--sheet", "NAME", "The workbook's sheet, by name or number.")
    ] = None
    na: Annotated[
        str | None, _option("--na", "WORDS", "What marks a missing cell, such as -99,skipped.")
    ] = None
    header: Annotated[
        bool | None, _option("--header/--no-header", None, "Whether the first row names columns.")
    ] = None
    skip: Annotated[int, _option("--skip", "N", "How many lines stand above the table.")] = 0
    delimiter: Annotated[
        str | None, _option("--delimiter", "SIGN", "comma, semicolon, tab, space or a character.")
    ] = None
    decimal: Annotated[
        str | None, _option("--decimal", "point|comma", "The decimal mark in 1,234 or 1.234.")
    ] = None
    encoding: Annotated[
        str | None, _option("--encoding", "NAME", "The text's encoding, such as cp1252.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """What the user set, for `read_cells` or `read_table`."""
        return _changed(self)


@dataclass(frozen=True)
class TableOptions(WeightOptions):
    """The part that each column plays. The reader splits COLS, since names may hold commas."""

    item: Annotated[str | None, _option("--item", "COL", "The column of items' names.")] = None
    no_item: Annotated[bool, _option("--no-item", None, "No column names the items.")] = False
    drop: Annotated[
        list[str] | None, _option("--drop", "COLS", "Columns to leave out: A,B or FIRST:LAST.")
    ] = None
    columns: Annotated[
        list[str] | None, _option("--columns", "COLS", "Take only these columns as features.")
    ] = None
    inputs: Annotated[
        list[str] | None, _option("--inputs", "COLS", "Inputs to use instead of one-hot items.")
    ] = None
    matrix: Annotated[
        str | None,
        _option("--matrix", "features|similarity|distance", "What the table's numbers are."),
    ] = None
    categories: Annotated[
        list[str] | None, _option("--categories", "COLS", "Columns of labels, not features.")
    ] = None
    feature: Annotated[
        str | None, _option("--feature", "COL", "In a long table, the column of features' names.")
    ] = None
    value: Annotated[
        str | None, _option("--value", "COL", "In a long table, amounts to sum; else presence.")
    ] = None
    center: Annotated[bool, _option("--center", None, "Centre the inputs and targets.")] = False
    whiten: Annotated[bool, _option("--whiten", None, "Whiten the inputs.")] = False
    transpose: Annotated[
        bool, _option("--transpose", None, "The file has a column for each item.")
    ] = False
    variable: Annotated[
        str | None, _option("--variable", "NAME", "The table in a file that holds several.")
    ] = None
    item_names: Annotated[
        str | None, _option("--item-names", "FILES", "The items' names, one a line.")
    ] = None
    feature_names: Annotated[
        str | None, _option("--feature-names", "FILES", "The features' names, one a line.")
    ] = None
    input_names: Annotated[
        str | None, _option("--input-names", "FILES", "The inputs' names, one a line.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """What the user set, for `read_table`."""
        given = _changed(self)
        if given.pop("no_item", False):
            if "item" in given:
                raise InputError("--item and --no-item contradict each other. Give only one.")
            given["item"] = False
        return given


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A table with a row for each item, or a generator such as compositional:nx=3,ny=2.",
        show_default=False,
    ),
]


@dataclass(frozen=True)
class LargeOptions:
    """For tables with very many rows or features."""

    targets: Annotated[
        str | None,
        _large(
            "--targets", "FILE|COLS", "Read .npy or Parquet DATA in chunks, with these targets."
        ),
    ] = None
    classes: Annotated[
        bool | None,
        _large("--classes/--no-classes", None, "Whether the --targets are class labels."),
    ] = None
    top: Annotated[int | None, _large("--top", "K", "Keep only the K strongest modes.")] = None


@dataclass(frozen=True)
class SourceOptions:
    """All the reader flags."""

    file: FileOptions
    table: TableOptions
    large: LargeOptions

    def read(self, source: str) -> "Dataset":
        """Read DATA and print the reader's notes."""
        from deeplinear.io.sources import read_data

        large = {key: value for key, value in vars(self.large).items() if value is not None}
        data = read_data(source, **self.file.keywords(), **self.table.keywords(), **large)
        note(data.notes)
        return data
