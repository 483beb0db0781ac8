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
    only_list: Annotated[
        bool, typer.Option("--list", help="Say what each study measures.")
    ] = False,
) -> None:
    """Do the papers' claims hold?

    It exits with status 1 if a measurement is not as expected, and is no known miss.
    """
    from deeplinear.io.writing import FIGURE_FORMATS, write_csv
    from deeplinear.reproduction import runner

    if only_list:
        known = runner.summaries(names or ())
        width = max(map(len, known))
        lines = (f"{name:<{width}}  {summary}" for name, summary in known.items())
        return print_json(list(known)) if output.as_json else say("\n".join(lines))
    output.expect("csv", *FIGURE_FORMATS)
    result = runner.reproduce(names or ())
    note(result.notes)
    if output.as_json:
        print_json(result.claims)
    else:
        _print_claims(result.claims)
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


def _print_claims(claims: Any) -> None:
    words = {"holds": "yes", "overstated": "roughly", "missed": "missed", "fails": "NO"}
    shown = claims.map(cell_text).assign(holds=claims["verdict"].map(words))
    headers = {
        name: name.capitalize() for name in ("study", "name", "expected", "measured", "holds")
    }
    print_frame("Claims", shown, headers | {"name": "Claim"})
    rough = claims[claims["verdict"] == "overstated"]
    if len(rough):
        headers = {"study": "Study", "overstated": "It is too strong to say"}
        print_frame("Where a paper's wording holds only roughly", rough, headers)
    weaker = f", {len(rough)} of them in a weaker form than the paper's" if len(rough) else ""
    say(f"\n{claims['holds'].sum()} of {len(claims)} claims hold{weaker}.")
    if (claims["verdict"] == "missed").any():
        say("A row marked missed is a paper's finding that deeplinear's model does not reach.")
    if (claims["verdict"] == "fails").any():
        say("A row marked NO is a fault in this installation of deeplinear, not in a paper.")
