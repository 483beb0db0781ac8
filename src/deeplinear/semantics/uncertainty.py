"""How far λ, learning times and typicality depend on which features or raters were sampled."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from deeplinear import theory
from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import Named, ranked
from deeplinear.errors import InputError, invalid, whole_number
from deeplinear.io.tables.long import Raters as Raters
from deeplinear.io.tables.long import read_raters as read_raters  # For the stub.
from deeplinear.learners.defaults import default_pi0
from deeplinear.machine import require_memory
from deeplinear.progress import tracked
from deeplinear.semantics.coherence import leading_modes
from deeplinear.semantics.prototypes import contrast_of, item_vectors, members_of, typicality_scores

_MOST_SAMPLES = 100_000
# A sample's own modes come in another order, so some more are found than are matched.
_SPARE_MODES = 5
# A mode of lower stability mixes with others, and no interval that was tried covers its truth.
_STABLE = 0.85
# Nor does any with fewer features or raters than this.
_FEWEST = 8


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Estimates with 95% intervals, from `_low` to `_high` or `low` to `high`, or else NaN.

    Attributes:
        over: What was resampled: "features" or "raters".
        samples: How many times.
        modes: A row for each `mode` or tied group, with `lambda`, `half_time` (u; missing for
            misaligned data) and `stability`: the mean squared overlap with its match in a sample.
            Well below 1, the mode mixes with its neighbours and should not be read alone.
        items: A row for each `mode` and `item`, with its `typicality` as in `mode_typicality`.
        category: A row for each `item`, with `member` and its `typicality` as in `typicality`;
            None if no category was named.
    """

    over: str
    samples: int
    modes: pd.DataFrame = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    category: pd.DataFrame | None = field(repr=False)
    notes: tuple[str, ...] = ()


def bootstrap(
    source: Dataset | Raters,
    samples: int = 200,
    *,
    modes: int = 10,
    category: Named | None = None,
    against: Named | None = None,
    members: Named | None = None,
    depth: int = 2,
    pi0: float | None = None,
    seed: int = 0,
) -> Uncertainty:
    """Intervals for λ, learning times and typicality, by resampling features or raters.

    Each sample's modes are matched one to one with the table's, so that the sum of their squared
    overlaps is largest, and are turned to the same sign. So modes that swap places in a sample are
    still told apart. Sampling inflates singular values, so an interval reaches as far again the
    other way as the samples lie from the table. Modes with a `stability` below 0.85 get none.

    Args:
        source: A table, to resample its features; or the result of `read_raters`.
        samples: How many samples.
        modes: How many of the strongest modes; a tied group is taken whole.
        category: Also give the typicality of this category, as in `typicality`.
        against: Its contrast set.
        members: Items or labels that set each mode's sign, as in `mode_typicality`.
        depth: The depth of the network whose learning times are given.
        pi0: Its starting strength; by default that of `learn`.
        seed: The seed of the samples.

    Returns:
        The estimates and their intervals.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things.csv")
        >>> first = dl.semantics.bootstrap(data, 100, modes=2).modes.iloc[0]
        >>> bool(first["lambda_low"] < first["lambda"] < first["lambda_high"])
        True
    """
    data = source.data if isinstance(source, Raters) else source
    if not isinstance(data, Dataset):
        raise invalid("source", "a Dataset, or the result of read_raters", type(source).__name__)
    data.require_rows("The bootstrap")
    data.require_features("The bootstrap")
    if whole_number("samples", samples, minimum=20) > _MOST_SAMPLES:
        raise invalid("samples", f"at most {_MOST_SAMPLES:,}", samples)
    if category is None and against is not None:
        raise InputError(
            "A contrast set needs a category. Give `category`, or leave out `against`."
        )
    spectrum, count = data.spectrum, len(data.item_names)
    groups = [group for group in spectrum.groups if group.start < whole_number("modes", modes)]
    require_memory(3 * samples * count * (len(groups) + 1), "The bootstrap", "Use fewer `samples`.")
    depth = whole_number("depth", depth)
    start = default_pi0(spectrum, depth) if pi0 is None else pi0
    contrast = None if category is None else contrast_of(data, category, against)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    raters = source if isinstance(source, Raters) else None
    over, units = ("raters", len(raters.names)) if raters else ("features", len(data.output_names))

    def draw() -> Floats:
        counts = rng.multinomial(units, np.full(units, 1 / units)).astype(float)
        # A column times √n has the same products between items as n copies of it.
        return raters.table(counts) if raters else data.targets * np.sqrt(counts)

    # The table itself comes first, and gives the estimates.
    found, typical = [], []
    for number in tracked("Resampling", range(samples + 1), "Use fewer `samples`."):
        table = draw() if number else data.targets
        found.append(_matched_modes(data, table, groups))
        if contrast is not None:
            typical.append(typicality_scores(table, contrast))
    values, variances, overlaps, loadings = map(np.array, zip(*found, strict=True))

    labels, notes = [spectrum.label(group) for group in groups], []
    if units < _FEWEST:
        notes.append(
            f"With fewer than {_FEWEST} {over}, no interval can be trusted, so none is given."
        )
    elif raters and raters.amounts is None:
        notes.append(
            "Without `value` a feature counts once, whoever lists it. More raters would then list "
            "more features, so no interval is given, and only the stability."
        )
    stability = overlaps[1:].mean(axis=0)
    trusted = np.where((stability >= _STABLE) & (not notes), 1.0, np.nan)
    low, high = np.exp(_interval(np.log(np.maximum(values, 1e-6 * values[0])), units) * trusted)
    by_mode = {"lambda": values[0], "lambda_low": low, "lambda_high": high}
    timed = {"half_time": values[0], "half_time_low": high, "half_time_high": low}
    for name, strengths in timed.items():
        known = ~np.isnan(strengths) & spectrum.aligned
        by_mode[name] = np.full(len(groups), np.nan)
        by_mode[name][known] = theory.half_time(strengths[known], variances[0, known], start, depth)
    if members is not None:
        sums = loadings[0][:, members_of(data, members)].sum(axis=1)
        loadings *= np.where(sums < -1e-9, -1, 1)[:, None]
    items = [
        _by_item(data, loadings[0, n], _interval(loadings[:, n], units) * trusted[n], mode=label)
        for n, label in enumerate(labels)
    ]
    of_category = None
    if contrast is not None:
        spread = _interval(np.array(typical), units) * (np.nan if notes else 1.0)
        of_category = _by_item(data, typical[0], spread, member=contrast > 0)
    by_modes = pd.DataFrame({"mode": labels, **by_mode, "stability": stability})
    return Uncertainty(
        over, samples, by_modes, pd.concat(items, ignore_index=True), of_category, tuple(notes)
    )


def _matched_modes(
    data: Dataset, table: Floats, groups: list[slice]
) -> tuple[Floats, Floats, Floats, Floats]:
    """For each group: the λ, δ, squared overlap and item loadings of its match in `table`."""
    from scipy.optimize import linear_sum_assignment

    basis, wanted = data.eigenbasis, groups[-1].stop
    own = basis.enter(data.spectrum.input_vectors[:, :wanted].T)
    cross = data.with_targets(table).moments.cross
    values = np.zeros(wanted + _SPARE_MODES)
    vectors = np.zeros((own.shape[1], len(values)))
    if cross.any():
        _, sizes, directions = leading_modes(cross, min(len(values), *cross.shape))
        values[: len(sizes)], vectors[:, : len(sizes)] = sizes, directions
    overlaps = (own @ vectors) ** 2
    for group in groups:
        overlaps[group] = overlaps[group].sum(axis=0)
    matches: Ints = linear_sum_assignment(overlaps, maximize=True)[1]
    rows = []
    for group in groups:
        chosen = matches[group]
        loadings = data.project(basis.leave(vectors[:, chosen].T).T)
        if not data.one_hot and loadings.any():
            loadings = np.linalg.svd(loadings, full_matrices=False)[0]
        along = np.linalg.norm(loadings, axis=1)
        if len(chosen) == 1:
            along = loadings[:, 0] * np.sign(loadings[:, 0] @ item_vectors(data, group)[:, 0])
        lengths = max(np.sum(vectors[:, chosen] ** 2), 1.0)
        variance = np.sum(basis.variances @ vectors[:, chosen] ** 2) / lengths
        rows.append((values[chosen].mean(), variance, overlaps[group.start, chosen].mean(), along))
    strengths, variances, shares, items = map(np.array, zip(*rows, strict=True))
    return strengths, variances, shares, items


def _interval(values: Floats, units: int) -> Floats:
    """Around `values[0]`, from the samples that follow it. It also covers their bias, taken off."""
    from scipy.special import stdtrit

    samples = np.where(np.isnan(values[1:]), values[0], values[1:])
    free, bias = max(units - 1, 1), samples.mean(axis=0) - values[0]
    reach = stdtrit(free, 0.975) * samples.std(axis=0) * np.sqrt(units / free)
    return np.asarray(values[0] - [np.maximum(bias, 0) + reach, np.minimum(bias, 0) - reach])


def _by_item(data: Dataset, values: Floats, ends: Floats, **columns: object) -> pd.DataFrame:
    table = pd.DataFrame(
        {"item": data.item_names, **columns, "typicality": values, "low": ends[0], "high": ends[1]}
    )
    return table.iloc[ranked(values, data.item_names)].reset_index(drop=True)
