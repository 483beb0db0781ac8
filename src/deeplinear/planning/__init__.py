"""Bottlenecks that keep the strongest modes and remove the rest, and mixes that keep a mode."""

from deeplinear.planning.goal import Verdict
from deeplinear.planning.mixing import least_mix, least_share
from deeplinear.planning.planner import best_cuts, compare_depths, plan
from deeplinear.planning.result import Plan, Remedy

__all__ = [
    "Plan",
    "Remedy",
    "Verdict",
    "best_cuts",
    "compare_depths",
    "least_mix",
    "least_share",
    "plan",
]
