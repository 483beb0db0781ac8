"""How datasets, spectra, runs, chains and plans look in a notebook."""

import base64
import io
import warnings
from typing import Any

import pandas as pd

from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import invalid
from deeplinear.planning.result import Plan
from deeplinear.reporting.mode_tables import history_table, mode_history
from deeplinear.reporting.selection import target_block
from deeplinear.reporting.templates import Table, render, settings_text, size_text
from deeplinear.results.wording import cell_text, counted

_ROWS, _COLUMNS = 10, 12


def to_html(shown: object) -> str:
    """A fragment of HTML with no script, in which users' names are plain text."""
    parts: dict[str, Any] = {"settings": {}, "table": None, "image": None, "notes": ()}
    if isinstance(shown, Dataset):
        parts |= _dataset(shown)
    elif isinstance(shown, Spectrum):
        parts |= _spectrum(shown)
    elif isinstance(shown, Run | Chain):
        parts |= _result(shown)
    elif isinstance(shown, Plan):
        parts |= _plan(shown)
    else:
        raise invalid("shown", "a Dataset, Spectrum, Run, Chain or Plan", type(shown).__name__)
    return render("notebook.html", **parts)


def _dataset(data: Dataset) -> dict[str, Any]:
    parts = {"title": f"Dataset {data.name}", "summary": size_text(data), "notes": data.notes}
    if data.known_by != "rows":
        return parts | {"table": _spectrum(data.spectrum)["table"]}
    items, features = data.item_names[:_ROWS], data.output_names[:_COLUMNS]
    values = target_block(data, range(len(items)), range(len(features)))
    more = ["…"] * (len(data.output_names) > len(features))
    rows = [[item, *map(cell_text, row), *more] for item, row in zip(items, values, strict=True)]
    numeric = [False, *[True] * len(features + tuple(more))]
    table = Table("", ["", *features, *more], rows, numeric, len(data.item_names) - len(items))
    return parts | {"table": table}


def _spectrum(spectrum: Spectrum) -> dict[str, Any]:
    firsts = [curve.start for curve in spectrum.curves]
    columns = {
        "Mode": [spectrum.label(curve) for curve in spectrum.curves],
        "λ": spectrum.singular_values[firsts],
        "δ": spectrum.input_variances[firsts],
        "λ/δ": spectrum.asymptotes[firsts],
    }
    alignment = "aligned" if spectrum.aligned else f"misalignment {spectrum.misalignment:.2g}"
    return {
        "title": "Spectrum",
        "summary": f"{counted(spectrum.rank, 'mode')}, {alignment}",
        "table": Table.of("", pd.DataFrame(columns), {key: key for key in columns}, _ROWS),
    }


def _result(result: Run | Chain) -> dict[str, Any]:
    data = result.data.origin
    return {
        "title": f"{'Chain' if isinstance(result, Chain) else 'Run'} on {data.name}",
        "summary": size_text(data),
        "settings": settings_text(result.settings),
        "image": _overview_image(result),
        "table": history_table(mode_history(result), _ROWS) if data.has_modes else None,
        "notes": result.notes,
    }


def _plan(plan: Plan) -> dict[str, Any]:
    values = {
        key: value
        for key, value in plan.summary().items()
        if key not in ("reason", "remedies", "notes")
    }
    rows = [list(pair) for pair in settings_text(values).items()]
    return {
        "title": f"Plan for {plan.data.name}",
        "summary": str(plan),
        "table": Table("", ["Setting", "Value"], rows, [False, True]),
        "notes": plan.notes,
    }


def _overview_image(result: Run | Chain) -> str:
    """`plot.overview` as a PNG in base 64."""
    from matplotlib.figure import Figure

    from deeplinear.plot.dynamics import overview
    from deeplinear.plot.style import PAGE_WIDTH
    from deeplinear.results.drawing import styled

    @styled
    def draw(file: io.BytesIO) -> None:
        heights = [2.0, 1.1, 1.5][: 3 if isinstance(result, Chain) else 2]
        heights = heights if result.data.origin.has_modes else heights[:1]
        # A notebook would show a figure of pyplot's a second time.
        figure = Figure((PAGE_WIDTH, sum(heights) + 0.5), layout="constrained")
        axes = figure.subplots(len(heights), height_ratios=heights, squeeze=False)
        overview(result, ax=list(axes.flat))
        figure.savefig(file, format="png", dpi=130)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        draw(file := io.BytesIO())
    return base64.b64encode(file.getvalue()).decode()
