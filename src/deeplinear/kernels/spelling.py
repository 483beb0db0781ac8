"""Spell a word by analogy with remembered words, and give the chance of a spelling.

A word is a row of symbol numbers, padded with 0, which is also the end mark. Every place in every
remembered word votes for the symbol that stands there. Its vote is the word's weight times an entry
of `gains`. The row counts the symbols before that place that match those just said, and the last
row is for two words that agree from their start. The column is how far the place lies ahead of the
present one, with no shift in the middle. Both counts stop at the table's edge.
"""

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels.compile import compiled

_FOR_SYMBOL, _FOR_ANY, _FOR_END = 0, 1, 2


@compiled
def _next_gains(
    votes: Floats,
    runs: Ints,
    sources: Ints,
    lengths: Ints,
    said: Ints,
    position: int,
    gains: Floats,
) -> None:
    """Move `runs` on to `position` of `said`, and put each place's unweighted vote in `votes`."""
    longest, farthest = gains.shape[0] - 2, gains.shape[1] // 2
    last = said[position - 1] if position else -1
    for number in range(len(sources)):
        for place in range(lengths[number], -1, -1):
            if place == 0:
                run = (longest + 1) * (position == 0)
            else:
                matches = sources[number, place - 1] == last
                run = runs[number, place - 1]
                run = (run + (run < longest)) * matches
            runs[number, place] = run
            shift = max(-farthest, min(place - position, farthest))
            votes[number, place] = gains[run, farthest + shift]


@compiled
def count_votes(word: Ints, length: int, sources: Ints, lengths: Ints, gains: Floats) -> Floats:
    """Each source's unweighted votes, shape (length + 1, 3, sources).

    At each position of `word`, the end included, they are for its symbol, for any, and for the end.
    """
    votes = np.zeros((length + 1, 3, len(sources)))
    places, runs = np.empty(sources.shape), np.zeros(sources.shape, np.int64)
    for position in range(length + 1):
        _next_gains(places, runs, sources, lengths, word, position, gains)
        for number in range(len(sources)):
            own = every = vote = 0.0
            for place in range(lengths[number] + 1):
                vote = places[number, place]
                own += vote * (sources[number, place] == word[position])
                every += vote
            votes[position, _FOR_SYMBOL, number] = own
            votes[position, _FOR_ANY, number] = every
            votes[position, _FOR_END, number] = vote
    return votes


@compiled
def log_spelling_chances(
    votes: Floats, weights: Floats, endings: Floats, noise: float, signs: int
) -> Floats:
    """ln P(the word of these `votes`) for each row of `weights`, which has a column a source.

    The share `noise` of each choice is spread evenly over the `signs`. Then the odds of ending at a
    position are multiplied by its entry in `endings`.
    """
    logs = np.zeros(len(weights))
    for row in range(len(weights)):
        chance = 1.0
        for position in range(len(votes)):
            own = every = end = 0.0
            for number in range(votes.shape[2]):
                weight = weights[row, number]
                own += weight * votes[position, _FOR_SYMBOL, number]
                every += weight * votes[position, _FOR_ANY, number]
                end += weight * votes[position, _FOR_END, number]
            ending = (1 - noise) * end / every + noise / signs
            chance *= (1 - noise) * own / every + noise / signs
            chance /= 1 + ending * (endings[position] - 1)
            if chance < 1e-100:
                logs[row] += np.log(chance)
                chance = 1.0
        logs[row] += np.log(chance * endings[len(votes) - 1])
    return logs


@compiled
def count_all_votes(words: Ints, lengths: Ints, taught: int, gains: Floats) -> Floats:
    """`count_votes` for every answer of every person, one after another.

    Each person's `words` are `taught` words and then the answers, and an answer's sources are the
    words before it. A length of −1 marks an empty row.
    """
    people, rows = lengths.shape
    votes = np.zeros(((lengths[:, taught:] + 1).sum(), 3, rows))
    start = 0
    for person in range(people):
        said, sizes = words[person], lengths[person]
        for row in range(taught, rows):
            stop = start + sizes[row] + 1
            votes[start:stop, :, :row] = count_votes(
                said[row], sizes[row], said[:row], sizes, gains
            )
            start = stop
    return votes


@compiled
def all_log_spelling_chances(
    votes: Floats, lengths: Ints, weights: Floats, endings: Floats, noise: float, signs: int
) -> Floats:
    """`log_spelling_chances` of `count_all_votes`, shape (people, answers, kinds of person)."""
    people, answers, kinds, rows = weights.shape
    taught, start = rows - answers, 0
    logs = np.zeros((people, answers, kinds))
    for person in range(people):
        for answer in range(answers):
            stop = start + lengths[person, taught + answer] + 1
            if stop > start:
                logs[person, answer] = log_spelling_chances(
                    votes[start:stop, :, : taught + answer],
                    weights[person, answer],
                    endings[person],
                    noise,
                    signs,
                )
            start = stop
    return logs


@compiled
def draw_word(
    word: Ints,
    sources: Ints,
    lengths: Ints,
    recalling: Floats,
    spelling: Floats,
    gains: Floats,
    endings: Floats,
    noise: float,
    signs: int,
    uniforms: Floats,
) -> int:
    """Fill the zeros of `word` with a random word, and return its length.

    `recalling` holds each source's odds of being said whole, against 1 for spelling a word with
    the weights `spelling`. A word ends where it has filled all but the last place of `word`.
    """
    left = uniforms[-1] * (1 + recalling[: len(sources)].sum())
    for number in range(len(sources)):
        left -= recalling[number]
        if left < 0:
            word[:] = sources[number]
            return int(lengths[number])
    chances = np.empty(signs)
    places, runs = np.empty(sources.shape), np.zeros(sources.shape, np.int64)
    for position in range(len(word) - 1):
        _next_gains(places, runs, sources, lengths, word, position, gains)
        chances[:] = 0.0
        for number in range(len(sources)):
            for place in range(lengths[number] + 1):
                chances[sources[number, place]] += spelling[number] * places[number, place]
        scale, total = (1 - noise) / chances.sum(), 0.0
        for sign in range(signs):
            total += (scale * chances[sign] + noise / signs) * (1.0 if sign else endings[position])
            chances[sign] = total
        sign = 0
        while sign < signs - 1 and chances[sign] <= uniforms[position] * total:
            sign += 1
        if sign == 0:
            return position
        word[position] = sign
    return len(word) - 1


@compiled
def draw_answers(
    words: Ints,
    lengths: Ints,
    recalling: Floats,
    spelling: Floats,
    gains: Floats,
    endings: Floats,
    noise: float,
    signs: int,
    uniforms: Floats,
    remembered: bool,
) -> None:
    """Fill the rows after one person's taught words, one for each row of the weights.

    If the answers are `remembered`, each is a source for those after it.
    """
    taught = len(words) - len(spelling)
    for answer in range(len(spelling)):
        row = taught + answer
        sources = words[: row if remembered else taught]
        lengths[row] = draw_word(
            words[row], sources, lengths, recalling[answer], spelling[answer], gains, endings,
            noise, signs, uniforms[answer],
        )  # fmt: skip
