"""The one loop: carry out a recipe on data."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from deeplinear.chains.recipe_format import is_built_in
from deeplinear.chains.settling import as_recorded, outgrown, settle, why_simulate
from deeplinear.channels.pipeline import Mix
from deeplinear.channels.steps import Decode, Sample
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Chain, Run
from deeplinear.core.schedule import Schedule
from deeplinear.core.transforms import apart_from_held_out
from deeplinear.errors import NotApplicableError, invalid
from deeplinear.learners.cautions import UNTRAINED_WORDS, is_untrained, shortfall_notes
from deeplinear.learners.defaults import default_width, training_advice
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner, fit, with_hooks
from deeplinear.lexicon.lexicons import has_words
from deeplinear.lexicon.paradigms import has_choices
from deeplinear.machine import require_memory
from deeplinear.progress import progress
from deeplinear.results.parts import Detail, Idle

if TYPE_CHECKING:
    from deeplinear.chains.recipe import Recipe


def idle_options(recipe: "Recipe", first: Run) -> Iterator[str]:
    """A note for each setting that has no effect; `first` is the recipe's first learner."""
    channel, population = recipe.channel, recipe.population
    items = first.data.origin.item_count
    # Words and forms are decoded unasked.
    unasked = [Decode()] if has_words(first.data) or has_choices(first.data) else []
    for step in channel.steps:
        if step.applies_at_start or step in unasked:
            continue
        if recipe.generations == 1:
            yield f"{step!r} has no effect, since one generation passes nothing on."
        elif not population.renewed:
            yield f"{step!r} has no effect, since a closed group has only its first lesson."
    mixes = [place for place, step in enumerate(channel.steps) if step == Mix(1.0)]
    for step in channel.steps[: max(mixes, default=0)]:
        if not step.applies_at_start and step not in unasked:
            yield f"{step!r} has no effect, since the targets are then replaced by the original's."
    if items and (getattr(population, "choices", None) or 0) >= items:
        yield f"`choices` has no effect, since there are only {items:,} meanings."
    if recipe.same_start and recipe.generations == 1:
        yield "`same_start` has no effect on one generation."
    elif recipe.same_start and first.description.get("start") == "given":
        yield "`same_start` has no effect: every generation starts from the given weights anyway."
    if first.method == "theory" and channel.only_averages:
        idle = {"seed": recipe.seed, "same_start": recipe.same_start}
        for name, is_set in (idle | {"population": population.size > 1}).items():
            if is_set:
                yield (
                    f"`{name}` has no effect on the closed form, which draws no weights. "
                    "Use `method='forecast'` or `method='descent'` for real networks."
                )
    if population.parents == population.size:
        yield "`parents` has no effect, since that is the whole population."
    for step in channel.steps:
        if isinstance(step, Sample) and items and step.taught >= items:
            yield f"`taught` has no effect, since there are only {items:,} items."
    if items and (recipe.schedule.batch_size or 0) >= items:
        yield f"`batch_size` has no effect, since there are only {items:,} items."


def carry_out(recipe: "Recipe", data: Dataset, method: str | None) -> Run | Chain:
    """The run or chain of `recipe`. It carries the recipe with every default worked out."""
    if not isinstance(data, Dataset):
        allowed = "a Dataset, such as Dataset(targets=table) or read_table(path)"
        raise invalid("data", allowed, type(data).__name__)
    chained = recipe.generations is not None
    whole = as_origin(data) if chained else data
    data, seen = apart_from_held_out(whole, recipe.channel.withheld(whole))
    learner, schedule, notes = settle(recipe, data, seen, method)
    notes += data.notes[len(whole.notes) :]
    settled = replace(
        recipe, learner=as_recorded(learner, recipe.learner), schedule=schedule, notes=()
    )
    if chained:
        notes += _accumulation_notes(settled)
        populations = _populations(settled, learner, data, schedule)
        if wider := outgrown(recipe, learner, list(itertools.chain(*populations))):
            return carry_out(wider, whole, method)
        first = populations[0][0]
    else:
        with progress("Training", 1, partial(_why_long, settled, data, schedule)):
            first = fit(learner, data, schedule, stream(recipe.seed, *recipe.place, WEIGHTS))
    notes = (*recipe.notes, *notes, *map(Idle, idle_options(recipe, first)))
    cautions = _cautions(recipe, first)
    if chained:
        return Chain(populations, _description(recipe), (*notes, *first.notes, *cautions))
    return first.annotated((*notes, *cautions), seed=recipe.seed).made_by(settled, recipe.place)


def as_origin(data: Dataset) -> Dataset:
    """A chain is measured on the data that it starts from, wherever that came from."""
    if not isinstance(data, Dataset) or data.origin is data:
        return data
    return Dataset.of(replace(data.contents, origin=None, origin_rows=None))


def _populations(
    recipe: "Recipe", learner: Learner, data: Dataset, schedule: Schedule
) -> tuple[tuple[Run, ...], ...]:
    count, size = recipe.generations or 1, recipe.population.size
    require_memory(
        count * size * with_hooks(learner).numbers_kept(data, schedule),
        f"A chain of {count:,} generations" + f" of {size:,} learners" * (size > 1),
        "Use fewer `generations`, `records` or `hidden` units."
        + " Use a smaller `population`." * (size > 1),
    )
    # Where the learners meet, that takes nearly all the time.
    units = count if recipe.population.shares_lesson else count * size
    advice = partial(_why_long, recipe, data, schedule)
    with progress("Training the chain", units, advice) as advance:
        finished: list[tuple[Run, ...]] = []
        generations = generations_of(recipe, learner, data, schedule, advance)
        try:
            for _ in range(count):
                finished.append(next(generations))
        except BaseException as error:
            if finished and not is_built_in(recipe.learner):
                vars(error)["chain"] = Chain(tuple(finished), _description(recipe))
                error.add_note(
                    f"The {len(finished):,} finished generations are in this error's .chain."
                )
            raise
    return tuple(finished)


def _description(recipe: "Recipe") -> dict[str, Any]:
    return {
        **recipe.channel.description(),
        "same_start": recipe.same_start,
        "population": recipe.population.size,
        "parents": recipe.population.parents,
    }


def generations_of(
    recipe: "Recipe",
    learner: Learner,
    data: Dataset,
    schedule: Schedule,
    advance: Callable[[float], object] = float,
) -> Iterator[tuple[Run, ...]]:
    """Each generation's runs in turn, for as long as they are asked for. `learner` is prepared."""
    seed, channel, population = recipe.seed, recipe.channel, recipe.population
    # Making a generator takes as long as a hundred steps, so a plain chain shares an unused one.
    random_channel = not channel.keeps_modes or population.parents is not None
    rng = stream(seed, 0, 0, CHANNEL)
    parents: tuple[Run, ...] = ()
    for generation in itertools.count():
        runs = [] if population.renewed else list(parents)
        for member in range(len(runs), population.size):
            if random_channel:
                rng = stream(seed, generation, member, CHANNEL)
            if member and population.shares_lesson:
                lesson = runs[0].data
            elif generation:
                lesson = channel(population.teachers(parents, rng), data, rng)
            else:
                lesson = channel.first_lesson(data, rng)
            place = recipe.place_of(generation, member)
            run = fit(learner, lesson, schedule, stream(seed, *place, WEIGHTS))
            runs.append(run.annotated(seed=seed).made_by(recipe, place))
            advance(0 if population.shares_lesson else 1)
        if population.shares_lesson:
            met = population.meet(runs, stream(seed, generation, 0, MEETING))
            places = (recipe.place_of(generation, member) for member in range(len(met)))
            runs = [run.made_by(recipe, place) for run, place in zip(met, places, strict=True)]
            advance(1)
        parents = tuple(runs)
        yield parents


def _cautions(recipe: "Recipe", first: Run) -> list[str]:
    """Notes on a first learner that learned less than the user will assume."""
    if not is_built_in(recipe.learner):
        return []
    open_ended = recipe.schedule.epochs is None and recipe.schedule.time is None
    promised = recipe.generations is None and open_ended
    untrained = has_words(first.data) and is_untrained(first)
    notes = [f"{UNTRAINED_WORDS} Raise `epochs`."] * untrained
    return notes + (shortfall_notes(first) if promised else [])


def _why_long(recipe: "Recipe", data: Dataset, schedule: Schedule) -> str:
    """The cause of a long wait, and the options that would shorten it."""
    if recipe.population.shares_lesson:
        return (
            f"Each speaker weighs every word against all {data.item_count:,} meanings. Fewer "
            "`rounds` or `generations` would shorten it. So would `clarity=0`."
        )
    advice = training_advice(data, schedule, (recipe.generations or 1) * recipe.population.size)
    if not isinstance(recipe.learner, Network) or recipe.learner.method == "theory":
        return advice
    if max(recipe.learner.widths, default=0) > default_width(data.origin.spectrum):
        advice += " So would narrower `hidden` layers."
    try:
        recipe.learner.prepare(data, "theory", why_simulate(recipe, data))
    except NotApplicableError:
        return advice
    return f"{advice} The closed form, `method='theory'`, needs no training."


def _accumulation_notes(recipe: "Recipe") -> tuple[str, ...]:
    """What it means that mean targets stand for accumulated data; a refusal where they cannot."""
    if not recipe.channel.accumulates:
        return ()
    if recipe.schedule.batch_size is not None:
        raise NotApplicableError(
            "Accumulated data are taught as their mean targets, which stand for the grown table "
            "only in the full batch, and this learner trains in batches. Leave out `batch_size`."
        )
    return (
        Detail(
            "Accumulated data are taught as their mean targets. Learning is as on the grown table, "
            "but the loss is lower by a constant in each generation."
        ),
    )


WEIGHTS, CHANNEL, MEETING = 0, 1, 2


def stream(seed: int, generation: int, member: int, purpose: int = WEIGHTS) -> np.random.Generator:
    """Independent random numbers, so that a channel's draws never change a network's start."""
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(generation, member, purpose))
    )
