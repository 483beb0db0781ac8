"""`sweep`: run a grid of chains, and pick up where an earlier run stopped."""

import hashlib
import json
import os
import pickle
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, one_of
from deeplinear.io.sources import with_edges_read
from deeplinear.progress import progress
from deeplinear.results.wording import counted
from deeplinear.results.writing import FIGURE_FORMATS
from deeplinear.sweeps import data as datasets
from deeplinear.sweeps.batches import Cell, CellResult, one_blas_thread
from deeplinear.sweeps.data import CELL_SEED, DataRecipe
from deeplinear.sweeps.dispatch import Dispatcher
from deeplinear.sweeps.engines import engine, require_one_engine
from deeplinear.sweeps.files import Journal, SweepFiles, tidy
from deeplinear.sweeps.grid import Grid, Point, make_grid
from deeplinear.version import __version__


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
    place = None if out is None else SweepFiles.at(Path(out).expanduser(), figure_format)
    cells, pickles = _cells(checked, notify)
    if place is not None:
        place.require_unread()
    journal = None if place is None else Journal(place.journal)
    results: dict[str, CellResult] = journal.read({cell.key for cell in cells}) if journal else {}
    reused = sum(cell.key in results for cell in cells)
    if missing := list({cell.key: cell for cell in cells if cell.key not in results}.values()):
        if reused:
            notify(f"Resuming: {reused:,} of {len(cells):,} cells are stored already.")
        with (
            # For an executor whose threads share this process.
            one_blas_thread(),
            engine(workers, executor, scheduler, len(missing)) as where,
            _progress(len(missing), journal is not None) as advance,
            closing(
                Dispatcher(missing, checked.measuring, pickles, where, notify).results()
            ) as run,
        ):
            for arrived in run:
                if journal:
                    journal.append(arrived)
                results |= arrived
                advance(len(arrived))

    table = tidy(checked, [results[cell.key] for cell in cells])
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
    if place is not None:
        table.attrs["files"] = place.write(table, {cell.key for cell in cells}, notify, force)
    return table


def _progress(count: int, stored: bool) -> AbstractContextManager[Callable[[float], None]]:
    advice = (
        "Each cell is a whole chain. Fewer seeds, values, `epochs` or `generations` would shorten "
        "it. So would more `workers`, or a `scheduler`."
    )
    advice += " If it is stopped, it resumes where it was." * stored
    return progress(f"Running {counted(count, 'cell')}", count, advice, unlimited=True)


def _cells(grid: Grid, notify: Callable[[str], None]) -> tuple[list[Cell], dict[str, bytes]]:
    """The cells, and the pickled datasets that they name by digest."""
    pickles: dict[str, bytes] = {}
    told: set[str] = set()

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
            if note not in told:
                told.add(note)
                notify(note)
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
