"""The commands on semantic development."""

from dataclasses import replace
from typing import Annotated, Any

from deeplinear.cli.command import LABELLED, NORMS, THINGS, WEIGHTED, command
from deeplinear.cli.flags.declaring import argument, flag, names_in, numbers
from deeplinear.cli.flags.runs import BootstrapOptions, RunOptions
from deeplinear.cli.terminal import call_flag, note
from deeplinear.errors import InputError, invalid
from deeplinear.results.result import Result


@command(
    NORMS, [f"{LABELLED} --about bat", f"{THINGS} --damage units"], usual="categories about damage"
)
def develop(
    learning: RunOptions,
    about: str | None = flag("List the illusions about these items only.", "ITEMS"),
    seeds: int | None = flag("Also train N networks, and compare their similarities.", "N"),
    damage: str | None = flag("Also damage the network: which knowledge goes?", "units|noise"),
    amounts: str | None = flag("Shares of units to remove, or sizes of noise.", "NUMBERS"),
) -> Result:
    """In what order do items split, and what does damage take first?"""
    from deeplinear import semantics

    call_flag("kind", "--damage")
    run = learning.run()
    return semantics.develop(
        run,
        about=about and names_in(about, run.data.origin.item_names),
        seeds=seeds,
        damage=damage and damage.strip().lower(),
        amounts=numbers("--amounts", amounts),
    )


@command(
    NORMS,
    [f"{LABELLED} bird", f"{LABELLED} bird --bootstrap 200"],
    usual="categories bootstrap",
    folder=False,
)
def typicality(
    learning: RunOptions,
    resampling: BootstrapOptions,
    category: Annotated[
        str | None,
        argument(None, "A label from --categories, a feature, or the members between commas."),
    ] = None,
    against: str | None = flag("The items to contrast it with; all others by default.", "ITEMS"),
    mode: int | None = flag("Use this mode; a category then only sets its sign.", "N"),
    age: int | None = flag("Ask a learner at this epoch, not the table.", "EPOCH"),
) -> Result:
    """Which items are typical of a category, and what is its prototype?"""
    from deeplinear import semantics
    from deeplinear.semantics.answers import typical_items

    if category is None and mode is None:
        raise InputError(
            "Name a category after DATA: a label from --categories, a feature, or its members "
            "between commas. For a table of one category, give --mode 1."
        )
    if against is not None and mode is not None:
        raise InputError("A mode has no contrast set. Give only one of --against and --mode.")
    asks_learner, seed = age is not None or learning.describes_learner, learning.training.seed
    if asks_learner and resampling.bootstrap is not None:
        raise InputError(
            "--bootstrap resamples a table. Give one as DATA, without --age or a learner's flags."
        )
    run = learning.run() if asks_learner or (seed and resampling.bootstrap is None) else None
    data = learning.reader.read(learning.source) if run is None else run.data.origin
    note(run.notes if run else ())
    labels = [label for level in data.categories.values() for label in level]

    def named(text: str | None) -> Any:
        known = [*data.item_names, *labels, *data.output_names]
        names = None if text is None else names_in(text, known)
        return names[0] if names and len(names) == 1 else names

    found: Any
    if mode is None:
        found = semantics.typicality(
            run or data, named(category), against=named(against), epoch=age
        )
        asked = {"modes": 1, "category": named(category), "against": named(against)}
    else:
        found = semantics.mode_typicality(run or data, mode, members=named(category), epoch=age)
        asked = {"modes": mode, "members": named(category)}
    spread = resampling.resample(learning.source, learning.reader, data, seed=seed, **asked)
    return typical_items(data, found, spread)


@command(
    NORMS, [f"{THINGS} canary", f"{THINGS} salmon --show 5"], usual="ages new-item", folder=False
)
def induce(
    learning: RunOptions,
    items: Annotated[
        str | None,
        argument(None, "The items that have a new property: canary, or canary,salmon=0."),
    ] = None,
    new_item: str | None = flag("Instead, the features of a new item: fly,swim=0.", "FEATURES"),
    ages: str | None = flag("The epochs to ask at, between commas.", "EPOCHS"),
) -> Result:
    """This item has a new property: who else has it, at each age?"""
    from deeplinear import semantics
    from deeplinear.semantics.answers import inductions

    epochs = numbers("--ages", ages)
    if (items is None) == (new_item is None):
        raise InputError(
            "Name the item that has the new property after DATA, or the features of a new item "
            "with --new-item" + ("." if items is None else "; not both.")
        )
    run = learning.run()
    data = run.data.origin
    if items is not None:
        table = semantics.project_feature(run, _facts(items, data.item_names), epochs=epochs)
    else:
        table = semantics.project_item(
            run, _facts(new_item or "", data.output_names), epochs=epochs
        )
    return inductions(run, table, every_age=ages is not None)


def _facts(text: str, known: tuple[str, ...]) -> dict[str, float]:
    facts: dict[str, float] = {}
    for part in names_in(text, known):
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


@command(
    NORMS,
    [
        f"{THINGS} --against examples/typicality.csv --kind typicality",
        f"{WEIGHTED} --against examples/typicality.csv --kind typicality",
    ],
    usual="against kind rating join weight",
)
def score(
    learning: RunOptions,
    against: list[str] = flag(
        "People's judgements: a file, folder or pattern. Repeatable.", "FILE", default=...
    ),
    kind: str = flag("similarity, typicality, acquisition or induction.", "KIND", default=...),
    rating: str | None = flag("The column of judgements, or several to average.", "COLS"),
    names: str | None = flag("The columns of items, pairs, or premises and conclusion.", "COLS"),
    by: str | None = flag("A column that divides a file into categories.", "COL"),
    reverse: bool | None = flag("Whether small numbers mean more, as distances do."),
    measure: str | None = flag("Read the hidden layer in this way.", "NAME"),
    age: int | None = flag("Score the network at this epoch.", "EPOCH"),
    samples: int | None = flag("The most groups of items to leave out in turn.", "N"),
    against_sheet: str | None = flag("The judgements' sheet.", "NAME"),
    against_variable: str | None = flag("The judgements' matrix, in a file of several.", "NAME"),
) -> Result:
    """Does the model predict people's judgements better than the bare table does?"""
    from deeplinear import semantics
    from deeplinear.io.judgements import conditions_on

    reader, saving = learning.reader, learning.reader.file.shared()
    own = {"sheet": against_sheet, "variable": against_variable}
    judged, others = conditions_on(against, reader.file.where, **own, **saving)
    # A saved run has its own data, so these are then for the judgements alone.
    reader = reader.with_file(
        where=others or None, **dict.fromkeys(saving if learning.is_saved else ())
    )
    run = None
    if learning.describes_learner:
        note((run := replace(learning, reader=reader).run(seed_is_for_samples=True)).notes)
    return semantics.score(
        run or reader.read(learning.source),
        against,
        kind.strip().lower(),
        rating=rating,
        names=names,
        by=by,
        reverse=reverse,
        measure=measure and measure.strip().lower(),
        age=age,
        samples=samples,
        seed=learning.training.seed,
        against_sheet=against_sheet,
        against_variable=against_variable,
        where=judged,
        **saving,
    )
