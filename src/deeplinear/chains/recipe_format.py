"""A recipe as plain JSON, and back. JSON holds no code, so a user's own object is only named."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from deeplinear.channels.pipeline import Pipeline, Step
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.learners.estimators import Estimator, is_estimator
from deeplinear.options.declaring import UNRECORDED, Declared, required_fields
from deeplinear.options.parts import public_class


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
    if is_estimator(part):
        return repr(Estimator(part))
    if hasattr(part, "__name__"):
        return str(part.__name__)
    shown = repr(part)
    return shown if " at 0x" not in shown and len(shown) <= 200 else type(part).__name__


def _own_name(part: Any, named: dict[str, list[str | int]]) -> str:
    """A name for a user's object, such as "Scale", or "Scale (2)" for the next of its class.

    `named` collects the objects so far. Those that differ but are described alike get numbers.
    """
    description = describe_own(part)
    if isinstance(part, Absent):
        return description
    namesakes = named.setdefault(description, [])
    # A user's == may compare arrays, so only an informative repr shows two objects to be equal.
    identity = description if description == repr(part) else id(part)
    if identity not in namesakes:
        namesakes.append(identity)
    number = namesakes.index(identity) + 1
    return description if number == 1 else f"{description} ({number})"


def encode(value: Any, store: Callable[[np.ndarray], Any] = np.ndarray.tolist) -> Any:
    """`value` as plain JSON. `store` gives what stands for an array."""
    named: dict[str, list[str | int]] = {}

    def plain(value: Any) -> Any:
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            return {"array": store(value)}
        if isinstance(value, list | tuple | Pipeline):
            return [plain(one) for one in elements(value)]
        if is_built_in(value):
            fields = {name: plain(one) for name, one in recorded_fields(value).items()}
            return {"kind": value.public_name, **fields}
        return {"own": _own_name(value, named), "step": isinstance(value, Step)}

    return plain(value)


def decode(entry: Any, own: Sequence[Any] = (), fetch: Callable[[Any], Any] = np.array) -> Any:
    """The inverse of `encode`. The user's `own` objects take the places that name them."""
    named: dict[str, list[str | int]] = {}
    objects, used = {_own_name(one, named): one for one in own}, set()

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
        if "kind" not in entry:
            raise invalid("Each part of a recipe", 'named by its "kind", as in to_dict', entry)
        fields = {name: rebuilt(value) for name, value in entry.items() if name != "kind"}
        part = public_class(str(entry["kind"]))
        known = {field.name for field in dataclasses.fields(part)} if part else set()
        if part is None or not set(fields) <= known:
            what = f" with {', '.join(sorted(set(fields) - known))}" if part else ""
            raise InputError(
                f"The recipe holds {entry['kind']!r}{what}, which this deeplinear does not "
                "know. Check the spelling, or upgrade deeplinear."
            )
        if lacking := [name for name in required_fields(part) if name not in fields]:
            raise InputError(f"The recipe's {entry['kind']} lacks its {lacking[0]!r}. Add that.")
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
        yield from absent_parts(tuple(vars(value).values()))
    elif isinstance(value, tuple | Pipeline):
        for one in elements(value):
            yield from absent_parts(one)


def elements(value: Sequence[Any] | Pipeline) -> Sequence[Any]:
    """The members of a list, or a channel as a list."""
    if not isinstance(value, Pipeline):
        return value
    return value.steps if value.source is None else (value.source, *value.steps)


def recorded_fields(part: Any) -> dict[str, Any]:
    """The arguments that make a built-in part again."""
    fields = dataclasses.fields(part)
    recorded = [field for field in fields if field.init and field.metadata != UNRECORDED]
    return {field.name: getattr(part, field.name) for field in recorded}
