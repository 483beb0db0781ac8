"""Read a graph or a tree as a list of edges."""

from typing import Any

import numpy as np

from deeplinear.datasets.making import Edge, Weight
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_cells

# A table of names has no other sign that its first row is a header.
_ENDS = [("from", "to"), ("source", "target"), ("parent", "child"), ("node1", "node2")]
_ENDS += [("item1", "item2")]


def read_edges(source: Any, *, header: bool | None = None, **options: Any) -> list[Edge]:
    """The edges in a table with two columns of nodes, and perhaps a third of numbers.

    The numbers are weights for `datasets.graph` and chances of a flip for `datasets.diffusion`;
    a blank takes the generator's default. A third column headed "length" gives weights 1/length.
    `diffusion` refuses that column, and one headed "weight".

    Args:
        source: A path or a DataFrame.
        header: Whether the first row names the columns. By default it does if its third cell is
            text, or if it has from/to, source/target, parent/child, node1/node2 or item1/item2.
            Those columns may then stand anywhere, and columns of remarks are passed over.
        **options: `sheet`, `encoding`, `delimiter`, `decimal` and `skip`, as in `read_table`.

    Returns:
        A pair of names for each edge, with its number if it has one.
    """
    cells = read_cells(source, header=bool(header), **options)
    first = cells.header if header or cells.typed else [cells.text(0, c) for c in cells.places]
    words = ["".join(filter(str.isalnum, cell)).casefold() for cell in first]
    ends = next(([*map(words.index, pair)] for pair in _ENDS if set(pair) <= set(words)), [])
    if header is None and (ends or any(map(str.isalpha, words[2:]))):
        cells = read_cells(source, header=True, **options)
    rest = cells.spare(*ends or (0, 1))
    if ends:
        remarks = set(cells.text_columns(rest)) - set(cells.headed("weight|length|flip", rest))
        rest = [column for column in rest if column not in {*remarks, *cells.unnamed}]
    if len(cells.places) < 2 or rest[1:]:
        raise InputError(
            f"{cells.source} has the columns {cells.headings(cells.places)}. A list of edges has "
            "two columns of nodes, and perhaps a third of numbers."
        )
    for end in ends or (0, 1):
        cells.refuse([not name for name in cells.column(end)], end, ", so its edge lacks a node.")
    starts, stops, names = cells.pair_names(*ends or (0, 1))
    pairs = [(names[one], names[other]) for one, other in zip(starts, stops, strict=True)]
    if not rest:
        return list(pairs)
    numbers, heading = cells.numbers(rest[0], gaps=True), cells.header[rest[0]].casefold()
    lengths, number = heading == "length", Weight if heading in ("length", "weight") else float
    wrong = ~(numbers > 0 if lengths else numbers >= 0) & (np.array(cells.column(rest[0])) != "")
    wanted = "a length above 0" if lengths else "a number of 0 or more"
    cells.refuse(wrong, rest[0], f", where {wanted} is needed.")
    return [
        pair if np.isnan(value) else (*pair, number(1 / value if lengths else value))
        for pair, value in zip(pairs, numbers, strict=True)
    ]
