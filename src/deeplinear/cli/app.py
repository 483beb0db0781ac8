"""The `deeplinear` command."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from deeplinear.cli.catalogue import COMMANDS, FIELDS
from deeplinear.cli.help import GuidedCommand, GuidedGroup, opening
from deeplinear.cli.options.groups import with_groups
from deeplinear.cli.printing.flags import use_flags_of
from deeplinear.cli.printing.spelling import SPELL_OUT
from deeplinear.core.progress import announce_with
from deeplinear.errors import DeeplinearError
from deeplinear.io.files_read import forget_files_read
from deeplinear.version import __version__


def _show_version(asked: bool) -> None:
    if asked:
        print(f"deeplinear {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """How networks learn, and how languages change as they pass from learner to learner."""


def build(asked: str | None) -> Any:
    """The Click group, in which only the command `asked` for has its flags."""
    app = typer.Typer(
        cls=GuidedGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    for field, commands in FIELDS.items():
        for name, entry in commands.items():
            if name == asked:
                module = importlib.import_module(f"deeplinear.cli.commands.{name}")
                command = getattr(module, name)
                text = opening(name, command.__doc__)
                app.command(name, cls=GuidedCommand, help=text)(with_groups(command))
            else:
                app.command(name, help=entry.question, rich_help_panel=field)(lambda: None)
    return typer.main.get_command(app)


def _warn_of_wait(text: str) -> None:
    from deeplinear.cli.printing.console import note

    note([text])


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
    announce_with(_warn_of_wait)
    asked = next((word for word in arguments if word in COMMANDS), None)
    try:
        group = build(asked)
        use_flags_of(group.commands[asked].params if asked else ())
        group(_flag_each_file(arguments), prog_name="deeplinear", obj=arguments)
    except (DeeplinearError, MemoryError) as error:
        from deeplinear.cli.printing.console import complain

        known = isinstance(error, DeeplinearError)
        complain(str(error) if known else "The job ran out of memory. Use less data. Try `top`.")
        raise SystemExit(2) from None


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
