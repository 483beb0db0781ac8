"""The semantic network of Rogers and McClelland, and the table that it learns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import pandas as pd

from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.learners.protocol import Filled
from deeplinear.measures.hidden import representations
from deeplinear.nonlinear.learner import NonlinearLearner
from deeplinear.options.declaring import Option

if TYPE_CHECKING:
    import xarray as xr

_BIAS, _ITEM_RATE, _EPOCHS = -2.0, 0.1, 6000

_KINDS = {
    "tree": ("pine", "oak"),
    "flower": ("rose", "daisy"),
    "bird": ("robin", "canary"),
    "fish": ("sunfish", "salmon"),
}
_KINGDOMS = {"plant": ("tree", "flower"), "animal": ("bird", "fish")}
_LINEAGES = [
    (kingdom, kind, item)
    for kingdom, kinds in _KINGDOMS.items()
    for kind in kinds
    for item in _KINDS[kind]
]
_ALL = "plant animal"
#: For each relation and attribute, the kingdoms, kinds and items of which it is true.
_FACTS = {
    "isa": {
        "living thing": _ALL,
        **{name: name for name in (*_KINGDOMS, *_KINDS, *(item for *_, item in _LINEAGES))},
    },
    "is": {
        "living": _ALL,
        "tall": "tree",
        "pretty": "flower",
        "green": "pine",
        "red": "rose robin salmon",
        "yellow": "daisy canary sunfish",
    },
    "can": {"grow": _ALL, "move": "animal", "fly": "bird", "swim": "fish", "sing": "canary"},
    "has": {
        "roots": "plant",
        "skin": "animal",
        "bark": "tree",
        "branches": "tree",
        "petals": "flower",
        "leaves": "oak rose daisy",
        "wings": "bird",
        "feathers": "bird",
        "gills": "fish",
        "scales": "fish",
    },
}


def item_relation_data() -> Dataset:
    """Eight living things × four relations, and which of 36 attributes complete each pair.

    The table is model-labelled, after the one that Rogers and McClelland used. Its input blocks
    are "item" and "relation", and its categories "kingdom", "kind" and "item".

    Returns:
        The 32 pairs as a dataset.
    """
    items, relations = [item for *_, item in _LINEAGES], list(_FACTS)
    facts = [(relation, *fact) for relation in relations for fact in _FACTS[relation].items()]
    pairs = [(lineage, relation) for lineage in _LINEAGES for relation in relations]
    return Dataset(
        [[name in (lineage[-1], asked) for name in items + relations] for lineage, asked in pairs],
        [
            [asked == relation and bool({*lineage} & {*who.split()}) for relation, _, who in facts]
            for lineage, asked in pairs
        ],
        item_names=[f"{lineage[-1]} {relation}" for lineage, relation in pairs],
        input_names=items + relations,
        output_names=[attribute for _, attribute, _ in facts],
        input_blocks={"item": items, "relation": relations},
        categories={
            level: [lineage[number] for lineage, _ in pairs]
            for number, level in enumerate(("kingdom", "kind", "item"))
        },
        name="items and relations",
    )


@dataclass(frozen=True)
class RogersMcClelland(NonlinearLearner):
    """Item → representation; representation and relation → hidden → attributes.

    Every unit is logistic, with a fixed bias of −2. By default it learns online for 6,000 epochs,
    at a rate of 0.1 for each pair. The data need the input blocks "item" and "relation".

    Args:
        representation: The units of the first hidden layer, which sees only the item.
        hidden: The units of the second.
        init_range: The starting weights are uniform in ± this.
    """

    representation: Annotated[int, Option(least=1)] = 8
    hidden: Annotated[int, Option(least=1)] = 15
    init_range: Annotated[float, Option(above=0)] = 0.1

    public_name = "nonlinear.RogersMcClelland"
    _title = "The Rogers–McClelland network"

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple[Self, tuple[str, ...]]:
        super().prepare(data, method, must_simulate)
        if not {"item", "relation"} <= set(data.input_blocks):
            raise InputError(
                f"{self._title} needs input blocks named 'item' and 'relation'. Use "
                "item_relation_data(), or give your Dataset input_blocks."
            )
        outside = data.targets.min() < 0 or data.targets.max() > 1
        caution = "Some targets lie outside 0 to 1, which logistic outputs cannot reach."
        return self, (caution,) if outside else ()

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """The classic settings. A `batch_size` of all the pairs gives full-batch descent."""
        return (
            _EPOCHS if epochs is None else epochs,
            _ITEM_RATE * len(data.weights) if rate is None else rate,
            1 if batch_size is None else batch_size,
            (),
        )

    def starting_model(self, data: Dataset, rng: np.random.Generator) -> Any:
        from deeplinear.nonlinear.engine import ItemRelationNetwork

        items, relations = data.input_blocks["item"], data.input_blocks["relation"]
        shapes = (
            (self.representation, len(items)),
            (self.hidden, self.representation + len(relations)),
            (len(data.output_names), self.hidden),
        )
        first, second, third = (rng.uniform(-self.init_range, self.init_range, s) for s in shapes)
        return ItemRelationNetwork(first, second, third, items, relations, _BIAS)

    def description(self) -> dict[str, Any]:
        return {
            "learner": "rogers-mcclelland",
            "hidden": [self.representation, self.hidden],
            "init_range": self.init_range,
        }


def item_representations(run: Run) -> "xr.DataArray":
    """The representation layer's activity at the recorded epochs: epoch × item × unit.

    Each item is listed once, however many relations it is paired with, under the names of its
    active input units. `semantics.trajectories` and `semantics.splits` take the result.

    Args:
        run: A run on item–relation pairs, as from `item_relation_data`.

    Returns:
        The activities, labelled by epoch and item.
    """
    data = run.data.origin
    rows, columns = _first_rows(data), data.input_columns("item")
    units = np.array(data.input_names)[columns]
    names = ["+".join(units[row != 0]) for row in data.inputs[rows][:, columns]]
    activity = representations(run, epochs=run.epochs).isel(item=rows)
    return activity.assign_coords(item=np.array(names, dtype=object))


def differentiation_epochs(run: Run) -> pd.Series:
    """When the representations split at each level of the data's categories, coarsest first.

    A level's part of the items × units table is its groups' means less those of the level above.
    The epoch is the first recorded one at which that part's norm has passed halfway from its first
    value to its last.

    Args:
        run: A run on item–relation pairs, as from `item_relation_data`.

    Returns:
        An epoch for each level; missing where no recorded epoch has passed halfway.
    """
    data = run.data.origin
    if not data.categories or len(run.epochs) < 3:
        raise NotApplicableError(
            "Timing the splits needs data with categories, and at least three recorded epochs."
        )
    rows, activity = _first_rows(data), item_representations(run).to_numpy()
    labels = {level: np.array(names)[rows] for level, names in data.categories.items()}
    above, epochs = activity.mean(axis=1, keepdims=True), {}
    coarser = np.ones((len(rows), len(rows)), bool)
    for level in sorted(labels, key=lambda level: len(set(labels[level]))):
        together = labels[level][:, None] == labels[level]
        if (together & ~coarser).any():
            raise NotApplicableError(
                f"Timing the splits needs nested categories, and {level!r} cuts across the others. "
                "Leave it out."
            )
        coarser = together
        means = together / together.sum(axis=1, keepdims=True) @ activity
        norms = np.linalg.norm(means - above, axis=(1, 2))
        passed = (norms - (norms[0] + norms[-1]) / 2) * (norms[-1] - norms[0]) > 0
        above, epochs[level] = means, run.epochs[passed.argmax()] if passed.any() else np.nan
    return pd.Series(epochs, name="epoch").rename_axis("level")


def _first_rows(data: Dataset) -> Any:
    """The first row in which each item occurs."""
    if "item" not in data.input_blocks:
        raise NotApplicableError(
            "This needs item–relation pairs, with an input block named 'item'. For other data, "
            "use semantics.representations and semantics.splits."
        )
    patterns = data.inputs[:, data.input_columns("item")]
    return np.sort(np.unique(patterns, axis=0, return_index=True)[1])
