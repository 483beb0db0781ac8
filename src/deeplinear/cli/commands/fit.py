"""`deeplinear fit`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import typer

from deeplinear.cli.options.learner import Seed
from deeplinear.cli.options.lexicon import ExperimentFile, LexiconOptions, word_flag
from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.options.reader import FileOptions
from deeplinear.cli.printing import people
from deeplinear.cli.printing.console import note, print_json, print_table, say
from deeplinear.cli.printing.words import fixed
from deeplinear.io.writing import FIGURE_FORMATS

if TYPE_CHECKING:
    from deeplinear.language.fitting.result import SpeakerFit


@dataclass(frozen=True)
class _SpeakerOutput(OutputOptions):
    file_types: ClassVar[tuple[str, ...]] = (*OutputOptions.file_types, "json")


def _fitting(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Fitting")


def fit(
    source: ExperimentFile,
    columns: LexiconOptions,
    file: FileOptions,
    output: _SpeakerOutput,
    seen: Annotated[
        str | None, word_flag("--seen", "COL", "Marks the meanings taught; or a pattern.")
    ] = None,
    model: Annotated[
        str | None, _fitting("deep, shallow, exemplar or blind; by default the better network.")
    ] = None,
    tune: Annotated[bool, _fitting("Tune the speaker until its chains end like people's.")] = True,
    folds: Annotated[int, _fitting("Groups of chains, each left out in turn.")] = 4,
    seed: Seed = 0,
) -> None:
    """Fit a speaker to people's answers. --out SPEAKER.json saves it for --speaker."""
    from deeplinear.io.writing import write_csv
    from deeplinear.language.fitting import fitter

    output.expect("json", "csv", *FIGURE_FORMATS)
    experiment = columns.experiment(source, file, seen=seen)
    result = fitter.fit(experiment, model=model, tune=tune, folds=folds, seed=seed)
    note(result.notes)
    if not output.as_json:
        _print(result)
    products = {
        "speaker.json": result.speaker.save,
        "bits.csv": lambda path: write_csv(result.table(), path),
        "by_chain.csv": lambda path: write_csv(result.by_chain, path),
        **people.comparison_products(result, output),
        output.figure("bits"): people.figure_product("speaker_bits", result),
    }
    files = output.write(f"fit-{experiment.name}", products)
    if output.as_json:
        print_json(
            {
                "bits": result.bits,
                "parameters": result.speaker.parameters,
                "speakers": result.table(),
                "speakers_in_turn": result.table("bits_in_turn"),
                "likeliest": {name: one.parameters for name, one in result.likeliest.items()},
                "by_chain": result.by_chain,
                **people.comparison_keys(result),
                "settings": result.settings,
                "notes": [*experiment.notes, *result.notes],
                "files": files,
            }
        )


def _print(result: "SpeakerFit") -> None:
    own = result.by_chain[result.by_chain["speaker"] == result.name]
    say(f"{result.people.name}: {own['answers'].sum():,} answers, {len(own):,} chains")
    rows = [
        (alone.speaker, fixed(alone.bits, 2), people.span(alone.low, alone.high, 2),
         fixed(alone.gain), people.span(alone.gain_low, alone.gain_high), fixed(in_turn.bits, 2))
        for alone, in_turn in zip(
            result.table().itertuples(), result.table("bits_in_turn").itertuples(), strict=True
        )
    ]  # fmt: skip
    headers = ["Speaker", "Bits", "95% by chain", "Gain over exemplar", "95% by chain", "In turn"]
    print_table("Bits a word on chains left out (lower is better)", headers, rows)
    say("In turn: given the person's earlier answers too.")
    parameters = result.speaker.parameters
    salience = parameters.pop("salience")
    which = f"the {parameters.pop('model')} one" + ", tuned to the chains" * (
        result.name == "tuned"
    )
    values = parameters | {f"salience of {name}": value for name, value in salience.items()}
    say(f"\nThe speaker kept is {which}: {result.bits:.2f} bits.")
    say(", ".join(f"{name} {value:.3g}" for name, value in values.items()))
    people.print_comparison(result)
