"""Where the closed form and the forecast hold, and what to say where they do not."""

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import NotApplicableError
from deeplinear.learners.linear.stability import rate_limit, require_stable

BATCHES = "training is in batches"
CHANNEL = "the channel changes the modes"
# Random weights above this share of the top asymptote no longer line up with the modes first.
_SMALL_START = 0.01


def choose_method(data: Dataset, particular: bool, must_simulate: str | None) -> tuple[str, str]:
    """What `auto` takes, and why."""
    if data.known_by == "spectrum" and not must_simulate:
        return "theory", "only the spectrum is known"
    if reason := must_simulate or _misaligned(data):
        return "descent", reason
    if particular:
        return "descent", "a particular network (width, scale or weights) was described"
    return "theory", "the data are aligned and no particular network was described"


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


def require_schedule(method: str, data: Dataset, depth: int, schedule: Schedule) -> tuple[str, ...]:
    """Refuse a schedule that `method` cannot follow; return cautions about one it barely can."""
    if method != "descent" and schedule.batch_size is not None:
        _refuse(method, BATCHES)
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
