"""`deeplinear inflect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from deeplinear.cli.command import CHAINS, command
from deeplinear.cli.flags.declaring import listed
from deeplinear.cli.flags.reading import FileOptions, WeightOptions
from deeplinear.cli.flags.recipe import Seed
from deeplinear.cli.flags.words import Meaning, Separator, word_flag
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.results.result import Result, combined, part


def _flag(panel: str, text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **options)


@dataclass(frozen=True)
class ParadigmOptions:
    """The columns of a table of forms."""

    stem: Annotated[str | None, word_flag("--stem", "COL", "The stems, or citation forms.")] = None
    form: Annotated[str | None, word_flag("--form", "COL", "Their inflected forms.")] = None
    meaning: Meaning = None
    separator: Separator = None

    def keywords(self) -> dict[str, Any]:
        """The arguments for `read_paradigms`."""
        return vars(self) | {"separator": " " if self.separator == "space" else self.separator}


@dataclass(frozen=True)
class SpeakerOptions:
    """The learner and its training."""

    depth: Annotated[int, _flag("The learner", "Weight matrices; 1 is shallow.")] = 1
    hidden: Annotated[int | None, _flag("The learner", "Hidden units; 64 by default.")] = None
    init_scale: Annotated[
        float | None, _flag("The learner", "The starting weights' standard deviation.")
    ] = None
    penalty: Annotated[
        float | None, _flag("The learner", "The default learner's weight decay, in tokens.")
    ] = None
    epochs: Annotated[
        int | None, _flag("The learner", "Learn token by token, in this many passes.")
    ] = None
    rate: Annotated[float | None, _flag("The learner", "The step for each token.")] = None


@command(
    CHAINS,
    [
        "examples/verbs.csv --stem stem --form past --weight frequency",
        "examples/verbs.csv --stem stem --form past --weight frequency --wug blick,spling",
    ],
    usual="stem form weight meaning tokens generations chains wug class test",
)
def inflect(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table of stems and forms.", show_default=False)
    ],
    columns: ParadigmOptions,
    speaker: SpeakerOptions,
    weights: WeightOptions,
    file: FileOptions,
    classes: Annotated[
        str | None, word_flag("--class", "COL", "Your own classes, such as reg and irreg.")
    ] = None,
    test: Annotated[
        Path | None, word_flag("--test", "FILE", "Run no chains, and score these held-out forms.")
    ] = None,
    wug: Annotated[
        list[str] | None, word_flag("--wug", "STEMS", "New stems to inflect, such as wug,spling.")
    ] = None,
    tokens: Annotated[
        int | None,
        _flag("The chains", "Forms that each learner hears; 10 a row, or 5 without --weight."),
    ] = None,
    generations: Annotated[int, _flag("The chains", "Learners in turn.")] = 40,
    chains: Annotated[int, _flag("The chains", "Independent chains.")] = 10,
    population: Annotated[int, _flag("The chains", "Learners in each generation.")] = 1,
    mix: Annotated[float, _flag("The chains", "The table's share of a child's targets.")] = 0.0,
    temperature: Annotated[float, _flag("The chains", "Draw rules at this temperature.")] = 0.0,
    seed: Seed = 0,
) -> Result:
    """Which inflected forms become regular, and when?"""
    from deeplinear.channels.pipeline import build_channel
    from deeplinear.io.lexicons.paradigms import read_paradigms
    from deeplinear.language.inflection import chains as inflecting
    from deeplinear.language.inflection.answer import development
    from deeplinear.language.inflection.development import overregularisation
    from deeplinear.language.inflection.generalisation import generalise

    learner = inflecting.inflection_learner(**vars(speaker))
    channel = build_channel(temperature=temperature, mix=mix)
    reading = columns.keywords() | file.keywords()
    words = read_paradigms(source, classes=classes, **reading, **weights.keywords())
    note(words.notes)
    if test is not None:
        if wug or tokens or mix or temperature or population > 1:
            raise InputError(
                "--test teaches one learner each form once. Leave out the chains' flags."
            )
        note((held_out := read_paradigms(test, **reading)).notes)
        return generalise(
            words, held_out, learner, epochs=speaker.epochs, rate=speaker.rate, seed=seed
        )
    result = inflecting.inflect(
        words, learner, tokens=tokens, generations=generations, chains=chains,
        wug=[stem for stems in wug or [] for stem in listed(stems)], epochs=speaker.epochs,
        rate=speaker.rate, channel=channel, population=population, seed=seed,
    )  # fmt: skip
    try:
        growth = development(overregularisation(result, seed=seed))
    except NotApplicableError as reason:
        growth = part(notes=[str(reason)], values={"overregularisation": None})
    settings = {key: value for key, value in result.settings.items() if key != "recipe"}
    return combined(result.title, words.name, [result, growth], settings=settings)
