"""`deeplinear inflect`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from deeplinear.cli.command import CHAINS, command
from deeplinear.cli.flags.declaring import argument, flag, listed
from deeplinear.cli.flags.reading import FileOptions, WeightOptions
from deeplinear.cli.flags.recipe import flag_for
from deeplinear.cli.flags.words import MEANING, SEPARATOR, word_flag
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.results.result import Result, combined, part

_learner_flag = partial(flag, panel="The learner")
_chain_flag = partial(flag, panel="The chains")


@dataclass(frozen=True)
class ParadigmOptions:
    """The columns of a table of forms."""

    stem: str | None = word_flag("The stems, or citation forms.", "COL")
    form: str | None = word_flag("Their inflected forms.", "COL")
    meaning: list[str] | None = MEANING
    separator: str | None = SEPARATOR

    def keywords(self) -> dict[str, Any]:
        """The arguments for `read_paradigms`."""
        return vars(self) | {"separator": " " if self.separator == "space" else self.separator}


@dataclass(frozen=True)
class SpeakerOptions:
    """The learner and its training."""

    depth: int = _learner_flag("Weight matrices; 1 is shallow.", default=1)
    hidden: int | None = _learner_flag("Hidden units; 64 by default.")
    init_scale: float | None = _learner_flag("The starting weights' standard deviation.")
    penalty: float | None = _learner_flag("The default learner's weight decay, in tokens.")
    epochs: int | None = _learner_flag("Learn token by token, in this many passes.")
    rate: float | None = _learner_flag("The step for each token.")


@command(
    CHAINS,
    [
        "examples/verbs.csv --stem stem --form past --weight frequency",
        "examples/verbs.csv --stem stem --form past --weight frequency --wug blick,spling",
    ],
    usual="stem form weight meaning tokens generations chains wug class test",
)
def inflect(
    source: Annotated[Path, argument("FILE", "A table of stems and forms.")],
    columns: ParadigmOptions,
    speaker: SpeakerOptions,
    weights: WeightOptions,
    file: FileOptions,
    classes: str | None = word_flag(
        "Your own classes, such as reg and irreg.", "COL", name="--class"
    ),
    test: Path | None = word_flag("Run no chains, and score these held-out forms.", "FILE"),
    wug: list[str] | None = word_flag("New stems to inflect, such as wug,spling.", "STEMS"),
    tokens: int | None = _chain_flag(
        "Forms that each learner hears; 10 a row, or 5 without --weight."
    ),
    generations: int = _chain_flag("Learners in turn.", default=40),
    chains: int = _chain_flag("Independent chains.", default=10),
    population: int = _chain_flag("Learners in each generation.", default=1),
    mix: float = _chain_flag("The table's share of a child's targets.", default=0.0),
    temperature: float = _chain_flag("Draw rules at this temperature.", default=0.0),
    seed: int = flag_for("seed"),
) -> Result:
    """Which inflected forms become regular, and when?"""
    from deeplinear.channels.pipeline import build_channel
    from deeplinear.io.lexicons.paradigms import NoFormsError, read_paradigms
    from deeplinear.language.inflection import chains as inflecting
    from deeplinear.language.inflection.development import overregularisation
    from deeplinear.language.inflection.generalisation import generalise

    learner = inflecting.inflection_learner(**vars(speaker))
    channel = build_channel(temperature=temperature, mix=mix)
    reading = columns.keywords() | file.given()
    words = read_paradigms(source, classes=classes, **reading, **weights.given())
    if test is not None:
        if wug or tokens or mix or temperature or population > 1:
            raise InputError(
                "--test teaches one learner each form once. Leave out the chains' flags."
            )
        try:
            held_out = read_paradigms(test, **reading)
        except NoFormsError:
            raise InputError(
                f"--test scores stems against their true forms, and {test.name} does not have "
                f"both in the columns where {source.name} has them. To inflect stems whose forms "
                "are not known, give them to --wug."
            ) from None
        # Here each form is taught once, so frequencies would change nothing.
        note([one for one in (*words.notes, *held_out.notes) if "equally frequent" not in one])
        return generalise(
            words, held_out, learner, epochs=speaker.epochs, rate=speaker.rate, seed=seed
        )
    note(words.notes)
    result = inflecting.inflect(
        words, learner, tokens=tokens, generations=generations, chains=chains,
        wug=[stem for stems in wug or [] for stem in listed(stems)], epochs=speaker.epochs,
        rate=speaker.rate, channel=channel, population=population, seed=seed,
    )  # fmt: skip
    try:
        growth = overregularisation(result, seed=seed).present()
    except NotApplicableError as reason:
        growth = part(notes=[str(reason)], values={"overregularisation": None})
    settings = {key: value for key, value in result.settings.items() if key != "recipe"}
    return combined(result.title, words.name, [result, growth], settings=settings)
