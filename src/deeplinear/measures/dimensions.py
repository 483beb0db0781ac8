"""The dimensions of the data, and how much of each a learner has: the measure of what survives."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deeplinear.arrays import Bools, Floats, Ints, product_singular_values
from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.dimensions import dimensions_of, fitted_along, shares_of_strengths
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.errors import whole_number
from deeplinear.measures.ages import require_run
from deeplinear.measures.stages import crossing_times, first_generation, names_at_ends
from deeplinear.parallel import run_many
from deeplinear.progress import tracked

if TYPE_CHECKING:
    import xarray as xr

#: A dimension survives if the last generation has this share of it.
SURVIVES = 0.5
#: The name of a first dimension along which all items lie on one side.
SHARED = "what all items share"

# Horn's parallel analysis takes as many shuffles as fit in so many multiplications, within bounds.
_SHUFFLING, _FEWEST_SHUFFLES, _MOST_SHUFFLES, _LARGEST_SHUFFLE = 1e10, 19, 200, 1e11
_CHANCE, _PARTS = 0.05, 4


def dimension_names(data: Dataset, names: int = 3) -> pd.DataFrame:
    """What the data's dimensions are. These numbers and names are used for every learner.

    Args:
        data: Any dataset with modes.
        names: How many items and features to list at each end of a dimension.

    Returns:
        Columns `dimension` (from 1), `name`, `size`, and the lists `items`, `opposite_items`,
        `features` and `opposite_features`. Tied dimensions have no directions of their own, so they
        list what lies most within their group. Where only the spectrum is known, a row stands for
        `multiplicity` tied dimensions and has the number of the first; elsewhere that is 1.
    """
    own, names = dimensions_of(data), whole_number("names", names, minimum=0)
    counts = np.array(data.spectrum.multiplicities, dtype=object)
    counts = counts if own.modes is None else counts[own.modes]
    numbers = np.cumsum(counts) - counts + 1
    kind = int if counts.sum() < 2**63 else object
    sides = {"items": (np.empty(0), ()), "features": (own.output_vectors, data.output_names)}
    if data.known_by == "rows":
        # Each item's place along the dimension, whatever its frequency.
        sides["items"] = fitted_along(data, own.output_vectors), data.item_names
    if not data.has_features or data.known_by == "spectrum":
        sides["features"] = np.empty(0), ()
    ends = {key: names_at_ends(*side, own.groups, max(names, 2)) for key, side in sides.items()}

    rows = []
    for number, group in enumerate(own.groups):
        first, last = numbers[group.start], numbers[group.stop - 1] + counts[group.stop - 1] - 1
        name = _name(*ends["items" if data.known_by == "rows" else "features"][number], first, last)
        if number == 0 and first == last and is_shared(sides["items"][0]):
            name = SHARED
        lists = {
            prefix + side: end[:names]
            for side in sides
            for prefix, end in zip(("", "opposite_"), ends[side][number], strict=True)
        }
        rows += [{"name": name, **lists}] * (group.stop - group.start)
    table = pd.DataFrame(rows).assign(multiplicity=counts.astype(kind))
    table.insert(0, "dimension", numbers.astype(kind))
    table.insert(2, "size", own.sizes)
    return table


def _name(one_end: list[str], other_end: list[str], first: int, last: int) -> str:
    one, other = ", ".join(one_end[:2]), ", ".join(other_end[:2])
    if first < last:
        span = "–".join(str(end) if end < 10**9 else f"{end:.3g}" for end in (first, last))
        return f"tied in {span}" + f", among {one} and others" * bool(one)
    if one and other:
        return f"{one} against {other}"
    return f"{one or other} against the rest" if one or other else ""


def is_shared(places: Floats) -> bool:
    """Whether the items lie about equally far out on one side of the first dimension."""
    if len(places) < 2:
        return False
    along = places[:, 0] / places[np.abs(places[:, 0]).argmax(), 0]
    return bool(along.min() > -0.01 and along.mean() ** 2 >= _EVEN * np.mean(along**2))


# A shared dimension's squared cosine with equal loadings is at least this.
_EVEN = 0.7


@per_dataset
def above_noise(data: Dataset) -> int | None:
    """How many dimensions are larger than those of a shuffled table (Horn's parallel analysis).

    Each feature is shuffled among the items, 200 times, or as few as 19 in a large table. The
    dimensions count up to the first that fails a 5% test. One that all items share always counts.

    Returns:
        The count; None without items and features to shuffle, or if there are too many.
    """
    # A table in named blocks of inputs was designed, and holds no noise.
    if data.known_by != "rows" or not data.has_features or data.sparse or data.input_blocks:
        return None
    own, met = dimensions_of(data), data.weights > 0
    short, long = sorted((len(own.roots), len(data.output_names)))
    work = short**2 * (long + 2 * short) + met.sum() * long * (200 + short * (not data.one_hot))
    if work > _LARGEST_SHUFFLE:
        return None
    count = int(np.clip(_SHUFFLING / work, _FEWEST_SHUFFLES, _MOST_SHUFFLES))
    # Sorting changes no shuffle's chances, and frees the answer from the order of the rows.
    table, weights = np.sort(data.targets[met], axis=0).T / own.sizes[0], data.weights[met]
    basis = None
    if not data.one_hot:
        basis = (
            data.project(data.eigenbasis.leave(np.diag(1 / own.roots)).T)[met] * weights[:, None]
        )

    def shuffled(seed: int, times: int) -> Floats:
        rng, fit, squares = np.random.default_rng(seed), table.copy(), []
        for _ in range(times):
            rng.permuted(fit, axis=1, out=fit)
            cross = fit * np.sqrt(weights) if basis is None else fit @ basis
            gram = cross.T @ cross if len(cross) > cross.shape[1] else cross @ cross.T
            squares.append(np.linalg.eigvalsh(gram)[::-1][: len(own.sizes)])
        return np.array(squares)

    parts = [len(range(seed, count, _PARTS)) for seed in range(_PARTS)]
    slow = work * count > _SHUFFLING / 5
    squares = np.vstack(
        run_many("Shuffling the table", shuffled, range(_PARTS), parts, together=slow)
    )
    by_chance = np.sort(squares, axis=0)[math.ceil((1 - _CHANCE) * (count + 1) - 1e-9) - 1]
    passes = (own.sizes / own.sizes[0]) ** 2 > by_chance + 1e-12
    passes[0] |= is_shared(fitted_along(data, own.output_vectors[:, :1]))
    return int(np.logical_and.accumulate(passes).sum())


def dimensions(result: Run | Chain, *, names: int = 3) -> pd.DataFrame:
    """The fate of each dimension of the data.

    With item weights w and the best linear fit Y to the targets, the dimensions are the terms of
    the SVD Y·diag(√w) = Σ c_k·p_k·q_kᵀ. A learner with the outputs Ŷ has the share
    p_kᵀ·Ŷ·diag(√w)·q_k/c_k of dimension k, averaged within a tied group. On aligned data that is a
    mode's strength over its asymptote. A dimension survives if its last share is at least a half.
    For a learner that is not linear, that part must also be three times its outputs' noise.

    Args:
        result: Any run or chain. In a population, the first learner of each generation counts.
        names: How many items and features to list at each end of a dimension.

    Returns:
        Columns `dimension`, `name`, `size` (c), `first` and `last` (shares), `fate` ("survives",
        "lost" or "never learned"), `lost_in` (the generation from which it stays below a half),
        `multiplicity`, and the lists `items`, `features`, `opposite_items` and `opposite_features`.
        `retained` is the same as `last`. `attrs["surviving"]` counts the survivors.

    Examples:
        >>> import numpy as np
        >>> import deeplinear as dl
        >>> table = dl.read_table("examples/living_things.csv")
        >>> data = dl.Dataset(targets=table.targets, weights=1 / np.arange(1, 17))
        >>> chain = dl.iterate(data, dl.Network(hidden=32, pi0=1e-6), epochs=1200, rate=0.05)
        >>> dl.dimensions(chain).attrs["surviving"]
        4
    """
    chain = Chain.of(result)
    _, numbers, shares = share_history(chain)
    held = np.array([held_dimensions(run, row) for run, row in zip(chain, shares, strict=True)])
    table = dimension_names(chain.data, names)
    fate = np.select([held[-1], held.any(axis=0)], ["survives", "lost"], "never learned")
    lost_in = np.where(fate == "lost", numbers[-1] + 1 - held[::-1].argmax(axis=0), np.nan)
    fates = {"first": shares[0], "last": shares[-1], "fate": fate, "lost_in": lost_in}
    table = pd.concat([table.iloc[:, :3], pd.DataFrame(fates), table.iloc[:, 3:]], axis=1)
    table["retained"] = table["last"]
    surviving = sum(map(int, table["multiplicity"][held[-1]]))
    table.attrs = {"surviving": surviving, "first_generation": int(numbers[0])}
    return table


def held_dimensions(run: Run, shares: Floats) -> Bools:
    """Of which dimensions `run`, whose `shares` these are, has half.

    A learner that is not linear has stray outputs, which put a little along any direction. Its
    part of a dimension must exceed that too.
    """
    data, held = run.data.origin, shares >= SURVIVES
    if isinstance(run, LinearRun) or data.known_by != "rows":
        return held
    parts, outputs = shares * dimensions_of(data).sizes, run.outputs()
    stray = np.einsum("i,ij,ij->", data.weights, outputs, outputs) - parts @ parts
    return np.asarray(held & (parts**2 > 9 * stray / outputs.size))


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
    chain = Chain.of(result)
    data, own = chain.data, dimensions_of(chain.data)
    # Strengths are kept as a run trains and in its file, but a tied group's are not its shares.
    by_strengths = own.modes is not None and len(data.spectrum.groups) == len(own.sizes)
    if isinstance(result, Chain):
        numbers = np.arange(len(chain)) + first_generation(chain)
        if by_strengths:
            return "generation", numbers, shares_of_strengths(data, chain.final_strengths)
        return "generation", numbers, np.array([run.shares() for run in chain])
    if by_strengths:
        return "epoch", np.array(result.epochs), shares_of_strengths(data, result.history[0])
    shares = [result.shares(epoch) for epoch in tracked("Measuring dimensions", result.epochs)]
    return "epoch", np.array(result.epochs), np.array(shares)


def dimension_stages(run: Run) -> pd.DataFrame:
    """When each dimension was learned in `run`.

    Args:
        run: One learner's run, such as the result of `learn`, or `chain[0]`.

    Returns:
        Columns `dimension`, `name`, `size`, `final` (share), `half_time` and `half_epoch`, and
        `multiplicity`. The times are interpolated between recorded epochs, and missing where the
        share never reached a half.
    """
    require_run(run, "Stages", rows=False)
    shares, table = share_history(run)[2], dimension_names(run.data.origin, 0)
    times = crossing_times(run.times, shares, SURVIVES)
    return table[["dimension", "name", "size"]].assign(
        final=shares[-1],
        half_time=times,
        half_epoch=times / run.schedule.rate,
        multiplicity=table["multiplicity"],
    )


def shares_by_rank(run: Run) -> Floats:
    """The singular values of the run's own weighted outputs, over the data's sizes in turn.

    They count what a language holds, whether or not the data have it: noise, or a blend.
    """
    data = run.data.origin
    own = dimensions_of(data)
    if data.known_by == "spectrum" or (run.method == "theory" and run.data.keeps_modes):
        # The map lies exactly along the modes, so there is nothing to decompose.
        values = -np.sort(-run.final_strengths * np.sqrt(data.spectrum.input_variances))
    elif isinstance(run, LinearRun):
        left, right = run.factors()
        values = product_singular_values(left, data.eigenbasis.enter(right) * own.roots)
    else:
        values = np.asarray(
            np.linalg.svd(run.outputs().T * np.sqrt(data.weights), compute_uv=False), float
        )
    values = values[: len(own.sizes)]
    return np.asarray(np.pad(values, (0, len(own.sizes) - len(values))) / own.sizes)
