"""Figs 10 and 11: what the hidden layer implies, and when networks agree on it."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from deeplinear import datasets, plot, semantics
from deeplinear.chains.generations import learn
from deeplinear.core.run import LinearRun, Run
from deeplinear.learners.linear.network import Network
from deeplinear.measures.agreement import rerun
from deeplinear.plot.style import GREY, PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.claims import Claim, Findings
from deeplinear.reproduction.drawing import mosaic
from deeplinear.reproduction.semantic.training import RATE, SEEDS, trained
from deeplinear.results.drawing import COLORS

_SMALL, _LARGE = 0.001, 1.0
#: Times before learning, after the first mode, after the second, and at the end.
_AGES = (0, 10, 18, 45)


def induction() -> Findings:
    """Fig 10: projection first widens, and then narrows with age."""
    runs = [trained(datasets.toy(), 45, seed=seed) for seed in range(SEEDS)]
    run, ages = cast(LinearRun, runs[0]), [round(time / RATE) for time in _AGES]
    epochs = range(0, run.schedule.epochs + 1, 20)
    feature = semantics.project_feature(run, "canary", epochs=epochs)
    item = semantics.project_item(run, "fly", epochs=epochs)
    forecast = semantics.project_feature(rerun(run, "forecast"), "canary", epochs=epochs)
    # Networks × ages: how many items, or features, receive over half of what was taught.
    reached, implied = (
        np.array([(project(one, name, epochs=ages) > 0.5).sum(axis=1) for one in runs])
        for project, name in (
            (semantics.project_feature, "canary"),
            (semantics.project_item, "fly"),
        )
    )
    hidden, weights = run.hidden(), np.zeros(run.hidden().shape[1])
    for _ in range(500):
        weights += 0.1 * (1 - weights @ hidden[0]) * hidden[0]
    when = f"at u = {', '.join(map(str, _AGES))}, median of {SEEDS} networks"
    claims = [
        Claim(
            f"A new feature of the canary first spreads, then narrows: items over 0.5 {when}",
            [1, 4, 2, 1],
            np.median(reached, axis=0).tolist(),
            bool(np.all(reached[:, 1:] == [4, 2, 1]) and np.all(reached[:, 0] < 4)),
            overstated="that projection only narrows with age",
        ),
        Claim(
            "So does a new item that flies: features over 0.5 at those ages",
            "rising, then falling",
            np.median(implied, axis=0).tolist(),
            bool(np.all(np.sign(np.diff(implied)) == [1, -1, -1])),
        ),
        Claim.close(
            f"From u = {_AGES[1]} the feature's projection follows the forecast: largest gap",
            0,
            (feature - forecast).loc[ages[1] :].abs().max().max(),
            0.002,
        ),
        Claim.close(
            "Descent on the new weights alone gives h_j·h_i/‖h_i‖²",
            feature.iloc[-1],
            hidden @ weights,
            1e-6,
        ),
    ]

    def draw() -> Any:
        drawn = mosaic("AB;AC", 4.0, width_ratios=[1.1, 1])
        ax, features = drawn["A"], run.weights()[1]
        plane = np.array([[1, 1, -1, -1], [1, -1, 0, 0]]) @ hidden
        plane /= np.linalg.norm(plane, axis=1, keepdims=True)
        fly = features[run.data.output_index("fly")]
        points = {
            "canary": (hidden[0], "black"),
            "salmon": (hidden[1], "black"),
            "oak, rose": (hidden[2], "black"),
            "new item\nthat flies": (fly / (fly @ fly), COLORS[0]),
        }
        arrows = {
            name: (features[run.data.output_index(name)], GREY) for name in ("fly", "swim", "move")
        }
        arrows["new feature\nof canary"] = weights, COLORS[1]
        for name, (vector, color) in (points | arrows).items():
            x, y = plane @ vector
            if name in arrows:
                head = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0}
                ax.annotate("", (x, y), (0, 0), arrowprops=head)
            else:
                ax.plot(x, y, "o", color=color, markersize=5)
            left = name == "fly"
            ax.annotate(
                name,
                (x, y),
                (-5 if left else 5, 0),
                textcoords="offset points",
                ha="right" if left else "left",
                va="center",
                color=color,
                fontsize=7,
            )
        ax.set(xlim=(-0.8, 1.1), ylim=(-0.9, 1.3), aspect="equal", title="The mature hidden space")
        ax.set(xlabel="Animal against plant", ylabel="Canary against salmon")
        plot.projection(feature, ax=drawn["B"]).set_title("A new feature of the canary")
        plot.projection(item, ax=drawn["C"]).set_title("A new item that flies")
        return lettered(drawn.values())

    return Findings(claims, draw)


def similarity() -> Findings:
    """Fig 11: only small starts agree on similarity, and mirror it in behaviour."""
    data = datasets.toy()
    starts = [(scale, seed) for scale in (_SMALL, _LARGE) for seed in (0, 1)]
    runs = [
        learn(
            data, Network(hidden=16, init_scale=scale), epochs=9000, rate=RATE, seed=seed, records=1
        )
        for scale, seed in starts
    ]
    pairs = [semantics.compare_seeds(pair).iloc[0] for pair in (runs[:2], runs[2:])]
    laws = [semantics.compare_behaviour(run)["square_law"] for run in runs]
    activity = [float(pair["activity"]) for pair in pairs]
    claims = [
        Claim.close(
            "Small and large starts end with the same behaviour: difference in Σŷ",
            [0, 0],
            [pair["output_similarity"] for pair in pairs],
            1e-6,
        ),
        Claim(
            "Hidden activity differs between seeds, small or large",
            "both above 1",
            activity,
            min(activity) > 1,
        ),
        _only_small(
            "agree on Σh: difference between seeds",
            *([pair["hidden_similarity"]] for pair in pairs),
        ),
        _only_small("have Σŷ = (Σh)²: difference", laws[:2], laws[2:]),
        _only_small(
            "share the eigenvectors of Σh and Σŷ: commutator",
            *([_commutator(run) for run in pair] for pair in (runs[:2], runs[2:])),
        ),
    ]

    def draw() -> Any:
        rows = {
            "Hidden activity": [run.hidden() for run in runs],
            "Hidden similarity Σh": [semantics.similarity(run).to_numpy() for run in runs],
            "Output similarity Σŷ": [
                semantics.similarity(run, "output").to_numpy() for run in runs
            ],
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

    return Findings(claims, draw)


def _write_values(ax: Axes, table: np.ndarray, limit: float) -> None:
    for (y, x), value in np.ndenumerate(table):
        color = "white" if abs(value) > 0.6 * limit else "black"
        text = f"{value:.1f}".replace("-", "−")
        ax.text(x, y, text, ha="center", va="center", fontsize=6.5, color=color)


def _only_small(what: str, small: list[float], large: list[float]) -> Claim:
    measured = [float(max(small)), float(min(large))]
    holds = measured[0] < 1e-4 and measured[1] > 0.01
    return Claim(
        f"Only small starts {what}, small and large", "below 1e-4, above 0.01", measured, holds
    )


def _commutator(run: Run) -> float:
    hidden, output = (semantics.similarity(run, of).to_numpy() for of in ("hidden", "output"))
    return float(
        np.linalg.norm(hidden @ output - output @ hidden) / np.linalg.norm(hidden @ output)
    )
