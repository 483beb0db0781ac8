"""`deeplinear reproduce`."""

from functools import partial
from typing import Annotated, Any

import typer

from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.printing.console import cell_text, note, print_frame, print_json, say


def reproduce(
    output: OutputOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Studies such as iterated-fig2, or groups such as semantic."
        ),
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="List the studies.")] = False,
) -> None:
    """Do the papers' claims hold? Exits with status 1 if one does not."""
    from deeplinear.io.writing import write_csv
    from deeplinear.reproduction import runner

    if only_list:
        known = list(runner.studies(names or ()))
        return print_json(known) if output.as_json else say("\n".join(known))
    result = runner.reproduce(names or ())
    note(result.notes)
    if output.as_json:
        print_json(result.claims)
    else:
        headers = {name: name.capitalize() for name in result.claims} | {"name": "Claim"}
        print_frame("Claims", result.claims.map(cell_text), headers)
        say(f"\n{result.claims['holds'].sum()} of {len(result.claims)} claims hold.")
    products: dict[str, Any] = {
        output.figure(name): partial(result.save_figure, name) for name in result.figures
    }
    files = output.write("reproduce", products | {"claims.csv": partial(write_csv, result.claims)})
    if len(files) == 1 < len(products) and files[0].suffix.lower() != ".csv":
        note([
            f"{files[0].name} holds only {result.figures[0]}. "
            f"For all {len(products)} figures, give --out a folder."
        ])  # fmt: skip
    if not result.holds:
        raise typer.Exit(1)
