"""Spell a word by analogy with remembered words, and give the chance of a spelling.

A word is a row of symbol numbers, padded with 0, which is also the end mark. Every place in every
remembered word votes for the symbol that stands there. Its vote is the word's weight times an entry
of `gains`. The row counts the symbols before that place that match those just said, and the last
row is for two words that agree from their start. The column is how far the place lies ahead of the
present one, with no shift in the middle. Both counts stop at the table's edge.
"""

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.kernels.compile import compiled

_FOR_SYMBOL, _FOR_ANY, _FOR_END = 0, 1, 2
_Three = tuple[float, float, float]
_NOTHING = 0.0, 0.0, 0.0
#: How one person spells: the `gains`, `endings`, `noise` and `signs`.
Habits = tuple[Floats, Floats, float, int]
#: Remembered words, and their lengths.
Written = tuple[Ints, Ints]
# The logarithm of the most by which a meaning's own earlier word outweighs any other's.
_MOST_ON_TOP = 20.0


@compiled
def exponents(values: Floats, among: Bools, sharpness: Floats) -> Floats:
    """How far `values` lie below the largest of those `among` their row, times each `sharpness`.

    The shape (people, meanings, words) becomes (people, meanings, kinds of person, words).
    """
    people, meanings, words = values.shape
    result = np.empty((people, meanings, sharpness.shape[1], words))
    for person, meaning in np.ndindex(people, meanings):
        largest = -np.inf
        for word in range(words):
            if among[person, meaning, word]:
                largest = max(largest, values[person, meaning, word])
        largest = largest if np.isfinite(largest) else 0.0
        for kind in range(sharpness.shape[1]):
            for word in range(words):
                exponent = sharpness[person, kind] * (values[person, meaning, word] - largest)
                # Far beyond these bounds numbers overflow, or become so small that sums are slow.
                result[person, meaning, kind, word] = max(-100.0, min(exponent, _MOST_ON_TOP))
    return result


@compiled
def share_out(shares: Floats, among: Bools, scale: Floats, lapse: float) -> None:
    """Make `shares` sum to 1 over `among`, with `lapse` spread evenly, and then `scale` them."""
    for person, meaning, kind in np.ndindex(shares.shape[:3]):
        total, count = 1e-300, 0
        for word in range(shares.shape[3]):
            total += among[person, meaning, word] * shares[person, meaning, kind, word]
            count += among[person, meaning, word]
        factor, even = (1 - lapse) / total, lapse / max(count, 1)
        for word in range(shares.shape[3]):
            share = factor * shares[person, meaning, kind, word] + even
            shares[person, meaning, kind, word] = share * scale[person, meaning, word]


@compiled
def _gain(said: Ints, position: int, source: Ints, place: int, gains: Floats) -> float:
    """The unweighted vote of a `place` in `source`, at a `position` of `said`."""
    longest, farthest, run = gains.shape[0] - 2, gains.shape[1] // 2, 0
    while run < min(position, place) and said[position - 1 - run] == source[place - 1 - run]:
        run += 1
    row = longest + 1 if run == position == place else min(run, longest)
    return float(gains[row, farthest + max(-farthest, min(place - position, farthest))])


@compiled
def count_votes(words: Ints, lengths: Ints, cases: Ints, gains: Floats) -> Floats:
    """A source's unweighted votes for the symbol that was said, for any, and for the end.

    Each row of `cases` names a word, a position in it, and a source among the same `words`.
    """
    votes = np.zeros((len(cases), 3))
    for case, (word, position, source) in enumerate(cases):
        for place in range(lengths[source] + 1):
            vote = _gain(words[word], position, words[source], place, gains)
            votes[case, _FOR_SYMBOL] += vote * (words[source, place] == words[word, position])
            votes[case, _FOR_ANY] += vote
            votes[case, _FOR_END] = vote
    return votes


@compiled
def sum_votes(votes: Floats, cases: Ints, starts: Ints, weights: Floats) -> Floats:
    """The weighted sums over sources, shape (the three kinds of person, positions, 3).

    Word i has the positions from `starts[i]` up to `starts[i + 1]`, and `weights[i]` has a row for
    each kind of person. For each position, `cases` lists its sources' rows of `votes`, up to a −1.
    """
    sums = np.zeros((3, len(cases), 3))
    for word in range(len(weights)):
        for position in range(starts[word], starts[word + 1]):
            # Sums in tuples stay in registers.
            low, middle, high = _NOTHING, _NOTHING, _NOTHING
            for source in range(cases.shape[1]):
                case = cases[position, source]
                if case < 0:
                    break
                vote = votes[case, 0], votes[case, 1], votes[case, 2]
                low = _plus(low, weights[word, 0, source], vote)
                middle = _plus(middle, weights[word, 1, source], vote)
                high = _plus(high, weights[word, 2, source], vote)
            for part in range(3):
                sums[0, position, part], sums[1, position, part] = low[part], middle[part]
                sums[2, position, part] = high[part]
    return sums


@compiled
def _plus(total: _Three, weight: float, vote: _Three) -> _Three:
    return total[0] + weight * vote[0], total[1] + weight * vote[1], total[2] + weight * vote[2]


@compiled
def log_spelling_chances(
    sums: Floats, starts: Ints, endings: Floats, noise: float, signs: int
) -> Floats:
    """ln P(word) from `sum_votes`, shape (words, kinds of person).

    The share `noise` of each choice is spread evenly over the `signs`. Then the odds of ending at a
    position are multiplied by its entry in `endings`, which has a row for each person.
    """
    logs = np.zeros((len(starts) - 1, len(sums)))
    for word in range(len(logs)):
        factors, size = endings[word * len(endings) // len(logs)], starts[word + 1] - starts[word]
        for kind in range(logs.shape[1] if size else 0):
            chance = 1.0
            for position in range(size):
                at = starts[word] + position
                scale = (1 - noise) / sums[kind, at, _FOR_ANY]
                ending = scale * sums[kind, at, _FOR_END] + noise / signs
                own = scale * sums[kind, at, _FOR_SYMBOL] + noise / signs
                chance *= own / (1 + ending * (factors[position] - 1))
                if chance < 1e-100:
                    logs[word, kind] += np.log(chance)
                    chance = 1.0
            logs[word, kind] += np.log(chance * factors[size - 1])
    return logs


@compiled
def _draw_word(
    word: Ints, known: Written, recalling: Floats, spelling: Floats, habits: Habits, draws: Floats
) -> int:
    """Fill the zeros of `word` with a random word, and return its length.

    `recalling` holds each source's odds of being said whole, against 1 for spelling a word with
    the weights `spelling`. A word ends where it has filled all but the last place of `word`.
    """
    (sources, lengths), (gains, endings, noise, signs) = known, habits
    left = draws[-1] * (1 + recalling[: len(sources)].sum())
    for number in range(len(sources)):
        left -= recalling[number]
        if left < 0:
            word[:] = sources[number]
            return int(lengths[number])
    chances = np.empty(signs)
    for position in range(len(word) - 1):
        chances[:] = 0.0
        for number, source in enumerate(sources):
            for place in range(lengths[number] + 1):
                vote = _gain(word, position, source, place, gains)
                chances[source[place]] += spelling[number] * vote
        scale, total = (1 - noise) / chances.sum(), 0.0
        for sign in range(signs):
            total += (scale * chances[sign] + noise / signs) * (1.0 if sign else endings[position])
            chances[sign] = total
        sign = 0
        while sign < signs - 1 and chances[sign] <= draws[position] * total:
            sign += 1
        if sign == 0:
            return position
        word[position] = sign
    return len(word) - 1


@compiled
def draw_answers(
    known: Written, odds: tuple[Floats, Floats], habits: Habits, draws: Floats, remembered: bool
) -> None:
    """Fill the rows after one person's taught words, one for each row of the two `odds`.

    If the answers are `remembered`, each is a source for those after it.
    """
    (words, lengths), (recalling, spelling) = known, odds
    taught = len(words) - len(spelling)
    for answer in range(len(spelling)):
        row = taught + answer
        sources = words[: row if remembered else taught], lengths
        lengths[row] = _draw_word(
            words[row], sources, recalling[answer], spelling[answer], habits, draws[answer]
        )
