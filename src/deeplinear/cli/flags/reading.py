"""The DATA argument, and the flags that say how to read a file."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from deeplinear.cli.flags.declaring import Flags, argument, flag
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset


_flag = partial(flag, panel="Reading the file")
_large = partial(flag, panel="Large data")

Data = Annotated[
    str,
    argument(
        "DATA", "A table with a row for each item, or a generator such as compositional:nx=3,ny=2."
    ),
]
WEIGHT = _flag("The column of how often each occurs.", "COL")


@dataclass(frozen=True)
class WeightOptions(Flags):
    """Frequencies, and the files that they may come from."""

    weight: str | None = WEIGHT
    weight_log: str | None = _flag("That column holds logarithms to this base: 10, 2 or e.", "BASE")
    weight_power: float | None = _flag("Raise the frequencies to this power.", "P")
    join: list[str] | None = _flag(
        "Add a file's columns, by name. Also a folder or pattern.", "FILE"
    )
    missing: str | None = _flag("What to put in missing cells.", "zero|mean")
    repeats: str | None = _flag("What to do with an item's several rows.", "keep|sum|mean")


@dataclass(frozen=True)
class FileOptions(Flags):
    """Which rows count, and how the file was saved. That is worked out unless it is given."""

    where: list[str] | None = _flag(
        "Keep only these rows; also with >, < and !=. Repeatable.", "COL=A,B"
    )
    sheet: str | None = _flag("The workbook's sheet, by name or number.", "NAME")
    na: str | None = _flag("What marks a missing cell, such as -99,skipped.", "WORDS")
    header: bool | None = _flag("Whether the first row names columns.")
    skip: int = _flag("How many lines stand above the table.", "N", default=0)
    delimiter: str | None = _flag("comma, semicolon, tab, space or a character.", "SIGN")
    decimal: str | None = _flag("The decimal mark in 1,234 or 1.234.", "point|comma")
    encoding: str | None = _flag("The text's encoding, such as cp1252.", "NAME")

    def shared(self) -> dict[str, Any]:
        """The flags that say how one person saves files, and so hold for a second file too."""
        return {"encoding": self.encoding, "decimal": self.decimal, "na": self.na}


@dataclass(frozen=True)
class TableOptions(WeightOptions):
    """The part that each column plays. The reader splits COLS, since names may hold commas."""

    item: str | None = _flag("The column of items' names.", "COL")
    no_item: bool = _flag("No column names the items.", default=False)
    drop: list[str] | None = _flag("Columns to leave out: A,B or FIRST:LAST.", "COLS")
    columns: list[str] | None = _flag("Take only these columns as features.", "COLS")
    inputs: list[str] | None = _flag("Inputs to use instead of one-hot items.", "COLS")
    matrix: str | None = _flag("What the table's numbers are.", "features|similarity|distance")
    categories: list[str] | None = _flag("Columns of labels, not features.", "COLS")
    feature: str | None = _flag("In a long table, the column of features' names.", "COL")
    value: str | None = _flag("In a long table, amounts to sum; else presence.", "COL")
    center: bool = _flag("Centre the inputs and targets.", default=False)
    whiten: bool = _flag("Whiten the inputs.", default=False)
    transpose: bool = _flag("The file has a column for each item.", default=False)
    variable: str | None = _flag("The table in a file that holds several.", "NAME")
    item_names: str | None = _flag("The items' names, one a line.", "FILES")
    feature_names: str | None = _flag("The features' names, one a line.", "FILES")
    input_names: str | None = _flag("The inputs' names, one a line.", "FILES")
    targets: str | None = _large(
        "Read .npy or Parquet DATA in chunks, with these targets.", "FILE|COLS"
    )
    classes: bool | None = _large("Whether the --targets are class labels.")
    top: int | None = _large("Keep only the K strongest modes.", "K")

    def keywords(self) -> dict[str, Any]:
        """What the user set, for `read_data`."""
        given = self.given()
        if given.pop("no_item", False):
            if "item" in given:
                raise InputError("--item and --no-item contradict each other. Give only one.")
            given["item"] = False
        return given


@dataclass(frozen=True)
class SourceOptions(Flags):
    """All the reader flags."""

    file: FileOptions
    table: TableOptions

    def read(self, source: str) -> "Dataset":
        """Read DATA and print the reader's notes."""
        from deeplinear.io.sources import read_data

        data = read_data(source, **self.file.given(), **self.table.keywords())
        note(data.notes)
        return data

    def with_file(self, **flags: Any) -> "SourceOptions":
        """The same, with other values for these flags of the file."""
        return replace(self, file=replace(self.file, **flags))
