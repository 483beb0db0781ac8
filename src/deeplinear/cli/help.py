"""A command's help: its question, two examples and its usual flags, and then the rest."""

import textwrap
from contextlib import nullcontext
from typing import Any

from typer.core import TyperCommand, TyperGroup

from deeplinear.cli.catalogue import COMMANDS
from deeplinear.cli.usage_errors import as_input_errors

# Narrower than a terminal, since a line that Rich folds could not be pasted.
_WIDTH = 74
_USUAL, _OTHERS = "Usual flags", "Other flags"


def opening(name: str, docstring: str | None) -> str:
    """The text above the flags. The paragraphs after a docstring's first are kept."""
    entry = COMMANDS[name]
    examples = [
        " \\\n".join(
            textwrap.wrap(
                f"deeplinear {name} {example}", _WIDTH, subsequent_indent="    ",
                break_long_words=False, break_on_hyphens=False,
            )
        )
        for example in entry.examples
    ]  # fmt: skip
    details = [" ".join(part.split()) for part in (docstring or "").split("\n\n")[1:]]
    return "\n\n".join([entry.question, *examples, *details])


class GuidedCommand(TyperCommand):
    """Lists the usual flags first, gives a switch no type, and words its own errors."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with as_input_errors(self.name):
            return super().parse_args(ctx, args)

    def get_params(self, ctx: Any) -> list[Any]:
        usual = [f"--{flag}" for flag in COMMANDS[str(self.name)].usual.split()]
        parameters = without_switch_types(super().get_params(ctx))
        flags = {one.opts[0]: one for one in parameters if one.param_type_name == "option"}
        for flag, one in flags.items():
            # In older Typers --help is Click's own option, which has no panel.
            own = getattr(one, "rich_help_panel", None) or _OTHERS
            one.rich_help_panel = _USUAL if flag in usual else own
        arguments = [one for one in parameters if one.param_type_name != "option"]
        return [*arguments, *(flags.pop(flag) for flag in usual), *flags.values()]


class GuidedGroup(TyperGroup):
    """Gives a switch no type, and words its own errors."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # With no arguments, the parser's complaint is the help itself.
        with as_input_errors(None) if args else nullcontext():
            return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        with as_input_errors(None):
            return super().resolve_command(ctx, args)

    def get_params(self, ctx: Any) -> list[Any]:
        return without_switch_types(super().get_params(ctx))


def without_switch_types(parameters: list[Any]) -> list[Any]:
    """`parameters`, changed so that the help does not show a switch as taking a <bool>."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = " "
    return parameters
