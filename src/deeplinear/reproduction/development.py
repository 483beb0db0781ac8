"""Saxe et al. on what learning does to outputs and hidden layers: Figs 2 to 5, 10 and 11."""

from typing import Any, cast

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from deeplinear import Dataset, LinearRun, Run, datasets, learn, nonlinear, plot, rerun, semantics
from deeplinear.datasets.trees import Tree
from deeplinear.measures.hidden import squared_distances
from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.studies import (
    OURS,
    PI0,
    SEEDS,
    SEMANTIC_RATE,
    Claims,
    Drawing,
    aligned,
    crossing,
    draw_factors,
    draw_graph,
    gap,
    mosaic,
    relative_gap,
    run_gap,
    stacked,
    trained,
    tree_places,
)
from deeplinear.results.drawing import COLORS
from deeplinear.theory.structure import diffusion_similarities, level_eigenvalues

ITEMS = ("pine", "oak", "rose", "daisy", "robin", "canary", "sunfish", "salmon")
KINDS = ("tree", "tree", "flower", "flower", "bird", "bird", "fish", "fish")

BRANCHING, _FLIP = (2, 2, 2), 0.15
# Rarer flips set the levels further apart, so that the paths show them.
_RARE_FLIP, _LONG = 0.05, 180
_LEVEL_OF_MODE = np.array([0, 1, 2, 2, 3, 3, 3, 3])


def _linear_activity() -> xr.DataArray:
    """The hidden activity of a network that learns eight items at the leaves of a binary tree."""
    return semantics.representations(trained(_living_things(_RARE_FLIP), _LONG))


def differentiation(claim: Claims) -> Drawing:
    """Fig 2B: coarse splits come first in a linear network."""
    data = _living_things(_RARE_FLIP)
    for method in ("theory", "descent"):
        found = semantics.splits(trained(data, _LONG, method=method))
        sizes = [sum(map(len, groups)) for groups in found["groups"]]
        branches = {frozenset(ITEMS[n : n + size]) for size in (4, 2, 1) for n in range(0, 8, size)}
        along = {frozenset(group) for groups in found["groups"] for group in groups} == branches
        wanted = [8, 4, 4, 2, 2, 2, 2]
        name = f"Coarse splits come first, along the branches ({method}): sizes of the groups"
        claim.that(name, wanted, sizes, sizes == wanted and along)

    def draw() -> Any:
        ax = plot.trajectories(semantics.trajectories(_linear_activity()), groups=KINDS)
        ax.set_title("Hidden representations of a linear network")
        return ax

    return draw


def tree_modes(claim: Claims) -> Drawing:
    """Fig 4: λ falls with the level, and the item vectors follow the branches."""
    count = 20_000
    data = datasets.diffusion(BRANCHING, _FLIP, features=count, names=ITEMS)
    similarities = diffusion_similarities([_FLIP] * 3)
    formula = np.sqrt(level_eigenvalues(BRANCHING, similarities)) / len(ITEMS)
    values, vectors = data.spectrum.singular_values / np.sqrt(count), data.spectrum.input_vectors
    by_level = np.array([values[level == _LEVEL_OF_MODE].mean() for level in range(4)])
    spans = [
        np.kron(np.eye(2**level), np.ones((2 ** (3 - level),) * 2)) / 2 ** (3 - level)
        for level in range(4)
    ]
    own = np.diff([np.zeros((8, 8)), *spans], axis=0)[_LEVEL_OF_MODE]
    within = np.einsum("im,mij,jm->m", vectors, own, vectors)
    times = semantics.levels(trained(_living_things(), 110))["half_time"].tolist()
    flat = semantics.levels(trained(_living_things(), 110, depth=1))["half_time"]
    claim.close(
        f"λ/√N falls with the level as the formula says ({count:,} features)",
        formula,
        by_level,
        0.002,
    )
    claim.close(
        "Each item vector lies within its level's branches: least share", 1, within.min(), 0.01
    )
    claim.rising("Descent learns the levels in order: half-times", times)
    claim.citing("§ Progressive differentiation").close(
        "Shallow ones come together: longest over shortest", 1, flat.max() / flat.min(), 0.05
    )

    def draw() -> Any:
        drawn = mosaic("AB;CD", 5.0, 6.0)
        tree = Tree.regular(BRANCHING)
        places = tree_places(tree.edges, tree.item_names())
        colors = {leaf: COLORS[n // 2] for n, leaf in enumerate(tree.item_names())}
        draw_graph(drawn["A"], tree.edges, places, colors)
        drawn["A"].set_xticks(range(8), ITEMS, rotation=90)
        drawn["A"].set_yticks(range(4), [f"level {level}" for level in (3, 2, 1, 0)])
        drawn["A"].tick_params(length=0)
        drawn["A"].set_title(f"Tree, flip chance {_FLIP}")
        products = data.targets @ data.targets.T / count
        plot.heat_map(products, rows=ITEMS, columns=ITEMS, title="Item similarities", ax=drawn["B"])
        exact = _living_things().spectrum.input_vectors
        rows = [f"mode {mode + 1}" for mode in range(8)]
        plot.heat_map(exact.T, rows=rows, columns=ITEMS, title="Item vectors", ax=drawn["C"])
        ax = drawn["D"]
        ax.bar(range(4), formula, color=COLORS[5], width=0.7, label="formula")
        offsets = 0.14 * np.array([0, 0, -0.5, 0.5, -1.5, -0.5, 0.5, 1.5])
        ax.plot(_LEVEL_OF_MODE + offsets, values, "o", color="black", label="sampled modes")
        ax.set(xticks=range(4), xlabel="Level", ylabel="λ/√N", title="Singular values")
        ax.legend()
        return lettered(drawn.values())

    return draw


def _living_things(flip: float = _FLIP) -> Dataset:
    return datasets.diffusion(BRANCHING, flip, names=ITEMS)


def nonlinear_differentiation(claim: Claims) -> Drawing:
    """Fig 2: coarse splits come first, in the Rogers–McClelland network as in the linear one."""
    data, network = nonlinear.item_relation_data(), nonlinear.RogersMcClelland()
    runs = [learn(data, network, records=301, seed=seed) for seed in range(SEEDS)]
    epochs = np.array([nonlinear.differentiation_epochs(run) for run in runs])
    wrong = sum(int(np.sum((run.outputs() > 0.5) != data.targets)) for run in runs)
    # One network's distances carry its own accidents. Side by side, units give the mean square.
    pooled = xr.concat([nonlinear.item_representations(run)[::12] for run in runs], "unit")
    linear = _linear_activity()
    claim.that(
        f"Rogers–McClelland: kingdoms, kinds and items split in turn in all {SEEDS} networks; "
        "median epochs",
        "rising",
        np.median(epochs, axis=0).tolist(),
        np.all(np.diff(epochs) > 0),
    )
    claim.equal("Rogers–McClelland: outputs on the wrong side of 0.5", 0, wrong)
    claim.close(
        "Items that end nearest their sibling: Rogers–McClelland pooled, linear",
        [8, 8],
        [_nearest_siblings(activity) for activity in (pooled, linear)],
        0,
    )

    def draw() -> Any:
        sources = {f"Rogers–McClelland, {SEEDS} networks pooled": pooled, "Linear network": linear}
        drawn = panels(None, 1, 2, (PAGE_WIDTH, 3.3))
        for ax, (title, activity) in zip(drawn, sources.items(), strict=True):
            paths = semantics.trajectories(activity)
            plot.trajectories(paths, groups=KINDS, ax=ax).set_title(title)
        return lettered(drawn)

    return draw


def _nearest_siblings(activity: xr.DataArray) -> int:
    distances = squared_distances(activity.to_numpy()[-1])
    np.fill_diagonal(distances, np.inf)
    kinds = np.array(KINDS)
    return int(np.sum(kinds[distances.argmin(axis=1)] == kinds))


_TIME = 45
#: The age of Fig 3B: two modes are learned, and two are not.
_MIDWAY = 18


def learning_curves(claim: Claims) -> Drawing:
    """Fig 3: deep learning times go as 1/λ, in stages; shallow ones hardly differ."""
    data = datasets.toy()
    networks = [trained(data, _TIME, seed=seed) for seed in range(SEEDS)]
    spectrum = data.spectrum
    deep, shallow = networks[0], trained(data, _TIME, depth=1)
    forecasts = [rerun(run, "forecast") for run in networks]
    formula, shallow_formula = rerun(deep, "theory"), rerun(shallow, "theory")
    misses = [run_gap(run, formula) for run in networks]

    times = [semantics.learning_times(run) for run in networks]
    flat = semantics.learning_times(shallow)
    leaders = [curve.start for curve in spectrum.curves]
    unit = np.log(spectrum.asymptotes / PI0 - 1) / (2 * spectrum.singular_values)
    scaled = np.array([table["half_time"] for table in times]) / unit[leaders]
    sharpness = [float(np.max([one["sharpness"] for one in times])), float(flat["sharpness"].min())]

    midway = round(_MIDWAY / SEMANTIC_RATE)
    mapping, strengths = deep.outputs(midway).T, deep.measured(midway)[0]
    along_modes = spectrum.output_vectors * strengths @ spectrum.input_vectors.T
    inputs = spectrum.input_vectors
    hidden = deep.hidden(midway) @ deep.hidden(midway).T
    online = trained(data, _TIME, batch_size=1)
    claim.citing(OURS).zero(
        f"Deep: largest gap to the forecast in {SEEDS} networks",
        max(map(run_gap, networks, forecasts)),
        0.001,
    )
    claim.citing("Eq. 6 and Fig 3C").zero(
        "Deep: largest gap to Eq. 6, with each mode's start set by its half-time",
        max(map(_gap_to_own_sigmoids, networks)),
        0.01,
    )
    claim.citing(OURS).between(
        "Deep: largest gap to the closed form, best and worst network",
        0.15,
        0.5,
        [min(misses), max(misses)],
    )
    claim.citing("Eq. 9 and Fig 3D").zero(
        "Shallow: largest gap to the closed form", run_gap(shallow, shallow_formula), 0.02
    )
    claim.citing("Eq. 5 and Fig 3B").follows(
        f"The map is U·diag(π)·Vᵀ midway, at u = {_MIDWAY}", mapping, along_modes, 0.02
    )
    claim.citing("Eqs 7 and 8").follows(
        "Σh is then V·diag(π)·Vᵀ", hidden, inputs * strengths @ inputs.T, 0.02
    )
    claim.citing("Eqs 1 to 3").follows(
        "Learning item by item follows the mean", online.strengths, deep.strengths, 0.02
    )
    claim.citing("Eq. 10").close(
        "Deep half-times go as 1/λ: least and greatest × 2λ/ln(a/π0 − 1)",
        [1, 1],
        [scaled.min(), scaled.max()],
        0.085,
    )
    claim.citing("Eq. 11").close(
        "Shallow half-times hardly differ: longest over shortest",
        1,
        flat["half_time"].max() / flat["half_time"].min(),
        0.01,
    )
    claim.citing("§ Rapid stage like transitions").that(
        "Only deep learning has stages: width over half-time, worst deep and best shallow",
        "below 0.5, above 3",
        sharpness,
        sharpness[0] < 0.5 and sharpness[1] > 3,
    )
    _small_start_limits(claim, data)

    def draw() -> Any:
        top, middle, bottom = stacked([2.15, 2.15, 2.3])
        titles = ("Σyx  =", "U", "×  diag(λ)", "×  Vᵀ")
        task = draw_factors(top, data, spectrum.singular_values, titles, limit=0.8)
        titles = (f"W(u = {_MIDWAY})  =", "U", "×  diag(π)", "×  Vᵀ")
        learned = draw_factors(middle, data, strengths, titles, limit=2.7, product=mapping)
        curves = bottom.subplots(1, 3, sharey=True)
        for ax, run, prediction, title in (
            (curves[0], deep, formula, "Deep: closed form"),
            (curves[1], deep, forecasts[0], "Deep: forecast"),
            (curves[2], shallow, shallow_formula, "Shallow: closed form"),
        ):
            plot.strengths(run, theory=prediction, ax=ax).set_title(title)
        for ax in curves[:2]:
            ax.get_legend().remove()
        curves[2].get_legend().get_texts()[-1].set_text("prediction")
        for ax in curves[1:]:
            ax.set_ylabel("")
        return lettered([task[0], learned[0], *curves])

    return draw


def _interval(difference: float) -> float:
    """The time between the half-times of two modes whose λ are 1 + `difference` and 1."""
    run = learn(datasets.from_spectrum([1 + difference, 1]), aligned(), epochs=1000, rate=0.01)
    return crossing(run, 1, 0.5) - crossing(run, 0, (1 + difference) / 2)


def _gap_to_own_sigmoids(run: Run) -> float:
    """Eq. 6 leaves each mode its own start. That is the one number fitted here."""
    modes = run.data.spectrum
    halves = np.array([crossing(run, n, goal / 2) for n, goal in enumerate(modes.asymptotes)])
    curves = modes.asymptotes / (
        1 + np.exp(2 * modes.singular_values * (halves - run.times[:, None]))
    )
    return gap(run.strengths, curves)


def _small_start_limits(claim: Claims, data: Dataset) -> None:
    """What the paper derives for a start ε that tends to 0."""
    modes, start, misses = data.spectrum, 1e-6, []
    for depth, speeds in ((2, modes.singular_values), (1, modes.input_variances)):
        run = learn(data, aligned(depth, start), epochs=10_000, rate=SEMANTIC_RATE, records=41)
        times = [crossing(run, n, goal - start) for n, goal in enumerate(modes.asymptotes)]
        misses.append(relative_gap(times, np.log(modes.asymptotes / start) / speeds))
    name = "Time to come within ε: relative gap to ln(a/ε)/λ if deep, ln(a/ε)/δ if shallow"
    claim.citing("Eqs 10 and 11").zero(name, misses, 0.01)
    runs = (learn(data, aligned(pi0=pi0), time=100, records=41) for pi0 in (1e-3, 1e-6, 1e-12))
    waits = [1 / semantics.learning_times(run)["sharpness"].max() for run in runs]
    name = "Stages sharpen: half-time over width at ε = 1e-3, 1e-6, 1e-12"
    claim.citing("§ Rapid stage like transitions").rising(name, waits)


def illusion(claim: Claims) -> Drawing:
    """Fig 5: only the deep network believes for a while that salmon fly."""
    data = datasets.toy()
    networks = [trained(data, _TIME, seed=seed) for seed in range(SEEDS)]
    shallow, ages = trained(data, _TIME, depth=1), networks[0].epochs
    beliefs, forecasts = (
        [semantics.belief(run, "salmon", "fly", epochs=ages) for run in runs]
        for runs in (networks, [rerun(run, "forecast") for run in networks])
    )
    formula = semantics.belief(rerun(networks[0], "theory"), "salmon", "fly", epochs=ages)
    outputs, predicted = (np.array([t["output"] for t in side]) for side in (beliefs, forecasts))
    peaks, peak = outputs.max(axis=1), formula["output"].max()

    found = [semantics.illusions(run, tolerance=0.1) for run in networks]
    false_facts = [int((table["target"] == 0).sum()) for table in found]
    zeros = int(np.sum(data.targets == 0))
    rises = len(semantics.illusions(shallow, tolerance=0.01))
    modes = data.spectrum
    parts = np.array(
        [modes.input_vectors[:, g] @ modes.output_vectors[:, g].T for g in modes.groups]
    )
    mixed = (parts.max(axis=0) > 1e-9) & (parts.min(axis=0) < -1e-9)
    steps = np.diff([networks[0].outputs(age) for age in ages], axis=0)
    turning = mixed & (steps.max(axis=0) > 1e-3) & (steps.min(axis=0) < -1e-3)
    intervals = [_interval(difference) / difference for difference in (0.02, 0.04, 0.08)]
    claim.citing(OURS).follows(
        f"Deep: 'salmon fly' follows the forecast in {SEEDS} networks", outputs, predicted, 0.002
    )
    claim.close(
        "It rises to about the closed form's peak: lowest and highest",
        [peak, peak],
        [peaks.min(), peaks.max()],
        0.05,
    )
    claim.zero("It falls back to 0: largest at the end", np.abs(outputs[:, -1]).max(), 0.002)
    claim.close(
        "Deep: every false fact is believed for a time, in each network",
        [zeros] * SEEDS,
        false_facts,
        0,
    )
    claim.equal("Shallow: no output's error rises by 0.01", 0, rises)
    claim.close(
        "Every pair whose modes differ in sign turns back: pairs", mixed.sum(), turning.sum(), 0
    )
    claim.zero(
        "The interval between two modes grows as Δ: spread of interval/Δ, Δ = 0.02 to 0.08",
        np.ptp(intervals) / np.mean(intervals),
        0.1,
    )

    def draw() -> Any:
        drawn = mosaic("AB", 2.6, sharey=True)
        curves = beliefs[0], semantics.belief(shallow, "salmon", "fly", epochs=ages)
        for ax, curve, name in zip(drawn.values(), curves, ("Deep", "Shallow"), strict=True):
            plot.belief(curve, ax=ax).set_title(f"{name}: can a salmon fly?")
        deep = drawn["A"]
        deep.plot(formula["output"], "--", color="black", linewidth=0.7, label="closed form")
        deep.plot(forecasts[0]["output"][::8], "o", color="black", markerfacecolor="white",
                  markersize=3, markeredgewidth=0.6, label="forecast")  # fmt: skip
        deep.legend().remove()
        entries = deep.get_legend_handles_labels()
        drawn["B"].legend(*entries, loc="upper left", bbox_to_anchor=(1.0, 1.02))
        drawn["B"].set_ylabel("")
        return lettered(drawn.values())

    return draw


_SMALL, _LARGE = 0.001, 1.0
#: Times before learning, after the first mode, after the second, and at the end.
_AGES = (0, 10, 18, 45)


def induction(claim: Claims) -> Drawing:
    """Fig 10: projection first widens, and then narrows with age."""
    runs = [trained(datasets.toy(), _TIME, seed=seed) for seed in range(SEEDS)]
    run, ages = cast(LinearRun, runs[0]), [round(time / SEMANTIC_RATE) for time in _AGES]
    epochs = range(0, run.schedule.epochs + 1, 20)
    feature = semantics.project_feature(run, "canary", epochs=epochs)
    item = semantics.project_item(run, "fly", epochs=epochs)
    forecast = semantics.project_feature(rerun(run, "forecast"), "canary", epochs=epochs)
    reached = np.array([semantics.project_feature(one, "canary", epochs=ages) for one in runs])
    implied = np.array([semantics.project_item(one, "fly", epochs=ages) for one in runs])
    breadths = reached[:, 1:].mean(axis=2)
    # Networks × ages: how many items, or features, receive over half of what was taught.
    reached, implied = (reached > 0.5).sum(axis=2), (implied > 0.5).sum(axis=2)
    hidden, weights = run.hidden(), np.zeros(run.hidden().shape[1])
    when = f"at u = {', '.join(map(str, _AGES))}, median of {SEEDS} networks"
    outputs, new_item = run.weights()[1], np.zeros_like(weights)
    fly = outputs[run.data.output_index("fly")]
    for _ in range(500):
        weights += 0.1 * (1 - weights @ hidden[0]) * hidden[0]
        new_item += 0.1 * (1 - new_item @ fly) * fly
    claim.citing("Fig 10E").over(
        "Once the first mode is learned projection narrows: least fall from stage to stage",
        0.05,
        -np.diff(breadths).max(),
    )
    claim.that(
        f"A new feature of the canary first spreads, then narrows: items over 0.5 {when}",
        [1, 4, 2, 1],
        np.median(reached, axis=0).tolist(),
        np.all(reached[:, 1:] == [4, 2, 1]) and np.all(reached[:, 0] < 4),
    )
    claim.that(
        "So does a new item that flies: features over 0.5 at those ages",
        "rising, then falling",
        np.median(implied, axis=0).tolist(),
        np.all(np.sign(np.diff(implied)) == [1, -1, -1]),
    )
    claim.citing(OURS).zero(
        f"From u = {_AGES[1]} the feature's projection follows the forecast: largest gap",
        (feature - forecast).loc[ages[1] :].abs().max().max(),
        0.002,
    )
    claim.citing("Eq. 16").close(
        "Descent on the new weights alone gives h_j·h_i/‖h_i‖²",
        feature.iloc[-1],
        hidden @ weights,
        1e-6,
    )
    claim.citing("Eq. 17").close(
        "For a new item it gives h_n·h_m/‖h_m‖²", item.iloc[-1], outputs @ new_item, 1e-6
    )

    def draw() -> Any:
        drawn = mosaic("AB;AC", 4.0, width_ratios=[1.1, 1])
        ax = drawn["A"]
        plane = np.array([[1, 1, -1, -1], [1, -1, 0, 0]]) @ hidden
        plane /= np.linalg.norm(plane, axis=1, keepdims=True)
        points = {
            "canary": (hidden[0], "black"),
            "salmon": (hidden[1], "black"),
            "oak, rose": (hidden[2], "black"),
            "new item\nthat flies": (fly / (fly @ fly), COLORS[0]),
        }
        arrows = {
            name: (outputs[run.data.output_index(name)], GREY) for name in ("fly", "swim", "move")
        }
        arrows["new feature\nof canary"] = weights, COLORS[1]
        for name, (vector, color) in (points | arrows).items():
            x, y = plane @ vector
            if name in arrows:
                head = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0}
                ax.annotate("", (x, y), (0, 0), arrowprops=head)
            else:
                ax.plot(x, y, "o", color=color, markersize=5)
            offset, side = ((-5, 0), "right") if name == "fly" else ((5, 0), "left")
            look: dict[str, Any] = {"ha": side, "va": "center", "color": color, "fontsize": 7}
            ax.annotate(name, (x, y), offset, textcoords="offset points", **look)
        ax.set(xlim=(-0.8, 1.1), ylim=(-0.9, 1.3), aspect="equal", title="The mature hidden space")
        ax.set(xlabel="Animal against plant", ylabel="Canary against salmon")
        plot.projection(feature, ax=drawn["B"]).set_title("A new feature of the canary")
        plot.projection(item, ax=drawn["C"]).set_title("A new item that flies")
        return lettered(drawn.values())

    return draw


def similarity(claim: Claims) -> Drawing:
    """Fig 11: only small starts agree on similarity, and mirror it in behaviour."""
    data = datasets.toy()
    starts = [(scale, seed) for scale in (_SMALL, _LARGE) for seed in (0, 1)]
    runs = [trained(data, 90, scale=scale, seed=seed) for scale, seed in starts]
    pairs = pd.concat([semantics.compare_seeds(pair)[:1] for pair in (runs[:2], runs[2:])])
    name = "Small and large starts end with the same behaviour: difference in Σŷ"
    claim.zero(name, pairs["output_similarity"], 1e-6)
    activity = pairs["activity"].tolist()
    name = "Hidden activity differs between seeds, small or large"
    claim.that(name, "both above 1", activity, min(activity) > 1)
    _only_small(claim, "agree on Σh: difference between seeds", pairs["hidden_similarity"])
    facts = pd.DataFrame([semantics.compare_behaviour(run) for run in runs])
    mirroring = claim.citing("§ When the brain mirrors behavior")
    _only_small(mirroring, "have Σŷ = (Σh)²: difference", facts["square_law"])
    excess = abs(facts["squared_norm"] / facts["least_squared_norm"] - 1)
    _only_small(claim, "end at the least norm: relative excess", excess)
    hidden, output = (
        np.array([semantics.similarity(run, of) for run in runs]) for of in ("hidden", "output")
    )
    norm = np.linalg.norm
    turns = [norm(h @ y - y @ h) / norm(h @ y) for h, y in zip(hidden, output, strict=True)]
    _only_small(claim, "share the eigenvectors of Σh and Σŷ: commutator", turns)

    def draw() -> Any:
        rows = {
            "Hidden activity": np.array([run.hidden() for run in runs]),
            "Hidden similarity Σh": hidden,
            "Output similarity Σŷ": output,
        }
        grid = np.reshape(np.array(panels(None, 3, 4, (PAGE_WIDTH, 4.7)), dtype=object), (3, 4))
        for number, (name, tables) in enumerate(rows.items()):
            limit = float(np.abs(tables).max())
            for column, (ax, table) in enumerate(zip(grid[number], tables, strict=True)):
                items = None if column else data.item_names
                across = data.item_names if number == 2 else None
                plot.heat_map(table, rows=items, columns=across, limit=limit, colorbar=False, ax=ax)
                if number:
                    _write_values(ax, table, limit)
                else:
                    ax.set_xlabel("Units", fontsize=7)
            ax.figure.colorbar(ax.images[0], ax=ax, aspect=12)
            grid[number, 0].set_ylabel(name)
        for ax, (scale, seed) in zip(grid[0], starts, strict=True):
            ax.set_title(f"{'Small' if scale == _SMALL else 'Large'} start, seed {seed}")
        return lettered(grid[0])

    return draw


def _write_values(ax: Axes, table: np.ndarray, limit: float) -> None:
    for (y, x), value in np.ndenumerate(table):
        color = "white" if abs(value) > 0.6 * limit else "black"
        text = f"{value:.1f}".replace("-", "−")
        ax.text(x, y, text, ha="center", va="center", fontsize=6.5, color=color)


def _only_small(claim: Claims, what: str, values: Any) -> None:
    """The first half of the `values` are those of small starts."""
    small, large = np.split(np.array(values), 2)
    found = [float(max(small)), float(min(large))]
    name = f"Only small starts {what}, small and large"
    claim.that(name, "below 1e-4, above 0.01", found, found[0] < 1e-4 and found[1] > 0.01)
