"""What a learner notices of a stem. Nothing here knows any one language or script."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np

from deeplinear.lexicon.codes import Word

_END_LENGTHS, _START_LENGTHS = (1, 2, 3, 4, 5), (1, 2, 3)
# The decomposition costs the cube of this, and rarer symbols give little to go on.
_MOST_SYMBOLS = 500
# A prefix or digraph that is seen less often may be chance.
_FEWEST_USES = 8
# A start is a prefix if in this share of the stems that have it the rest is a stem too.
_PREFIX_SHARE = 0.3


def find_vowels(stems: Iterable[Word]) -> frozenset[str]:
    """The symbols that behave as vowels, found from the stems alone.

    Vowels and consonants tend to alternate. So the eigenvector with the lowest eigenvalue of the
    normalised counts of neighbours has one sign for each, and the vowels are those that occur
    more often each. In a script of syllables or signs the two classes mean little, and the
    learner finds no use for them.
    """
    pairs = [pair for stem in stems for pair in pairwise(stem) if pair[0] != pair[1]]
    if not pairs:
        return frozenset()
    symbols, numbers, uses = np.unique(pairs, return_inverse=True, return_counts=True)
    common = np.argsort(-uses, kind="stable")[:_MOST_SYMBOLS]
    places = np.full(len(symbols), len(common))
    places[common] = np.arange(len(common))
    counts = np.zeros((len(common) + 1,) * 2)
    np.add.at(counts, tuple(places[numbers.reshape(-1, 2)].T), 1)
    counts = (counts + counts.T)[:-1, :-1]
    # Without the added tenth, two rare symbols that only meet each other would decide the split.
    roots = np.sqrt(uses[common] + uses[common].mean() / 10)
    side = np.linalg.eigh(counts / np.outer(roots, roots))[1][:, 0] > 0
    classes = [common[members] for members in (side, ~side) if members.any()]
    vowels = max(classes, key=lambda members: (uses[members].mean(), -members.min()))
    return frozenset(symbols[vowels].tolist())


class Cues:
    """The inputs that a stem shares with others, given the `known` stems of its language.

    They are its ends and starts, the shape of its end in vowels (V) and consonants (C), and its
    last vowels. The shape tells stop → stopped from stoop → stooped, the number of syllables
    tells it from visit → visited, and the vowels serve vowel harmony.
    """

    def __init__(self, known: Iterable[Word]) -> None:
        self._known = set(known)
        self._vowels = find_vowels(sorted(self._known))
        # A digraph is a pair, such as qu, whose first symbol hardly occurs without the second.
        alone = Counter(symbol for stem in self._known for symbol in stem)
        pairs = Counter(pair for stem in self._known for pair in pairwise(stem))
        self._digraphs = {p for p in pairs if pairs[p] >= max(_FEWEST_USES, 0.95 * alone[p[0]])}
        before_stems = Counter(start for stem in self._known for start in self._prefixes_of(stem))
        starts = Counter(stem[:length] for stem in self._known for length in range(2, len(stem)))
        self._prefixes = {
            start
            for start, uses in before_stems.items()
            if uses >= max(_FEWEST_USES, _PREFIX_SHARE * starts[start])
        }

    def of(self, stem: Word) -> Iterator[str]:
        """The names of the inputs of `stem`."""
        shape = "".join(
            "V" if symbol in self._vowels and (before, symbol) not in self._digraphs else "C"
            for before, symbol in pairwise(("", *stem))
        )
        # Refit is inflected as fit is, so its prefix is no syllable.
        prefix = max(
            (len(one) for one in self._prefixes_of(stem) if one in self._prefixes), default=0
        )
        syllables = min(sum(kind == "V" for kind, _ in groupby(shape[prefix:])), 2)
        ends, shapes = ("#",) * max(_END_LENGTHS) + stem, "###" + shape
        vowels = ["#", "#", *(symbol for symbol in stem if symbol in self._vowels)]
        yield "constant"
        for length in _END_LENGTHS:
            yield "end " + " ".join(ends[-length:])
        for length in _START_LENGTHS:
            yield "start " + " ".join((*stem, "#", "#")[:length])
        yield f"shape {shapes[-3:]}"
        yield f"shape {shapes[-2]} {stem[-1]}"
        yield f"shape {shapes[-3:-1]} {stem[-1]}"
        yield f"{syllables} syllables, {shapes[-3:]}"
        yield f"{syllables} syllables, {shapes[-3:-1]} {stem[-1]}"
        yield f"{syllables} syllables, {shapes[-3]} {ends[-2]} {stem[-1]}"
        yield f"start {' '.join(stem[:2])}, shape {shapes[-3:]}"
        yield f"last vowel {vowels[-1]}, end {shape[-1]}"
        yield f"last vowel but one {vowels[-2]}"

    def _prefixes_of(self, stem: Word) -> Iterator[Word]:
        """The starts of `stem`, of two symbols or more, that leave a known stem of three."""
        return (stem[:cut] for cut in range(2, len(stem) - 2) if stem[cut:] in self._known)
