"""Read a user's table of items and features as a dataset."""

from collections.abc import Sequence
from typing import Any, Literal

from deeplinear.core import transforms
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.name_lists import NameList
from deeplinear.io.cells.reader import read_cells
from deeplinear.io.tables.item_rows import assign_parts, wide_dataset
from deeplinear.io.tables.long import LongTable, read_long

__all__ = ["LongTable", "read_long", "read_table"]


def read_table(
    source: Any,
    *,
    item: Column | Literal[False] | None = None,
    columns: Selection = (),
    drop: Selection = (),
    inputs: Selection = (),
    weight: Column | None = None,
    categories: Selection = (),
    feature: Column | None = None,
    value: Column | None = None,
    missing: str | None = None,
    repeats: str = "keep",
    center: bool = False,
    whiten: bool = False,
    transpose: bool = False,
    item_names: NameList | None = None,
    feature_names: NameList | None = None,
    input_names: NameList | None = None,
    sheet: str | int | None = None,
    variable: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    na: str | float | Sequence[str | float] | None = None,
) -> Dataset:
    """Read a wide table (a row for each item) or a long one (a row for each item and feature).

    The table is used as it stands: items are one-hot, and nothing is centred or rescaled unless
    asked. Whatever had to be guessed or left out is in the dataset's `notes`.

    A column is given by name, or by position from 0. Several are given as a list, as "A,B", or as
    a range "A:C". Without a header, columns are named by number from 1, as in "1-12".

    Args:
        source: A pandas DataFrame, or the path of a text file, workbook, Parquet, .mat or .npz.
        item: The column of items' names, or False if there is none. Found if not given.
        columns: The features' columns. Defaults to all that have no other part.
        drop: Columns to leave out.
        inputs: Columns to use as inputs, instead of one-hot items. Text becomes one-hot.
        weight: The column that says how often each item occurs.
        categories: Columns of labels, which are not features.
        feature: In a long table, the column of features' names.
        value: In a long table, the amounts, summed over repeated pairs. Without it, presence.
        missing: Fill missing cells with "zero" or their feature's "mean". Else they are errors.
        repeats: "keep", "sum" or "mean": what to do with rows of the same name and inputs.
        center: Subtract the mean from each input and each target.
        whiten: Whiten the inputs.
        transpose: The file has a column for each item.
        item_names: Names for the items: a list, or files with one name a line.
        feature_names: The same for the features.
        input_names: The same for the inputs.
        sheet: A sheet's name, or its position from 0. Defaults to the first with a table.
        variable: The matrix in a .mat or .npz file, or "INPUTS,TARGETS".
        encoding: The text's encoding, such as "cp1252".
        delimiter: One character, or "comma", "semicolon", "tab" or "space".
        decimal: "." or ",": which of them is the decimal mark in a number such as 1,234.
        header: Whether the first row names the columns.
        skip: How many lines stand above the table.
        na: Further words or numbers that mark a missing value.

    Raises:
        InputError: The file is unreadable or ambiguous. The message names what settles it.
        TooLargeError: The table is past the size limits, or would not fit in memory.
    """
    file_options: dict[str, Any] = {
        "sheet": sheet,
        "variable": variable,
        "encoding": encoding,
        "delimiter": delimiter,
        "decimal": decimal,
        "header": header,
        "skip": skip,
        "na": na,
        "transpose": transpose,
    }
    if missing is not None:
        missing = one_of("missing", str(missing).strip().lower(), ("zero", "mean"))
    repeats = one_of("repeats", str(repeats).strip().lower(), ("keep", "sum", "mean"))
    if feature is not None:
        _refuse_for_long(
            columns=columns,
            drop=drop,
            inputs=inputs,
            no_item=item is False or None,
            repeats=None if repeats == "keep" else repeats,
            item_names=item_names,
            feature_names=feature_names,
            input_names=input_names,
        )
        data = read_long(
            source,
            item=item,
            feature=feature,
            value=value,
            weight=weight,
            categories=categories,
            missing=missing,
            **file_options,
        ).dataset()
    elif value is not None:
        raise InputError("`value` is for long tables: also name the features' column, `feature`.")
    else:
        cells = read_cells(source, **file_options)
        notes = list(cells.notes)
        parts = assign_parts(
            cells,
            notes,
            item=item,
            columns=columns,
            drop=drop,
            inputs=inputs,
            weight=weight,
            categories=categories,
        )
        data = wide_dataset(
            cells,
            parts,
            notes,
            missing=missing,
            repeats=repeats,
            item_names=item_names,
            feature_names=feature_names,
            input_names=input_names,
        )
    if center:
        data = transforms.center(data)
    return transforms.whiten(data) if whiten else data


def _refuse_for_long(**settings: Any) -> None:
    for name, setting in settings.items():
        if setting is not None and not (hasattr(setting, "__len__") and len(setting) == 0):
            raise InputError(
                f"`{name}` is for tables with a row for each item. With "
                "`feature`, only the columns that you name are read; leave it out."
            )
