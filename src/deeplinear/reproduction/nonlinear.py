"""Fig 2 of Saxe, McClelland and Ganguli: the nonlinear network beside the linear theory."""

from typing import Any

import numpy as np

from deeplinear import nonlinear, plot, semantics
from deeplinear.plot.style import PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.claims import Claim, Findings, Study
from deeplinear.reproduction.semantic import hierarchy
from deeplinear.transmission.generations import learn

_SEEDS = 3


def differentiation() -> Findings:
    """Fig 2: coarse splits come first, in the Rogers–McClelland network as in the linear one."""
    data, network = nonlinear.item_relation_data(), nonlinear.RogersMcClelland()
    runs = [learn(data, network, records=601, seed=seed) for seed in range(_SEEDS)]
    claims = []
    for run in runs:
        epochs = nonlinear.differentiation_epochs(run).to_numpy()
        name = f"Rogers–McClelland, seed {run.seed}: epochs at which kingdoms, kinds, items split"
        claims.append(Claim(name, "rising", epochs.tolist(), bool(np.all(np.diff(epochs) > 0))))
    wrong = sum(int(np.sum((run.outputs() > 0.5) != data.targets)) for run in runs)
    claims.append(Claim("Rogers–McClelland: outputs on the wrong side of 0.5", 0, wrong, not wrong))

    def draw() -> Any:
        activity = nonlinear.item_representations(runs[0])
        paths = {
            "Rogers–McClelland network": semantics.trajectories(activity[::10]),
            "Linear theory": hierarchy.linear_paths(),
        }
        drawn = panels(None, 1, 2, (PAGE_WIDTH, 3.6))
        for ax, (title, path) in zip(drawn, paths.items(), strict=True):
            plot.trajectories(path, groups=hierarchy.KINDS, ax=ax).set_title(title)
        return lettered(drawn)

    return Findings([*claims, *hierarchy.differentiation().claims], draw)


STUDIES: dict[str, Study] = {"semantic-fig2": differentiation}
