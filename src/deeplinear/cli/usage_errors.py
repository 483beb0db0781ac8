"""A command line that cannot be parsed gets one message with its cure, like any bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from deeplinear.cli.catalogue import COMMANDS
from deeplinear.errors import InputError

# Typer exports no name for it, and takes it from Click or from its own copy, by version.
_UsageError: Any = typer.BadParameter.__base__


@contextmanager
def as_input_errors(command: str | None) -> Iterator[None]:
    """Turn the parser's complaints about a `command`, or about the choice of one, into ours."""
    try:
        yield
    except _UsageError as error:
        raise InputError(_message(error, command)) from None


def _message(error: Any, command: str | None) -> str:
    cause = " ".join(error.format_message().split())
    cause += "" if cause.endswith((".", "?")) else "."
    if command is None:
        return f"{cause} `deeplinear --help` lists the commands."
    if type(error).__name__ == "MissingParameter":
        example = f"For example: deeplinear {command} {COMMANDS[command].examples[0]}"
        return f"{_what_is_missing(error.param, command)} {example}"
    if "unexpected extra argument" in cause:
        cause += " Put commas between several names, and quotes around a name that has spaces."
    return f"{cause} See `deeplinear {command} --help`."


def _what_is_missing(parameter: Any, command: str) -> str:
    is_flag = parameter.param_type_name == "option"
    name = parameter.opts[0] if is_flag else parameter.metavar or parameter.name.upper()
    text = parameter.help or ""
    return f"`deeplinear {command}` needs {name}" + (
        f": {text[0].lower()}{text[1:]}" if text else "."
    )
