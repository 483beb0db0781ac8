"""`learn` and `iterate`: one learner, and a chain of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol, cast

import numpy as np

from deeplinear.channels.pipeline import Channel, as_pipeline
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.memory import require_memory
from deeplinear.core.progress import progress
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, invalid, whole_number
from deeplinear.learners.defaults import make_schedule
from deeplinear.learners.linear.conditions import BATCHES
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, fit, prepare
from deeplinear.transmission.population import Population

DEFAULT_GENERATIONS = 10
_WEIGHTS, _CHANNEL = 0, 1


class Bottleneck(Protocol):
    """What `iterate` needs of a plan."""

    def arguments(self) -> dict[str, Any]:
        """The arguments of `iterate` that carry out the plan."""
        ...


def learn(
    data: Dataset,
    learner: Learner | None = None,
    *,
    epochs: int | None = None,
    rate: float | None = None,
    method: str | None = None,
    seed: int = 0,
    records: int | Iterable[int] | None = None,
    batch_size: int | None = None,
    initial_weights: Sequence[Any] | None = None,
) -> Run:
    """Train one learner. It is generation 0 of the chain that `iterate` runs with the same seed.

    Args:
        data: What to learn.
        learner: A `Network` (the default), or any other `Learner`.
        epochs: By default, until every mode down to a hundredth of λ1 is learned.
        rate: η. By default a tenth of the largest stable rate, with ηλ1 ≤ 0.1.
        method: "theory", "forecast", "descent", "flow" or "auto"; overrides the network's own.
        seed: Gives "forecast", "descent" and "flow" the same starting weights.
        records: How many epochs to record, or which. The last is always among them.
        batch_size: Items in a step: 1 is online learning, and None the full batch.
        initial_weights: [W_1, …, W_L], each outputs × inputs.
    """
    seed = whole_number("seed", seed, minimum=0)
    learner, notes = _prepared(data, learner, initial_weights, method, batch_size, None)
    schedule, more = make_schedule(
        data, learner, bottleneck=False, epochs=epochs, rate=rate, records=records,
        batch_size=batch_size,
    )  # fmt: skip
    run = fit(learner, data, schedule, stream(seed, 0, 0, _WEIGHTS))
    return run.annotated((*notes, *more), seed=seed)


def iterate(
    data: Dataset,
    learner: Learner | None = None,
    *,
    generations: int | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    method: str | None = None,
    seed: int = 0,
    records: int | Iterable[int] | None = None,
    batch_size: int | None = None,
    initial_weights: Sequence[Any] | None = None,
    same_start: bool = False,
    channel: Channel | Sequence[Channel] | None = None,
    population: Population | int | None = None,
    plan: Bottleneck | None = None,
) -> Chain:
    """Run iterated learning: each generation starts afresh and learns its parent's outputs.

    Args:
        data: The first generation's data.
        learner: A `Network` (the default), or any other `Learner`.
        generations: How many learners in turn; 10 by default.
        epochs: The learning bottleneck. By default it stops in a gap after about five modes.
        rate: As in `learn`.
        method: As in `learn`.
        seed: Each generation and channel draws from a stream of its own, made from this.
        records: As in `learn`, for each generation.
        batch_size: As in `learn`.
        initial_weights: Weights from which every generation starts.
        same_start: Reuse the first generation's random weights, in place of new ones.
        channel: What passes between generations: steps from `deeplinear.channels`, or a function
            (parents, original, rng) -> Dataset. By default, the outputs for all items.
        population: A `Population`, or the number of learners in each generation.
        plan: A plan from `deeplinear.plan`. It sets the learner, the generations, the schedule,
            `same_start` and any mixing; whatever is given here as well takes precedence.
    """
    if plan is not None:
        planned = plan.arguments()
        learner = planned["learner"] if learner is None else learner
        generations = planned["generations"] if generations is None else generations
        if epochs is None and rate is not None:
            epochs = round(planned["epochs"] * planned["rate"] / rate)
        epochs = planned["epochs"] if epochs is None else epochs
        rate = planned["rate"] if rate is None else rate
        batch_size = planned["batch_size"] if batch_size is None else batch_size
        channel = planned["channel"] if channel is None else channel
        same_start = same_start or planned["same_start"]
    count = DEFAULT_GENERATIONS if generations is None else whole_number("generations", generations)
    seed = whole_number("seed", seed, minimum=0)
    pipeline = as_pipeline(channel)
    if not isinstance(population, Population):
        population = Population(1 if population is None else population)
    reason = None if pipeline.keeps_modes else "the channel changes the modes"
    data = as_origin(data)
    learner, notes = _prepared(data, learner, initial_weights, method, batch_size, reason)
    schedule, more = make_schedule(
        data, learner, bottleneck=True, epochs=epochs, rate=rate, records=records,
        batch_size=batch_size,
    )  # fmt: skip
    require_memory(
        count * population.size * _numbers_in_run(data, learner, schedule),
        f"A chain of {count:,} generations",
        "Use fewer --generations, --records or --hidden units.",
    )

    # Making a generator takes as long as a hundred steps, so a plain chain shares an unused one.
    random_channel = not pipeline.keeps_modes or population.parents is not None
    rng = stream(seed, 0, 0, _CHANNEL)
    populations: list[tuple[Run, ...]] = []
    with progress("Generations", count * population.size) as advance:
        for generation in range(count):
            runs = []
            for member in range(population.size):
                if random_channel:
                    rng = stream(seed, generation, member, _CHANNEL)
                if generation:
                    lesson = pipeline(population.teachers(populations[-1], rng), data, rng)
                else:
                    lesson = pipeline.first_lesson(data, rng)
                weights_rng = stream(seed, 0 if same_start else generation, member, _WEIGHTS)
                runs.append(fit(learner, lesson, schedule, weights_rng).annotated(seed=seed))
                advance(1)
            populations.append(tuple(runs))
    description = {
        **pipeline.description(),
        "same_start": same_start,
        "population": population.size,
        "parents": population.parents,
    }
    return Chain(tuple(populations), description, (*notes, *more, *populations[0][0].notes))


def stream(seed: int, generation: int, member: int, purpose: int = _WEIGHTS) -> np.random.Generator:
    """Independent random numbers, so that a channel's draws never change a network's start."""
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(generation, member, purpose))
    )


def as_origin(data: Dataset) -> Dataset:
    """A chain is measured on the data that it starts from, wherever that came from."""
    if not isinstance(data, Dataset) or data.origin is data:
        return data
    return Dataset.of(replace(data.contents, origin=None, origin_rows=None))


def _prepared(
    data: Dataset,
    learner: Learner | None,
    initial_weights: Sequence[Any] | None,
    method: str | None,
    batch_size: int | None,
    must_simulate: str | None,
) -> tuple[Learner, tuple[str, ...]]:
    if not isinstance(data, Dataset):
        allowed = "a Dataset, such as Dataset(targets=table) or read_table(path)"
        raise invalid("data", allowed, type(data).__name__)
    learner = Network() if learner is None else learner
    if initial_weights is not None:
        if not hasattr(learner, "initial_weights"):
            raise InputError(f"{type(learner).__name__} does not take initial_weights.")
        learner = replace(cast(Any, learner), initial_weights=initial_weights)
    if data.contents.inputs is not data.origin.contents.inputs:
        must_simulate = must_simulate or "only some of the items are taught"
    return prepare(learner, data, method, must_simulate or (BATCHES if batch_size else None))


def _numbers_in_run(data: Dataset, learner: Learner, schedule: Schedule) -> float:
    numbers = 1000.0 + len(schedule.records) * (2 * len(data.spectrum) + 40)
    if isinstance(learner, Network) and learner.method != "theory":
        sizes = [len(data.input_names), *learner.widths, len(data.output_names)]
        weights = float(np.dot(np.array(sizes[1:], dtype=float), sizes[:-1]))
        numbers += 5 * weights + min(1e6, weights * len(schedule.records))
    return numbers
