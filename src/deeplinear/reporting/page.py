"""One self-contained HTML page for a run or chain."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.errors import InputError, invalid, positive_number
from deeplinear.lexicon.decoding import has_words
from deeplinear.measures.dimensions import leaves_the_modes
from deeplinear.measures.fate_ranges import FateRanges, ranges_or_reason
from deeplinear.measures.outcome import Outcome
from deeplinear.measures.stages import modes
from deeplinear.reporting import charts, dimension_section, findings
from deeplinear.reporting.explorer import explorer
from deeplinear.reporting.mode_tables import NAMES_AT_AN_END, contrasts, history_table, mode_history
from deeplinear.reporting.repetition import repeat_text
from deeplinear.reporting.templates import render, settings_text, size_text
from deeplinear.results.wording import counted
from deeplinear.results.writing import atomic


def report(
    result: Run | Chain,
    path: str | os.PathLike[str],
    *,
    tolerance: float | None = None,
    all_epochs: bool = False,
) -> Path:
    """Write a page of findings, figures and settings, with an explorer. It opens offline.

    Args:
        result: Any run or chain, fresh or loaded.
        path: The page's file, ending in .html. It is written whole or not at all.
        tolerance: ρ, as in `survival`, for a chain. By default that of the command which made it.
        all_epochs: The middle epochs of a large simulation can be had only by training it again.
            By default the explorer leaves them out where that would take long.

    Returns:
        The path of the page.

    Examples:
        >>> import tempfile
        >>> import deeplinear as dl
        >>> chain = dl.iterate(dl.datasets.toy(), generations=3)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     dl.report(chain, f"{folder}/chain.html").name
        'chain.html'
    """
    if not isinstance(result, Run | Chain):
        allowed = "a Run or Chain, from deeplinear.learn, iterate or load"
        raise invalid("result", allowed, type(result).__name__)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's file name must end in .html; got {os.fspath(path)!r}.")
    if tolerance is not None:
        if not isinstance(result, Chain):
            raise InputError(
                "The tolerance says what a chain keeps and loses. Leave it out for one learner."
            )
        tolerance = positive_number("tolerance", tolerance)
    return write_page(result, path, {}, tolerance, all_epochs)


def write_page(
    result: Run | Chain,
    path: str | os.PathLike[str],
    found: Mapping[str, Any],
    tolerance: float | None = None,
    all_epochs: bool = False,
) -> Path:
    """`report`, for a caller that has `found` some of the tables, `ranges` or `outcome` already."""
    text = _page(result, found, tolerance or result.settings.get("tolerance"), all_epochs)
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode("utf-8", errors="xmlcharrefreplace"))
    return Path(path).expanduser()


def _page(
    result: Run | Chain,
    found: Mapping[str, Any],
    tolerance: float | None,
    all_epochs: bool,
) -> str:
    data, history = result.data.origin, None
    by_dimension = isinstance(result, Chain) and leaves_the_modes(result) and not has_words(data)
    # Fates by mode would seem to contradict those by dimension, so they have to be asked for.
    with_fates = not by_dimension or tolerance is not None
    if data.has_modes:
        history = mode_history(result, tolerance, found.get("survival"))
        said, figures = _about_modes(result, history, found, with_fates)
    else:
        said, figures = [findings.fit_without_modes(result)], [charts.loss_chart(result)]
    tables = []
    if isinstance(result, Chain) and by_dimension:
        outcome = found["outcome"] if "outcome" in found else Outcome.of(result)
        said.insert(0, dimension_section.finding(outcome))
        figures = [*dimension_section.charts(result, outcome), *figures]
        tables = dimension_section.tables(outcome)
    explorable = data.known_by == "rows" and data.has_modes
    payload, limits = explorer(result, all_epochs) if explorable else (None, [])
    who = "one learner"
    if isinstance(result, Chain):
        size = len(result.populations[0])
        who = counted(len(result), "generation") + f" of {size:,} learners" * (size > 1)
    used = None if history is None else history.attrs.get("tolerance")
    return render(
        "page.html",
        title=f"{data.name}: {who}",
        summary=size_text(data),
        findings=said,
        charts=figures,
        modes=None if history is None else history_table(history, with_terms=not with_fates),
        tables=tables,
        explorer=payload,
        limits=limits,
        known_by=data.known_by,
        settings=settings_text({**result.settings, "tolerance": used}),
        notes=list(dict.fromkeys([*data.notes, *result.notes])),
        by_command="command" in result.settings,
        repeat=repeat_text(result, tolerance, all_epochs),
    )


def _about_modes(
    result: Run | Chain, history: pd.DataFrame, found: Mapping[str, Any], with_fates: bool
) -> tuple[list[findings.Finding], list[charts.Chart]]:
    """The findings and the figures. It adds the modes' ends and ranges to `history`."""
    data = result.data.origin
    named = found["modes"] if "modes" in found else modes(data, names=NAMES_AT_AN_END)
    history["contrast"] = contrasts(named, "items" if data.known_by == "rows" else "features")
    verdict, prediction = findings.closed_form(result)
    said, shaded = [findings.learning(result, history)], None
    if isinstance(result, Chain) and with_fates:
        said.append(findings.loss_of_modes(result, history))
    if isinstance(result, Chain) and not has_words(data):
        ranges = found.get("ranges") or ranges_or_reason(result, history.attrs["tolerance"])
        if isinstance(ranges, FateRanges):
            history["range"], shaded = ranges.table["range"], ranges
        if with_fates:
            said.append(findings.other_networks(result, history, ranges))
    figures = [*charts.dynamics(result, prediction, shaded)]
    if has_words(data):
        measures = charts.word_measures(result, found.get("word_measures"))
        said.insert(0, findings.word_change(result, measures))
        figures = [*charts.word_charts(measures), *figures]
    else:
        said += findings.false_beliefs(result, found.get("illusions"))
    return [*said, verdict], figures
