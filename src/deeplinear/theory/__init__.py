"""Formulas on plain arrays. They hold for aligned data, and broadcast over their arguments."""

from deeplinear.theory.bottleneck import least_generations, window
from deeplinear.theory.generations import chain_strengths, half_life
from deeplinear.theory.learning import (
    best_depth,
    escaping_time,
    half_time,
    hitting_time,
    stable_rate,
    starting_speed,
    stepped_strength,
    strength,
    time_to_reach,
)
from deeplinear.theory.mixing import least_mix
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
    "least_generations",
    "least_mix",
    "level_eigenvalues",
    "stable_rate",
    "starting_speed",
    "stepped_strength",
    "strength",
    "time_to_reach",
    "window",
]
