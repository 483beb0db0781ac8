"""Let commands share sets of flags, which Typer cannot do by itself."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from deeplinear.errors import invalid


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter of `command`, at any depth, into a flag for each field."""
    flat = list(_flags(command))

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        _call(command, values)

    spread.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return spread


def _flags(target: Any) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(target).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            yield from _flags(parameter.annotation)
        else:
            yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _call(target: Any, values: dict[str, Any]) -> Any:
    return target(
        **{
            name: _call(parameter.annotation, values)
            if dataclasses.is_dataclass(parameter.annotation)
            else values[name]
            for name, parameter in inspect.signature(target).parameters.items()
        }
    )


def listed(text: str | None) -> list[str]:
    """The comma-separated parts of a flag's value."""
    return [part.strip() for part in (text or "").split(",") if part.strip()]


def numbers(flag: str, text: str | None) -> Any:
    """A flag's number, or its comma-separated list of numbers; None if it was not given."""
    if text is None:
        return None
    try:
        values = [int(part) if part.isdecimal() else float(part) for part in listed(text)]
    except ValueError:
        raise invalid(flag, "a number, or numbers between commas", text) from None
    return values[0] if len(values) == 1 else values
