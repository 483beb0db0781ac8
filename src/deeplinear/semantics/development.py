"""`develop`: all that one learner goes through, as one result."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear import plot
from deeplinear.core.display import MODE_COLUMNS
from deeplinear.core.labels import Named, places
from deeplinear.core.run import Run
from deeplinear.errors import InputError, NotApplicableError, TooLargeError
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.machine import available_memory
from deeplinear.measures.ages import chosen_epochs, require_run
from deeplinear.parallel import started
from deeplinear.results.parts import Column, Detail, Figure, Table
from deeplinear.results.result import Result, combined, part
from deeplinear.results.wording import counted, decimals, joined
from deeplinear.results.writing import write_csv
from deeplinear.semantics import coherence, geometry, lesions, splitting, timing
from deeplinear.semantics.answers import long_table
from deeplinear.semantics.illusory import belief, illusions
from deeplinear.semantics.lesions import disturbance

_KEPT_ILLUSIONS, _MATRICES, _NAMED = 1000, 10, 3
# Over all ages. More would take longer to write than the whole analysis does.
_PAIRS_IN_H5, _PAIRS_IN_CSV = 10_000_000, 500_000
# No larger matrix is written unasked, even for one age.
_MOST_PAIRS = 50_000_000
_MANY_ITEMS = 1000

_COLUMNS = {
    "level": Column("Level", "A column of labels, or the single items."),
    "category": Column("Category", "A label."),
    "categories": Column("Categories", "How many labels the level has."),
    "size": Column("Items", "How many items have the label."),
    "kind": Column("Kind", "An item or a feature."),
    "name": Column("Name", "As the table spells it."),
    "item": Column("Item", "A row of the table."),
    "feature": Column("Feature", "A column of the table."),
    "target": Column("Truth", "The table's value."),
    "peak": Column("Peak", "The output when it is most wrong.", decimals(2)),
    "rise": Column("Rise", "How far the output's error grows on the way.", decimals(2)),
    "coherence": Column("Coherence", "Its signal, against the other items' scatter.", decimals(2)),
    "strength": Column("Strength", "The λ that it would have as a mode of the data."),
    "epoch": Column("Epoch", "When it happens.", decimals(0)),
    "half_epoch": Column("Epoch", "When it is half learned.", decimals(0)),
    "mode": Column("Mode", "The mode most like the groups' contrast, learned yet or not."),
    "alignment": Column("Share", "How much of that contrast the mode holds.", decimals(2)),
    "typical": Column("Most typical", "Its first three members."),
    "basic": Column("Basic", "Whether its distinctions are the strongest on average."),
    "sides": Column("Groups", "The groups into which one group of items falls."),
}
_TIME_COLUMNS = {
    "mode": MODE_COLUMNS["mode"],
    "half_time": Column("Half learned", "The training time, as rate × epochs."),
    "width": Column("10% to 90%", "The training time that it takes to rise so far."),
    "sharpness": Column("Sharpness", "That over the half time: a small one is a stage."),
    "shallow_half_time": Column("If shallow", "The half time without a hidden layer."),
}
_DAMAGE_COLUMNS = {key: _COLUMNS[key] for key in ("item", "feature")} | {
    "amount": Column("Amount", "The share of units removed, or the size of the noise."),
    "of": Column("Of", "Features or items."),
    "group": Column("Group", "The specific, middling or general third of them."),
    "fidelity": Column(
        "Fidelity", "The cosine of the damaged outputs with the intact.", decimals(2)
    ),
    "kept": Column("Kept", "The share of known facts still at half their value.", decimals(2)),
}
_SEED_COLUMNS = {
    "first": Column("Seed", "One network, counted from 0."),
    "second": Column("Against", "Another."),
    "activity": Column("Activity", "The relative difference in hidden activity."),
    "hidden_similarity": Column("Hidden similarity", "That in the items' hidden inner products."),
    "output_similarity": Column("Output similarity", "That in their outputs' inner products."),
}


def develop(
    run: Run,
    *,
    about: Named | None = None,
    seeds: int | None = None,
    damage: str | None = None,
    amounts: float | Sequence[float] | None = None,
) -> Result:
    """When each thing is learned, how the items split, and what is wrongly believed on the way.

    Args:
        run: Any run on data with rows.
        about: List the false beliefs about these items only.
        seeds: Also simulate so many seeds, as in `compare_seeds`.
        damage: Also damage the network, as in `damage`: "units" or "noise".
        amounts: How much damage.

    Returns:
        The answer, with the tables of the functions of this room under their names.

    Examples:
        >>> import deeplinear as dl
        >>> found = dl.semantics.develop(dl.learn(dl.datasets.toy()))
        >>> found.tables["splits"].frame["groups"][0]
        'canary; salmon | oak; rose'
    """
    if amounts is not None and damage is None:
        raise InputError("`amounts` says how much damage. Also give `damage`: units or noise.")
    data = require_run(run, "Development").data.origin
    large = len(data.item_names) > _MANY_ITEMS and isinstance(run, TheoryRun)
    with started([partial(splitting.splits, run)], together=large) as finish:
        later = [passing_illusions(run, about), named_categories(run)]
        parts = [_times(run), _hidden_layer(run, lambda: finish("Splits", "")[0]), *later]
    if seeds is not None:
        parts.append(_seeds(geometry.compare_seeds(run, seeds=seeds)))
    if damage is not None:
        parts.append(_damage(lesions.damage(run, damage, amounts=amounts, seed=run.seed or 0)))
    parts.append(part(notes=run.notes, values={"method": run.method, "settings": run.settings}))
    title = f"{data.name}: how one learner develops"
    return combined(title, data.name, parts, settings=run.settings)


def named_categories(run: Run) -> Result:
    """The tables `categories` and `levels`, with a sentence; nothing for data without labels."""
    if not run.data.origin.categories:
        return part()
    try:
        categories, levels = coherence.categories(run), coherence.levels(run)
    except NotApplicableError as error:
        return part(notes=[f"Categories are left out. {error}"])
    basic = joined(levels["level"][levels["basic"]])
    strongest = categories["category"][categories["strength"].round(9).idxmax()]
    said = f"The basic level, whose distinctions are strongest, is “{basic}”. " * bool(basic)
    return part(
        f"{said}The strongest category is “{strongest}”.",
        tables={
            "categories": Table("Categories", categories, _COLUMNS),
            "levels": Table("Levels", levels, _COLUMNS),
        },
    )


def _times(run: Run) -> Result:
    data, times, learned = run.data.origin, timing.learning_times(run), timing.acquisition(run)
    if run.method == "theory" and run.settings["depth"] > 1 and run.data is data:
        shallow = timing.deep_and_shallow(data, pi0=run.settings["pi0"])
        times["shallow_half_time"] = shallow["shallow_half_time"]
    said = f"One learner is taught {data.name} for {counted(run.schedule.epochs, 'epoch')}."
    for kind, own in learned.dropna(subset="time").groupby("kind", sort=False):
        names = joined(f"“{name}”" for name in own["name"][:_NAMED])
        said += f" The first {kind}s that it half learns are {names}."
    return part(
        said,
        tables={
            "learning_times": Table("When each mode is learned", times, _TIME_COLUMNS),
            "acquisition": Table("When each item and feature is half learned", learned, _COLUMNS),
        },
        files={
            # The first CSV file is the one that a path such as ages.csv gets.
            "acquisition.csv": lambda path: write_csv(learned, path),
            "strengths_long.csv": lambda path: write_csv(long_table(run), path),
        },
    )


def _hidden_layer(run: Run, find_splits: Callable[[], pd.DataFrame]) -> Result:
    try:
        splitting.require_few(len(run.data.origin.item_names))
        behaviour, splits = geometry.compare_behaviour(run), find_splits()
    except (NotApplicableError, TooLargeError) as error:
        return part(notes=[f"Splits and hidden paths are left out. {error}"])
    table = splits.assign(
        groups=[" | ".join(map("; ".join, row)) for row in splits["groups"]],
        sides=[_sides(row) for row in splits["groups"]],
    )
    said = "No groups of items split apart within the run."
    if len(splits):
        first = splits.iloc[0]
        groups = joined((f"({joined(group, _NAMED)})" for group in first["groups"]), _NAMED)
        said = f"The items first split at epoch {first['epoch']:,.0f}, into {groups}."
    if not math.isnan(correlation := behaviour["correlation"]):
        said += f" At the end, hidden and output distances correlate at {correlation:z.2f}."

    def ages(most_pairs: int) -> list[int]:
        # If there is room for few ages, none is the start.
        count = max(most_pairs // pairs, 1)
        return chosen_epochs(run, None, min(count + 1, _MATRICES))[-count:]

    pairs, notes = max(math.comb(len(run.data.origin.item_names), 2), 1), list[str]()
    files: dict[str, Callable[[Path], Any]] = {
        "splits_long.csv": lambda path: write_csv(long_table(splits), path),
        "dissimilarities.h5": lambda path: geometry.save_hidden_distances(
            run, ages(_PAIRS_IN_H5), path
        ),
        "dissimilarities_long.csv": lambda path: write_csv(
            long_table(geometry.dissimilarities(run, epochs=ages(_PAIRS_IN_CSV))), path
        ),
    }
    if pairs > _PAIRS_IN_CSV:
        del files["dissimilarities_long.csv"]
        notes = [Detail(f"The {pairs:,} pairs are too many for a CSV; see dissimilarities.h5.")]
    if pairs > _PAIRS_IN_CSV and (pairs > _MOST_PAIRS or 80 * pairs > available_memory()):
        del files["dissimilarities.h5"]
        notes = [f"The dissimilarities of {pairs:,} pairs are too large to be written here."]
    title = "Paths through the hidden layer"
    caption = (
        "Each item moves from the hollow dot to its own. The plane distorts distances, so read the "
        "order from the splits."
    )
    return part(
        said,
        tables={"splits": Table("Order of splits", table, _COLUMNS, leads=True, in_json=False)},
        figures={"trajectories": Figure(title, caption, lambda: plot.trajectories(run))},
        notes=notes,
        values={"splits": splits, "behaviour": behaviour.to_dict()},
        files=files,
    )


def _sides(groups: list[list[str]]) -> str:
    def first(parts: list[str], between: str) -> str:
        return between.join(parts[:3]) + f" (+{len(parts) - 3:,})" * (len(parts) > 3)

    return first([first(group, ", ") for group in groups], "  ↔  ")


def passing_illusions(
    run: Run, about: Named | None = None, top: int = _KEPT_ILLUSIONS, drawn: bool = True
) -> Result:
    """The table `illusions` with a sentence, and if `drawn`, a figure of the strongest."""
    data = run.data.origin
    if not data.has_features and about is None:
        return part(notes=["Illusions are left out: the table has no features."])
    found = illusions(run, item=about, top=top)
    title = "Illusions: outputs that stray from the truth on the way"
    tables = {"illusions": Table(title, found.drop(columns="terms"), _COLUMNS)}
    if found.empty:
        said = f"no output's error rises by more than {found.attrs['tolerance']:.3g}"
        return part(f"It has no illusion on the way: {said}.", tables=tables)
    worst = found.iloc[0]

    def curve() -> pd.DataFrame:
        # Of the cells with these names, the one that has this peak.
        rows = places(data.item_names, worst["item"], "item")
        columns = places(data.output_names, worst["feature"], "feature")
        misses = abs(run.outputs(worst["epoch"]) - worst["peak"])
        misses += abs(data.targets - worst["target"])
        return belief(run, *min(product(rows, columns), key=lambda cell: misses[cell]))

    caption = "One output, and the modes that make it up."
    figure = Figure("The strongest illusion", caption, lambda: plot.belief(curve()))
    return part(
        f"Its strongest passing illusion{' among those items' * (about is not None)} is about "
        f"{worst['item']}: “{worst['feature']}” reaches {worst['peak']:z.2f} at epoch "
        f"{worst['epoch']:,}, where the table has {worst['target']:.3g}.",
        tables=tables,
        figures={"illusion": figure} if drawn else {},
    )


def _seeds(table: pd.DataFrame) -> Result:
    medians = table.median()
    said = (
        f"Networks from different seeds differ by {medians['activity']:.0%} in hidden activity, "
        f"and by {medians['hidden_similarity']:.1%} in hidden similarity (medians)."
    )
    return part(said, tables={"seeds": Table("Seeds compared", table, _SEED_COLUMNS)})


def _damage(found: lesions.Damage) -> Result:
    what = "Removing hidden units" if found.kind == "units" else "Noise in the weights"
    features, items = (
        joined(f"“{name}”" for name in t[key].unique()[:_NAMED])
        for t, key in ((found.features, "feature"), (found.items, "item"))
    )
    rotated = "The closed form's hidden units were rotated at random." * found.rotated
    caption = "What is left of specific and of general knowledge, as the damage grows."
    return part(
        f"{what} harms the features {features} first, and of the items, {items}.",
        tables={
            "damage": Table("Damage", found.summary, _DAMAGE_COLUMNS, rotated),
            "damaged_features": Table("Damage to each feature", found.features, _DAMAGE_COLUMNS),
            "damaged_items": Table("Damage to each item", found.items, _DAMAGE_COLUMNS),
        },
        figures={"damage": Figure("Damage", caption, lambda: plot.damage(found))},
    )


def disturbed(before: Run, after: Run) -> Result:
    """What going on to a new table harmed of the earlier one."""
    found = disturbance(before, after)
    columns = {key: _COLUMNS[key] for key in ("item", "feature")} | {
        "before": Column(
            "Before", "The root mean square error before the new learning.", decimals(3)
        ),
        "after": Column("After", "The same afterwards.", decimals(3)),
        "likeness": Column("Likeness", "Its largest cosine with a newly taught item.", decimals(2)),
        "shift": Column("Shift", "The mean change of its output.", decimals(3)),
    }
    worst = found.items.iloc[0]
    return part(
        f"New learning disturbs {worst['item']} most: its error goes from {worst['before']:.2f} "
        f"to {worst['after']:.2f}.",
        tables={
            "disturbed_items": Table("The items that are disturbed", found.items, columns),
            "disturbed_features": Table("The features that are disturbed", found.features, columns),
        },
    )
