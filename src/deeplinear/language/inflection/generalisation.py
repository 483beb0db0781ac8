"""A learner's accuracy on forms that it was never taught, as shared tasks measure it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from rapidfuzz.distance import Postfix, Prefix

from deeplinear.chains.generations import learn
from deeplinear.errors import InputError
from deeplinear.language.inflection.coding import FORM_COLUMNS, RuleCoding, cell_name
from deeplinear.learners.protocol import Learner
from deeplinear.learners.sparse import Ridge
from deeplinear.lexicon.codes import Word
from deeplinear.lexicon.paradigms import Cell, Paradigms, tags_of
from deeplinear.results.parts import Column, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted

Tags = frozenset[tuple[int, str]]
Item = tuple[Word, Cell]

_MOST_ANALOGIES, _NEAREST_CELLS = 25, 8
_COLUMNS = FORM_COLUMNS | {
    "form": Column("Form", "The right form."),
    "predicted": Column("Predicted", "The learner's."),
    "right": Column("Right", "Whether it is that form, or another that the test allows."),
}


def generalise(
    words: Paradigms,
    test: Paradigms,
    learner: Learner | None = None,
    *,
    epochs: int | None = None,
    rate: float | None = None,
    seed: int = 0,
) -> Result:
    """Teach one learner each form of `words` once, and ask it for the forms of `test`.

    Where a cell was never taught, or none of its rules fits the stem, the form comes by analogy
    between cells: the plural genitive is to the plural as the singular genitive is to the singular.

    Args:
        words: The training forms.
        test: The held-out forms. Only their stems and cells reach the learner.
        learner: As in `inflect`.
        epochs: As in `inflect`.
        rate: As in `inflect`.
        seed: The learner's seed.

    Returns:
        The answer, with the `accuracy` among its `values` and the table `predictions`.

    Examples:
        >>> import deeplinear as dl
        >>> words = dl.Paradigms(["walk", "jump"], ["walked", "jumped"])
        >>> dl.language.generalise(words, dl.Paradigms(["talk"], ["talked"])).values["accuracy"]
        1.0
    """
    if len(words.attributes) != len(test.attributes):
        raise InputError(
            f"{words.name} tells cells apart by {counted(len(words.attributes), 'column')}, and "
            f"{test.name} by {len(test.attributes)}. Give both files the same columns."
        )
    learner = Ridge() if learner is None else learner

    def inflected(items: Iterable[Item]) -> dict[Item, Word | None]:
        coding = RuleCoding(words, items)
        data = coding.data.with_weights(np.bincount(coding.item_of, None, len(coding.items)) > 0)
        run = learn(data, learner, epochs=epochs, rate=rate, records=1, seed=seed)
        choices = coding.answers(run.as_dataset()).tolist()
        return {item: coding.word(n, choices[n]) for n, item in enumerate(coding.items)}

    uses, by_tags = Counter(words.cells), dict[Tags, Cell]()
    for cell in sorted(uses, key=lambda cell: (-uses[cell], cell)):
        by_tags.setdefault(frozenset(tags_of(cell)), cell)
    allowed: defaultdict[Item, list[Word]] = defaultdict(list)
    for stem, cell, form in zip(test.stems, test.cells, test.forms, strict=True):
        # The test may list a cell's tags in another order.
        as_taught = cell if cell in uses else by_tags.get(frozenset(tags_of(cell)), cell)
        allowed[stem, as_taught].append(form)
    said = inflected(item for item in allowed if item[1] in uses)
    if lacking := [item for item in allowed if said.get(item) is None]:
        helpers = {cell: _analogies(cell, by_tags) for cell in {cell for _, cell in lacking}}
        others = inflected(
            (stem, one) for stem, cell in lacking for three in helpers[cell] for one in three
        )
        for stem, cell in lacking:
            found = [_by_analogy(*(others[stem, one] for one in three)) for three in helpers[cell]]
            votes = Counter(filter(None, found[:-_NEAREST_CELLS]))
            said[stem, cell] = max(votes, key=votes.__getitem__, default=None) or next(
                filter(None, found), stem
            )
    table = pd.DataFrame(
        [
            (test.text(stem), cell_name(cell), test.text(forms[0]), words.text(own), own in forms)
            for (stem, cell), forms in allowed.items()
            for own in [said[stem, cell] or stem]
        ],
        columns=list(_COLUMNS),
    )
    right, new = int(table["right"].sum()), sum(cell not in uses for _, cell in allowed)
    answer = (
        f"Taught {counted(len(words), 'form')}, the learner gets {right:,} of "
        f"{counted(len(table), 'held-out form')} right, which is {right / len(table):.1%}."
        + f" {new:,} of those that were asked for are of cells that it never met."
        * bool(new)
    )
    taught = len(set(zip(words.stems, words.cells, strict=True)).intersection(allowed))
    return Result(
        f"{words.name}: held-out forms",
        [answer],
        name=words.name,
        tables={
            "predictions": Table("Every held-out form", table, _COLUMNS),
            "errors": Table("Errors", table[~table["right"]], _COLUMNS, leads=True, in_json=False),
        },
        values={"accuracy": right / len(table)},
        notes=[f"Forms of the test that were also taught: {taught:,}."] * bool(taught),
    )


def _analogies(cell: Cell, by_tags: dict[Tags, Cell]) -> list[tuple[Cell, Cell, Cell]]:
    """Taught cells A, B and C such that A is to `cell` as B is to C, nearest first.

    They end with the nearest cells on their own, as A, A and A.
    """
    wanted = frozenset(tags_of(cell))
    near = sorted(by_tags, key=lambda tags: len(tags ^ wanted))

    def proportions() -> Iterator[tuple[Cell, Cell, Cell]]:
        for first in near[: 2 * _MOST_ANALOGIES]:
            lost, gained = first - wanted, wanted - first
            for second in near if first != wanted else ():
                third = (second - lost) | gained
                if lost <= second and not gained & second and second != first and third in by_tags:
                    yield by_tags[first], by_tags[second], by_tags[third]

    alone = [by_tags[tags] for tags in (near * _NEAREST_CELLS)[:_NEAREST_CELLS]]
    return [*islice(proportions(), _MOST_ANALOGIES), *((one, one, one) for one in alone)]


def _by_analogy(first: Word | None, second: Word | None, third: Word | None) -> Word | None:
    """`first` with the change that makes `second` into `third`, where it has a place for it."""
    if not (first and second and third):
        return None
    start = Prefix.similarity(second, third)
    end = Postfix.similarity(second[start:], third[start:])
    old, new = second[start : len(second) - end], third[start : len(third) - end]
    after = second[start:]
    # A change at the very end belongs at the end, though `first` may begin as `second` does.
    at_start = first[: start + len(old)] == second[:start] + old
    if first[len(first) - len(after) :] == after and not (at_start and (end or not start)):
        return first[: len(first) - len(after)] + new + after[len(old) :]
    return first[:start] + new + first[start + len(old) :] if at_start else None
