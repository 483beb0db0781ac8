"""Read a user's table of items and features as a dataset."""

from collections.abc import Iterable, Sequence, Sized
from typing import Any, Literal

from deeplinear.core import transforms
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import folded
from deeplinear.errors import InputError, one_of
from deeplinear.io.cells.reader import NameList, read_cells
from deeplinear.io.cells.selection import Assignments, Column, Selection
from deeplinear.io.tables.items import Items, Request, Rules
from deeplinear.io.tables.joining import Joins
from deeplinear.io.tables.long import read_long
from deeplinear.io.tables.pairs import read_compared
from deeplinear.io.tables.wide import read_wide

_MATRICES = ("features", "similarity", "distance")
_SELECTIONS = ("columns", "drop", "inputs", "weight", "categories")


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
    data = read_items(**locals()).dataset()
    data = transforms.center(data) if center else data
    return transforms.whiten(data) if whiten else data


def read_items(source: Any, **options: Any) -> Items:
    """What `read_table` reads, with its arguments, but uncentred. A long table stays sparse."""
    given = {**(read_table.__kwdefaults__ or {}), **options}
    rules, matrix = Rules(given), given["matrix"]
    matrix = None if matrix is None else one_of("matrix", folded(str(matrix)), _MATRICES)
    cells = read_cells(source, **{key: given[key] for key in read_cells.__kwdefaults__ or ()})
    matrix = matrix or ("distance" if cells.distances else None)
    joins = Joins(cells, given["join"], rules, **{key: given[key] for key in _SELECTIONS})
    request = Request(cells, given, joins.own, rules, items := Items(cells.name, [*cells.notes]))

    def refuse(names: Iterable[str], reason: str) -> None:
        for name in names:
            if given[name] is not None and (not isinstance(given[name], Sized) or len(given[name])):
                raise InputError(f"`{name}` {reason}")

    unfit = ["columns", "inputs", "feature_names", "input_names"]
    if matrix in ("similarity", "distance"):
        unfit += ["repeats"] if rules.repeats != "keep" and given["join"] is None else []
        refuse(unfit, f"is for tables of features. With `matrix={matrix!r}`, leave it out.")
        read_compared(request, matrix)
    elif given["feature"] is not None:
        given["no_item"] = given["item"] is False or None
        unfit += ["drop", "no_item", "item_names"]
        refuse(unfit, "is for tables with a row for each item. With `feature`, leave it out.")
        read_long(request)
    else:
        refuse(["value"], "is for long tables: also name the features' column, `feature`.")
        read_wide(request)
    joins.add_to(items)
    empty = (items.targets.values != 0).sum(axis=1) == 0
    if items.inputs.values is None and not items.info and not empty.all():
        effect = "A network learns nothing of such an item, and it has no cosine with any other."
        items.note(empty, f"Every feature is 0 for {{}}. {effect}")
    return items
