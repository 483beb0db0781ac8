"""A learner's logged outputs or answers, matched to a table, and its shares of the dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import first_few, folded, match_names
from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.machine import require_memory
from deeplinear.progress import tracked
from deeplinear.results.parts import Detail

#: The headings under which each column of a long log is found. The last column is optional.
HEADINGS = {
    "step": (
        "step",
        "epoch",
        "block",
        "trial",
        "iteration",
        "checkpoint",
        "session",
        "time",
        "age",
    ),
    "item": ("item", "concept", "stimulus", "object"),
    "feature": ("feature", "property", "attribute"),
    "value": ("value", "output", "prediction", "answer", "response", "rating"),
    "participant": ("participant", "participant_id", "subject", "subject_id", "seed", "file"),
}
_ANSWERS = {"yes": 1, "no": 0, "true": 1, "false": 0}
_CONDITIONS = ("condition", "group", "arm", "treatment", "model")
# A further column with more values than this is a measurement, unless it sorts the learners.
_MOST_LABELS = 20
_MOST_GROUPS = 10
_FEWEST_STEPS = 3
# Steps are pooled until they hold so many values for each share, and such a part of the items.
_VALUES_A_SHARE, _PART_OF_ITEMS = 10, 0.8


@dataclass(frozen=True, eq=False)
class Log:
    """Every value that was recorded, in the order of the steps.

    Attributes:
        steps: The distinct steps, rising.
        starts: Where each step's values start, and then where the last step's end.
        cells: Each value's cell, as item × the number of features + feature.
        values: The outputs or answers.
        who: Each value's participant, numbered from 0.
    """

    steps: Floats
    starts: Ints
    cells: Ints
    values: Floats
    who: Ints
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.steps) < _FEWEST_STEPS:
            raise InputError(
                f"A course of learning needs values at {_FEWEST_STEPS} steps or more, and the log "
                f"has them at {len(self.steps)}."
            )
        if not (np.isfinite(self.steps).all() and self.steps[0] >= 0):
            raise InputError("Steps count from the start of learning, so none may be below 0.")
        if not np.abs(self.values).max() < 1e100:
            raise InputError("The log holds infinite or huge values. Did the training diverge?")

    @property
    def participants(self) -> int:
        """How many learners gave values."""
        return int(self.who.max()) + 1

    @property
    def yes_no(self) -> bool:
        """Whether every value is 0 or 1."""
        return bool(np.all((self.values == 0) | (self.values == 1)))

    def stretches(self, shares: int, features: int) -> list[slice]:
        """The values in stretches of steps, each with enough of them to measure so many shares."""
        seen = np.flatnonzero(np.bincount(self.cells))
        values = min(len(seen), _VALUES_A_SHARE * shares)
        items = _PART_OF_ITEMS * len(np.unique(seen // features))
        cuts = [0]
        for stop in self.starts[1:]:
            cells = self.cells[cuts[-1] : stop]
            if len(cells) >= values and np.count_nonzero(np.bincount(cells // features)) >= items:
                cuts.append(stop)
        if len(cuts) <= _FEWEST_STEPS:
            raise InputError(
                f"The log's {len(self.values):,} values are too few to follow learning: that takes "
                f"{_FEWEST_STEPS} stretches of steps, each with {values:,} values on most items."
            )
        return [slice(*ends) for ends in pairwise([*cuts[:-1], len(self.values)])]

    def mean_step(self, stretch: slice) -> float:
        """The mean step of a stretch's values."""
        counts = np.diff(self.starts.clip(stretch.start, stretch.stop))
        return float(self.steps @ (counts / counts.sum()))


def as_log(outputs: Any, data: Dataset, steps: Any, columns: Sequence[str] | None) -> Log:
    """The `Log` of an array or a long table, as `observe` takes them."""
    if not isinstance(outputs, pd.DataFrame):
        return _of_array(outputs, data, steps)
    if steps is not None:
        raise InputError("A long table has its steps in a column. Leave out `steps`.")
    return _of_table(outputs, data, columns)


def _of_array(outputs: Any, data: Dataset, steps: Any) -> Log:
    shape = len(data.item_names), len(data.output_names)
    try:
        array: Floats = np.ma.filled(np.ma.asarray(outputs, dtype=float), np.nan)
    except (TypeError, ValueError):
        raise InputError("The log must be an array of numbers, or a long table.") from None
    if array.ndim not in (3, 4) or array.shape[-2:] != shape:
        raise InputError(
            f"The log must be steps × {shape[0]} items × {shape[1]} features, in the table's "
            f"order, with any participants on an axis before those. It is "
            f"{' × '.join(map(str, array.shape))}."
        )
    require_memory(4 * array.size, "This log", "Record fewer steps.")
    count = array.shape[-3]
    notes: list[str] = []
    if steps is None:
        notes = ["The records are taken as steps 0, 1, 2, …. If they were not, give `steps`."]
    at = np.asarray(1 if steps is None else steps, dtype=float)
    at = at if at.ndim else at * np.arange(count)
    if at.shape != (count,) or not np.all(np.diff(at) > 0):
        allowed = f"{count} rising numbers, one for each record, or the gap between records"
        raise invalid("`steps`", allowed, at.tolist()[:8])
    by_step = np.moveaxis(array, -3, 0).reshape(count, -1, shape[0] * shape[1])
    present = ~np.isnan(by_step)
    _, who, cells = np.nonzero(present)
    counts, ranks = present.sum(axis=(1, 2)), np.cumsum(present.any(axis=(0, 2))) - 1
    starts = np.r_[0, np.cumsum(counts[counts > 0])]
    return Log(at[counts > 0], starts, cells, by_step[present], ranks[who], tuple(notes))


def _of_table(table: pd.DataFrame, data: Dataset, columns: Sequence[str] | None) -> Log:
    named = _columns(table, columns)
    rows = pd.DataFrame({role: table[name].to_numpy() for role, name in named.items()})
    for role in ("step", "value"):
        rows[role] = _numbers(rows[role], named[role])
    rows = rows[rows["value"].notna()]
    for role, name in named.items():
        if rows[role].isna().any():
            raise InputError(f"Some rows of the log have a value, but nothing under {name!r}.")
    rows = rows.sort_values("step", kind="stable")
    further = table.drop(columns=list(named.values())).iloc[rows.index]
    pooled = [name for name, column in further.items() if _is_pooled(rows, column)]
    items = _places(rows["item"], data.item_names, "item")
    features = _places(rows["feature"], data.output_names, "feature")
    steps, starts = np.unique(rows["step"].to_numpy(), return_index=True)
    who = pd.factorize(rows.get("participant", np.zeros(len(rows))), sort=True)[0]
    roles = ", ".join(f"{role} {name!r}" for role, name in named.items())
    notes: list[str] = [Detail(f"The log's columns are: {roles}.")]
    notes += [
        f"Rows that differ in {name!r} are pooled. If those are conditions, keep one with `where`."
        for name in pooled
    ]
    cells = items * len(data.output_names) + features
    return Log(steps, np.r_[starts, len(rows)], cells, rows["value"].to_numpy(), who, tuple(notes))


def _columns(table: pd.DataFrame, given: Sequence[str] | None) -> dict[str, str]:
    """The heading of each role."""
    cure = (
        "Name the step, item, feature, value and any participant, in that order, in `log_columns`."
    )
    if given is not None:
        if len(given) not in (4, 5):
            raise InputError(f"{len(given)} columns of the log were named. {cure}")
        for name in given:
            if name not in table.columns:
                raise unknown_name("column", name, table.columns)
        return dict(zip(HEADINGS, given, strict=False))
    named = {}
    for role, headings in HEADINGS.items():
        found = [name for name in table.columns if folded(str(name)) in headings]
        found = [name for name in found if folded(name) == role] or found
        found = [name for name in found if name != "file"] or found
        if len(found) > 1:
            raise InputError(f"The log's {role} could be any of {first_few(found)}. {cure}")
        if found:
            named[role] = found[0]
        elif role != "participant":
            listed = first_few(list(map(str, table.columns)), 8)
            raise InputError(f"The log has no column for the {role} among {listed}. {cure}")
    return named


def _numbers(column: pd.Series, heading: str) -> Floats:
    if column.dtype.kind in "OU":
        column = column.astype(object).map(lambda cell: _ANSWERS.get(folded(str(cell)), cell))
    try:
        return np.asarray(column.astype("Float64").to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"The log's column {heading!r} must hold numbers: {error}.") from None


def _is_pooled(rows: pd.DataFrame, column: pd.Series) -> bool:
    """Whether a further column may hold conditions. If it clearly sorts learners, it is refused.

    That is judged by how its values lie among the `rows`, which are in the order of the steps.
    """
    heading, is_text = column.name, column.dtype.kind in "OU"
    labels = pd.factorize(column.astype(str) if is_text else column, use_na_sentinel=False)[0]
    if (count := labels.max(initial=0) + 1) == 1:
        return False
    rows = rows.assign(label=labels)

    def follows(*roles: str) -> bool:
        return bool(rows.groupby(list(roles))["label"].nunique().max() == 1)

    # What describes an item or feature, scores an answer, or marks a stage is no condition.
    scored = ["value"] * (rows["value"].nunique() <= _MOST_LABELS)
    is_stage = np.count_nonzero(np.diff(labels)) < count
    doubtful = count <= _MOST_LABELS and not (is_stage or follows("item", "feature", *scored))
    sorts = doubtful and is_text
    if "participant" in rows:
        learners = rows["participant"].nunique()
        sorts = count <= learners / 2 and follows("participant")
        doubtful &= (heading, count) != ("file", learners)
    keys = list(rows.columns.difference(["value", "label"]))
    repeats = rows["label"][rows.duplicated(keys, keep=False).to_numpy()]
    is_usual = folded(str(heading)) in _CONDITIONS
    if not is_usual and 1 < repeats.nunique() <= len(repeats) / 10 and not follows(*keys):
        raise InputError(
            f"Rows of the log for one step, item and feature differ in {heading!r}. If that is "
            f"the participant, name it last in `log_columns`. Otherwise keep one of its values."
        )
    if is_usual or sorts:
        raise InputError(
            f"The log holds several values of {heading!r}, whose learners may follow different "
            "laws. Keep one of them with `where`, or remove the column to pool them."
        )
    return bool(doubtful)


def _places(column: pd.Series, names: Sequence[str], kind: str) -> Ints:
    codes, found = pd.factorize(column)
    places = match_names(found, names).places
    if (places < 0).any():
        raise unknown_name(f"{kind} in the table called", str(found[places.argmin()]), names)
    if repeated := [names[place] for place in places if names.count(names[place]) > 1]:
        raise InputError(f"The table has several {kind}s called {repeated[0]!r}. Give an array.")
    return np.asarray(places[codes])


def measure_shares(
    log: Log, stretches: list[slice], patterns: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Regress each stretch's values on `patterns`, cells × patterns, with the cells' `weights`.

    The dimensions' patterns are orthogonal, so with no cell missing this gives their very shares.

    Returns:
        Groups of participants × stretches × patterns. These are jackknife pseudo-values, so their
        mean is the estimate even if no group alone has values enough. Then the standard errors of
        that mean, stretches × patterns.
    """
    count, groups, errors = min(log.participants, _MOST_GROUPS), [], []
    ridge, before = 1e-12 * np.einsum("c,cp,cp->p", weights, patterns, patterns), None
    for stretch in tracked("Measuring shares", stretches):
        cells, values = log.cells[stretch], log.values[stretch]
        counts = np.bincount(cells, minlength=len(weights))
        if before is None or not np.array_equal(counts, before):
            before, seen = counts, np.flatnonzero(counts)
            rows = patterns[seen] * np.sqrt(counts * weights)[seen, None]
            gram = rows.T @ rows
            inverse = np.linalg.inv(gram + np.diag(ridge))
            squared = gram * weights[0] if np.ptp(weights) == 0 else rows.T * weights[seen] @ rows
            # The shares' variances at unit noise, and a large one for any that is left open.
            variances = np.abs(np.sum(inverse @ squared * inverse, axis=1))
            unknown = 100 * np.abs(ridge * np.diag(inverse))
        shares = inverse @ (np.bincount(cells, values, len(weights)) * weights @ patterns)
        left = values - (patterns @ shares)[cells]
        places = log.who[stretch] % count * len(weights) + cells
        pulls = np.bincount(places, left, count * len(weights)).reshape(count, -1) * weights
        groups.append(shares + count * pulls @ patterns @ inverse)
        noise = np.average(left**2, weights=weights[cells] + 1e-300)
        noise *= len(left) / max(len(left) - len(shares), 1)
        errors.append(np.sqrt(noise * variances + unknown))
    return np.stack(groups, axis=1), np.array(errors)
