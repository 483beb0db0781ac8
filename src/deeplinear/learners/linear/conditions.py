"""Where each method holds and which rates settle, and what to say where they do not."""

from collections.abc import Sequence

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import DivergenceError, NotApplicableError
from deeplinear.learners.defaults import awaited_modes, default_rate, round_down, stable_rate
from deeplinear.theory.riccati import BALANCED, measured_imbalance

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


def require_closed_form(
    method: str,
    data: Dataset,
    depth: int,
    widths: tuple[int, ...],
    pi0: float,
    aligned_start: bool,
    must_simulate: str | None,
) -> None:
    """Raise `NotApplicableError` unless `method`, "theory" or "forecast", holds for the network."""
    spectrum = data.spectrum
    if must_simulate:
        _refuse(method, must_simulate)
    if reason := _misaligned(data):
        _refuse(method, reason, "whiten the inputs (`whiten`)")
    if method == "forecast" and depth != 2:
        _refuse(method, f"it is for depth 2, and the depth is {depth}")
    if widths and min(widths) < spectrum.rank:
        _refuse(
            method,
            f"a hidden layer of {min(widths)} is narrower than the rank, {spectrum.rank}",
            "widen it (`hidden`)",
        )
    if aligned_start:
        return
    if depth > 2:
        reason = "beyond depth 2 only the aligned start follows the scalar curve"
        _refuse(method, reason, "give `pi0` in place of `init_scale`")
    if pi0 > _SMALL_START * (top := spectrum.asymptotes.max()):
        reason = f"the starting strength, {pi0:.3g}, is not small against the asymptote {top:.3g}"
        _refuse(method, reason, "lower `init_scale`")


def require_imbalanced_form(method: str, data: Dataset, imbalance: float, spanning: bool) -> None:
    """The further conditions of "theory" and "forecast" for imbalanced layers.

    `spanning` says whether the larger layer reaches every mode from the start.
    """
    if method == "theory" and not spanning:
        reason = "a random imbalanced layer of this width does not span the modes"
        _refuse(method, reason, "`start='aligned'`")
    # The forecast starts every mode about |b|/4 too high, which tells most on the weakest.
    ends = data.spectrum.asymptotes[awaited_modes(data.spectrum)]
    if method == "forecast" and abs(imbalance) / 4 > _SMALL_START * (least := ends.min()):
        reason = f"the imbalance, {imbalance:.3g}, is not small against the asymptote {least:.3g}"
        _refuse(method, reason, "`method='riccati'`")


def require_balance(depth: int, balanced: bool, given: Sequence[Floats] | None) -> None:
    """Refuse "riccati" unless two layers start balanced: as drawn, or else as `given`."""
    if depth != 2:
        _refuse("riccati", f"it is for depth 2, and the depth is {depth}")
    if given is None and not balanced:
        _refuse("riccati", "Gaussian weights are not balanced", "balance them with `imbalance=0`")
    if given is not None and not (residual := measured_imbalance(given)[1]) <= BALANCED:
        _refuse(
            "riccati",
            "the starting weights are not balanced (W2ᵀW2 − W1W1ᵀ differs from a multiple of I "
            f"by {residual:.2g} of their squared size)",
        )


def require_white(data: Dataset) -> None:
    """Refuse "riccati" unless Σx = δI on the whole input space."""
    variances, count = data.eigenbasis.variances, len(data.input_names)
    if len(variances) < count:
        reason = f"the taught items span only {len(variances):,} of the {count:,} inputs"
        _refuse("riccati", f"it needs Σx = δI, and {reason}")
    if np.ptp(variances) > _WHITE * variances.max():
        reason = f"the inputs' variances run from {variances.min():.3g} to {variances.max():.3g}"
        _refuse("riccati", f"it needs Σx = δI, and {reason}", "whiten the inputs (`whiten`)")


def require_schedule(method: str, data: Dataset, depth: int, schedule: Schedule) -> tuple[str, ...]:
    """Refuse a schedule that `method` cannot follow; return cautions about one it barely can."""
    if method != "descent" and schedule.batch_size is not None:
        _refuse(method, BATCHES)
    if method == "riccati":
        require_white(data)
    if method not in ("theory", "forecast"):
        return ()
    origin = data.origin
    if data.contents.inputs is not origin.contents.inputs and (reason := _misaligned(data)):
        _refuse(method, reason)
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


def narrow_note(width: int, rank: int) -> str:
    """The note for a hidden layer narrower than the rank."""
    return (
        f"A hidden layer of {width} is narrower than the rank, {rank}. The network first learns "
        f"the {width} modes of largest λ, and ends with the {width} of largest λ²/δ."
    )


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
