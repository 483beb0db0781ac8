"""The verdicts of systematicity (Jarvis, Klein, Rosman and Saxe), with the numbers behind them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.errors import positive_number
from deeplinear.learners.cautions import is_untrained
from deeplinear.measures.block_norms import ALL, block_norms, family_of
from deeplinear.measures.survival import survival
from deeplinear.progress import tracked
from deeplinear.results.parts import Column, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import cell_text, counted, joined
from deeplinear.systematicity.evidence import Evidence, Ratio, Substructure
from deeplinear.systematicity.held_out import Blocks, held_out_error, listed, untaught

KINDS = ("output", "input", "full")
_NUMBERS = (
    "input_rcr", "whole_input_rcr", "output_rcr", "whole_output_rcr", "input_rank", "needed_rank",
    "leak",
)  # fmt: skip


def verdicts(
    subject: Dataset | Run | Chain,
    *,
    inputs: Blocks = None,
    outputs: Blocks = None,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """Whether a substructure X_θ, Y_θ is more systematic than the original data X, Y.

    - **output:** RCR(X, Y_θ) < RCR(X, Y).
    - **input:** RCR(X_θ, X_θ) < RCR(X, X), given rank(X_θX_θᵀ) ≥ rank(Y·X_θᵀ).
    - **full:** RCR(X_θ, X_θ) < RCR(X, X) and RCR(X_θ, Y_θ) < RCR(X, Y), given
      rank(X_θX_θᵀ) ≥ rank(Y_θX_θᵀ).
    - **weak** (each of those): it holds as nx → ∞ on the compositional family, with the same
      groups of modes kept.

    A network is input or fully systematic only if its weights from the other inputs to Y_θ, the
    leak, are zero to rounding. One whose outputs still come from its starting weights is not
    systematic in any way.

    Args:
        subject: A dataset, whose own targets give Y_θ; or a run or a chain's last generation,
            whose outputs do.
        inputs: The input blocks of X_θ. By default "compositional", if there is such a block.
        outputs: The output blocks of Y_θ, or "all". By default all of a learner's; of a dataset,
            "compositional" if there is such a block.
        tolerance: ρ, as in `rank_cardinality_ratio`. By default that of `survival` for a learner,
            and rounding for a dataset.

    Returns:
        A row for each verdict. Columns: `verdict`; `holds` (None if it cannot be decided) and
        `reason`; `input_rcr` against `whole_input_rcr`; `output_rcr` against `whole_output_rcr`;
        `input_rank` against `needed_rank`; and `leak`. The weak rows' ratios are those at
        nx = 1000.

    Examples:
        >>> import deeplinear as dl
        >>> table = dl.systematicity.verdicts(dl.datasets.compositional(nx=3, ny=2))
        >>> table.loc[0, ["verdict", "holds", "reason"]].tolist()
        ['output', True, 'RCR(X, Yθ) = 0.5 < RCR(X, Y) = 1']
    """
    part, runs = _substructure(subject, inputs, outputs, tolerance)
    table = pd.DataFrame(_judged(part, runs[-1], part.evidence(runs[-1])))
    return _described(table.astype({"holds": object}), part)


def by_generation(
    result: Run | Chain,
    *,
    inputs: Blocks = None,
    outputs: Blocks = None,
    tolerance: float | None = None,
) -> pd.DataFrame:
    """The rank, expressivity and verdicts of each generation's final language.

    Args:
        result: A chain, or a run, which is generation 0.
        inputs: The input blocks of X_θ, as in `verdicts`.
        outputs: The output blocks of Y_θ, as in `verdicts`.
        tolerance: ρ. By default that of `survival`.

    Returns:
        Columns `generation`; `rank`, `expressivity` and `rcr` of Y_θ; the six verdicts, `output`
        to `weak_full` (None if undecided); and `leak`. `attrs["data"]` has the original data's
        rank, expressivity and ratio, and `attrs["verdicts"]` the rows of `verdicts` for every
        generation.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.datasets.compositional(nx=3, ny=2, kx=3, ky=1, r=2)
        >>> chain = dl.iterate(data, dl.Network(pi0=1e-6), epochs=1250, rate=0.008)
        >>> dl.systematicity.by_generation(chain)["rank"].tolist()
        [8, 8, 8, 8, 8, 8, 8, 3, 3, 3]
    """
    part, runs = _substructure(Chain.of(result), inputs, outputs, tolerance)
    rows, details = [], []
    for generation, run in enumerate(tracked("Judging systematicity", runs)):
        evidence = part.evidence(run)
        judged = _judged(part, run, evidence)
        details += [{"generation": generation, **row} for row in judged]
        holds = {row["verdict"].replace(" ", "_"): row["holds"] for row in judged}
        leak = judged[1]["leak"]
        rows.append({"generation": generation, **_counts(evidence.outputs), **holds, "leak": leak})
    table = _described(pd.DataFrame(rows).astype(dict.fromkeys(holds, object)), part)
    table.attrs |= {"data": _counts(evidence.data), "verdicts": details}
    return table


def expressivity(
    subject: Dataset | Run | Chain, *, outputs: Blocks = None, tolerance: float | None = None
) -> int:
    """The number of distinct outputs of a dataset, a run, or a chain's last generation.

    Args:
        subject: A dataset, whose own targets are counted; or a run or a chain, whose outputs are.
        outputs: Count only these output blocks; by default all the outputs.
        tolerance: ρ, as in `verdicts`. Outputs within ρ·√2·max‖x‖ of each other are one.

    Returns:
        A count from 1 to the number of items.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.datasets.compositional(nx=3, ny=2)
        >>> dl.systematicity.expressivity(data, outputs="compositional")
        4
    """
    part, runs = _substructure(subject, None, None, tolerance)
    plain = Substructure(part.data, None, listed(outputs), part.tolerance)
    return plain.evidence(runs[-1]).outputs.distinct_outputs


def _substructure(
    subject: Dataset | Run | Chain, inputs: Blocks, outputs: Blocks, tolerance: float | None
) -> tuple[Substructure, Sequence[Run | None]]:
    if tolerance is not None:
        tolerance = positive_number("tolerance", tolerance)
    runs: Sequence[Run | None] = [None]
    if isinstance(subject, Dataset):
        data = subject
        if outputs is None and (family_of(data) or "compositional" in data.output_blocks):
            outputs = "compositional"
    else:
        runs, data = Chain.of(subject), subject.data.origin
        if tolerance is None:
            tolerance = survival(Chain.of(subject)).attrs["tolerance"]
    if inputs is None and (family_of(data) or "compositional" in data.input_blocks):
        inputs = "compositional"
    return Substructure(data, listed(inputs), listed(outputs), tolerance), runs


def _judged(part: Substructure, run: Run | None, evidence: Evidence) -> list[dict[str, Any]]:
    limit = part.limit(run, evidence)
    rows = [_row(kind, kind, evidence) for kind in KINDS]
    for kind in KINDS:
        rows.append(row := _row(f"weak {kind}", kind, limit))
        if row["holds"] is not None:
            row["reason"] = f"in the limit, {row['reason']}"
    if run is not None and any(row["holds"] for row in rows) and is_untrained(run):
        # A narrow layer of random weights has a low ratio too.
        denied = {"holds": False, "reason": "the outputs come from untrained weights"}
        return [row | denied if row["holds"] else row for row in rows]
    return rows


def _row(name: str, kind: str, evidence: Evidence | str) -> dict[str, Any]:
    """One verdict. The reason is the first condition that fails, or else all that are met."""
    row: dict[str, Any] = {"verdict": name, "holds": None, "reason": evidence}
    row |= dict.fromkeys(_NUMBERS, float("nan"))
    if isinstance(evidence, str):
        return row
    tests: list[tuple[bool | None, str]] = []

    def compare(key: str, label: str, part: Ratio, whole_label: str, whole: Ratio) -> None:
        row.update({key: float(part.value), f"whole_{key}": float(whole.value)})
        below = part.value < whole.value
        sign = "<" if below else "≥"
        left, right = f"RCR({label}) = {row[key]:.4g}", f"{float(whole.value):.4g}"
        tests.append((below, f"{left} {sign} RCR({whole_label}) = {right}"))

    if kind == "output":
        compare("output_rcr", "X, Yθ", evidence.outputs, "X, Y", evidence.data)
    elif evidence.part is None:
        return row | {"reason": "no input block is named as the substructure"}
    else:
        whole, own, to_data, to_part = evidence.part
        compare("input_rcr", "Xθ, Xθ", own, "X, X", whole)
        if kind == "full":
            compare("output_rcr", "Xθ, Yθ", to_part, "X, Y", evidence.data)
        rank, needed = own.rank, (to_part if kind == "full" else to_data).rank
        row |= {"input_rank": _number(rank), "needed_rank": _number(needed)}
        sign = "≥" if rank >= needed else "<"
        tests.append((rank >= needed, f"rank {_number(rank):.6g} {sign} {_number(needed):.6g}"))
        if evidence.leak is not None:
            row["leak"] = evidence.leak
            size = "no weights" if evidence.sealed else f"weights of norm {evidence.leak:.3g}"
            tests.append((evidence.sealed, f"{size} from the other inputs to Yθ"))
        elif evidence.sealed is None:
            tests.append((None, "the learner has no linear weights to test"))
        elif not evidence.sealed:
            tests.append((False, "the weights from the other inputs to Yθ do not vanish"))
    if not evidence.outputs.rank:
        # Silence has the lowest ratio of all, and is no language.
        tests.insert(0, (False, "Yθ is empty: no mode is left in it"))
    for outcome in (False, None):
        if reasons := [text for met, text in tests if met is outcome]:
            return row | {"holds": outcome, "reason": reasons[0]}
    return row | {"holds": True, "reason": "; ".join(text for _, text in tests)}


def _counts(ratio: Ratio) -> dict[str, float]:
    return {
        "rank": _number(ratio.rank),
        "expressivity": _number(ratio.distinct_outputs),
        "rcr": float(ratio.value),
    }


def _number(count: int) -> float:
    """A count that a table's column can hold: the family's reach 2^1000."""
    return count if count < 2**53 else float(count)


def _described(table: pd.DataFrame, part: Substructure) -> pd.DataFrame:
    table.attrs |= {name: getattr(part, name) for name in ("inputs", "outputs", "tolerance")}
    return table


# Multiplications beyond which the verdicts are worked out only on request.
_MOST_WORK = 5e10

_GENERATION = {"generation": Column("Generation", "The learner's place in the chain, from 0.")}
_OUTPUTS = {"outputs": Column("Outputs", "A block of the outputs.")}
_VERDICTS = _GENERATION | {
    "rank": Column("Rank", "How many dimensions the learner's outputs have."),
    "expressivity": Column("Expressivity", "How many different outputs it gives the items."),
    "rcr": Column("RCR", "The rank divided by the number of different inputs or outputs."),
    "output": Column("Output", "Whether it is output systematic: its RCR is below the data's."),
    "input": Column("Input", "Whether it reads only a block of inputs that has a lower RCR."),
    "full": Column("Fully", "Whether such a block of inputs alone gives a lower RCR of outputs."),
    **{
        f"weak_{kind}": Column(f"Weak {kind}", "The same verdict, for ever more items.")
        for kind in KINDS
    },
    "leak": Column("Leak", "The size of the weights from the inputs outside that block."),
}
_NORMS = _GENERATION | {
    "inputs": Column("Inputs", "A block of the inputs."),
    **_OUTPUTS,
    "norm": Column("Norm", "The size (Frobenius norm) of the network's map between them."),
}
_ERRORS = _GENERATION | {
    **_OUTPUTS,
    "items": Column("Items", "How many items the learner was not taught."),
    "held_out_error": Column("Held out", "Half the squared error, averaged over those items."),
    "taught_error": Column("Taught", "The same for the items that it was taught."),
    "silent_error": Column("Always 0", "The held-out error of a learner that always answers 0."),
}


def assess(
    result: Run | Chain,
    *,
    inputs: Blocks = None,
    outputs: Blocks = None,
    tolerance: float | None = None,
    asked: bool = True,
) -> Result:
    """How systematic each generation is, and how it does on items that it was not taught.

    Args:
        result: A run or a chain.
        inputs: The input blocks to judge, as in `verdicts`.
        outputs: The output blocks to judge, as in `verdicts`.
        tolerance: ρ, as in `verdicts`.
        asked: False for a part of another result. The answer is then empty unless the data are
            of the compositional family, and a table of many thousands of items is not judged.

    Returns:
        Those that apply of the tables `systematicity` (`by_generation`), `block_norms` and
        `held_out` (`held_out_error`).
    """
    data, runs = result.data.origin, Chain.of(result)
    written, family = data.known_by == "rows", family_of(data)
    answer: list[str] = []
    notes: list[str] = []
    tables: dict[str, Table] = {}
    values: dict[str, Any] = {}
    work = len(data.item_names) ** 2 * (len(data.output_names) + 50 * len(runs))
    if family or (written and (asked or work <= _MOST_WORK)):
        judged = by_generation(result, inputs=inputs, outputs=outputs, tolerance=tolerance)
        # pandas would copy every generation's verdicts at each step.
        about, judged.attrs = judged.attrs, {}
        values["systematicity"] = {"generations": judged, **about}
        tables["systematicity"] = Table(
            "Systematicity by generation", judged, _VERDICTS, _reasons(about), in_json=False
        )
        answer.append(_verdict(judged, about["data"]))
    has_blocks = family or (written and (data.input_blocks or data.output_blocks))
    if has_blocks and isinstance(runs[0], LinearRun):
        tables["block_norms"] = Table(
            "Block norms", lambda: block_norms(runs).to_dataframe().reset_index(), _NORMS
        )
    if written and any(untaught(run).any() for run in runs):
        errors = held_out_error(result)
        tables["held_out"] = Table("Error on held-out items", errors, _ERRORS)
        answer.append(_generalisation(errors))
        taught = len(data.item_names) - int(errors["items"].min())
        if values and taught < about["data"]["rank"]:
            notes.append(
                f"With {counted(taught, 'item')} taught, a linear network's outputs have at most "
                "that many dimensions. That alone makes them count as output systematic, so "
                "compare later generations with the first, and not with the data."
            )
    if not (asked or family):
        answer, notes = [], []
    title, answer = f"{data.name}: systematicity", [" ".join(answer)] * bool(answer)
    return Result(title, answer, name=data.name, tables=tables, values=values, notes=notes)


def _verdict(judged: pd.DataFrame, data: dict[str, Any]) -> str:
    last = judged.to_dict("records")[-1]
    names = dict(zip(KINDS, ("output", "input", "fully"), strict=True))
    held, denied = ([names[k] for k in KINDS if last[k] is value] for value in (True, False))
    said = [f"{joined(held)} systematic"] * bool(held)
    said += [f"not {' or '.join(denied)} systematic"] * bool(denied)
    learner = "The last generation" if len(judged) > 1 else "The learner"
    counts = (
        f"{counted(row['expressivity'], 'different output')} in {counted(row['rank'], 'dimension')}"
        for row in (last, data)
    )
    return (
        f"{learner} is {', but '.join(said)}: it gives {next(counts)}, where the data have "
        f"{next(counts)}."
    )


def _reasons(about: dict[str, Any]) -> str:
    said = [f"The data's own rank-cardinality ratio (RCR) is {cell_text(about['data']['rcr'])}."]
    if about["inputs"]:
        inputs, outputs = ("+".join(about[side] or [ALL]) for side in ("inputs", "outputs"))
        said.append(f"In the last row, Xθ is the {inputs} inputs, and Yθ {outputs} outputs.")
        said += [
            f"{row['verdict'].capitalize()}: {cell_text(row['holds'])} ({row['reason']})."
            for row in about["verdicts"][-2 * len(KINDS) : -len(KINDS)]
        ]
    return " ".join(said)


def _generalisation(errors: pd.DataFrame) -> str:
    last = errors[errors["generation"] == errors["generation"].max()]
    rows = last.to_dict("records")
    parts = (
        f"{row['held_out_error']:.3g}"
        + f" in the {row['outputs']} outputs" * (row["outputs"] != ALL)
        + f" (always answering 0 gives {row['silent_error']:.3g})"
        for row in rows[1:] or rows
    )
    if not rows[0]["items"]:
        return "The last generation was taught every item."
    return f"Its error on {counted(rows[0]['items'], 'held-out item')} is {joined(parts, 2)}."
