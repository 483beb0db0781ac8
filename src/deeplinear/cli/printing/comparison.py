"""Printing a comparison of conditions."""

from typing import TYPE_CHECKING, Any

from deeplinear.cli.printing.console import print_table
from deeplinear.cli.printing.words import fixed, p_text
from deeplinear.cli.terminal import say

if TYPE_CHECKING:
    from deeplinear.language.catalogue import WordMeasure
    from deeplinear.language.comparison import Comparison

_MOST_ROWS = 120


def print_comparison(result: "Comparison") -> None:
    """The means, trends and contrasts of the measures that are shown."""
    shown = {one.name: one for one in result.measures if one.name in result.shown}
    _print_means(result, shown)
    if result.trends["slope"].notna().any():
        _print_trends(result.trends, shown)
    if len(result.contrasts):
        _print_contrasts(result, shown)
    if hidden := [one.name for one in result.measures if one.name not in shown]:
        say(f"\nThe files also have {', '.join(hidden)}; --measures chooses among them.")


def print_power(result: "Comparison", table: Any) -> None:
    """A table from `Comparison.power`."""
    headers = {one.name: one.header for one in result.measures}
    table = table.astype({"chains": float, "cautious_chains": float})
    rows = [
        (headers[r.measure], r.effect, str(r.condition), r.sd, r.n, *map(_count, r[-2:]))
        for r in table.itertuples()
    ]
    print_table(
        f"Chains needed a condition{_when(result, table)} (power 80%, two-sided 5%)",
        ["Measure", "Effect", "If they vary as", "SD", "From chains", "Needed", "Cautious"],
        rows,
    )
    say("Cautious: with the upper 95% limit of the SD. Chains that do not vary give no number.")


def _print_means(result: "Comparison", shown: dict[str, "WordMeasure"]) -> None:
    rows: list[list[Any]] = []
    for labels, part in result.means.groupby(["condition", "generation"], sort=False):
        found = {row.measure: row for row in part.itertuples()}
        cells = [_give_or_take(found[name], one.decimals) for name, one in shown.items()]
        rows.append([*map(str, labels), int(part["n"].max()), *cells])
    headers = ["Condition", "Generation", "Chains", *(one.header for one in shown.values())]
    if result.chains.attrs["generation_column"] is None:
        headers, *rows = (row[:1] + row[2:] for row in [headers, *rows])
    _print_some(f"{result.name}: means over chains, ± the 95% interval", headers, rows)


def _print_trends(trends: Any, shown: dict[str, "WordMeasure"]) -> None:
    rows = [
        (
            *(one.header, str(row.condition), fixed(row.slope)),
            _span(row.slope_low, row.slope_high),
            *(fixed(row.page_l, 1), p_text(row.p), p_text(row.p_fall)),
        )
        for name, one in shown.items()
        for row in trends[trends["measure"] == name].itertuples()
    ]
    headers = ["Measure", "Condition", "Slope", "95%", "Page's L", "p, rise", "p, fall"]
    _print_some("Trends over the generations", headers, rows)
    say("Page's test can take drift for a trend; the interval of the chains' slopes allows for it.")


def _print_contrasts(result: "Comparison", shown: dict[str, "WordMeasure"]) -> None:
    contrasts = result.contrasts
    rows = [
        (
            *(one.header, f"{row.condition} − {row.other}", fixed(row.difference)),
            *(_span(row.low, row.high), fixed(row.g, 2), p_text(row.p), p_text(row.p_holm)),
        )
        for name, one in shown.items()
        for row in contrasts[contrasts["measure"] == name].itertuples()
    ]
    headers = ["Measure", "Conditions", "Difference", "95%", "g", "p", "p, Holm"]
    _print_some(f"Contrasts{_when(result, contrasts)} (Welch's t-test)", headers, rows)


def _print_some(title: str, headers: list[str], rows: list[Any]) -> None:
    print_table(title, headers, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        say(f"… and {len(rows) - _MOST_ROWS:,} more rows; the files and --json have them all.")


def _when(result: "Comparison", table: Any) -> str:
    """What the table took from each chain, as the end of a title."""
    first, *others = table["at"].unique()
    if result.chains.attrs["generation_column"] is None:
        return ""
    if others:
        return ", in the last generation"
    summaries = {"mean": ", in the chains' means", "slope": ", in the chains' slopes"}
    return summaries.get(first, f", in generation {first}")


def _give_or_take(row: Any, decimals: int) -> str:
    reach = f" ± {row.high - row.mean:.{decimals}f}" if row.n > 1 else ""
    return fixed(row.mean, decimals) + reach


def _span(low: float, high: float) -> str:
    return "–" if low != low else f"{fixed(low)} to {fixed(high)}"


def _count(chains: float) -> int | str:
    return "–" if chains != chains else int(chains)
