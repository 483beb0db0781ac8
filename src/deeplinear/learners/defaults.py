"""Settings worked out from the data, so that any table gives a meaningful run with no flag set."""

import math
from dataclasses import dataclass

import numpy as np

from deeplinear import theory
from deeplinear.arrays import LARGE_MATRIX, Floats, largest_singular_value
from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.dimensions import best_map, best_map_axes
from deeplinear.core.schedule import MOST_EPOCHS, Schedule, whole_epochs
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import InputError, positive_number, whole_number
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.lexicon.lexicons import has_words
from deeplinear.options.parts import Training
from deeplinear.results.parts import Detail
from deeplinear.results.wording import counted

# A column this many times the usual size takes a mode to itself, far above the others.
_OUT_OF_SCALE = 20
_UNEVEN_WEIGHTS = 100


def scale_advice(data: Dataset) -> str:
    """Name the column whose units force a small rate, and the cure; empty if there is none."""
    # A lexicon's columns have no units; they differ only in how many meanings use them.
    if data.known_by != "rows" or has_words(data):
        return ""
    sides = [("column", data.targets, data.output_names)]
    if not data.one_hot:
        sides.append(("input", data.inputs, data.input_names))
    found = []
    for noun, rows, names in sides:
        sizes = np.sqrt(np.einsum("i,ij,ij->j", data.weights, rows, rows))
        if len(others := np.sort(sizes[sizes > 0])[:-1]):
            found.append((sizes.max() / np.median(others), noun, names[int(sizes.argmax())]))
    if not found or max(found)[0] < _OUT_OF_SCALE:
        return ""
    ratio, noun, name = max(found)
    cure = "Use `whiten=True`." if noun == "input" else "Or leave it out with `drop`."
    return (
        f"The {noun} {name!r} is {float(f'{ratio:.2g}'):,.0f} times the size of a typical one, so "
        f"the rate must be small and the other modes come slowly. Rescale it. {cure}"
    )


def training_advice(data: Dataset, schedule: Schedule, learners: int = 1) -> str:
    """What makes `learners` runs of this schedule long, and what would shorten them."""
    if data.sparse and not has_words(data):
        # Measuring the columns would write them out, and the cures are for tables of features.
        return ""
    each = f" for each of {learners:,} learners" * (learners > 1)
    said = [f"It needs {counted(schedule.epochs, 'epoch')}{each}.", scale_advice(data)]
    if not said[1] and data.known_by == "rows":
        taught = data.weights[data.weights > 0]
        if (spread := taught.max() / taught.min()) > _UNEVEN_WEIGHTS:
            said.append(f"The items' weights differ {spread:,.0f}-fold, so rare ones come slowly.")
    if schedule.batch_size is not None:
        said.append("A larger `batch_size` is faster.")
    options = "`epochs` or `generations`" if learners > 1 else "`epochs`"
    return " ".join(filter(None, [*said, f"Fewer {options} would shorten it."]))


# A default bottleneck stops after about five modes.
_FEWEST_KEPT, _MOST_KEPT = 3, 7
# Modes weaker than this share of λ1 would take a hundred times as long, so `learn` leaves them.
_WEAKEST_AWAITED = 0.01
#: The share of its asymptote at which a mode counts as learned.
LEARNED = 0.999
# Misaligned data must be simulated, and more epochs than this are no longer a matter of seconds.
MOST_SIMULATED = 1_000_000


def default_pi0(spectrum: Spectrum, depth: int) -> float:
    """A fixed small share of the leading asymptotes, so that the table's units change nothing.

    Beyond depth 2 the wait grows as a power of a/π0, not its logarithm, so π0 is larger there.
    """
    least = spectrum.asymptotes[awaited_modes(spectrum)][:5].min()
    return printable((1e-6 if depth <= 2 else 1e-3) * least)


def printable(value: float) -> float:
    """A default to six digits. With fewer, the rounding would make results depend on units."""
    return float(f"{value:.6g}")


def default_width(spectrum: Spectrum) -> int:
    """Twice the rank, where the forecast is at its best; less for large ranks, which cost more."""
    return max(16, spectrum.rank, min(2 * spectrum.rank, 300))


def default_tolerance(spectrum: Spectrum, modes: int) -> float:
    """ρ: 1% of the weakest asymptote among the first `modes` entries of the spectrum."""
    return float(0.01 * spectrum.asymptotes[: max(modes, 1)].min())


def stable_rate(data: Dataset, depth: int = 2) -> float:
    """The largest learning rate at which descent can settle on the best linear map.

    It is 2 over the loss's sharpest curvature at the balanced solution. Where one mode has both
    the largest δ and the largest asymptote a, that is 2/(L·δ·a^(2−2/L)). On misaligned data a
    slightly larger rate sometimes finds a flatter, unbalanced solution; such a run is accepted.

    Args:
        data: Any dataset.
        depth: The number of weight matrices.

    Returns:
        The rate η, from which on the steps overshoot.
    """
    powers = 2 * np.arange(whole_number("depth", depth))[:, None] / depth
    spectrum = data.spectrum
    if spectrum.aligned:
        strengths, variances = spectrum.asymptotes, spectrum.input_variances
        gains = np.sum(strengths.max() ** powers[::-1] * strengths**powers, axis=0)
        unlearned = largest_variance(data) * strengths.max() ** powers[-1, 0]
        return float(2 / max(np.max(gains * variances), unlearned))
    variances, (strengths, vectors) = data.eigenbasis.variances, best_map_axes(data)
    gains = np.sum(strengths[0] ** powers[-2::-1] * strengths ** powers[1:], axis=0)
    rows = np.sqrt(gains)[:, None] * vectors * np.sqrt(variances)
    # The curvature is rowsᵀ·rows + diag(diagonal), which is written out only if it is small.
    diagonal, size = variances * strengths[0] ** powers[-1, 0], len(variances)
    if size**2 < LARGE_MATRIX:
        return 2 / float(np.linalg.eigvalsh(rows.T @ rows + np.diag(diagonal))[-1])
    from scipy.sparse.linalg import LinearOperator, eigsh

    times = LinearOperator((size, size), lambda v: rows.T @ (rows @ v) + diagonal * v, dtype=float)
    start = np.random.default_rng(0).standard_normal(size)
    return 2 / float(eigsh(times, 1, v0=start, return_eigenvectors=False)[0])


def default_rate(data: Dataset, depth: int = 2, time: float | None = None) -> float:
    """A tenth of the stable rate.

    On misaligned data the map can grow far beyond the asymptotes λ/δ, so the rate is also kept
    stable for the largest map that training can reach by `time` (by default, that of `learn`).
    """
    spectrum = data.spectrum
    top = spectrum.asymptotes[awaited_modes(spectrum)].max()
    stable = theory.stable_rate(top, largest_variance(data), depth)
    if depth == 1:
        # Any number of a shallow network's steps costs the same, so they may as well be small.
        return printable(0.01 * stable)
    if spectrum.aligned:
        return printable(0.1 * min(stable, stable_rate(data, depth)))
    if time is None:
        time = development_time(spectrum, default_pi0(spectrum, depth), depth)
    return printable(min(0.1 * stable, 0.5 * stable_until(data, depth, time)))


@per_dataset
def stable_until(data: Dataset, depth: int, time: float) -> float:
    """A rate that is stable for as large a map as can grow by `time`.

    A deep map of norm s learns no faster than a shallow one sped up by L·s^(2−2/L). The best map
    itself is no guide: along nearly collinear inputs it is huge, and never reached.
    """
    variances, best = data.eigenbasis.variances, best_map(data)
    strength = data.spectrum.asymptotes[awaited_modes(data.spectrum)].max()
    while True:
        speed = depth * strength ** (2 - 2 / depth)
        reached = largest_singular_value(best * np.expm1(-speed * variances * time))
        if not reached > 1.1 * strength:
            return theory.stable_rate(max(reached, strength), largest_variance(data), depth)
        strength = reached


def round_down(value: float, digits: int) -> float:
    """`value` cut to so many significant digits."""
    exponent = math.floor(math.log10(value)) - digits + 1
    return float(f"{math.floor(value / 10.0**exponent * (1 + 1e-15))}e{exponent}")


def development_time(spectrum: Spectrum, pi0: float, depth: int) -> float:
    """The time by which every mode down to a hundredth of λ1 is learned."""
    awaited = awaited_modes(spectrum)
    values, variances = spectrum.singular_values[awaited], spectrum.input_variances[awaited]
    return float(learning_times(values, variances, pi0, depth).max())


def learning_times(values: Floats, variances: Floats, pi0: float, depth: int) -> Floats:
    """The time by which each mode of these λ and δ is learned."""
    times = theory.time_to_reach(LEARNED * values / variances, values, variances, pi0, depth)
    # A network that starts large has no plateau to wait out, only the final approach.
    settling = 7 / (depth * variances * (values / variances) ** (2 - 2 / depth))
    return np.asarray(np.maximum(times, settling))


def bottleneck_time(spectrum: Spectrum, pi0: float, depth: int) -> tuple[float, int | None]:
    """A time in the widest gap after about five modes, and how many entries are learned by then.

    The count is None where there is no gap to stop in.
    """
    values, variances = spectrum.singular_values, spectrum.input_variances
    halves = theory.half_time(values, variances, pi0, depth)
    # A mode that starts above half its asymptote has no stage of its own.
    halves[halves == 0] = np.inf
    learned = theory.time_to_reach(LEARNED * spectrum.asymptotes, values, variances, pi0, depth)
    before = np.maximum.accumulate(halves)
    after = np.minimum.accumulate(halves[::-1])[::-1]
    cuts = [group.stop for group in spectrum.groups[:-1]]
    cuts = [cut for cut in cuts if after[cut] > 1.001 * before[cut - 1]]
    if not spectrum.aligned:
        # These must be simulated, and weaker modes would take too long.
        cuts = [cut for cut in cuts if cut <= np.count_nonzero(awaited_modes(spectrum))]
    if depth == 1 or not cuts:
        return development_time(spectrum, pi0, depth) * (0.5 if depth == 1 else 1.0), None
    counts = np.cumsum(np.array(spectrum.multiplicities, dtype=float))

    def merit(cut: int) -> tuple[float, float]:
        outside = max(_FEWEST_KEPT - counts[cut - 1], counts[cut - 1] - _MOST_KEPT, 0)
        return -outside, after[cut] / before[cut - 1]

    cut = max(cuts, key=merit)
    early, late = before[cut - 1], min(after[cut], 2 * learned[:cut].max())
    return float(max((early + late) / 2, min(learned[:cut].max(), 0.2 * early + 0.8 * late))), cut


def make_schedule(
    data: Dataset, learner: Learner, asked: Training, *, bottleneck: bool
) -> tuple[Schedule, tuple[str, ...]]:
    """Fill in what the user left open, and say how. A `bottleneck` stops early, in a gap.

    The default rate does not depend on the epochs, so twice the epochs are twice the training.
    """
    epochs, rate, batch_size, said = learner.fill_schedule(
        data, bottleneck, asked.epochs_at(asked.rate), asked.rate, asked.batch_size
    )
    notes: list[str] = list(said)
    if epochs is None or rate is None:
        depth, spectrum = learner.depth, data.spectrum
        pi0 = learner.pi0 or default_pi0(spectrum, depth)
        time, cut = development_time(spectrum, pi0, depth), None
        if bottleneck:
            time, cut = bottleneck_time(spectrum, pi0, depth)
        usual = default_rate(data, depth, time)
        rate = usual if rate is None else rate
        if epochs is None and asked.time is None:
            epochs, chosen = _default_epochs(data, time, cut, rate, usual)
            notes += chosen
    if asked.time is not None:
        # What the learner said of its own default epochs no longer holds.
        epochs, notes = asked.epochs_at(rate), []
    assert epochs is not None
    epochs, records = whole_epochs(epochs), asked.records
    if records is None:
        records = learner.default_records(data, epochs, rate) or default_records(data, epochs, rate)
    return Schedule(epochs, rate, records, batch_size), tuple(notes)


def default_records(data: Dataset, epochs: int, rate: float) -> int | list[int]:
    """In a long run the strong modes rise early and fast, so it is recorded more often then."""
    if not data.has_modes or epochs * rate * data.spectrum.singular_values[0] <= 60:
        return 101
    return list(np.rint(epochs * np.linspace(0, 1, 201) ** 2).astype(int).tolist())


def _default_epochs(
    data: Dataset, time: float, cut: int | None, rate: float, usual_rate: float
) -> tuple[int, list[str]]:
    """The epochs that take the default `time`, and notes on how far they go."""
    spectrum = data.spectrum
    if not spectrum.aligned and time / usual_rate > MOST_SIMULATED:
        epochs = round(MOST_SIMULATED * usual_rate / rate)
        return epochs, [
            f"The default stops at {epochs:,} epochs, although the leading modes may need "
            f"{time / rate:.1e}; `epochs` goes further. {_scale_cure(data)}"
        ]
    if not time / rate <= MOST_EPOCHS:
        raise InputError(
            f"At rate {rate:g}, from this starting strength, learning would take over "
            f"{MOST_EPOCHS:.0e} epochs. Raise `rate` or `pi0`, or give `epochs`."
        )
    epochs, notes = math.ceil(time / rate), list[str]()
    if cut is not None:
        count = sum(spectrum.multiplicities[:cut])
        about = "about " * (not spectrum.aligned)
        notes.append(
            Detail(
                f"The default of {epochs:,} epochs lets one learner learn {about}"
                f"{counted(count, 'dimension')}, and stops in the pause before the next."
            )
        )
    if (cut or 0) <= np.count_nonzero(awaited_modes(spectrum)):
        notes += slow_mode_notes(data)
    return epochs, notes


def slow_mode_notes(data: Dataset) -> list[str]:
    """A caution if the first modes so outweigh the rest that the default waits for few."""
    spectrum = data.spectrum
    awaited = int(np.count_nonzero(awaited_modes(spectrum)))
    if awaited >= min(_FEWEST_KEPT, len(spectrum)) or data.known_by == "spectrum":
        return []
    ratio = spectrum.singular_values[0] / spectrum.singular_values[awaited]
    return [
        f"λ1 is {ratio:.3g} times λ{awaited + 1}, so the default epochs do not wait for mode "
        f"{awaited + 1}. More `epochs` go further. {_scale_cure(data)}"
    ]


def _scale_cure(data: Dataset) -> str:
    options = "`center=True`" if data.one_hot else "`center=True` and `whiten=True`"
    return scale_advice(data) or f"If columns differ in scale, rescale them. Or use {options}."


def awaited_modes(spectrum: Spectrum) -> np.ndarray:
    """Which modes the default epochs of `learn` wait for."""
    return np.asarray(spectrum.singular_values >= _WEAKEST_AWAITED * spectrum.singular_values[0])


def largest_variance(data: Dataset) -> float:
    """The largest eigenvalue of Σx that is known."""
    if data.known_by == "spectrum":
        return float(data.spectrum.input_variances.max())
    return float(data.eigenbasis.variances.max())


# Up to this many epochs there is no wait, and so no reason for larger steps.
_QUICK = 50_000


@dataclass(frozen=True)
class Pace:
    """How long a learner takes.

    Attributes:
        spectrum: Modes that a plain network of this `depth` and `pi0` learns at the same times.
        rate: The default rate.
        time: When the learner has every mode that `learn` waits for.
        largest_rate: A rate that is coarser but still stable, for runs that would be long.
        most_epochs: Where the default stops short, to save a wait.
        cure: What would speed the learner up, if it is slow for a reason of its own.
    """

    spectrum: Spectrum
    depth: int
    pi0: float
    rate: float
    time: float
    largest_rate: float = 0.0
    most_epochs: int = MOST_SIMULATED
    cure: str = ""


class PacedLearner(Learner):
    """A learner with a pace of its own, which its `prepare` works out."""

    _pace: Pace | None = None

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """The default rate suits each module or term, and the epochs wait for the slowest."""
        pace = self._pace or vars(self.prepare(data)[0])["_pace"]
        modes, start = pace.spectrum, (pace.pi0, pace.depth)
        time = bottleneck_time(modes, *start)[0] if bottleneck else pace.time
        usual = max(pace.rate, round_down(min(time / _QUICK, pace.largest_rate or pace.rate), 2))
        rate = usual if rate is None else positive_number("rate", rate)
        if epochs is not None:
            return epochs, rate, batch_size, ()
        needed, most = time / rate, round(pace.most_epochs * usual / rate)
        if needed > most:
            # Stop at the last mode that can be learned in that time; more would add nothing.
            each = learning_times(modes.singular_values, modes.input_variances, *start) / rate
            epochs = math.ceil(float(each[each <= most].max(initial=_QUICK)))
            said = f"The default stops short, at {epochs:,} of the {needed:.1e} epochs needed."
            return epochs, rate, batch_size, (f"{said} {scale_advice(data) or pace.cure}".strip(),)
        epochs = math.ceil(needed)
        # The plain network's note would number the modes in an order that no table shows.
        note = Detail(f"The default of {epochs:,} epochs suits this learner's own pace.")
        return epochs, rate, batch_size, (note,) if bottleneck else tuple(slow_mode_notes(data))
