"""Run studies by name."""

import importlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from deeplinear.core.progress import progress
from deeplinear.errors import DeeplinearError, MissingExtraError, one_of, unknown_name
from deeplinear.io.writing import FIGURE_FORMATS
from deeplinear.plot.style import save, styled
from deeplinear.reproduction.claims import Claim, Findings, Study

#: Modules of this package, each with a dictionary `STUDIES`.
_COLLECTIONS = ("iterated", "nonlinear", "semantic", "languages")


@dataclass(frozen=True)
class Reproduction:
    """The outcome of `reproduce`.

    Attributes:
        claims: Columns `study`, `name`, `expected`, `measured` and `holds`.
        findings: Each study's claims and figure, by the study's name.
        notes: Which studies were left out, and why.
    """

    claims: pd.DataFrame
    findings: dict[str, Findings]
    notes: tuple[str, ...]

    @property
    def holds(self) -> bool:
        """Whether every claim holds."""
        return bool(self.claims["holds"].all())

    @property
    def figures(self) -> list[str]:
        """The studies that have a figure."""
        return [name for name, found in self.findings.items() if found.draw is not None]

    def save_figure(self, name: str, path: str | os.PathLike[str]) -> Path:
        """Draw one study's figure as PNG, PDF or SVG."""
        if name not in self.figures:
            raise unknown_name("figure", name, self.figures)
        draw = self.findings[name].draw
        assert draw is not None
        return save(styled(draw)(), path)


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
            raise unknown_name("study", name, found)
        chosen |= matches
    return chosen


def reproduce(
    names: str | Sequence[str] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    figure_format: str = "png",
) -> Reproduction:
    """Measure the papers' claims, and draw their figures into the folder `out` if one is given.

    A name is a study, such as "iterated-fig2", or the start of several, such as "semantic".
    Without any, all are run.
    """
    one_of("figure_format", figure_format, FIGURE_FORMATS)
    chosen, findings, notes = studies(names), {}, []
    with progress("Reproducing", len(chosen)) as advance:
        for name, study in chosen.items():
            try:
                findings[name] = study()
            except MissingExtraError as error:
                if len(chosen) == 1:
                    raise
                notes.append(f"{name} was left out. {error}")
            except DeeplinearError as error:
                # A study takes no input, so this is a learner that misbehaves.
                findings[name] = Findings([Claim("It runs", "no error", str(error), False)])
            advance(1)
    rows = [
        (name, claim.name, claim.expected, claim.measured, bool(claim.holds))
        for name, found in findings.items()
        for claim in found.claims
    ]
    table = pd.DataFrame(rows, columns=["study", "name", "expected", "measured", "holds"])
    result = Reproduction(table, findings, tuple(notes))
    if out is not None:
        for name in result.figures:
            result.save_figure(name, Path(out) / f"{name}.{figure_format}")
    return result
