"""The Python, or the commands, that repeat a run and its page."""

import dataclasses
from typing import Any

import numpy as np

from deeplinear.chains.recipe_format import describe_own, elements, is_built_in, recorded_fields
from deeplinear.channels.pipeline import Pipeline, Step
from deeplinear.core.run import Chain, Run
from deeplinear.core.schedule import Schedule
from deeplinear.learners.defaults import default_records
from deeplinear.learners.protocol import with_hooks
from deeplinear.options.parts import Training

_LINE = 88


def repeat_text(result: Run | Chain, tolerance: float | None, all_epochs: bool) -> str:
    """The commands if a command made `result`, else Python. The page's own options are included."""
    options: dict[str, Any] = {"all_epochs": True} if all_epochs else {}
    if tolerance not in (None, result.settings.get("tolerance")):
        options["tolerance"] = tolerance
    if command := result.settings.get("command"):
        flags = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f" {value!r}")
            for name, value in options.items()
        ]
        page = "\n# Then, in the folder of its results:\ndeeplinear report run.nc "
        return str(command) + (page + " ".join(flags)) * bool(flags)
    keywords = "".join(f", {name}={value!r}" for name, value in options.items())
    return python_call(result) + f'\ndl.report(result, "report.html"{keywords})' * bool(options)


def python_call(result: Run | Chain) -> str:
    """Code that gives `result` again. Comments name what code cannot hold, such as the data."""
    needs = {"data": f"the dataset {result.data.name!r}"}
    if result.data is not result.data.origin:
        needs["data"] = f"what this learner was taught of {result.data.origin.name!r}, its `.data`"
    recipe = dataclasses.replace(result.recipe, schedule=_briefly(result))
    code = _code(recipe, "recipe", needs)
    comments = [f"# {name}: {' '.join(what.split())}" for name, what in needs.items()]
    lines = ["import deeplinear as dl", "", *comments, f"recipe = {code}"]
    return "\n".join([*lines, "result = recipe.run(data)"])


def _briefly(result: Run | Chain) -> Schedule | Training:
    """The schedule, without the list of its records where a number or the default gives them."""
    schedule = result.schedule
    epochs, rate = schedule.epochs, schedule.rate
    if epochs == 1:
        # One epoch may stand for all the training of a learner that takes no `epochs`.
        return schedule
    own = with_hooks(result.recipe.learner).default_records(result.data, epochs, rate)
    for records in (len(schedule.records), None):
        meant = records or own or default_records(result.data, epochs, rate)
        if Schedule(epochs, rate, meant).records == schedule.records:
            return Training(epochs, rate, records, schedule.batch_size)
    return schedule


def _code(value: Any, name: str, needs: dict[str, str]) -> str:
    """An expression for `value`. What has none becomes a variable, which is added to `needs`."""
    if value is None or isinstance(value, bool | int | float | str):
        return repr(value)
    if isinstance(value, Pipeline):
        value = tuple(elements(value))
    if isinstance(value, tuple) and not any(isinstance(one, np.ndarray) for one in value):
        return _bracketed("[", [_code(one, name, needs) for one in value], "]")
    if is_built_in(value):
        arguments = [
            f"{field}={_code(given, field, needs)}"
            for field, given in recorded_fields(value).items()
            if not _is_default(given, value.__dataclass_fields__[field])
        ]
        return _bracketed(f"dl.{value.public_name}(", arguments, ")")
    variable = "step" if isinstance(value, Step) else name
    if variable in needs:
        variable += f"_{len(needs)}"
    needs[variable] = "the arrays that were given" if type(value) is tuple else describe_own(value)
    return variable


def _is_default(value: Any, field: "dataclasses.Field[Any]") -> bool:
    if field.default_factory is dataclasses.MISSING:
        return value is None if field.default is None else bool(value == field.default)
    return bool(value == field.default_factory())


def _bracketed(opening: str, parts: list[str], closing: str) -> str:
    line = opening + ", ".join(parts) + closing
    if len(line) <= _LINE or all(part[0].isdigit() for part in parts):
        return line
    indented = "".join("\n    " + part.replace("\n", "\n    ") + "," for part in parts)
    return f"{opening}{indented}\n{closing}"
