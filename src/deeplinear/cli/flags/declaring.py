"""How a flag is declared, and how its value is taken apart."""

import dataclasses
from typing import Any, cast

import typer

from deeplinear.errors import invalid


def flag(
    text: str,
    metavar: str | None = None,
    *,
    default: Any = None,
    name: str | None = None,
    panel: str | None = None,
) -> Any:
    """Declare a flag, as the default of a parameter or field: `top: int | None = flag(…)`.

    It is called after its parameter, unless it has a `name`. A `bool | None` gives both --x and
    --no-x, and the `default` ... makes a flag required.
    """
    shown = bool(default) and default is not ...
    names = [name] if name else []
    return typer.Option(
        default, *names, metavar=metavar, help=text, show_default=shown, rich_help_panel=panel
    )


def argument(metavar: str | None, text: str) -> Any:
    """The annotation that declares an argument."""
    return typer.Argument(metavar=metavar, help=text, show_default=False)


@dataclasses.dataclass(frozen=True)
class Flags:
    """A group of flags, or of further groups, which a command takes as one parameter."""

    def given(self) -> dict[str, Any]:
        """The flags that were set to something other than their default, by their fields' names."""
        found: dict[str, Any] = {}
        for field in dataclasses.fields(self):
            if isinstance(value := getattr(self, field.name), Flags):
                found |= value.given()
            elif value not in (cast(Any, field.default).default, []):
                found[field.name] = value
        return found


def dashed(name: str) -> str:
    """A parameter's name as a flag."""
    return "--" + name.replace("_", "-")


def listed(text: str | None) -> list[str]:
    """The comma-separated parts of a flag's value."""
    return [part.strip() for part in (text or "").split(",") if part.strip()]


def numbers(name: str, text: str | None) -> Any:
    """A flag's number, or its comma-separated list of numbers; None if it was not given."""
    if text is None:
        return None
    try:
        values = [int(part) if part.isdecimal() else float(part) for part in listed(text)]
    except ValueError:
        raise invalid(name, "a number, or numbers between commas", text) from None
    return values[0] if len(values) == 1 else values


def names_in(text: str, known: Any) -> list[str]:
    """The names between commas or semicolons, unless those belong to a name that is `known`."""
    names = {name.casefold() for name in known}
    if text.strip().casefold() in names:
        return [text]
    found = []
    for part in listed(text):
        whole = names & {part.casefold(), part.rpartition("=")[0].strip().casefold()}
        found += [part] if whole else listed(part.replace(";", ","))
    return found or [text]
