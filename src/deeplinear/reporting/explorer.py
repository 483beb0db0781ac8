"""The explorer's data: the items, features and moments that fit in a page, and their outputs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, cast

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.chains.run_files import RecordedOutputs, RecordedWeights
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of
from deeplinear.core.labels import told_apart
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.lexicon.codes import PositionCode, join
from deeplinear.lexicon.lexicons import coding_of, decode, has_words
from deeplinear.measures import ages
from deeplinear.measures.dimensions import SURVIVES
from deeplinear.measures.item_fates import belief_levels
from deeplinear.measures.stages import first_generation
from deeplinear.progress import progress_through, tracked
from deeplinear.reporting.terms import Table, Terms, packed, quantised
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
# How many of the strongest modes order the table and can be the axes of the items' map.
_LEADING_MODES = 12
_MOST_EPOCHS, _FEWEST_EPOCHS, _FEWEST_GENERATIONS = 101, 12, 12
_MOST_ITEMS, _MOST_CELLS, _MOST_FEATURES = 1000, 1_500_000, 6000
# Numbers in the terms' vectors and in a closed form's weights: about 7 MB and 3 MB of a page.
_MOST_NUMBERS, _MOST_WEIGHTS = 2_600_000, 560_000
_MOST_CLOSED_FRAMES, _MOST_FRAMES, _MOST_WORDS = 25_000, 1_100, 200_000
# Multiplications in factoring the frames, and in training again to reach them: seconds of each.
_FACTORING, _REPLAYING, _ONE_REPLAY = 2e9, 4e9, 2e10
_FEWEST_FEATURES = 50
# For each generation shown: its `index` in the chain, its `epochs`, the number of the frame at each
# (`frames`), and that of ŷ(∞) (`limit`). A lexicon's also has `words`, a list for each epoch, its
# `parentWords`, and which meanings were `taught`.
_Generations = list[dict[str, Any]]


@dataclass(frozen=True)
class Block:
    """Some rows and columns of a dataset's table."""

    data: Dataset
    rows: Ints
    columns: Ints

    @classmethod
    def largest(cls, data: Dataset, features: int = _MOST_FEATURES) -> "Block":
        """The whole table if it fits; else the items and features with most of the modes' power."""
        spectrum = data.spectrum
        rows = _largest(data.project(spectrum.input_vectors) * spectrum.asymptotes, _MOST_ITEMS)
        count = min(features, _MOST_CELLS // len(rows))
        return cls(data, rows, _largest(spectrum.output_vectors * spectrum.singular_values, count))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of items and of features."""
        return len(self.rows), len(self.columns)

    def of_map(self, left: Floats, right: Floats) -> Table:
        """This part of the outputs of `left` @ `right`, as two factors if they are thin."""
        hidden, readout = self.data.project(right.T)[self.rows], left[self.columns].T
        return hidden @ readout if 2 * len(right) > min(self.shape) else (hidden, readout)

    def outputs(self, run: Run, epoch: int | None = None) -> Table:
        """This part of a run's outputs. A linear run never writes out the rest."""
        if isinstance(run, LinearRun):
            return self.of_map(*run.factors(epoch))
        return run.outputs(epoch)[np.ix_(self.rows, self.columns)]

    def limit(self, run: Run) -> Table:
        """This part of ŷ(∞), from which illusions are measured."""
        if (factors := ages.final_factors(run)) is not None:
            return self.of_map(*factors)
        return ages.final_outputs(run)[np.ix_(self.rows, self.columns)]


def explorer_html(result: Run | Chain, all_epochs: bool) -> str:
    """The explorer with its data, and sentences on how exact it is and what it leaves out."""
    data, runs, first = result.data.origin, Chain.of(result), first_generation(result)
    largest = Block.largest(data)
    table = Dataset(targets=data.target_block(largest.rows, largest.columns))
    tolerance = illusion_tolerance(table, None)
    terms = Terms(_NEGLIGIBLE * 10 * tolerance)
    block, generations = _collect(runs, largest, terms, all_epochs)
    if block is not largest:
        table = Dataset(targets=data.target_block(block.rows, block.columns))
    own, targets = dimensions_of(data), table.targets
    vectors = own.output_vectors[block.columns, :_LEADING_MODES]
    loadings, strengths = targets @ vectors, own.sizes[:_LEADING_MODES]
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


def spread_generations(count: int, most: int) -> list[int]:
    """At most `most` generations: all the early ones, ever fewer later, and the last two."""
    return [*ages.early_first(count - 1, most - 1), count - 1] if count > 1 else [0]


def _shared_out(frames: int, generations: int) -> tuple[int, int]:
    """How many generations and epochs to show in about so many frames. Epochs give way first."""
    epochs = int(np.clip(frames // generations, _FEWEST_EPOCHS, _MOST_EPOCHS))
    return min(generations, max(frames // epochs, _FEWEST_GENERATIONS)), epochs


def _largest(loadings: Floats, count: int) -> Ints:
    """The `count` rows of largest norm, in their own order."""
    sizes = np.einsum("ij,ij->i", loadings, loadings)
    return np.sort(np.argsort(-sizes, kind="stable")[:count])


def _replay_cost(run: Run) -> float:
    """About how many multiplications it takes to train `run` again, to see its middle epochs."""
    recorded = isinstance(run, RecordedOutputs | RecordedWeights)
    if recorded or run.method in ("theory", "forecast", "riccati"):
        return 0.0
    data, settings = run.data.origin, run.settings
    rank = len(data.spectrum)
    width = sum(settings.get("hidden") or [rank if settings.get("depth") != 1 else 1])
    if isinstance(run, LinearRun) and run.schedule.batch_size is None:
        step = width * rank**2
        if not data.spectrum.aligned and (inputs := len(data.eigenbasis.variances)) > rank:
            # As in a lexicon, the weights then move in many more directions than the modes.
            step = width * min(inputs, 2 * width + rank) * min(len(data.output_names), width + rank)
    else:
        step = width * len(data.item_names) * (len(data.input_names) + len(data.output_names))
    return float(run.schedule.epochs * (step + 2000))


def _collect(
    runs: Sequence[Run], block: Block, terms: Terms, all_epochs: bool
) -> tuple[Block, _Generations]:
    """As many frames as fit in a page. A simulation's large table may lose features to them."""
    # The recorded epochs are best, since their weights may still be at hand.
    enough = len(runs[0].epochs) >= 2 * _FEWEST_EPOCHS and runs[0].epochs[0] == 0
    epochs = list(runs[0].epochs) if enough else ages.resolving_epochs(runs[0])
    closed = all(isinstance(run, TheoryRun) and run.data.keeps_modes for run in runs)
    if closed and not has_words(block.data):
        return block, _closed_form(runs, epochs, block, terms)
    cost = 0 if all_epochs else _replay_cost(runs[0])
    replays = max(int(_REPLAYING / cost), int(cost <= _ONE_REPLAY)) if cost else len(runs)
    block, generation_count, epoch_count = _fitted(runs, block, terms, replays)
    shown = spread_generations(len(runs), generation_count)
    epochs, generations = ages.spread(epochs, epoch_count), []
    advice = "Leave out `all_epochs`." * all_epochs
    # The generations whose middle epochs are shown take nearly all the time.
    frames = [len(epochs) if place < replays else 1 for place in range(len(shown))]
    with progress_through("Writing the page", list(accumulate(frames)), advice=advice) as marks:
        for place, (_, index) in enumerate(zip(marks, shown, strict=True)):
            # Where the estimate of the ranks was too low, the last generations get their ends.
            whole = place < replays and terms.size < _MOST_NUMBERS
            own = epochs if whole else [0, epochs[-1]] if epochs[0] == 0 else epochs[-1:]
            generations.append(_generation(runs, index, own, block, terms))
    return block, generations


def _closed_form(
    runs: Sequence[Run], epochs: list[int], block: Block, terms: Terms
) -> _Generations:
    spectrum = block.data.spectrum
    room = min(_MOST_WEIGHTS // len(spectrum), _MOST_CLOSED_FRAMES)
    generation_count, epoch_count = _shared_out(room, len(runs))
    shown = spread_generations(len(runs), generation_count)
    epochs = ages.spread(epochs, epoch_count)
    times, weights = runs[0].schedule.rate * np.array(epochs, dtype=float), []
    for run in (cast(TheoryRun, runs[index]) for index in shown):
        weights += [run.curves(times), run.data.spectrum.asymptotes]
    left = block.data.project(spectrum.input_vectors)[block.rows].T
    numbers = terms.add(left, spectrum.output_vectors[block.columns].T, np.vstack(weights))
    rows = np.reshape(numbers, (len(shown), -1)).tolist()
    return [
        {"index": index, "epochs": epochs, "frames": row[:-1], "limit": row[-1]}
        for index, row in zip(shown, rows, strict=True)
    ]


def _fitted(
    runs: Sequence[Run], block: Block, terms: Terms, replays: int
) -> tuple[Block, int, int]:
    """The block, and the numbers of generations and of epochs, that there is time and room for."""
    items, features = block.shape
    room = min(_MOST_FRAMES, int(_FACTORING / (items * features * min(block.shape))))
    if has_words(block.data):
        room = min(room, _MOST_WORDS // items)
    generation_count = _shared_out(room, len(runs))[0]
    epoch_count = _shared_out(room, int(np.clip(replays, 1, len(runs))))[1]

    # The ranks at the ends of a few generations tell how much room the frames will take.
    probes = [runs[index] for index in sorted({0, min(1, len(runs) - 1), len(runs) - 1})]
    ranks = [len(terms.factored(block.outputs(run))[0]) + 1 for run in probes]

    def numbers() -> int:
        widest = min(items, features)
        first, later = min(ranks[0], widest), min(max(ranks[1:], default=0), widest)
        inner = epoch_count * (first * (replays > 0) + later * (min(replays, generation_count) - 1))
        ends = 2 * (widest + first + later * generation_count)
        return (max(inner, 0) + ends) * (items + features)

    while numbers() > _MOST_NUMBERS:
        if epoch_count > _FEWEST_EPOCHS:
            epoch_count = max(epoch_count * 4 // 5, _FEWEST_EPOCHS)
        elif generation_count > _FEWEST_GENERATIONS:
            generation_count = max(generation_count * 4 // 5, _FEWEST_GENERATIONS)
        elif features > _FEWEST_FEATURES:
            features = features * 4 // 5
        else:
            break
    if features < block.shape[1]:
        block = Block.largest(block.data, features)
    return block, generation_count, epoch_count


def _generation(
    runs: Sequence[Run], index: int, epochs: list[int], block: Block, terms: Terms
) -> dict[str, Any]:
    run, data, frames, words = runs[index], block.data, [], []
    for epoch in tracked("Writing the page", epochs):
        frames.append(terms.add_table(table := block.outputs(run, epoch)))
        if has_words(data):
            if block.shape[1] < len(data.output_names):
                # A word is spelled by all the features, whether or not the page holds them.
                table = replace(block, columns=data.output_columns(None)).outputs(run, epoch)
            coding = coding_of(data)
            rows = table[0] @ table[1] if isinstance(table, tuple) else table
            words.append([join(word, coding.separator) for word in coding.code.decode(rows)])
    limit = terms.add_table(block.limit(run))
    entry = {"index": index, "epochs": epochs, "frames": frames, "limit": limit}
    if words:
        taught = run.data.origin_rows[run.data.weights > 0]
        said = decode(runs[index - 1] if index else data).words
        entry |= {"words": words, "taught": np.isin(block.rows, taught).astype(int).tolist()}
        entry["parentWords"] = [said[row] for row in block.rows]
    return entry
