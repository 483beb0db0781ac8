"""Where each method holds and which rates settle, and what to say where they do not."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import DivergenceError, InputError, NotApplicableError
from deeplinear.learners.defaults import awaited_modes, default_rate, round_down, stable_rate
from deeplinear.learners.linear import imbalance
from deeplinear.theory.riccati import BALANCED, measured_imbalance

if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network

BATCHES = "training is in batches"
CHANNEL = "the channel changes the modes"
# Random weights above this share of the top asymptote no longer line up with the modes first.
_SMALL_START = 0.01
# Input variances that agree to this relative tolerance are one δ.
_WHITE = 1e-9


def choose_method(data: Dataset, specified: bool, must_simulate: str | None) -> tuple[str, str]:
    """What `auto` takes, and why."""
    if data.known_by == "spectrum" and not must_simulate:
        return "theory", "only the spectrum is known"
    if reason := must_simulate or _misaligned(data):
        return "descent", reason
    if specified:
        return "descent", "a width, a scale or weights were given"
    return "theory", "the data are aligned, and no width, scale or weights were given"


def require_method(network: "Network", data: Dataset, must_simulate: str | None) -> None:
    """Refuse a filled network for which its own method does not hold."""
    method, spectrum, refuse = network.method, data.spectrum, partial(_refuse, network.method)
    if method in ("theory", "forecast"):
        _require_separate_modes(network, data, must_simulate)
    if excess := network.imbalance:
        units, most = network.widths[0], imbalance.full_width(data, excess)
        if data.known_by != "spectrum" and units > most:
            side = "outputs" if excess > 0 else "inputs"
            raise InputError(
                f"An `imbalance` of {excess:g} needs no more hidden units than {side}, and there "
                f"are {units:,} units for {most:,} {side}. Lower `hidden`."
            )
        if method == "theory" and not imbalance.spans_modes(network, data):
            reason = "a random imbalanced layer of this width does not span the modes"
            refuse(reason, "`start='aligned'`")
        # The forecast starts every mode about |b|/4 too high, which tells most on the weakest.
        least = spectrum.asymptotes[awaited_modes(spectrum)].min()
        if method == "forecast" and abs(excess) / 4 > _SMALL_START * least:
            reason = f"the imbalance, {excess:.3g}, is not small against the asymptote {least:.3g}"
            refuse(reason, "`method='riccati'`")
    if method == "riccati":
        if network.depth != 2:
            refuse(f"it is for depth 2, and the depth is {network.depth}")
        given = network.initial_weights
        if given is None and excess is None and network.start != "aligned":
            refuse("Gaussian weights are not balanced", "balance them with `imbalance=0`")
        if given is not None and not (residual := measured_imbalance(given)[1]) <= BALANCED:
            refuse(
                "the starting weights are not balanced (W2ᵀW2 − W1W1ᵀ differs from a multiple of I "
                f"by {residual:.2g} of their squared size)"
            )


def _require_separate_modes(network: "Network", data: Dataset, must_simulate: str | None) -> None:
    spectrum, refuse = data.spectrum, partial(_refuse, network.method)
    if must_simulate:
        refuse(must_simulate)
    if reason := _misaligned(data):
        refuse(reason, "whiten the inputs (`whiten`)")
    if network.method == "forecast" and network.depth != 2:
        refuse(f"it is for depth 2, and the depth is {network.depth}")
    if (width := min(network.widths, default=np.inf)) < spectrum.rank:
        reason = f"a hidden layer of {width} is narrower than the rank, {spectrum.rank}"
        refuse(reason, "widen it (`hidden`)")
    if network.start == "aligned" or not network.is_specified:
        return
    if network.depth > 2:
        reason = "beyond depth 2 only the aligned start follows the scalar curve"
        refuse(reason, "give `pi0` in place of `init_scale`")
    if (pi0 := network.pi0 or 0.0) > _SMALL_START * (top := spectrum.asymptotes.max()):
        reason = f"the starting strength, {pi0:.3g}, is not small against the asymptote {top:.3g}"
        refuse(reason, "lower `init_scale`")


def require_schedule(method: str, data: Dataset, depth: int, schedule: Schedule) -> tuple[str, ...]:
    """Refuse a schedule that `method` cannot follow; return cautions about one it barely can."""
    if method != "descent" and schedule.batch_size is not None:
        _refuse(method, BATCHES)
    if method == "riccati":
        variances, count = data.eigenbasis.variances, len(data.input_names)
        if len(variances) < count:
            reason = f"the taught items span only {len(variances):,} of the {count:,} inputs"
            _refuse(method, f"it needs Σx = δI, and {reason}")
        if np.ptp(variances) > _WHITE * (top := variances.max()):
            reason = f"the inputs' variances run from {variances.min():.3g} to {top:.3g}"
            _refuse(method, f"it needs Σx = δI, and {reason}", "whiten the inputs (`whiten`)")
    if method not in ("theory", "forecast"):
        return ()
    origin = data.origin
    if data.contents.inputs is not origin.contents.inputs and (why := _misaligned(data)):
        _refuse(method, why)
    require_stable(origin, depth, schedule.rate)
    step = schedule.rate / rate_limit(origin, depth)
    if method == "forecast" and step >= 0.5:
        limit = rate_limit(origin, depth) / 2
        _refuse(method, f"rate × λ1 is {step:.2g}, not below 0.5", f"a `rate` below {limit:.3g}")
    if step > 0.2:
        return (
            f"The rate is {step:.0%} of the largest stable one. The {method} is at its best up to "
            "10%; real steps this large depart from it.",
        )
    return ()


def _misaligned(data: Dataset) -> str | None:
    if data.spectrum.aligned:
        return None
    return (
        f"the inputs are misaligned with the modes (misalignment {data.spectrum.misalignment:.2g})"
    )


def _refuse(method: str, reason: str, other_cure: str = "") -> None:
    cure = f", or {other_cure}" if other_cure else ""
    raise NotApplicableError(
        f"The method {method!r} does not hold here: {reason}. Use `method='descent'`{cure}."
    )


#: `stable_rate`, remembered for each dataset.
rate_limit = per_dataset(stable_rate)


def require_stable(data: Dataset, depth: int, rate: float) -> None:
    """Raise `DivergenceError` if `rate` is too large for `data`."""
    if rate >= rate_limit(data, depth):
        raise divergence(data, depth, rate)


def divergence(data: Dataset, depth: int, rate: float) -> DivergenceError:
    """The error for training that has diverged, or would."""
    limit = rate_limit(data, depth)
    if rate >= limit:
        return DivergenceError(
            f"Training diverges at rate {rate:g}. The largest stable rate for this data at depth "
            f"{depth} is {limit:.4g}. Use a smaller `rate`, such as "
            f"{round_down(min(default_rate(data, depth), limit / 2), 2):g}, or leave it out."
        )
    return DivergenceError(
        f"Training diverged at rate {rate:g}, although the largest stable rate near the solution "
        f"is {limit:.4g}: the starting weights are too large for it, or the batches too small. "
        "Lower `rate` or `init_scale`."
    )
