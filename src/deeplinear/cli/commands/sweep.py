"""`deeplinear sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deeplinear.cli.command import THEORY, command
from deeplinear.cli.printing.console import print_json, print_table
from deeplinear.cli.printing.output import Force
from deeplinear.cli.terminal import note, say, use_keys, with_flags
from deeplinear.errors import InputError

_MOST_REASONS = 5


def _running(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False, rich_help_panel="Running")


def _output(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Output")


@command(
    THEORY,
    ["examples/sweep.toml", "examples/sweep.toml --workers 2 --out results"],
    usual="workers",
    writes=["parquet"],
)
def sweep(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.toml", help="The grid, as in examples/sweep.toml.")
    ],
    workers: Annotated[int | None, _running("Processes to start; one for each core.", "N")] = None,
    scheduler: Annotated[str | None, _running("Run on this Dask scheduler.", "ADDRESS")] = None,
    out: Annotated[
        Path | None, _output("A folder, or a .csv or .parquet file. The same one resumes.")
    ] = None,
    figure_format: Annotated[str, _output("The figure as png, pdf or svg.", "--format")] = "png",
    as_json: Annotated[bool, _output("Print JSON alone.", "--json")] = False,
    force: Force = False,
) -> None:
    """What happens across settings and seeds?"""
    from deeplinear.sweeps import runner

    use_keys()
    # Unlike other commands' folders, this one is the same each time, so that a sweep resumes.
    out = out or Path("out") / f"sweep-{file.stem}".removesuffix("-sweep")
    try:
        table = runner.sweep(
            file,
            out=out,
            workers=workers,
            scheduler=scheduler,
            figure_format=figure_format,
            force=force,
            notify=lambda text: note([text]),
        )
    except KeyboardInterrupt:
        note(["Stopped. The finished cells are stored, and the same command resumes."])
        raise
    facts, files = table.attrs, table.attrs["files"]
    reasons = table["reason"].value_counts()
    if as_json:
        keys = ("cells", "done", "failed", "reused", "axes", "measures")
        counted = [{"reason": reason, "cells": cells} for reason, cells in reasons.items()]
        print_json(
            {"figure": None, **files, **{key: facts[key] for key in keys}, "reasons": counted}
        )
    else:
        _sweep_print(facts, reasons)
    if not facts["done"]:
        raise InputError(f"Every cell failed. The commonest reason: {reasons.index[0]}")


def _sweep_print(facts: dict[str, Any], reasons: Any) -> None:
    over = f" over {', '.join(facts['axes'])}" if facts["axes"] else ""
    reused = f"; {facts['reused']:,} were stored from before" if facts["reused"] else ""
    say(f"Cells{over}: {facts['done']:,} done, {facts['failed']:,} failed{reused}.")
    if len(reasons):
        commonest = reasons.iloc[:_MOST_REASONS]
        shown = [(cells, with_flags(reason)) for reason, cells in commonest.items()]
        print_table("Why cells failed", ["Cells", "Reason"], shown)
        if len(reasons) > len(shown):
            say(f"… and {len(reasons) - len(shown):,} more reasons, in the table.")
    files = facts["files"]
    say("\nWrote " + " and ".join(files[kind] for kind in ("table", "figure") if kind in files))
