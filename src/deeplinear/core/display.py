"""How datasets, spectra, runs and chains look in a notebook: as a small `Result`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted, decimals

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset
    from deeplinear.core.run import Chain, Run
    from deeplinear.core.spectrum import Spectrum

_ROWS, _COLUMNS, _LINES = 10, 12, 9
#: How the columns that describe a mode are shown.
MODE_COLUMNS = {
    "mode": Column("Mode", "A pair of singular vectors of Σyx, or a tied group of them."),
    "lambda": Column("λ", "Its singular value. A larger one is learned sooner."),
    "delta": Column("δ", "The variance of the inputs along it."),
    "asymptote": Column("Asymptote", "The strength that endless training gives it."),
}


def size_text(data: "Dataset") -> str:
    """Such as "16 items, 34 features"."""
    counts = {
        "item": data.item_count,
        "input": None if data.one_hot else data.input_count,
        "feature" if data.has_features else "coordinate": data.output_count,
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    return ", ".join(parts + [f"known only by its {data.known_by}"] * (data.known_by != "rows"))


def dataset_html(data: "Dataset") -> str:
    """Its size, and the corner of its table."""
    import pandas as pd

    if data.known_by != "rows":
        return spectrum_html(data.spectrum, f"Dataset {data.name}: {size_text(data)}")
    rows, features = range(min(len(data.item_names), _ROWS)), data.output_names[:_COLUMNS]
    corner = pd.DataFrame(data.target_block(rows, range(len(features))))
    corner = corner.rename(columns=str).assign(item=data.item_names[:_ROWS])
    columns = {str(place): Column(name, "") for place, name in enumerate(features)}
    table = Table(
        f"The first {len(rows)} items and {len(features)} columns",
        corner,
        {"item": Column("", ""), **columns},
        leads=True,
    )
    return _html(
        f"Dataset {data.name}", size_text(data), tables={"corner": table}, notes=data.notes
    )


def spectrum_html(spectrum: "Spectrum", title: str = "Spectrum") -> str:
    """Its first modes."""
    import pandas as pd

    firsts = [curve.start for curve in spectrum.curves]
    columns = (spectrum.singular_values, spectrum.input_variances, spectrum.asymptotes)
    values = [list(map(spectrum.label, spectrum.curves)), *(column[firsts] for column in columns)]
    frame = pd.DataFrame(dict(zip(MODE_COLUMNS, values, strict=True)))
    alignment = "aligned" if spectrum.aligned else f"misalignment {spectrum.misalignment:.2g}"
    tables = {"modes": Table("Modes", frame, MODE_COLUMNS, leads=True)}
    return _html(title, f"{counted(spectrum.rank, 'mode')}, {alignment}", tables=tables)


def shares_html(
    result: "Run | Chain", kind: str, axis: str, steps: Sequence[int], shares: Floats
) -> str:
    """A run's or chain's settings, and its `shares` of the dimensions at some `steps`."""
    import pandas as pd

    def draw() -> Any:
        import matplotlib.figure

        # A notebook would show a figure of pyplot's a second time.
        ax = matplotlib.figure.Figure((5.5, 2.6), layout="constrained").subplots()
        ax.plot(steps, shares[:, :_LINES])
        ax.legend(map(str, range(1, _LINES + 1)), title="Dimension", bbox_to_anchor=(1, 1))
        ax.set(xlabel=axis, ylabel="Share of the dimension")
        return ax

    frame = pd.DataFrame({"dimension": np.arange(shares.shape[1]) + 1, "last": shares[-1]})
    columns = {"dimension": Column("Dimension", ""), "last": Column("Last share", "", decimals(2))}
    return _html(
        f"{kind} on {result.data.name}",
        "deeplinear.summarise gives the full answer.",
        figures={"shares": Figure("Shares", "", draw)} if shares.size else {},
        tables={"shares": Table("Dimensions", frame, columns, leads=True)},
        settings=result.settings,
        notes=result.notes,
    )


def _html(title: str, sentence: str, **parts: Any) -> str:
    return Result(title, [sentence], **parts)._repr_html_()
