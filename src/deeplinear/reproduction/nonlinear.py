"""Fig 2 of Saxe, McClelland and Ganguli: the nonlinear network beside the linear one."""

from typing import Any

import numpy as np
import xarray as xr

from deeplinear import nonlinear, plot, semantics
from deeplinear.chains.generations import learn
from deeplinear.measures.hidden import squared_distances
from deeplinear.plot.style import PAGE_WIDTH, lettered, panels
from deeplinear.reproduction.claims import Claim, Findings, Study
from deeplinear.reproduction.semantic import hierarchy
from deeplinear.reproduction.semantic.training import SEEDS


def differentiation() -> Findings:
    """Fig 2: coarse splits come first, in the Rogers–McClelland network as in the linear one."""
    data, network = nonlinear.item_relation_data(), nonlinear.RogersMcClelland()
    runs = [learn(data, network, records=301, seed=seed) for seed in range(SEEDS)]
    epochs = np.array([nonlinear.differentiation_epochs(run) for run in runs])
    wrong = sum(int(np.sum((run.outputs() > 0.5) != data.targets)) for run in runs)
    # One network's distances carry its own accidents. Side by side, units give the mean square.
    pooled = xr.concat([nonlinear.item_representations(run)[::12] for run in runs], "unit")
    linear = hierarchy.linear_activity()
    claims = [
        Claim(
            f"Rogers–McClelland: kingdoms, kinds and items split in turn in all {SEEDS} networks; "
            "median epochs",
            "rising",
            np.median(epochs, axis=0).tolist(),
            bool(np.all(np.diff(epochs) > 0)),
        ),
        Claim("Rogers–McClelland: outputs on the wrong side of 0.5", 0, wrong, not wrong),
        Claim.close(
            "Items that end nearest their sibling: Rogers–McClelland pooled, linear",
            [8, 8],
            [_nearest_siblings(activity) for activity in (pooled, linear)],
            0,
        ),
    ]

    def draw() -> Any:
        sources = {f"Rogers–McClelland, {SEEDS} networks pooled": pooled, "Linear network": linear}
        drawn = panels(None, 1, 2, (PAGE_WIDTH, 3.3))
        for ax, (title, activity) in zip(drawn, sources.items(), strict=True):
            paths = semantics.trajectories(activity)
            plot.trajectories(paths, groups=hierarchy.KINDS, ax=ax).set_title(title)
        return lettered(drawn)

    return Findings(claims, draw)


def _nearest_siblings(activity: xr.DataArray) -> int:
    distances = squared_distances(activity.to_numpy()[-1])
    np.fill_diagonal(distances, np.inf)
    kinds = np.array(hierarchy.KINDS)
    return int(np.sum(kinds[distances.argmin(axis=1)] == kinds))


STUDIES: dict[str, Study] = {"semantic-fig2": differentiation}
