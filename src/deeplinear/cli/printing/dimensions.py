"""When a learner takes up each dimension, which survive a chain, and the items that drift."""

from typing import TYPE_CHECKING, Any

from deeplinear.cli.printing.console import print_frame
from deeplinear.cli.printing.output import OutputOptions, csv_product
from deeplinear.cli.printing.semantics import figure_product
from deeplinear.cli.terminal import say
from deeplinear.results.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from deeplinear.core.chain import Chain
    from deeplinear.core.run import Run
    from deeplinear.measures.outcome import Outcome

_MOST_DIMENSIONS, _MOST_ITEMS = 12, 8


def print_stages(stages: "pd.DataFrame") -> None:
    """How many dimensions one learner has learned, and when."""
    learned = int(stages["half_time"].notna().sum())
    say(
        f"\n{learned:,} of {counted(len(stages), 'dimension')} learned. The data are misaligned, "
        "so a network takes up these in turn, and does not keep to the modes."
    )
    headers = {
        "dimension": "Dimension",
        "size": "Size",
        "final": "Final share",
        "half_time": "Half learned: u",
        "half_epoch": "epoch",
    }
    print_frame("Stages", stages.round({"final": 3}), headers, _MOST_DIMENSIONS)


def stage_products(run: "Run", stages: "pd.DataFrame", output: OutputOptions) -> dict[str, Any]:
    """The figure of one learner's dimensions, and their table."""
    return {
        output.figure("dimensions"): figure_product(lambda plot: plot.dimensions(run)),
        "dimension_stages.csv": csv_product(stages.copy),
    }


def print_outcome(outcome: "Outcome", generations: int) -> None:
    """The headline, the dimensions up to the first that was never learned, and the worst items."""
    say(f"\n{outcome}")
    table, contrasts = outcome.dimensions, outcome.contrasts()
    headers = {
        "dimension": "Dimension",
        "size": "Size",
        "first": "First",
        "last": "Last",
        "fate": "Fate",
        "lost_in": "Lost in",
    }
    if any(contrasts):
        headers["contrast"] = "Items"
    shown = table.assign(contrast=contrasts).round({"first": 3, "last": 3, "original": 2})
    most = min(int((table["fate"] != "never learned").sum()) + 2, _MOST_DIMENSIONS)
    print_frame(
        f"Shares of the dimensions over {counted(generations, 'generation')}", shown, headers, most
    )
    say(
        "A dimension survives if the last generation has half of it. Original: how much of it "
        "lies within the data's own leading dimensions."
    )
    if outcome.items is not None and len(drifted := outcome.drifted()):
        headers = {"item": "Item", "weight": "Weight", "error": "Error", "volume": "Volume"}
        named = {"most_like": "Now most like", "gained": "Gained", "lost": "Lost"}
        drifted = drifted[:_MOST_ITEMS].round({"volume": 2})
        drifted = drifted.assign(gained=drifted["gained"].str[:2], lost=drifted["lost"].str[:2])
        headers |= {key: text for key, text in named.items() if drifted[key].map(bool).any()}
        print_frame("The items that drift most", drifted, headers)
        say("Error: the squared distance from its features. Volume: its outputs' size over theirs.")


def outcome_products(chain: "Chain", outcome: "Outcome", output: OutputOptions) -> dict[str, Any]:
    """The figure of what survives, and its two tables."""
    products = {
        output.figure("dimensions"): figure_product(lambda plot: plot.what_survives(chain)),
        "dimensions.csv": csv_product(outcome.dimensions.copy),
    }
    if outcome.items is not None:
        products["item_fates.csv"] = csv_product(outcome.items.copy)
    return products


def outcome_keys(outcome: "Outcome | None") -> dict[str, Any]:
    """The same for --json."""
    if outcome is None:
        return {}
    return {
        "surviving": outcome.surviving,
        "dimensions": outcome.dimensions,
        "item_fates": outcome.items,
        "summary": str(outcome),
    }
