"""The commands that measure a language experiment."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from deeplinear.cli.command import EXPERIMENT, EXPERIMENTS, command
from deeplinear.cli.flags.declaring import flag, listed
from deeplinear.cli.flags.reading import FileOptions
from deeplinear.cli.flags.words import ExperimentFile, LexiconOptions, MeasureOptions
from deeplinear.cli.terminal import call_flag, note
from deeplinear.errors import invalid
from deeplinear.results.result import Result

_flag = partial(flag, panel="The figure")


@command(
    EXPERIMENTS,
    [EXPERIMENT, f"{EXPERIMENT} --measures topsim,posdis"],
    usual="meaning signal chain generation by measures",
)
def language(
    source: ExperimentFile, columns: LexiconOptions, measuring: MeasureOptions, file: FileOptions
) -> Result:
    """How structured is each lexicon?"""
    from deeplinear.language.tables import describe

    keywords = measuring.keywords()
    experiment = columns.experiment(source, file)
    result = describe(experiment, **keywords)
    table = result.tables["measures"].frame
    has_z, has_p = (
        name in table and table[name].notna().any() for name in ("mantel_z", "mantel_p")
    )
    if measuring.seed and not (has_p or (has_z and measuring.permutations)):
        note(["--seed has no effect, since no permutations were made."])
    if "_error" in ",".join(measuring.measures or ()) and experiment.generation_column is None:
        note(["An error is measured against the generation before, so it needs --generation."])
    return result


@dataclass(frozen=True)
class FigureOptions:
    """How the figure of conditions is laid out."""

    panels: str | None = _flag("The measures to draw, in order.", "NAMES")
    width: float | None = _flag("The figure's width, such as a column's 89.", "MM")
    labels: str | None = _flag(
        "The conditions to draw, with any new names; a/b if crossed.", "A=NAME,B"
    )
    apart: bool | None = _flag(
        "Give each condition panels of its own, with its chains.", name="--apart/--together"
    )

    def keywords(self) -> dict[str, Any]:
        """The arguments of `plot.conditions`."""
        parts = [part.partition("=") for part in listed(self.labels)]
        order = {label.strip(): name.strip() or label.strip() for label, _, name in parts}
        return {"measures": self.panels, "order": order, "apart": self.apart, "width": self.width}


@command(
    EXPERIMENTS,
    [EXPERIMENT, f"{EXPERIMENT} --power structure=0.1"],
    usual="meaning signal chain generation condition power",
)
def compare(
    source: ExperimentFile,
    columns: LexiconOptions,
    measuring: MeasureOptions,
    file: FileOptions,
    look: FigureOptions,
    condition: list[str] | None = flag("The conditions to compare; a,b if crossed.", "COLS"),
    at: str = flag(
        "What is contrasted: a generation, last, mean or slope.", "WHEN", default="last"
    ),
    random_start: bool | None = flag("Whether the first generation is the experimenter's."),
    power: list[str] | None = flag(
        "Give the chains needed for a difference: structure=0.1.", "EFFECT"
    ),
) -> Result:
    """Does structure accumulate, how do conditions differ, and how many chains are needed?"""
    from deeplinear import language

    effect, keywords = _effect(power or []), measuring.keywords()
    call_flag("effect", "--power")
    if measuring.seed and not measuring.permutations:
        note(["--seed has no effect without --permutations, since z is exact."])
    # As part of a chain's name, a condition is not mistaken for a column of partners.
    chain = [*(condition or []), *filter(None, [columns.chain])]
    experiment = columns.experiment(source, file, chain=chain)
    result = language.compare(
        experiment, condition or None, at=at, random_start=random_start, **keywords
    )
    result = result.drawn_as(**look.keywords())
    return result if effect is None else result.planning(effect)


def _effect(entries: list[str]) -> float | dict[str, float] | None:
    """A lone number, or a number for each measure."""
    from deeplinear.io.cells.selection import assignments

    try:
        if len(entries) == 1 and "=" not in entries[0]:
            return float(entries[0])
        given = assignments("power", entries, "structure=0.1")
        return {name: float(str(size)) for name, size in given.items()} or None
    except ValueError:
        allowed = "the difference to be shown, such as structure=0.1"
        raise invalid("--power", allowed, ",".join(entries)) from None
