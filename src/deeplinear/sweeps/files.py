"""Where a sweep's table, figure and finished cells go."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear import plot
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.results.folder import PAGE, RECORD, Analysis, ResultFolder
from deeplinear.results.page import page_html
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted, joined
from deeplinear.results.writing import require_unread, write_bytes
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
            result, kind = sweep_result(table), self.figure.suffix[1:]
            for note in result.notes:
                notify(note)
            for figure in result.figures.values():
                products[self.figure.name] = partial(write_bytes, figure.image(kind))
            if self.record == RECORD:
                products[PAGE] = partial(write_bytes, page_html(result).encode())
        folder = ResultFolder(self.table.parent, notify, force, self.record)
        written = folder.write(Analysis("sweep", frozenset(keys)), products)
        files = {"table": self.table, "figure": self.figure, "page": self.table.parent / PAGE}
        found = {kind: str(path) for kind, path in files.items() if path in written}
        return found | {"journal": str(self.journal)}


def sweep_result(table: pd.DataFrame, *, drawn: bool = True) -> Result:
    """The table of `sweep` in words, with its figure if it is to be `drawn` and can be."""
    facts, figures, notes = table.attrs, {}, []
    reasons = table["reason"].value_counts().rename("cells").reset_index()
    over = f" over {joined(facts['axes'])}" if facts["axes"] else ""
    said = f"Of {counted(facts['cells'], 'cell')}{over}, {facts['done']:,} are done"
    said += f" and {facts['failed']:,} failed." if facts["failed"] else "."
    said += f" {facts['reused']:,} were stored from before." * bool(facts["reused"])
    figure = Figure("The sweep", "Means over seeds.", lambda: plot.sweep_figure(table))
    try:
        figures = {"sweep": figure} if drawn and figure.image() else {}
    except NotApplicableError as error:
        notes.append(f"No figure was drawn. {error}")
    columns = {key: Column(key, "A setting that varies.") for key in facts["axes"]}
    columns |= {
        key: Column(key, "A measure of the generation.")
        for key in ("generation", *facts["measures"][:4])
    }
    why = {
        "cells": Column("Cells", "How many failed so."),
        "reason": Column("Reason", "The error.", lambda text: text.replace("`", "")),
    }
    keys = {key: facts[key] for key in ("cells", "done", "failed", "reused", "axes", "measures")}
    return Result(
        f"A sweep{over}",
        [said],
        tables={
            "sweep": Table("Every cell and generation", table, columns, in_json=False),
            "reasons": Table("Why cells failed", reasons, why, leads=True),
        },
        figures=figures,
        notes=notes,
        values={"figure": None, **facts.get("files", {}), **keys},
    )
