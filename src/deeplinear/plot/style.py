"""One look for all figures, applied without touching the user's Matplotlib settings."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deeplinear.errors import invalid, one_of
from deeplinear.io.writing import FIGURE_FORMATS, atomic

#: Okabe and Ito's colours for colour-blind readers, without the faint yellow, then three of Tol's.
COLORS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255",
    "#999933",
)  # fmt: skip
GREY = "#9a9a9a"
#: A journal's full text width, in inches.
PAGE_WIDTH = 7.2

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
    "savefig.dpi": 200,
    # Journals ask for text that stays text.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "deeplinear",
    "text.usetex": False,
}
# With no date and a fixed salt, the same figure gives the same file.
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}

_Arguments = ParamSpec("_Arguments")
_Drawn = TypeVar("_Drawn")


def styled(draw: Callable[_Arguments, _Drawn]) -> Callable[_Arguments, _Drawn]:
    """Run a drawing function under the project's settings."""

    @functools.wraps(draw)
    def within(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Drawn:
        # Not rc_context, which restores every setting. A notebook's backend turns on interactive
        # mode at the first figure, and undoing that would hide all later ones.
        before = {name: mpl.rcParams[name] for name in _SETTINGS}
        mpl.rcParams.update(_SETTINGS)
        try:
            return draw(*arguments, **keywords)
        finally:
            mpl.rcParams.update(before)

    return within


def axes(ax: Axes | None, size: tuple[float, float] = (4.8, 3.0)) -> Axes:
    """`ax`, or the axes of a new figure."""
    return panels(None if ax is None else [ax], 1, 1, size)[0]


def panels(
    ax: Sequence[Axes] | None, rows: int, columns: int, size: tuple[float, float], **options: Any
) -> list[Axes]:
    """The given axes, or those of a new figure, row by row. `options` go to `subplots`."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)[1]
    flat = list(np.ravel(np.array(ax, dtype=object)))
    if len(flat) != rows * columns:
        raise invalid("The number of axes in ax", str(rows * columns), len(flat))
    return flat


def lettered(drawn: Iterable[Axes]) -> list[Axes]:
    """Put a bold A, B, … before the panels' titles. Call it once they are set."""
    drawn = list(drawn)
    for letter, panel in zip(ascii_uppercase, drawn, strict=False):
        panel.set_title(rf"$\bf{{{letter}}}$  {panel.get_title('left')}", loc="left")
    return drawn


def plain(name: object, longest: int = 32) -> str:
    """A user's name as a label: never mathtext, never hidden from a legend, and not too long."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


@styled
def save(drawn: Figure | Axes | Sequence[Axes], path: str | os.PathLike[str]) -> Path:
    """Write a figure, given itself or its axes, as PNG, PDF or SVG; then close it.

    Args:
        drawn: A figure, or what any function of `deeplinear.plot` returns.
        path: The file. Its ending sets the format. In PDF and SVG, text stays text.

    Returns:
        The path.
    """
    import matplotlib.pyplot as plt

    figure = np.ravel(np.array(drawn, dtype=object))[0].get_figure(root=True)
    try:
        kind = one_of("A figure's file type", Path(path).suffix[1:].lower(), FIGURE_FORMATS)
        with atomic(path) as temporary, warnings.catch_warnings():
            # One warning for each letter would bury the results; docs/limits.md has the cure.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            figure.savefig(temporary, format=kind, metadata=_UNDATED.get(kind))
    finally:
        plt.close(figure)
    return Path(path)
