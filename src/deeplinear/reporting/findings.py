"""What a run or chain shows, in plain sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.errors import DeeplinearError, without_cure
from deeplinear.learners.cautions import UNTRAINED_WORDS, is_untrained
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.measures.agreement import rerun
from deeplinear.measures.fate_ranges import FateRanges
from deeplinear.measures.outputs import fit_table
from deeplinear.measures.stages import end_strengths
from deeplinear.reporting.mode_tables import fate_terms, fate_texts, range_terms, source_of
from deeplinear.reporting.selection import replay_cost
from deeplinear.results.wording import cell_text, counted
from deeplinear.semantics.illusory import illusions
from deeplinear.semantics.inheritance import inherited_illusions

NO_MODES = (
    "The targets have no linear relation to the inputs, so there are no modes, and no stages or "
    "fates to report."
)
_NAMED = 3
# Modes whose half times are within this ratio are learned together.
_TOGETHER = 1.05
_NOTABLE_GAP = 0.05
# Multiplications in one look at all the outputs: where a few looks or a formula will do, and where
# a search takes hundreds. Then those in training again to take the looks.
_LARGEST_LOOK, _LARGEST_SEARCH, _LONGEST_REPLAY = 3e9, 2e8, 2e9


@dataclass(frozen=True)
class Finding:
    """A few sentences under a short heading, and what their `terms` mean."""

    topic: str
    text: str
    terms: str = ""


def learning(result: Run | Chain, history: pd.DataFrame) -> Finding:
    """What the first learner learns, in order. `history` is `mode_history`, with `contrast`."""
    finals = history["first" if isinstance(result, Chain) else "final"]
    learned = history[finals >= history["asymptote"] / 2]
    who = "The first learner" if isinstance(result, Chain) else "The learner"
    epochs, total = counted(result.schedule.epochs, "epoch"), _size(history)
    if learned.empty:
        text = f"{who} takes no mode to half its full strength in its {epochs}."
        return Finding("What is learned first", text)
    share = f"{cell_text(_size(learned))} of the {counted(total, 'mode')}"
    if _size(learned) == total:
        share = "the one mode" if total == 1 else f"all {counted(total, 'mode')}"
    said = [f"{who} takes {share} to at least half strength in its {epochs}."]
    # A mode that starts above half its asymptote has no stage of its own.
    early = learned["half_epoch"] == 0
    if early.any():
        said.append(f"{_listed(learned[early]).capitalize()} there from the start.")
    timed = learned[~early].dropna(subset="half_epoch").sort_values("half_epoch", kind="stable")
    times = timed["half_epoch"].to_numpy()
    if timed.empty:
        if not early.all():
            said.append("Too few epochs were recorded to tell in which order.")
    elif len(timed) > 1 and times[-1] <= _TOGETHER * times[0]:
        said.append(f"They rise together, around epoch {times.mean():,.0f}, with no stages.")
    else:
        first, *later = timed[:_NAMED].itertuples()
        said.insert(0, f"{_subject(first)} first, half learned at epoch {first.half_epoch:,.0f}.")
        if steps := [f"{_named(row)} at epoch {row.half_epoch:,.0f}" for row in later]:
            said.insert(1, f"Next: {', and '.join(steps)}.")
    return Finding("What is learned first", " ".join(said))


def fit_without_modes(result: Run | Chain) -> Finding:
    """How well a nonlinear learner fits data such as XOR."""
    who = "The last learner" if isinstance(result, Chain) else "The learner"
    share = max(fit_table(result)["explained"].iloc[-1], 0)
    return Finding("What is learned", f"{who} fits {share:.1%} of the targets' power. {NO_MODES}")


def loss_of_modes(chain: Chain, history: pd.DataFrame) -> Finding:
    """What the chain keeps and loses, and when."""

    def having(fate: str) -> pd.DataFrame:
        return history[history["fate"] == fate]

    said = [
        f"After {counted(len(chain), 'generation')}, {_listed(having('kept'))} at full strength."
    ]
    for fate in ("strengthened", "weakened", "partly learned"):
        if (changed := having(fate)).empty:
            continue
        row = next(changed.itertuples())
        share = f"{_percent(row.last / row.asymptote)} of full strength"
        if len(changed) == 1:
            said.append(f"{_subject(row)} {fate}, at {share}.")
        else:
            said.append(f"{_listed(changed).capitalize()} {fate}, with {_named(row)} at {share}.")
    lost, unlearned = having("lost"), having("never learned")
    if lost.empty:
        said.append("Nothing that was learned is lost.")
    elif len(lost) > _NAMED:
        said.append(f"{_listed(lost).capitalize()} lost.")
    for row in lost[:_NAMED].itertuples():
        said.append(f"{_subject(row)} lost in generation {row.lost_in:,.0f}.")
    if len(unlearned):
        said.append(f"{_listed(unlearned).capitalize()} never learned.")
    return Finding("What is lost, and when", " ".join(said), fate_terms(history))


def other_networks(chain: Chain, history: pd.DataFrame, ranges: FateRanges | str) -> Finding:
    """Where real networks may differ from the chain. `history` has the `range` of `ranges`."""
    topic = "In other networks"
    if isinstance(ranges, str):
        return Finding(topic, ranges)
    spans = history["range"].str.replace("lost in", "lost in generation")
    varying = history.assign(span=spans)[spans != fate_texts(history)]
    said = [f"The fates above come from {source_of(chain)}."]
    for row in varying[:_NAMED].itertuples():
        said.append(f"{_subject(row)} {row.span} in {ranges.how_many}.")
    if len(varying) > _NAMED:
        said.append(f"{_listed(varying[_NAMED:]).capitalize()} also apt to differ; see the table.")
    if len(varying) < len(history):
        each = "Each other mode" if len(varying) else "Each mode"
        said.append(f"{each} has the fate above in {ranges.how_many}.")
    return Finding(topic, " ".join(said), range_terms(ranges))


def closed_form(result: Run | Chain) -> tuple[Finding, Run | Chain | None]:
    """Whether the closed form applies; and its prediction, if `result` was found another way."""
    topic = "Whether the closed form applies"
    checked = ""
    if (gap := result.settings.get("simulation_gap")) is not None:
        checked = (
            " A network was trained as a check: its final strengths and these results "
            f"{_differ(result, gap)}. {result.settings.get('simulation_gap_cause', '')}".rstrip()
        )
    if result.method == "theory":
        where = " to each module" if result.settings.get("learner") == "modular" else ""
        text = (
            f"It applies{where}, and these results come from it: the inputs are aligned with the "
            "modes, and every mode starts from one small strength."
        )
        return Finding(topic, text + (checked or " No network was trained.")), None
    sources = {"forecast": "the forecast", "riccati": "the exact Riccati solution"}
    source = sources.get(result.method, "training the network")
    try:
        prediction: Run | Chain = rerun(result, "theory")  # type: ignore[type-var]
    except DeeplinearError as error:
        reason = without_cure(error)
        reason = reason.replace("The method 'theory' does not hold here:", "It does not, because")
        reason = reason.replace("No closed form holds,", "It does not,")
        reason = reason if reason.startswith("It does not") else f"It does not. {reason}"
        return Finding(topic, f"{reason} These results come from {source}.{checked}"), None
    gap = np.abs(prediction.final_strengths - result.final_strengths).max()
    fit = "It applies"
    if result.schedule.batch_size is not None:
        fit = "It is only a guide, because training is in batches"
    text = (
        f"{fit}. These results come from {source}, and the closed form is dashed in the figures. "
        f"Their final strengths {_differ(result, gap)}."
    )
    if _share_of_top(result, gap) > _NOTABLE_GAP:
        text += (
            " The closed form has one starting strength and infinitely small steps, so its timing "
            "differs. That matters most for a mode that is rising when training stops."
        )
    return Finding(topic, text + checked), prediction


def false_beliefs(result: Run | Chain, found: pd.DataFrame | None) -> Iterator[Finding]:
    """The strongest illusion: of those `found` already, or if the table is quick to search."""
    table = _illusions(result) if found is None else found
    if table is None or table.empty:
        return
    row = next(table.itertuples())
    if "since" in table:
        count = counted(table.attrs["count"], "false belief")
        opening, value, when = f"The last generation hands on {count}.", row.last, ""
    else:
        opening = "Some beliefs move away from the truth on the way."
        value, when = row.peak, f" at epoch {row.epoch:,}"
    yield Finding(
        "Illusions",
        f"{opening} The strongest gives “{row.item}” the value {_rounded(value)} for "
        f"“{row.feature}”{when}, where the table has {_rounded(row.target)}.",
    )


def word_change(result: Run | Chain, measures: pd.DataFrame) -> Finding:
    """How the words changed. `measures` is from `charts.word_measures`."""
    start, end = measures.iloc[0], measures.iloc[-1]
    scores = ["undefined" if np.isnan(r.structure) else f"{r.structure:.2f}" for r in (start, end)]
    caution = f" {UNTRAINED_WORDS}" * is_untrained(Chain.of(result)[0])
    return Finding(
        "How the words change",
        f"The starting lexicon has {counted(int(start.distinct), 'distinct word')}, and generation "
        f"{int(end.generation):,} has {int(end.distinct):,}. Structure, the correlation between "
        f"distances of meanings and of words, goes from {scores[0]} to {scores[1]}.{caution}",
    )


def _illusions(result: Run | Chain) -> pd.DataFrame | None:
    data, run = result.data.origin, Chain.of(result)[0]
    look = len(data.item_names) * len(data.output_names) * len(data.spectrum)
    if data.known_by != "rows" or not data.has_features or look > _LARGEST_LOOK:
        return None
    if isinstance(result, Chain) and len(result) > 1:
        return inherited_illusions(result, top=1)
    quick = look <= _LARGEST_SEARCH and replay_cost(run) <= _LONGEST_REPLAY
    return illusions(run, top=1) if quick or isinstance(run, TheoryRun) else None


def _share_of_top(result: Run | Chain, gap: float) -> float:
    return float(gap / end_strengths(result.data.origin).max())


def _differ(result: Run | Chain, gap: float) -> str:
    share = _percent(_share_of_top(result, gap))
    return f"differ by up to {_rounded(gap, 2)}, or {share} of the top asymptote"


def _rounded(value: float, digits: int = 3) -> str:
    return cell_text(float(f"{value:.{digits}g}"))


def _size(rows: pd.DataFrame) -> int:
    return sum(map(int, rows["multiplicity"]))


def _named(row: "pd.Series") -> str:
    """Such as "mode 2 (oak ↔ robin)"."""
    name = f"mode{'s' * (row.multiplicity > 1)} {row.mode}"
    return f"{name} ({row.contrast})" if row.contrast else name


def _subject(row: "pd.Series") -> str:
    """Such as "Mode 2 (oak ↔ robin) is"."""
    return f"M{_named(row)[1:]} {'are' if row.multiplicity > 1 else 'is'}"


def _listed(rows: pd.DataFrame) -> str:
    """Such as "modes 1–3 and 5 are"; only their number, if they are scattered."""
    if rows.empty:
        return "no mode is"
    stretches = np.split(rows["mode"].to_numpy(), np.flatnonzero(np.diff(rows.index) > 1) + 1)
    if len(stretches) > _NAMED:
        return f"{counted(_size(rows), 'mode')} are"
    ends = [(part[0].split("–")[0], part[-1].split("–")[-1]) for part in stretches]
    *labels, last = ["–".join(dict.fromkeys(pair)) for pair in ends]
    text = f"{', '.join(labels)} and {last}" if labels else last
    return f"mode {text} is" if _size(rows) == 1 else f"modes {text} are"


def _percent(share: float) -> str:
    if share < 1e-4:
        return "under 0.01%"
    return f"{share:.0%}" if 0.1 <= share < 0.99 or share > 1.01 else f"{100 * share:.3g}%"
