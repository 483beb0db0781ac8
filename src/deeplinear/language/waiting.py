"""How long measuring lexicons will take, and why."""

from collections.abc import Collection, Sequence

from deeplinear.language.correlations import permutation_seconds
from deeplinear.language.measures import MOST_PERMUTED, USUAL_PERMUTATIONS
from deeplinear.language.pairs import MANY_MEANINGS, pair_seconds
from deeplinear.lexicon.lexicons import Lexicon

_PAIRWISE = ("structure", "raw_structure", "mantel_z", "mantel_p", "topsim", "padded_topsim")
# Measured: the seconds of any one measure, apart from its pairs, for a lexicon and for a word.
_PER_LEXICON, _PER_WORD = 4e-4, 3e-6


def measuring_time(
    lexicons: Sequence[Lexicon], names: Collection[str], permutations: int | None
) -> tuple[float, str]:
    """About how many seconds the measures `names` take, and advice on the longest part."""
    sizes = [len(lexicon.spoken) for lexicon in lexicons]
    pairwise = [name for name in _PAIRWISE if name in names]
    permuting = sum(
        permutation_seconds(size, _permutations(size, names, permutations)) for size in sizes
    )
    others = len(names) * sum(_PER_LEXICON + _PER_WORD * size for size in sizes)
    others += sum(map(pair_seconds, lexicons)) if pairwise else 0.0
    if permuting > others:
        count = permutations or USUAL_PERMUTATIONS
        advice = f"Each Mantel test takes {count:,} permutations. Use fewer `permutations`."
    elif pairwise and max(sizes, default=0) > MANY_MEANINGS:
        advice = (
            f"All pairs of {max(sizes):,} meanings are compared for {', '.join(pairwise)}. "
            "Choose `measures` without those. Or take fewer meanings with `where`."
        )
    else:
        advice = f"There are {len(sizes):,} lexicons. Choose fewer `measures`."
    return permuting + others, advice


def _permutations(size: int, names: Collection[str], given: int | None) -> int:
    """How many the Mantel test of `size` words draws."""
    if given is None:
        return USUAL_PERMUTATIONS if "mantel_p" in names and size <= MOST_PERMUTED else 0
    return given if "mantel_p" in names or "mantel_z" in names else 0
