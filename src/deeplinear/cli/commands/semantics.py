"""The commands on semantic development."""

import dataclasses
import math
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.command import LABELLED, NORMS, THINGS, WEIGHTED, command
from deeplinear.cli.flags.bootstrap import BootstrapOptions
from deeplinear.cli.flags.declaring import numbers
from deeplinear.cli.flags.reading import SourceOptions
from deeplinear.cli.flags.recipe import LearnerOptions, TrainingOptions
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import print_frame, print_json, print_table
from deeplinear.cli.printing.output import OutputOptions, csv_product
from deeplinear.cli.printing.results import MOST_ROWS, print_header
from deeplinear.cli.terminal import call_flag, note, say
from deeplinear.errors import InputError, NotApplicableError, TooLargeError, invalid, whole_number
from deeplinear.results.wording import cell_text
from deeplinear.results.writing import write_csv

if TYPE_CHECKING:
    from deeplinear.core.run import Run
    from deeplinear.semantics import Scores

_KEPT_ILLUSIONS, _NAMES_IN_GROUP, _MATRICES = 1000, 4, 10
# Over all ages. More would take longer to write than the whole analysis does.
_PAIRS_IN_H5, _PAIRS_IN_CSV = 10_000_000, 500_000


@command(
    NORMS, [f"{LABELLED} --about bat", f"{THINGS} --damage units"], usual="categories about damage"
)
def develop(
    source: sections.DataOrRun,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    about: Annotated[
        str | None, typer.Option(help="List the illusions about these items only.", metavar="ITEMS")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(help="Also simulate so many seeds, and compare their similarities."),
    ] = None,
    damage: Annotated[
        str | None,
        typer.Option(help="Also damage the network: which knowledge goes?", metavar="units|noise"),
    ] = None,
    amounts: Annotated[
        str | None,
        typer.Option(help="Shares of units to remove, or sizes of noise.", metavar="NUMBERS"),
    ] = None,
    show: sections.Show = 8,
) -> None:
    """In what order do items split, and what does damage take first?"""
    from deeplinear import semantics

    show = whole_number("--show", show)
    if amounts is not None and damage is None:
        raise InputError("--amounts says how much damage. Also give --damage units or noise.")
    call_flag("kind", "--damage")
    run = sections.run_of(source, reader, learner, training)
    data = run.data.origin
    items = None if about is None else sections.names_in(about, data.item_names)
    tables: dict[str, Any] = {
        "learning_times": semantics.learning_times(run),
        "acquisition": semantics.acquisition(run),
    }
    if data.has_features or items is not None:
        found = semantics.illusions(run, item=items, top=_KEPT_ILLUSIONS)
        tables["illusions"] = found.drop(columns="terms")
    else:
        note(["Illusions are left out: they need features, and this table gives pairs of items."])
    if run.method == "theory" and run.settings["depth"] > 1 and run.data is data:
        shallow = semantics.deep_and_shallow(data, pi0=run.settings["pi0"])["shallow_half_time"]
        tables["learning_times"]["shallow_half_time"] = shallow
    tables |= sections.category_tables(run)
    if seeds is not None:
        tables["seeds"] = semantics.compare_seeds(run, seeds=seeds)
    lesions = None
    if damage is not None:
        lesions = semantics.damage(
            run, damage.strip().lower(), amounts=numbers("--amounts", amounts), seed=run.seed or 0
        )
        tables["damage"] = lesions.summary
        tables |= {"damaged_features": lesions.features, "damaged_items": lesions.items}
    products = {f"{name}.csv": csv_product(table.copy) for name, table in tables.items()}
    products = {"acquisition.csv": products["acquisition.csv"]} | products
    products["strengths_long.csv"] = lambda path: write_csv(semantics.long_table(run), path)
    try:
        tables |= {"splits": semantics.splits(run), "behaviour": semantics.compare_behaviour(run)}
        products |= _hidden_products(run, tables["splits"], output)
    except (NotApplicableError, TooLargeError) as error:
        note([f"Splits and hidden paths are left out. {error}"])
    if len(illusions := tables.get("illusions", ())):
        products[output.figure("illusion")] = sections.figure_product(
            lambda plot: plot.belief(semantics.belief(run, *_cell(run, illusions.iloc[0])))
        )
    if lesions is not None:
        products[output.figure("damage")] = sections.figure_product(lambda p: p.damage(lesions))
    if not output.as_json:
        print_header(run)
        _develop_print(tables, show)
        if lesions is not None:
            sections.print_damage(lesions, show)
    files = output.write(f"develop-{data.name}", products)
    if output.as_json:
        if "behaviour" in tables:
            tables["behaviour"] = tables["behaviour"].to_dict()
        print_json({"method": run.method, "settings": run.settings, **tables, "files": files})


def _cell(run: "Run", illusion: Any) -> tuple[int, int]:
    """The row and column of an illusion. Of those with its names, the one that has its peak."""
    from deeplinear.measures.naming import places

    data, outputs = run.data.origin, run.outputs(illusion["epoch"])
    rows = places(data.item_names, illusion["item"], "item")
    columns = places(data.output_names, illusion["feature"], "feature")
    truths = data.targets
    return min(
        product(rows, columns),
        key=lambda cell: (
            abs(outputs[cell] - illusion["peak"]) + abs(truths[cell] - illusion["target"])
        ),
    )


def _hidden_products(
    run: "Run", splits: Any, output: OutputOptions
) -> dict[str, Callable[[Path], Any]]:
    from deeplinear import semantics

    groups = [" | ".join("; ".join(group) for group in row) for row in splits["groups"]]
    pairs = max(math.comb(len(run.data.origin.item_names), 2), 1)

    def matrices(most_pairs: int) -> Any:
        return semantics.dissimilarities(run, epochs=_ages(run, most_pairs // pairs))

    def long_pairs(path: Path) -> None:
        write_csv(semantics.long_table(matrices(_PAIRS_IN_CSV)), path)

    products = {
        "splits.csv": csv_product(lambda: splits.assign(groups=groups)),
        "splits_long.csv": csv_product(lambda: semantics.long_table(splits)),
        output.figure("trajectories"): sections.figure_product(lambda plot: plot.trajectories(run)),
        "dissimilarities.h5": lambda path: semantics.save_dissimilarities(
            matrices(_PAIRS_IN_H5), path
        ),
    }
    if pairs <= _PAIRS_IN_CSV:
        products["dissimilarities_long.csv"] = long_pairs
    elif output.out or not output.as_json:
        note([f"The {pairs:,} pairs of items are too many for a CSV; see dissimilarities.h5."])
    return products


def _ages(run: "Run", affordable: int) -> list[int]:
    """The epochs of the saved dissimilarities. If there is room for few, none is the start."""
    from deeplinear.measures.ages import chosen_epochs

    if affordable >= _MATRICES:
        return chosen_epochs(run, None, _MATRICES)
    count = max(affordable, 1)
    return chosen_epochs(run, None, count + 1)[-count:]


def _develop_print(tables: dict[str, Any], most: int) -> None:
    headers = {"mode": "Mode", "half_time": "Half learned: u", "width": "10–90%"}
    headers["sharpness"] = "Sharpness"
    if "shallow_half_time" in tables["learning_times"]:
        headers["shallow_half_time"] = "Half learned if shallow"
    print_frame("Learning times", tables["learning_times"], headers, most)
    if "splits" in tables:
        splits = sections.whole_epochs(tables["splits"], "epoch")
        groups = [
            "  ↔  ".join(map(_group, row[:_NAMES_IN_GROUP])) + _more(row)
            for row in splits["groups"]
        ]
        headers = {"epoch": "Epoch", "mode": "Mode", "groups": "Groups"}
        print_frame("Order of splits", splits.assign(groups=groups), headers, most)
    learned = sections.whole_epochs(tables["acquisition"], "epoch")
    for kind in learned["kind"].unique():
        headers = {"name": kind.capitalize(), "epoch": "Half learned: epoch"}
        print_frame(f"First {kind}s learned", learned[learned["kind"] == kind], headers, most)
    if "illusions" in tables:
        sections.print_illusions(tables["illusions"], most)
    if "categories" in tables:
        sections.print_categories(tables["categories"], tables["levels"], most)
    if "behaviour" in tables:
        correlation = cell_text(tables["behaviour"]["correlation"])
        say(f"\nCorrelation of hidden and output distances at the end: {correlation}.")
    if "seeds" in tables:
        medians = tables["seeds"].median()
        say(
            f"Median relative difference between seeds: {medians['activity']:.2g} in hidden "
            f"activity, {medians['hidden_similarity']:.2g} in hidden similarity."
        )


def _group(names: list[str]) -> str:
    return ", ".join(names[:_NAMES_IN_GROUP]) + _more(names)


def _more(listed: list[Any]) -> str:
    return f" (+{len(listed) - _NAMES_IN_GROUP})" if len(listed) > _NAMES_IN_GROUP else ""


_NEAR_TIE = 0.05

Category = Annotated[
    str | None,
    typer.Argument(
        help="A label from --categories, a feature, or the members between commas.",
        show_default=False,
    ),
]


@command(
    NORMS,
    [f"{LABELLED} bird", f"{LABELLED} bird --bootstrap 200"],
    usual="categories bootstrap",
    folder=False,
)
def typicality(
    source: sections.DataOrRun,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    resampling: BootstrapOptions,
    category: Category = None,
    against: Annotated[
        str | None, typer.Option(help="The contrast set; all other items by default.")
    ] = None,
    mode: Annotated[
        int | None, typer.Option(help="Use this mode; a category then only sets its sign.")
    ] = None,
    age: Annotated[
        int | None, typer.Option(help="Ask a learner at this epoch, not the table.")
    ] = None,
    show: sections.Show = MOST_ROWS,
) -> None:
    """Which items are typical of a category, and what is its prototype?"""
    from deeplinear import semantics

    show = whole_number("--show", show)
    if category is None and mode is None:
        raise InputError(
            "Name a category after DATA: a label from --categories, a feature, or its members "
            "between commas. For a table of one category, give --mode 1."
        )
    if against is not None and mode is not None:
        raise InputError("A mode has no contrast set. Give only one of --against and --mode.")
    seed = training.seed
    if resampling.bootstrap is not None:
        training = sections.without_seed(training)
    asks_learner = age is not None or sections.is_saved(source) or sections.given(learner, training)
    if asks_learner and resampling.bootstrap is not None:
        raise InputError(
            "--bootstrap resamples a table. Give one as DATA, without --age or a learner's flags."
        )
    run = sections.run_of(source, reader, learner, training) if asks_learner else None
    data = reader.read(source) if run is None else run.data.origin
    known = [*data.item_names, *(label for level in data.categories.values() for label in level)]
    known += data.output_names

    def named(text: str | None) -> Any:
        names = None if text is None else sections.names_in(text, known)
        return names[0] if names and len(names) == 1 else names

    keys: dict[str, Any]
    if mode is None:
        found = semantics.typicality(
            run or data, named(category), against=named(against), epoch=age
        )
        items, prototype = found.items.reset_index(), found.prototype.reset_index()
        if spread := resampling.resample(
            source,
            reader,
            data,
            modes=1,
            category=named(category),
            against=named(against),
            seed=seed,
        ):
            assert spread.category is not None
            items = spread.category[["item", "typicality", "member", "low", "high"]]
        keys = {"category": found.name, "strength": found.strength}
        keys["alignment"] = found.alignment.reset_index()
        summary = (
            f"{found.name}: {len(found.members)} members, strength {cell_text(found.strength)}. "
            f"Mode {found.alignment.round(9).idxmax()} holds the most of it: "
            f"{found.alignment.max():.0%}."
        )
        tables = {"Members": items[items["member"]], "Other items": items[~items["member"]]}
    else:
        along = semantics.mode_typicality(run or data, mode, members=named(category), epoch=age)
        items, prototype = along.items.reset_index(), along.prototype.reset_index()
        if spread := resampling.resample(
            source, reader, data, modes=mode, members=named(category), seed=seed
        ):
            items = spread.items[spread.items["mode"] == along.mode].drop(columns="mode")
        keys = {"mode": along.mode, "tied": along.tied, "strength": along.strength}
        summary = f"Mode {along.mode}: λ = {cell_text(along.strength)}."
        if along.tied:
            summary += " These modes tie, so each value is a length within the group, with no sign."
        if along.gap < _NEAR_TIE:
            note([f"Another λ is only {along.gap:.1%} away, so small changes can turn this mode."])
        tables = {"Items": items}
    if not output.as_json:
        say(summary)
        for title, table in tables.items():
            shown, headers = table.round(12), {"item": "Item", "typicality": "Typicality"}
            if spread:
                shown["interval"] = sections.between(shown, "low", "high", ".3g")
                headers["interval"] = f"95% interval over {spread.over}"
            print_frame(title, shown, headers, show)
        headers = {"feature": "Feature", "prototype": "Weight"}
        if data.has_features:
            print_frame("Prototype", prototype.round(12), headers, show)
    products = {"typicality.csv": items.copy}
    if data.has_features:
        products["prototype.csv"] = prototype.copy
    else:
        note(["The prototype is left out: it needs features, and this table gives pairs of items."])
    title = found.name if mode is None else f"Mode {along.mode}"
    figure = sections.figure_product(lambda plot: plot.typicality(items, title=title))
    written = {name: csv_product(table) for name, table in products.items()}
    files = output.write("", {**written, output.figure("typicality"): figure}, unasked=False)
    if output.as_json:
        print_json({**keys, "items": items, "prototype": prototype, "files": files})


_SHOWN_AGES = 8

Items = Annotated[
    str | None,
    typer.Argument(
        help="The items that have a new property: canary, or canary,salmon=0.", show_default=False
    ),
]


@command(
    NORMS, [f"{THINGS} canary", f"{THINGS} salmon --show 5"], usual="ages new-item", folder=False
)
def induce(
    source: sections.DataOrRun,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    items: Items = None,
    new_item: Annotated[
        str | None,
        typer.Option(help="Instead, the features of a new item: fly,swim=0.", metavar="FEATURES"),
    ] = None,
    ages: Annotated[
        str | None, typer.Option(help="The epochs to ask at, between commas.", metavar="EPOCHS")
    ] = None,
    show: sections.Show = MOST_ROWS,
) -> None:
    """This item has a new property: who else has it, at each age?"""
    from deeplinear import semantics

    show, epochs = whole_number("--show", show), numbers("--ages", ages)
    if (items is None) == (new_item is None):
        raise InputError(
            "Name the item that has the new property after DATA, or the features of a new item "
            "with --new-item" + ("." if items is None else "; not both.")
        )
    run = sections.run_of(source, reader, learner, training)
    data = run.data.origin
    if items is not None:
        table = semantics.project_feature(run, _facts(items, data.item_names), epochs=epochs)
    else:
        table = semantics.project_item(
            run, _facts(new_item or "", data.output_names), epochs=epochs
        )

    if not output.as_json:
        print_header(run)
        _induce_print(table, show, every_age=ages is not None)
    products = {
        "induction.csv": csv_product(table.copy, index=True),
        "induction_long.csv": csv_product(lambda: semantics.long_table(table)),
        output.figure("induction"): sections.figure_product(lambda plot: plot.projection(table)),
    }
    files = output.write("", products, unasked=False)
    if output.as_json:
        print_json(
            {
                "stated": table.attrs["stated"],
                "epochs": table.index,
                "names": table.columns,
                "projection": table.to_numpy(),
                "settings": run.settings,
                "files": files,
            }
        )


def _facts(text: str, known: tuple[str, ...]) -> dict[str, float]:
    facts: dict[str, float] = {}
    for part in sections.names_in(text, known):
        name, sign, value = part.rpartition("=")
        if not sign or part in known:
            name, value = part, "1"
        if name.strip() in facts:
            raise InputError(f"{name.strip()!r} is stated twice. Give it one value.")
        try:
            facts[name.strip()] = float(value)
        except ValueError:
            raise invalid(f"The value for {name!r}", "a number", value) from None
    return facts


def _induce_print(table: Any, most: int, *, every_age: bool) -> None:
    from deeplinear.measures.ages import spread
    from deeplinear.measures.naming import ranked

    if not every_age:
        # An untrained network projects nothing, or noise.
        table = table.loc[spread(list(table.index), _SHOWN_AGES + 1)[1:] or table.index]
    order = ranked(table.to_numpy()[-1], list(table.columns))
    values = table.to_numpy().round(3) + 0.0
    rows = [(table.columns[column], *values[:, column]) for column in order[:most]]
    headers = [table.columns.name.capitalize(), *map(cell_text, table.index)]
    print_table(f"{table.attrs['title']}, by age in epochs", headers, rows)
    if len(order) > most:
        say(f"… and {len(order) - most:,} more rows; --json has them all.")


# These say how one person saves files, so they hold for the judgements as for the table.
_SHARED_FLAGS = ("encoding", "decimal", "na")


def _score_option(text: str, metavar: str | None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


@command(
    NORMS,
    [
        f"{THINGS} --against examples/typicality.csv --kind typicality",
        f"{WEIGHTED} --against examples/typicality.csv --kind typicality",
    ],
    usual="against kind rating join weight",
)
def score(
    source: sections.DataOrRun,
    against: Annotated[
        list[str],
        _score_option("People's judgements: a file, folder or pattern. Repeatable.", "FILE"),
    ],
    kind: Annotated[
        str, _score_option("similarity, typicality, acquisition or induction.", "KIND")
    ],
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    rating: Annotated[
        str | None, _score_option("The column of judgements, or several to average.", "COLS")
    ] = None,
    names: Annotated[
        str | None,
        _score_option("The columns of items, pairs, or premises and conclusion.", "COLS"),
    ] = None,
    by: Annotated[
        str | None, _score_option("A column that parts a file into categories.", "COL")
    ] = None,
    reverse: Annotated[
        bool | None,
        _score_option(
            "Whether small numbers mean more, as distances do.", None, "--reverse/--no-reverse"
        ),
    ] = None,
    measure: Annotated[
        str | None, _score_option("Read the hidden layer in this way.", "NAME")
    ] = None,
    age: Annotated[int | None, _score_option("Score the network at this epoch.", "EPOCH")] = None,
    samples: Annotated[int | None, _score_option("Bootstrap samples; usually 1,000.", "N")] = None,
    against_sheet: Annotated[str | None, _score_option("The judgements' sheet.", "NAME")] = None,
    against_variable: Annotated[
        str | None, _score_option("The judgements' matrix, in a file of several.", "NAME")
    ] = None,
) -> None:
    """Does the model predict people's judgements better than the bare table does?"""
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
        _score_print(found)
    tables = {name: getattr(found, name) for name in ("scores", "overall", "by_age", "predictions")}
    products = {f"{name}.csv": csv_product(t.copy) for name, t in tables.items() if len(t)}
    products[output.figure("scores")] = sections.figure_product(lambda plot: plot.scores(found))
    files = output.write(f"score-{found.kind}", products)
    if output.as_json:
        del tables["predictions"]
        unmatched = {"unmatched": list(found.unmatched), "nearest": found.unmatched}
        keys = {"kind": found.kind, "verdict": found.verdict, **tables, **unmatched}
        print_json({**keys, "notes": found.notes, "files": files})


def _score_print(found: "Scores") -> None:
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
