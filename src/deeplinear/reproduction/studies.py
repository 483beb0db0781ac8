"""What studies are made of: claims, networks, measures of agreement, and pieces of figures."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from numpy.typing import ArrayLike

from deeplinear import Chain, Dataset, Network, Run, iterate, learn
from deeplinear.arrays import Floats
from deeplinear.plot.style import GREY, PAGE_WIDTH
from deeplinear.plot.tables import heat_map

#: The source of a row that tests this library's own result, and not a paper's.
OURS = "deeplinear"


@dataclass(frozen=True)
class Claim:
    """One row of the table. `expected` and `measured` are numbers, lists of numbers or text.

    Attributes:
        holds: Whether the measurement is as expected. If not, the library is at fault, unless
            the row is a `known_miss`.
        overstated: What the paper says, where that is too strong. The row then states what does
            hold, and its expected value leaves out what the paper's wording would give.
        known_miss: Whether this is a paper's finding that our model is known not to reach.
        source: The passage that the row tests.
    """

    name: str
    expected: Any
    measured: Any
    holds: bool
    overstated: str = ""
    known_miss: bool = False
    source: str = ""

    @property
    def verdict(self) -> str:
        """One of "holds", "overstated" (only the row's weaker form holds), "missed" and "fails"."""
        if self.holds:
            return "overstated" if self.overstated else "holds"
        return "missed" if self.known_miss else "fails"


@dataclass(frozen=True)
class Claims:
    """Takes down a study's claims. Each method states one, as a test of the passage `source`."""

    source: str
    made: list[Claim] = field(default_factory=list)

    def citing(self, source: str) -> "Claims":
        """The same list, for a claim that tests another passage."""
        return replace(self, source=source)

    def that(self, name: str, expected: Any, measured: Any, holds: Any, **doubts: Any) -> None:
        """Any claim. The `doubts` are `overstated` or `known_miss`."""
        self.made.append(Claim(name, expected, measured, bool(holds), source=self.source, **doubts))

    def close(self, name: str, expected: ArrayLike, measured: ArrayLike, within: float) -> None:
        """The claim that every measured value lies `within` so much of the expected one."""
        wanted, found = np.asarray(expected, dtype=float), np.asarray(measured, dtype=float)
        holds = wanted.shape == found.shape and np.all(np.abs(found - wanted) <= within)
        self.that(f"{name} (±{within:g})", wanted.tolist(), found.tolist(), holds)

    def zero(self, name: str, measured: ArrayLike, within: float) -> None:
        """The claim that every measured gap or error is at most `within`."""
        self.close(name, np.zeros(np.shape(measured)), measured, within)

    def follows(self, name: str, one: ArrayLike, other: ArrayLike, within: float) -> None:
        """The claim that two arrays agree. They are too long to show, so the row has their gap."""
        self.zero(f"{name}: largest gap", gap(one, other), within)

    def equal(self, name: str, expected: Any, measured: Any) -> None:
        """The claim that a count, or a list, is the expected one."""
        self.that(name, expected, measured, measured == expected)

    def over(self, name: str, bound: float, measured: float) -> None:
        """The claim that a finite value exceeds the `bound`."""
        self.that(name, f"over {bound:.3g}", float(measured), bound < measured < np.inf)

    def rising(self, name: str, measured: ArrayLike) -> None:
        """The claim that each value exceeds the one before it."""
        found = np.asarray(measured, dtype=float)
        self.that(name, "rising", found.tolist(), np.all(np.diff(found) > 0))

    def between(
        self, name: str, low: float, high: float, measured: ArrayLike, overstated: str = ""
    ) -> None:
        """The claim that every measured value lies from `low` to `high`."""
        found = np.asarray(measured, dtype=float)
        holds = np.all((low <= found) & (found <= high))
        self.that(name, f"{low:g} to {high:g}", found.tolist(), holds, overstated=overstated)


#: Draws a figure from what was measured, and gives its axes.
Drawing = Callable[[], Any]
#: A study states its claims as it measures them, and returns its drawing if it has one.
Study = Callable[[Claims], Drawing | None]

#: The paper's ρ.
TOLERANCE = 0.005
RATE = 0.008
#: Fig 2's networks. The deep one's mean starting strength is 1e-6.
DEEP = Network(2, 50, 2e-4, method="descent")
SHALLOW = Network(1, init_scale=2e-4, method="descent")


def aligned(depth: int = 2, pi0: float = 1e-6, hidden: int | None = None) -> Network:
    """A network to be trained from the aligned start, which the theorems assume."""
    return Network(depth, hidden, pi0=pi0, start="aligned", method="descent")


def fig2_chain(data: Dataset, network: Network, **settings: Any) -> Chain:
    """Ten generations of 1250 epochs, or of 200 if the network is shallow."""
    epochs = 200 if network.depth == 1 else 1250
    settings = {"generations": 10, "epochs": epochs, "rate": RATE, **settings}
    return iterate(data, network, **settings)


def miss(data: Dataset, strengths: Floats, keep: int) -> Floats:
    """The largest distance of a mode from its goal: the first `keep` learned, and the rest 0."""
    goal = np.where(np.arange(len(data.spectrum)) < keep, data.spectrum.asymptotes, 0.0)
    return np.asarray(np.abs(strengths - goal).max(axis=-1))


SEMANTIC_RATE = 0.01
#: How many networks a claim is tested on. Figures show the first.
SEEDS = 5
_HIDDEN, _SCALE = 16, 1e-3
#: The deep network's mean starting strength.
PI0 = _HIDDEN * _SCALE**2 / 2


def trained(
    data: Dataset, time: float, depth: int = 2, scale: float = _SCALE, **settings: Any
) -> Run:
    """A network that has learned until u = `time`. The `settings` are those of `learn`."""
    network = Network(depth, _HIDDEN if depth > 1 else None, scale, method="descent")
    epochs = round(time / SEMANTIC_RATE)
    return learn(data, network, epochs=epochs, rate=SEMANTIC_RATE, records=201, **settings)


def gap(one: ArrayLike, other: ArrayLike) -> float:
    """The largest difference between two arrays."""
    return float(np.abs(np.subtract(one, other)).max())


def run_gap(one: Run | Chain, other: Run | Chain) -> float:
    """Likewise, between the strengths of two runs or chains."""
    return gap(one.strengths, other.strengths)


def relative_gap(measured: ArrayLike, expected: ArrayLike) -> float:
    """Likewise, as a share of what is expected."""
    return gap(np.divide(measured, expected), 1)


def crossing(run: Run, mode: int, level: float) -> float:
    """The time at which a mode passes `level`, between the two epochs on either side."""
    epochs = range(run.schedule.epochs + 1)
    after = bisect_left(epochs, level, key=lambda epoch: run.measured(epoch)[0][mode])
    if after not in epochs[1:]:
        return np.nan
    low, high = (run.measured(epoch)[0][mode] for epoch in (after - 1, after))
    return float(run.schedule.rate * (after - (high - level) / (high - low)))


def stacked(heights: Sequence[float]) -> list[SubFigure]:
    """The rows of a new figure, each with a layout of its own. Heights are in inches."""
    figure = plt.figure(figsize=(PAGE_WIDTH, sum(heights)), layout="constrained")
    return list(figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0])


def draw_factors(
    row: SubFigure,
    data: Dataset,
    values: Floats,
    titles: Sequence[str],
    limit: float,
    product: Floats | None = None,
) -> list[Axes]:
    """A `product`, by default Σyx, beside U, diag(`values`) and Vᵀ, all on one colour scale."""
    modes, inputs, outputs = data.spectrum, data.input_names, data.output_names
    numbers = [str(number + 1) for number in range(len(values))]
    maps = (
        (data.cross_covariance if product is None else product, outputs, inputs),
        (modes.output_vectors, outputs, numbers),
        (np.diag(values), numbers, numbers),
        (modes.input_vectors.T, numbers, inputs),
    )
    drawn = list(row.subplots(1, 4, width_ratios=[len(columns) for *_, columns in maps]))
    for ax, title, (table, rows, columns) in zip(drawn, titles, maps, strict=True):
        heat_map(table, rows=rows, columns=columns, title=title, limit=limit, colorbar=False, ax=ax)
        ax.set(aspect="equal", anchor="N")
        ax.tick_params(labelsize=6.5)
        if columns is numbers:
            ax.tick_params("x", labelrotation=0)
            ax.set_xlabel("Mode")
    row.colorbar(drawn[-1].images[0], ax=drawn, shrink=0.8, anchor=(0, 1))
    for ax in drawn:
        ax.set_anchor("N")
    return drawn


def mosaic(
    layout: Any, height: float, width: float = PAGE_WIDTH, **options: Any
) -> dict[Any, Axes]:
    """The axes of a new figure, by the names in `layout`."""
    drawn: dict[Any, Axes] = plt.subplot_mosaic(
        layout, figsize=(width, height), layout="constrained", **options
    )[1]
    return drawn


def draw_graph(
    ax: Axes,
    edges: Iterable[Sequence[Any]],
    places: Mapping[str, tuple[float, float]],
    colors: Mapping[str, Any],
) -> None:
    """Nodes at their `places`: the items in their `colors`, and the latent ones hollow."""
    for one, other, *_ in edges:
        ax.plot(*zip(places[one], places[other], strict=True), color=GREY, linewidth=0.7)
    for node, (x, y) in places.items():
        fill, rim = colors.get(node, "white"), colors.get(node, GREY)
        ax.plot(x, y, "o", markerfacecolor=fill, markeredgecolor=rim, markersize=4.5, clip_on=False)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    ax.margins(0.1)


def tree_places(edges: Sequence[Sequence[Any]], leaves: Sequence[str]) -> dict[str, Any]:
    """Leaves in a row, and each parent above the middle of its children."""
    places = {leaf: (float(number), 0.0) for number, leaf in enumerate(leaves)}
    for parent in dict.fromkeys(edge[0] for edge in reversed(edges)):
        across, up = zip(*(places[edge[1]] for edge in edges if edge[0] == parent), strict=True)
        places[parent] = sum(across) / len(across), max(up) + 1
    return places
