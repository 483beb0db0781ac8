"""The flags for blocks and held-out items, and the tables of systematicity by generation."""

from typing import TYPE_CHECKING, Any

from deeplinear.cli.flags.systematicity import SystematicityOptions as SystematicityOptions
from deeplinear.cli.printing.console import print_table
from deeplinear.cli.terminal import say
from deeplinear.results.wording import cell_text

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain
    from deeplinear.core.run import Run

_MOST_ROWS, _MOST_COLUMNS = 12, 6
# Unless a flag asks for it, the section is left out where it would take seconds.
_MOST_WORK = 5e10


def report_systematicity(
    result: "Run | Chain",
    options: SystematicityOptions,
    tolerance: float | None = None,
    *,
    as_json: bool = False,
) -> dict[str, Any]:
    """Print the tables that apply, unless `as_json`, and return their JSON keys."""
    from deeplinear.core.chain import Chain
    from deeplinear.core.run import LinearRun
    from deeplinear.measures.block_norms import family_of
    from deeplinear.systematicity import block_norms, by_generation, held_out_error
    from deeplinear.systematicity.held_out import untaught

    data, runs, keys = result.data.origin, Chain.of(result), {}
    written, asked = data.known_by == "rows", options != SystematicityOptions()
    if not written and not family_of(data):
        return {}
    items = len(data.item_names)
    if asked or items**2 * (len(data.output_names) + 50 * len(runs)) <= _MOST_WORK:
        table = by_generation(result, **options.blocks(), tolerance=tolerance)
        keys["systematicity"] = {"generations": table, **table.attrs}
        if not as_json:
            _print_verdicts(table)
    has_blocks = not written or data.input_blocks or data.output_blocks
    if has_blocks and isinstance(runs[0], LinearRun):
        norms = block_norms(result).to_dataframe().reset_index()
        keys["block_norms"] = norms = norms if "generation" in norms else norms.assign(generation=0)
        if not as_json:
            labels = norms["inputs"] + " → " + norms["outputs"]
            _print_by_generation("Block norms", norms["generation"], labels, norms["norm"])
    if written and any(untaught(run).any() for run in runs):
        keys["held_out"] = errors = held_out_error(result)
        if not as_json:
            _print_errors(errors)
            _print_rank_caution(keys.get("systematicity"), items - errors["items"].min())
    return keys


def _print_verdicts(table: Any) -> None:
    # pandas would copy every generation's verdicts at each step below.
    about, table = table.attrs, type(table)(table)
    headers = {"generation": "Generation", "rank": "Rank", "expressivity": "Expressivity"}
    headers |= {"rcr": "RCR", "output": "Output", "input": "Input", "full": "Fully"}
    headers |= {"weak": "Weakly", "leak": "Leak"}
    kinds = ("output", "input", "full")
    weak = [
        None
        if None in row
        else [kind for kind, held in zip(kinds, row, strict=True) if held] or "no"
        for row in table[[f"weak_{kind}" for kind in kinds]].itertuples(index=False)
    ]
    shown = table.assign(weak=weak)[list(headers)].dropna(axis="columns", how="all")
    rows = _some([list(row) for row in shown.itertuples(index=False)])
    print_table("Systematicity by generation", [headers[name] for name in shown], rows)
    original = about["data"]
    say(
        f"The data: rank {cell_text(original['rank'])}, {cell_text(original['expressivity'])} "
        f"distinct outputs, RCR {cell_text(original['rcr'])}. A language with a lower RCR "
        "(rank ÷ the fewer of distinct inputs and outputs) is output systematic."
    )
    if about["inputs"]:
        inputs, outputs = ("+".join(about[side] or ["all"]) for side in ("inputs", "outputs"))
        say(f"The last generation, with Xθ = {inputs} inputs and Yθ = {outputs} outputs:")
        for row in about["verdicts"][-6:-3]:
            say(f"  {row['verdict']}: {cell_text(row['holds'])} ({row['reason']})")


def _print_errors(errors: Any) -> None:
    counts = sorted({errors["items"].min(), errors["items"].max()})
    title = f"Error on {'–'.join(map(cell_text, counts))} held-out items (and on taught ones)"
    pairs = zip(errors["held_out_error"], errors["taught_error"], strict=True)
    cells = [f"{cell_text(unseen)} ({cell_text(seen)})" for unseen, seen in pairs]
    _print_by_generation(title, errors["generation"], errors["outputs"], cells)
    last = errors[errors["generation"] == errors["generation"].max()].iloc[:_MOST_COLUMNS]
    silent = zip(last["outputs"], last["silent_error"], strict=True)
    say(
        "Always answering 0 would give: "
        + ", ".join(f"{n} {cell_text(e)}" for n, e in silent)
        + "."
    )


def _print_rank_caution(judged: dict[str, Any] | None, taught: int) -> None:
    if judged is not None and taught < judged["data"]["rank"]:
        say(
            f"With {taught:,} items taught, a linear network learns a rank of {taught:,} at most. "
            "That alone lowers the RCR, so compare it with generation 0's, and not with the data's."
        )


def _print_by_generation(title: str, generations: Any, labels: Any, values: Any) -> None:
    """A long table's values with a row for each generation and a column for each label."""
    names, rows = list(dict.fromkeys(labels)), dict[int, list[Any]]()
    for generation, value in zip(generations, values, strict=True):
        rows.setdefault(generation, [generation]).append(value)
    shown = [row[: _MOST_COLUMNS + 1] for row in rows.values()]
    print_table(title, ["Generation", *names[:_MOST_COLUMNS]], _some(shown))
    if len(names) > _MOST_COLUMNS:
        say(f"… and {len(names) - _MOST_COLUMNS:,} more columns; --json has them all.")


def _some(rows: list[list[Any]]) -> list[list[Any]]:
    """The first and the last generations of a long chain."""
    if len(rows) <= _MOST_ROWS:
        return rows
    return [*rows[: _MOST_ROWS - 4], ["…"] + [""] * (len(rows[0]) - 1), *rows[-3:]]
