"""Let commands share sets of flags, which Typer cannot do by itself."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter of `command` into a flag for each of its fields."""
    groups: dict[str, Any] = {}
    flat = []
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            flat += [
                inspect.Parameter(
                    field.name, parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
                )
                for field in dataclasses.fields(parameter.annotation)
            ]
        else:
            flat.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        for name, group in groups.items():
            own = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            values[name] = group(**own)
        command(**values)

    spread.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return spread


def listed(text: str | None) -> list[str]:
    """The comma-separated parts of a flag's value."""
    return [part.strip() for part in (text or "").split(",") if part.strip()]
