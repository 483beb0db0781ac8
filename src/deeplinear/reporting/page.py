"""One self-contained HTML page for a run or chain."""

import os
from pathlib import Path

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.errors import InputError, invalid, positive_number
from deeplinear.io.display import counted
from deeplinear.io.writing import atomic
from deeplinear.lexicon.decoding import has_words
from deeplinear.measures.stages import modes
from deeplinear.reporting import charts, findings
from deeplinear.reporting.explorer import explorer
from deeplinear.reporting.mode_tables import contrasts, history_table, mode_history
from deeplinear.reporting.repetition import python_call
from deeplinear.reporting.templates import render, settings_text, size_text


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
        tolerance: ρ, as in `survival`. By default that of the command which made the chain.
        all_epochs: The middle epochs of a large simulation can be had only by training it again.
            By default the explorer leaves them out where that would take long.

    Returns:
        The path of the page.
    """
    if not isinstance(result, Run | Chain):
        allowed = "a Run or Chain, from deeplinear.learn, iterate or load"
        raise invalid("result", allowed, type(result).__name__)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's file name must end in .html; got {os.fspath(path)!r}.")
    if tolerance is None:
        tolerance = result.settings.get("tolerance")
    else:
        tolerance = positive_number("tolerance", tolerance)
    text = _page(result, tolerance, all_epochs)
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode("utf-8", errors="xmlcharrefreplace"))
    return Path(path)


def _page(result: Run | Chain, tolerance: float | None, all_epochs: bool) -> str:
    data = result.data.origin
    history, named = mode_history(result, tolerance), modes(data, names=2)
    history["contrast"] = contrasts(named, "items" if data.known_by == "rows" else "features")
    verdict, prediction = findings.closed_form(result)
    said, figures = [findings.learning(result, history)], [*charts.dynamics(result, prediction)]
    if isinstance(result, Chain):
        said.append(findings.loss_of_modes(result, history))
    if has_words(data):
        measures = charts.word_measures(result)
        said.insert(0, findings.word_change(measures))
        figures = [*charts.word_charts(measures), *figures]
    else:
        said += findings.false_beliefs(result)
    payload, limits = explorer(result, all_epochs) if data.known_by == "rows" else (None, [])
    who = "one learner"
    if isinstance(result, Chain):
        size = len(result.populations[0])
        who = counted(len(result), "generation") + f" of {size:,} learners" * (size > 1)
    return render(
        "page.html",
        title=f"{data.name}: {who}",
        summary=size_text(data),
        findings=[*said, verdict],
        charts=figures,
        modes=history_table(history),
        explorer=payload,
        limits=limits,
        known_by=data.known_by,
        settings=settings_text(result.settings),
        notes=list(dict.fromkeys([*data.notes, *result.notes])),
        command=result.settings.get("command"),
        call=python_call(result),
    )
