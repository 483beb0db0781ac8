"""The staircase as a `Result`: its sentences, its table, its figure and the page's slider."""

import math
from collections.abc import Sequence
from dataclasses import replace

from deeplinear import plot
from deeplinear.chains.loop import as_origin
from deeplinear.chains.recipe import Recipe
from deeplinear.channels.pipeline import Channel, as_pipeline
from deeplinear.core.dataset import Dataset
from deeplinear.errors import positive_number
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner
from deeplinear.measures.staircase import Steps, quick_steps, trained_steps
from deeplinear.reporting import dimension_tables as shown
from deeplinear.results.page import render
from deeplinear.results.parts import Column, Figure, Section, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted, joined, rough, to_plain

_MOST_ON_SLIDER = 2000


class Staircase(Result):
    """How much training each dimension of the data needs.

    Attributes:
        steps: The times themselves.
        table: Their table, with the columns `dimension`, `learned`, `survives` and `above_noise`.
    """

    def __init__(self, data: Dataset, steps: Steps, time: float | None = None) -> None:
        self.steps, self.table = steps, steps.table
        span = counted(steps.generations, "generation")
        source = "These are the closed form's times; real networks of depth 2 need a little more."
        if math.isfinite(steps.longest):
            source = f"These times were simulated up to {rough(steps.longest)}; a dash lies beyond."
        columns = shown.DIMENSION | {
            "learned": Column("Learned", "The training time at which one learner has half.", rough),
            "survives": Column("Lasts from", f"The least with which it lasts {span}.", rough),
            **shown.NOISE,
        }
        caption = (
            f"Each step is a dimension. In the orange band one learner acquires it, but {span} "
            f"lose it. In the blue band it survives. {source}"
        )
        figure = Figure("The staircase", caption, lambda: plot.staircase(steps, time=time), False)
        title, footnote = "The training time that each dimension needs", f"{shown.TIME} {source}"
        super().__init__(
            f"{shown.weighted_name(data)}: the staircase",
            [" ".join(filter(None, _sentences(data, steps)))],
            name=data.name,
            tables={"staircase": Table(title, steps.table, columns, footnote, leads=True)},
            figures={"staircase": figure},
            sections=[Section("The staircase", lambda: _slider(steps, time, caption), leads=True)],
        )


def staircase(
    data: Dataset,
    learner: Learner | None = None,
    *,
    generations: int = 10,
    channel: Channel | Sequence[Channel] | None = None,
    longest: float | None = None,
    seed: int = 0,
) -> Staircase:
    """When one learner has each dimension, and how much training it needs to last a chain.

    On aligned data a linear network's times come from the closed form. On other data they come from
    a ladder of small simulated chains, and are within about a tenth of a real network's. Any other
    learner or channel runs a whole chain at each time of the ladder.

    Args:
        data: The first generation's data.
        learner: A `Network` (the default), or any other `Learner`.
        generations: How many learners in turn.
        channel: What passes between generations, as in `iterate`.
        longest: The top of a ladder; by default two to four times the default training time.
        seed: The seed of whole chains.

    Returns:
        The answer. Its `table` has each dimension's times `learned` and `survives`, as rate ×
        epochs. They are missing where they lie beyond the ladder.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things.csv")
        >>> dl.staircase(data, dl.Network(pi0=1e-6)).table["survives"][:3].round(1).tolist()
        [22.4, 32.2, 46.1]
    """
    data, longest = as_origin(data), longest and positive_number("longest", longest)
    recipe = Recipe(Network() if learner is None else learner, generations=generations, seed=seed)
    recipe = replace(recipe, channel=as_pipeline(channel))
    steps = quick_steps(data, recipe, longest)
    return Staircase(data, steps or trained_steps(data, recipe, longest))


def _sentences(data: Dataset, steps: Steps) -> list[str]:
    first, total = shown.in_turn(steps.table, "learned"), shown.count_of(steps.table)
    said = [f"The data have {counted(total, 'dimension')}.", shown.noise_sentence(data)]
    if len(first):
        needs = [
            rough(time) if time == time else f"over {rough(steps.longest)}"
            for time in first["survives"]
        ]
        said += [
            f"The order of learning begins with dimension {joined(first['label'])}.",
            f"One learner has half of {'each' if len(first) > 1 else 'it'} after a training time "
            f"of {joined(map(rough, first['learned']))}; to last "
            f"{counted(steps.generations, 'generation')} takes {joined(needs)}.",
        ]
    return [*said, shown.weight_sentence(data)]


def _slider(steps: Steps, time: float | None, caption: str) -> str:
    rows, end = steps.leading(time)
    within = steps.table[steps.table["learned"] <= end][:_MOST_ON_SLIDER]
    return render(
        "staircase.html",
        __package__,
        rows=to_plain(rows),
        steps=to_plain(within[["dimension", "learned", "survives"]]),
        end=end,
        end_text=rough(end),
        time=min(time or end / 2, end),
        generations=counted(steps.generations, "generation"),
        caption=f"{caption} Names in italics are within the noise. {shown.TIME}",
    )
