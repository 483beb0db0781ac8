"""`deeplinear replay`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.options.declared import DeclaredFlags, with_keys
from deeplinear.cli.options.groups import listed, numbers
from deeplinear.cli.options.learner import LearnerOptions, Seed
from deeplinear.cli.options.lexicon import CodeOptions, ExperimentFile, LexiconOptions, word_flag
from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.options.reader import FileOptions
from deeplinear.cli.printing import people
from deeplinear.cli.printing.console import note, print_json, print_table, say
from deeplinear.cli.printing.people import span
from deeplinear.cli.printing.words import fixed, print_settings
from deeplinear.io.writing import FIGURE_FORMATS
from deeplinear.options.table import GROUPS

if TYPE_CHECKING:
    from deeplinear.language.replay.result import Replay


@with_keys(key for key in GROUPS["channel"] if key not in ("decode", "mix", "accumulate"))
class _ChannelOptions(DeclaredFlags):
    """What passes between models, who learn whole words from their parent alone."""


def _training(text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Training", **options)


def replay(
    source: ExperimentFile,
    columns: LexiconOptions,
    coding: CodeOptions,
    learner: LearnerOptions,
    channel: _ChannelOptions,
    file: FileOptions,
    output: OutputOptions,
    seen: Annotated[
        str | None, word_flag("--seen", "COL", "Marks the meanings taught; or a pattern.")
    ] = None,
    epochs: Annotated[
        str | None, _training("Epochs, or a list to choose among on other chains.", metavar="N")
    ] = None,
    rate: Annotated[float | None, _training("The learning rate.")] = None,
    batch_size: Annotated[int | None, _training("Items in a step; 1 is online learning.")] = None,
    repeats: Annotated[
        int | None,
        typer.Option(
            help="Chains of models for each of people: 1, or for a speaker 120 in all.",
            rich_help_panel="The channel",
        ),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Does the model learn as these people did?"""
    from deeplinear.language.replay import scoring

    output.expect("csv", *FIGURE_FORMATS)
    experiment = columns.experiment(source, file, seen=seen)
    keywords = coding.keywords()
    if coding.code is not None:
        keywords["code"] = listed(coding.code)
    recipe = learner.recipe(channel)
    result = scoring.replay(
        experiment, recipe.learner, epochs=numbers("--epochs", epochs), rate=rate,
        batch_size=batch_size, seed=seed, channel=recipe.channel, repeats=repeats, **keywords,
    )  # fmt: skip
    note([*recipe.notes, *result.notes])
    if not output.as_json:
        _print(result)
    files = output.write(f"replay-{experiment.name}", _products(result, output))
    if output.as_json:
        print_json(
            {
                "errors": result.errors,
                "intervals": result.table(),
                "by_chain": result.by_chain.reset_index(),
                "chosen": result.chosen,
                "bits": result.bits,
                "bits_in_turn": result.bits_in_turn,
                **people.comparison_keys(result),
                "settings": result.settings,
                "notes": [*experiment.notes, *recipe.notes, *result.notes],
                "files": files,
            }
        )


def _print(result: "Replay") -> None:
    chains = len(result.by_chain)
    say(f"{result.people.name}: {len(result.answers):,} untaught answers, {chains:,} chains")
    print_settings(result)
    rows = [
        (r.predictor, fixed(r.error), span(r.low, r.high), fixed(r.gain), span(*r[-2:]))
        for r in result.table().itertuples()
    ]
    headers = ["Predictor", "Error", "95% by chain", "Gain over nearest", "95% by chain"]
    print_table("Edit distance to people's untaught words (lower is better)", headers, rows)
    say(
        "nearest: the word of a nearest taught meaning. central: the most typical of those. "
        "random: any taught word."
    )
    if result.bits is None:
        counts = Counter(zip(result.chosen["code"], result.chosen["epochs"], strict=True))
        choices = [f"{code} code, {epochs:,} epochs ({n})" for (code, epochs), n in counts.items()]
        chosen = ", chosen on other chains" * (chains > 1)
        say(f"The model's settings{chosen}: {'; '.join(choices)}.")
    else:
        say(
            f"All answers, taught or not, cost {result.bits:.2f} bits a word; "
            f"{result.bits_in_turn:.2f} given the person's earlier answers."
        )
    people.print_comparison(result)


def _products(result: "Replay", output: OutputOptions) -> dict[str, Any]:
    from deeplinear.io.writing import write_csv

    return {
        "errors.csv": lambda path: write_csv(result.table(), path),
        "by_chain.csv": lambda path: write_csv(result.by_chain, path, index=True),
        "answers.csv": lambda path: write_csv(result.answers, path),
        **people.comparison_products(result, output),
        output.figure("errors"): people.figure_product("replay_errors", result),
    }
