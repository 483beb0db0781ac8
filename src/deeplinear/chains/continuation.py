"""Go on from a trained network: carry its weights over to new data by name."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from deeplinear import theory
from deeplinear.arrays import Floats, Ints, product
from deeplinear.chains.loop import WEIGHTS, stream
from deeplinear.chains.recipe import Recipe
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import first_few, match_names
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.learners import defaults
from deeplinear.learners.defaults import default_pi0, default_rate, development_time, printable
from deeplinear.learners.linear.network import Network
from deeplinear.learners.protocol import Learner
from deeplinear.learners.rules import RuleNetwork
from deeplinear.options.parts import Training
from deeplinear.results.wording import counted


def continued(
    recipe: Recipe, data: Dataset, earlier: Run | Chain, *, own_learner: bool
) -> tuple[Recipe, Dataset]:
    """The recipe that starts from the last weights of `earlier`, and the lesson to run it on.

    Without `own_learner`, the recipe's learner gives way to one of the earlier kind.
    """
    if not isinstance(earlier, Run | Chain):
        raise invalid("start_from", "a run, such as deeplinear.load(path)", earlier)
    if not isinstance(data, Dataset):
        raise invalid("data", "a Dataset, such as read_table(path)", type(data).__name__)
    run = Chain.of(earlier)[-1]
    layers = _last_weights(run)
    learner: Any = recipe.learner if own_learner else _learner_like(run, recipe.learner)
    if not hasattr(learner, "initial_weights"):
        raise InputError(f"{type(learner).__name__} cannot start from another run's weights.")
    if learner.initial_weights is not None:
        raise InputError("Give only one of `start_from` and `initial_weights`.")
    if learner.depth not in (Network.depth, len(layers)):
        raise invalid("depth", f"{len(layers)}, as in the earlier run", learner.depth)
    lesson, notes = _lesson(data, run)
    if learner.depth != len(layers):
        # The default depth cannot be told from one that was asked for.
        notes.append(
            f"The network keeps the earlier run's depth of {len(layers)}, whatever `depth` says."
        )
    layers = _widened(layers, run, lesson, stream(recipe.seed, 0, 0, WEIGHTS))
    learner, schedule = replace(learner, initial_weights=layers), recipe.schedule
    if isinstance(schedule, Training):
        schedule = _training(schedule, lesson, layers, run)
    settled = replace(recipe, learner=learner, schedule=schedule, notes=(*recipe.notes, *notes))
    return settled, lesson


def places_among(names: Sequence[str], known: Sequence[str]) -> Ints:
    """Where each name stands in `known`, or -1. A repeated name pairs off in order."""
    free: dict[str, list[int]] = {}
    for place, name in enumerate(known):
        free.setdefault(name, []).append(place)
    namesakes = (free[known[one]] if one >= 0 else [] for one in match_names(names, known).places)
    return np.array([own.pop(0) if own else -1 for own in namesakes], dtype=np.int64)


def _last_weights(run: Run) -> list[Floats]:
    if isinstance(run, LinearRun) and run.data.known_by != "spectrum":
        return run.weights()
    plain_mlp = run.settings.get("learner") == "mlp" and not run.settings["bias"]
    if plain_mlp and hasattr(run, "trained_arrays") and (layers := run.trained_arrays()):
        return list(layers)
    raise NotApplicableError(
        "Learning can go on from the weights of a linear network on named inputs, or of an "
        "MLP without biases. This run has no such weights."
    )


def _learner_like(run: Run, asked: Learner) -> Learner:
    """A learner of the run's kind whose start is still open; `asked` if that is a plain network."""
    learner: Any = run.recipe.learner
    if isinstance(learner, Network):
        return asked
    if isinstance(learner, RuleNetwork):
        return RuleNetwork(learner.rule, cast(Network, asked), learner.strength)
    if run.settings.get("learner") == "mlp":
        return cast(Learner, learner.like(asked, learner.activation))
    raise NotApplicableError(
        f"A {type(learner).__name__} cannot go on learning as it is. "
        "To train its weights as one plain network, give `learner=Network()`."
    )


def _extended(known: Sequence[str], names: Sequence[str]) -> tuple[list[str], Ints]:
    """`known` followed by the new `names`, and where each of `names` stands in that."""
    places = places_among(names, known)
    new = np.flatnonzero(places < 0)
    places[new] = len(known) + np.arange(len(new))
    return [*known, *(names[number] for number in new.tolist())], places


def _lesson(data: Dataset, run: Run) -> tuple[Dataset, list[str]]:
    """`data` on the earlier inputs and outputs followed by its new ones, and notes on that."""
    old = run.data.origin
    if (data.input_names, data.output_names) == (old.input_names, old.output_names):
        return data, []
    for table in (data, old):
        table.require_rows("Matching a new table to an earlier run")
        table.require_features("Matching a new table to an earlier run")
    if data.one_hot != old.one_hot:
        raise InputError(
            "One of the two tables has one-hot items and the other has columns of inputs. "
            "Read both with the same `inputs`."
        )
    inputs, ins = _extended(old.input_names, data.input_names)
    outputs, outs = _extended(old.output_names, data.output_names)
    kind = "item" if data.one_hot else "input"
    added = {kind: inputs[len(old.input_names) :], "feature": outputs[len(old.output_names) :]}
    if (len(added[kind]), len(added["feature"])) == (len(ins), len(outs)):
        raise InputError(
            f"The new table shares no {kind} and no feature with the earlier run, whose features "
            f"are {first_few(old.output_names)}. Spell the names alike in both."
        )
    notes = [
        f"New to the network: {counted(len(names), what)} ({first_few(names)})."
        for what, names in added.items()
        if names
    ]
    rows = np.zeros((len(data.item_names), len(inputs)))
    rows[:, ins] = data.inputs
    targets = np.zeros((len(rows), len(outputs)))
    targets[:, : len(old.output_names)] = run.predict(rows[:, : len(old.input_names)])
    targets[:, outs] = data.targets
    if lacking := len(outputs) - len(outs):
        notes.append(
            f"The new table lacks {counted(lacking, 'feature')} of the earlier one. There the "
            "network is taught what it already says, which for a new item is 0."
        )
    shared: dict[str, Any] = {"output_names": outputs, "name": data.name, "notes": data.notes}
    if data.one_hot:
        return _among_earlier_items(data, old, targets, inputs, ins, **shared), notes
    own: dict[str, Any] = {"item_names": data.item_names, "categories": data.categories}
    return Dataset(rows, targets, input_names=inputs, weights=data.weights, **own, **shared), notes


def _among_earlier_items(
    data: Dataset, old: Dataset, taught: Floats, names: list[str], rows: Ints, **shared: Any
) -> Dataset:
    """The new rows as a subset of one table of all items, so that a run answers for them all."""
    count = len(old.item_names)
    targets, weights = np.zeros((len(names), taught.shape[1])), np.zeros(len(names))
    targets[:count, : len(old.output_names)], weights[:count] = old.targets, old.weights * count
    targets[rows], weights[rows] = taught, data.weights * len(rows)
    categories = {}
    for level in {**old.categories, **data.categories}:
        labels = np.full(len(names), "", dtype=object)
        labels[:count] = old.categories.get(level, "")
        if level in data.categories:
            labels[rows] = data.categories[level]
        categories[level] = labels.tolist()
    whole = Dataset(
        None, targets, item_names=names, weights=weights, categories=categories, **shared
    )
    return whole if len(rows) == len(names) else whole.subset(np.sort(rows))


def _widened(
    layers: list[Floats], run: Run, lesson: Dataset, rng: np.random.Generator
) -> list[Floats]:
    """The weights with small ones for each new input and output, as a new network would have.

    A closed form of no set width has only a unit for each mode. It gains one for each further
    mode, in directions that it does not use, so that its weights stay exactly balanced.
    """
    depth, whole = len(layers), lesson.origin
    size = default_pi0(whole.spectrum, depth) ** (1 / depth)
    open_width = run.settings.get("hidden") == []
    scale = 0.0 if open_width else size / math.sqrt(len(layers[0]))
    wider = list(layers)
    more = len(whole.input_names) - layers[0].shape[1]
    wider[0] = np.hstack([wider[0], rng.normal(0, scale, (len(wider[0]), more))])
    more = len(whole.output_names) - len(layers[-1])
    wider[-1] = np.vstack([wider[-1], rng.normal(0, scale, (more, wider[-1].shape[1]))])
    spare = whole.spectrum.rank - len(layers[0])
    if not open_width or depth == 1 or spare <= 0:
        return wider

    def unused(used: Floats) -> Floats:
        drawn = rng.standard_normal((len(used), spare))
        return np.asarray(np.linalg.qr(np.hstack([used, drawn]))[0][:, -spare:] * size)

    first = np.vstack([wider[0], unused(wider[0].T).T])
    last = np.hstack([wider[-1], unused(wider[-1])])
    small = np.diag([0.0] * len(layers[0]) + [size] * spare)
    return [first, *(np.pad(layer, (0, spare)) + small for layer in wider[1:-1]), last]


def _training(asked: Training, lesson: Dataset, layers: list[Floats], run: Run) -> Training:
    """The open rate is one that the trained weights bear; the time suffices for new modes."""
    depth, variance = len(layers), float(lesson.eigenbasis.variances.max())
    rate, plain = asked.rate, run.settings.get("learner") == "linear"
    if rate is None:
        largest = float(np.linalg.norm(product(layers), 2))
        if depth == 2:
            # Imbalanced layers are stiffer than their map alone shows.
            largest = sum(float(np.linalg.norm(layer, 2)) ** 2 for layer in layers) / 2
        limits = [default_rate(lesson, depth), 0.1 * theory.stable_rate(largest, variance, depth)]
        if not plain:
            limits.append(run.schedule.rate * run.data.eigenbasis.variances.max() / variance)
        rate = printable(min(limits))
    if (epochs := asked.epochs_at(rate)) is None:
        time = development_time(lesson.spectrum, default_pi0(lesson.spectrum, depth), depth)
        # That is the time of a fresh, aligned start. Weights that are bent to few items, or that
        # are deep or follow another rule, take longer to turn to a new mode.
        if depth > 2 or not plain:
            time *= 4
        elif lesson is not lesson.origin:
            time *= 2
        if (epochs := math.ceil(time / rate)) > defaults.MOST_SIMULATED:
            raise InputError(
                f"At rate {rate:g} the new table would take {epochs:.1e} epochs. Give `epochs`."
            )
    return replace(asked, epochs=epochs, rate=rate, time=None)
