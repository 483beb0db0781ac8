"""`deeplinear iterate`."""

from typing import Any

from deeplinear.cli import results
from deeplinear.cli.chain_options import ChainOptions, Tolerance
from deeplinear.cli.console import cell_text, print_frame, print_json, say
from deeplinear.cli.learner_options import LearnerOptions, TrainingOptions
from deeplinear.cli.outputs import OutputOptions
from deeplinear.cli.source import Data, SourceOptions


def iterate(
    source: Data,
    chaining: ChainOptions,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    tolerance: Tolerance = None,
    check: results.Check = False,
) -> None:
    """What survives the generations?"""
    from deeplinear.measures.stages import modes
    from deeplinear.measures.survival import survival
    from deeplinear.transmission import generations

    data = reader.read(source)
    chain = generations.iterate(
        data,
        learner.learner(),
        channel=chaining.mixing(),
        **chaining.keywords(),
        **training.keywords(),
    )
    table = survival(chain, tolerance)
    agreement = results.checked(chain, check)
    if not output.as_json:
        results.print_header(chain)
        _print_survival(table, modes(data, names=2), len(chain))
        if agreement is not None:
            results.print_agreement(agreement)
    files = output.write(
        f"iterate-{data.name}", results.products(chain, agreement, output, "language.csv")
    )
    if output.as_json:
        keys = {"survival": table, "tolerance": table.attrs["tolerance"], "files": files}
        print_json(results.summary(chain, agreement) | keys)


def _print_survival(table: Any, modes: Any, generations: int) -> None:
    lives = [
        (cell_text(life) if life < 1e10 else "over 1e10") if source else f"over {generations}"
        for life, source in zip(table["half_life"], table["half_life_from"], strict=True)
    ]
    contrasts = [
        " ↔ ".join(cell_text(end) for end in ends if end)
        for ends in zip(modes["items"], modes["opposite_items"], strict=True)
    ]
    headers = {
        "mode": "Mode",
        "asymptote": "Asymptote",
        "first": "First",
        "last": "Last",
        "fate": "Fate",
        "life": "Half-life",
    }
    if any(contrasts):
        headers["contrast"] = "Items"
    shown = table.assign(life=lives, contrast=contrasts)
    print_frame(f"Strengths over {generations} generations", shown, headers, results.MOST_ROWS)
    say(
        f"Kept: within {table.attrs['tolerance']:.3g} of the asymptote. Lost: below that. "
        "Half-life: generations until half is gone (by theory, if beyond this chain)."
    )
