"""What one chain kept: of the dimensions, and of each item."""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.channels.steps import population_agreement
from deeplinear.core.display import size_text
from deeplinear.core.run import Chain
from deeplinear.errors import NotApplicableError
from deeplinear.learners.defaults import bottleneck_time
from deeplinear.measures.dimensions import SURVIVES, dimensions, shares_by_rank
from deeplinear.measures.item_fates import FADED, can_follow_items, item_fates
from deeplinear.measures.staircase import Steps, quick_steps
from deeplinear.measures.survival import ranges_or_reason, survival
from deeplinear.reporting import dimension_tables as shown
from deeplinear.reporting.staircase import Staircase
from deeplinear.results.parts import Column, Detail, Figure, Table
from deeplinear.results.result import Result, part
from deeplinear.results.wording import counted, decimals, joined, percent, rough
from deeplinear.semantics.illusory import inherited_illusions

_NAMED, _MOST_ILLUSIONS = 3, 1000
# Errors below this share of an item's own size are no drift worth a sentence.
_UNCHANGED = 0.01
# A correlation of frequency with error is quoted from this size on.
_NOTABLE = 0.3
_NO_STAIRCASE = Detail(
    "For this learner or channel, the staircase takes a chain at each of many training "
    "times. In Python, deeplinear.staircase runs them."
)


def _cut(names: list[str], count: int) -> str:
    return ", ".join(names) + f" and {count - len(names):,} more" * (count > len(names))


_FATES: dict[Any, Column] = {
    **shown.DIMENSION,
    **shown.SIZE,
    "first": Column("First", "The first generation's share of it; 1 is all.", decimals(2)),
    "last": Column("Last", "The last generation's share.", decimals(2)),
    ("fate", "lost_in"): Column(
        "Fate",
        "It survives if the last generation has at least half.",
        lambda fate, when: f"lost in generation {when:,.0f}" if fate == "lost" else fate,
    ),
    **shown.ENDS,
}
_ITEMS: dict[Any, Column] = {
    "item": Column("Item", "A row of the table."),
    "weight": Column("Weight", "Its share of the training data.", rough),
    "first_error": Column("First error", "The first learner's squared error on it.", rough),
    "error": Column("Last error", "The last learner's.", rough),
    "volume": Column("Volume", "The size of its last outputs, against its features'.", percent),
    "most_like": Column("Now like", "Another item that it resembles more. A dash means none."),
    **{
        (kind, f"{kind}_count"): Column(heading, meaning, _cut)
        for kind, heading, meaning in (
            ("never_learned", "Never learned", "Its features that even the first learner lacked."),
            ("lost", "Lost", "Those that the first learner had, and the last has not."),
            ("gained", "Brought in", "Those that it has not, but later generations gave it."),
        )
    },
}
_ILLUSIONS = {
    "item": _ITEMS["item"],
    "feature": Column("Feature", "One that the item lacks, but the last generation gives it."),
    "target": Column("Truth", "The table's value."),
    "first": Column("First", "The first generation's output.", decimals(2)),
    "last": Column("Last", "The last generation's.", decimals(2)),
    "since": Column("Since", "The generation from which the belief has been held."),
}


def survival_parts(chain: Chain, tolerance: float | None) -> list[Result]:
    """The staircase, the dimensions and items kept, a population's agreement, and the modes."""
    data, steps = chain.data, None
    with suppress(NotApplicableError):
        steps = quick_steps(data, chain.recipe) if chain[0].data is data else None
    channel = joined(chain.settings.get("channel", ()))
    opening = (
        f"The first learner is taught {data.name} ({size_text(data)}), and each later one the "
        f"outputs of the one before{f' as changed by {channel}' * bool(channel)}, for "
        f"{counted(len(chain), 'generation')}."
    )
    stairs = part(values={"staircase": None}, notes=[_NO_STAIRCASE] * (chain.schedule.epochs > 1))
    if steps is not None:
        stairs = Staircase(data, steps, chain.schedule.time)
    stairs.answer = [" ".join([opening, *stairs.answer])]
    parts = [stairs, _kept_dimensions(chain, steps)]
    if can_follow_items(data):
        parts.append(_changed_items(chain))
    if (size := len(chain.populations[0])) > 1:
        agreement = population_agreement(chain)
        said = (
            f"A generation's {size:,} learners agree at {agreement[0]:.3f} at first and at "
            f"{agreement[-1]:.3f} in the end, where 1 is complete."
        )
        parts.append(
            part(said, "All else follows the first of them.", values={"agreement": agreement})
        )
    # The fates by mode go by a tolerance, and are for the JSON and the file.
    table = survival(chain, tolerance)
    ranges = cache(lambda: ranges_or_reason(chain, table.attrs["tolerance"]))
    values = {
        "tolerance": table.attrs["tolerance"],
        "fate_ranges": lambda: None if isinstance(found := ranges(), str) else found.summary(),
        "no_fate_ranges": lambda: found if isinstance(found := ranges(), str) else None,
    }
    tables = {"survival": Table("Strengths by mode, for theorists", table, shown.MODES)}
    return [*parts, part(tables=tables, values=values)]


def _kept_dimensions(chain: Chain, steps: Steps | None) -> Result:
    """What this chain kept and lost, and how that depends on its training time."""
    table, schedule = dimensions(chain), chain.schedule
    kept, lost = (table[table["fate"] == fate] for fate in ("survives", "lost"))
    count = table.attrs["surviving"]
    settings, whose = chain.settings, ""
    if settings.get("learner") == "linear":
        usual = bottleneck_time(chain.data.spectrum, settings["pi0"], settings["depth"])[0]
        if abs(schedule.time - usual) <= schedule.rate:
            whose = ", which is our default and no fact about the data"
    out_of = f" of {shown.count_of(table):,}" * (steps is None)
    said = [
        f"This chain gave each learner a training time of {rough(schedule.time)} "
        f"({counted(schedule.epochs, 'epoch')}){whose}."
        if schedule.epochs > 1
        else "",
        f"It keeps {shown.numbered(kept) if count else 'no dimension'}{out_of}.",
    ]
    if len(had := lost[lost["first"] >= SURVIVES]):
        when = f" in generation {had['lost_in'].iloc[0]:,.0f}" * (had["lost_in"].nunique() == 1)
        said.append(f"The first learner also had {shown.numbered(had)}, lost{when or ' later'}.")
    if len(late := kept[kept["first"] < SURVIVES]):
        said.append(f"Only later generations took up {shown.numbered(late)}.")
    if (never := shown.count_of(table[table["fate"] == "never learned"])) and (count or len(lost)):
        said.append(
            f"No learner got the other {never:,}." if never > 1 else "One was never learned."
        )
    rank = int(np.sum(shares_by_rank(chain[-1]) >= SURVIVES))
    if rank > len(kept) and chain.data.known_by != "spectrum":
        said.append(
            f"Its outputs have a rank of {rank:,}, since they also hold blends of the rest."
        )
    if steps is None:
        said += [shown.noise_sentence(chain.data), shown.weight_sentence(chain.data)]
        said.append("With other training, the count may differ.")
    else:
        said.append(_other_times(steps, schedule.time, table))
    caption = "Each generation's share of each dimension. One survives above the dotted line."
    return part(
        *said,
        tables={"dimensions": Table("What this chain kept", table, _FATES, leads=steps is None)},
        figures={"dimensions": Figure("This chain", caption, lambda: plot.what_survives(chain))},
        values={"surviving": count},
    )


def _other_times(steps: Steps, time: float, fates: pd.DataFrame) -> str:
    said = ""
    if time / 2 <= steps.longest:
        fewer = counted(steps.survivors(time / 2), "dimension")
        twice = f", and with twice, {steps.survivors(2 * time):,} would"
        said = f"With half the training, {fewer} would survive"
        said += twice * (2 * time <= 1.01 * steps.longest) + "."
    edge = fates[(steps.table["survives"] <= time) != (fates["fate"] == "survives")]
    if len(edge) and time <= steps.longest:
        said += f" This time is near the step of {shown.numbered(edge)}, where networks differ."
    return said


def _changed_items(chain: Chain) -> Result:
    """Which items faded or drifted, and which false beliefs the generations brought in."""
    data = chain.data
    items = item_fates(chain)
    tables = {"item_fates": Table("What became of each item", items, _ITEMS)}
    said, values = _drift(items), {}
    if data.has_features and len(chain) > 1:
        found = inherited_illusions(chain, top=_MOST_ILLUSIONS)
        count, earlier = found.attrs["count"], found.attrs["from_the_start"]
        tables["illusions"] = Table(
            "False beliefs that the generations brought in", found, _ILLUSIONS
        )
        values = {"illusion_count": count, "illusion_tolerance": found.attrs["tolerance"]}
        text = "no false belief"
        if count:
            example = f"“{found['item'][0]}: {found['feature'][0]}”"
            text = f"{counted(count, 'false belief')}{', such as' if count > 1 else ':'} {example}"
        more = f" They handed on {earlier:,} that the first learner had already." * bool(earlier)
        said.append(f"The generations brought in {text}.{more}")
    return part(*said, tables=tables, values=values)


def _drift(items: pd.DataFrame) -> list[str]:
    taught = items[items["taught"]]
    said = [_some(items[~items["taught"]], "never been taught")]
    if abs(correlation := items.attrs.get("correlation", 0)) >= _NOTABLE:
        who = "Rare" if correlation < 0 else "Frequent"
        said.append(f"{who} items end furthest from the table (Spearman ρ = {correlation:.2f}).")
    if (unavoidable := taught["unavoidable"].sum()) > 0.1 * taught["error"].sum():
        share = percent(unavoidable / taught["error"].sum())
        said.append(f"No linear network could avoid {share} of the error, given these inputs.")
    # Where the inputs explain an item's error, they may explain its volume and likeness too.
    drifted = taught[
        (taught["unavoidable"] < taught["error"] / 2) & (taught["relative_error"] > _UNCHANGED)
    ]
    drifted = drifted.sort_values("error", ascending=False, kind="stable")
    faded, weak = drifted["volume"] < FADED, drifted["first_volume"] < FADED
    if count := int(np.sum(faded & weak)):
        said.append(f"Even the first learner had {counted(count, 'item')} at under half strength.")
    merged = drifted[drifted["took_on_category"]]
    merged = merged.assign(item=merged["item"] + " (" + merged["category"] + ")")
    said.append(_some(drifted[faded & ~weak], "faded over the generations"))
    return [*said, _some(merged, "taken on a category's features")]


def _some(rows: pd.DataFrame, change: str) -> str:
    if rows.empty:
        return ""
    verb, names = "has" if len(rows) == 1 else "have", joined(rows["item"][:_NAMED])
    opening = f"{counted(len(rows), 'item')} {verb} {change}"
    return f"{opening}{', such as' if len(rows) > _NAMED else ':'} {names}."
