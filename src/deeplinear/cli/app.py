"""The `deeplinear` command."""

import gc
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import typer

from deeplinear.cli.command import COMMANDS, FIELDS, call_with_flags, flags_of
from deeplinear.cli.help import GuidedCommand, GuidedGroup, opening
from deeplinear.cli.output import Output
from deeplinear.cli.terminal import SPELL_OUT, say_aside, take_notes, use_flags_of, with_flags
from deeplinear.errors import DeeplinearError
from deeplinear.progress import reword_advice_with
from deeplinear.results.parts import cautions
from deeplinear.results.writing import forget_files_read
from deeplinear.version import __version__

# Importing a module lists its commands. Within a field, the help keeps this order.
for _module in "runs semantics plan inflect experiments speakers theory".split():  # noqa: SIM905
    importlib.import_module(f"deeplinear.cli.commands.{_module}")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"deeplinear {__version__}")
        raise typer.Exit


_VERSION = typer.Option(
    False, "--version", callback=_show_version, is_eager=True, help="Show the version."
)


def _root(version: bool = _VERSION) -> None:
    """How networks learn, and how languages change as they pass from learner to learner."""


def build(asked: str | None) -> Any:
    """The Click group, in which only the command `asked` for has its flags."""
    app = typer.Typer(
        cls=GuidedGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    for name, entry in sorted(COMMANDS.items(), key=lambda pair: FIELDS.index(pair[1].field)):
        if name == asked:
            app.command(name, cls=GuidedCommand, help=opening(name))(_for_typer(entry.function))
        else:
            app.command(name, help=entry.paragraphs[0], rich_help_panel=entry.field)(lambda: None)
    return typer.main.get_command(app)


def _for_typer(function: Callable[..., Any]) -> Callable[..., None]:
    """A function of flags alone, which runs the command and shows its result."""
    shows_itself = inspect.signature(function).return_annotation is None
    flags = [*flags_of(function), *(() if shows_itself else flags_of(Output))]

    def run(**values: Any) -> None:
        if shows_itself:
            call_with_flags(function, values)
        else:
            output = call_with_flags(Output, values)
            output.show(call_with_flags(function, values))

    run.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flags}
    return run


def _flag_each_file(arguments: list[str]) -> list[str]:
    """Repeat --join or --against for the files that a shell made of a pattern such as *.csv.

    Only once DATA is given, since a file after the flag's value could otherwise be DATA itself.
    """
    if len(arguments) < 2 or arguments[1].startswith("-"):
        return arguments
    spread: list[str] = []
    for word in arguments:
        if spread[-2:-1] in (["--join"], ["--against"]) and os.path.isfile(word):  # noqa: PTH113
            spread.append(spread[-2])
        spread.append(word)
    return spread


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Figures go to files, so no window toolkit is needed.
    os.environ["MPLBACKEND"] = "Agg"
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors=SPELL_OUT)
    forget_files_read()
    reword_advice_with(with_flags)
    asked = next((word for word in arguments if word in COMMANDS), None)
    cause = None
    try:
        group = build(asked)
        use_flags_of(group.commands[asked].params if asked else ())
        group(_flag_each_file(arguments), prog_name="deeplinear", obj=arguments)
    except DeeplinearError as error:
        cause = str(error)
    except MemoryError:
        cause = "The job ran out of memory. Use less data. Try `top`."
    finally:
        # The notes of a command that ended before it had a result may explain why.
        for text in cautions(take_notes()):
            say_aside(f"Note: {with_flags(text)}")
    if cause is not None:
        say_aside(f"Error: {with_flags(cause)}")
        raise SystemExit(2)


def script() -> None:
    """`main` as a whole process.

    The numerical libraries make many lasting objects as they load. Searching those for garbage,
    then and at exit, would take a fifth of a short command's time.
    """
    gc.set_threshold(50_000)
    # After each product OpenBLAS's threads spin for 2^26 cycles, which slows whatever follows.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    try:
        main()
    finally:
        gc.freeze()
