"""What harms a learner's knowledge: damage to its network, and learning something else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, product
from deeplinear.chains.continuation import places_among
from deeplinear.chains.run_files import RecordedOutputs
from deeplinear.core.labels import as_list, first_few, ranked
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import (
    InputError,
    NotApplicableError,
    invalid,
    one_of,
    positive_number,
    share,
    whole_number,
)
from deeplinear.learners.modular import ModularRun
from deeplinear.measures.ages import require_run
from deeplinear.measures.item_fates import unit_rows
from deeplinear.nonlinear.learner import NonlinearLearner, NonlinearRun
from deeplinear.progress import tracked

#: The usual amounts: shares of the units, or noise in units of a layer's root mean square weight.
AMOUNTS = {"units": (0.2, 0.4, 0.6, 0.8), "noise": (0.25, 0.5, 1.0, 2.0)}
GROUPS = ("specific", "middling", "general")

_MOST_TRIALS = 10_000
# These know their weights only up to a rotation of the hidden units.
_FORMULAS = ("theory", "forecast", "riccati")
# In these, each matrix reads the units of the one before it, in its first columns.
_LAYERED = ("mlp", "rogers-mcclelland")
_MEASURES = ["fidelity", "kept"]


@dataclass(frozen=True, eq=False)
class Damage:
    """What is left of a network's knowledge, as means over random lesions.

    `fidelity` is the cosine between the damaged and the intact outputs, over a feature's items or
    an item's features. It ignores that all outputs fade together. `kept` is the share of known
    facts whose output is still at least half the table's value; a fact is a cell other than 0.

    Attributes:
        kind: "units" or "noise".
        summary: A row for each `amount`, `of` ("feature" or "item") and `group`, with its `count`,
            `fidelity` and `kept`. The groups are the specific, middling and general thirds.
        features: A row for each `feature` and `amount`, with its `generality`, `group`, `fidelity`
            and `kept`. Those of lowest mean fidelity, which go first, come first. Generality is
            the share of items that have it; for graded values, (Σy²)²/(P·Σy⁴).
        items: The same for each `item`, whose generality is the mean of its features'.
        rotated: Whether the hidden units were rotated at random before each lesion.
    """

    kind: str
    summary: pd.DataFrame = field(repr=False)
    features: pd.DataFrame = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    rotated: bool
    groups = GROUPS


def damage(
    run: Run,
    kind: str = "units",
    *,
    amounts: float | Sequence[float] | None = None,
    trials: int = 20,
    layer: int | None = None,
    epoch: int | None = None,
    seed: int = 0,
) -> Damage:
    """Remove hidden units or add noise to the weights: which features and items go first?

    In semantic dementia specific features go before general ones (Rogers and colleagues, 2004).
    A closed form puts one mode in each hidden unit, as no trained network does, so its units are
    rotated at random before each lesion. That leaves the intact outputs as they are.

    Args:
        run: A linear or nonlinear run. A saved nonlinear one has only its last weights.
        kind: "units" or "noise".
        amounts: Shares of a layer's units, rounded to whole units; or standard deviations of
            normal noise, in units of each layer's root mean square weight.
        trials: Random lesions for each amount.
        layer: The hidden layer that loses units (the first by default), or the one matrix that
            gets noise (all by default); from 1.
        epoch: The network's age; its last by default.
        seed: The seed of the lesions.

    Returns:
        What is left of each feature and item, and of the specific and general ones.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.read_table("examples/living_things.csv"))
        >>> left = dl.semantics.damage(run, "units", amounts=0.5).summary
        >>> left = left[left["of"] == "feature"].set_index("group")["fidelity"]
        >>> bool(left["specific"] < left["general"])
        True
    """
    data = require_run(run, "Damage").data.origin
    data.require_features("Judging damage")
    kind = one_of("kind", kind, AMOUNTS)
    check = share if kind == "units" else positive_number
    given = as_list(AMOUNTS[kind] if amounts is None else amounts)
    if not (levels := sorted({check("amounts", amount) for amount in given})):
        raise invalid("amounts", "one or more numbers", amounts)
    if whole_number("trials", trials) > _MOST_TRIALS:
        raise invalid("trials", f"at most {_MOST_TRIALS:,}", trials)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    weights, outputs_of = _network(run, epoch)
    harmed = _matrices(run, weights, kind, layer)
    rotated = isinstance(run, LinearRun) and run.method in _FORMULAS and len(weights) > 1

    def lesion(arrays: list[Floats], amount: float) -> list[Floats]:
        if kind == "units":
            count, cut = len(arrays[harmed[0]]), arrays[harmed[1]].copy()
            cut[:, rng.permutation(count)[: round(amount * count)]] = 0
            arrays[harmed[1]] = cut
            return arrays
        for place in harmed:
            # A zero is a connection that a module lacks.
            array, wired = arrays[place], arrays[place] != 0
            size = np.sqrt(np.sum(array**2) / max(int(wired.sum()), 1))
            wired = wired if isinstance(run, ModularRun) else np.ones_like(wired)
            arrays[place] = array + wired * rng.normal(0, amount * size, array.shape)
        return arrays

    intact, targets = run.outputs(epoch), data.targets
    facts = np.abs(targets) > 1e-12 * np.abs(targets).max()
    halves = np.where(facts, targets**2 / 2, np.inf)
    halves[intact * targets < halves] = np.inf
    sums = [np.zeros((len(levels), 2, count)) for count in targets.shape[::-1]]
    for _ in tracked("Damage", range(trials), "Use fewer `trials` or `amounts`."):
        whole = _rotated(run, weights, rng) if rotated else weights
        for number, amount in enumerate(levels):
            outputs = outputs_of(lesion(list(whole), amount))
            for axis, total in enumerate(sums):
                total[number] += _remains(outputs, intact, targets, halves, axis)

    generality = _generality(targets)
    features = _by_name("feature", data.output_names, generality[0], levels, sums[0] / trials)
    items = _by_name("item", data.item_names, generality[1], levels, sums[1] / trials)
    rows = [
        (of, amount, group, len(part), *part[_MEASURES].mean())
        for of, table in (("feature", features), ("item", items))
        for amount, own in table.groupby("amount")
        for group in GROUPS
        if len(part := own[own["group"] == group])
    ]
    summary = pd.DataFrame(rows, columns=["of", "amount", "group", "count", *_MEASURES])
    return Damage(kind, summary, features, items, rotated)


def _network(run: Run, epoch: int | None) -> tuple[list[Floats], Callable[[list[Floats]], Floats]]:
    """The run's weights, and the function that gives the outputs of any such weights."""
    data = run.data.origin
    if isinstance(run, LinearRun):
        return run.weights(epoch), lambda own: product([data.project(own[0].T).T, *own[1:]]).T
    if isinstance(run, NonlinearRun):
        trainer, arrays = run.trainer, run.trained_arrays(epoch)
        return arrays, lambda own: trainer.evaluate(trainer.state_with(own), data.inputs)
    learner, at_end = run.recipe.learner, run.schedule.epoch(epoch) == run.schedule.epochs
    saved = run.trained_arrays() if isinstance(run, RecordedOutputs) and at_end else []
    if not saved or not isinstance(learner, NonlinearLearner):
        raise NotApplicableError(
            "This run holds no weights at this age, so it cannot be damaged. Train it again."
        )
    return saved, lambda arrays: learner.predictor(data, arrays)(data.inputs)


def _matrices(run: Run, weights: list[Floats], kind: str, layer: int | None) -> list[int]:
    """The places among `weights` that get noise, or those below and above the units removed."""
    matrices = [place for place, array in enumerate(weights) if array.ndim > 1]
    last = len(matrices) - (kind == "units")
    layered = isinstance(run, LinearRun) or run.settings.get("learner") in _LAYERED
    if kind == "units" and not (last and layered):
        raise NotApplicableError(
            "This network has no known layer of hidden units to remove. Use `kind='noise'`."
        )
    first = 0 if layer is None else whole_number("layer", layer) - 1
    if first >= last and layer is not None:
        raise invalid("layer", f"from 1 to {last}", layer)
    return matrices[first : first + 2] if kind == "units" else matrices[first:layer]


def _rotated(run: Run, weights: list[Floats], rng: np.random.Generator) -> list[Floats]:
    """The same map, with each hidden layer in a random basis; a module's stays its own."""
    from scipy.linalg import block_diag
    from scipy.stats import ortho_group

    layers = list(weights)
    for place in range(len(layers) - 1):
        widths = [len(layers[place])]
        if isinstance(run, ModularRun):
            stacks = [part.weights() for part in run.parts]
            widths = [len(stack[min(place, len(stack) - 1)]) for stack in stacks]
        turn = block_diag(*(ortho_group.rvs(n, random_state=rng) if n > 1 else 1 for n in widths))
        layers[place], layers[place + 1] = turn @ layers[place], layers[place + 1] @ turn.T
    return layers


def _remains(outputs: Floats, intact: Floats, targets: Floats, halves: Floats, axis: int) -> Floats:
    """`fidelity` and `kept` of each feature (axis 0) or item (axis 1)."""
    sizes = np.linalg.norm(intact, axis=axis)
    sizes = np.where(sizes > 1e-9 * sizes.max(), sizes, np.nan)
    lengths = np.maximum(np.linalg.norm(outputs, axis=axis), 1e-150)
    known = np.count_nonzero(halves < np.inf, axis=axis)
    kept = np.count_nonzero(outputs * targets >= halves, axis=axis) / np.where(known, known, np.nan)
    return np.array([np.sum(outputs * intact, axis=axis) / lengths / sizes, kept])


def _generality(targets: Floats) -> tuple[Floats, Floats]:
    """Of each feature, and of each item; missing for one that is all zero."""
    squares = (targets / np.abs(targets).max()) ** 2
    with np.errstate(invalid="ignore"):
        features = squares.sum(axis=0) ** 2 / np.sum(squares**2, axis=0) / len(targets)
        return features, squares @ np.nan_to_num(features) / squares.sum(axis=1)


def _by_name(
    of: str, names: Sequence[str], generality: Floats, amounts: list[float], means: Floats
) -> pd.DataFrame:
    rounded = generality.round(9)
    low, high = np.nanquantile(rounded, [1 / 3, 2 / 3])
    specific, general = rounded <= low, rounded >= high
    if low == high:
        # So many tie that they have to be one group; it is the end at which they lie.
        specific &= (rounded < high) | (low == np.nanmin(rounded) < np.nanmax(rounded))
        general &= (rounded > low) | (high == np.nanmax(rounded) > np.nanmin(rounded))
    groups = np.select([specific, general], [GROUPS[0], GROUPS[2]], GROUPS[1])
    order = ranked(-means[:, 0].mean(axis=0), names)
    order = order[~np.isnan(generality[order])]
    rows = np.repeat(order, len(amounts))
    values = means[:, :, order].transpose(1, 2, 0).reshape(2, -1)
    table = pd.DataFrame({of: names, "generality": generality, "group": groups}).iloc[rows]
    measures = dict(zip(_MEASURES, values, strict=True))
    return table.reset_index(drop=True).assign(amount=np.tile(amounts, len(order)), **measures)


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

    taught = places_among(old.item_names, lesson.item_names) >= 0
    likeness = (unit_rows(old.targets) @ unit_rows(lesson.targets)[:, outs].T).max(axis=1)
    shift = np.mean(outputs["after"] - outputs["before"], axis=0)
    return Disturbance(
        by_harm("item", old.item_names, 1, taught=taught, likeness=likeness),
        by_harm("feature", old.output_names, 0, shift=shift),
    )
