"""A recipe as plain JSON, and back. JSON holds no code, so a user's own object is only named."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from deeplinear.channels.pipeline import Pipeline, Step
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.options.declaring import UNRECORDED, Declared
from deeplinear.options.table import public_class


@dataclass(frozen=True)
class Absent:
    """Stands for a user's own learner or function in a recipe that was saved without it."""

    description: str

    def __call__(self, *arguments: Any) -> NoReturn:
        raise NotApplicableError(
            f"This needs {self.description}, which a file cannot hold. "
            "Pass it to deeplinear.load as own=[…]."
        )

    fit = apply = __call__


class AbsentStep(Absent, Step):
    """Likewise for a step."""


def is_built_in(part: Any) -> bool:
    """Whether a recipe can rebuild `part` from its name. A user's subclass is the user's own."""
    return isinstance(part, Declared) and public_class(part.public_name) is type(part)


def describe_own(part: Any) -> str:
    """A name for a user's own object that is the same in every process."""
    if isinstance(part, Absent):
        return part.description
    if hasattr(part, "__name__"):
        return str(part.__name__)
    shown = repr(part)
    return shown if " at 0x" not in shown and len(shown) <= 200 else type(part).__name__


def encode(value: Any, store: Callable[[np.ndarray], Any] = np.ndarray.tolist) -> Any:
    """`value` as plain JSON. `store` gives what stands for an array."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        return {"array": store(value)}
    if isinstance(value, list | tuple | Pipeline):
        return [encode(one, store) for one in _elements(value)]
    if is_built_in(value):
        fields = {name: encode(one, store) for name, one in _recorded_fields(value).items()}
        return {"kind": value.public_name, **fields}
    return {"own": describe_own(value), "step": isinstance(value, Step)}


def decode(entry: Any, own: Sequence[Any] = (), fetch: Callable[[Any], Any] = np.array) -> Any:
    """The inverse of `encode`. The user's `own` objects take the places that name them."""
    objects, used = {describe_own(one): one for one in own}, set()

    def rebuilt(entry: Any) -> Any:
        if isinstance(entry, list):
            return tuple(map(rebuilt, entry))
        if not isinstance(entry, Mapping):
            return entry
        if "array" in entry:
            return fetch(entry["array"])
        if "own" in entry:
            used.add(name := entry["own"])
            return objects.get(name, (AbsentStep if entry.get("step") else Absent)(name))
        fields = {name: rebuilt(value) for name, value in entry.items() if name != "kind"}
        part = public_class(str(entry.get("kind")))
        known = {field.name for field in dataclasses.fields(part)} if part else set()
        if part is None or not set(fields) <= known:
            what = f" with {', '.join(sorted(set(fields) - known))}" if part else ""
            raise InputError(
                f"The recipe holds {entry.get('kind')!r}{what}, which this deeplinear does not "
                "know. Check the spelling, or upgrade deeplinear."
            )
        return part(**fields)

    result = rebuilt(entry)
    if stray := objects.keys() - used:
        needed = f"It needs {' and '.join(sorted(used))}" if used else "It needs none of your own"
        raise InputError(f"The recipe was not made with {stray.pop()}. {needed}.")
    return result


def absent_parts(value: Any) -> Iterator[Absent]:
    """Every stand-in within `value`."""
    if isinstance(value, Absent):
        yield value
    elif isinstance(value, Declared) and not isinstance(value, Schedule):
        for one in vars(value).values():
            yield from absent_parts(one)
    elif isinstance(value, tuple | Pipeline):
        for one in _elements(value):
            yield from absent_parts(one)


def _elements(value: Sequence[Any] | Pipeline) -> Sequence[Any]:
    if not isinstance(value, Pipeline):
        return value
    return value.steps if value.source is None else (value.source, *value.steps)


def _recorded_fields(part: Any) -> dict[str, Any]:
    fields = dataclasses.fields(part)
    recorded = [field for field in fields if field.init and field.metadata != UNRECORDED]
    return {field.name: getattr(part, field.name) for field in recorded}
