"""`deeplinear sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deeplinear.cli.command import THEORY, command
from deeplinear.cli.output import Output
from deeplinear.cli.terminal import note, use_keys
from deeplinear.errors import InputError


def _running(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False, rich_help_panel="Running")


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
    output: Output,
    workers: Annotated[int | None, _running("Processes to start; one for each core.", "N")] = None,
    scheduler: Annotated[str | None, _running("Run on this Dask scheduler.", "ADDRESS")] = None,
) -> None:
    """What happens across settings and seeds?

    --out names a folder, or a .csv or .parquet file. The same one resumes.
    """
    from deeplinear.sweeps import runner
    from deeplinear.sweeps.runner import sweep_result

    use_keys()
    # Unlike other commands' folders, this one is the same each time, so that a sweep resumes.
    out = output.out or Path("out") / f"sweep-{file.stem}".removesuffix("-sweep")
    try:
        table = runner.sweep(
            file,
            out=out,
            workers=workers,
            scheduler=scheduler,
            figure_format=output.figure_format,
            force=output.force,
            notify=lambda text: note([text]),
        )
    except KeyboardInterrupt:
        note(["Stopped. The finished cells are stored, and the same command resumes."])
        raise
    written = [Path(path) for kind, path in table.attrs["files"].items() if kind != "journal"]
    output.show(sweep_result(table, drawn=False), written)
    if not table.attrs["done"]:
        raise InputError(f"Every cell failed. The commonest reason: {table['reason'].mode()[0]}")
