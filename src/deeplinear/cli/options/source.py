"""The DATA argument and the flags that say how to read it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.options.reader import FileOptions, TableOptions
from deeplinear.cli.printing.console import note
from deeplinear.io.wording import counted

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


def _large(text: str, flag: str, metavar: str | None = None) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=text, show_default=False, rich_help_panel="Large data"
    )


@dataclass(frozen=True)
class LargeOptions:
    """For tables with very many rows or features."""

    targets: Annotated[
        str | None,
        _large(
            "Read .npy or Parquet DATA in chunks, with these targets.", "--targets", "FILE|COLS"
        ),
    ] = None
    classes: Annotated[
        bool | None, _large("Whether the --targets are class labels.", "--classes/--no-classes")
    ] = None
    top: Annotated[int | None, _large("Keep only the K strongest modes.", "--top", "K")] = None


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


def describe(data: "Dataset") -> str:
    """One line on the size of the data."""
    counts = {
        "item": data.item_count,
        "one-hot input" if data.one_hot else "input": data.input_count,
        "feature" if data.has_features else "coordinate": data.output_count,
        "mode": data.modes_if_any.rank,
    }
    sizes = ", ".join(counted(count, kind) for kind, count in counts.items() if count)
    return f"{data.name}: {sizes}"
