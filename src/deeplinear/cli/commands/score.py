"""`deeplinear score`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.options.learner import LearnerOptions, TrainingOptions
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.source import SourceOptions
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import cell_text, note, print_frame, print_json, say

if TYPE_CHECKING:
    from deeplinear.semantics import Scores

# These say how one person saves files, so they hold for the judgements as for the table.
_SHARED_FLAGS = ("encoding", "decimal", "na")


def _option(text: str, metavar: str | None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


def score(
    source: sections.DataOrRun,
    against: Annotated[
        list[str], _option("People's judgements: a file, folder or pattern. Repeatable.", "FILE")
    ],
    kind: Annotated[str, _option("similarity, typicality, acquisition or induction.", "KIND")],
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    rating: Annotated[
        str | None, _option("The column of judgements, or several to average.", "COLS")
    ] = None,
    names: Annotated[
        str | None, _option("The columns of items, pairs, or premises and conclusion.", "COLS")
    ] = None,
    by: Annotated[str | None, _option("A column that parts a file into categories.", "COL")] = None,
    reverse: Annotated[
        bool | None,
        _option(
            "Whether small numbers mean more, as distances do.", None, "--reverse/--no-reverse"
        ),
    ] = None,
    measure: Annotated[str | None, _option("Read the hidden layer in this way.", "NAME")] = None,
    age: Annotated[int | None, _option("Score the network at this epoch.", "EPOCH")] = None,
    samples: Annotated[int | None, _option("Bootstrap samples; usually 1,000.", "N")] = None,
    against_sheet: Annotated[str | None, _option("The judgements' sheet.", "NAME")] = None,
    against_variable: Annotated[
        str | None, _option("The judgements' matrix, in a file of several.", "NAME")
    ] = None,
) -> None:
    """Does the model predict people's judgements, and better than the bare table does?"""
    from deeplinear import semantics

    output.expect("csv", output.figure("scores").rpartition(".")[2])
    saving = {flag: getattr(reader.file, flag) for flag in _SHARED_FLAGS}
    if sections.is_saved(source):
        # A saved run has its own data, so these are for the judgements alone.
        unset: dict[str, Any] = dict.fromkeys(_SHARED_FLAGS)
        reader = dataclasses.replace(reader, file=dataclasses.replace(reader.file, **unset))
    found = semantics.score(
        sections.table_or_run(source, reader, learner, training),
        against,
        kind.strip().lower(),
        rating=rating,
        names=names,
        by=by,
        reverse=reverse,
        measure=measure and measure.strip().lower(),
        age=age,
        samples=samples,
        seed=training.seed,
        against_sheet=against_sheet,
        against_variable=against_variable,
        **saving,
    )
    note(found.notes)
    if not output.as_json:
        _print(found)
    tables = {name: getattr(found, name) for name in ("scores", "overall", "by_age", "predictions")}
    products = {f"{name}.csv": csv_product(t.copy) for name, t in tables.items() if len(t)}
    products[output.figure("scores")] = sections.figure_product(lambda plot: plot.scores(found))
    files = output.write(f"score-{found.kind}", products)
    if output.as_json:
        del tables["predictions"]
        unmatched = {"unmatched": list(found.unmatched), "nearest": found.unmatched}
        keys = {"kind": found.kind, "verdict": found.verdict, **tables, **unmatched}
        print_json({**keys, "notes": found.notes, "files": files})


def _print(found: "Scores") -> None:
    from deeplinear.semantics.scoring import titles

    for title, table in found.scores.groupby(titles(found.scores), sort=False):
        model = table.iloc[0]
        choice = f"model: {model['measure']}"
        if model["age"] is not None:
            age = cell_text(model["age"])
            choice += " over all ages" if age == "all" else f" at epoch {age}"
        repeats = (table["predictor"] == "default model") & (table["lead"] == 0)
        _print_table(f"{title} ({model['n']:,} judgements; {choice})", table[~repeats])
    if len(found.overall):
        pooled = found.kind == "acquisition"
        _print_table("All items together" if pooled else "Mean of the categories", found.overall)
    say("\nIntervals are 95%. The model beats a predictor where its lead's interval is above 0.")
    if found.kind == "acquisition":
        say("The baselines should be negative, so the lead counts them with their sign turned.")
    if "default model" in set(found.scores["predictor"]):
        say("Each category's measure and age were picked on the other categories.")
    say(f"\n{found.verdict}")


def _print_table(title: str, table: Any) -> None:
    columns = {"spearman": ("Spearman", ""), "lead": ("Model's lead", "lead_")}
    if "partial" in table and table["partial"].notna().any():
        columns["partial"] = "Given frequency", "partial_"
    headers, shown = {"predictor": "Predictor"}, table.round(3)
    for name, (header, stem) in columns.items():
        shown[f"{name} interval"] = sections.between(table, f"{stem}low", f"{stem}high")
        headers |= {name: header, f"{name} interval": "Interval"}
    print_frame(title, shown, headers | {"pearson": "Pearson"})
