"""Read a graph or a tree as a list of edges."""

from typing import Any

from deeplinear.datasets.making import Edge, Weight
from deeplinear.errors import InputError
from deeplinear.io.cells.reader import read_cells

# A table of names has no other sign that its first row is a header.
_HEADERS = {
    ("from", "to"),
    ("source", "target"),
    ("parent", "child"),
    ("node1", "node2"),
    ("item1", "item2"),
}


def read_edges(source: Any, *, header: bool | None = None, **options: Any) -> list[Edge]:
    """The edges in a table with two columns of nodes, and perhaps a third of numbers.

    The numbers are weights for `datasets.graph` and chances of a flip for `datasets.diffusion`;
    a blank takes the generator's default. A third column headed "length" gives weights 1/length.
    `diffusion` refuses that column, and one headed "weight".

    Args:
        source: A path or a DataFrame.
        header: Whether the first row names the columns. By default it does if its third cell is
            text, or if it reads from/to, source/target, parent/child, node1/node2 or item1/item2.
        **options: `sheet`, `encoding`, `delimiter`, `decimal` and `skip`, as in `read_table`.

    Returns:
        A pair of names for each edge, with its number if it has one.
    """
    guess = header is None and not hasattr(source, "iloc")
    cells = read_cells(source, header=False if guess else header, **options)
    if len(cells.header) not in (2, 3):
        raise InputError(
            f"{cells.source} has {len(cells.header)} column(s). A list of edges has two columns "
            "of nodes, and perhaps a third of numbers."
        )
    if guess and _is_header(cells.rows[0]):
        cells = read_cells(source, header=True, **options)
    numbers = cells.numbers(2, gaps=True) if len(cells.header) == 3 else None
    heading = cells.header[-1].casefold()
    lengths, number = heading == "length", Weight if heading in ("length", "weight") else float
    edges: list[Edge] = []
    for row, (one, other, *rest) in enumerate(cells.rows):
        if not one or not other:
            raise InputError(f"{cells.where(row)}, lacks a node. Name both ends of the edge.")
        if numbers is None or not rest[0]:
            edges.append((one, other))
        elif not (numbers[row] > 0 if lengths else numbers[row] >= 0):
            wanted = "a length above 0" if lengths else "a number of 0 or more"
            raise InputError(f"{cells.where(row, 2)}, has {rest[0]!r}, where {wanted} is needed.")
        else:
            edges.append((one, other, number(1 / numbers[row] if lengths else numbers[row])))
    return edges


def _is_header(row: tuple[str, ...]) -> bool:
    words = tuple("".join(filter(str.isalnum, cell)).casefold() for cell in row)
    return words[:2] in _HEADERS or any(word.isalpha() for word in words[2:])
