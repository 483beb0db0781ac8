"""A sweep's results as one tidy table."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear.results.writing import atomic, write_csv
from deeplinear.sweeps.batches import Result
from deeplinear.sweeps.grid import Grid


def tidy(grid: Grid, results: Sequence[Result]) -> pd.DataFrame:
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
    if not any(result.get("leaves_the_modes") for result in results):
        # The modes say it all, so dimensions stay only if the figure asks for them.
        twins = {name for name in present if name.startswith(("share_", "surviving_dimensions"))}
        present -= twins - {grid.figure.get("measure")}
    measures = [name for name in grid.measuring.names() if name in present]
    names = ["cell", *grid.columns, "status", "generation", *measures, "reason", "notes"]
    return pd.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in names})


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write Parquet or CSV, by the path's suffix."""
    if path.suffix.lower() != ".parquet":
        write_csv(table, path)
        return
    with atomic(path) as temporary:
        table.to_parquet(temporary, index=False)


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
