"""The recipe of a result that carries none: one from a file of format 1, or from a bare `fit`."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np

from deeplinear.chains.population import Population
from deeplinear.chains.recipe import Recipe
from deeplinear.chains.recipe_format import Absent, AbsentStep
from deeplinear.core.chain import Chain
from deeplinear.core.run import LinearRun, Run
from deeplinear.learners.linear.network import Network
from deeplinear.learners.modular import Modular, Module
from deeplinear.learners.rules import RuleNetwork
from deeplinear.nonlinear.mlp import MLP
from deeplinear.options.table import public_class


def recipe_from_settings(result: Run | Chain) -> Recipe:
    """What the flat settings say. Whatever they do not spell out is marked as absent."""
    settings = result.settings
    learner, seed = _learner(Chain.of(result)[0]), settings.get("seed", 0)
    if isinstance(result, Run):
        return Recipe(learner, result.schedule, seed=seed)
    return Recipe(
        learner,
        result.schedule,
        cast(Any, _steps(settings.get("channel", ()), result[0])),
        Population(settings.get("population", 1), settings.get("parents")),
        generations=len(result),
        same_start=settings.get("same_start", False),
        seed=seed,
    )


def _learner(run: Run) -> Any:
    settings = run.settings
    kind = settings.get("learner", "a learner of your own")
    parts = settings.get("modules", [settings])
    if any(part.get("start") == "given" for part in parts):
        if kind == "linear" and run.method in ("descent", "flow"):
            return Network(method=run.method, initial_weights=cast(LinearRun, run).weights(0))
        return Absent("the learner with its starting weights")
    if kind == "linear":
        return _network(settings)
    if kind == "modular":
        return Modular([Module(one["inputs"], one["outputs"], _network(one)) for one in parts])
    if kind == "rule":
        strength = abs(settings["gamma"] or settings["kappa"])
        return RuleNetwork(settings["rule"], _network(settings), strength)
    if kind == "mlp" and settings["optimizer"] == "sgd":
        own = {name: settings[name] for name in ("bias", "precision")}
        return MLP.like(_network(settings), settings["activation"], **own)
    return Absent(kind)


def _network(settings: Mapping[str, Any]) -> Network:
    shape = {name: settings[name] for name in ("depth", "init_scale", "pi0", "start", "method")}
    return Network(hidden=settings["hidden"] or None, **shape)


def _steps(texts: Sequence[str], first: Run) -> list[Any]:
    """A HoldOut's repr is abridged, but the first lesson shows its items if no other step chose."""
    steps = [_step(text) for text in texts]
    choosing = [
        place
        for place, step in enumerate(steps)
        if step.applies_at_start or isinstance(step, Absent)
    ]
    if len(choosing) == 1 and texts[choosing[0]].startswith("HoldOut("):
        rows = np.setdiff1d(first.data.origin.origin_rows, first.data.origin_rows)
        if len(rows):
            steps[choosing[0]] = public_class("systematicity.HoldOut")(rows.tolist())
    return steps


def _step(text: str) -> Any:
    """A built-in step from its repr, such as "Noise(scale=0.1)". Nothing is evaluated."""
    with suppress(SyntaxError, ValueError):
        call = ast.parse(text, mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            step = public_class(f"channels.{call.func.id}")
            if step is not None:
                return step(**{str(one.arg): ast.literal_eval(one.value) for one in call.keywords})
    return AbsentStep(text)
