"""Which dimensions of the data survive, whatever the frequencies, the learner and the channel."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of, fitted_along, output_factors, shares_of
from deeplinear.core.progress import progress
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import NotApplicableError, invalid, whole_number
from deeplinear.measures.stages import crossing_times, first_generation, names_at_ends

if TYPE_CHECKING:
    import xarray as xr

#: A dimension survives if the last generation has this share of it.
SURVIVES = 0.5
# Below this share, a singular vector of the outputs is left over from the random start.
_TRACE = 0.01
_TIED = 1e-6


def dimensions(result: Run | Chain, *, names: int = 3) -> pd.DataFrame:
    """The fate of each dimension of the data.

    With item weights w and the best linear fit Y to the targets, the sizes c_1 ≥ c_2 ≥ … are the
    singular values of Y·diag(√w). A learner's share of dimension k is the k-th singular value of
    its outputs Ŷ·diag(√w), over c_k. A dimension survives if its last share is at least a half.
    On aligned data with a channel that keeps the modes, `survival` says more.

    Args:
        result: Any run or chain. In a population, the first learner of each generation counts.
        names: How many items and features to list at each end of a dimension.

    Returns:
        Columns `dimension`, `size`, `first` and `last` (shares), `fate` ("survives", "lost" or
        "never learned"), `lost_in` (the generation from which it stays below a half), `original`,
        `retained`, and the lists `items`, `features`, `opposite_items` and `opposite_features`.

        The lists name a dimension by the last language's own singular vectors, or by the data's
        if that language has none of it left. Noise and sampling can make dimensions that the data
        never had, so `original` is the share of each that lies in the span of the data's leading
        dimensions: as many as any generation held, and any others of the same size.
        `attrs["surviving"]` counts the survivors.

        Shares go by rank, so they overlook a small dimension that is learned before a larger one,
        as when inputs differ in scale. `retained` is the last outputs' strength along the data's
        own dimension, as a share of its size. It needs data with rows.

    Examples:
        >>> import numpy as np
        >>> import deeplinear as dl
        >>> table = dl.read_table("examples/living_things.csv")
        >>> data = dl.Dataset(targets=table.targets, weights=1 / np.arange(1, 17))
        >>> chain = dl.iterate(data, dl.Network(hidden=32, pi0=1e-6), epochs=1200, rate=0.05)
        >>> dl.dimensions(chain).attrs["surviving"]
        4
    """
    chain, names = _with_dimensions(result), whole_number("names", names, minimum=0)
    data, shares = chain.data, _shares(chain)
    held = shares >= SURVIVES
    fate = np.select([held[-1], held.any(axis=0)], ["survives", "lost"], "never learned")
    last_held = len(chain) - held[::-1].argmax(axis=0)
    table = pd.DataFrame(
        {
            "dimension": np.arange(1, shares.shape[1] + 1),
            "size": dimensions_of(data).sizes,
            "first": shares[0],
            "last": shares[-1],
            "fate": fate,
            "lost_in": np.where(fate == "lost", last_held + first_generation(chain), np.nan),
        }
    )
    surviving = int(held[-1].sum())
    vectors, own = _naming_vectors(chain[-1], shares[-1])
    overlaps = np.cumsum((dimensions_of(data).output_vectors.T @ vectors) ** 2, axis=0)
    places, leading = np.arange(len(table)), int(held.sum(axis=1).max())
    spans = _ends_of_ties(dimensions_of(data).sizes)[np.maximum(places, leading - 1)]
    table["original"] = np.where(own, overlaps[spans, places], np.nan)
    table["retained"] = _retained(chain[-1])
    table = table.assign(**_ends(chain[-1], vectors, own, names))
    table.attrs = {"surviving": surviving, "first_generation": first_generation(chain)}
    return table


def dimension_shares(result: Run | Chain) -> "xr.DataArray":
    """The share of each dimension, as `dimensions` defines it, over time.

    Args:
        result: Any run or chain.

    Returns:
        For a chain, the final shares: generation × dimension. For a run, those at each recorded
        epoch: epoch × dimension, with the coordinate `time`.
    """
    import xarray as xr

    axis, along, shares = share_history(result)
    coordinates = {axis: along, "dimension": np.arange(1, shares.shape[1] + 1)}
    array = xr.DataArray(shares, coordinates, (axis, "dimension"), "share")
    return array if isinstance(result, Chain) else array.assign_coords(time=(axis, result.times))


def share_history(result: Run | Chain) -> tuple[str, Ints, Floats]:
    """`dimension_shares` without xarray's slow import: the axis's name, its values, the shares."""
    chain = _with_dimensions(result)
    if isinstance(result, Chain):
        return "generation", np.arange(len(chain)) + first_generation(chain), _shares(chain)
    with progress("Measuring dimensions", len(result.epochs)) as advance:
        shares = []
        for epoch in result.epochs:
            shares.append(shares_of(result, epoch))
            advance(1)
    return "epoch", np.array(result.epochs), np.array(shares)


def dimension_stages(run: Run) -> pd.DataFrame:
    """When each dimension was learned in `run`.

    Args:
        run: One learner's run, such as the result of `learn`, or `chain[0]`.

    Returns:
        Columns `dimension`, `size`, `final` (share), `half_time` and `half_epoch`. The last two
        are interpolated between recorded epochs, and missing where the share never reached a half.
    """
    if not isinstance(run, Run):
        raise invalid("run", "one learner's run, such as chain[0]", type(run).__name__)
    shares = share_history(run)[2]
    times = crossing_times(run.times, shares, np.full(shares.shape[1], SURVIVES))
    return pd.DataFrame(
        {
            "dimension": np.arange(1, shares.shape[1] + 1),
            "size": dimensions_of(run.data.origin).sizes,
            "final": shares[-1],
            "half_time": times,
            "half_epoch": times / run.schedule.rate,
        }
    )


def has_dimensions(data: Dataset) -> bool:
    """Whether enough is known of the data to measure dimensions."""
    return data.known_by != "spectrum" and data.has_modes


def leaves_the_modes(result: Run | Chain) -> bool:
    """Whether dimensions describe the result better than modes do."""
    data = result.data.origin
    changed = not result.settings.get("keeps_modes", True)
    return has_dimensions(data) and (changed or not data.spectrum.aligned)


def _with_dimensions(result: Run | Chain) -> Chain:
    chain = Chain.of(result)
    if result.data.known_by == "spectrum":
        raise NotApplicableError(
            f"{result.data.name!r} is known only by its spectrum, so its dimensions are its modes. "
            "Use deeplinear.survival."
        )
    return chain


def _shares(chain: Chain) -> Floats:
    return np.array([shares_of(run) for run in chain])


def _retained(last: Run) -> Floats:
    """The regression of the outputs on the best fit, along each of the data's own dimensions."""
    data = last.data.origin
    own = dimensions_of(data)
    if data.known_by != "rows":
        return np.full(len(own.sizes), np.nan)
    products = _spoken_along(last, own.output_vectors) * fitted_along(data, own.output_vectors)
    return np.asarray(data.weights @ products / own.sizes**2)


def _ends_of_ties(sizes: Floats) -> Ints:
    """For each dimension, the last of its size. Which of those comes first is arbitrary."""
    return np.searchsorted(-sizes, -sizes * (1 - _TIED), side="right") - 1


def _naming_vectors(last: Run, shares: Floats) -> tuple[Floats, np.ndarray]:
    """A direction in the outputs for each dimension, and whether it is the language's own."""
    vectors = dimensions_of(last.data.origin).output_vectors.copy()
    own = np.flatnonzero(shares >= _TRACE)
    basis, core = output_factors(last)
    vectors[:, own] = basis @ np.linalg.svd(core, full_matrices=False)[0][:, own]
    # As for modes, the largest feature is positive, so that the ends do not swap by chance.
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(shares))]
    return vectors * np.sign(largest), shares >= _TRACE


def _ends(last: Run, vectors: Floats, own: np.ndarray, count: int) -> dict[str, list[list[str]]]:
    data = last.data.origin
    sides = {"items": (vectors[:0], data.item_names), "features": (vectors, data.output_names)}
    if data.known_by == "rows":
        # Each item's place along the dimension, whatever its frequency.
        loadings = fitted_along(data, vectors)
        loadings[:, own] = _spoken_along(last, vectors[:, own])
        # A silent item lies on either side by chance.
        loadings[np.abs(loadings) < _TRACE * np.abs(loadings).max(axis=0)] = 0
        sides["items"] = loadings, data.item_names
    if not data.has_features:
        sides["features"] = vectors, ()
    columns = {}
    for side, (loadings, labels) in sides.items():
        stretches = [slice(number, number + 1) for number in range(len(own))]
        ends = names_at_ends(loadings, labels, stretches, count)
        columns[side], columns[f"opposite_{side}"] = map(list, zip(*ends, strict=True))
    return columns


def _spoken_along(run: Run, vectors: Floats) -> Floats:
    if not isinstance(run, LinearRun):
        return run.outputs() @ vectors
    left, right = run.factors()
    return run.data.origin.project(right.T @ (left.T @ vectors))
