"""Which forms a learner would give for a stem that it never met."""

from collections import Counter

import numpy as np

from deeplinear.arrays import Bools, Ints
from deeplinear.chains.generations import learn
from deeplinear.language.inflection.coding import RuleCoding
from deeplinear.learners.protocol import Learner
from deeplinear.learners.sparse import Ridge
from deeplinear.lexicon.paradigms import largest_entries, open_outputs
from deeplinear.parallel import run_many

FOLDS = 20
# A cell's main rules are its commonest, as far as they are needed for this share of regular forms.
_MAIN_SHARE = 0.95


def held_out_choices(
    coding: RuleCoding, learner: Learner | None = None, folds: int = FOLDS
) -> Ints:
    """Each item's choice by a learner that met once each form of the stems in all other folds.

    A rule that none of those forms has cannot be chosen. The folds depend only on the stems.
    """
    data, stems = coding.data, sorted(set(coding.words.stems))
    order = np.random.default_rng(0).permutation(len(stems)) % folds
    fold_of = dict(zip(stems, order.tolist(), strict=True))
    item_folds = np.full(len(coding.items), -1)
    item_folds[coding.item_of] = [fold_of[stem] for stem in coding.words.stems]

    def without(fold: int) -> Ints:
        is_taught = (item_folds >= 0) & (item_folds != fold)
        run = learn(data.with_weights(is_taught), learner or Ridge(), records=1)
        outputs = open_outputs(run.as_dataset())
        met = np.isin(coding.outputs, coding.outputs[coding.own_choice[is_taught[coding.item_of]]])
        best = largest_entries(outputs.indptr, np.where(met, outputs.data, -np.inf))
        return np.where((item_folds == fold) & met[best], best, -1)

    used = range(min(folds, len(stems)) if stems[1:] else 0)
    found = run_many("Holding out stems", without, used, together=learner is None, thread_safe=True)
    return np.asarray(np.max([np.full(len(item_folds), -1), *found], axis=0))


class Regularity:
    """The default learner's verdicts, so that all learners are judged on the same forms.

    Attributes:
        guesses: Each row's choice, by a learner that never met its stem.
        regular: For each row, whether that learner gives its form, unless the table has classes.
            The regular class is then the one called so, or else the largest.
        exceptions: The irregular rows that occur, and that are their stem's only form in their
            cell.
    """

    def __init__(self, coding: RuleCoding) -> None:
        self.coding, self.guesses = coding, held_out_choices(coding)[coding.item_of]
        self.regular = coding.same_form(self.guesses, coding.own_choice)
        if classes := coding.words.classes:
            named = [name for name in set(classes) if name.casefold() in ("reg", "regular")]
            self.regular = np.isin(classes, named or Counter(classes).most_common(1)[0][0])
        self.exceptions = ~self.regular & ~coding.has_rival & (coding.words.weights > 0)
        self._main = np.zeros(len(coding.rules), dtype=bool)
        uses = np.bincount(coding.outputs[coding.own_choice[self.regular]], None, len(self._main))
        for block in map(np.array, coding.blocks.values()):
            ranked = block[np.argsort(-uses[block], kind="stable")]
            before = np.cumsum(uses[ranked]) - uses[ranked]
            self._main[ranked] = before < _MAIN_SHARE * uses[block].sum()

    def by_main_rule(self, choices: Ints) -> Bools:
        """Whether each choice is one of the rules that make most regular forms of its cell."""
        return np.asarray((choices >= 0) & self._main[self.coding.outputs[choices]])
