"""The `deeplinear` command."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from deeplinear.cli.options.groups import with_groups
from deeplinear.errors import DeeplinearError
from deeplinear.version import __version__

#: Each is a function of that name, in the module of that name.
COMMANDS = (
    "modes",
    "learn",
    "typicality",
    "induce",
    "develop",
    "iterate",
    "plan",
    "language",
    "replay",
    "bottlenecks",
    "mnist",
    "sweep",
    "reproduce",
    "report",
)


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


def _build(asked: str | None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in [asked] if asked in COMMANDS else COMMANDS:
        module = importlib.import_module(f"deeplinear.cli.commands.{name}")
        app.command(name)(with_groups(getattr(module, str(name))))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Figures go to files, so no window toolkit is needed.
    os.environ["MPLBACKEND"] = "Agg"
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        _build(arguments[0] if arguments else None)(
            arguments, prog_name="deeplinear", obj=arguments
        )
    except (DeeplinearError, MemoryError) as error:
        from deeplinear.cli.printing.console import complain

        known = isinstance(error, DeeplinearError)
        complain(str(error) if known else "The job ran out of memory. Use less data, or --top.")
        raise SystemExit(2) from None


def script() -> None:
    """`main` as a whole process.

    The numerical libraries make many lasting objects as they load. Searching those for garbage,
    then and at exit, would take a fifth of a short command's time.
    """
    gc.set_threshold(50_000)
    try:
        main()
    finally:
        gc.freeze()
