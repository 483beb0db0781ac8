"""`sweep`: run a grid of chains, store its cells and table, and resume where it stopped."""

import hashlib
import json
import os
import pickle
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear import plot
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, NotApplicableError, one_of
from deeplinear.io.sources import with_edges_read
from deeplinear.progress import progress
from deeplinear.results.folder import PAGE, RECORD, Analysis, ResultFolder
from deeplinear.results.page import page_html
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted, joined
from deeplinear.results.writing import (
    FIGURE_FORMATS,
    require_unread,
    write_bytes,
    write_csv,
    writing_errors,
)
from deeplinear.sweeps import data as datasets
from deeplinear.sweeps.cells import Cell, CellResult, one_blas_thread
from deeplinear.sweeps.data import CELL_SEED, DataRecipe
from deeplinear.sweeps.engines import dispatched, engine, require_one_engine
from deeplinear.sweeps.grid import Grid, Point, make_grid
from deeplinear.version import __version__

_ADVICE = (
    "Each cell is a whole chain. Fewer seeds, values, `epochs` or `generations` would shorten it. "
    "So would more `workers`, or a `scheduler`."
)


def sweep(
    grid: Mapping[str, Any] | str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    figure_format: str | None = "png",
    notify: Callable[[str], None] | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Run a chain for every combination of dataset, network, bottleneck, channel and seed.

    Each cell is what `iterate` gives for its settings and seed with one BLAS thread, so the table
    does not depend on where the cells ran. A cell that fails is a row with its reason.

    Args:
        grid: A TOML file, or a dictionary with the same layout, in which a list is an axis:
            `{"dataset": "compositional", "bottleneck": {"epochs": [500, 1000]}, "seeds": 10}`.
        out: A folder, or a .csv or .parquet file for the table. The figure and the finished cells
            go beside it, and a later sweep with the same `out` runs only the cells that it lacks.
            With None, nothing is written.
        workers: How many processes to start; one for each core by default. With `executor`, how
            many calls that can run at once.
        executor: Any `concurrent.futures.Executor`, or a Dask `Client`. It is left running.
        scheduler: The address of a Dask scheduler.
        figure_format: "png", "pdf" or "svg"; None draws no figure.
        notify: A function such as `print`, to be told of resuming, waiting and the readers' notes.
        force: Where `out` holds other results, such as a table with cells that this grid lacks,
            delete them. By default they are moved to a folder `earlier-N` there.

    Returns:
        A row for each cell, or for each cell and generation. `attrs` has the counts `cells`,
        `done`, `failed` and `reused`, the `axes` that vary, the names of the `measures`, the
        `figure`'s keys, and the `files` that were written.
    """
    require_one_engine(workers, executor, scheduler)
    if figure_format is not None:
        figure_format = one_of("figure_format", figure_format.lower(), FIGURE_FORMATS)
    notify = notify or (lambda _: None)
    checked = make_grid(grid)
    if taken := set(checked.columns) & set(checked.measuring.names()):
        raise InputError(f"A setting of this sweep is called {min(taken)!r}. Rename that measure.")
    files = None if out is None else _Files(Path(out).expanduser(), figure_format)
    cells, pickles = _cells(checked, notify)
    keys = {cell.key for cell in cells}
    results = files.stored(keys) if files else {}
    reused = sum(cell.key in results for cell in cells)
    if missing := list({cell.key: cell for cell in cells if cell.key not in results}.values()):
        if reused:
            notify(f"Resuming: {reused:,} of {len(cells):,} cells are stored already.")
        advice = _ADVICE + " If it is stopped, it resumes where it was." * bool(files)
        task = f"Running {counted(len(missing), 'cell')}"
        # The limit on threads is for an executor whose own threads share this process.
        with one_blas_thread(), ExitStack() as ending:
            where = engine(ending, workers, executor, scheduler, len(missing))
            advance = ending.enter_context(progress(task, len(missing), advice, unlimited=True))
            run = dispatched(missing, checked.measuring, pickles, where, notify)
            for arrived in ending.enter_context(closing(run)):
                if files:
                    files.store(arrived)
                results |= arrived
                advance(len(arrived))

    table = _tidy(checked, [results[cell.key] for cell in cells])
    failed = int((table["status"] == "failed").sum())
    table.attrs = {
        "cells": len(cells),
        "done": len(cells) - failed,
        "failed": failed,
        "reused": reused,
        "axes": checked.axes,
        "measures": [name for name in checked.measuring.names() if name in table],
        "figure": checked.figure,
        "files": {},
    }
    if files:
        table.attrs["files"] = files.write(table, keys, notify, force)
    return table


def _cells(grid: Grid, notify: Callable[[str], None]) -> tuple[list[Cell], dict[str, bytes]]:
    """The cells, and the pickled datasets that they name by digest."""
    pickles: dict[str, bytes] = {}
    notify_once = cache(notify)

    def recipe(point: Point) -> DataRecipe:
        options = dict(point.settings)
        source = options.pop("source")
        if point.generator is not None:
            if "edges" in options:
                options["edges"] = datasets.located(options["edges"], grid.folder)
            return DataRecipe(point.generator, with_edges_read(options))
        with one_blas_thread():
            data = datasets.read(source, options, grid.folder)
        for note in data.notes:
            notify_once(note)
        digest = datasets.digest(data)
        # Without its caches, which may have been filled with any number of threads.
        pickles[digest] = pickle.dumps(Dataset.of(data.contents), pickle.HIGHEST_PROTOCOL)
        return DataRecipe(digest=digest)

    recipes = {id(point): recipe(point) for point in grid.points["dataset"]}
    cells = []
    for (source, *others), seed in grid.cells():
        data = recipes[id(source)]
        if data.arguments.get("seed") == CELL_SEED:
            data = DataRecipe(data.generator, {**data.arguments, "seed": seed})
        settings = {k: v for point in others for k, v in point.settings.items()} | {"seed": seed}
        # Only the outer keys are sorted: the order within a value, such as attributes, matters.
        identity: list[Any] = [__version__, vars(grid.measuring), data.generator, data.digest]
        identity += [sorted(data.arguments.items()), sorted(settings.items())]
        key = hashlib.sha256(json.dumps(identity, default=_by_content).encode()).hexdigest()[:32]
        cells.append(Cell(key, data, settings))
    return cells, pickles


def _by_content(value: Any) -> str:
    return hashlib.sha256(pickle.dumps(value)).hexdigest()


def _tidy(grid: Grid, results: Sequence[CellResult]) -> pd.DataFrame:
    """The rows of each cell's result, in the grid's order, beside the cell's settings."""
    rows = []
    for cell, ((points, seed), result) in enumerate(zip(grid.cells(), results, strict=True)):
        shared = {
            "cell": cell,
            **result.get("settings", {}),
            **{k: v for point in points for k, v in point.columns.items() if v is not None},
            "seed": seed,
            "status": "failed" if "reason" in result else "done",
            "reason": result.get("reason"),
            "notes": " ".join(result.get("notes", ())) or None,
        }
        rows += [shared | measures for measures in result.get("rows", [{}])]
    present = set().union(*rows)
    measures = [name for name in grid.measuring.names() if name in present]
    names = ["cell", *grid.columns, "status", "generation", *measures, "reason", "notes"]
    return pd.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in names})


def _column(name: str, values: list[Any]) -> pd.Series:
    """One type for the column, so that Parquet takes it and a gap does not turn 10 into 10.0."""
    kinds, gaps = set(map(type, values)) - {type(None)}, None in values
    if kinds == {bool}:
        return pd.Series(values, dtype="boolean" if gaps else bool)
    if kinds == {int}:
        # A larger seed becomes text, since a float would round it to another seed.
        if all(abs(value or 0) < 2**63 for value in values):
            return pd.Series(values, dtype="Int64" if gaps else "int64")
    elif kinds <= {int, float} and name not in ("reason", "notes", "solved_by"):
        return pd.Series(values, dtype=float)
    return pd.Series([None if value is None else _text(value) for value in values], dtype="string")


def _text(value: Any) -> str:
    nested = isinstance(value, list | dict)
    return json.dumps(value, ensure_ascii=False, default=str) if nested else str(value)


_SYNC_SECONDS = 5.0
_TABLES = (".csv", ".parquet")
_OTHER_FILES = (".png", ".pdf", ".svg", ".nc", ".html", ".xlsx", ".tsv", ".json", ".toml")


class _Files:
    """A sweep's files for `out`, which is a folder or the table itself.

    Attributes:
        journal: The finished cells of every sweep that was written here, a line each. It only
            grows, so a kill can tear only the last line.
        record: The name of the record that says which sweep wrote the other files.
    """

    def __init__(self, out: Path, figure_format: str | None) -> None:
        if out.is_dir() or out.suffix.lower() not in _TABLES + _OTHER_FILES:
            self.table, self.record = out / "sweep.csv", RECORD
        elif out.suffix.lower() in _TABLES:
            # The folder is not the sweep's own, so other results in it are left alone.
            self.table, self.record = out, f".{out.name}{RECORD}"
        else:
            raise InputError(
                f"A sweep writes no {out.suffix} table. Give `out` a folder, or a .csv or .parquet "
                "file; `figure_format` sets the figure's type."
            )
        self.figure = self.table.with_suffix(f".{figure_format}") if figure_format else None
        self.journal, self._sync_due = self.table.with_suffix(".cells.jsonl"), 0.0

    def stored(self, keys: Collection[str]) -> dict[str, CellResult]:
        """The stored results among `keys`. It refuses a place that is unwritable, or is data."""
        for path in filter(None, (self.table, self.figure, self.journal)):
            require_unread(path)
        results, line = {}, b"\n"
        with writing_errors(self.journal):
            self.journal.parent.mkdir(parents=True, exist_ok=True)
            with self.journal.open("a+b") as file:
                file.seek(0)
                for line in file:
                    with suppress(ValueError, KeyError, TypeError, AttributeError):
                        result = json.loads(line)
                        if (key := result.pop("key")) in keys and {"rows", "reason"} & set(result):
                            results[key] = result
                if not line.endswith(b"\n"):
                    file.write(b"\n")
        return results

    def store(self, results: Mapping[str, CellResult]) -> None:
        """Store the results that running again would not change."""
        lasting = [{"key": key, **one} for key, one in results.items() if not one.get("retry")]
        with writing_errors(self.journal), self.journal.open("ab") as file:
            file.write("".join(json.dumps(one) + "\n" for one in lasting).encode())
            # The write outlives this process at once; the sync is for a machine that goes down.
            if time.monotonic() >= self._sync_due:
                file.flush()
                os.fsync(file.fileno())
                self._sync_due = time.monotonic() + _SYNC_SECONDS

    def write(
        self, table: pd.DataFrame, keys: Collection[str], notify: Callable[[str], None], force: bool
    ) -> dict[str, str]:
        """Write the table and figure of the cells with these `keys`, and give the paths by kind."""
        # The folder writes each file elsewhere first, and moves it in once it is whole.
        products: dict[str, Callable[[Path], Any]] = {self.table.name: partial(write_csv, table)}
        if self.table.suffix.lower() == ".parquet":
            products[self.table.name] = partial(table.to_parquet, index=False)
        if self.figure is not None:
            result, kind = sweep_result(table), self.figure.suffix[1:]
            for note in result.notes:
                notify(note)
            for figure in result.figures.values():
                products[self.figure.name] = partial(write_bytes, figure.image(kind))
            if self.record == RECORD:
                products[PAGE] = partial(write_bytes, page_html(result))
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
    said += f" {facts['reused']:,} were stored by an earlier run." * bool(facts["reused"])
    figure = Figure("The sweep", "Means over seeds.", lambda: plot.sweep_figure(table))
    try:
        figures = {"sweep": figure} if drawn and figure.image() else {}
    except NotApplicableError as error:
        notes.append(f"No figure was drawn. {error}")
    seeds = ["seed"] * ("seed" in table and table["seed"].nunique() > 1)
    if seeds and "solved_by" in table and (table["solved_by"] == "theory").any():
        notes.append(
            "The closed form draws no weights, so in the cells that it solved, the spread over "
            "seeds is not that of real networks. For theirs, set the method to descent."
        )
    columns = {key: Column(key, "A setting that varies.") for key in (*facts["axes"], *seeds)}
    columns |= {
        key: Column(key, "A measure of the generation.")
        for key in ("generation", *facts["measures"][:4])
    }
    why = {
        "cells": Column("Cells", "How many failed for this reason."),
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
