"""Long tables, and typicality, induction and the bootstrap's intervals as `Result`s."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.core.dataset import Dataset
from deeplinear.core.display import MODE_COLUMNS
from deeplinear.core.labels import ranked
from deeplinear.core.run import Run
from deeplinear.errors import invalid
from deeplinear.machine import require_memory
from deeplinear.measures.ages import spread
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result, part
from deeplinear.results.wording import between, counted, decimals, joined
from deeplinear.results.writing import write_csv
from deeplinear.semantics.prototypes import ModeTypicality, Typicality
from deeplinear.semantics.uncertainty import Uncertainty

if TYPE_CHECKING:
    import xarray as xr


def long_table(result: "Run | xr.DataArray | pd.DataFrame") -> pd.DataFrame:
    """A result with one observation in each row, as R and plotting libraries want it.

    Args:
        result: A run, or the result of `dissimilarities`, `project_feature`, `project_item` or
            `splits`.

    Returns:
        For a run: `epoch`, `time`, `mode` and `strength`. For dissimilarities: `epoch`, `time`,
        `item`, `other` and `dissimilarity`, with each pair once. For a projection: `epoch`, `item`
        or `feature`, `stated` and `projection`. For splits: `split` (from 1), `epoch`, `time`,
        `branch` (from 1) and `item`.

    Examples:
        >>> import deeplinear as dl
        >>> splits = dl.semantics.splits(dl.learn(dl.datasets.toy()))
        >>> dl.semantics.long_table(splits)[["split", "branch", "item"]].head(3)
           split  branch    item
        0      1       1  canary
        1      1       1  salmon
        2      1       2     oak
    """
    if isinstance(result, Run):
        epochs, modes = np.indices((strengths := result.history[0]).shape).reshape(2, -1)
        when = {"epoch": np.array(result.epochs)[epochs], "time": result.times[epochs]}
        return pd.DataFrame({**when, "mode": modes + 1, "strength": strengths.ravel()})
    if isinstance(result, pd.DataFrame):
        if "stated" in result.attrs:
            return _projections(result)
        if "groups" in result:
            return _splits(result)
    elif getattr(result, "dims", None) == ("epoch", "item", "other"):
        return _pairs(result)
    allowed = "a run, or the result of dissimilarities, splits or a projection"
    raise invalid("result", allowed, type(result).__name__)


def _projections(table: pd.DataFrame) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product([table.index, table.columns]).to_frame(index=False)
    stated = rows[table.columns.name].isin(list(table.attrs["stated"]))
    return rows.assign(stated=stated, projection=table.to_numpy().ravel())


def _splits(table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (split, epoch, time, branch, item)
        for split, (epoch, time, groups) in enumerate(table[["epoch", "time", "groups"]].values, 1)
        for branch, group in enumerate(groups, 1)
        for item in group
    ]
    return pd.DataFrame(rows, columns=["split", "epoch", "time", "branch", "item"])


def _pairs(matrices: "xr.DataArray") -> pd.DataFrame:
    require_memory(5 * matrices.size, "A row for each pair", "Ask for fewer epochs.")
    items, others = matrices["item"].to_numpy(), matrices["other"].to_numpy()
    square = np.array_equal(items, others)
    shown = ~np.tri(len(items), dtype=bool) if square else items[:, None] != others
    rows, columns = np.nonzero(shown)
    return pd.DataFrame(
        {
            **{name: np.repeat(matrices[name].to_numpy(), len(rows)) for name in ("epoch", "time")},
            "item": np.tile(items[rows], len(matrices)),
            "other": np.tile(others[columns], len(matrices)),
            "dissimilarity": matrices.to_numpy()[:, rows, columns].ravel(),
        }
    )


_NAMED, _SHOWN_AGES, _NEAR_TIE = 3, 7, 0.05
_INTERVAL = "The 95% interval. A dash means that the mode is too unstable for one."
_ITEMS = {
    "mode": MODE_COLUMNS["mode"],
    "item": Column("Item", "A row of the table."),
    "typicality": Column("Typicality", "How far it lies towards the prototype.", decimals(3)),
    ("low", "high"): Column("Interval", _INTERVAL, between(".3f")),
    "member": Column("Member", "Whether it belongs to the category."),
}
_PROTOTYPE = {
    "feature": Column("Feature", "A column of the table."),
    "prototype": Column("Weight", "How characteristic it is of the category.", decimals(3)),
}


def typical_items(
    data: Dataset, found: Typicality | ModeTypicality, spread: Uncertainty | None = None
) -> Result:
    """The most and least typical items and the prototype, with intervals if there is a `spread`."""
    items, prototype, notes = found.items.reset_index(), found.prototype.reset_index(), []
    if isinstance(found, Typicality):
        if spread is not None and spread.category is not None:
            items = spread.category[["item", "typicality", "member", "low", "high"]]
        name, members = found.name, items["item"][items["member"]]
        values = {"category": name, "alignment": found.alignment.reset_index()}
        said = (
            f"The category {name} has {counted(len(members), 'member')}, and mode "
            f"{found.alignment.round(9).idxmax()} carries {found.alignment.max():.0%} of what "
            "sets them apart."
        )
    else:
        if spread is not None:
            items = spread.items[spread.items["mode"] == found.mode].drop(columns="mode")
        name, members = f"Mode {found.mode}", items["item"]
        values = {"mode": found.mode, "tied": found.tied}
        said = f"{name} has the singular value λ = {found.strength:.4g}."
        if found.tied:
            said += " These modes are tied, so a value says how much an item has of them all."
        if found.gap < _NEAR_TIE:
            notes.append(
                f"Another mode's singular value is only {found.gap:.1%} away, so a small change to "
                "the table can mix the two."
            )
    said += f" The most typical is {members.iloc[0]}, and the least {members.iloc[-1]}."
    tables = {"items": Table("Typicality", items, _ITEMS, leads=True, file="typicality.csv")}
    if data.has_features:
        said += f" Its most characteristic features are {joined(prototype['feature'][:_NAMED])}."
        tables["prototype"] = Table("The prototype", prototype, _PROTOTYPE, leads=True)
    else:
        values["prototype"] = prototype
        notes.append(
            "The prototype is left out: it needs features, and this table gives pairs of items."
        )
    figure = Figure(name, "From the most typical down.", lambda: plot.typicality(items, title=name))
    return Result(
        f"{data.name}: typicality",
        [said],
        name=data.name,
        tables=tables,
        figures={"typicality": figure},
        values=values | {"strength": found.strength},
        notes=[*notes, *(spread.notes if spread else ())],
    )


def inductions(run: Run, table: pd.DataFrame, *, every_age: bool) -> Result:
    """A table of `project_feature` or `project_item`, with what it shows at the last age."""
    kind, stated = str(table.columns.name), list(table.attrs["stated"])
    # An untrained network projects nothing, or noise.
    ages = list(table.index) if every_age else spread(list(table.index), _SHOWN_AGES + 1)[1:]
    order = ranked(table.to_numpy()[-1], list(table.columns))
    wide = table.loc[ages or table.index].T.iloc[order].rename(columns=str).reset_index()
    columns = {kind: Column(kind.capitalize(), "What the new fact may carry over to.")}
    meaning = "How far it carries over at this epoch; 1 is fully."
    columns |= {age: Column(f"{int(age):,}", meaning, decimals(2)) for age in wide.columns[1:]}
    title = f"{table.attrs['title']}, by epoch"
    others = wide[~wide[kind].isin(stated)][:_NAMED].to_numpy()
    said = f"At epoch {table.index[-1]:,}, what is stated of {joined(stated, _NAMED)} carries over "
    said += (
        f"most to {joined(f'{row[0]} ({row[-1]:z.2f})' for row in others)}."
        if len(others)
        else "to nothing else."
    )
    caption = "How far the new fact carries over, at each age of the learner."
    return Result(
        f"{run.data.name}: induction",
        [said],
        name=run.data.name,
        tables={"by_age": Table(title, wide, columns, leads=True, in_json=False)},
        figures={"induction": Figure("Induction", caption, lambda: plot.projection(table))},
        files={
            "induction.csv": lambda path: write_csv(table, path, index=True),
            "induction_long.csv": lambda path: write_csv(long_table(table), path),
        },
        values={
            "stated": table.attrs["stated"],
            "epochs": table.index,
            "names": table.columns,
            "projection": table.to_numpy(),
            "settings": run.settings,
        },
        notes=run.notes,
        settings=run.settings,
    )


def mode_intervals(found: Uncertainty) -> Result:
    """Which modes are firm from sample to sample, with their intervals."""
    columns = {
        "mode": MODE_COLUMNS["mode"],
        "stability": Column(
            "Stability", "Its mean squared overlap with a sample's; 1 is firm.", decimals(2)
        ),
        "lambda": MODE_COLUMNS["lambda"],
        ("lambda_low", "lambda_high"): Column("Interval", _INTERVAL, between(".4g")),
        "half_time": Column("Learned", "The training time at which it is half learned."),
        ("half_time_low", "half_time_high"): Column("Interval", _INTERVAL, between(".4g")),
    }
    firm = found.modes.dropna(subset="lambda_low")["mode"]
    which = f"mode{'s' * (len(firm) > 1)} {joined(firm)}" if len(firm) else "no mode"
    return part(
        f"Over {found.samples:,} samples of the {found.over}, there is an interval for {which}.",
        "The others mix with their neighbours from sample to sample."
        * (0 < len(firm) < len(found.modes)),
        tables={
            "mode_intervals": Table("How firm the modes are", found.modes, columns, leads=True),
            "typicality_intervals": Table("Each item's place on the modes", found.items, _ITEMS),
        },
        notes=found.notes,
    )
