"""Formulas on plain arrays. Those for single modes need aligned data, and broadcast."""

from deeplinear.theory.generations import (
    chain_strengths,
    half_life,
    least_generations,
    least_mix,
    noise_growth,
    window,
)
from deeplinear.theory.learning import (
    best_depth,
    escaping_time,
    half_time,
    hitting_time,
    imbalanced_strength,
    imbalanced_time_to_reach,
    stable_rate,
    starting_speed,
    stepped_strength,
    strength,
    time_to_reach,
)
from deeplinear.theory.riccati import riccati_weights
from deeplinear.theory.structure import (
    block_coherence,
    block_recovery,
    diffusion_similarities,
    level_eigenvalues,
)

__all__ = [
    "best_depth",
    "block_coherence",
    "block_recovery",
    "chain_strengths",
    "diffusion_similarities",
    "escaping_time",
    "half_life",
    "half_time",
    "hitting_time",
    "imbalanced_strength",
    "imbalanced_time_to_reach",
    "least_generations",
    "least_mix",
    "level_eigenvalues",
    "noise_growth",
    "riccati_weights",
    "stable_rate",
    "starting_speed",
    "stepped_strength",
    "strength",
    "time_to_reach",
    "window",
]
