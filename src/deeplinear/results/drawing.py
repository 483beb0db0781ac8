"""One look for all figures, applied without touching the user's Matplotlib settings."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from deeplinear.errors import one_of
from deeplinear.results.writing import FIGURE_FORMATS

#: Okabe and Ito's colours for colour-blind readers, without the faint yellow, then three of Tol's.
COLORS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255",
    "#999933",
)  # fmt: skip

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLORS),
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    # Journals ask for text that stays text.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "deeplinear",
    "text.usetex": False,
}
_DOTS_PER_INCH = 200
# With no date and a fixed salt, the same figure gives the same file.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@contextmanager
def _settings() -> Iterator[None]:
    # Not rc_context, which restores every setting. A notebook's backend turns on interactive mode
    # at the first figure, and undoing that would hide all later ones.
    before = {name: mpl.rcParams[name] for name in _SETTINGS}
    mpl.rcParams.update(_SETTINGS)
    try:
        yield
    finally:
        mpl.rcParams.update(before)


#: A decorator that runs a drawing function under the project's settings.
styled = _settings()


@styled
def image(drawn: Figure | Axes | Sequence[Axes], kind: str) -> bytes:
    """A figure, given itself or its axes, as a file of that `kind`. The figure is then closed."""
    import matplotlib.pyplot as plt

    figure, file = np.ravel(np.array(drawn, dtype=object))[0].get_figure(root=True), io.BytesIO()
    try:
        one_of("A figure's file type", kind, FIGURE_FORMATS)
        with warnings.catch_warnings():
            # One warning for each letter would bury the results; docs/limits.md has the cure.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            if kind == "png":
                # savefig would go through the figure twice.
                figure.set_dpi(_DOTS_PER_INCH)
                FigureCanvasAgg(figure).print_png(file)  # type: ignore[no-untyped-call]
            else:
                figure.savefig(file, format=kind, dpi=_DOTS_PER_INCH, metadata=_UNDATED[kind])
    finally:
        plt.close(figure)
    return file.getvalue()
