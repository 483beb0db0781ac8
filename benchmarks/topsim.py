"""`topsim` on 1,000 meanings beside a plain loop over the pairs, as EGG has it.

Usage: python benchmarks/topsim.py [SCALE]. At a SCALE above 1 there are that many times the
meanings, and the loop is left out.
"""

import itertools
import sys
import time
import timeit

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.stats import spearmanr

import deeplinear as dl


def plain_topsim(meanings, words):
    """A loop over the pairs, with RapidFuzz's edit distance and SciPy's Spearman."""
    apart, edits = [], []
    for (m, v), (n, w) in itertools.combinations(zip(meanings, words, strict=True), 2):
        apart.append(sum(a != b for a, b in zip(m, n, strict=True)))
        edits.append(Levenshtein.distance(v, w) / ((len(v) + len(w)) / 2))
    return spearmanr(apart, edits).statistic


def seconds(job):
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=3))


if __name__ == "__main__":
    scale = int(sys.argv[1]) if sys.argv[1:] else 1
    lexicon = dl.lexicon.random_language((10 * scale, 10, 10), syllables=20)
    ours = seconds(lambda: dl.language.topsim(lexicon))
    said = f"topsim on {len(lexicon):,} meanings: CPU {ours:.4f} s"
    if scale == 1:
        pairs = lexicon.meanings.rows, lexicon.words
        assert np.isclose(dl.language.topsim(lexicon), plain_topsim(*pairs), rtol=0, atol=1e-12)
        loop = seconds(lambda: plain_topsim(*pairs))
        said += f"; a loop {loop:.2f} s; {loop / ours:.0f} times"
    print(said)
