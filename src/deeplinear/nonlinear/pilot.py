"""A default rate and number of epochs for a network that no formula describes: try, and see."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.errors import DivergenceError, positive_number, whole_number
from deeplinear.learners import defaults
from deeplinear.learners.defaults import scale_advice
from deeplinear.progress import progress

if TYPE_CHECKING:
    from deeplinear.nonlinear.engine import Trainer

# The pilot gives up after this many times the linear network's time.
_PATIENCE = 20
# A mode counts as learned when this share of its power is left: its strength is then at 90%.
_LEFT = 0.01
# A larger rise of the loss above its lowest, as a share of the starting loss, rejects the rate.
_SMOOTH = 1e-3
_SLOWER, _MOST_TRIES = 3, 30
# Other seeds may need longer than the pilot's.
_SPARE = 1.5
_NEAR_ONE = (0.1, 10)
_ADVICE = (
    "It trains a network to find the defaults. Give both `epochs` and `rate` to skip it. "
    "Fewer `epochs` or `hidden` units would shorten it."
)


def pilot_schedule(
    trainer: Callable[[float, int], "Trainer"],
    data: Dataset,
    linear: tuple[int, float | None],
    bottleneck: bool,
    epochs: int | None,
    rate: float | None,
) -> tuple[int, float, list[str]]:
    """The epochs and the rate, where they are None, and notes on them.

    The rate is the linear network's, divided by three until the loss falls steadily. The epochs
    are those after which the network fits as well as the modes that the linear one would learn.

    Args:
        trainer: Gives a fresh network that trains at a rate, with starting weights from a seed.
        data: The first generation's data.
        linear: The depth and π0 of the linear network that guides the search.
        bottleneck: Whether to stop after about five modes.
        epochs: The user's choice, or None.
        rate: The user's choice, or None.
    """
    depth, pi0 = linear
    guide = guide_for(data)
    pi0 = min(pi0 or math.inf, defaults.default_pi0(guide.spectrum, depth))
    time, modes = defaults.development_time(guide.spectrum, pi0, depth), None
    if bottleneck and guide is data:
        time, modes = defaults.bottleneck_time(data.spectrum, pi0, depth)
    goal = _goal(guide, modes)
    tried = first = (
        defaults.default_rate(guide, depth) if rate is None else positive_number("rate", rate)
    )
    # A cut in the rate lengthens the wait, but not without bound.
    most = math.ceil(_PATIENCE * time / first)
    for attempt in range(_MOST_TRIES):
        if epochs is None:
            limit = most * min(attempt + 1, 3)
        else:
            limit, goal = whole_number("epochs", epochs), -math.inf
        reached, steady, loss = _train(trainer(tried, 0), data, limit, goal, rate is None)
        # If the user's rate diverges, the real run says so.
        if steady or rate is not None:
            break
        tried = defaults.round_down(tried / _SLOWER, 2)
    else:
        raise DivergenceError(
            f"A pilot run found no stable rate from {first:g} down to {tried * _SLOWER:g}. "
            "Use smaller starting weights, or rescale the data."
        )
    notes = []
    if tried != first:
        notes.append(f"The rate is {tried:g}: in a pilot run, larger ones made the loss rise.")
    if epochs is not None:
        return epochs, tried, notes
    if loss > goal and guide is not data:
        # With no linear part to lead them, the units of an unlucky start can miss an item.
        reached, _, loss = _train(trainer(tried, 1), data, limit, goal, strict=False)
    if loss > goal:
        notes.append(
            f"A pilot run gave up after {reached:,} epochs with {2 * loss / data.target_power:.2%} "
            "of the targets' power unlearned, so training stops there. Try more `epochs` or "
            f"`hidden` units, a larger `init_scale`, or `bias=True`. {_units_advice(data)}".strip()
        )
    elif modes is not None:
        notes.append(
            f"The default bottleneck is {reached:,} epochs: by then a pilot run fitted the data "
            f"as well as the top {modes} modes do."
        )
    else:
        notes.append(
            f"A pilot run fitted the data in {reached:,} epochs; the default is {_SPARE}× that."
        )
        reached = math.ceil(_SPARE * reached)
        notes += defaults.slow_mode_notes(guide)
    return reached, tried, notes


def pilot_epochs(trainer: "Trainer", data: Dataset, guide: int, goal: float) -> int:
    """The epochs until the loss falls to `goal`; at most twenty times the `guide`."""
    return _train(trainer, data, _PATIENCE * guide, goal, strict=False)[0]


def _units_advice(data: Dataset) -> str:
    size = float(np.abs(data.targets).max())
    if (advice := scale_advice(data)) or _NEAR_ONE[0] <= size <= _NEAR_ONE[1]:
        return advice
    return f"Saturating units suit targets near 1, and the largest is {size:.3g}: rescale them."


def _goal(data: Dataset, modes: int | None) -> float:
    """The loss once so many modes are learned; for None, once all that `learn` awaits are."""
    fitted = np.linalg.svd(
        data.moments.cross / np.sqrt(data.eigenbasis.variances), compute_uv=False
    )
    powers = fitted**2 / 2
    if modes is not None:
        return float(data.target_power / 2 - powers[:modes].sum() + _LEFT * powers[modes - 1])
    # A nonlinear network may also fit what no linear map can, so that part is awaited too.
    modes = int(np.sum(fitted >= 0.01 * fitted[0]))
    return float(powers[modes:].sum() + _LEFT * powers[modes - 1])


def _train(
    trainer: "Trainer", data: Dataset, most: int, goal: float, strict: bool
) -> tuple[int, bool, float]:
    """The epochs until `goal` (or the most), whether the loss fell steadily, and the least loss."""
    state, epoch, allowed = trainer.start, 0, math.inf
    with progress("Unless it fits sooner, the pilot run", most, _ADVICE) as advance:
        while epoch < most and state.loss > goal and state.rise < allowed:
            stride = min(max(epoch // 50, 5), most - epoch) if epoch else 1
            state = trainer.advance(state, range(epoch, epoch + stride))
            if strict and not epoch:
                allowed = _SMOOTH * max(state.loss, data.target_power / 2)
            epoch += stride
            advance(stride)
    return epoch, state.rise < allowed, state.loss


# If a linear map fits less than this share of the targets' power, its modes do not set the pace.
_LEAST_LINEAR = 1e-3


def guide_for(data: Dataset) -> Dataset:
    """`data` itself; or, as for XOR, the same inputs with linear targets of the same size."""
    eigenbasis, roots = data.eigenbasis, np.sqrt(data.eigenbasis.variances)
    if (
        data.one_hot
        or np.sum((data.moments.cross / roots) ** 2) >= _LEAST_LINEAR * data.target_power
    ):
        return data
    weighted = data.targets * np.sqrt(data.weights)[:, None]
    _, sizes, outputs = np.linalg.svd(weighted, full_matrices=False)
    # The targets' leading directions go with the inputs' leading ones.
    leading = np.argsort(-roots)[: len(sizes)]
    inputs = eigenbasis.leave(np.eye(len(roots))[leading] / roots[leading, None])
    linear = data.with_mapping((outputs.T * sizes)[:, : len(leading)], inputs)
    return Dataset.of(replace(linear.contents, origin=None, origin_rows=None))
