"""The page's figures as lines, which `assets/chart.js` draws to fit the screen."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.language import catalogue
from deeplinear.lexicon.decoding import decode
from deeplinear.measures.ages import spread
from deeplinear.measures.fate_ranges import FateRanges
from deeplinear.measures.stages import by_curve, end_strengths, first_generation
from deeplinear.reporting.selection import spread_generations

Chart = dict[str, Any]

_COLOURED, _GREY = 8, 24
_SIDE_BY_SIDE, _MOST_POINTS, _MOST_LEXICONS = 10, 300, 60


def dynamics(
    result: Run | Chain, prediction: Run | Chain | None, ranges: FateRanges | None = None
) -> Iterator[Chart]:
    """Strengths, what survives, and the loss; the `prediction` is dashed, the `ranges` shaded."""
    data, count = result.data.origin, len(Chain.of(result))
    drawn = [result] if prediction is None else [result, prediction]
    labels = [f"mode {data.spectrum.label(curve)}" for curve in data.spectrum.curves]
    cut = ""
    if len(labels) > _COLOURED + _GREY:
        labels = labels[: _COLOURED + _GREY]
        shown_modes = sum(data.spectrum.multiplicities[: data.spectrum.curves[len(labels)].start])
        cut = f" The strongest {shown_modes:,} of the {data.spectrum.rank:,} modes are drawn."
    tied = " A tied group is drawn as its mean." * (len(data.spectrum.curves) < len(data.spectrum))
    axis, positions = _time_axis(result)

    curves = [by_curve(data, _unrolled(one, 0)) for one in drawn]
    caption = f"How strongly each mode is expressed {_span(result)}.{tied}{cut}"
    yield line_chart("Mode strengths", caption, axis, "Strength", positions, curves, labels)
    if count > 1:
        shown = spread_generations(count, _MOST_POINTS)
        ends = by_curve(data, end_strengths(data))
        # The share means nothing for a mode that starts above its asymptote.
        ends = np.where(ends > (result.settings.get("pi0") or 0), ends, np.nan)
        shares = [by_curve(data, one.final_strengths[shown]) / ends for one in drawn]
        caption = f"The share of each mode's full strength that each generation ends with.{cut}"
        numbers = np.array(shown) + first_generation(result)
        across = {"label": "Generation", "whole": True}
        chart = line_chart(
            "What survives, by mode", caption, across, "Share", numbers, shares, labels
        )
        if ranges is not None:
            chart["caption"] += f" Shaded: {ranges.how_many}."
            if result.method == "theory":
                chart["caption"] += " The lines are the closed form, which real networks often lag."
            low, high = (edge[shown] / ends for edge in (ranges.low, ranges.high))
            chart["shades"] = [
                {"color": number, "low": _short(low[:, number]), "high": _short(high[:, number])}
                for number in range(min(len(labels), _COLOURED))
                if np.isfinite(ends[number])
            ]
        yield chart
    yield loss_chart(result, prediction)


def loss_chart(result: Run | Chain, prediction: Run | Chain | None = None) -> Chart:
    """The loss through training."""
    losses = [_unrolled(one, 1)[:, None] for one in (result, prediction) if one is not None]
    caption = f"Half the squared error per item on what the learner was taught, {_span(result)}."
    axis, positions = _time_axis(result)
    return line_chart("Loss", caption, axis, "Loss", positions, losses, [""])


def word_measures(result: Run | Chain, known: pd.DataFrame | None = None) -> pd.DataFrame:
    """`generation` and the headline measures of the starting lexicon and of some generations.

    They are taken from `known`, the table of `language.measure` on a single chain, if given.
    """
    runs = Chain.of(result)
    chosen = [one for one in catalogue.word_measures() if one.headline]
    shown = [0, *(n + 1 for n in spread_generations(len(runs), _MOST_LEXICONS))]
    if known is not None:
        names = [one.name for one in chosen if one.name in known]
        return known.iloc[shown][["generation", *names]].reset_index(drop=True)
    needed = {*shown, *(n - 1 for n in shown[1:])}
    lexicons = {n: decode(runs[n - 1] if n else result.data.origin) for n in needed}
    cases = {n: catalogue.Case(lexicons[n], [lexicons[n - 1]] if n else []) for n in shown}
    return pd.DataFrame(
        {"generation": n, **catalogue.values_of(case, chosen)} for n, case in cases.items()
    )


def word_charts(measures: pd.DataFrame) -> Iterator[Chart]:
    """The figures of `word_measures`."""
    axis, numbers = {"label": "Generation", "whole": True}, measures["generation"].to_numpy()
    for one in catalogue.word_measures(list(measures.columns[1:])):
        values = measures[[one.name]].to_numpy(dtype=float)
        caption = f"{one.about} Generation 0 is the starting lexicon.".strip()
        yield line_chart(one.label, caption, axis, one.label, numbers, [values], [""])


def line_chart(
    title: str,
    caption: str,
    axis: dict[str, Any],
    quantity: str,
    positions: Floats,
    layers: list[Floats],
    labels: list[str],
    others: str = "weaker modes",
) -> Chart:
    """`layers` holds the lines as columns: the result's, then perhaps the closed form's."""
    lines = [
        {
            "label": label if number < _COLOURED else others,
            "color": number if number < _COLOURED else None,
            "dashed": bool(layer),
            "y": _short(values[:, number]),
        }
        for layer, values in enumerate(layers)
        for number, label in enumerate(labels[:_COLOURED] if layer else labels)
    ]
    return {
        "title": title,
        "caption": caption + " Dashed: the closed form." * (len(layers) > 1),
        "xAxis": axis,
        "yLabel": quantity,
        "x": _short(positions),
        "lines": lines,
        "wide": "bands" in axis and any(labels),
    }


def _span(result: Run | Chain) -> str:
    if (count := len(Chain.of(result))) == 1:
        return "through training"
    return "in each generation" if count <= _SIDE_BY_SIDE else "in the first ten generations"


def _records(result: Run | Chain) -> list[int]:
    return spread(range(len(result.schedule.records)), _MOST_POINTS)


def _time_axis(result: Run | Chain) -> tuple[dict[str, Any], Floats]:
    schedule, count = result.schedule, min(len(Chain.of(result)), _SIDE_BY_SIDE)
    epochs = np.array(schedule.records, dtype=float)[_records(result)]
    if count == 1:
        stages = schedule.time * result.data.origin.modes_if_any.singular_values.max(initial=0)
        return {"label": "Epoch", "whole": True, "root": bool(stages > 100)}, epochs
    first = first_generation(result)
    starts = np.arange(first, first + count)[:, None]
    label = f"Generation ({schedule.epochs:,} epochs each)"
    axis = {"label": label, "bands": [first, first + count]}
    return axis, (starts + np.append(epochs / schedule.epochs, np.nan)).ravel()


def _unrolled(result: Run | Chain, part: int) -> Floats:
    """Strengths or loss along one axis, with a gap after each generation of a chain."""
    parts = [run.history[part][_records(result)] for run in Chain.of(result)[:_SIDE_BY_SIDE]]
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([piece for values in parts for piece in (values, values[:1] * np.nan)])


def _short(values: Floats) -> list[float | None]:
    return [float(f"{value:.5g}") if abs(value) < np.inf else None for value in values.tolist()]
