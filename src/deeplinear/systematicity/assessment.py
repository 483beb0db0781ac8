"""The systematicity of a run or chain as a `Result`: verdicts, block norms and held-out errors."""

from typing import Any

import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.core.run import LinearRun, Run
from deeplinear.measures.block_norms import ALL, block_norms, family_of
from deeplinear.results.parts import Column, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import cell_text, counted, joined
from deeplinear.systematicity.held_out import Blocks, held_out_error, untaught
from deeplinear.systematicity.judgement import KINDS, by_generation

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
        tables["block_norms"] = Table("Block norms", lambda: _norms(runs), _NORMS)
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


def _norms(runs: Chain) -> pd.DataFrame:
    return block_norms(runs).to_dataframe().reset_index()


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
    said = [f"The data's own RCR is {cell_text(about['data']['rcr'])}."]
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
