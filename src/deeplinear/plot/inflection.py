"""Figures of inflection: half-lives, survival and over-regularisation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import NullFormatter, PercentFormatter

from deeplinear.measures.ages import early_first
from deeplinear.plot.style import GREY, OVER, PAGE_WIDTH, axes, lettered, name_points, panels, plain
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.language.inflection.development import Overregularisation
    from deeplinear.language.inflection.result import Inflection

#: Lieberman, Michel, Jackson, Tang and Nowak (2007), for English verbs over 1,200 years.
LIEBERMAN_EXPONENT = 0.5
_STATE_COLORS = {"silent": "#f0f0f0", "right": COLORS[0], "regularised": COLORS[1], "other": GREY}
_BANDS, _LABELLED = 4, 5


@styled
def form_half_lives(result: "Inflection", *, ax: Axes | None = None) -> Axes:
    """Each irregular form's half-life against its frequency, with the formula ln 2 · exp(Np).

    The fitted power, and that of Lieberman and colleagues, are drawn more faintly.

    Args:
        result: From `inflect`.
        ax: Where to draw; by default in a new figure.

    Returns:
        The axes. Forms that outlive the run are triangles above the last generation.
    """
    ax, law, last = axes(ax), result.power_law, result.generations
    forms = result.words[result.regularity.exceptions]
    changed, kept = forms[forms["half_life"].notna()], forms["weight"][forms["half_life"].isna()]
    faint: dict[str, Any] = {"alpha": 0.6, "markeredgewidth": 0, "rasterized": len(forms) > 5000}
    ax.plot(changed["weight"], changed["half_life"], "o", color=COLORS[0], **faint)
    ends = np.array([forms["weight"].min(), forms["weight"].max()])
    if len(forms):
        weights = np.geomspace(ends[0], ends[1], 400)
        heard = result.tokens * weights / result.words["weight"].sum()
        # The cap lies far above the axes, and keeps the exponential finite.
        formula = np.log(2) * np.exp(np.minimum(heard, 50))
        ax.plot(weights, formula, color="black", linewidth=1.6, label="ln 2 · exp(Np)", zorder=3)
    if law is not None:
        # Both lines pass through the middle of the half-lives that were seen.
        pivot = np.exp(np.log(changed["weight"][changed["half_life"] > 1]).mean())
        middle = law.scale * pivot**law.exponent
        label = f"Power {law.exponent:.2f}\n(95%: {law.low:.2f} to {law.high:.2f})"
        ax.plot(ends, middle * (ends / pivot) ** law.exponent, color="0.45", label=label, **OVER)
        lives = middle * (ends / pivot) ** LIEBERMAN_EXPONENT
        label = f"Power {LIEBERMAN_EXPONENT}\n(Lieberman et al.)"
        ax.plot(ends, lives, ":", color=COLORS[1], linewidth=1.0, label=label)
    ax.plot(kept, [1.25 * last] * len(kept), "^", color=GREY, label="Outlives the run", **faint)
    ax.set(yscale="log", ylim=(0.8, 1.6 * last), ylabel="Half-life (generations)")
    ax.set(xscale="log" if len(forms) else "linear", xlabel="Frequency")
    ticks = [step * 10**power for power in range(6) for step in (1, 2, 5)]
    ax.set_yticks([*(tick for tick in ticks if tick < last / 1.3), last])
    ax.yaxis.set(major_formatter="{x:,.0f}", minor_formatter=NullFormatter())
    # A few forms at different heights, each the commonest there.
    levels = np.log(changed["half_life"]) / np.log(1.6 * last) * _LABELLED
    named = changed.loc[changed["weight"].groupby(levels.round()).idxmax()]
    halo = [withStroke(linewidth=2.5, foreground="white")]
    name_points(ax, named[["weight", "half_life"]].to_numpy(), named["form"], path_effects=halo)
    ax.legend(loc="lower right")
    ax.set_title("Half-lives of irregular forms")
    return ax


@styled
def form_survival(result: "Inflection", *, ax: Axes | None = None) -> Axes:
    """The share of forms that are unchanged, by generation: regular, and irregular by frequency.

    Args:
        result: From `inflect`.
        ax: Where to draw; by default in a new figure.

    Returns:
        The axes.
    """
    ax, words, weighted = axes(ax), result.words, result.coding.words.weighted
    kept = np.vstack([np.ones(len(words)), 1 - result.changed.mean(axis=0)])
    weights, irregular = words["weight"].to_numpy(), result.regularity.exceptions
    if (regular := words["regular"].to_numpy()).any():
        ax.plot(kept[:, regular].mean(axis=1), "--", color="black", label="Regular", zorder=3)
    if irregular.any():
        # The forms that change are shared out among all bands but the top one.
        changing = weights[irregular & (kept[-1] < 1)]
        shares = np.arange(1, _BANDS) / (_BANDS - 1)
        cuts = np.quantile(changing, shares, method="lower") if len(changing) else []
        bands = np.searchsorted(cuts, weights)
        for color, band in zip(COLORS, np.unique(bands[irregular])[::-1], strict=False):
            rows = irregular & (bands == band)
            low, high = (f"{end:,.6g}" for end in (weights[rows].min(), weights[rows].max()))
            span = f", {low}" + f" to {high}" * (low != high) if weighted else ""
            ax.plot(kept[:, rows].mean(axis=1), color=color, label=f"Irregular{span}")
    ax.set(xlabel="Generation", ylabel="Forms unchanged", ylim=(0, 1.03), xlim=(0, len(kept) - 1))
    ax.locator_params("x", integer=True)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if ax.lines:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2)
    ax.set_title("Survival by frequency" if weighted else "Survival")
    return ax


@styled
def form_change(result: "Inflection", *, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """`form_survival` and, if the table has frequencies, `form_half_lives`.

    Args:
        result: From `inflect`.
        ax: One axes for each panel; by default those of a new figure.

    Returns:
        The axes.
    """
    if not result.coding.words.weighted:
        return [form_survival(result, ax=panels(ax, 1, 1, (4.2, 3.4))[0])]
    left, right = panels(ax, 1, 2, (PAGE_WIDTH, 3.5))
    return lettered([form_survival(result, ax=left), form_half_lives(result, ax=right)])


@styled
def overregularisation(
    result: "Overregularisation", forms: int = 16, *, ax: Sequence[Axes] | None = None
) -> list[Axes]:
    """For each learner, what it says for irregular forms as it hears more tokens.

    Args:
        result: From `language.overregularisation`.
        forms: How many forms have a row of their own. They range from the commonest to rare ones.
        ax: Two rows of axes with a column for each learner; by default those of a new figure.

    Returns:
        The axes: shares of all irregular tokens above, and single forms below.
    """
    count = len(result.depths)
    drawn = panels(ax, 2, count, (PAGE_WIDTH, 5.0), sharex=True, height_ratios=(2, 3))
    shown = early_first(len(result.forms), forms)
    names = [plain(form, 20) for form in result.forms["form"].iloc[shown]]
    times = np.maximum(result.tokens, 1).astype(float)
    edges = np.r_[times[0], np.sqrt(times[1:] * times[:-1]), times[-1]]
    colors = ListedColormap(list(_STATE_COLORS.values()))
    for number, depth in enumerate(result.depths):
        above, below = drawn[number], drawn[count + number]
        curves = result.curves[result.curves["depth"] == depth]
        for state in ("right", "regularised", "other"):
            above.plot(curves["tokens"], curves[state], color=_STATE_COLORS[state])
        above.set(xscale="log", ylim=(0, 1.03), ylabel="Irregular tokens" if number == 0 else "")
        above.yaxis.set_major_formatter(PercentFormatter(1))
        above.set_title("Shallow learner" if depth == 1 else f"Deep learner (depth {depth})")
        states = result.states[number][:, shown].T
        below.pcolormesh(edges, np.arange(len(shown) + 1), states, cmap=colors, vmin=-0.5, vmax=3.5)
        below.hlines(np.arange(1, len(shown)), edges[0], edges[-1], color="white", linewidth=1.5)
        below.set_yticks(np.arange(len(shown)) + 0.5, names)
        below.tick_params(axis="y", length=0)
        below.set(xscale="log", xlabel="Tokens heard", ylim=(len(shown), 0))
        below.spines["left"].set_visible(False)
        below.set_title("Single forms, commonest first")
    keys = [Patch(color=color, label=name.capitalize()) for name, color in _STATE_COLORS.items()]
    drawn[0].legend(handles=[*keys[1:], keys[0]], loc="center right")
    return lettered(drawn)
