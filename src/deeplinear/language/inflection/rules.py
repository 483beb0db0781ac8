"""Rules: the edits that turn stems into their forms."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import Match, SequenceMatcher
from itertools import combinations_with_replacement, pairwise

from rapidfuzz.distance import Prefix

from deeplinear.lexicon.codes import Word, join

#: What is cut, and what is put in its place.
Edit = tuple[Word, Word]

_NO_EDIT: Edit = ((), ())
# A longer stretch between two kept parts is chance likeness, not a change of the stem.
_LONGEST_CHANGE = 2


@dataclass(frozen=True, order=True)
class Rule:
    """What to cut from a stem, and what to add.

    Attributes:
        start: The edit of the stem's start, such as nothing → ge.
        end: The edit of its end, such as en → t.
        changes: Edits within it, such as i → a, from left to right. Each takes the last place
            where it fits.
        doubles: Whether the last kept symbol is said twice, as in stop → stopped.
    """

    start: Edit = _NO_EDIT
    end: Edit = _NO_EDIT
    changes: tuple[Edit, ...] = ()
    doubles: bool = False

    def apply(self, stem: Word) -> Word | None:
        """The form of `stem`, or None if it lacks what the rule cuts."""
        first, stop = len(self.start[0]), len(stem) - len(self.end[0])
        if first > stop or stem[:first] != self.start[0] or stem[stop:] != self.end[0]:
            return None
        kept, changed = stem[first:stop], tuple[str, ...]()
        for old, new in reversed(self.changes):
            place = _last_inner_place(kept, old)
            if place is None:
                return None
            kept, changed = kept[:place], new + kept[place + len(old) :] + changed
        kept += changed
        return self.start[1] + kept + (kept[-1:] if self.doubles else ()) + self.end[1]

    @property
    def size(self) -> int:
        """How many symbols are cut or added."""
        return sum(len(old) + len(new) for old, new in (self.start, *self.changes, self.end))

    def text(self, separator: str | None = None) -> str:
        """The rule for a reader, such as "…y → …ied" or "…i…en → ge…u…en"; ² marks doubling."""
        edits = (self.start, *self.changes, self.end)
        before, after = ([join(edit[side], separator) for edit in edits] for side in (0, 1))
        after[-1] = "²" * self.doubles + after[-1]
        return f"{'…'.join(before)} → {'…'.join(after)}"


def choose_rules(stems: Sequence[Word], forms: Sequence[Word]) -> list[Rule]:
    """Each pair's rule: of the edits that describe it, the one that describes most pairs.

    So sing → sang shares "…i… → …a…" with swim → swam, and stop → stopped shares its rule with
    rub → rubbed, although neither kind of edit is assumed of a language.
    """
    options = [set(_descriptions(stem, form)) for stem, form in zip(stems, forms, strict=True)]
    uses = Counter(rule for rules in options for rule in rules)
    return [min(rules, key=lambda rule: (-uses[rule], rule.size, rule)) for rules in options]


def end_rule(stem: Word, form: Word) -> Rule:
    """The rule that edits only the end."""
    kept = Prefix.similarity(stem, form)
    return Rule(end=(stem[kept:], form[kept:]))


def _descriptions(stem: Word, form: Word) -> Iterator[Rule]:
    for rule in (end_rule(stem, form), *_aligned_rules(stem, form)):
        yield rule
        cut, added = rule.end
        doubling = replace(rule, end=(cut, added[1:]), doubles=True)
        if added and doubling.apply(stem) == form:
            yield doubling


def _aligned_rules(stem: Word, form: Word) -> Iterator[Rule]:
    """A rule for each run of the parts that the two words share, if it holds the longest part."""
    if form[: len(stem)] == stem:
        return
    parts = SequenceMatcher(None, stem, form, autojunk=False).get_matching_blocks()[:-1]
    longest = max((part.size for part in parts), default=0)
    for first, last in combinations_with_replacement(range(len(parts)), 2):
        kept = parts[first : last + 1]
        changes = tuple(_change(stem, form, left, right) for left, right in pairwise(kept))
        brief = all(max(len(old), len(new)) <= _LONGEST_CHANGE for old, new in changes)
        if not brief or max(part.size for part in kept) < longest:
            continue
        head, tail = kept[0], kept[-1]
        rule = Rule(
            start=(stem[: head.a], form[: head.b]),
            end=(stem[tail.a + tail.size :], form[tail.b + tail.size :]),
            changes=changes,
        )
        if rule.apply(stem) == form:
            yield rule


def _change(stem: Word, form: Word, left: Match, right: Match) -> Edit:
    """The edit between two shared parts.

    An insertion takes in the next symbol, which says where it goes: pensar → pienso has e → ie.
    """
    anchor = int(left.a + left.size == right.a)
    return stem[left.a + left.size : right.a + anchor], form[left.b + left.size : right.b + anchor]


def _last_inner_place(word: Word, part: Word) -> int | None:
    """Where `part` last stands in `word` with a symbol on either side."""
    for place in range(len(word) - len(part) - 1, 0, -1):
        if word[place] == part[0] and word[place : place + len(part)] == part:
            return place
    return None
