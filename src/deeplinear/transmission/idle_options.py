"""Notes on the settings of a recipe that can make no difference to its result."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from deeplinear.channels.pipeline import Mix
from deeplinear.channels.production import Decode
from deeplinear.channels.selection import Sample
from deeplinear.core.run import Run
from deeplinear.lexicon.choices import has_choices
from deeplinear.lexicon.decoding import has_words

if TYPE_CHECKING:
    from deeplinear.transmission.recipe import Recipe


def idle_options(recipe: "Recipe", first: Run) -> Iterator[str]:
    """A note for each such setting; `first` is the recipe's first learner."""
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
