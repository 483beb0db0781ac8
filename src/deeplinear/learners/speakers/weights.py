"""How much each remembered word counts when a speaker names a meaning.

After training on the words Y, the output for a meaning x is Σ_j H(x, j)·y_j. With inputs X the map
is W = YᵀAX, so H = (the inner products of x with the taught inputs)·Aᵀ. The functions here give A
for many lessons at once, from the inner products XXᵀ and YYᵀ alone.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from deeplinear import kernels
from deeplinear.arrays import Bools, Floats
from deeplinear.learners.speakers.lessons import Lessons

if TYPE_CHECKING:
    from deeplinear.learners.speakers.speaker import Speaker


#: A deep network starts with W1ᵀW1 = W2W2ᵀ = START·I and W = 0, as a wide random one nearly does.
START = 0.01
_FEWEST_STEPS = 32
# Inputs and words have unit mean square, so any step below 1 is stable.
_LONGEST_STEP = 0.75


def shallow_coefficients(inputs: Floats, counts: Floats, time: float) -> Floats:
    """A after gradient flow from zero weights: (1 − exp(−uXXᵀ/P))/XXᵀ, for `counts` P."""
    values, vectors = np.linalg.eigh(inputs)
    values = np.maximum(values, 1e-12)
    learned = -np.expm1(-time * values / counts[:, None]) / values
    return np.asarray((vectors * learned[:, None]) @ vectors.mT)


def deep_coefficients(
    inputs: Floats, words: Floats, counts: Floats, time: float, steps: int | None = None
) -> Floats:
    """A for two layers, by Euler steps along the gradient flow.

    With E = Σyx − WΣx, dW = E·W1ᵀW1 + W2W2ᵀ·E. The error is YᵀeX, and the layers' Gram matrices
    stay START·I + XᵀpX and START·I + YᵀqY, so only matrices of the lesson's size are needed.
    """
    steps = steps or max(_FEWEST_STEPS, math.ceil(time / _LONGEST_STEP))
    shares, identity = (time / steps / counts)[:, None, None], np.eye(inputs.shape[1])
    coefficients, p, q = np.zeros((3, *inputs.shape))
    for _ in range(steps):
        error = shares * (identity - coefficients @ inputs)
        on_inputs, on_words = error @ inputs, words @ error
        dp, dq = coefficients.mT @ on_words, on_inputs @ coefficients.mT
        coefficients = coefficients + 2 * START * error + on_inputs @ p + q @ on_words
        p, q = p + dp + dp.mT, q + dq + dq.mT
    return np.asarray(coefficients)


#: Three equally common kinds of person, whose abilities have mean 0 and variance 1.
ABILITIES = np.sqrt(1.5) * np.array([-1.0, 0.0, 1.0])
#: The parameters on which `relevance`, `taught_shares`, `said_shares` and `gains` depend.
RELEVANCE = ("model", "time", "holistic", "salience", "selectivity")
TAUGHT = (*RELEVANCE, "focus_spread", "trust", "lapse", "focus")
SAID = (*(name for name in TAUGHT if name not in ("time", "focus")), "echo_focus")
GAINS = ("context", "onset", "ahead", "behind")

# Beyond this correlation, a lesson makes nobody surer that words follow meanings.
_MOST_EVIDENCE = 0.6
_LONGEST_RUN, _FARTHEST_SHIFT = 4, 2
GAINS_SHAPE = _LONGEST_RUN + 2, 2 * _FARTHEST_SHIFT + 1


def gains(speaker: "Speaker") -> Floats:
    """The kernels' table of votes, by matching symbols and by shift."""
    runs = speaker.context * np.sqrt(np.arange(_LONGEST_RUN + 1) / _LONGEST_RUN)
    shifts = np.arange(-_FARTHEST_SHIFT, _FARTHEST_SHIFT + 1)
    costs = np.where(shifts > 0, speaker.ahead, -speaker.behind) * shifts
    return np.asarray(np.exp(np.append(runs, speaker.onset)[:, None] - costs))


@dataclass(frozen=True, eq=False)
class Weighing:
    """A speaker's weights for some lessons. `abilities` has the shape (people or 1, kinds)."""

    speaker: "Speaker"
    lessons: Lessons
    abilities: Floats

    def relevance(self) -> tuple[Floats, Floats]:
        """What the speaker's network, or the likeness of meanings, makes of the lessons.

        Returns:
            How far a word bears on a meaning; about 1 for the meaning's own word. For the taught
            words it has the shape (people, meanings, words). For a word said earlier it goes by
            the meaning that it named: (people, meanings, meanings).
        """
        speaker, lessons = self.speaker, self.lessons
        people, size = lessons.exists.shape
        favoured = np.exp(speaker.selectivity * lessons.evidence)
        attention = speaker.attention(lessons.attributes) * favoured
        attention /= attention.sum(axis=1, keepdims=True)
        pairs = lessons.likeness.reshape(people, size**2, -1)
        alike = (pairs @ attention[..., None]).reshape(people, size, size)
        alike = (alike + speaker.holistic * np.eye(size)) / (1 + speaker.holistic)
        if speaker.model == "blind":
            alike = np.zeros_like(alike)
        drawn_on = np.take_along_axis(alike, lessons.taught[:, None], 2) * lessons.known[:, None]
        if speaker.model in ("blind", "exemplar"):
            return drawn_on, alike
        rows = np.arange(people)[:, None], lessons.taught
        inputs, counts = drawn_on[rows] * lessons.known[:, :, None], lessons.known.sum(axis=1)
        if speaker.model == "shallow":
            coefficients = shallow_coefficients(inputs, counts, speaker.time)
        else:
            coefficients = deep_coefficients(inputs, lessons.overlaps, counts, speaker.time)
        drawn_on = drawn_on @ coefficients.mT
        # Training time then sets the shape of H, and `focus` alone how much it matters.
        own = np.einsum("pjj->p", drawn_on[rows]) / counts
        return drawn_on / own[:, None, None], alike

    def word_weights(self, heard: Floats | float) -> tuple[Floats, Floats]:
        """The odds of recalling each word, and its weight in spelling.

        Args:
            heard: For each meaning, 1 for the meanings that were named before it, else 0.

        Returns:
            Two arrays of shape (people, meanings, kinds of person, taught words + meanings).
        """
        of_taught, of_said = self.relevance()
        taught, said = self.taught_shares(of_taught), self.said_shares(of_said, heard)
        recall, repeat, echo = (one[:, None, :, None] for one in self.factors())
        recalling = np.concatenate([recall * taught, repeat * said], 3)
        return recalling, np.concatenate([taught, echo * said], 3)

    def factors(self) -> tuple[Floats, Floats, Floats]:
        """The odds of recalling a taught word, and an answer; and an answer's spelling weight."""
        memory = np.exp(self.speaker.recall_spread * self.abilities)
        echo = self.speaker.echo * np.exp(-self.speaker.echo_spread * self.abilities)
        return self.speaker.recall * memory, self.speaker.repeat * memory, echo

    def taught_shares(self, relevance: Floats) -> Floats:
        """The attention that each taught word gets, given its `relevance`."""
        known = self.lessons.known[:, None]
        return self._shares(self.speaker.focus, relevance, known, known.astype(float))

    def said_shares(self, relevance: Floats, heard: Floats | float) -> Floats:
        """Likewise for the answers that were `heard`. Each counts as much as a taught word."""
        exists, known = self.lessons.exists, self.lessons.known
        # Attention is shared among the other meanings, so a meaning's own word comes on top.
        others = exists[:, None] & ~np.eye(exists.shape[1], dtype=bool)
        scale = (others.sum(axis=2) / known.sum(axis=1, keepdims=True))[..., None] * heard
        return self._shares(self.speaker.echo_focus, relevance, others, scale)

    def _shares(self, focus: float, values: Floats, among: Bools, scale: Floats) -> Floats:
        """`scale` times a softmax over `among`, of which the share `lapse` is spread evenly."""
        speaker, abilities = self.speaker, self.abilities
        evidence = self.lessons.evidence.max(axis=1).clip(0, _MOST_EVIDENCE)[:, None]
        sharpness = focus * np.exp(speaker.focus_spread * abilities + speaker.trust * evidence)
        among, scale = np.broadcast_to(among, values.shape), np.broadcast_to(scale, values.shape)
        shares = kernels.spelling.exponents(values, among, sharpness)
        # NumPy's exponential runs in vector registers, and Numba's does not.
        kernels.spelling.share_out(np.exp(shares, out=shares), among, scale, speaker.lapse)
        return shares

    def endings(self, longest: int) -> Floats:
        """The factor on the odds of ending after 0 to `longest` symbols, for each person."""
        progress = np.arange(1, longest + 2) / (self.lessons.mean_lengths[:, None] + 1)
        burden = 1 + (np.arange(longest + 1) / self.speaker.span) ** 4
        return np.asarray(self.speaker.ending * progress**self.speaker.length * burden)

    def habits(self, longest: int, signs: int) -> "list[kernels.spelling.Habits]":
        """How each person spells words of at most `longest` symbols, out of so many `signs`."""
        votes = gains(self.speaker)
        return [(votes, own, self.speaker.noise, signs) for own in self.endings(longest)]
