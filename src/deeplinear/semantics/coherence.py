"""Categories: how coherent each is, which level is basic, and whether planted ones are found."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import as_list, ranked
from deeplinear.core.run import Run
from deeplinear.core.spectrum import TIE
from deeplinear.datasets.making import planted
from deeplinear.errors import NotApplicableError, invalid, whole_number
from deeplinear.measures.ages import require_run
from deeplinear.progress import tracked
from deeplinear.semantics.prototypes import alignments, known_table, nearest_modes, unit_contrast
from deeplinear.semantics.timing import times_to_learn
from deeplinear.theory.structure import block_recovery


def categories(source: Dataset | Run) -> pd.DataFrame:
    """Each labelled category against all other items. A blank label is no category.

    The columns are:

    - `level`, `category`, `size`.
    - `strength`: ‖Yc‖/P for its unit contrast c; λ if that is a mode.
    - `coherence`: An estimate of C = s²/(σ²√(items × features)), where s is the singular value of
      the members' departure from the other items, and σ² the others' variance.
    - `mode`, `alignment`: The mode or tied group that holds most of c, and how much.
    - `half_time` (u), `half_epoch`: When the outputs' contrast is half grown along its end.
    - `typical`: Up to three members, the most typical first.

    Args:
        source: A run on data with category labels, or such data, for the default learner.

    Returns:
        A row for each category, by level and then from the strongest.

    Examples:
        >>> import deeplinear as dl
        >>> dl.semantics.categories(dl.datasets.toy())[["category", "mode"]].values.tolist()
        [['animal', '2'], ['plant', '2']]
    """
    run = _labelled_run(source)
    data = run.data.origin
    table, names = data.targets, np.array(data.item_names, dtype=object)
    found = [
        (level, label, members)
        for level in _level_order(data)
        for label in sorted(set(data.categories[level]) - {""})
        if len(members := np.flatnonzero(np.array(data.categories[level]) == label)) < len(table)
    ]
    if not found:
        raise NotApplicableError("No label sets some items apart from others. Check `categories`.")
    contrasts = np.array([unit_contrast(len(table), members) for *_, members in found])
    directions, centred = contrasts @ table, table - table.mean(axis=0)

    def of_outputs(final: Floats) -> Callable[[Floats], Floats]:
        ends = contrasts @ final
        return lambda outputs: np.sum(contrasts @ outputs * ends, axis=1)

    times = times_to_learn(run, lambda loadings, _: (contrasts @ loadings) ** 2, of_outputs)[0]
    total, (columns, labels, groups) = float(np.vdot(centred, centred)), zip(*found, strict=True)
    result = pd.DataFrame({"level": columns, "category": labels}).assign(
        size=list(map(len, groups)),
        strength=np.linalg.norm(directions, axis=1) / len(table),
        coherence=[_coherence(centred, total, g) if data.has_features else np.nan for g in groups],
        **nearest_modes(data, alignments(data, contrasts)),
        half_time=times,
        half_epoch=times / run.schedule.rate,
        typical=[
            names[rows][ranked(centred[rows] @ direction, names[rows])][:3].tolist()
            for rows, direction in zip(groups, directions, strict=True)
        ],
    )
    result = result.iloc[ranked(result["strength"].to_numpy(), result["category"])]
    places = result["level"].map(_level_order(data).index)
    return result.iloc[np.argsort(places.to_numpy(), kind="stable")].reset_index(drop=True)


def levels(source: Dataset | Run) -> pd.DataFrame:
    """Which level of the labels is basic: the one whose distinctions are strongest.

    Levels run from the fewest categories to the most, and end with the single items. Each holds
    the distinctions that it adds to those before it, so labels need not be nested.

    Args:
        source: A run on data with category labels, or such data, for the default learner.

    Returns:
        Columns `level`, `categories` (how many), `distinctions` (how many it adds), `strength`
        (the root mean square of ‖Yc‖/P over them: λ_l in an even tree), `half_time` (u),
        `half_epoch` and `basic`. Levels that tie for the lead are all basic.
    """
    run = _labelled_run(source)
    data, count = run.data.origin, len(run.data.origin.item_names)
    bases, rows = [np.full((1, count), count**-0.5)], []
    for level in _level_order(data):
        labels, known = np.array(data.categories[level]), np.vstack(bases)
        indicators = (np.unique(labels[labels != ""])[:, None] == labels).astype(float)
        _, sizes, vectors = np.linalg.svd(indicators - indicators @ known.T @ known, False)
        if added := int(np.sum(sizes > 1e-8)):
            bases.append(vectors[:added])
            rows.append((level, len(indicators), added))
    if rest := count - sum(map(len, bases)):
        rows.append(("single items" if "item" in data.categories else "item", count, rest))
    if not rows:
        raise NotApplicableError("One item has no levels to compare. Use a larger table.")

    def parts(table: Floats) -> list[Floats]:
        # The single items take what the labels leave, which saves an items × items basis.
        found = [basis.T @ (basis @ table) for basis in bases]
        return [*found[1:], table - sum(found)][: len(rows)]

    def of_modes(loadings: Floats, _: Floats) -> Floats:
        return np.array([np.sum(part**2, axis=0) for part in parts(loadings)])

    def of_outputs(final: Floats) -> Callable[[Floats], Floats]:
        ends = parts(final)
        return lambda outputs: np.array([np.vdot(outputs, end) for end in ends])

    result = pd.DataFrame(rows, columns=["level", "categories", "distinctions"])
    norms = np.array([np.linalg.norm(part) for part in parts(data.targets)])
    norms[norms <= 1e-12 * np.linalg.norm(data.targets)] = 0
    strengths = norms / np.sqrt(result["distinctions"].to_numpy()) / count
    times = times_to_learn(run, of_modes, of_outputs)[0]
    return result.assign(
        strength=strengths,
        half_time=times,
        half_epoch=times / run.schedule.rate,
        basic=(strengths > 0) & (strengths >= strengths.max() * (1 - TIE)),
    )


def _labelled_run(source: Dataset | Run) -> Run:
    run = require_run(learn(source) if isinstance(source, Dataset) else source, "Categories")
    if not run.data.origin.categories:
        raise NotApplicableError(
            f"{run.data.name!r} has no category labels. Name their columns with `categories` "
            "when you read the table."
        )
    return run


def _level_order(data: Dataset) -> list[str]:
    return sorted(data.categories, key=lambda level: (len(set(data.categories[level])), level))


def _coherence(centred: Floats, total: float, members: np.ndarray) -> float:
    """C from the table less its features' means, whose sum of squares is `total`."""
    (items, features), inside = centred.shape, centred[members]
    size, rest = len(members), len(centred) - len(members)
    mean = inside.mean(axis=0)
    # The other items' mean is −size/rest times the members'.
    scatter = total - np.vdot(inside, inside) - size**2 / rest * (mean @ mean)
    if rest < 2 or scatter <= 1e-12 * total:
        return np.nan
    noise = scatter / (rest - 1)
    # Noise alone would give the two means a squared distance, which is taken off.
    own = inside.var(axis=0, ddof=1).sum() if size > 1 else noise
    signal = size * ((items / rest) ** 2 * (mean @ mean) - own / size - noise / rest)
    return float(max(signal, 0.0) / (noise / features * np.sqrt(items * features)))


def recovery(source: Dataset | Run, *, epoch: int | None = None) -> pd.DataFrame:
    """The overlap of each planted category with the top modes of the centred and scaled table.

    Equally coherent blocks mix, so each is projected on the span of as many modes as there are
    blocks.

    Args:
        source: Data from `datasets.planted`, or a run on it, whose outputs stand for the table.
        epoch: The age of the run; its last by default.

    Returns:
        A row for each category. Columns `category`, `coherence` (C), the squared overlaps `items`
        and `features`, the `singular_value` (the mean of those modes'), and the formula's value
        of those three after `predicted_`. The formula is for large tables, away from C = 1.
    """
    data, table = known_table(source, epoch, "Recovery")
    if (facts := data.info.get("planted")) is None or not data.one_hot:
        raise NotApplicableError(
            "Recovery needs the true blocks in a table as `planted` makes it. For your own "
            "labels, `categories` gives each one's coherence and alignment."
        )
    if not facts["standardized"]:
        q = facts["q"]
        table = (table - q) / np.sqrt(table.shape[1] * q * (1 - q))
    blocks, labels = data.output_blocks, np.array(data.categories["category"])
    items, values, features = leading_modes(table, len(blocks))
    predicted = block_recovery(facts["coherence"], table.shape[0] / table.shape[1])
    return pd.DataFrame({"category": list(blocks), "coherence": facts["coherence"]}).assign(
        items=[_overlap(items[labels == label]) for label in blocks],
        features=[_overlap(features[columns]) for columns in blocks.values()],
        singular_value=values.mean(),
        predicted_items=float(predicted.items),
        predicted_features=float(predicted.features),
        predicted_singular_value=float(predicted.singular_value),
    )


def recovery_curve(
    coherences: Sequence[float] = (0.25, 0.5, 1, 1.5, 2, 3, 4),
    *,
    draws: int = 5,
    seed: int = 0,
    **table: Any,
) -> pd.DataFrame:
    """`recovery` against coherence, averaged over sampled tables.

    Args:
        coherences: The values of C.
        draws: Tables for each.
        seed: The seed of them all.
        **table: `items`, `features`, `size`, `width`, `q` and `categories` of `datasets.planted`.

    Returns:
        A row for each C, with the mean of each column of `recovery`, and the standard deviation
        of one draw's overlaps in `items_sd` and `features_sd`.
    """
    if not (values := as_list(coherences)):
        raise invalid("coherences", "one or more numbers", coherences)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    rows, draws = [], whole_number("draws", draws)
    for coherence in tracked("Sampling", values):
        seeds = tracked("Sampling", rng.integers(2**52, size=draws).tolist())
        tables = (planted(coherence=coherence, seed=own, **table) for own in seeds)
        drawn = pd.concat(map(recovery, tables)).drop(columns="category")
        spreads = drawn[["items", "features"]].std().add_suffix("_sd")
        rows.append({**drawn.mean(), "coherence": float(coherence), **spreads})
    return pd.DataFrame(rows)


def leading_modes(table: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The item vectors, singular values and feature vectors of a table's `count` top modes."""
    from scipy.linalg import eigh

    if table.shape[0] > table.shape[1]:
        return leading_modes(table.T, count)[::-1]
    squares, items = eigh(table @ table.T, subset_by_index=(len(table) - count, len(table) - 1))
    # A narrow network's outputs may have fewer modes.
    real = squares > 1e-13 * squares[-1]
    values, items = np.sqrt(squares[real])[::-1], items[:, real][:, ::-1]
    return items, values, table.T @ items / values


def _overlap(rows: Floats) -> float:
    return float(np.sum(rows.sum(axis=0) ** 2) / len(rows))
