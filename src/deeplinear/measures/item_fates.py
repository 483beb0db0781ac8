"""What becomes of each item: how far its outputs drift, and towards what."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Bools, Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import fitted_along
from deeplinear.core.run import Chain, Run
from deeplinear.errors import whole_number
from deeplinear.measures.stages import first_generation

if TYPE_CHECKING:
    import xarray as xr

# Multiplications in comparing every item's outputs with every other item's features.
_LARGEST_COMPARISON = 5e10
_ROWS_AT_ONCE = 1024
#: An item has faded if its outputs are smaller than this share of its features.
FADED = 0.5
_ROUNDING = 1e-9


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
        - `unavoidable`: the part of `error` that is no drift, since the inputs do not tell the
          items apart. It is the error of the best linear fit, or `first_error` if that is less.
        - `taught`: false for an item of weight 0, or one that is held out.
        - `relative_error`: `error` over ‖y‖², so that a silent learner has 1.
        - `volume` and `first_volume`: ‖ŷ‖/‖y‖. Below a half, the item has faded.
        - `most_like`: the item whose targets its outputs resemble most by their cosine, if that is
          not itself. An item that has faded resembles nothing.
        - `took_on_category`: whether its outputs have moved towards the mean of the other members
          of one of its categories, and are more like that than like its own targets, the mean of
          any other category, or that of all other items.
        - `category`: that category; or else its label at the finest level at which it has company.
        - `never_learned`, `lost` and `gained`: the first few of the features that the first learner
          never got, that it had and the generations lost, and that they brought in falsely. Each
          has its whole number in a column such as `lost_count`.

        Where the weights differ, `attrs` has the Spearman `correlation` of weight with error over
        the taught items.

    Examples:
        >>> import numpy as np
        >>> import deeplinear as dl
        >>> table = dl.read_table("examples/living_things.csv")
        >>> data = dl.Dataset(targets=table.targets, weights=1 / np.arange(1, 17))
        >>> chain = dl.iterate(data, dl.Network(hidden=32, pi0=1e-6), epochs=1200, rate=0.05)
        >>> round(dl.item_fates(chain).attrs["correlation"], 1)
        -0.9
    """
    chain, names = Chain.of(result), whole_number("names", names, minimum=0)
    data = chain.data
    data.require_rows("Following the items")
    targets, outputs = data.targets, chain[-1].outputs()
    errors, powers = _squares(outputs - targets), _squares(targets)
    powers = np.where(powers > 0, powers, np.nan)
    volumes = np.sqrt(_squares(outputs) / powers)
    # An item that has faded resembles nothing.
    directions = unit_rows(outputs) * ~(volumes < FADED)[:, None]
    faithful = _cosines(directions, targets) + _ROUNDING
    labels, took_on = _categories_taken_on(data, directions, faithful)
    first = chain[0].outputs()
    first_errors, taught = _squares(first - targets), _taught(chain)
    best_fit = targets
    if not data.one_hot:
        best_fit = fitted_along(data, data.spectrum.output_vectors) @ data.spectrum.output_vectors.T
    table = pd.DataFrame(
        {
            "item": data.item_names,
            "weight": data.weights,
            "error": errors,
            "first_error": first_errors,
            "unavoidable": np.minimum.reduce([_squares(best_fit - targets), first_errors, errors]),
            "taught": taught,
            "relative_error": errors / powers,
            "volume": volumes,
            "first_volume": np.sqrt(_squares(first) / powers),
            "most_like": pd.Series(_more_alike(data, directions, faithful), dtype=object),
            "category": pd.Series(labels, dtype=object),
            "took_on_category": took_on,
            **_changes(data, first, outputs, names),
        }
    )
    met = table[taught]
    if len(met) > 2 and met["weight"].nunique() > 1 and met["error"].nunique() > 1:
        table.attrs = {"correlation": float(met["weight"].rank().corr(met["error"].rank()))}
    return table


def item_errors(result: Run | Chain) -> "xr.DataArray":
    """Each item's error ‖ŷ − y‖² at the end of each generation.

    Args:
        result: Any run or chain on data with rows.

    Returns:
        Generation × item, with each item's `weight` as a further coordinate.
    """
    import xarray as xr

    errors, data = error_history(result), result.data.origin
    coordinates = {
        "generation": np.arange(len(errors)) + first_generation(result),
        "item": np.array(data.item_names, dtype=object),
        "weight": ("item", data.weights),
    }
    return xr.DataArray(errors, coordinates, ("generation", "item"), "error")


def error_history(result: Run | Chain) -> Floats:
    """`item_errors` as a plain array, without xarray's slow import."""
    chain = Chain.of(result)
    chain.data.require_rows("Following the items")
    return np.array([_squares(run.outputs() - chain.data.targets) for run in chain])


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def unit_rows(rows: Floats) -> Floats:
    """Each row at length 1; a row of zeros as it is."""
    lengths = np.sqrt(_squares(rows))
    return np.asarray(rows / np.where(lengths > 0, lengths, 1.0)[:, None])


def _more_alike(data: Dataset, directions: Floats, faithful: Floats) -> list[str | None]:
    """For each row of `directions`, the item most like it, if its cosine is above `faithful`."""
    targets, found = unit_rows(data.targets), list[str | None]()
    if len(targets) * targets.size > _LARGEST_COMPARISON:
        return [None] * len(targets)
    for first in range(0, len(directions), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        cosines = directions[rows] @ targets.T
        pairs = zip(cosines.argmax(axis=1), cosines.max(axis=1) > faithful[rows], strict=True)
        found += [data.item_names[best] if beats else None for best, beats in pairs]
    return found


def _taught(chain: Chain) -> Bools:
    """Which items are open to learners. Missing one in a sample is the chain's own doing."""
    taught = (run.data.origin_rows[run.data.weights > 0] for run in chain)
    met = np.array([np.isin(chain.data.origin_rows, rows) for rows in taught])
    # A saved run's lessons are not marked, but those of a hold-out alone are all alike.
    held_out = "held_out" in chain[0].data.info or (met == met[0]).all()
    return np.asarray(met.any(axis=0) if held_out else chain.data.weights > 0)


def _categories_taken_on(
    data: Dataset, directions: Floats, faithful: Floats
) -> tuple[list[str | None], Bools]:
    """Each item's `category`, and whether it `took_on_category`."""
    targets, count = data.targets, len(directions)
    labels = np.full(count, None, dtype=object)
    finest, took_on = labels.copy(), np.zeros(count, dtype=bool)
    if not data.categories:
        return list(labels), took_on
    # A language of one dimension makes every item an average one, which is no category's doing.
    best = np.maximum(faithful, _cosines(directions, targets.sum(axis=0) - targets))
    # A tie goes to the finer category.
    for level in sorted(data.categories.values(), key=lambda level: len(set(level))):
        for label, rows in pd.Series(level).groupby(list(level)).indices.items():
            if not label or not 1 < len(rows) < count:
                continue
            total, towards = targets[rows].sum(axis=0), np.zeros(count, dtype=bool)
            likeness, company = directions @ unit_rows(total[None])[0], total - targets[rows]
            likeness[rows] = _cosines(directions[rows], company)
            towards[rows] = likeness[rows] > _cosines(unit_rows(targets[rows]), company)
            beats = (likeness > best - _ROUNDING) & (likeness > faithful)
            best[beats], took_on[beats], labels[beats] = likeness[beats], towards[beats], str(label)
            finest[rows] = str(label)
    return np.where(took_on, labels, finest).tolist(), took_on


def _cosines(directions: Floats, rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", directions, unit_rows(rows)))


def belief_levels(data: Dataset) -> tuple[Floats, Floats]:
    """For each feature, the outputs below and above which it counts as believed of an item.

    A level is half the feature's extreme value, or of a typical feature's if that is larger. A
    feature that is never negative has no level below 0, and likewise above.
    """
    lows, highs = data.targets.min(axis=0), data.targets.max(axis=0)
    sizes = np.maximum(highs, -lows)
    usual, noise = np.median(sizes[sizes > 0]), _ROUNDING * sizes.max()
    return (
        np.where(lows < -noise, np.minimum(lows, -usual) / 2, -np.inf),
        np.where(highs > noise, np.maximum(highs, usual) / 2, np.inf),
    )


def _changes(data: Dataset, first: Floats, last: Floats, names: int) -> dict[str, list[Any]]:
    level, targets = belief_levels(data)[1], data.targets
    has, had, kept = (table > level for table in (targets, first, last))
    changes = {
        "never_learned": (has & ~had & ~kept, targets - last),
        "lost": (has & had & ~kept, targets - last),
        "gained": ((targets < level / 2) & ~had & kept, last - targets),
    }
    columns: dict[str, list[Any]] = {}
    for kind, (changed, sizes) in changes.items():
        found = [np.flatnonzero(row) for row in changed & data.has_features]
        columns[kind] = [
            [data.output_names[n] for n in own[np.argsort(-row[own], kind="stable")[:names]]]
            for own, row in zip(found, sizes, strict=True)
        ]
        columns[f"{kind}_count"] = list(map(len, found))
    return columns


def can_follow_items(data: Dataset) -> bool:
    """Whether the data have rows, and few enough cells to follow every item unasked."""
    return data.known_by == "rows" and len(data.item_names) * len(data.output_names) <= 2e7
