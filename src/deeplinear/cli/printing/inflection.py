"""What `inflect` prints."""

from typing import TYPE_CHECKING

from deeplinear.cli.printing.console import print_frame, print_table
from deeplinear.cli.terminal import say
from deeplinear.results.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from deeplinear.language.inflection.development import Overregularisation
    from deeplinear.language.inflection.result import Inflection

_MOST_CHANGES, _MOST_RIVALS, _MOST_WUGS = 15, 5, 40


def print_inflection(result: "Inflection", growth: "Overregularisation | None") -> None:
    """The table, what changed, the exponent, the wug test, and one learner's development."""
    coding, summary = result.coding, result.summary
    sizes = [("form", len(coding.words)), ("stem", len(set(coding.words.stems)))]
    sizes += [("cell", len(coding.cells)), ("rule", len(coding.rules))]
    say(f"{coding.words.name}: {', '.join(counted(count, noun) for noun, count in sizes)}")
    say(
        f"{counted(result.chains, 'chain')} of {counted(result.generations, 'generation')}; "
        f"each learner hears {counted(result.tokens, 'token')}. {result.recipes[0].learner!r}"
    )
    print_table(
        "A form is regular if a learner that never met its stem gives it",
        ["Forms", "Count", "Changed at the end", "Of those, regularised"],
        [
            (row.forms, row.number, _percent(row.changed), _percent(row.regularised))
            for row in summary.itertuples()
        ],
    )
    _print_changes(result.words[~coding.has_rival], _meaning_header(result))
    _print_rivals(result.words[coding.has_rival])
    _print_power_law(result)
    if result.new_stems:
        wugs = result.wugs.assign(
            **{end: result.wugs[end].map(_percent) for end in ("first", "last")}
        )
        headers = {"stem": "Stem", **_meaning_header(result), "form": "Form"}
        headers |= {"first": "First learners", "last": "Last learners"}
        print_frame("New stems", wugs, headers, _MOST_WUGS)
    if growth is not None:
        _print_growth(growth)


def _print_changes(words: "pd.DataFrame", meaning: dict[str, str]) -> None:
    changed = words[words["final_form"] != words["form"]]
    if changed.empty:
        say("\nNo form has changed in the same way in most chains. Fewer --tokens let more change.")
        return
    headers = {"stem": "Stem", **meaning, "form": "Form", "final_form": "Becomes"}
    headers |= {"weight": "Frequency", "half_life": "Half-life"}
    ranked = changed.sort_values(["weight", "half_life"], ascending=[False, True])
    print_frame("Forms that change, commonest first", ranked, headers, _MOST_CHANGES)
    say("Half-life: the generation by which half the chains have changed the form.")


def _print_rivals(words: "pd.DataFrame") -> None:
    lost = words[words["final_form"] != words["form"]].sort_values("weight", ascending=False)
    if len(lost):
        pairs = [f"{row.form} → {row.final_form}" for row in lost.head(_MOST_RIVALS).itertuples()]
        say(f"Where a stem has several forms: {'; '.join(pairs)}{'; …' * (len(lost) > len(pairs))}")


def _print_power_law(result: "Inflection") -> None:
    from deeplinear.language.inflection.half_lives import LIEBERMAN_EXPONENT

    if (law := result.power_law) is not None:
        trend = "grows with" if law.low > 0 else "does not clearly grow with"
        say(
            f"\nHalf-life {trend} frequency: the fitted power is {law.exponent:.2f} (95%: "
            f"{law.low:.2f} to {law.high:.2f}), over {law.forms:,} irregular forms, of which "
            f"{law.censored:,} outlive the run. "
            f"Lieberman et al. (2007) found {LIEBERMAN_EXPONENT} for English verbs. "
            "The power here depends on --tokens and --generations, which the interval leaves out."
        )


def _print_growth(growth: "Overregularisation") -> None:
    headers = {
        "depth": "Depth",
        "u_shaped": "Right, regularised, right",
        "regularised_first": "Regularised, right",
        "never_regularised": "Never regularised",
        "not_learned": "Not learned",
        "peak": "Peak",
    }
    title = f"Irregular forms in one learner's first {growth.tokens[-1]:,} tokens"
    print_frame(title, growth.summary.assign(peak=growth.summary["peak"].map(_percent)), headers)
    say("Peak: the largest share of irregular tokens that it regularises at one time.")
    for depth, courses in growth.courses.groupby("depth"):
        lapses = courses[courses["course"] == "u_shaped"].head(3)
        if len(lapses):
            shown = (f"{row.form} → {row.regularised} → {row.form}" for row in lapses.itertuples())
            say(f"At depth {depth}: {'; '.join(shown)}.")


def _meaning_header(result: "Inflection") -> dict[str, str]:
    return {"meaning": "Meaning"} if len(result.coding.cells) > 1 else {}


def _percent(share: float) -> str:
    return "–" if share != share else f"{share:.1%}"
