"""`observe`: does a learner follow the theory, to judge by its logged outputs?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from deeplinear import plot
from deeplinear.arrays import Floats
from deeplinear.chains.run_files import RecordedOutputs
from deeplinear.core.dataset import Dataset
from deeplinear.core.display import size_text
from deeplinear.core.schedule import Schedule
from deeplinear.errors import invalid
from deeplinear.measures.dimensions import dimension_names
from deeplinear.measures.item_fates import belief_levels
from deeplinear.observing.course import FEWEST_HELD_OUT, Course
from deeplinear.observing.log import as_log
from deeplinear.reporting import dimension_tables as shown
from deeplinear.reporting.explorer import explorer_html
from deeplinear.results.parts import Column, Figure, Section, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import counted, decimals, interval_text, joined, percent, rough

_ROUGHEST = 0.25
_STEP = Column("Step", "In the log's own units.", rough)
_STAGES = {
    **shown.DIMENSION,
    **shown.SIZE,
    "half_time": Column("Half learned", "The step; a dash if the log does not show it.", rough),
    "final": Column("Final share", "How much of it is there at the last step.", decimals(2)),
}
_SHARES = {
    "step": _STEP,
    **shown.DIMENSION,
    "share": Column("Share", "1 is all of it.", decimals(2)),
}
_ILLUSIONS = {
    "item": Column("Item", "A row of the table."),
    "feature": Column("Feature", "One that the item lacks."),
    "peak": Column("Peak", "The highest mean output, less any guessing.", decimals(2)),
    "step": _STEP,
    "last": Column("Last", "The same at the end.", decimals(2)),
}


@dataclass(frozen=True, eq=False, repr=False)
class Observation(LazyResult):
    """What `observe` found.

    Attributes:
        stages: A row for each `dimension`, with its `name`, `size`, `half_time` and `final` share.
        exponent: The p of half-time ∝ size^(−p), which is near 1 for a deep linear network and 0
            for a shallow one. Its 95% interval is from `exponent_low` to `exponent_high`.
        better: The law that fits held-out steps or participants better, "deep" or "shallow"; None
            where the data cannot tell. "deep" also needs an exponent that is surely above 0.
    """

    course: Course
    stages: pd.DataFrame
    exponent: float
    exponent_low: float
    exponent_high: float
    better: str | None

    def present(self) -> Result:
        course, data = self.course, self.course.data
        means, errors = course.mean_outputs()
        illusions = _illusions(data, course.steps, means, errors) if data.has_features else None
        numbers = [tie.start + 1 for tie in course.ties]
        shares = pd.DataFrame(course.shares, pd.Index(course.steps, name="step"), numbers)
        long = shares.rename_axis(columns="dimension").stack().rename("share").reset_index()
        tables = {
            "stages": Table("When each dimension is learned", self.stages, _STAGES, leads=True),
            "shares": Table("The shares at each step", long, _SHARES, in_json=False),
        }
        said = [self._order(), self._law()]
        if illusions is not None:
            tables["illusions"] = Table("Illusions on the way", illusions, _ILLUSIONS)
            said.append("No false belief clearly came and went on the way.")
            for row in illusions[:1].itertuples():
                said[-1] = (
                    f"{counted(len(illusions), 'false belief')} came and went on the way. The "
                    f"strongest, “{row.item}: {row.feature}”, peaked at step {rough(row.step)}."
                )
        caption = (
            "Each dimension's share, with the law that fits better dashed; and half-time against "
            "size. The numbers are in shares.csv and stages.csv."
        )
        keys = ("exponent", "exponent_low", "exponent_high", "better")
        floor = float(np.median(course.floors) / course.top)
        return Result(
            f"{data.name}: a learner against the theory",
            said,
            name=data.name,
            tables=tables,
            figures={
                "stages": Figure("The course of learning", caption, lambda: plot.observation(self))
            },
            sections=[Section("Explorer", lambda: explorer_html(_as_run(course, means), False))],
            values={key: getattr(self, key) for key in keys}
            | {"floor": floor, "ceiling": floor + course.range},
            notes=[*data.notes, *course.log.notes],
        )

    def _order(self) -> str:
        course, log = self.course, self.course.log
        who = f" of {log.participants:,} participants" * (log.participants > 1)
        learned = self.stages[self.stages["final"] >= 0.5]
        said = [
            f"The log has {counted(len(log.steps), 'step')}{who} on {course.data.name} "
            f"({size_text(course.data)}). By its end, {len(learned):,} of "
            f"{counted(len(self.stages), 'dimension')} are half learned."
        ]
        if known := sum(t.stop - t.start for t in compress(course.ties, course.half_times == 0)):
            said.append(f"Of those, {known:,} came before its first step.")
        if len(first := shown.in_turn(self.stages, "half_time")):
            steps = (f"{row.label} at step {rough(row.half_time)}" for row in first.itertuples())
            said.append(f"The {'next' if known else 'first'} are dimension {joined(steps)}.")
        floor = np.median(course.floors) / course.top
        limits = [f"a floor of {percent(floor)}"] * bool(floor)
        limits += [f"a ceiling of {percent(floor + course.range)}"] * (course.range < 1)
        if limits:
            cause = ", as guessing and lapses give" * log.yes_no
            said.append(f"That allows for {joined(limits)}{cause}.")
        return " ".join(said)

    def _law(self) -> str:
        said = "Too few of the largest dimensions are learned within the log to give an exponent."
        if not math.isnan(self.exponent):
            said = (
                f"Half-time falls with size to the power {self.exponent:z.2f}"
                + interval_text(self.exponent_low, self.exponent_high)
                + "; a deep linear network has about 1, and a shallow one 0."
            )
        held = "participants" if self.course.log.participants >= FEWEST_HELD_OUT else "steps"
        if self.better is None:
            return f"{said} Neither law clearly fits better in both shape and order."
        return f"{said} The {self.better} law fits held-out {held} better."


def observe(
    outputs: Any, data: Dataset, *, steps: Any = None, log_columns: Sequence[str] | None = None
) -> Observation:
    """Hold any learner, model or person, against the theory by the outputs logged as it learned.

    Args:
        outputs: An array of steps × items × features, in the table's order, with any participants
            on an axis before those. Or a long DataFrame with a step, an item, a feature, a value
            and perhaps a participant. Values may be missing, or be 0 and 1 for no and yes.
        data: The table that was being learned.
        steps: For an array, each record's step, or the gap between records.
        log_columns: A long table's headings in that order, if they are not the usual ones.

    Returns:
        The order and times of the dimensions, how time falls with size, and the better law.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things.csv")
        >>> run = dl.learn(data, epochs=600)
        >>> dl.observe([run.outputs(n) for n in run.epochs], data, steps=run.epochs).better
        'deep'
    """
    if not isinstance(data, Dataset):
        raise invalid("data", "a Dataset, such as read_table(path)", type(data).__name__)
    data.require_rows("Observing a learner")
    course = Course(as_log(outputs, data, steps, log_columns), data)
    counts = [tie.stop - tie.start for tie in course.ties]
    # A share that is there at once, or only as the outputs' noise, was not seen to be learned.
    errors = list(map(np.interp, course.half_times, repeat(course.steps), course.errors.T))
    seen = np.isfinite(course.half_times) & (course.half_times > 0) & np.less(errors, _ROUGHEST)
    times = np.where(seen, course.half_times, np.nan)
    stages = dimension_names(data, 0)[["dimension", "name", "size"]][: sum(counts)].assign(
        half_time=np.repeat(times, counts),
        final=np.repeat(np.where(course.measurable, course.shares[-1], np.nan), counts),
    )
    exponent, low, high = map(float, course.exponent())
    return Observation(course, stages, exponent, low, high, course.better_law(low))


def _illusions(data: Dataset, steps: Floats, means: Floats, errors: Floats) -> pd.DataFrame:
    """Outputs that rise clearly past a half for a feature that the item lacks, and fall again."""
    level = belief_levels(data)[1]
    lacking = data.targets < level / 2
    # There is a test for every step and cell, so chance must be allowed for in all at once.
    margin = -ndtri(0.05 / max(lacking.sum() * len(steps), 1)) * errors
    peaks = np.argmax(means - margin, axis=0)[None]
    surely, peak = (np.take_along_axis(one, peaks, axis=0)[0] for one in (means - margin, means))
    items, features = np.nonzero(
        lacking & (surely > level) & (means[0] < level) & (means[-1] < peak - level / 5)
    )
    table = pd.DataFrame(
        {
            "item": np.array(data.item_names, dtype=object)[items],
            "feature": np.array(data.output_names, dtype=object)[features],
            "peak": peak[items, features],
            "step": steps[peaks[0, items, features]],
            "last": means[-1, items, features],
        }
    )
    return table.sort_values("peak", ascending=False, kind="stable", ignore_index=True)


def _as_run(course: Course, means: Floats) -> RecordedOutputs:
    steps = course.steps
    if len(np.unique(np.rint(steps))) < len(steps):
        steps = steps / np.diff(steps).min() * 2
    epochs = np.rint(steps).astype(int).tolist()
    schedule = Schedule(epochs[-1], 1.0, epochs)
    return RecordedOutputs(course.data, schedule, {"method": "log"}, arrays={"outputs": means})
