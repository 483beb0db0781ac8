"""What the commands about one learner's knowledge share: their run, tables and files."""

import copy
import dataclasses
import math
import os
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.flags.reading import SourceOptions
from deeplinear.cli.flags.recipe import LearnerOptions, TrainingOptions
from deeplinear.cli.printing.console import print_frame, print_table
from deeplinear.cli.printing.results import MOST_ROWS, RUN_FILE
from deeplinear.cli.terminal import note, say
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.results.wording import cell_text
from deeplinear.results.writing import note_read

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset
    from deeplinear.core.run import Run
    from deeplinear.semantics import Damage, Disturbance

DataOrRun = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A table with a row for each item, a generator such as toy, or a saved run.nc.",
        show_default=False,
    ),
]
Show = Annotated[int, typer.Option(help="How many rows of each table to print.")]


def is_saved(source: str) -> bool:
    """Whether DATA is a run file, or a folder of results that holds one."""
    return source.lower().endswith(".nc") or _run_file(source) != source


def _run_file(source: str) -> str:
    inside = os.path.join(os.path.expanduser(source), RUN_FILE)  # noqa: PTH111, PTH118
    return inside if os.path.isfile(inside) else source  # noqa: PTH113 (Path raises on long names)


def run_of(
    source: str, reader: SourceOptions, learner: LearnerOptions, training: TrainingOptions
) -> "Run":
    """A saved run (of a chain, the last generation), or a new one on DATA. Prints its notes."""
    from deeplinear.chains.generations import learn

    if not is_saved(source):
        run = learn(reader.read(source), learner.learner(), **training.keywords())
        note(run.notes)
        return run
    if flags := given(reader, learner, training):
        raise InputError(f"A saved run has its own data and settings. Leave out {flags[0]}.")
    return saved_run(source)


def saved_run(path: str) -> "Run":
    """The run in a file or folder; of a chain, the last generation."""
    from deeplinear.chains.run_files import load
    from deeplinear.core.chain import Chain

    saved = load(_run_file(path))
    note_read(Path(_run_file(path)).expanduser())
    if isinstance(saved, Chain):
        note([f"This is generation {len(saved) - 1}, the last of the chain."])
        return saved[-1]
    return saved


def table_or_run(
    source: str, reader: SourceOptions, learner: LearnerOptions, training: TrainingOptions
) -> "Dataset | Run":
    """A run if DATA is one or flags describe a learner, and otherwise the table itself."""
    if is_saved(source):
        return run_of(source, reader, learner, without_seed(training))
    if given(learner, without_seed(training)):
        return run_of(source, reader, learner, training)
    return reader.read(source)


def without_seed(training: TrainingOptions) -> TrainingOptions:
    """The other flags, where the seed is for samples and so describes no learner."""
    flags = copy.copy(training)
    object.__setattr__(flags, "seed", 0)
    return flags


def given(*groups: Any) -> list[str]:
    """The flags of these groups that were set to something other than their default."""
    flags = []
    for group in groups:
        for field in dataclasses.fields(group):
            if dataclasses.is_dataclass(value := getattr(group, field.name)):
                flags += given(value)
            elif value != field.default:
                flags.append(f"--{field.name.replace('_', '-')}")
    return flags


def names_in(text: str, known: Any) -> list[str]:
    """The names between commas or semicolons, unless those belong to a name that is `known`."""
    from deeplinear.cli.flags.declaring import listed

    names = {name.casefold() for name in known}
    if text.strip().casefold() in names:
        return [text]
    found = []
    for part in listed(text):
        whole = names & {part.casefold(), part.rpartition("=")[0].strip().casefold()}
        found += [part] if whole else listed(part.replace(";", ","))
    return found or [text]


def category_tables(run: "Run") -> dict[str, Any]:
    """The categories and levels of data with labels; a note if the labels make none."""
    from deeplinear import semantics

    try:
        if run.data.origin.categories:
            return {"categories": semantics.categories(run), "levels": semantics.levels(run)}
    except NotApplicableError as error:
        note([f"Categories are left out. {error}"])
    return {}


def figure_product(draw: Callable[[Any], Any]) -> Callable[[Path], None]:
    """A product that draws only when it is written. `draw` is given `deeplinear.plot`."""

    def write(path: Path) -> None:
        from deeplinear import plot

        plot.save(draw(plot), path)

    return write


def between(table: Any, low: str, high: str, form: str = ".2f") -> list[str]:
    """Two columns as intervals, to be printed."""
    return [
        "–" if math.isnan(start) else f"{start:z{form}} to {stop:z{form}}"
        for start, stop in zip(table[low], table[high], strict=True)
    ]


def whole_epochs(table: Any, *columns: str) -> Any:
    """`table` with these columns rounded, to be printed."""
    return table.round(dict.fromkeys(columns, 0))


def print_illusions(table: Any, most: int) -> None:
    """The strongest rows of `semantics.illusions`."""
    tolerance = cell_text(table.attrs["tolerance"])
    if not len(table):
        say(f"\nNo illusions: no output's error rises by more than {tolerance} during learning.")
        return
    headers = {
        "item": "Item",
        "feature": "Feature",
        "target": "Truth",
        "peak": "Peak",
        "epoch": "at epoch",
        "rise": "Error rises by",
    }
    print_frame("Strongest illusions", table[:most], headers)


def print_damage(found: "Damage", most: int) -> None:
    """What `semantics.damage` leaves of specific and general knowledge, and what goes first."""
    amount = "Share of units removed" if found.kind == "units" else "Noise"
    for of, table in (("feature", found.features), ("item", found.items)):
        own = found.summary[found.summary["of"] == of]
        wide = own.pivot(index="amount", columns="group", values=["fidelity", "kept"])
        columns = list(product(("fidelity", "kept"), own["group"].unique()))
        headers = [amount, *(f"{measure.capitalize()}: {group}" for measure, group in columns)]
        print_table(f"Damage to {of}s", headers, wide[columns].round(3).itertuples())
        say(f"First to go: {', '.join(table[of].unique()[:most])}.")
    say(
        "\nFidelity is the cosine with the intact outputs. Kept is the share of known facts that "
        "are still at half their value."
        + " The closed form's hidden units were rotated at random."
        * found.rotated
    )


def print_disturbance(found: "Disturbance", most: int) -> None:
    """The items and features that `semantics.disturbance` finds most harmed."""
    errors = {"before": "Error before", "after": "after"}
    headers = {"item": "Item", **errors, "likeness": "Likeness to the new items"}
    print_frame("What the new learning disturbs", found.items.round(4), headers, most)
    headers = {"feature": "Feature", **errors, "shift": "Mean shift"}
    print_frame("The features most disturbed", found.features.round(4), headers, most)


def print_categories(categories: Any, levels: Any, most: int = MOST_ROWS) -> None:
    """The tables of `semantics.categories` and `semantics.levels`."""
    timed = {"strength": "Strength", "half_epoch": "Half learned: epoch"}
    headers = {
        "level": "Level",
        "category": "Category",
        "size": "Items",
        "coherence": "Coherence",
        **timed,
        "mode": "Nearest mode",
        "alignment": "Alignment",
        "typical": "Most typical",
    }
    shown = whole_epochs(categories, "half_epoch").round({"alignment": 2})
    print_frame("Categories", shown, headers, most)
    headers = {"level": "Level", "categories": "Categories", **timed, "basic": "Basic"}
    print_frame("Levels", whole_epochs(levels, "half_epoch"), headers)
