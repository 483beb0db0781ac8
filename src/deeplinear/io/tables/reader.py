"""Read a user's table of items and features as a dataset."""

from collections.abc import Sequence
from typing import Any, Literal

from deeplinear.core import transforms
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.columns import Column, Selection
from deeplinear.io.cells.conditions import Assignments
from deeplinear.io.cells.name_lists import NameList, read_names
from deeplinear.io.cells.reader import Cells, read_cells
from deeplinear.io.tables.gaps import MeanFill, checked_rules, with_means_of_seen_items
from deeplinear.io.tables.item_rows import assign_parts, wide_dataset
from deeplinear.io.tables.joining import divide_columns
from deeplinear.io.tables.long import LongTable, read_long
from deeplinear.io.tables.pairwise import read_pairs
from deeplinear.io.tables.similarities import (
    MATRICES,
    refuse_if_pairwise,
    refuse_if_symmetric,
    similarity_dataset,
)
from deeplinear.io.tables.weights import Weighting, note_unheard

__all__ = ["LongTable", "read_long", "read_table"]


def read_table(
    source: Any,
    *,
    item: Column | Literal[False] | None = None,
    columns: Selection = (),
    drop: Selection = (),
    inputs: Selection = (),
    weight: Column | None = None,
    weight_log: float | str | None = None,
    weight_power: float | None = None,
    categories: Selection = (),
    join: Any = None,
    matrix: str | None = None,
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
    where: Assignments | None = None,
) -> Dataset:
    """Read a wide table (a row for each item) or a long one (a row for each item and feature).

    The table is used as it stands: items are one-hot, and nothing is centred or rescaled unless
    asked. Whatever had to be guessed or left out is in the dataset's `notes`.

    A column is given by name, or by position from 0. Several are given as a list, as "A,B", or as
    a range "A:C". Without a header, columns are named by number from 1, as in "1-12".

    Args:
        source: A pandas DataFrame, or the path of a text file, a workbook, or a file of Parquet,
            Feather, MATLAB, NumPy, R, SPSS or rsatoolbox. A folder or pattern is stacked.
        item: The column of items' names, or False if there is none. Found if not given.
        columns: The features' columns. Defaults to all that have no other part.
        drop: Columns to leave out.
        inputs: Columns to use as inputs, instead of one-hot items. Text becomes one-hot.
        weight: The column that says how often each item occurs.
        weight_log: That column holds logarithms to this base (a number, or "e"), to be undone.
        weight_power: Raise the frequencies to this power: 0.5 flattens them, −1 turns ranks into
            Zipf's law.
        categories: Columns of labels, which are not features.
        join: Further files, folders, patterns or DataFrames, whose rows are matched to the items by
            name. `weight`, `categories`, `inputs` and `columns` may name their columns. Files with
            the same columns are stacked.
        matrix: "features" (the default), or "similarity" or "distance" for a square matrix or a
            list of pairs. Similarities K are taken as inner products, so λ = √(K's eigenvalues)/P
            for P items. Distances D give K = −½·J·(D∘D)·J, with J the centring matrix.
        feature: In a long table, the column of features' names; in a list of pairs, of the second
            item's.
        value: In a long table, the amounts, summed over repeated pairs. Without it, presence.
        missing: Fill missing cells with "zero" or their feature's "mean". Else they are errors.
        repeats: "keep", "sum" or "mean": what to do with rows of the same name and inputs.
            "sum" and "mean" also merge an item's several rows in a joined file.
        center: Subtract the mean from each input and each target.
        whiten: Whiten the inputs.
        transpose: The file has a column for each item.
        item_names: Names for the items: a list, or files with one name a line.
        feature_names: The same for the features.
        input_names: The same for the inputs.
        sheet: A sheet's name, or its position from 0. Defaults to the first with a table.
        variable: The table in a file that holds several, or "INPUTS,TARGETS".
        encoding: The text's encoding, such as "cp1252".
        delimiter: One character, or "comma", "semicolon", "tab" or "space".
        decimal: "." or ",": which of them is the decimal mark in a number such as 1,234.
        header: Whether the first row names the columns.
        skip: How many lines stand above the table.
        na: Further words or numbers that mark a missing value.
        where: Keep only these rows, as in "kind=bird,fish" or "age>3".

    Returns:
        The dataset, named after the file.

    Raises:
        InputError: The file is unreadable or ambiguous. The message names what settles it.
        TooLargeError: The table is past the size limits, or would not fit in memory.

    Examples:
        >>> import pandas as pd
        >>> import deeplinear as dl
        >>> table = pd.DataFrame({"animal": ["robin", "otter"], "flies": [1, 0], "swims": [0, 1]})
        >>> counts = pd.DataFrame({"word": ["Otter", "Robin"], "log2": [0, 2]})
        >>> dl.read_table(table, join=counts, weight="log2", weight_log=2).weights.tolist()
        [0.8, 0.2]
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
        "where": where,
    }
    missing, repeats = checked_rules(missing, repeats)
    if matrix is not None:
        matrix = one_of("matrix", str(matrix).strip().lower(), MATRICES)
    weighting = Weighting.of(weight, weight_log, weight_power)
    for_item_rows = {
        "inputs": inputs,
        "repeats": None if repeats == "keep" or join is not None else repeats,
        "feature_names": feature_names,
        "input_names": input_names,
    }
    pairwise = matrix in ("similarity", "distance")
    if feature is not None and not pairwise:
        _refuse_options(
            "is for tables with a row for each item. With `feature`, only the columns that you "
            "name are read; leave it out.",
            columns=columns,
            drop=drop,
            no_item=item is False or None,
            item_names=item_names,
            **for_item_rows | {"repeats": None},
        )
        table = read_long(
            source,
            item=item,
            feature=feature,
            value=value,
            weight=weight,
            weight_log=weight_log,
            weight_power=weight_power,
            categories=categories,
            join=join,
            missing=missing,
            repeats=repeats,
            matrix=matrix,
            **file_options,
        )
        return _transformed(table.dataset(), center, whiten)
    cells = read_cells(source, **file_options)
    if matrix is None and cells.grid.distances:
        matrix, pairwise = "distance", True
    if pairwise:
        _refuse_options(
            f"is for tables of features. With `matrix={matrix!r}`, leave it out.",
            columns=columns,
            **for_item_rows,
        )
    elif value is not None:
        raise InputError("`value` is for long tables: also name the features' column, `feature`.")
    notes = list(cells.notes)
    fills: list[MeanFill] = []
    own, requested = divide_columns(
        cells, join, columns=columns, drop=drop, inputs=inputs, weight=weight, categories=categories
    )
    if pairwise:
        named = {"item": item, "other": feature, "value": value}
        data = _of_pairs(cells, str(matrix), named, own, weighting, missing, item_names, notes)
    else:
        parts = assign_parts(cells, notes, item=item, **own)
        if matrix is None and parts.item is not None and not parts.inputs:
            headings = [cells.header[column] for column in parts.features]
            refuse_if_pairwise(cells.column(parts.item), headings, cells.source)
        data, fills = wide_dataset(
            cells, parts, notes, missing=missing, repeats=repeats, weighting=weighting,
            item_names=item_names, feature_names=feature_names, input_names=input_names,
        )  # fmt: skip
        if matrix is None and data.one_hot:
            refuse_if_symmetric(data.targets, cells.source)
    if requested.tables:
        joined = requested.for_items(data.item_names, missing, repeats, [])
        data = joined.added_to(data, weighting, fills)
    return _transformed(with_means_of_seen_items(data, fills), center, whiten)


def _transformed(data: Dataset, center: bool, whiten: bool) -> Dataset:
    data = transforms.center(data) if center else data
    return transforms.whiten(data) if whiten else data


def _refuse_options(reason: str, **settings: Any) -> None:
    for name, setting in settings.items():
        if setting is not None and not (hasattr(setting, "__len__") and len(setting) == 0):
            raise InputError(f"`{name}` {reason}")


def _of_pairs(
    cells: Cells,
    kind: str,
    named: dict[str, Any],
    own: dict[str, Any],
    weighting: Weighting,
    missing: str | None,
    item_names: NameList | None,
    notes: list[str],
) -> Dataset:
    """The dataset of a table of similarities or distances, with any weights and labels in it."""
    weight = [] if own["weight"] is None else [cells.index(own["weight"])]
    labels = cells.indices(own["categories"])
    taken = {*weight, *labels, *cells.indices(own["drop"])}
    free = [column for column in cells.places if column not in taken]
    places = {
        part: None if name is None or name is False else cells.index(name)
        for part, name in named.items()
    }
    pairs = read_pairs(cells, free, notes, **places)
    if (weight or labels) and not pairs.by_row:
        raise InputError(
            f"The rows of {cells.source} are not its items, so it cannot hold their `weight` or "
            "`categories`. Put those in a file of their own, and `join` it."
        )
    names: Sequence[str] | None = pairs.names
    if item_names is not None:
        names = read_names(item_names, len(pairs.values), "item_names", "items", notes)
    categories = cells.categories(labels, notes)
    weights = weighting.read(cells, weight[0]) if weight else None
    data = similarity_dataset(pairs.values, names, kind, missing, cells.source, notes)
    return Dataset(
        targets=data.targets,
        item_names=data.item_names,
        output_names=data.output_names,
        weights=weights,
        categories=categories,
        name=cells.name,
        notes=[*data.notes, *note_unheard(data.item_names, weights)],
        info=data.info,
    )
