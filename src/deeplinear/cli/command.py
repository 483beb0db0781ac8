"""What a command is: a function from flags to a `Result`, listed under its user's field."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from deeplinear.cli.flags.declaring import dashed
from deeplinear.results.writing import FIGURE_FORMATS

NORMS = "Feature norms: what is learned, and when"
CHAINS = "Iterated learning: what survives"
EXPERIMENTS = "Language experiments"
THEORY = "Theory, and many runs"
FIELDS = (NORMS, CHAINS, EXPERIMENTS, THEORY)

# The files in `examples/`, as the commands' help names them.
THINGS = "examples/living_things.csv"
LABELLED = "examples/living_things_labelled.csv --categories kingdom,kind"
WEIGHTED = f"{THINGS} --join examples/living_things_frequencies.csv --weight per_million"
EXPERIMENT = (
    "examples/simulated_experiment.csv --meaning shape,colour,motion --signal word "
    "--chain chain --generation generation"
)

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Command:
    """See `command`."""

    function: Callable[..., Any]
    field: str
    examples: Sequence[str]
    usual: Sequence[str]
    file_types: Sequence[str]
    folder: bool

    @property
    def paragraphs(self) -> list[str]:
        """Of the function's docstring. The first is the question that it answers."""
        return [" ".join(part.split()) for part in str(self.function.__doc__).split("\n\n")]


COMMANDS: dict[str, Command] = {}


def command(
    field: str,
    examples: Sequence[str],
    *,
    usual: str = "",
    writes: Sequence[str] = (),
    folder: bool = True,
) -> Callable[[_Function], _Function]:
    """Make a command of a function that returns a `Result`. It gains the flags of `Output`.

    A parameter whose type is a dataclass stands for a flag for each field. A function that has more
    to do once its result is out takes `output: Output`, calls `output.show`, and returns None.
    It imports the library in its body, so that help stays quick.

    Args:
        field: One of `FIELDS`.
        examples: Two lines of arguments for the help.
        usual: The flags that `--help` shows, without their dashes and between spaces.
        writes: The types of file that it can write besides tables, figures and the page.
        folder: Whether it writes a folder when `--out` names none.
    """

    def register(function: _Function) -> _Function:
        kinds = ("csv", "html", *FIGURE_FORMATS, *writes)
        entry = Command(function, field, examples, usual.split(), kinds, folder)
        COMMANDS[function.__name__] = entry
        return function

    return register


def flags_of(target: Any) -> Iterator[inspect.Parameter]:
    """The parameters of `target`, with each dataclass, at any depth, spread into its fields."""
    for parameter in inspect.signature(target).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            yield from flags_of(parameter.annotation)
            continue
        default = copy.copy(parameter.default)
        if parameter.annotation is bool and default.default is False:
            # Without a name, Typer would add --no-x to a switch.
            default.param_decls = default.param_decls or (dashed(parameter.name),)
        yield parameter.replace(kind=parameter.KEYWORD_ONLY, default=default)


def call_with_flags(target: Any, values: dict[str, Any]) -> Any:
    """Call `target`, gathering the `values` of its flags into its dataclasses."""
    return target(
        **{
            name: call_with_flags(parameter.annotation, values)
            if dataclasses.is_dataclass(parameter.annotation)
            else values[name]
            for name, parameter in inspect.signature(target).parameters.items()
        }
    )
