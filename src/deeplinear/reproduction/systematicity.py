"""Jarvis et al. on the compositional family: Figs 1, 3 and 4, and Observations 5 to 7."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from deeplinear import Chain, Dataset, Modular, Module, Network, Run, iterate, learn, theory
from deeplinear.arrays import Floats
from deeplinear.datasets import compositional
from deeplinear.measures.stages import by_curve
from deeplinear.plot.style import GREY, PAGE_WIDTH, axes, lettered, panels
from deeplinear.plot.tables import heat_map
from deeplinear.reproduction.studies import (
    DEEP,
    RATE,
    TOLERANCE,
    Claims,
    Drawing,
    aligned,
    draw_factors,
    fig2_chain,
    gap,
    miss,
    stacked,
)
from deeplinear.results.drawing import COLORS
from deeplinear.systematicity import block_norms, by_generation, held_out_error, verdicts
from deeplinear.systematicity.evidence import rank_cardinality_ratio
from deeplinear.theory.structure import Family

_MEMBERS = 20


def _small_example() -> Dataset:
    """The data of Figs 1, 3 and 4, with one copy of the holistic inputs."""
    return compositional(nx=3, ny=2, kx=1, ky=1, r=2)


def _members() -> Iterator[Dataset]:
    """Random members of the family that have all three groups. The paper's r is whole."""
    rng = np.random.default_rng(0)
    for _ in range(_MEMBERS):
        nx = int(rng.integers(2, 5))
        yield compositional(nx, *rng.integers(1, [nx, 4, 4, 4]).tolist())


def _module(data: Dataset) -> Run:
    """A trained network that joins X_Ω to Y_Ω, and nothing else."""
    modular = Modular([Module("compositional", "compositional")], DEEP)
    return learn(data, modular, epochs=2000, rate=RATE, records=1)


def order_of_groups(claim: Claims) -> None:
    """Observation 5: λ1 > λ2 > λ3 everywhere, so the groups rise in that order."""
    ordered, rising, gaps = 0, 0, []
    for data in _members():
        values = by_curve(data, np.linalg.svdvals(data.cross_covariance).astype(float))
        formula = by_curve(data, data.spectrum.singular_values)
        ordered += bool(np.all(np.diff(values) < 0) and np.allclose(values, formula))
        run = learn(data, aligned(pi0=1e-12), epochs=50, rate=0.1 / values[0], records=1)
        rising += bool(np.all(np.diff(by_curve(data, run.final_strengths)) < 0))
        modes, variances = data.spectrum, np.linalg.svdvals(data.inputs) ** 2 / len(data.inputs)
        ended = learn(data, aligned(), epochs=20_000, records=1).final_strengths
        gaps.append([gap(variances, modes.input_variances), gap(ended, modes.asymptotes)])
    claim.close("Random members with λ1 > λ2 > λ3 by SVD", _MEMBERS, ordered, 0)
    claim.close("Whose networks start with π1 > π2 > π3", _MEMBERS, rising, 0)
    claim.citing("Eqs 6 to 13").zero(
        "Their δ by SVD and trained π: largest gaps to the formulas", np.max(gaps, axis=0), 1e-6
    )


def output_but_not_input(claim: Claims) -> None:
    """Observation 6: iterated learning is output systematic, and only modules are input so."""
    data = compositional()
    chain = fig2_chain(data, aligned(), epochs=700, generations=3, records=1)
    dense, sealed = (
        list(verdicts(result, tolerance=TOLERANCE)["holds"]) for result in (chain, _module(data))
    )
    leak = block_norms(chain[-1]).sel(inputs="holistic", outputs="compositional")
    chains = [_first_group_alone(member) for member in _members()]
    systematic = sum(verdicts(one, tolerance=TOLERANCE)["holds"].iloc[0] for one in chains)
    full = by_generation(_first_group_alone(compositional(3, 3)), tolerance=TOLERANCE).iloc[-1]
    claim.citing("Observation 6 and Definitions 2 to 4").equal(
        "Chain: output, input, fully systematic", [True, False, False], dense[:3]
    )
    claim.citing("Definition 8").equal("Chain: weakly so", [True] * 3, dense[3:])
    claim.citing("Fig 4").equal("Module: output, input, fully systematic", [True] * 3, sealed[:3])
    claim.citing("Eq. 14").close("Chain: norm of X_Γ→Y_Ω", 0.6928, leak, TOLERANCE)
    claim.close("Random members whose chain ends output systematic", _MEMBERS, systematic, 0)
    claim.citing("Observation 6 and Fig 1").close(
        "With nx = ny = 3 each item keeps its own signal: rank, signals",
        [3, 8],
        full[["rank", "expressivity"]],
        0,
    )


def _first_group_alone(data: Dataset) -> Chain:
    """A chain whose learners stop just after π1. A tiny start parts groups that lie close."""
    value, variance = data.spectrum.singular_values[0], data.spectrum.input_variances[0]
    time, rate = float(theory.hitting_time(1e-4, value, variance, 1e-24)), 0.01 / value
    epochs = round(1.005 * time / rate)
    return iterate(data, aligned(pi0=1e-24), generations=8, epochs=epochs, rate=rate, records=1)


def vanishing_leak(claim: Claims) -> Drawing:
    """Observation 7: X_Γ→Y_Ω tends to 0 as nx grows, as 2^(−nx/2)."""
    trained, sizes = [], np.arange(3, 11)
    for nx in sizes.tolist():
        # Only the first group reaches Y_Ω, and two hidden units learn just that one.
        run = learn(compositional(nx), aligned(hidden=2), epochs=500, rate=0.05, records=1)
        trained.append(float(block_norms(run).sel(inputs="holistic", outputs="compositional")))
    every = np.arange(3, 41)
    members = [compositional(nx, spectrum_only=True) for nx in every.tolist()]
    ends = [Family(**one.info["family"]).block_norms(one.spectrum.asymptotes) for one in members]
    formula = np.array(ends)[:, 1, 0]
    claim.citing("Observation 7 and Eq. 14").close(
        "Trained, at nx = 3 and 10", [0.692820, 0.151320], trained[::7], 1e-6
    )
    claim.between(
        "Formula: factor for two more bits at nx = 40",
        0.499999,
        0.500001,
        formula[-1] / formula[-3],
        overstated="that the norm falls as 2^(−nx), which is the pace of its square",
    )

    def draw() -> Axes:
        ax = axes(None, (3.5, 2.7))
        ax.semilogy(every, formula, color="black", linewidth=0.8, label="closed form")
        ax.semilogy(sizes, trained, "o", color=COLORS[0], label="trained networks")
        ax.set(xlabel="Input bits $n_x$", ylabel=r"Norm of $X_\Gamma \to Y_\Omega$")
        ax.legend()
        return ax

    return draw


def block_norm_formulas(claim: Claims) -> None:
    """Eq. 14 and its three companions, at every recorded epoch of training."""
    gaps = []
    for data in _members():
        run = learn(data, aligned(), records=11)
        predicted = Family(**data.info["family"]).block_norms(by_curve(data, run.history[0]))
        gaps.append(gap(block_norms(run, through_training=True).to_numpy(), predicted))
    ended = block_norms(learn(compositional(), DEEP, epochs=2500, rate=RATE, records=1))
    expected = [0.565685, 0.489898, 0.692820, 1.423610]
    claim.zero("Largest gap to the formulas, random members", max(gaps), 1e-8)
    claim.close("The example's four norms, trained", expected, ended.values.ravel(), 1e-3)


def dropping_features(claim: Claims) -> None:
    """Proposition 1: dropping an input or an output feature never raises λ1."""
    rng = np.random.default_rng(0)
    tables = [data.cross_covariance for data in _members()]
    tables += [
        Dataset(rng.normal(size=(9, 6)), rng.normal(size=(9, 5))).cross_covariance for _ in tables
    ]
    rises = [
        np.linalg.norm(np.delete(cross, feature, axis), 2) / np.linalg.norm(cross, 2) - 1
        for cross in tables
        for axis in (0, 1)
        for feature in range(cross.shape[axis])
    ]
    name = f"Largest relative rise of λ1 in {len(rises):,} drops"
    claim.that(name, "at most 0", float(max(rises)), max(rises) <= 1e-12)


def generalisation(claim: Claims) -> None:
    """X_Ω→Y_Ω is learned for all items from any nx independent ones; Y_Γ needs every item."""
    data = compositional()
    bits = data.inputs[:, data.input_blocks["compositional"]]
    network = Network(2, 16, 1e-6, method="descent")
    learner = Modular([Module("compositional", "compositional"), Module(None, "holistic")], network)
    errors: dict[bool, list[Floats]] = {True: [], False: []}
    for items in combinations(range(len(bits)), bits.shape[1]):
        run = learn(data.subset(items), learner, epochs=2500, rate=0.04, records=1)
        independent = np.linalg.matrix_rank(bits[list(items)]) == bits.shape[1]
        errors[bool(independent)].append(_held_out(run))
    spanning, others = np.array(errors[True]), np.array(errors[False])
    holistic, failing = min(spanning[:, 1].min(), others[:, 1].min()), others[:, 0].min()
    name = "held-out error ÷ silence's"
    dense = learn(data.subset(range(7)), network, epochs=2500, rate=0.04, records=1)
    rng = np.random.default_rng(0)
    samples = (rng.choice([-1.0, 1.0], (400, nx, nx)) for nx in (5, 10, 20))
    chances = [np.mean(np.linalg.matrix_rank(drawn) == drawn.shape[1]) for drawn in samples]
    claim.zero(
        f"Y_Ω from {len(spanning)} independent triples: worst {name}", spanning[:, 0].max(), 1e-6
    )
    claim.over("Y_Ω from the other triples: best", 0.1, failing)
    claim.that("Y_Γ from any triple: best", "1 or more", holistic, holistic > 1 - 1e-6)
    claim.rising("Chance that nx random items are independent, nx = 5, 10, 20", chances)
    claim.citing("§ Limitations of Iterated Learning").over(
        f"A dense network errs on an unseen Y_Ω: {name}", 0.1, _held_out(dense)[0]
    )


def _held_out(run: Run) -> Floats:
    """The errors on the unseen items' Y_Ω and Y_Γ, as shares of those of silence."""
    table = held_out_error(run).set_index("outputs").loc[["compositional", "holistic"]]
    return np.asarray(table["held_out_error"] / table["silent_error"])


_LAYERS = (4, 3, 4)
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8}


def procedure_and_modes(claim: Claims) -> Drawing:
    """Fig 1: each learner is taught its parent's outputs, and all learn along the same modes."""
    data = _small_example()
    cross, modes = data.cross_covariance, data.spectrum
    outputs, values, inputs = modes.output_vectors, modes.singular_values, modes.input_vectors
    found = np.linalg.svdvals(cross)[: len(values)].astype(float)
    chain = iterate(data, DEEP, generations=3, epochs=1850, rate=RATE, records=1)
    last = chain[-1].predict(np.eye(len(inputs))).T
    kept = (outputs * modes.asymptotes)[:, :3] @ inputs[:, :3].T
    on_first_groups = last @ inputs[:, :3] @ inputs[:, :3].T
    claim.citing("Eqs 8, 10 and 12").close(
        "λ1, λ2, λ3 by formula and SVD", by_curve(data, values), by_curve(data, found), 1e-12
    )
    claim.follows("The formulas' modes rebuild Σyx", outputs * values @ inputs.T, cross, 1e-12)
    claim.citing("Fig 1 and Eq. 4").zero(
        "The third learner has the first one's modes 1–3: largest gap in the map",
        gap(on_first_groups, kept),
        TOLERANCE,
    )

    def draw() -> list[Axes]:
        top, bottom = stacked([1.6, 2.1])
        diagram = top.subplots()
        _draw_procedure(diagram, chain)
        titles = (r"$\Sigma^{yx}$  =", "$U$", r"×  diag($\lambda$)", r"×  $V^\top$")
        factors = draw_factors(bottom, data, values, titles, limit=2)
        return lettered([diagram, factors[0]])

    return draw


def _draw_procedure(ax: Axes, chain: Chain) -> None:
    """Tables and networks in turn. The tables are the chain's own."""
    tables = [chain.data.targets, *(run.outputs() for run in chain)]
    for number, table in enumerate(tables):
        left = 4.0 * number
        extent = (left, left + 1.2, -0.75, 0.75)
        ax.imshow(table.T.round(6), cmap="RdBu_r", vmin=-2, vmax=2, extent=extent)
        ax.plot(left + 1.2 * np.array([0, 1, 1, 0, 0]), 0.75 * np.array([-1, -1, 1, 1, -1]),
                color="black", linewidth=0.4)  # fmt: skip
        name = rf"Outputs $\hat Y_{number - 1}$" if number else "Language $Y$"
        ax.text(left + 0.6, 0.9, name, ha="center")
    for number in range(len(chain)):
        middle = 4.0 * number + 2.6
        _draw_network(ax, middle)
        ax.text(middle, 0.9, f"Generation {number}", ha="center")
        ax.annotate("inputs $X$", (middle, -0.7), (middle, -1.25), ha="center", arrowprops=_ARROW)
        for start, word in ((middle - 1.35, "teach"), (middle + 0.6, "stop\nearly")):
            ax.annotate("", (start + 0.75, 0), (start, 0), arrowprops=_ARROW)
            ax.text(start + 0.35, 0.12, word, ha="center", fontsize=7)
    ax.set(xlim=(-0.2, 4.0 * len(chain) + 1.4), ylim=(-1.35, 1.2))
    ax.set_title("Each network starts afresh, and learns its parent's outputs")
    ax.set_axis_off()


def _draw_network(ax: Axes, middle: float) -> None:
    rows = [
        [(middle + 0.3 * (unit - (count - 1) / 2), 0.55 * (layer - 1)) for unit in range(count)]
        for layer, count in enumerate(_LAYERS)
    ]
    for below, above in pairwise(rows):
        for pair in ((one, other) for one in below for other in above):
            ax.plot(*np.transpose(pair), color=GREY, linewidth=0.4)
    ax.plot(*np.concatenate(rows).T, "o", color=COLORS[0], markersize=5)


def dataset(claim: Claims) -> Drawing:
    """Fig 3: the inputs and targets, each with a compositional and a holistic block."""
    data = _small_example()
    inputs, targets = data.inputs, data.targets
    shared = targets[:, data.output_blocks["compositional"]]
    ratios = [rank_cardinality_ratio(inputs, outputs) for outputs in (targets, shared)]
    learned = learn(data, DEEP, epochs=4000, rate=RATE, records=1).outputs()
    narrow = learn(data, replace(DEEP, hidden=2), epochs=4000, rate=RATE, records=1)
    rest = miss(data, narrow.final_strengths, 2)
    claim.close("RCR of Y and of Y_Ω", [1, 0.5], ratios, 1e-12)
    claim.citing("Eqs 4 and 5").zero(
        "Without a bottleneck a network learns all of Y: largest error",
        gap(learned, targets),
        TOLERANCE,
    )
    claim.citing("Eq. 5").zero("Two units learn the top two modes alone", rest, TOLERANCE)
    tables = {"Inputs $X$": inputs, "Targets $Y$": targets}
    return lambda: _draw_tables(data, tables, (5.4, 2.9))


def final_language(claim: Claims) -> Drawing:
    """Fig 4: the language when only the first group survives, beside a modular network's."""
    data = _small_example()
    chain = iterate(data, aligned(pi0=1e-12), generations=3, epochs=1500, rate=RATE, records=1)
    split = _module(data).outputs()
    language, last = chain[-1].outputs(), by_generation(chain, tolerance=TOLERANCE).iloc[-1]
    shared, own = (data.output_blocks[name] for name in ("compositional", "holistic"))
    sizes = np.abs(language[:, own])
    gaps = [np.abs(outputs - data.targets)[:, shared].max() for outputs in (language, split)]
    claim.close("Final rank, signals, RCR", [2, 4, 0.5], last[["rank", "expressivity", "rcr"]], 0)
    claim.zero("Y_Ω is kept by chain and module: largest gaps", gaps, TOLERANCE)
    claim.close("Y_Γ holds only 0 and ±0.5", [0, 0.5], _levels(sizes), TOLERANCE)
    claim.zero("The module leaves Y_Γ empty", np.abs(split[:, own]).max(), 0)
    tables = {
        "Original language": data.targets,
        "After iterated learning": language,
        "Modular network": split,
    }
    return lambda: _draw_tables(data, tables, (PAGE_WIDTH, 2.6))


def _levels(sizes: Floats) -> Sequence[float]:
    """Of the entries nearer to 0 and of those nearer to 0.5, the one that is furthest off."""
    low, high = sizes[sizes < 0.25], sizes[sizes >= 0.25]
    return low.max(initial=0.0), high[np.abs(high - 0.5).argmax()] if len(high) else np.nan


def _draw_tables(data: Dataset, tables: dict[str, Floats], size: tuple[float, float]) -> list[Axes]:
    """The inputs, or targets, as features × items with a rule between their two blocks."""
    drawn = panels(None, 1, len(tables), size)
    for ax, (title, table) in zip(drawn, tables.items(), strict=True):
        side, symbol = ("input", "X") if title.startswith("Inputs") else ("output", "Y")
        names, blocks = getattr(data, f"{side}_names"), getattr(data, f"{side}_blocks")
        # The colour map has a step at ±1, which would show errors of 1e-8.
        shown, rule = table.T.round(6), len(blocks["compositional"]) - 0.5
        heat_map(shown, rows=names, columns=data.item_names, limit=2, colorbar=False, ax=ax)
        ax.axhline(rule, color="black", linewidth=0.8)
        ax.set(title=title, xlabel="Item")
        for letter, edge in ((r"\Omega", -0.5), (r"\Gamma", len(names) - 0.5)):
            place = ax.get_yaxis_transform()
            ax.text(1.02, (rule + edge) / 2, f"${symbol}_{letter}$", transform=place, va="center")
    ax.figure.colorbar(ax.images[0], ax=drawn, shrink=0.7, ticks=[-2, -1, 0, 1, 2])
    return lettered(drawn)
