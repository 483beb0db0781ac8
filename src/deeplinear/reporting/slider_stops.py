"""A result's outputs at the generations and epochs that the explorer's sliders stop at."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, cast

import numpy as np

from deeplinear.core.progress import progress_through
from deeplinear.core.run import Run
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.lexicon.decoding import decode, has_words
from deeplinear.measures import ages
from deeplinear.reporting.selection import (
    FEWEST_EPOCHS,
    FEWEST_GENERATIONS,
    Block,
    replay_cost,
    shared_out,
    spread_generations,
)
from deeplinear.reporting.terms import Table, Terms

# Numbers in the terms' vectors and in a closed form's weights: about 7 MB and 3 MB of a page.
_MOST_NUMBERS, _MOST_WEIGHTS = 2_600_000, 560_000
_MOST_CLOSED_FRAMES, _MOST_FRAMES, _MOST_WORDS = 25_000, 1_100, 200_000
# Multiplications in factoring the frames, and in training again to reach them: seconds of each.
_FACTORING, _REPLAYING, _ONE_REPLAY = 2e9, 4e9, 2e10
_FEWEST_FEATURES = 50


@dataclass(frozen=True)
class Frames:
    """What the sliders can show.

    Attributes:
        generations: For each one shown: its `index` in the chain, its `epochs`, the number of the
            frame at each (`frames`), and that of ŷ(∞) (`limit`). A lexicon's also has `words`, a
            list for each epoch, its `parentWords`, and which meanings were `taught`.
    """

    block: Block
    terms: Terms
    generations: list[dict[str, Any]]


def collect(runs: Sequence[Run], block: Block, negligible: float, all_epochs: bool) -> Frames:
    """As many frames as fit in a page. A simulation's large table may lose features to them."""
    closed = all(isinstance(run, TheoryRun) and run.data.keeps_modes for run in runs)
    if closed and not has_words(block.data):
        return _closed_form(runs, block, Terms(negligible))
    return _simulated(runs, block, Terms(negligible), all_epochs)


def _closed_form(runs: Sequence[Run], block: Block, terms: Terms) -> Frames:
    spectrum = block.data.spectrum
    room = min(_MOST_WEIGHTS // len(spectrum), _MOST_CLOSED_FRAMES)
    generation_count, epoch_count = shared_out(room, len(runs))
    shown = spread_generations(len(runs), generation_count)
    epochs = ages.spread(_epochs(runs[0]), epoch_count)
    times = runs[0].schedule.rate * np.array(epochs, dtype=float)
    weights = []
    for index in shown:
        run = cast(TheoryRun, runs[index])
        weights += [run.curves(times), run.data.spectrum.asymptotes]
    left = block.data.project(spectrum.input_vectors)[block.rows].T
    numbers = terms.add_weighted(left, spectrum.output_vectors[block.columns].T, np.vstack(weights))
    rows = np.reshape(numbers, (len(shown), -1)).tolist()
    generations = [
        {"index": index, "epochs": epochs, "frames": row[:-1], "limit": row[-1]}
        for index, row in zip(shown, rows, strict=True)
    ]
    return Frames(block, terms, generations)


def _fitted(
    runs: Sequence[Run], block: Block, terms: Terms, replays: int
) -> tuple[Block, int, int]:
    """The block, and the numbers of generations and of epochs, that there is time and room for."""
    items, features = block.shape
    room = min(_MOST_FRAMES, int(_FACTORING / (items * features * min(block.shape))))
    if has_words(block.data):
        room = min(room, _MOST_WORDS // items)
    generation_count = shared_out(room, len(runs))[0]
    epoch_count = shared_out(room, int(np.clip(replays, 1, len(runs))))[1]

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
        if epoch_count > FEWEST_EPOCHS:
            epoch_count = max(epoch_count * 4 // 5, FEWEST_EPOCHS)
        elif generation_count > FEWEST_GENERATIONS:
            generation_count = max(generation_count * 4 // 5, FEWEST_GENERATIONS)
        elif features > _FEWEST_FEATURES:
            features = features * 4 // 5
        else:
            break
    if features < block.shape[1]:
        block = Block.largest(block.data, features)
    return block, generation_count, epoch_count


def _simulated(runs: Sequence[Run], block: Block, terms: Terms, all_epochs: bool) -> Frames:
    cost = 0 if all_epochs else replay_cost(runs[0])
    replays = max(int(_REPLAYING / cost), int(cost <= _ONE_REPLAY)) if cost else len(runs)
    block, generation_count, epoch_count = _fitted(runs, block, terms, replays)
    shown = spread_generations(len(runs), generation_count)
    epochs, generations = ages.spread(_epochs(runs[0]), epoch_count), []
    advice = "Leave out `all_epochs`." * all_epochs
    # The generations whose middle epochs are shown take nearly all the time.
    frames = [len(epochs) if place < replays else 1 for place in range(len(shown))]
    with progress_through("Writing the page", list(accumulate(frames)), advice=advice) as marks:
        for place, (_, index) in enumerate(zip(marks, shown, strict=True)):
            # Where the estimate of the ranks was too low, the last generations get their ends.
            whole = place < replays and terms.size < _MOST_NUMBERS
            own = epochs if whole else [0, epochs[-1]] if epochs[0] == 0 else epochs[-1:]
            generations.append({"index": index, **_generation(runs[index], own, block, terms)})
            if has_words(block.data):
                said = decode(runs[index - 1] if index else block.data).words
                generations[-1]["parentWords"] = [said[row] for row in block.rows]
    return Frames(block, terms, generations)


def _generation(run: Run, epochs: list[int], block: Block, terms: Terms) -> dict[str, Any]:
    frames, words = [], []
    for epoch in ages.visiting(epochs, "Writing the page"):
        if has_words(block.data):
            outputs, said = block.outputs_and_words(run, epoch)
            words.append(said)
        else:
            outputs = block.outputs(run, epoch)
        frames.append(terms.add_table(outputs))
    entry = {"epochs": epochs, "frames": frames, "limit": terms.add_table(_limit(run, block))}
    if words:
        taught = run.data.origin_rows[run.data.weights > 0]
        entry |= {"words": words, "taught": np.isin(block.rows, taught).astype(int).tolist()}
    return entry


def _limit(run: Run, block: Block) -> Table:
    """ŷ(∞), from which illusions are measured."""
    factors = ages.final_factors(run)
    return block.of_table(ages.final_outputs(run)) if factors is None else block.factors(*factors)


def _epochs(run: Run) -> list[int]:
    """The recorded epochs, whose weights may still be at hand; others if those are few."""
    enough = len(run.epochs) >= 2 * FEWEST_EPOCHS and run.epochs[0] == 0
    return list(run.epochs) if enough else ages.resolving_epochs(run)
