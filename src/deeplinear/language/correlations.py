"""Correlations between the distances of meanings and of words, and how they vary by chance."""

import math

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.machine import require_memory
from deeplinear.core.progress import progress
from deeplinear.errors import InputError, whole_number
from deeplinear.language.pairs import Moments, Pairs, Spread, Tally

# Permuted distances held at a time.
_BLOCK = 2**18
# Each one's correlation is held.
_MOST_PERMUTATIONS = 10**8


def checked_permutations(permutations: int | None) -> int | None:
    """`permutations`, or an error if it is no count, or past the limit."""
    if permutations is None:
        return None
    count = whole_number("permutations", permutations, minimum=0)
    if count > _MOST_PERMUTATIONS:
        raise InputError(
            f"{count:,} permutations would take too long; the limit is {_MOST_PERMUTATIONS:,}. "
            "Lower `permutations`, or leave it out: z is then exact, and takes none."
        )
    return count


def spearman(tally: Tally) -> float:
    """Spearman's ρ, with average ranks for ties."""
    meanings, forms, counts = tally
    across, down = _centred_ranks(meanings, counts), _centred_ranks(forms, counts)
    spread = math.sqrt((counts @ across**2) * (counts @ down**2))
    return float(np.clip(counts @ (across * down) / spread, -1, 1))


def pearson(moments: Moments) -> float:
    """Pearson's r."""
    r = moments.products / math.sqrt(moments.meanings.squares * moments.forms.squares)
    return max(-1.0, min(r, 1.0))


def permutation_spread(moments: Moments, size: int) -> float:
    """r's standard deviation over all permutations of `size` words; its mean is 0 (Mantel 1967).

    The variance has a term for each way in which two pairs can overlap: in both meanings, in one,
    or in neither.
    """

    def overlaps(spread: Spread) -> tuple[float, float, float]:
        rows = spread.row_squares / spread.squares
        return 1.0, rows - 1, 2 - 4 * rows

    terms = zip((2, 4, 1), overlaps(moments.meanings), overlaps(moments.forms), strict=True)
    variance = sum(
        ways * of_meanings * of_forms / math.perm(size, involved)
        for involved, (ways, of_meanings, of_forms) in enumerate(terms, 2)
        if involved <= size
    )
    return math.sqrt(variance) if variance * size**2 > 1e-9 else 0.0


def permuted(pairs: Pairs, count: int, rng: np.random.Generator) -> Floats:
    """The correlations under `count` random assignments of the words."""
    size = len(pairs)
    require_memory(5 * size**2, f"Permuting {size:,} words", "Leave out `permutations`.")
    distances, forms = pairs.block(0, size)
    rows, columns = np.triu_indices(size, 1)
    forms = forms[rows, columns]
    # A permutation changes neither mean nor spread, so each correlation is one dot product.
    forms = (forms - forms.mean()) / (forms.std() * distances[rows, columns].std() * len(forms))
    parts, step = [], max(1, _BLOCK // len(forms))
    with progress("Permuting", count, "Use fewer `permutations`.") as advance:
        for done in range(0, count, step):
            orders = rng.permuted(np.tile(np.arange(size), (min(step, count - done), 1)), axis=1)
            parts.append(distances.take((orders * size)[:, rows] + orders[:, columns]) @ forms)
            advance(len(orders))
    return np.concatenate(parts)


def _centred_ranks(values: Floats, counts: Ints) -> Floats:
    """Average ranks, less their mean, of values that occur `counts` times each."""
    places = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(places, counts)
    return np.asarray((np.cumsum(tied) - tied / 2 - tied.sum() / 2)[places])
