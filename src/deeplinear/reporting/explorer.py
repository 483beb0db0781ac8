"""Everything that the page's explorer needs, as JSON."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.run import Chain, Run
from deeplinear.lexicon.codes import PositionCode
from deeplinear.lexicon.lexicons import coding_of, decode, has_words
from deeplinear.measures.dimensions import SURVIVES
from deeplinear.measures.item_fates import belief_levels
from deeplinear.measures.stages import first_generation
from deeplinear.reporting.frames import LEADING_MODES, Block, Frames, collect
from deeplinear.reporting.terms import packed, quantised
from deeplinear.results.page import render
from deeplinear.results.wording import counted
from deeplinear.semantics.illusory import illusion_tolerance

# Terms are left out while they change no value by more than this share of a typical target.
_NEGLIGIBLE = 1e-4
# A table with more rows or columns than this is sorted by the modes.
_OWN_ORDER = 40
_MOST_CATEGORIES = 8
# A smaller share of an axis is hard to see.
_VISIBLE_CHANGE = 0.02


def explorer_html(result: Run | Chain, all_epochs: bool) -> str:
    """The explorer with its data, and sentences on how exact it is and what it leaves out."""
    data, runs = result.data.origin, Chain.of(result)
    block = Block.largest(data)
    targets = data.target_block(block.rows, block.columns)
    tolerance = illusion_tolerance(Dataset(targets=targets), None)
    frames = collect(runs, block, _NEGLIGIBLE * 10 * tolerance, all_epochs)
    if frames.block is not block:
        block = frames.block
        targets = data.target_block(block.rows, block.columns)
    own = dimensions_of(data)
    vectors = own.output_vectors[block.columns, :LEADING_MODES]
    loadings, strengths = targets @ vectors, own.sizes[:LEADING_MODES]
    levels = belief_levels(Dataset(targets=targets))
    integers, units = quantised(targets.T)
    sizes = np.abs(targets[np.abs(targets) > tolerance])
    decimals = max(2 - math.floor(math.log10(tolerance)), 0)
    error = _rounded_up(max(frames.terms.error, 1e-7 * tolerance))
    payload = {
        **frames.terms.payload(),
        "generations": [
            {**generation, "number": generation["index"] + first_generation(result)}
            for generation in frames.generations
        ],
        "items": _distinct([data.item_names[row] for row in block.rows]),
        "features": _distinct([data.output_names[column] for column in block.columns]),
        "itemOrder": _order(loadings),
        "featureOrder": _order(vectors * strengths),
        "targets": packed(integers, "<i2", sparse=True),
        "targetUnits": packed(units, "<f8"),
        "modeVectors": packed(vectors.T, "<f4"),
        "axes": _first_axes(loadings, runs),
        "categories": _categories(block),
        "colorLimit": float(f"{np.quantile(sizes, 0.98):.2g}"),
        "tolerance": tolerance,
        "hasFeatures": data.has_features,
        "beliefLevels": [packed(level, "<f8") for level in levels],
        "decimals": min(decimals, 100),
        "error": error,
        "startingWords": None,
        "byPosition": has_words(data) and isinstance(coding_of(data).code, PositionCode),
    }
    if has_words(data):
        words = decode(data).words
        payload["startingWords"] = [words[row] for row in block.rows]
    exactness = (
        f"Outputs are rebuilt from compressed factors. Each is within {error:g} of the library's "
        f"value, before it is rounded to {counted(decimals, 'decimal')}."
    )
    limits = [exactness, *_omissions(result, frames, all_epochs)]
    return render("explorer.html", __package__, explorer=payload, limits=limits)


def _omissions(result: Run | Chain, frames: Frames, all_epochs: bool) -> list[str]:
    data, said = frames.block.data, []
    wholes = {"items": data.item_names, "features": data.output_names}
    for (noun, names), count in zip(wholes.items(), frames.block.shape, strict=True):
        if count < len(names):
            said.append(
                f"The explorer holds the {count:,} most prominent of the {len(names):,} {noun}."
            )
    if len(frames.generations) < len(Chain.of(result)):
        shown, count = len(frames.generations), len(Chain.of(result))
        said.append(f"The slider stops at {shown:,} of the {count:,} generations.")
    bare = sum(len(generation["epochs"]) <= 2 for generation in frames.generations)
    if bare and len(result.schedule.records) > 2:
        said.append(f"For {counted(bare, 'learner')} it holds only the start and end of training.")
        if not all_epochs:
            said.append("For the epochs between, run deeplinear report with --all-epochs.")
    if isinstance(result, Chain) and len(result.populations[0]) > 1:
        said.append("It follows the first learner of each generation.")
    return said


def _rounded_up(bound: float) -> float:
    """To one significant digit."""
    exponent = math.floor(math.log10(bound))
    return float(f"{math.ceil(bound / 10.0**exponent)}e{exponent}")


def _distinct(names: Sequence[str]) -> list[str]:
    """Repeated names get their number, so that each can be chosen."""
    seen: dict[str, int] = {}
    labels = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        labels.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return labels


def _order(loadings: Floats) -> list[int]:
    """Rows grouped by the end of the mode that they lie nearest, so that blocks show."""
    if len(loadings) <= _OWN_ORDER:
        return list(range(len(loadings)))
    if loadings.shape[1] > 1 and _shared_by_all(loadings[:, 0]):
        loadings = loadings[:, 1:]
    modes = np.abs(loadings).argmax(axis=1)
    along = loadings[np.arange(len(modes)), modes]
    return list(np.lexsort((-np.abs(along), along < 0, modes)).tolist())


def _first_axes(loadings: Floats, runs: Sequence[Run]) -> list[int]:
    """The map's first two dimensions: the largest contrast, and the one that changes most."""
    count = loadings.shape[1]
    across = int(count > 2 and _shared_by_all(loadings[:, 0]))
    changes = np.abs(runs[-1].shares() - runs[0].shares())[:count]
    # One that the last generation has lost would leave the map that opens flat.
    changes[(changes < _VISIBLE_CHANGE) | (runs[-1].shares()[:count] < SURVIVES)] = 0
    changes[: across + 1] = 0
    return [across, int(changes.argmax()) if changes.any() else min(across + 1, count - 1)]


def _shared_by_all(loadings: Floats) -> bool:
    """Whether a mode is mostly a mean, which sets no rows apart."""
    return bool(abs(loadings.mean()) > loadings.std())


def _categories(block: Block) -> dict[str, Any] | None:
    """The finest level of the items' labels that has few enough for a colour each."""
    levels = [
        (len(set(labels)), level)
        for level, labels in block.data.categories.items()
        if 1 < len(set(labels)) <= _MOST_CATEGORIES
    ]
    if not levels:
        return None
    level = max(levels, key=lambda entry: entry[0])[1]
    labels = [block.data.categories[level][row] for row in block.rows]
    names = list(dict.fromkeys(labels))
    return {"level": level, "names": names, "of": [names.index(label) for label in labels]}
