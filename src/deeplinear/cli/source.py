"""The DATA argument and the flags that say how to read it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from deeplinear.cli.console import cell_text, note
from deeplinear.cli.reader_options import FileOptions, TableOptions

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A table with a row for each item, or a generator such as compositional:nx=3,ny=2.",
        show_default=False,
    ),
]


@dataclass(frozen=True)
class SourceOptions:
    """All the reader flags."""

    file: FileOptions
    table: TableOptions

    def read(self, source: str) -> "Dataset":
        """Read DATA and print the reader's notes."""
        from deeplinear.io.sources import read_data

        data = read_data(source, **self.file.keywords(), **self.table.keywords())
        note(data.notes)
        return data


def describe(data: "Dataset") -> str:
    """One line on the size of the data."""
    counts = {
        "items": data.item_count,
        "one-hot inputs" if data.one_hot else "inputs": data.input_count,
        "features": data.output_count,
        "modes": data.spectrum.rank,
    }
    sizes = ", ".join(f"{cell_text(count)} {kind}" for kind, count in counts.items() if count)
    return f"{data.name}: {sizes}"
