"""What becomes of each item: how far its outputs drift, and towards what."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import betainc

from deeplinear.arrays import Floats
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import whole_number
from deeplinear.measures.stages import first_generation

if TYPE_CHECKING:
    import xarray as xr

# Multiplications in comparing every item's outputs with every other item's features.
_LARGEST_COMPARISON = 5e10
_ROWS_AT_ONCE = 1024
# An output counts as changed once it has moved by this share of its feature's range.
_CHANGED = 0.5
_SILENT, _ROUNDING = 0.01, 1e-9


def item_fates(result: Run | Chain, *, names: int = 3) -> pd.DataFrame:
    """Each item's error at the end, and what it has turned into.

    An item's error is ‖ŷ − y‖², the squared distance of the last learner's outputs from the item's
    original targets.

    Args:
        result: Any run or chain on data with rows.
        names: How many features to list as gained, and as lost.

    Returns:
        A row for each item, in the data's order, with these columns.

        - `item` and `weight`: its name, and its share of the training data.
        - `error` and `first_error`: its error in the last generation, and in the first.
        - `relative_error`: `error` over ‖y‖², so that a silent learner has 1.
        - `volume`: ‖ŷ‖/‖y‖. The outputs of very rare items fade towards 0.
        - `most_like`: the item whose targets its outputs resemble most, if not its own. Likeness
          is the cosine, since a faded item is nearest to whichever item has the fewest features.
        - `category`: its label, at the finest level at which it has company.
        - `took_on_category`: whether its outputs are more like the mean of that company than
          like its own targets.
        - `gained` and `lost`: the features that rose or fell most, by over half their range.

        Where the weights differ, `attrs` has the Spearman `correlation` of weight with error and
        its `p`.

    Examples:
        >>> import numpy as np
        >>> import deeplinear as dl
        >>> table = dl.read_table("examples/living_things.csv")
        >>> data = dl.Dataset(targets=table.targets, weights=1 / np.arange(1, 17))
        >>> chain = dl.iterate(data, dl.Network(hidden=32, pi0=1e-6), epochs=1200, rate=0.05)
        >>> round(dl.item_fates(chain).attrs["correlation"], 1)
        -0.9
    """
    chain, names = _with_rows(result), whole_number("names", names, minimum=0)
    data = chain.data
    targets, outputs = data.targets, chain[-1].outputs()
    errors, powers = _squares(outputs - targets), _squares(targets)
    powers = np.where(powers > 0, powers, np.nan)
    volumes = np.sqrt(_squares(outputs) / powers)
    # What a silent item resembles is decided by the starting weights.
    directions = _unit_rows(outputs) * ~(volumes < _SILENT)[:, None]
    faithful = np.einsum("ij,ij->i", directions, _unit_rows(targets)) + _ROUNDING
    labels, like_company = _category_likeness(data, directions)
    names = names if data.has_features else 0
    table = pd.DataFrame(
        {
            "item": data.item_names,
            "weight": data.weights,
            "error": errors,
            "first_error": _squares(chain[0].outputs() - targets),
            "relative_error": errors / powers,
            "volume": volumes,
            "most_like": pd.Series(_more_alike(data, directions, faithful), dtype=object),
            "category": pd.Series(labels, dtype=object),
            "took_on_category": like_company > faithful,
            "gained": _most_changed(data, outputs - targets, names),
            "lost": _most_changed(data, targets - outputs, names),
        }
    )
    if np.ptp(data.weights) > 0 and np.ptp(errors) > 0 and len(table) > 2:
        table.attrs = _spearman(table["weight"], table["error"])
    return table


def item_errors(result: Run | Chain) -> "xr.DataArray":
    """Each item's error ‖ŷ − y‖² at the end of each generation.

    Args:
        result: Any run or chain on data with rows.

    Returns:
        Generation × item, with each item's `weight` as a further coordinate.
    """
    import xarray as xr

    chain = _with_rows(result)
    data = chain.data
    coordinates = {
        "generation": np.arange(len(chain)) + first_generation(chain),
        "item": np.array(data.item_names, dtype=object),
        "weight": ("item", data.weights),
    }
    return xr.DataArray(error_history(chain), coordinates, ("generation", "item"), "error")


def error_history(result: Run | Chain) -> Floats:
    """`item_errors` as a plain array, without xarray's slow import."""
    chain = _with_rows(result)
    return np.array([_squares(run.outputs() - chain.data.targets) for run in chain])


def _with_rows(result: Run | Chain) -> Chain:
    chain = Chain.of(result)
    result.data.origin.require_rows("Following the items")
    return chain


def _spearman(first: pd.Series, second: pd.Series) -> dict[str, float]:
    """As `scipy.stats.spearmanr`, whose import takes longer than most chains."""
    correlation = float(np.corrcoef(first.rank(), second.rank())[0, 1])
    p = betainc((len(first) - 2) / 2, 0.5, max(1 - correlation**2, 0.0))
    return {"correlation": correlation, "p": float(p)}


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _unit_rows(rows: Floats) -> Floats:
    lengths = np.sqrt(_squares(rows))
    return np.asarray(rows / np.where(lengths > 0, lengths, 1.0)[:, None])


def _more_alike(data: Dataset, directions: Floats, faithful: Floats) -> list[str | None]:
    """For each row of `directions`, the item most like it, if its cosine is above `faithful`."""
    targets, found = _unit_rows(data.targets), list[str | None]()
    if len(targets) * targets.size > _LARGEST_COMPARISON:
        return [None] * len(targets)
    for first in range(0, len(directions), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        cosines = directions[rows] @ targets.T
        pairs = zip(cosines.argmax(axis=1), cosines.max(axis=1) > faithful[rows], strict=True)
        found += [data.item_names[best] if beats else None for best, beats in pairs]
    return found


def _category_likeness(data: Dataset, directions: Floats) -> tuple[list[str | None], Floats]:
    """Each item's category, and the cosine of its direction with the other members' mean."""
    labels: list[str | None] = [None] * len(directions)
    cosines, targets = np.full(len(directions), -np.inf), data.targets
    for level in sorted(data.categories.values(), key=lambda level: len(set(level))):
        for label, rows in pd.Series(level).groupby(list(level)).indices.items():
            if label and 1 < len(rows) < len(directions):
                company = _unit_rows(targets[rows].sum(axis=0) - targets[rows])
                cosines[rows] = np.einsum("ij,ij->i", directions[rows], company)
                for row in rows:
                    labels[row] = str(label)
    return labels, cosines


def _most_changed(data: Dataset, rises: Floats, count: int) -> list[list[str]]:
    ranges = np.maximum(data.targets.max(axis=0), 0) - np.minimum(data.targets.min(axis=0), 0)
    changed = (rises > _CHANGED * ranges) & (ranges > 0)
    lists = []
    for row, columns in zip(rises, map(np.flatnonzero, changed), strict=True):
        largest = columns[np.argsort(-row[columns], kind="stable")[:count]]
        lists.append([data.output_names[column] for column in largest])
    return lists
