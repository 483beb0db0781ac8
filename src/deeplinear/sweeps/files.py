"""Where a sweep's table, figure and finished cells go."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear.errors import InputError, NotApplicableError
from deeplinear.results.folder import RECORD, Analysis, ResultFolder
from deeplinear.results.writing import require_unread
from deeplinear.sweeps.table import write_table

_TABLES = (".csv", ".parquet")
_OTHER_FILES = (".png", ".pdf", ".svg", ".nc", ".html", ".xlsx", ".tsv", ".json", ".toml")


@dataclass(frozen=True)
class SweepFiles:
    """The paths of a sweep's files, and the name of the record that says which sweep wrote them."""

    table: Path
    figure: Path | None
    record: str

    @classmethod
    def at(cls, out: Path, figure_format: str | None) -> "SweepFiles":
        """The files for `out`, which is a folder or the table itself."""
        if out.is_dir() or out.suffix.lower() not in _TABLES + _OTHER_FILES:
            table, record = out / "sweep.csv", RECORD
        elif out.suffix.lower() in _TABLES:
            # The folder is not the sweep's own, so other results in it are left alone.
            table, record = out, f".{out.name}{RECORD}"
        else:
            raise InputError(
                f"A sweep writes no {out.suffix} table. Give `out` a folder, or a .csv or .parquet "
                "file; `figure_format` sets the figure's type."
            )
        return cls(table, table.with_suffix(f".{figure_format}") if figure_format else None, record)

    @property
    def journal(self) -> Path:
        """It only ever grows, so it keeps the cells of every sweep that was written here."""
        return self.table.with_suffix(".cells.jsonl")

    def require_unread(self) -> None:
        """Refuse, before any cell runs, to write over the sweep's own data."""
        for path in filter(None, (self.table, self.figure, self.journal)):
            require_unread(path)

    def write(
        self, table: pd.DataFrame, keys: Collection[str], notify: Callable[[str], None], force: bool
    ) -> dict[str, str]:
        """Write the table and figure of the cells with these `keys`, and give the paths by kind."""
        products: dict[str, Callable[[Path], Any]] = {self.table.name: partial(write_table, table)}
        if self.figure is not None:
            products[self.figure.name] = partial(_draw, table, notify)
        folder = ResultFolder(self.table.parent, notify, force, self.record)
        written = folder.write(Analysis("sweep", frozenset(keys)), products)
        files = dict(zip(("table", "figure"), written, strict=False)) | {"journal": self.journal}
        return {kind: str(path) for kind, path in files.items()}


def _draw(table: pd.DataFrame, notify: Callable[[str], None], path: Path) -> None:
    from deeplinear.plot.style import save
    from deeplinear.plot.sweeps import sweep_figure

    try:
        save(sweep_figure(table), path)
    except NotApplicableError as error:
        notify(f"No figure was drawn. {error}")
