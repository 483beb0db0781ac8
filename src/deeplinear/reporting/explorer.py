"""Everything that the page's explorer needs, as JSON."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.labels import told_apart
from deeplinear.core.run import Chain, Run
from deeplinear.lexicon.codes import PositionCode
from deeplinear.lexicon.lexicons import coding_of, decode, has_words
from deeplinear.measures.dimensions import SURVIVES
from deeplinear.measures.item_fates import belief_levels
from deeplinear.measures.stages import first_generation
from deeplinear.reporting.frames import LEADING_MODES, Block, collect
from deeplinear.reporting.terms import Terms, packed, quantised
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
    data, runs, first = result.data.origin, Chain.of(result), first_generation(result)
    largest = Block.largest(data)
    table = Dataset(targets=data.target_block(largest.rows, largest.columns))
    tolerance = illusion_tolerance(table, None)
    terms = Terms(_NEGLIGIBLE * 10 * tolerance)
    block, generations = collect(runs, largest, terms, all_epochs)
    if block is not largest:
        table = Dataset(targets=data.target_block(block.rows, block.columns))
    own, targets = dimensions_of(data), table.targets
    vectors = own.output_vectors[block.columns, :LEADING_MODES]
    loadings, strengths = targets @ vectors, own.sizes[:LEADING_MODES]
    integers, units = quantised(targets.T)
    sizes = np.abs(targets[np.abs(targets) > tolerance])
    decimals = max(2 - math.floor(math.log10(tolerance)), 0)
    # The bound on the error is rounded up to one significant digit.
    power = math.floor(math.log10(bound := max(terms.error, 1e-7 * tolerance)))
    error = float(f"{math.ceil(bound / 10.0**power)}e{power}")
    words = decode(data).words if has_words(data) else None
    payload = {
        **terms.payload(),
        "generations": [one | {"number": one["index"] + first} for one in generations],
        "items": told_apart([data.item_names[row] for row in block.rows]),
        "features": told_apart([data.output_names[column] for column in block.columns]),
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
        "beliefLevels": [packed(level, "<f8") for level in belief_levels(table)],
        "decimals": min(decimals, 100),
        "error": error,
        "startingWords": words and [words[row] for row in block.rows],
        "byPosition": has_words(data) and isinstance(coding_of(data).code, PositionCode),
    }
    limits = [
        f"Outputs are rebuilt from compressed factors. Each is within {error:g} of the library's "
        f"value, before it is rounded to {counted(decimals, 'decimal')}.",
        *_omissions(runs, block, [len(one["epochs"]) for one in generations], all_epochs),
    ]
    return render("explorer.html", __package__, explorer=payload, limits=limits)


def _omissions(runs: Chain, block: Block, frames: list[int], all_epochs: bool) -> Iterator[str]:
    """What the page leaves out, given the number of `frames` of each generation that it has."""
    wholes = {"items": runs.data.item_names, "features": runs.data.output_names}
    for (noun, names), count in zip(wholes.items(), block.shape, strict=True):
        if count < len(names):
            yield f"The explorer holds the {count:,} most prominent of the {len(names):,} {noun}."
    if len(frames) < len(runs):
        yield f"The slider stops at {len(frames):,} of the {len(runs):,} generations."
    if (bare := sum(count <= 2 for count in frames)) and len(runs.schedule.records) > 2:
        yield f"For {counted(bare, 'learner')} it holds only the start and end of training."
        if not all_epochs:
            yield "For the epochs between, run deeplinear report with --all-epochs."
    if len(runs.populations[0]) > 1:
        yield "It follows the first learner of each generation."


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
    levels = block.data.categories
    counts = {level: len(set(labels)) for level, labels in levels.items()}
    if not (fitting := [level for level in levels if 1 < counts[level] <= _MOST_CATEGORIES]):
        return None
    level = max(fitting, key=counts.__getitem__)
    labels = [levels[level][row] for row in block.rows]
    names = list(dict.fromkeys(labels))
    return {"level": level, "names": names, "of": [names.index(label) for label in labels]}
