"""Iterated learning by Bayesian agents (Griffiths and Kalish; Kirby, Dowman and Griffiths)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, islice

import numpy as np
from scipy.special import gammaln, xlogy

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.errors import (
    NotApplicableError,
    TooLargeError,
    invalid,
    one_of,
    positive_number,
    share,
    whole_number,
)
from deeplinear.machine import require_memory
from deeplinear.progress import progress

LEARNERS = ("sampler", "maximiser")
# Posteriors whose logarithms are this close are tied.
_TIE = 1e-9
# Numbers in one block of lessons × languages.
_BLOCK = 2**20
# Beyond this many operations the exact chain takes minutes.
_MOST_WORK = 2e12
_FEWER = "Use fewer meanings, signals or utterances"


@dataclass(frozen=True)
class BayesianChain:
    """A chain of Bayesian learners, the classic point of comparison for chains of networks.

    A language gives each meaning one signal. Its prior is Dirichlet-multinomial in the signals'
    counts n_s: Γ(kα)/Γ(kα + m) · Π_s Γ(α + n_s)/Γ(α). A learner hears utterances of its parent's
    language for uniformly drawn meanings, and picks a language by its posterior.

    Generations count from 0. `start` is the language that generation 0 hears: a signal's number
    for each meaning, by default as many different ones as there can be.

    Args:
        meanings: m.
        signals: k.
        concentration: α. The smaller it is, the more the prior favours few signals.
        error: e, the chance that an utterance is one of the other signals.
        utterances: b, the bottleneck.
        learner: "sampler" draws from the posterior; "maximiser" takes its peak, sharing ties.
    """

    meanings: int = 4
    signals: int = 4
    concentration: float = 1.0
    error: float = 0.05
    utterances: int = 3
    learner: str = "sampler"

    def __post_init__(self) -> None:
        checked = {
            "meanings": whole_number("meanings", self.meanings),
            "signals": whole_number("signals", self.signals, minimum=2),
            "concentration": positive_number("concentration", self.concentration),
            "error": share("error", self.error),
            "utterances": whole_number("utterances", self.utterances, minimum=0),
            "learner": one_of("learner", str(self.learner).replace("izer", "iser"), LEARNERS),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @cached_property
    def languages(self) -> Ints:
        """Every language's signals, shape (signals^meanings, meanings), in counting order."""
        count = math.exp(min(self.meanings * math.log(self.signals), 200))
        numbers = 2 * count * self.meanings * (self.signals + 1)
        require_memory(numbers, f"Listing {count:.3g} languages", "Use fewer meanings or signals.")
        digits = np.indices([self.signals] * self.meanings).reshape(self.meanings, -1)
        return frozen(np.ascontiguousarray(digits.T))

    @cached_property
    def prior(self) -> Floats:
        """Each language's prior probability."""
        return frozen(np.exp(self._log_prior))

    @cached_property
    def expressivity(self) -> Ints:
        """How many distinct signals each language uses."""
        counts: Ints = np.count_nonzero(self._usage.sum(axis=1), axis=1)
        return frozen(counts)

    @cached_property
    def transition_matrix(self) -> Floats:
        """The chance that a parent's language (row) gives a child each language (column)."""
        count, pairs, heard = len(self.languages), self.meanings * self.signals, self.utterances
        # The order of the utterances tells nothing, so a lesson is a count of each pair.
        total = math.comb(pairs + heard - 1, heard)
        if total * count * (count + 500 + 10 * heard) > _MOST_WORK:
            raise TooLargeError(
                f"The exact chain of {count:,} languages and {heard:,} utterances has too many "
                f"possible lessons to sum over. {_FEWER}, or use sample()."
            )
        require_memory(6 * count**2, "The transition matrix", f"{_FEWER}, or use sample().")
        matrix = np.zeros((count, count))
        lessons = combinations_with_replacement(range(pairs), heard)
        with progress("Summing over lessons", total) as advance:
            while block := list(islice(lessons, max(1, _BLOCK // max(count, heard)))):
                counts = self._counted(np.array(block, dtype=np.int64))
                orders = gammaln(heard + 1) - gammaln(counts + 1).sum(axis=1, keepdims=True)
                likelihoods = self._log_likelihoods(counts)
                chances = np.exp(likelihoods + orders - heard * math.log(self.meanings))
                possible = np.isfinite(likelihoods).any(axis=1)
                matrix += chances[possible].T @ self._choices(likelihoods[possible])
                advance(len(block))
        return frozen(matrix)

    @cached_property
    def stationary(self) -> Floats:
        """The distribution over languages that the chain tends to. A sampler's is the prior."""
        if self.second_eigenvalue > 1 - 1e-10:
            raise NotApplicableError(
                "This chain never forgets its start, so it tends to no one distribution. Raise "
                "error or lower utterances, or follow it from a start with distributions()."
            )
        count = len(self.languages)
        solution = np.linalg.solve(np.eye(count) - self.transition_matrix.T + 1, np.ones(count))
        return frozen(np.asarray(np.maximum(solution, 0.0), dtype=np.float64))

    @cached_property
    def second_eigenvalue(self) -> float:
        """The modulus of the transition matrix's second eigenvalue: how much of its start the
        chain remembers after each generation."""
        return float(np.sort(np.abs(np.linalg.eigvals(self.transition_matrix)))[-2])

    def distributions(self, generations: int, start: Sequence[int] | None = None) -> Floats:
        """Each generation's exact distribution, shape (generations, languages)."""
        generations = whole_number("generations", generations)
        require_memory(
            2 * generations * len(self.languages), "This chain", "Use fewer generations."
        )
        rows = [self.transition_matrix[self._index(start)]]
        while len(rows) < generations:
            rows.append(rows[-1] @ self.transition_matrix)
        return np.array(rows)

    def sample(
        self,
        generations: int,
        start: Sequence[int] | None = None,
        *,
        chains: int = 1,
        seed: int = 0,
    ) -> Ints:
        """Run independent chains of single learners. It needs no transition matrix.

        Returns:
            Each learner's language as a row number of `languages`, shape (chains, generations).
        """
        shape = whole_number("chains", chains), whole_number("generations", generations)
        require_memory(
            math.prod(shape), "Sampling these chains", "Use fewer chains or generations."
        )
        rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
        size = max(1, _BLOCK // max(len(self.languages), self.utterances))
        first, history = self._index(start), np.empty(shape, dtype=np.int64)
        with progress("Sampling", history.size) as advance:
            for block in np.split(history, range(size, len(history), size)):
                parents = np.full(len(block), first)
                for generation in range(shape[1]):
                    block[:, generation] = parents = self._children(parents, rng)
                    advance(len(block))
        return history

    def _children(self, parents: Ints, rng: np.random.Generator) -> Ints:
        shape = len(parents), self.utterances
        meanings = rng.integers(self.meanings, size=shape)
        slips = (rng.random(shape) < self.error) * rng.integers(1, self.signals, size=shape)
        signals = (self.languages[parents[:, None], meanings] + slips) % self.signals
        counts = self._counted(meanings * self.signals + signals)
        totals = np.cumsum(self._choices(self._log_likelihoods(counts)), axis=1)
        return np.asarray((totals > rng.random((len(parents), 1)) * totals[:, -1:]).argmax(axis=1))

    def _counted(self, lessons: Ints) -> Floats:
        """How often each lesson holds each pair of meaning and signal."""
        counts = np.zeros((len(lessons), self.meanings * self.signals))
        np.add.at(counts, (np.arange(len(lessons))[:, None], lessons), 1.0)
        return counts

    def _log_likelihoods(self, counts: Floats) -> Floats:
        """Of each lesson's signals given its meanings, shape (lessons, languages)."""
        agreeing = counts @ self._usage.reshape(len(self.languages), -1).T
        right = np.arange(self.utterances + 1)
        table = xlogy(right, 1 - self.error) + xlogy(right[::-1], self.error / (self.signals - 1))
        return np.asarray(table[agreeing.astype(np.int64)])

    def _choices(self, log_likelihoods: Floats) -> Floats:
        """The chance that a learner takes each language from each lesson."""
        scores = log_likelihoods + self._log_prior
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(scores) if self.learner == "sampler" else (scores > -_TIE).astype(float)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    @cached_property
    def _usage(self) -> Floats:
        """Whether each language gives each meaning each signal."""
        return np.asarray(self.languages[..., None] == np.arange(self.signals), dtype=float)

    @cached_property
    def _log_prior(self) -> Floats:
        # Γ(α + n)/Γ(α) as a product keeps its digits at any α.
        steps = np.arange(self.meanings)
        rising = np.concatenate([[0.0], np.cumsum(np.log(self.concentration + steps))])
        total = np.log(self.signals * self.concentration + steps).sum()
        return np.asarray(rising[self._usage.sum(axis=1).astype(np.int64)].sum(axis=1) - total)

    def _index(self, start: Sequence[int] | None) -> int:
        signals = np.arange(self.meanings) % self.signals if start is None else np.asarray(start)
        if signals.shape != (self.meanings,) or not np.isin(signals, range(self.signals)).all():
            allowed = f"{self.meanings} signals, each a number from 0 to {self.signals - 1}"
            raise invalid("start", allowed, start)
        return int(np.ravel_multi_index(tuple(signals.astype(int)), [self.signals] * self.meanings))
