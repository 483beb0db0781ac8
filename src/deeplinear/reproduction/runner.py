"""Run studies by name."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear.core.labels import as_list
from deeplinear.errors import (
    DeeplinearError,
    InputError,
    MissingExtraError,
    nearest_names,
    one_of,
    unknown_name,
)
from deeplinear.parallel import run_many
from deeplinear.progress import no_progress
from deeplinear.reproduction import (
    beyond,
    categories,
    development,
    generations,
    languages,
    systematicity,
)
from deeplinear.reproduction.studies import OURS, Claims, Study
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import counted, joined
from deeplinear.results.writing import FIGURE_FORMATS, write_bytes

#: Each study, and the passage that its rows test unless they name their own.
STUDIES: dict[str, tuple[Study, str]] = {
    "iterated-fig1": (systematicity.procedure_and_modes, "Fig 1"),
    "iterated-fig2": (generations.strengths_and_norms, "Fig 2"),
    "iterated-fig3": (systematicity.dataset, "Fig 3 and Definition 1"),
    "iterated-fig4": (systematicity.final_language, "Fig 4"),
    "iterated-norm-paths": (generations.norm_paths, f"{OURS}, extending Fig 2"),
    "iterated-early-stopping": (generations.early_stopping, "Theorem 2"),
    "iterated-depth": (generations.depth_is_needed, "§ The Requirement of Depth"),
    "iterated-forgetting": (generations.forgetting_speeds_up, "§ The Requirement of Depth"),
    "iterated-illusions": (generations.illusions_stay, "§ The Requirement of Depth"),
    "iterated-theorem1": (generations.best_depth, "Theorem 1"),
    "iterated-theorem2": (generations.generations_are_needed, "Theorem 2"),
    "iterated-observation5": (systematicity.order_of_groups, "Observation 5"),
    "iterated-observation6": (systematicity.output_but_not_input, "Observation 6"),
    "iterated-observation7": (systematicity.vanishing_leak, "Observation 7"),
    "iterated-eq14": (systematicity.block_norm_formulas, "Eq. 14 and Fig 2B"),
    "iterated-proposition1": (systematicity.dropping_features, "Proposition 1"),
    "iterated-generalisation": (systematicity.generalisation, "§ A Space of Analyzable Datasets"),
    "iterated-rules": (beyond.other_rules, f"{OURS}, after the code of Jarvis et al."),
    "iterated-bayesian": (generations.bayesian, "§ Comparison to Prior Models of IL"),
    "beyond-imbalance": (beyond.depth_is_not_enough, "docs/formulas.md"),
    "beyond-accumulation": (beyond.three_channels, "docs/model-collapse.md"),
    "semantic-fig2": (development.nonlinear_differentiation, "Fig 2"),
    "semantic-fig2b": (development.differentiation, "Fig 2B"),
    "semantic-fig3": (development.learning_curves, "Fig 3"),
    "semantic-fig4": (development.tree_modes, "Fig 4"),
    "semantic-fig5": (development.illusion, "Fig 5 and § Illusory Correlations"),
    "semantic-fig6": (categories.typicality, "Fig 6"),
    "semantic-fig7": (categories.coherence, "Fig 7 and Eq. 15"),
    "semantic-fig8": (categories.basic_level, "Fig 8 and § Basic categories"),
    "semantic-fig9": (categories.structural_forms, "Fig 9"),
    "semantic-fig10": (development.induction, "Fig 10"),
    "semantic-fig11": (development.similarity, "Fig 11"),
    "languages-kirby": (languages.kirby, "Cornish and Smith (2008)"),
    "languages-communication": (languages.communication, "Tamariz, Cornish and Smith (2015)"),
}
#: How a citation begins in each group.
_WORKS = {
    "iterated": "Jarvis et al.",
    "beyond": OURS,
    "semantic": "Saxe et al.",
    "languages": "Kirby",
}
#: These start first, so that no process is left with a long study at the end. The last needs the
#: most memory, which a process has to spare until it has loaded JAX.
_SLOW = (
    "semantic-fig7",
    "languages-communication",
    "semantic-fig2",
    "languages-kirby",
    "beyond-accumulation",
)
_FEW_STUDIES = 4
# A study takes no input, so these mean that a learner misbehaves. That must not hide the others.
_BREAKDOWNS = (DeeplinearError, ArithmeticError, LookupError, ValueError)
#: A study's rows and its figure; or the extra that it lacks.
_Outcome = tuple[list[dict[str, Any]], Figure | None] | MissingExtraError
_COLUMNS = ["study", "name", "expected", "measured", "holds", "verdict", "overstated", "source"]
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
    "source": Column("Source", f"The passage that is tested, or {OURS} for the library's own."),
}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(LazyResult):
    """The outcome of `reproduce`.

    Attributes:
        claims: Columns `study`, `name`, `expected`, `measured`, `holds`, `verdict`,
            `overstated` and `source`, which cites what the row tests. The verdict is "holds",
            "fails", "missed" (a paper's finding that our model is known not to reach) or
            "overstated" (it holds only in a weaker form than that in `overstated`).
        figures: Each study's figure, by the study's name.
        notes: Which studies were left out, and why.
    """

    claims: pd.DataFrame
    figures: dict[str, Figure]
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
        brief = {key: _SHOWN[key] for key in ("study", "name", "source", "verdict")}
        return Result(
            "The papers' claims",
            [f"{joined(said)}."],
            name="claims",
            tables={
                "claims": Table("Every claim", self.claims, _SHOWN),
                "verdicts": Table("The claims, the least sure first", doubtful, brief, leads=True),
            },
        )

    def save_figure(self, name: str, path: str | os.PathLike[str]) -> Path:
        """Draw one study's figure as PNG, PDF or SVG."""
        if name not in self.figures:
            raise unknown_name("figure", name, self.figures)
        return write_bytes(self.figures[name].image(Path(path).suffix[1:].lower()), path)


def studies(names: str | Sequence[str] = ()) -> dict[str, str]:
    """The studies that have these names or are in these groups; without any, all of them.

    Each comes with what it measures, which is the first line of its docstring.
    """
    chosen = []
    for name in as_list(names):
        if not (matches := [key for key in STUDIES if f"{key}-".startswith(f"{name}-".lower())]):
            raise _unknown_study(name)
        chosen += matches
    return {name: (STUDIES[name][0].__doc__ or "").partition("\n")[0] for name in chosen or STUDIES}


def _unknown_study(name: str) -> InputError:
    """Both papers have a Fig 2, so a name without its group is answered with all that it fits."""
    part = re.sub(r"\W", "", name.lower())
    fitting = [key for key in STUDIES if key.partition("-")[2].replace("-", "") == part]
    hint = f"Give its group too: {' or '.join(map(repr, fitting))}" if fitting else ""
    hint = hint or nearest_names(name, [*_WORKS, *STUDIES]) or f"The groups are {', '.join(_WORKS)}"
    return InputError(f"There is no study {name!r}. {hint}. `list` shows them all.")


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
    chosen = list(studies(names))
    queue = sorted(chosen, key=lambda name: name not in _SLOW)
    # In a long run the figures are drawn where their study ran.
    kinds = [figure_format if len(chosen) > _FEW_STUDIES else None] * len(queue)
    advice = "Name only the studies that you need."
    outcomes = run_many("Reproducing", _run, queue, kinds, advice=advice)
    rows, figures, notes = [], {}, []
    for name in chosen:
        if not isinstance(outcome := outcomes[queue.index(name)], MissingExtraError):
            rows += outcome[0]
            figures[name] = outcome[1]
        elif len(chosen) == 1:
            raise outcome
        else:
            notes.append(f"{name} was left out. {outcome}")
    drawn = {name: figure for name, figure in figures.items() if figure}
    result = Reproduction(pd.DataFrame(rows, columns=_COLUMNS), drawn, tuple(notes))
    if out is not None:
        for name in result.figures:
            result.save_figure(name, Path(out) / f"{name}.{figure_format}")
    return result


def _run(name: str, kind: str | None) -> _Outcome:
    """Measure one study, and draw its figure at once if a `kind` of file is given."""
    study, source = STUDIES[name]
    claims, draw = Claims(source), None
    try:
        # A study's own steps are too uneven to say how long the whole will take.
        with no_progress():
            draw = study(claims)
    except MissingExtraError as error:
        return error
    except _BREAKDOWNS as error:
        claims.that("It runs", "no error", str(error), False)
    figure = Figure(name, studies(name)[name], draw) if draw else None
    if figure and kind:
        # A figure that cannot be drawn says so when it is asked for, and the claims are kept.
        with suppress(*_BREAKDOWNS):
            figure.image(kind)
    rows = [{"study": name, "verdict": claim.verdict, **vars(claim)} for claim in claims.made]
    for row in rows:
        if not row["source"].startswith(OURS):
            row["source"] = f"{_WORKS[name.partition('-')[0]]}, {row['source']}"
    return rows, figure
