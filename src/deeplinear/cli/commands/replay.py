"""`deeplinear replay`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.options.groups import listed, numbers
from deeplinear.cli.options.learner import LearnerOptions, Seed
from deeplinear.cli.options.lexicon import CodeOptions, ExperimentFile, LexiconOptions, word_flag
from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.options.reader import FileOptions
from deeplinear.cli.printing.console import note, print_json, print_table, say
from deeplinear.cli.printing.words import fixed, print_settings
from deeplinear.errors import InputError
from deeplinear.io.writing import FIGURE_FORMATS

if TYPE_CHECKING:
    from deeplinear.language.replay.result import Replay


def _training(text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Training", **options)


def replay(
    source: ExperimentFile,
    columns: LexiconOptions,
    coding: CodeOptions,
    learner: LearnerOptions,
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
    seed: Seed = 0,
) -> None:
    """Does the model learn as these people did?"""
    from deeplinear.language.replay import scoring

    output.expect("csv", *FIGURE_FORMATS)
    if seen is None:
        raise InputError("Name the column that marks the taught meanings with --seen.")
    experiment = columns.experiment(source, file, seen=seen)
    keywords = coding.keywords()
    if coding.code is not None:
        keywords["code"] = listed(coding.code)
    result = scoring.replay(
        experiment, learner.learner(), epochs=numbers("--epochs", epochs), rate=rate,
        batch_size=batch_size, seed=seed, **keywords,
    )  # fmt: skip
    note(result.notes)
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
                "endings": result.endings().reset_index(),
                "settings": result.settings,
                "notes": [*experiment.notes, *result.notes],
                "files": files,
            }
        )


def _print(result: "Replay") -> None:
    def span(low: float, high: float) -> str:
        return "–" if low != low else f"{fixed(low)} to {fixed(high)}"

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
    counts = Counter(zip(result.chosen["code"], result.chosen["epochs"], strict=True))
    choices = [f"{code} code, {epochs:,} epochs ({n})" for (code, epochs), n in counts.items()]
    say(f"The model's settings{', chosen on other chains' * (chains > 1)}: {'; '.join(choices)}.")
    last = [
        (name, fixed(structure), fixed(words, 1), fixed(error))
        for name, structure, words, error in result.endings().itertuples()
    ]
    headers = ["Chains of", "Structure", "Words", "Transmission error"]
    print_table("The last generation, from the same starting languages", headers, last)


def _products(result: "Replay", output: OutputOptions) -> dict[str, Any]:
    from deeplinear.io.writing import write_csv

    def errors(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.replay_errors(result), path)

    def chains(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.replay_chains(result), path)

    return {
        "errors.csv": lambda path: write_csv(result.table(), path),
        "by_chain.csv": lambda path: write_csv(result.by_chain, path, index=True),
        "answers.csv": lambda path: write_csv(result.answers, path),
        "model_words.csv": lambda path: write_csv(result.models.table(), path),
        output.figure("chains"): chains,
        output.figure("errors"): errors,
    }
