"""Run studies by name."""

import importlib
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from deeplinear.core.progress import no_progress, progress
from deeplinear.errors import (
    DeeplinearError,
    InputError,
    MissingExtraError,
    nearest_names,
    one_of,
    unknown_name,
)
from deeplinear.plot.style import save
from deeplinear.reproduction.claims import Claim, Findings, Study
from deeplinear.results.drawing import styled
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import counted, joined
from deeplinear.results.writing import FIGURE_FORMATS

#: Modules of this package, each with a dictionary `STUDIES`.
_COLLECTIONS = ("iterated", "beyond", "nonlinear", "semantic", "languages")
_COLUMNS = ("study", "name", "expected", "measured", "holds", "verdict", "overstated")
_OTHERWISE = {
    "overstated": "hold only in a weaker form than the paper's",
    "missed": "are findings that deeplinear's model does not reach",
    "fails": "fail, which is a fault in this installation and not in a paper",
}
_SHOWN = {
    "study": Column("Study", "A figure, theorem or experiment."),
    "name": Column("Claim", "What is measured."),
    "expected": Column("Expected", "What the claim requires."),
    "measured": Column("Measured", "What was found."),
    "verdict": Column("Verdict", "It holds, is overstated in the paper, is missed, or fails."),
    "overstated": Column("Too strong", "What the paper says, where only a weaker form holds."),
}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(LazyResult):
    """The outcome of `reproduce`.

    Attributes:
        claims: Columns `study`, `name`, `expected`, `measured`, `holds`, `verdict` and
            `overstated`. The verdict is "holds", "fails", "missed" or "overstated". A paper's
            finding is "missed" where our model is known not to reach it. A claim is "overstated"
            where it holds only in a weaker form than the paper's, which `overstated` then has.
        findings: Each study's claims and figure, by the study's name.
        notes: Which studies were left out, and why.
    """

    claims: pd.DataFrame
    findings: dict[str, Findings]
    notes: tuple[str, ...]
    json_table = "claims"

    @property
    def holds(self) -> bool:
        """Whether no row fails. A paper's overstatement, or a model's known miss, is no failure."""
        return bool((self.claims["verdict"] != "fails").all())

    def present(self) -> Result:
        counts = self.claims["verdict"].value_counts()
        said = [
            f"Of {counted(len(self.claims), 'claim')}, {counts.get('holds', 0):,} hold as stated"
        ]
        said += [f"{counts[key]:,} {text}" for key, text in _OTHERWISE.items() if key in counts]
        order = self.claims["verdict"].map(["fails", "missed", "overstated", "holds"].index)
        doubtful = self.claims.iloc[order.argsort(kind="stable")]
        brief = {key: _SHOWN[key] for key in ("study", "name", "verdict")}
        return Result(
            "The papers' claims",
            [f"{joined(said)}."],
            name="claims",
            tables={
                "claims": Table("Every claim", self.claims, _SHOWN),
                "verdicts": Table("The claims, the least sure first", doubtful, brief, leads=True),
            },
            figures={
                name: Figure(name, summaries(name)[name], found.draw)
                for name, found in self.findings.items()
                if found.draw is not None
            },
        )

    def save_figure(self, name: str, path: str | os.PathLike[str]) -> Path:
        """Draw one study's figure as PNG, PDF or SVG."""
        if name not in self.figures:
            raise unknown_name("figure", name, self.figures)
        return save(styled(self.figures[name].draw)(), path)


def studies(names: str | Sequence[str] = ()) -> dict[str, Study]:
    """The studies that have these names or are in these groups; without any, all of them."""
    found: dict[str, Study] = {}
    for collection in _COLLECTIONS:
        found |= importlib.import_module(f"deeplinear.reproduction.{collection}").STUDIES
    names = [names] if isinstance(names, str) else list(names)
    chosen = {} if names else found
    for name in names:
        matches = {key: found[key] for key in found if f"{key}-".startswith(f"{name}-".lower())}
        if not matches:
            raise _unknown_study(name, found)
        chosen |= matches
    return chosen


def _unknown_study(name: str, known: Collection[str]) -> InputError:
    """Both papers have a Fig 2, so a name without its group is answered with all that it fits."""
    groups = list(dict.fromkeys(key.partition("-")[0] for key in known))
    part = re.sub(r"\W", "", name.lower())
    fitting = [key for key in known if key.partition("-")[2].replace("-", "") == part]
    hint = f"Give its group too: {' or '.join(map(repr, fitting))}" if fitting else ""
    hint = hint or nearest_names(name, [*groups, *known]) or f"The groups are {', '.join(groups)}"
    return InputError(f"There is no study {name!r}. {hint}. `list` shows them all.")


def summaries(names: str | Sequence[str] = ()) -> dict[str, str]:
    """What each of those studies measures: the first line of its docstring."""
    return {name: (one.__doc__ or "").partition("\n")[0] for name, one in studies(names).items()}


def reproduce(
    names: str | Sequence[str] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    figure_format: str = "png",
) -> Reproduction:
    """Measure the papers' claims, and draw their figures into the folder `out` if one is given.

    Args:
        names: Studies, such as "iterated-fig2", or groups of them, such as "semantic". Without
            any, all are run.
        out: The folder for the figures. Each is named after its study.
        figure_format: "png", "pdf" or "svg".

    Returns:
        The table of claims, and each study's figure.

    Examples:
        >>> import deeplinear as dl
        >>> result = dl.reproduce("iterated-theorem2")
        >>> result.holds, result.claims["verdict"].tolist()
        (True, ['holds', 'holds', 'holds'])
    """
    one_of("figure_format", figure_format, FIGURE_FORMATS)
    chosen, findings, notes = studies(names), {}, []
    with progress("Reproducing", len(chosen), "Name only the studies that you need.") as advance:
        for name, study in chosen.items():
            try:
                # A study's own steps are too uneven to say how long the whole will take.
                with no_progress():
                    findings[name] = study()
            except MissingExtraError as error:
                if len(chosen) == 1:
                    raise
                notes.append(f"{name} was left out. {error}")
            except (DeeplinearError, ArithmeticError, LookupError, ValueError) as error:
                # A study takes no input, so a learner misbehaves. That must not hide the others.
                findings[name] = Findings([Claim("It runs", "no error", str(error), False)])
            advance(1)
    rows = [
        (name, one.name, one.expected, one.measured, bool(one.holds), one.verdict, one.overstated)
        for name, found in findings.items()
        for one in found.claims
    ]
    table = pd.DataFrame(rows, columns=list(_COLUMNS))
    result = Reproduction(table, findings, tuple(notes))
    if out is not None:
        for name in result.figures:
            result.save_figure(name, Path(out) / f"{name}.{figure_format}")
    return result
