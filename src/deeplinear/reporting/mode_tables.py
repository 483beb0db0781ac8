"""The tables of modes that the page and a notebook both show."""

from dataclasses import replace

import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.measures.fate_ranges import FateRanges
from deeplinear.measures.stages import stages
from deeplinear.measures.survival import survival
from deeplinear.reporting.templates import Table
from deeplinear.results.wording import cell_text

#: How many items or features name each end of a mode.
NAMES_AT_AN_END = 2
_HEADERS = {
    "mode": "Mode",
    "asymptote": "Asymptote",
    "half_epoch": "Half learned at epoch",
    "final": "Final",
    "first": "First generation",
    "last": "Last generation",
    "fate": "Fate",
    "lost_in": "Lost in generation",
    "range": "In nine of ten networks",
    "half_life": "Half-life",
    "contrast": "Ends",
}


def mode_history(
    result: Run | Chain, tolerance: float | None = None, fates: pd.DataFrame | None = None
) -> pd.DataFrame:
    """`stages` of a run; for a chain, its `survival` with the first generation's `half_epoch`.

    `fates` is that `survival`, if it is at hand.
    """
    if isinstance(result, Run):
        return stages(result)
    fates = survival(result, tolerance) if fates is None else fates
    return fates.assign(half_epoch=stages(result[0])["half_epoch"])


def contrasts(modes: pd.DataFrame, side: str = "items") -> list[str]:
    """What lies at the two ends of each row of `deeplinear.modes`, such as "oak, pine ↔ robin"."""
    texts = []
    for count, *ends in zip(
        *map(modes.get, ("multiplicity", side, f"opposite_{side}")), strict=True
    ):
        named = [cell_text(end[:NAMES_AT_AN_END]) for end in ends if end]
        # A tied group has no direction, so it has no ends.
        texts.append("tied" if count > 1 else "led by " * (len(named) == 1) + " ↔ ".join(named))
    return texts


def history_table(history: pd.DataFrame, most: int = 12, *, with_terms: bool = False) -> Table:
    """The result of `mode_history`, for display; `with_terms` also says what the fates mean."""
    headers = {key: text for key, text in _HEADERS.items() if key in history}
    shown = history.round({"half_epoch": 0})
    if "fate" not in history:
        return Table.of("Modes", shown, headers, most)
    shown["half_life"] = half_life_texts(history)
    table = Table.of("Modes", shown, headers, most)
    terms = [fate_terms(history)] if with_terms else []
    return replace(table, footnote=" ".join([*terms, half_life_terms(history)]))


def fate_texts(fates: pd.DataFrame) -> list[str]:
    """Each fate of `survival` in full, such as "kept" or "lost in generation 4"."""
    return [
        f"lost in generation {row.lost_in:.0f}" if row.fate == "lost" else row.fate
        for row in fates.itertuples()
    ]


def fate_terms(fates: pd.DataFrame) -> str:
    """What the fates of `survival` mean, for those that occur."""
    tolerance = cell_text(float(f"{fates.attrs['tolerance']:.3g}"))
    noise = ", or within the chain's noise around 0" * fates.attrs["noisy"]
    said = [
        f"Generations count from {fates.attrs['first_generation']}.",
        f"A mode is kept, at full strength, if it ends within {tolerance} of its asymptote.",
        f"It is lost once it stays below {tolerance}{noise}.",
    ]
    meanings = {
        "never learned": "One that never rises above that is never learned.",
        "strengthened": "A strengthened mode ends above its asymptote.",
        "partly learned": "A partly learned mode ends below its asymptote, but has grown.",
    }
    said += [text for fate, text in meanings.items() if (fates["fate"] == fate).any()]
    return " ".join(said)


def source_of(result: Run | Chain) -> str:
    """What the numbers come from, such as "the closed form" or "training with seed 0"."""
    if result.method == "theory":
        return "the closed form"
    sources = {"forecast": "the forecast", "riccati": "the Riccati solution"}
    return f"{sources.get(result.method, 'training')} with seed {result.settings.get('seed', 0)}"


def range_terms(ranges: FateRanges | str) -> str:
    """Which networks the result of `ranges_or_reason` describes, or why it describes none."""
    if isinstance(ranges, str):
        return ranges
    scales = " and ".join(dict.fromkeys(f"{scale:.3g}" for scale in ranges.init_scale))
    return (
        f"Each range holds for at least {ranges.how_many}, by the forecast of {ranges.networks:,} "
        f"chains with {ranges.hidden:,} hidden units and random starting weights of size {scales}."
    )


def half_life_texts(fates: pd.DataFrame) -> list[str]:
    """Such as "5 (generation 4)": a count of learners, beside the number of the last of them."""
    texts = []
    for row in fates.itertuples():
        if row.fate == "never learned":
            texts.append("–")
        elif not row.half_life_from:
            texts.append(f"over {fates.attrs['generations']:,}")
        elif row.half_life_from == "chain":
            generation = row.half_life - 1 + fates.attrs["first_generation"]
            texts.append(f"{row.half_life:,.0f} (generation {generation:,.0f})")
        else:
            texts.append(cell_text(row.half_life) if row.half_life < 1e10 else "over 1e10")
    return texts


def half_life_terms(fates: pd.DataFrame) -> str:
    """What `half_life_texts` mean."""
    text = "The half-life counts the learners until one ends below half the asymptote."
    by_theory = (fates["half_life_from"] == "theory").any()
    return text + " Those beyond this chain come from the closed form." * bool(by_theory)
