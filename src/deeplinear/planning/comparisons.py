"""Plans side by side: for the best cuts, and for several depths."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, invalid, whole_number
from deeplinear.learners.linear.network import Network
from deeplinear.planning.planner import answered, checked, posed, taught_items, widest_gaps
from deeplinear.planning.result import Plan, tabulate

_CUTS = 5


def best_cuts(
    data: Dataset, learner: Network | None = None, *, count: int = _CUTS, **options: Any
) -> pd.DataFrame:
    """Plans for the `count` widest gaps in λ, widest first, but with the infeasible ones last.

    A cut's two sides draw apart as exp(2·gap·u) at depth 2, so a wide gap means short training.

    Args:
        data: Any dataset.
        learner: A `Network`.
        count: How many cuts to plan for.
        **options: Further arguments of `plan`.

    Returns:
        A row for each plan, as in `Plan.table`.
    """
    return tabulate(plans_by_cut(data, learner, count, **options))


def compare_depths(
    data: Dataset, learner: Network | None = None, *, depths: Iterable[int], **options: Any
) -> pd.DataFrame:
    """The same goal planned at each of `depths`, with a row for each, as in `Plan.table`.

    Give the learner a `pi0` to compare like with like, since the default
    differs by depth.

    Args:
        data: Any dataset.
        learner: A `Network`.
        depths: The depths to compare.
        **options: Further arguments of `plan`.

    Returns:
        A row for each depth, as in `Plan.table`.
    """
    return tabulate(plans_by_depth(data, learner, depths, **options))


def plans_by_cut(
    data: Dataset, learner: Network | None, count: int = _CUTS, **options: Any
) -> list[Plan]:
    """The plans behind `best_cuts`."""
    data, learner = checked(data, learner)
    keeps = widest_gaps(taught_items(data, options.get("channel")))[: whole_number("count", count)]
    plans = answered([posed(data, learner, keep=keep, **options) for keep in keeps])
    return sorted(plans, key=lambda made: not made.feasible)


def plans_by_depth(
    data: Dataset, learner: Network | None, depths: Iterable[int], **options: Any
) -> list[Plan]:
    """The plans behind `compare_depths`."""
    data, learner = checked(data, learner)
    if learner.initial_weights is not None:
        raise InputError("initial_weights fix the depth. Leave them out to compare depths.")
    if not isinstance(depths, Iterable) or not (listed := list(depths)):
        raise invalid("depths", "a list of depths, such as [1, 2, 3]", depths)
    networks = [replace(learner, depth=depth) for depth in listed]
    problems = [posed(data, network, **options) for network in networks]
    if learner.pi0 is None and len({request.pi0 for request, _ in problems}) > 1:
        problems[0][1].append(
            "The starting strength differs by depth, and it bears on the plans as much as depth "
            "does. Give `pi0` to compare like with like."
        )
    return answered(problems)
