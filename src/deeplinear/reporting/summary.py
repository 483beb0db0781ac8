"""A run or a chain as one `Result`: the answer of `learn`, `iterate` and `report`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from deeplinear import language, plot, semantics
from deeplinear.core.display import size_text
from deeplinear.core.run import Chain, Run
from deeplinear.errors import (
    InputError,
    NotApplicableError,
    TooLargeError,
    invalid,
    positive_number,
    without_cure,
)
from deeplinear.language.tables import measure_columns
from deeplinear.learners.linear.simulation import SimulatedRun
from deeplinear.lexicon.lexicons import has_words
from deeplinear.measures.agreement import Agreement, rerun
from deeplinear.measures.dimensions import SURVIVES, dimension_stages, share_history
from deeplinear.measures.stages import modes, output_table, stages
from deeplinear.parallel import started
from deeplinear.reporting import dimension_tables as shown
from deeplinear.reporting.explorer import explorer_html
from deeplinear.reporting.repetition import repeat_text
from deeplinear.reporting.survivors import survival_parts
from deeplinear.results.page import page_html
from deeplinear.results.parts import Column, Figure, Section, Table
from deeplinear.results.result import Result, combined, part
from deeplinear.results.wording import counted, decimals, joined, percent
from deeplinear.results.writing import write_bytes, write_csv
from deeplinear.semantics import development

RUN_FILE = "run.nc"
# A larger table of outputs takes longer to write than to rebuild from the run file.
_LARGEST_CSV = 5e6
# These are kept among a run's settings, but are no choices.
_NOT_CHOICES = ("command", "keeps_modes", "simulation_gap", "simulation_gap_cause")
_GENERATION = {"generation": Column("Generation", "The learner's place in the chain.")}
_FIT = _GENERATION | {
    "loss": Column("Loss", "Half its final squared error on what it was taught."),
    "explained": Column(
        "Fitted", "The share of the targets' sum of squares that it fits.", percent
    ),
}
_WORDS = _GENERATION | {
    "learner": Column("Learner", "Its place in the generation."),
    "word": Column("Word", "What the learner says."),
    "taught": Column("Taught", "Whether the learner was taught this meaning."),
}
_FINAL = Column("Final share", "How much of it is learned; 1 is all.", decimals(2))
_STAGES = shown.DIMENSION | shown.HALF_LEARNED | {"final": _FINAL}
_GAPS = {
    "method": Column("Method", "A way to predict a network without training it."),
    "gap": Column("Largest gap", "To the trained network, in a mode's strength at any epoch."),
    "relative_gap": Column("As a share", "That over the largest asymptote."),
    "final_gap": Column("At the ends", "The largest gap at the last epoch of any learner."),
}


def summarise(
    result: Run | Chain,
    *,
    tolerance: float | None = None,
    check: Agreement[Any] | None = None,
    bands: Any = None,
    all_epochs: bool = False,
    further: Sequence[Result] = (),
) -> Result:
    """What a run or chain shows, in sentences, tables and figures, with an explorer on its page.

    Args:
        result: Any run or chain, fresh or loaded.
        tolerance: ρ, for a chain's table `survival`. By default that of the command which made it.
        check: The result of `check`, to set a trained network beside the closed form.
        bands: The result of `bands`, to shade the strengths.
        all_epochs: The middle epochs of a large simulation can be had only by training it again.
            By default the explorer leaves them out where that would take long.
        further: Other results about it, which join this one.

    Returns:
        What the commands `learn` and `iterate` print and write.

    Examples:
        >>> import deeplinear as dl
        >>> chain = dl.iterate(dl.read_table("examples/living_things.csv"))
        >>> dl.summarise(chain).values["surviving"]
        4
    """
    if not isinstance(result, Run | Chain):
        allowed = "a Run or Chain, from deeplinear.learn, iterate or load"
        raise invalid("result", allowed, type(result).__name__)
    if tolerance is not None and not isinstance(result, Chain):
        raise InputError("The tolerance is for a chain. Leave it out for one learner.")
    repeat = repeat_text(result, tolerance and positive_number("tolerance", tolerance), all_epochs)
    data, who = result.data.origin, "one learner"
    if isinstance(result, Chain):
        size = len(result.populations[0])
        who = counted(len(result), "generation") + f" of {size:,} learners" * (size > 1)
    if not data.has_modes:
        parts = [_fit(result)]
    elif not isinstance(result, Chain):
        parts = _one_learner(result)
    elif has_words(data):
        parts = [_words(result)]
    else:
        parts = survival_parts(result, tolerance or result.settings.get("tolerance"))
    parts += [*further, *([_checked(result, check)] if check else [])]
    record = _record(result, check, bands, all_epochs)
    # A single file gets the first of its type, and bands are drawn on the strengths.
    parts.insert(len(parts) if bands is None else 0, record)
    settings = {key: one for key, one in result.settings.items() if key not in _NOT_CHOICES}
    title = f"{shown.weighted_name(data)}: {who}"
    settings["tolerance"] = tolerance or settings.get("tolerance")
    whole = combined(title, data.name, parts, settings=settings, repeat=repeat)
    if not has_words(data):
        whole.files = {**record.files, **whole.files}
    return whole


def report(
    result: Run | Chain,
    path: str | os.PathLike[str],
    *,
    tolerance: float | None = None,
    all_epochs: bool = False,
) -> Path:
    """Write the page of `summarise` alone. It opens offline.

    Args:
        result: Any run or chain, fresh or loaded.
        path: The page's file, ending in .html. It is written whole or not at all.
        tolerance: As in `summarise`.
        all_epochs: As in `summarise`.

    Returns:
        The path of the page.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's file name must end in .html; got {os.fspath(path)!r}.")
    page = page_html(summarise(result, tolerance=tolerance, all_epochs=all_epochs))
    return write_bytes(page, Path(path).expanduser())


def _one_learner(run: Run) -> list[Result]:
    data = run.data.origin
    said = [
        f"One learner is taught {data.name} ({size_text(data)}) for "
        f"{counted(run.schedule.epochs, 'epoch')}."
    ]
    table = dimension_stages(run)
    learned, total = table[table["final"] >= SURVIVES], counted(shown.count_of(table), "dimension")
    said.append(f"It learns {shown.count_of(learned):,} of the {total}.")
    if len(first := shown.in_turn(learned, "half_epoch")):
        steps = (f"{row.label} at epoch {row.half_epoch:,.0f}" for row in first.itertuples())
        said.append(f"It has half of dimension {joined(steps)}.")
    title = "When each dimension is learned"
    tables = {"dimension_stages": Table(title, table, _STAGES, leads=True)}
    caption = "The learner's share of each dimension through training."
    figures = {"dimensions": Figure("Stages", caption, lambda: plot.dimensions(run))}
    named = ["mode", "multiplicity", "items", "opposite_items", "features", "opposite_features"]
    tables["stages"] = Table("Strengths by mode, for theorists", lambda: stages(run), shown.MODES)
    tables["typical"] = Table(
        "The modes' most typical items", lambda: modes(data)[named], shown.MODES
    )
    parts = [part(*said, shown.weight_sentence(data), tables=tables, figures=figures)]
    if data.known_by != "rows":
        return parts

    def illusions() -> Result:
        try:
            return development.passing_illusions(run, top=100, drawn=False)
        except TooLargeError as error:
            return part(notes=[f"Illusions are left out. {without_cure(error)}"])

    slow = isinstance(run, SimulatedRun) and run.slow_to_train
    learned_at = cache(lambda: semantics.acquisition(run))
    with started([illusions] * data.has_features, together=slow) as finish:
        if slow:
            # What is needed later fills the wait.
            _ = learned_at(), tables["stages"].frame, plot.dimensions
        parts += finish("Finding illusions", "")
    ages_of_items = {"acquisition.csv": lambda path: write_csv(learned_at(), path)}
    return [*parts, development.named_categories(run), part(files=ages_of_items)]


def _fit(result: Run | Chain) -> Result:
    data, rows = result.data.origin, []
    for generation, run in enumerate(Chain.of(result)):
        left = data.weights @ np.sum((data.targets - run.outputs()) ** 2, axis=1)
        rows.append((generation, run.measured(None)[1], 1 - left / data.target_power))
    fit = pd.DataFrame(rows, columns=list(_FIT))
    who = "The last learner" if isinstance(result, Chain) else "The learner"
    return part(
        f"{who} fits {max(fit['explained'].iloc[-1], 0):.1%} of the targets' sum of squares.",
        shown.NO_MODES,
        tables={"fit": Table("Fit", fit, _FIT, leads=True)},
    )


def _words(chain: Chain) -> Result:
    experiment, alone = language.as_experiment(chain), len(chain.populations[0]) == 1
    measures = language.measure(experiment if alone else chain, seed=chain.settings.get("seed", 0))
    means = language.means(measures)
    start, end = means.iloc[0], means.iloc[-1]
    scores = [f"{row.structure:z.2f}".replace("nan", "undefined") for row in (start, end)]
    words = experiment.table()
    attribute = "An attribute of the meaning."
    about_words = {key: _WORDS.get(key, Column(str(key), attribute)) for key in words}
    brief = measure_columns(means, brief=True)
    caption = "Generation 0 is the starting lexicon."
    return part(
        f"The first learner is taught the lexicon {chain.data.name}, and each later one the words "
        f"of the one before. Over {counted(len(chain), 'generation')}, the count of distinct words "
        f"goes from {start.distinct:,.0f} to {end.distinct:,.0f}. Structure, the correlation "
        f"between distances of meanings and of words, goes from {scores[0]} to {scores[1]}.",
        tables={
            "words": Table("The words", words, about_words),
            "measures": Table("Measures", measures, measure_columns(measures)),
            "means": Table("By generation", means, brief, caption, leads=True, in_json=False),
        },
        files={"words.csv": lambda path: write_csv(words, path)},
        figures={"measures": Figure("Measures", caption, lambda: plot.language_measures(measures))},
    )


def _checked(result: Run | Chain, check: Agreement[Any]) -> Result:
    """The trained network beside the closed form, by the shares of the dimensions."""
    trained, theory = check.simulation, check.predictions.get("theory")
    keys = {"gaps": check.gaps, "refusals": check.refusals, "simulation": trained.settings}
    tables = {"check": Table("Gaps to the trained network", check.gaps, _GAPS, in_json=False)}
    if theory is None:
        reason = check.refusals["theory"].split(": ", 1)[-1]
        said = "This is a trained network already, and no closed form can be set beside it:"
        return part(said, reason, tables=tables, values={"check": keys})
    (axis, along, real), predicted = share_history(trained), share_history(theory)[2]
    step, dimension = np.unravel_index(np.abs(real - predicted).argmax(), real.shape)
    kept, expected = real[-1] >= SURVIVES, predicted[-1] >= SURVIVES
    ending = "the same dimensions as"
    if not np.array_equal(kept, expected):
        ending = f"{counted(kept.sum(), 'dimension')}, against {expected.sum():,} by"
    caption = (
        "Solid lines are a trained network, and dashed ones the closed form. That has infinitely "
        "small steps and starts all dimensions equally, so a real network rises sooner or later."
    )
    figure = Figure("The check", caption, lambda: plot.dimensions(trained, theory=theory))
    return part(
        f"A trained network ends with {ending} the closed form. They differ most on dimension "
        f"{dimension + 1}, at {axis} {along[step]:,}: a share of {real[step, dimension]:z.2f} "
        f"against {predicted[step, dimension]:z.2f}.",
        tables=tables,
        figures={"check": figure},
        values={"check": keys},
    )


def _record(
    result: Run | Chain, check: Agreement[Any] | None, bands: Any, all_epochs: bool
) -> Result:
    """The run file, the last outputs, the strengths by mode and the explorer."""
    data = result.data.origin
    files: dict[str, Any] = {RUN_FILE: result.save}
    if data.known_by == "rows" and len(data.item_names) * len(data.output_names) <= _LARGEST_CSV:
        name = "language" if isinstance(result, Chain) and not has_words(data) else "outputs"
        files[f"{name}.csv"] = lambda path: write_csv(output_table(result), path, index=True)
    values = {
        "method": result.method,
        "final_strengths": lambda: result.final_strengths,
        "settings": result.settings,
    }
    if bands is not None:
        edges = zip(("low", "median", "high"), bands.isel(epoch=-1), strict=True)
        values["bands"] = {**bands.attrs, **dict(edges)}

    def draw() -> Any:
        """The simulation if there is one, under `result` or else the best prediction."""
        under, over = result, None
        if check is not None:
            known = check.predictions
            best = known.get("riccati", known.get("forecast", known.get("theory")))
            under, over = check.simulation, result if result.method in known else best
        elif result.method in ("descent", "flow"):
            with suppress(NotApplicableError):
                over = rerun(cast(Any, result), "theory")
        return plot.overview(under, theory=over, bands=bands)

    # Where the modes are not the dimensions, their colours and numbers would mislead on the page.
    on_page = not data.has_modes or bands is not None or (data.one_hot and data.spectrum.aligned)
    caption = "Each mode's strength, and the loss, through training."
    explorer = Section("Explorer", lambda: explorer_html(result, all_epochs))
    return part(
        figures={"strengths": Figure("Training, for theorists", caption, draw, on_page)},
        files=files,
        values=values,
        notes=[*data.notes, *result.notes],
        sections=[explorer] if data.known_by == "rows" and data.has_modes else [],
    )
