"""What survives a chain, in the sentences that the terminal and the page share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.measures.dimensions import SURVIVES, dimensions
from deeplinear.measures.item_fates import item_fates
from deeplinear.results.wording import cell_text, counted

# Cells in a table of outputs that is quick to write out, once for each generation.
_LARGEST_TABLE = 2e7
_NAMED, _CHANCE = 3, 0.05
# Errors below this share of ‖y‖² are no drift worth a sentence.
_UNCHANGED = 0.01
_FADED, _WHOLE = 0.5, (0.9, 1.1)
# The share of the error that is worth a sentence, if the inputs make it unavoidable.
_UNAVOIDABLE = 0.1


@dataclass(frozen=True)
class Outcome:
    """A chain's `dimensions`, and its `item_fates` unless those are unknown or too many."""

    dimensions: pd.DataFrame
    items: pd.DataFrame | None

    @classmethod
    def of(cls, chain: Chain) -> "Outcome":
        """Measure `chain`."""
        return cls(dimensions(chain), item_fates(chain) if can_follow_items(chain) else None)

    @property
    def surviving(self) -> int:
        """How many dimensions survive."""
        return int(self.dimensions.attrs["surviving"])

    def contrasts(self) -> list[str]:
        """The items at the ends of each dimension, such as "oak, pine ↔ robin, canary"."""
        ends = zip(self.dimensions["items"], self.dimensions["opposite_items"], strict=True)
        return [" ↔ ".join(cell_text(end[:2]) for end in pair if end) for pair in ends]

    def drifted(self) -> pd.DataFrame:
        """The taught items whose outputs have changed, from the largest avoidable error down."""
        assert self.items is not None
        items = self.items[self.items["taught"]]
        drift = items["error"] - items["unavoidable"]
        slight = drift / items["error"] * items["relative_error"] < _UNCHANGED
        order = drift[~slight & (drift > 0)].sort_values(ascending=False, kind="stable").index
        return items.loc[order]

    def __str__(self) -> str:
        verb = "survives" if self.surviving == 1 else "survive"
        said = [f"{self.surviving:,} of {counted(len(self.dimensions), 'dimension')} {verb}."]
        said += self._latecomers() + self._out_of_turn()
        if self.items is not None:
            said += self._drift() if len(self.drifted()) else ["No item has drifted."]
            said += self._not_drift()
        return " ".join(said)

    def _latecomers(self) -> list[str]:
        """The survivors that the first learner did not have, and so did not pass on."""
        table = self.dimensions
        late = int(np.sum((table["fate"] == "survives") & (table["first"] < SURVIVES)))
        if not late:
            return []
        return [
            f"The first learner had only {self.surviving - late:,} of them; "
            f"{late:,} arose later in the chain."
        ]

    def _out_of_turn(self) -> list[str]:
        """The dimensions that are kept whole, although by rank they do not survive."""
        table = self.dimensions
        whole = table[(table["fate"] != "survives") & table["retained"].between(*_WHOLE)]
        if whole.empty:
            return []
        numbers = cell_text([str(number) for number in whole["dimension"][:_NAMED]])
        return [
            f"That counts by rank: {counted(len(whole), 'smaller dimension')} ({numbers}"
            f"{', …' * (len(whole) > _NAMED)}) {'is' if len(whole) == 1 else 'are'} kept whole, "
            "in place of larger ones."
        ]

    def _not_drift(self) -> list[str]:
        """The errors that the chain is not to blame for."""
        assert self.items is not None
        taught = self.items[self.items["taught"]]
        said = _some(self.items[~self.items["taught"]], "never been taught", None)
        if (unavoidable := taught["unavoidable"].sum()) > _UNAVOIDABLE * taught["error"].sum():
            said.append(
                f"Of the items' error, {unavoidable / taught['error'].sum():.0%} is no drift: "
                "the best linear fit to these inputs has it too."
            )
        return said

    def _drift(self) -> list[str]:
        assert self.items is not None
        said, drifted, found = [], self.drifted(), self.items.attrs
        if found:
            who = (
                "Rare items drift most" if found["correlation"] < 0 else "Frequent items drift most"
            )
            who = who if found["p"] < _CHANCE else "Drift does not clearly depend on frequency"
            said.append(f"{who} (Spearman of weight with error: {found['correlation']:.2f}).")
        # Where the inputs explain an item's error, they may explain its volume and likeness too.
        drifted = drifted[drifted["unavoidable"] < drifted["error"] / 2]
        faded = drifted[drifted["volume"] < _FADED]
        said += _some(faded, "faded to under half strength", None)
        drifted = drifted.drop(faded.index)
        if len(merged := drifted[drifted["took_on_category"]]):
            whose = "its" if len(merged) == 1 else "their"
            return said + _some(merged, f"taken on {whose} category's features", "category")
        mistaken = drifted.dropna(subset="most_like")
        return said + _some(mistaken, "come to resemble another item more closely", "most_like")


def can_follow_items(chain: Chain) -> bool:
    """Whether the data have rows, and few enough cells to follow every item unasked."""
    data = chain.data
    return (
        data.known_by == "rows" and len(data.item_names) * len(data.output_names) <= _LARGEST_TABLE
    )


def _some(rows: pd.DataFrame, change: str, detail: str | None) -> list[str]:
    """A sentence that counts the items that underwent a `change`, and names the first few."""
    if rows.empty:
        return []
    first = rows[:_NAMED]
    named = first["item"] if detail is None else first["item"] + " (" + first[detail] + ")"
    opening = f"{counted(len(rows), 'item')} {'has' if len(rows) == 1 else 'have'} {change}"
    return [f"{opening}{', such as' if len(rows) > _NAMED else ':'} {cell_text(list(named))}."]
