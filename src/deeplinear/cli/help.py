"""A command's help, and the message for a command line that cannot be parsed."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from deeplinear.cli.command import COMMANDS
from deeplinear.errors import InputError

# Narrower than a terminal, since a line that Rich folds could not be pasted.
_WIDTH = 74
_USUAL, _OTHERS = "Usual flags", "Other flags"
_ALWAYS_USUAL = ("out", "details", "json", "help-all")
# Typer exports no name for it, and takes it from Click or from its own copy, by version.
_UsageError: Any = typer.BadParameter.__base__


def opening(name: str) -> str:
    """The text above the flags: the question, the examples, and the rest of the docstring."""
    question, *details = COMMANDS[name].paragraphs
    examples = [
        " \\\n".join(
            textwrap.wrap(
                f"deeplinear {name} {example}", _WIDTH, subsequent_indent="    ",
                break_long_words=False, break_on_hyphens=False,
            )
        )
        for example in COMMANDS[name].examples
    ]  # fmt: skip
    return "\n\n".join([question, *examples, *details])


class GuidedCommand(TyperCommand):
    """Shows the usual flags under --help and all under --help-all, and words its own errors."""

    _shows_all = False

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self._shows_all = "--help-all" in args
        with _as_input_errors(self.name):
            return super().parse_args(ctx, ["--help"] if self._shows_all else args)

    def get_params(self, ctx: Any) -> list[Any]:
        parameters = _without_switch_types(super().get_params(ctx))
        flags = {one.opts[0][2:]: one for one in parameters if one.param_type_name == "option"}
        usual = [
            name for name in (*COMMANDS[str(self.name)].usual, *_ALWAYS_USUAL) if name in flags
        ]
        for name, one in flags.items():
            # In older Typers --help is Click's own option, which has no panel.
            own = getattr(one, "rich_help_panel", None) or _OTHERS
            one.rich_help_panel = _USUAL if name in usual else own
            one.hidden = name not in usual and not self._shows_all
        arguments = [one for one in parameters if one.param_type_name != "option"]
        return [*arguments, *(flags.pop(name) for name in usual), *flags.values()]


class GuidedGroup(TyperGroup):
    """Gives a switch no type, and words its own errors."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # With no arguments, the parser's complaint is the help itself.
        with _as_input_errors(None) if args else nullcontext():
            return super().parse_args(ctx, ["--help"] if args == ["--help-all"] else args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        with _as_input_errors(None):
            return super().resolve_command(ctx, args)

    def get_params(self, ctx: Any) -> list[Any]:
        return _without_switch_types(super().get_params(ctx))


def _without_switch_types(parameters: list[Any]) -> list[Any]:
    """`parameters`, changed so that the help does not show a switch as taking a <bool>."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = " "
    return parameters


@contextmanager
def _as_input_errors(command: str | None) -> Iterator[None]:
    """Turn the parser's complaints about a `command`, or about the choice of one, into ours."""
    try:
        yield
    except _UsageError as error:
        cause = " ".join(error.format_message().split())
        cause += "" if cause.endswith((".", "?")) else "."
        cure = f"See `deeplinear {command} --help-all`."
        if command is None:
            cure = "`deeplinear --help` lists the commands."
        elif type(error).__name__ == "MissingParameter":
            lacking, text = error.param, error.param.help
            is_flag = lacking.param_type_name == "option"
            name = lacking.opts[0] if is_flag else lacking.metavar or lacking.name.upper()
            cause = f"`deeplinear {command}` needs {name}: {text[0].lower()}{text[1:]}"
            cure = f"For example: deeplinear {command} {COMMANDS[command].examples[0]}"
        elif "unexpected extra argument" in cause:
            cause += " Put commas between several names, and quotes around a name that has spaces."
        raise InputError(f"{cause} {cure}") from None
