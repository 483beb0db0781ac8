"""The tables of modes that the page and a notebook both show."""

import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.io.wording import cell_text
from deeplinear.measures.stages import stages
from deeplinear.measures.survival import survival
from deeplinear.reporting.templates import Table

#: How many items or features name each end of a mode.
NAMES_AT_AN_END = 2
_HEADERS = {
    "mode": "Mode",
    "asymptote": "Asymptote",
    "half_epoch": "Half learned at epoch",
    "final": "Final",
    "first": "First generation",
    "last": "Last generation",
    "fate": "Fate",
    "half_life": "Half-life",
    "contrast": "Ends",
}


def mode_history(
    result: Run | Chain, tolerance: float | None = None, fates: pd.DataFrame | None = None
) -> pd.DataFrame:
    """`stages` of a run; for a chain, its `survival` with the first generation's `half_epoch`.

    `fates` is that `survival`, if it is at hand.
    """
    if isinstance(result, Run):
        return stages(result)
    fates = survival(result, tolerance) if fates is None else fates
    return fates.assign(half_epoch=stages(result[0])["half_epoch"])


def contrasts(modes: pd.DataFrame, side: str = "items") -> list[str]:
    """What lies at the two ends of each row of `deeplinear.modes`, such as "oak, pine ↔ robin"."""
    texts = []
    for count, *ends in zip(
        *map(modes.get, ("multiplicity", side, f"opposite_{side}")), strict=True
    ):
        named = [cell_text(end[:NAMES_AT_AN_END]) for end in ends if end]
        # A tied group has no direction, so it has no ends.
        texts.append("tied" if count > 1 else "led by " * (len(named) == 1) + " ↔ ".join(named))
    return texts


def history_table(history: pd.DataFrame, most: int = 12) -> Table:
    """The result of `mode_history`, for display."""
    headers = {key: text for key, text in _HEADERS.items() if key in history}
    return Table.of("Modes", history.round({"half_epoch": 0}), headers, most)
