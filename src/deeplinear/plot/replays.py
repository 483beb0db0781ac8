"""Figures that set models beside people."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from deeplinear.plot.languages import language_measures
from deeplinear.plot.style import GREY, axes, plain
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.language.fitting.result import SpeakerFit
    from deeplinear.language.replay.result import ChainsCompared, Replay

_MOST_MODES = 12


@styled
def replay_errors(result: "Replay", *, ax: Axes | None = None) -> Axes:
    """Each predictor's gain over the nearest taught meaning: chains, and their 95% interval.

    Args:
        result: From `replay`.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    table, errors = result.table().set_index("predictor"), result.by_chain
    names = [f"{plain(name)} ({error:.3f})" for name, error in table["error"].items()]
    own = [name for name in table.index if name.startswith("model")]
    ax = _gains(table, errors.rsub(errors["nearest"], axis=0), names, own, ax)
    ax.set_xlabel("Edit distance gained over “nearest”")
    ax.set_title("Predicting untaught words (mean error)")
    return ax


@styled
def speaker_bits(result: "SpeakerFit", *, ax: Axes | None = None) -> Axes:
    """Each speaker's gain in bits over the exemplar speaker: chains, and their 95% interval.

    Args:
        result: From `language.fit`.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    table = result.table().set_index("speaker")
    bits = result.by_chain.pivot(index="chain", columns="speaker", values="bits")
    names = [f"{name} ({mean:.2f})" for name, mean in table["bits"].items()]
    ax = _gains(table, bits.rsub(bits["exemplar"], axis=0), names, [result.name], ax)
    ax.set_xlabel("Bits a word gained over “exemplar”")
    ax.set_title("Predicting left-out chains (bits a word)")
    return ax


def _gains(
    table: pd.DataFrame,
    by_chain: pd.DataFrame,
    names: Sequence[str],
    marked: Collection[str],
    ax: Axes | None,
) -> Axes:
    ax = axes(ax, (4.8, 1.0 + 0.27 * len(table)))
    ax.axvline(0, color=GREY, linewidth=0.7)
    for place, row in enumerate(table.itertuples()):
        color, gains = COLORS[1] if row.Index in marked else "black", by_chain[row.Index]
        ax.plot(gains, np.full(len(gains), place + 0.25), "|", color=color, alpha=0.45)
        ax.plot([row.gain_low, row.gain_high], [place, place], color=color)
        ax.plot(row.gain, place, "o", color=color)
    ax.set_yticks(range(len(table)), names)
    ax.set_ylim(len(table) - 0.4, -0.6)
    return ax


@styled
def replay_chains(
    result: "ChainsCompared",
    measures: Sequence[str] = ("structure", "distinct", "transmission_error"),
    *,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """Model chains beside the human chains that have the same starting languages.

    Args:
        result: From `replay` or `language.fit`.
        measures: A panel for each.
        ax: One for each measure; by default a new figure.

    Returns:
        The axes.
    """
    tables = result.measured(measures)
    return language_measures(tables, measures, ax=ax)


@styled
def kept_modes(result: "ChainsCompared", *, ax: Axes | None = None) -> Axes:
    """The share of each mode of their lessons that people keep, beside the models' and a control.

    The band is the people's 95% interval over chains.

    Args:
        result: From `replay` or `language.fit`.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    # The first colour is the people's in `replay_chains`, and the second the models'.
    table, colors = result.kept_modes.query(f"mode <= {_MOST_MODES}"), iter(COLORS[1:])
    ax = axes(ax)
    for name, rows in table.groupby("of", sort=False):
        if name == "people":
            ax.fill_between(rows["mode"], rows["low"], rows["high"], color="black", alpha=0.1, lw=0)
            ax.plot(rows["mode"], rows["share"], "o-", color="black", label=name, zorder=3)
        elif name == "shuffled":
            ax.plot(rows["mode"], rows["share"], "--", color=GREY, label="people, shuffled")
        else:
            ax.plot(rows["mode"], rows["share"], color=next(colors), linewidth=1, label=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Mode of the lesson, strongest first", ylabel="Share kept")
    ax.set_title("What is kept of each mode")
    ax.legend(ncols=2)
    return ax
