"""Tables and files that set models beside people."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deeplinear.cli.printing.console import print_table
from deeplinear.cli.printing.output import OutputOptions
from deeplinear.cli.printing.words import fixed
from deeplinear.cli.terminal import say

if TYPE_CHECKING:
    from deeplinear.language.replay.result import ChainsCompared

_MODES_SHOWN = 8


def span(low: float, high: float, decimals: int = 3) -> str:
    """An interval, or a dash if there is none."""
    return "–" if low != low else f"{fixed(low, decimals)} to {fixed(high, decimals)}"


def print_comparison(result: "ChainsCompared") -> None:
    """How the chains end, and the share of each mode that is kept."""
    from deeplinear.language.catalogue import measure_named

    table = result.ending_intervals()
    conditions = list(table.columns[: table.columns.get_loc("of")])
    rows = []
    for (*labels, name), part in table.groupby([*conditions, "measure"], sort=False):
        digits = 1 if name == "distinct" else 3
        rows += [
            (*map(str, labels), measure_named(name).label, row.of, row.n, fixed(row.mean, digits),
             span(row.low, row.high, digits), fixed(row.sd, digits))
            for row in part.itertuples()
        ]  # fmt: skip
    headers = [*conditions, "Measure", "Of", "Chains", "Mean", "95% by chain", "SD"]
    print_table("The last generation, from the same starting languages", headers, rows)
    shares = result.kept_modes.set_index(["of", "mode"])["share"].unstack(sort=False)
    shares = shares.iloc[:, :_MODES_SHOWN]
    print_table(
        "The share of each mode of the lesson that is kept, strongest first",
        ["Answers of", *map(str, shares.columns)],
        [(name, *(fixed(share, 2) for share in row)) for name, row in shares.iterrows()],
    )
    say("shuffled: people's answers, dealt to the meanings at random.")


def comparison_keys(result: "ChainsCompared") -> dict[str, Any]:
    """The same, for JSON."""
    return {
        "endings": result.endings().reset_index(),
        "ending_intervals": result.ending_intervals(),
        "kept_modes": result.kept_modes,
    }


def comparison_products(result: "ChainsCompared", output: OutputOptions) -> dict[str, Any]:
    """The same, as files."""
    from deeplinear.results.writing import write_csv

    return {
        "endings.csv": lambda path: write_csv(result.ending_intervals(), path),
        "kept_modes.csv": lambda path: write_csv(result.kept_modes, path),
        "model_words.csv": lambda path: write_csv(result.models.table(), path),
        output.figure("chains"): figure_product("replay_chains", result),
        output.figure("kept_modes"): figure_product("kept_modes", result),
    }


def figure_product(name: str, result: Any) -> Callable[[Path], Any]:
    """Writes the figure that `plot.<name>` draws of `result`, importing Matplotlib only then."""

    def write(path: Path) -> None:
        from deeplinear import plot

        plot.save(getattr(plot, name)(result), path)

    return write
