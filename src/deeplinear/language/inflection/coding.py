"""From a table of stems and forms to a dataset, and from outputs back to forms."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from deeplinear.arrays import Bools, Ints
from deeplinear.core.dataset import Dataset
from deeplinear.errors import invalid
from deeplinear.language.inflection.cues import Cues
from deeplinear.language.inflection.rules import Rule, choose_rules
from deeplinear.learners.sparse import HEAD
from deeplinear.lexicon.codes import Word
from deeplinear.lexicon.paradigms import Cell, Paradigms, largest_entries, open_outputs
from deeplinear.parallel import run_many
from deeplinear.results.parts import Column

# A stem's own input is this many times a cue. An exception then stays with its stem, and drags
# fewer like stems with it.
_OWN_INPUT = 2.5
# With more rows than this, the cells are worth sharing among cores.
_MANY = 5000
#: How the columns of `RuleCoding.table` are shown.
FORM_COLUMNS = {
    "stem": Column("Stem", "A citation form."),
    "meaning": Column("Meaning", "The cell of the paradigm."),
    "form": Column("Form", "Its inflected form."),
}


class RuleCoding:
    """A table of paradigms as a learner meets it.

    An *item* is a stem in one cell. Its inputs are the stem's cues, the cell's attributes and a
    unit of the stem's own. Each cell has an output for each of its rules, and an item's *choices*
    are those that can apply to its stem. Choices are numbered through all items, as the entries of
    `data.sparse_targets` are; −1 stands for none.

    Args:
        words: The table.
        new: Further items, which are inflected although they are never taught.

    Attributes:
        words: The table.
        items: Each item's stem and cell. The new ones come last.
        item_of: The item of each row of the table.
        own_choice: The choice that is each row's rule.
        rules: Each output's rule. Within a cell the commonest comes first.
        blocks: Each cell's outputs.
        data: The sparse dataset. An item with several forms has their shares as its targets.
    """

    def __init__(self, words: Paradigms, new: Iterable[tuple[Word, Cell]] = ()) -> None:
        if not isinstance(words, Paradigms):
            raise invalid("words", "Paradigms, such as read_paradigms gives", type(words).__name__)
        self.words, self.cells = words, sorted(set(words.cells))
        listed = list(zip(words.stems, words.cells, strict=True))
        # A fixed order makes every result independent of the order of the table's rows.
        self.items = list(dict.fromkeys([*sorted(listed), *new]))
        self.numbers = {item: number for number, item in enumerate(self.items)}
        self.item_of = np.array([self.numbers[item] for item in listed])
        self.rules: list[Rule] = []
        self.blocks: dict[Cell, range] = {}
        own_outputs = self._find_rules()
        self._bounds, self.outputs, self._form_numbers = self._find_choices()
        # Choices are in the order of their items, and then of their outputs.
        owners = np.repeat(np.arange(len(self.items)), np.diff(self._bounds))
        keys = owners * len(self.rules) + self.outputs
        self.own_choice = np.searchsorted(keys, self.item_of * len(self.rules) + own_outputs)

    @cached_property
    def data(self) -> Dataset:
        inputs, input_names, holistic = self._inputs()
        count, given = len(self.items), self.words.weights
        weights = np.bincount(self.item_of, given, count)
        parts = np.where(weights[self.item_of] > 0, given, 1.0)
        shares = parts / np.bincount(self.item_of, parts)[self.item_of]
        values = np.bincount(self.own_choice, shares, len(self.outputs))
        targets = csr_array((values, self.outputs, self._bounds), (count, len(self.rules)))
        heads = {cell: f"{number + 1} {cell_name(cell)}" for number, cell in enumerate(self.cells)}
        return Dataset(
            inputs,
            targets,
            sparse=True,
            weights=weights,
            item_names=[" ".join(self.label(item)).strip() for item in range(count)],
            input_names=input_names,
            output_names=[
                f"{cell_name(cell)} {self.rule_text(output)}".strip()
                for cell, block in self.blocks.items()
                for output in block
            ],
            input_blocks={"compositional": slice(0, holistic), "holistic": slice(holistic, None)},
            output_blocks={heads[c]: slice(b.start, b.stop) for c, b in self.blocks.items()},
            categories={HEAD: [heads[cell] for _, cell in self.items]},
            name=self.words.name,
            info={"choices": True},
        )

    @cached_property
    def has_rival(self) -> Bools:
        """For each row, whether the table gives its stem another form in the same cell."""
        return np.asarray(np.bincount(self.item_of)[self.item_of] > 1)

    def answers(self, spoken: Dataset) -> Ints:
        """Each item's choice with the largest output in `spoken`."""
        return largest_entries(self._bounds, open_outputs(spoken).data)

    def same_form(self, choices: Ints, others: Ints) -> Bools:
        """Whether choices of the same items give the same form, as two rules may."""
        return np.asarray(self.form_numbers(choices) == self.form_numbers(others))

    def form_numbers(self, choices: Ints) -> Ints:
        """For each choice, its item's first that gives the same form."""
        return np.where(choices >= 0, self._form_numbers[choices], -1)

    def word(self, item: int, choice: int) -> Word | None:
        """The word that an item's choice gives."""
        return None if choice < 0 else self.rules[self.outputs[choice]].apply(self.items[item][0])

    def form(self, item: int, choice: int) -> str | None:
        """That word as text."""
        return None if choice < 0 else self.words.text(self.word(item, choice) or ())

    def rule_text(self, output: int) -> str:
        """An output's rule for a reader."""
        return self.rules[output].text(self.words.separator)

    def label(self, item: int) -> tuple[str, str]:
        """An item's stem and cell as text."""
        return self.words.text(self.items[item][0]), cell_name(self.items[item][1])

    def table(self, rows: Sequence[int]) -> pd.DataFrame:
        """The `stem`, `form`, `meaning` and `weight` of some rows of the table."""
        words, text = self.words, self.words.text
        cells = [
            (text(words.stems[r]), text(words.forms[r]), cell_name(words.cells[r])) for r in rows
        ]
        table = pd.DataFrame(cells, columns=["stem", "form", "meaning"])
        return table.assign(weight=words.weights[rows])

    def span(self, item: int) -> slice:
        """An item's choices."""
        return slice(self._bounds[item], self._bounds[item + 1])

    def _find_rules(self) -> Ints:
        """List each cell's rules, and give each row's output."""
        words, rows_of = self.words, defaultdict(list)
        for row, cell in enumerate(words.cells):
            rows_of[cell].append(row)
        own_outputs = np.zeros(len(words), dtype=np.int64)
        sides = (
            [[side[row] for row in rows_of[cell]] for cell in self.cells]
            for side in (words.stems, words.forms)
        )
        found = run_many("Finding rules", choose_rules, *sides, together=len(words) > _MANY)
        for cell, own in zip(self.cells, found, strict=True):
            rows, first = rows_of[cell], len(self.rules)
            uses = Counter(own)
            self.rules += sorted(uses, key=lambda rule: (-uses[rule], rule))
            self.blocks[cell] = range(first, len(self.rules))
            outputs = {self.rules[output]: output for output in self.blocks[cell]}
            own_outputs[rows] = [outputs[rule] for rule in own]
        return own_outputs

    def _find_choices(self) -> tuple[Ints, Ints, Ints]:
        """Where each item's choices start; and each choice's output and first like choice."""
        by_cut: defaultdict[tuple[Cell, Word], list[int]] = defaultdict(list)
        for cell, block in self.blocks.items():
            for output in block:
                by_cut[cell, self.rules[output].end[0]].append(output)
        bounds, outputs, form_numbers = [0], list[int](), []
        for stem, cell in self.items:
            fitting = [
                o for cut in range(len(stem) + 1) for o in by_cut.get((cell, stem[cut:]), ())
            ]
            firsts: dict[Word, int] = {}
            for output in sorted(fitting):
                if form := self.rules[output].apply(stem):
                    form_numbers.append(firsts.setdefault(form, len(outputs)))
                    outputs.append(output)
            bounds.append(len(outputs))
        return np.array(bounds), np.array(outputs), np.array(form_numbers)

    def _inputs(self) -> tuple[csr_array, list[str], int]:
        """The inputs, their names, and the number of the first that is a stem's own."""
        columns: dict[str, int] = {}

        def numbered(names: Iterable[str]) -> list[int]:
            return [columns.setdefault(name, len(columns)) for name in dict.fromkeys(names)]

        cues = Cues(self.words.stems)
        stems = dict.fromkeys(stem for stem, _ in self.items)
        of_stem = {stem: numbered(cues.of(stem)) for stem in stems}
        of_cell = {}
        for cell in self.cells:
            # UniMorph lists several attributes in one column, as in V;PST;3;SG.
            values = zip(self.words.attributes, cell, strict=True)
            of_cell[cell] = numbered(
                f"{key} = {tag}" for key, one in values for tag in one.split(";")
            )
        own = {stem: len(columns) + number for number, stem in enumerate(stems)}
        rows = [[*of_stem[stem], *of_cell[cell], own[stem]] for stem, cell in self.items]
        places, bounds = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        sizes = np.where(places >= len(columns), _OWN_INPUT, 1.0)
        names = [*columns, *(f"stem {self.words.text(stem)}" for stem in stems)]
        return csr_array((sizes, places, bounds), (len(rows), len(names))), names, len(columns)


def cell_name(cell: Cell) -> str:
    """A cell of the paradigm as text."""
    return " ".join(cell)
