"""How a flag is declared, and how its value is taken apart."""

from typing import Any

import typer

from deeplinear.errors import invalid


def flag(name: str, metavar: str | None, text: str, panel: str | None = None) -> Any:
    """The annotation that declares a flag. `metavar` is None for a switch."""
    return typer.Option(name, metavar=metavar, help=text, show_default=False, rich_help_panel=panel)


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
