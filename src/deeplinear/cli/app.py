"""The `deeplinear` command."""

import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from deeplinear.cli.options.groups import with_groups
from deeplinear.cli.printing.flags import use_flags_of
from deeplinear.cli.printing.spelling import SPELL_OUT
from deeplinear.core.progress import announce_with
from deeplinear.errors import DeeplinearError
from deeplinear.io.files_read import forget_files_read
from deeplinear.version import __version__

#: By the user's field, each command and the question that it answers. A command is a function of
#: that name in the module of that name under `commands/`, which is imported only to run it.
FIELDS = {
    "Items and features: what is learned, and when": {
        "modes": "What is in a table, and when is it learned?",
        "learn": "Train one network: stages, typical items and illusions.",
        "develop": "How do the items' representations draw apart?",
        "typicality": "Which items are typical of each category?",
        "induce": "How far does a new property spread?",
        "score": "Does the model predict people's judgements?",
    },
    "Iterated learning: what survives": {
        "iterate": "What survives the generations?",
        "inflect": "Which inflected forms become regular, and when?",
        "plan": "Which bottleneck keeps only the strongest structure?",
    },
    "Language experiments": {
        "language": "How structured is each lexicon?",
        "compare": "How do the conditions differ, and how many chains are needed?",
        "fit": "Fit a speaker to people's answers.",
        "replay": "Teach a model what people were taught, and compare.",
        "bottlenecks": "Map languages over training time and meanings taught.",
    },
    "Theory, and many runs": {
        "reproduce": "Draw the papers' figures, and test their claims.",
        "sweep": "Run a grid of chains.",
        "mnist": "Run Compositional MNIST.",
        "report": "Write the page of a saved run.",
    },
}
COMMANDS = tuple(name for commands in FIELDS.values() for name in commands)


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
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for field, commands in FIELDS.items():
        for name, question in commands.items():
            if name == asked:
                module = importlib.import_module(f"deeplinear.cli.commands.{name}")
                app.command(name)(with_groups(getattr(module, name)))
            else:
                app.command(name, help=question, rich_help_panel=field)(lambda: None)
    return typer.main.get_command(app)


def _warn_of_wait(text: str) -> None:
    from deeplinear.cli.printing.console import note

    note([text])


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
        group(arguments, prog_name="deeplinear", obj=arguments)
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
    try:
        main()
    finally:
        gc.freeze()
