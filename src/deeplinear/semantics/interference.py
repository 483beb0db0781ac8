"""What later learning does to earlier knowledge."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from deeplinear.chains.continuation import places_among
from deeplinear.core.labels import first_few
from deeplinear.core.run import Run
from deeplinear.errors import InputError
from deeplinear.measures.ages import require_run
from deeplinear.measures.naming import ranked


@dataclass(frozen=True, eq=False)
class Disturbance:
    """The earlier table's errors before and after further learning, from the most harmed down.

    An error is the root mean square of output less target, and `harm` is `after` less `before`.

    Attributes:
        items: A row for each earlier `item`. `taught` says whether the new table has it too, and
            `likeness` is the largest cosine of its features with a newly taught item's.
        features: A row for each earlier `feature`, with its `shift`: the mean change of its output.
    """

    items: pd.DataFrame = field(repr=False)
    features: pd.DataFrame = field(repr=False)


def disturbance(before: Run, after: Run, *, epoch: int | None = None) -> Disturbance:
    """Which of a network's items and features were harmed by what it learned next?

    Teaching item p changes the output weights along its hidden activity h_p, so item j moves in
    proportion to h_j·h_p. The items most like the new one therefore tend to suffer most.

    Args:
        before: The earlier run.
        after: The result of `learn(data, start_from=before)`.
        epoch: The age of the later run; its last by default.

    Returns:
        The errors on the earlier table, by item and by feature.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things.csv")
        >>> names = dict(output_names=data.output_names, item_names=["emu"])
        >>> emu = dl.Dataset(targets=data.targets[[data.item_index("penguin")]], **names)
        >>> before = dl.learn(data)
        >>> harmed = dl.semantics.disturbance(before, dl.learn(emu, start_from=before)).items
        >>> harmed["item"][0]
        'penguin'
    """
    old = require_run(before, "Disturbance").data.origin
    lesson = require_run(after, "Disturbance").data
    ins = places_among(old.input_names, lesson.input_names)
    outs = places_among(old.output_names, lesson.output_names)
    for names, places in ((old.input_names, ins), (old.output_names, outs)):
        if lacking := [names[place] for place in np.flatnonzero(places < 0)]:
            raise InputError(
                f"The later run lacks {first_few(lacking)} of the earlier one. "
                "Make it with `start_from`."
            )
    inputs = np.zeros((len(old.item_names), len(lesson.input_names)))
    inputs[:, ins] = old.inputs
    outputs = {"before": before.outputs(), "after": after.predict(inputs, epoch)[:, outs]}

    def by_harm(kind: str, names: tuple[str, ...], axis: int, **more: object) -> pd.DataFrame:
        errors = {
            when: np.sqrt(np.mean((values - old.targets) ** 2, axis=axis))
            for when, values in outputs.items()
        }
        harm = errors["after"] - errors["before"]
        table = pd.DataFrame({kind: names, **errors, "harm": harm, **more})
        return table.iloc[ranked(harm, names)].reset_index(drop=True)

    own, new = (
        rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-150)
        for rows in (old.targets, lesson.targets)
    )
    taught = places_among(old.item_names, lesson.item_names) >= 0
    likeness = (own @ new[:, outs].T).max(axis=1)
    shift = np.mean(outputs["after"] - outputs["before"], axis=0)
    return Disturbance(
        by_harm("item", old.item_names, 1, taught=taught, likeness=likeness),
        by_harm("feature", old.output_names, 0, shift=shift),
    )
