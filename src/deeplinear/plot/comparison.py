"""Figures that set other learners beside the linear network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from deeplinear.chains.bayesian import BayesianChain
from deeplinear.core.run import Chain
from deeplinear.errors import one_of, whole_number
from deeplinear.plot.dynamics import final_strengths
from deeplinear.plot.style import BESIDE, PAGE_WIDTH, axes, panels
from deeplinear.results.drawing import COLORS, styled

if TYPE_CHECKING:
    from deeplinear.nonlinear.mnist import MnistResult


_COLORS = (COLORS[6], COLORS[4], COLORS[7], COLORS[5])


@styled
def bayesian_chain(
    chains: BayesianChain | Sequence[BayesianChain],
    *,
    generations: int = 10,
    start: Sequence[int] | None = None,
    sampled: int = 0,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """How many distinct signals each generation is expected to use, against the prior's number.

    Args:
        chains: One Bayesian chain, or several to compare. Their lines are exact.
        generations: How many to draw.
        start: The first language, as in `BayesianChain.distributions`.
        sampled: How many chains to sample. Their means are drawn as dots.
        seed: The seed of those samples.
        ax: Where to draw; by default a new figure.

    Returns:
        The axes.
    """
    ax = axes(ax)
    chains = [chains] if isinstance(chains, BayesianChain) else chains
    priors = set()
    for number, chain in enumerate(chains):
        color, signals = _COLORS[number % len(_COLORS)], chain.expressivity
        ax.plot(chain.distributions(generations, start) @ signals, color=color, label=chain.learner)
        if whole_number("sampled", sampled, minimum=0):
            history = chain.sample(generations, start, chains=sampled, seed=seed)
            ax.plot(signals[history].mean(axis=0), "o", color=color, markersize=2.5)
        priors.add(round(float(chain.prior @ signals), 9))
    for number, level in enumerate(sorted(priors)):
        ax.axhline(level, color="black", lw=0.7, linestyle=":", label="" if number else "prior")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Generation", ylabel="Mean number of distinct signals")
    ax.set_ylim(bottom=1)
    ax.legend()
    return ax


@styled
def three_chains(
    bayesian: BayesianChain | Sequence[BayesianChain],
    shallow: Chain,
    deep: Chain,
    *,
    sampled: int = 0,
    ax: Sequence[Axes] | None = None,
) -> list[Axes]:
    """What a Bayesian, a shallow and a deep chain keep, side by side.

    Args:
        bayesian: One Bayesian chain, or several.
        shallow: A chain of shallow networks.
        deep: A chain of deep networks on the same data. It sets the number of generations.
        sampled: As in `bayesian_chain`.
        ax: Three axes to draw in; by default a new figure.

    Returns:
        The three axes.
    """
    drawn = panels(ax, 1, 3, (PAGE_WIDTH, 2.5))
    bayesian_chain(bayesian, generations=len(deep), sampled=sampled, ax=drawn[0])
    for chain, panel in zip((shallow, deep), drawn[1:], strict=True):
        final_strengths(chain, ax=panel).set_ylim(-0.03, 1.05)
        # Modes that fare alike lie on one line, so the first is drawn wider under the others.
        for line in (line for line in panel.lines if line.get_color() == COLORS[0]):
            line.set(linewidth=3.0, markersize=6.0)
    spectrum = deep.data.spectrum
    entries = [
        Line2D([], [], color=color, label=f"mode {spectrum.label(curve)}")
        for curve, color in zip(spectrum.curves, COLORS, strict=False)
    ]
    drawn[2].legend(handles=entries, loc="center right")
    for panel, title in zip(drawn, ("Bayesian", "Shallow", "Deep"), strict=True):
        panel.set_title(f"{title} learners")
    return drawn


_ARCHITECTURES = {"dense": COLORS[0], "split": COLORS[1]}
_IMAGES: dict[str, Any] = {"training": "-", "new handwriting": "--", "held-out numbers": ":"}
_LABELS = {"error": "Error (1 for outputs of 0)", "accuracy": "Accuracy", "power": "Output power"}


@styled
def mnist_scores(
    result: "MnistResult", *, score: str = "error", ax: Sequence[Axes] | None = None
) -> list[Axes]:
    """Each block's "error", "accuracy" or "power", through generation 0 and over generations.

    Args:
        result: From `nonlinear.compositional_mnist`.
        score: Which of the three to draw.
        ax: Four axes to draw in; by default a new figure.

    Returns:
        The four axes, row by row.
    """
    label = _LABELS[one_of("score", score, _LABELS)]
    drawn = panels(ax, 2, 2, (PAGE_WIDTH, 4.4), sharey="row")
    views = {
        "epoch": (result.scores[result.scores["generation"] == 0], "first generation"),
        "generation": (result.final_scores, "over generations"),
    }
    cells = [(block, across) for block in ("compositional", "holistic") for across in views]
    for panel, (block, across) in zip(drawn, cells, strict=True):
        table, title = views[across]
        curves = table[table["block"] == block].groupby(["architecture", "images"])
        for (architecture, images), rows in curves:
            color, style = _ARCHITECTURES[architecture], _IMAGES[images]
            panel.plot(rows[across], rows[score], color=color, linestyle=style, marker=".")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        panel.set(xlabel=across.capitalize(), title=f"{block.capitalize()} outputs, {title}")
        if across == "epoch":
            panel.set_ylabel(label)
    entries = [
        *(Line2D([], [], color=_ARCHITECTURES[name], label=name) for name in result.chains),
        *(Line2D([], [], color="black", linestyle=s, label=name) for name, s in _IMAGES.items()),
    ]
    drawn[1].legend(handles=entries, **BESIDE)
    return drawn
