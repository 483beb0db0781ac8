"""`deeplinear report`."""

from pathlib import Path
from typing import Annotated

import typer

from deeplinear.cli.options.chain import Tolerance
from deeplinear.cli.options.output import Force, write_file
from deeplinear.cli.printing.console import print_json, say
from deeplinear.cli.printing.results import PAGE, RUN_FILE
from deeplinear.errors import InputError
from deeplinear.io.files_read import note_read


def report(
    source: Annotated[
        Path,
        typer.Argument(metavar="RUN.nc", help="A run file from learn or iterate, or its folder."),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The page's file or folder; by default beside the run file.")
    ] = None,
    tolerance: Tolerance = None,
    all_epochs: Annotated[
        bool, typer.Option("--all-epochs", help="Train again for the explorer, however long.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
    force: Force = False,
) -> None:
    """Show me: write the interactive page of a saved run."""
    from deeplinear.reporting import page
    from deeplinear.storage.runs import load

    source = source / RUN_FILE if source.is_dir() else source
    result = load(source)
    note_read(source)
    if out is None or out.is_dir() or not out.suffix:
        out = (out or source.parent) / (PAGE if source.name == RUN_FILE else f"{source.stem}.html")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's file name must end in .html; got {str(out)!r}.")
    path = write_file(
        out.expanduser(),
        lambda file: page.report(result, file, tolerance=tolerance, all_epochs=all_epochs),
        force=force,
    )
    if as_json:
        print_json({"page": path, "files": [path]})
    else:
        say(f"Wrote {path}")
