"""What `learn` and `iterate` both print and write."""

import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.flags.reading import describe
from deeplinear.cli.printing.console import print_frame
from deeplinear.cli.printing.output import OutputOptions
from deeplinear.cli.terminal import say, with_flags
from deeplinear.errors import NotApplicableError
from deeplinear.results.wording import cell_text

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain
    from deeplinear.core.run import Run
    from deeplinear.measures.agreement import Agreement

Check = Annotated[
    bool, typer.Option("--check", help="Also simulate, and show how far theory and forecast agree.")
]

#: Names in a folder of results.
RUN_FILE, PAGE = "run.nc", "report.html"
#: Rows of a table of modes that fit on a screen.
MOST_ROWS = 12
_SHOWN_SETTINGS = (
    "method", "depth", "hidden", "activation", "bias", "rule", "start", "init_scale", "pi0",
    "imbalance", "generations", "epochs", "rate", "time", "batch_size", "channel", "seed",
)  # fmt: skip
# A larger table of outputs takes longer to write than to rebuild from the run file.
_LARGEST_CSV = 5e6


def print_header(result: "Run | Chain") -> None:
    """The data's size and every setting that was used."""
    say(describe(result.data))
    say(settings_line(result))


def print_agreement(agreement: "Agreement[Any]", tolerance: float | None = None) -> None:
    """The result of --check."""
    from deeplinear.reporting.check_gap import explain_gap

    if len(agreement.gaps):
        headers = {
            "method": "Method",
            "gap": "Largest gap",
            "relative_gap": "÷ top asymptote",
            "final_gap": "At final epochs",
            "relative_final_gap": "÷ top asymptote",
        }
        print_frame("Gaps in strength to the simulation", agreement.gaps, headers)
        say(f"Simulated: {settings_line(agreement.simulation)}")
        if explanation := explain_gap(agreement, tolerance):
            say(explanation)
        if "forecast" in agreement.predictions:
            say("The forecast works from this network's own starting weights and step size.")
    for reason in dict.fromkeys(agreement.refusals.values()):
        say(f"\n{with_flags(reason)}")


def print_which_run(result: "Run | Chain", agreement: "Agreement[Any]") -> None:
    """Where --check trained a network beside the result: which of the two is shown where."""
    from deeplinear.reporting.mode_tables import source_of

    if result.method in agreement.predictions:
        say(
            f"The other tables, the page and the saved run come from {source_of(result)}. The "
            "figure of strengths draws that dashed, over this trained network."
        )


def check_if_wanted(result: Any, wanted: bool) -> "Agreement[Any] | None":
    """The result of --check, which may train the network again; None without that flag."""
    from deeplinear.measures.agreement import check

    return check(result) if wanted else None


def summary(result: "Run | Chain", agreement: "Agreement[Any] | None") -> dict[str, Any]:
    """The JSON keys that both commands have."""
    keys = {
        "method": result.method,
        "final_strengths": result.final_strengths,
        "settings": result.settings,
        "notes": [*result.data.notes, *result.notes],
    }
    if agreement is not None:
        keys["check"] = {
            "gaps": agreement.gaps,
            "refusals": agreement.refusals,
            "simulation": agreement.simulation.settings,
        }
    return keys


def products(
    result: "Run | Chain",
    agreement: "Agreement[Any] | None",
    output: OutputOptions,
    table: str,
    bands: Any = None,
    tolerance: float | None = None,
    found: Mapping[str, Any] | None = None,
) -> dict[str, Callable[[Path], Any]]:
    """The run file, the figure, the page, and the final outputs as a CSV file named `table`.

    The page and figure take `modes`, `survival`, `ranges`, `illusions` and `word_measures` from
    `found`, if there.
    """
    result = _with_command(result, output, tolerance, agreement)

    def page(path: Path) -> None:
        from deeplinear.reporting.page import write_page

        write_page(result, path, found or {})

    def figure(path: Path) -> None:
        from deeplinear import plot
        from deeplinear.measures.fate_ranges import FateRanges

        under, over = curves_to_draw(result, agreement)
        ranges = (found or {}).get("ranges")
        ranges = ranges if isinstance(ranges, FateRanges) else None
        plot.save(plot.overview(under, theory=over, bands=bands, ranges=ranges), path)

    def outputs(path: Path) -> None:
        from deeplinear.measures.outputs import output_table
        from deeplinear.results.writing import write_csv

        write_csv(output_table(result), path, index=True)

    files: dict[str, Callable[[Path], Any]] = {RUN_FILE: result.save}
    files[output.figure("strengths")] = figure
    files[PAGE] = page
    data = result.data
    if data.known_by == "rows" and len(data.item_names) * len(data.output_names) <= _LARGEST_CSV:
        files[table] = outputs
    return files


def curves_to_draw(result: Any, agreement: "Agreement[Any] | None") -> tuple[Any, Any]:
    """The simulation if there is one, and a prediction: `result`, or else the best to hand."""
    from deeplinear.measures.agreement import rerun

    if agreement is not None:
        known = agreement.predictions
        if result.method in known:
            return agreement.simulation, result
        return agreement.simulation, known.get(
            "riccati", known.get("forecast", known.get("theory"))
        )
    if result.method in ("descent", "flow"):
        with suppress(NotApplicableError):
            return result, rerun(result, "theory")
    return result, None


def settings_line(result: "Run | Chain") -> str:
    """The main settings, by their names on the command line."""
    shown = []
    # A speaker has its own training time, so the schedule says nothing about it.
    of_speaker = ("speaker", "generations", "population", "channel", "seed")
    for key in of_speaker if "speaker" in result.settings else _SHOWN_SETTINGS:
        value = result.settings.get(key)
        if isinstance(value, list) and len(set(value)) == 1:
            value = value[0]
        if value is not None and value is not False and value != []:
            shown.append(f"{key.replace('_', '-')} {value if key == 'seed' else cell_text(value)}")
    return ", ".join(shown)


def _with_command(
    result: "Run | Chain",
    output: OutputOptions,
    tolerance: float | None,
    agreement: "Agreement[Any] | None",
) -> "Run | Chain":
    """`result` with what only the command knows among its settings, for `report` to find."""
    from deeplinear.core.chain import Chain
    from deeplinear.reporting.check_gap import explain_gap

    known: dict[str, Any] = {"command": shlex.join(["deeplinear", *output.context.obj])}
    if agreement is not None and result.method in agreement.predictions:
        gaps = agreement.gaps.set_index("method")
        known["simulation_gap"] = float(gaps["final_gap"][result.method])
        if result.method == "theory":
            known["simulation_gap_cause"] = explain_gap(agreement, tolerance)
    if not isinstance(result, Chain):
        return result.annotated(**known)
    return replace(result, description={**result.description, **known, "tolerance": tolerance})
