"""Open a run file of any format. Format 1 has no recipe, so its flat settings give one."""

import ast
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from deeplinear.arrays import frozen
from deeplinear.chains import recipe_format, run_files
from deeplinear.chains.population import Population
from deeplinear.chains.recipe import Recipe
from deeplinear.chains.recipe_format import Absent, AbsentStep
from deeplinear.chains.run_files import FORMAT_VERSION, Fetch, decode_data
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import DeeplinearError, InputError
from deeplinear.learners.linear.network import Network
from deeplinear.learners.modular import Modular, ModularRun, Module, module_lesson
from deeplinear.learners.rules import RuleNetwork
from deeplinear.machine import require_memory
from deeplinear.options.parts import public_class
from deeplinear.results.parts import Detail


def load(path: str | os.PathLike[str], *, own: Iterable[Any] = ()) -> Run | Chain:
    """Read what `save` wrote. Every analysis works on the result as it did on the original.

    Args:
        path: A run file of any format version.
        own: The learners, steps and functions of your own that made the result. A file only names
            them, so without them the result cannot be run again.

    Returns:
        The run or chain, with its `recipe`.

    Examples:
        >>> import tempfile
        >>> import deeplinear as dl
        >>> chain = dl.iterate(dl.datasets.compositional())
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     dl.load(chain.save(f"{folder}/run.nc")).recipe == chain.recipe
        True
    """
    import h5py

    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the run file in it, such as {path / 'run.nc'}.")
    if not path.is_file():
        raise InputError(f"There is no run file {str(path)!r}. Check the path.")
    require_memory(path.stat().st_size / 8, f"Opening {path}", "Use a machine with more memory.")
    try:
        # h5py leaves netCDF's dimension links unread; HDF5 can loop for ever on damaged ones.
        with h5py.File(path, "r", locking=False) as file:
            version = int(np.ravel(file.attrs["format_version"])[0])
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this deeplinear reads up to "
                    f"{FORMAT_VERSION}. Upgrade deeplinear."
                )
            manifest, numbers = file["manifest"][...], file["numbers"][...]
            if not np.array_equal(file["checksum"][...], run_files.checksum(manifest, numbers)):
                raise ValueError("the checksum does not match")
    except DeeplinearError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: permission denied.") from error
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, MemoryError) as error:
        if path.suffix.lower() != ".nc" and not h5py.is_hdf5(path):
            raise InputError(
                f"{path} is not a deeplinear run file. Give the run.nc that `deeplinear learn` or "
                "`deeplinear iterate` writes."
            ) from error
        raise InputError(
            f"{path} is damaged, or is not a deeplinear run file. "
            "Restore it from a copy, or repeat the run."
        ) from error
    fetch = partial(run_files.array_at, frozen(numbers.astype(float, copy=False)))
    return _decode(json.loads(manifest.tobytes()), fetch, list(own))


def _decode(manifest: dict[str, Any], fetch: Fetch, own: Sequence[Any]) -> Run | Chain:
    """The inverse of `encode`. The user's `own` objects complete the recipe."""
    recipe = recipe_format.decode(manifest["recipe"], own, fetch) if "recipe" in manifest else None
    origin, schedule = decode_data(manifest["data"], fetch, None), Schedule(*manifest["schedule"])
    populations: list[tuple[Run, ...]] = []

    def notes(entry: Mapping[str, Any]) -> tuple[str, ...]:
        details = manifest.get("details", ())
        return tuple(Detail(note) if note in details else note for note in entry["notes"])

    def run_of(entry: Mapping[str, Any]) -> Run:
        if (lesson := entry["data"]) == "inherited":
            data = populations[-1][0].as_dataset()
        else:
            data = origin if lesson == "original" else decode_data(lesson, fetch, origin)
        state = {name: fetch(place) for name, place in entry["state"].items()}
        run: Run = _run(entry["kind"], data, schedule, entry["description"], state)
        run.remember(*map(fetch, entry["history"]))
        return run.annotated(notes(entry))

    for entries in manifest["runs"]:
        populations.append(tuple(map(run_of, entries)))
    chain = Chain(tuple(populations), manifest["description"], notes(manifest))
    result = chain if manifest["chain"] else chain[0]
    if recipe is None:
        # Format 1 has only the flat settings.
        recipe = recipe_format.decode(recipe_format.encode(_recipe_from_settings(result)), own)
    for generation, learners in enumerate(populations):
        for member, run in enumerate(learners):
            run.made_by(recipe, recipe.place_of(generation, member))
    return result


def _run(kind: str, data: Dataset, schedule: Schedule, description: Any, state: Any) -> Any:
    """A run from its saved arrays."""
    shared, own = (data, schedule, description), {}
    if kind not in run_files.REBUILT:
        recorded = {"weights": run_files.RecordedWeights, "outputs": run_files.RecordedOutputs}
        return recorded[kind](*shared, arrays=state)
    if kind == "modular":
        parts = []
        for number, entry in enumerate(description["modules"]):
            method, prefix = entry["method"], f"{number}/"
            cut = module_lesson(Module(entry["inputs"], entry["outputs"]), data, method)
            held = {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
            if method == "theory" and entry.get("imbalance"):
                method = "imbalanced theory"
            part = method if method in run_files.REBUILT else "simulated"
            parts.append(_run(part, cut, schedule, entry, held))
        return ModularRun(*shared, parts=tuple(parts))
    numbers = range(1, description["depth"] + 1)
    if kind == "forecast":
        own["growing"] = state["growing"]
    if kind in ("riccati", "simulated", "rule"):
        own["start"] = [state[f"start_{number}"] for number in numbers]
    if kind in ("simulated", "rule"):
        own["saved_end"] = [state[f"end_{number}"] for number in numbers]
        own["shuffle_seed"] = int(state["shuffle_seed"][0])
    return run_files.REBUILT[kind](*shared, **own)


def _recipe_from_settings(result: Run | Chain) -> Recipe:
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
        return public_class("MLP").like(_network(settings), settings["activation"], **own)
    return Absent(kind)


def _network(settings: Mapping[str, Any]) -> Network:
    shape = {name: settings[name] for name in ("depth", "init_scale", "pi0", "start", "method")}
    return Network(hidden=settings["hidden"] or None, **shape)


def _steps(texts: Sequence[str], first: Run) -> list[Any]:
    """A HoldOut's repr is abridged, but the first lesson shows its items if no other step chose."""
    steps = [_step(text) for text in texts]
    choosing = [n for n, one in enumerate(steps) if one.applies_at_start or isinstance(one, Absent)]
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
