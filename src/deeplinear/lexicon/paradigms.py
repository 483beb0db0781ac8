"""A table of stems and their inflected forms, and data in which each item chooses a rule."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import regex

from deeplinear.arrays import Floats, Ints, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.inputs import Sparse, is_sparse, with_entries
from deeplinear.core.labels import as_names, by_name, item_weights, labels_of
from deeplinear.errors import InputError, invalid
from deeplinear.lexicon.codes import Word, join, split, split_syllables

#: A place in a paradigm: a value for each grammatical attribute.
Cell = tuple[str, ...]

#: Aligning two words costs the square of their length, and a longer text is no word.
LONGEST_WORD = 200
# A semicolon within brackets, as in NOM(3;SG), is part of its tag.
_TAG = regex.compile(r"(?:(\((?:[^()]|(?1))*\))|[^;])+")


def has_choices(data: Dataset) -> bool:
    """Whether the entries of the original's `sparse_targets` are the choices open to each item."""
    return bool(data.origin.info.get("choices"))


def open_outputs(lesson: Dataset) -> Sparse:
    """The targets of `lesson`, stored for just the choices that are open to its items."""
    choices, held = lesson.origin.sparse_targets, lesson.contents.targets
    if lesson.contents.origin_rows is not None:
        choices = choices[lesson.origin_rows]
    targets: Any = held if is_sparse(held) else lesson.targets
    if is_sparse(targets) and all(
        np.array_equal(getattr(targets, part), getattr(choices, part))
        for part in ("indptr", "indices")
    ):
        return targets
    rows = np.repeat(np.arange(choices.shape[0]), np.diff(choices.indptr))
    values = np.asarray(targets[rows, choices.indices], dtype=float).reshape(-1)
    return with_entries(choices, values)


def largest_entries(bounds: Ints, values: Floats) -> Ints:
    """The place in `values` of each row's largest, or the first of several; −1 for an empty row."""
    sizes = np.diff(bounds)
    starts = bounds[:-1][sizes > 0]
    largest = np.repeat(np.maximum.reduceat(values, starts), sizes[sizes > 0])
    winners = np.flatnonzero(values == largest)
    places = np.full(len(sizes), -1)
    places[sizes > 0] = winners[np.searchsorted(winners, starts)]
    return places


def chosen(lesson: Dataset, temperature: float, rng: np.random.Generator) -> Sparse:
    """One-hot targets: each item's largest open output, or a draw by softmax(outputs/T)."""
    outputs = open_outputs(lesson)
    values = outputs.data
    if temperature:
        values = values + temperature * rng.gumbel(size=len(values))
    places = largest_entries(outputs.indptr, values)
    bounds, columns = np.r_[0, np.cumsum(places >= 0)], outputs.indices[places[places >= 0]]
    return type(outputs)((np.ones(len(columns)), columns, bounds), shape=outputs.shape)


def tags_of(cell: Cell) -> tuple[tuple[int, str], ...]:
    """A cell's tags in a fixed order, each with its attribute's number. V;PST is two tags."""
    found = ((n, tag[0].strip()) for n, value in enumerate(cell) for tag in _TAG.finditer(value))
    return tuple(sorted(found))


def _in_one_order(stems: Sequence[Word], forms: Sequence[Word], cells: list[Cell]) -> list[Cell]:
    """Spell PL;N and N;PL alike, unless some stem's forms show that the order means something."""
    spellings = defaultdict(list)
    for cell, _ in sorted(Counter(cells).items(), key=lambda pair: (-pair[1], pair[0])):
        spellings[tags_of(cell)].append(cell)
    usual = {cell: alike[0] for alike in spellings.values() if alike[1:] for cell in alike}
    said: defaultdict[tuple[Word, Cell], dict[Cell, set[Word]]] = defaultdict(dict)
    for stem, form, cell in zip(stems, forms, cells, strict=True):
        if cell in usual:
            said[stem, usual[cell]].setdefault(cell, set()).add(form)
    apart = {cell for (_, cell), ways in said.items() if not set.intersection(*ways.values())}
    return [usual[cell] if cell in usual and usual[cell] not in apart else cell for cell in cells]


class Paradigms:
    """Stems and their forms, with a row for each form.

    Rows that repeat a stem, a meaning and a form become one, with the sum of their weights. A stem
    may have several forms for one meaning, such as "learned" and "learnt".

    Args:
        stems: Each row's stem, or citation form.
        forms: Its inflected form.
        meanings: For each grammatical attribute, its value in each row. The values of one row are
            its *cell* of the paradigm. Without any, all rows are of one cell. The order of
            tags, as in N;PL and PL;N, does not count.
        weights: How often each row occurs; equally often by default.
        classes: Each row's class, such as "reg" or "irreg", by which `inflect` then reports.
        separator: What stands between a word's symbols. By default they are its letters, with
            their accents. A vowel sign, as in Arabic or Hindi, is a symbol of its own.
        name: A title for reports.
        notes: What a reader of the results should know about the table.

    Attributes:
        stems: The distinct rows' stems, as tuples of symbols. `forms`, `cells`, `weights` and
            any `classes` are in the same order.
        attributes: The attributes' names. A cell is a tuple with a value for each.
        weighted: Whether the rows differ in the weights that they were given.

    Examples:
        >>> import deeplinear as dl
        >>> words = dl.Paradigms(["walk", "go"], ["walked", "went"], weights=[3, 40])
        >>> len(words), words.text(words.forms[1])
        (2, 'went')
    """

    def __init__(
        self,
        stems: Sequence[str],
        forms: Sequence[str],
        meanings: Mapping[str, Sequence[object]] | None = None,
        *,
        weights: Any = None,
        classes: Sequence[object] | None = None,
        separator: str | None = None,
        name: str = "words",
        notes: Sequence[str] = (),
    ) -> None:
        count, meanings = len(stems), dict({} if meanings is None else meanings)
        index = labels_of(stems)

        def in_order(values: Any, parameter: str) -> Any:
            names = tuple(map(str, stems))
            return by_name(values, names, parameter, "stem", aliases=[index] if index else [])

        forms, weights = in_order(forms, "forms"), in_order(weights, "weights")
        meanings = {key: in_order(values, "meanings") for key, values in meanings.items()}
        if not count or len(forms) != count:
            raise InputError(
                f"There are {count} stems and {len(forms)} forms. Give a form for each stem."
            )
        if separator == "":
            raise invalid("separator", "a sign such as '-'", separator)
        item_weights(weights, count)
        given = np.ones(count) if weights is None else np.asarray(weights, dtype=float).ravel()
        self.separator, self.name = separator, name
        self.attributes = tuple(map(str, meanings))
        self.weighted = bool(np.ptp(given) > 0)
        values = [
            as_names(list(one), count, f"meanings[{key!r}]", "") for key, one in meanings.items()
        ]
        cells = list(zip(*values, strict=True)) or [()] * count
        words = list(map(self.word, stems)), list(map(self.word, forms))
        rows = list(zip(*words, _in_one_order(*words, cells), strict=True))
        totals: dict[tuple[Word, Word, Cell], float] = {}
        for row, weight in zip(rows, given.tolist(), strict=True):
            totals[row] = 1.0 if weights is None else weight + totals.get(row, 0.0)
        self.stems: tuple[Word, ...] = tuple(row[0] for row in totals)
        self.forms: tuple[Word, ...] = tuple(row[1] for row in totals)
        self.cells: tuple[Cell, ...] = tuple(row[2] for row in totals)
        self.weights = frozen(np.array(list(totals.values()), dtype=float))
        self.notes = tuple(notes)
        self.classes: tuple[str, ...] | None = None
        if classes is not None:
            labels = as_names(list(in_order(classes, "classes")), count, "classes", "")
            class_of = dict(zip(rows[::-1], labels[::-1], strict=True))
            self.classes = tuple(map(class_of.__getitem__, totals))
            if torn := {r for r, label in zip(rows, labels, strict=True) if class_of[r] != label}:
                self.notes += (f"Forms listed in several classes ({len(torn):,}) keep the first.",)
        if repeats := count - len(totals):
            summed = ", with the sum of the weights" * (weights is not None)
            self.notes += (f"Rows that repeat another ({repeats:,}) are taken as one{summed}.",)

    def __len__(self) -> int:
        return len(self.stems)

    def __repr__(self) -> str:
        sizes = f"{len(self):,} forms, {len(set(self.stems)):,} stems, {len(set(self.cells))} cells"
        return f"Paradigms({self.name!r}, {sizes})"

    def word(self, text: str) -> Word:
        """`text` as symbols."""
        word: Word = ()
        if isinstance(text, str):
            word = split(text, self.separator) if self.separator else split_syllables(text.strip())
        if not 0 < len(word) <= LONGEST_WORD:
            shown = text[:50] if isinstance(text, str) else text
            raise invalid("A stem or form", f"a word of 1 to {LONGEST_WORD} symbols", shown)
        return word

    def text(self, word: Word) -> str:
        """The inverse of `word`."""
        return unicodedata.normalize("NFC", join(word, self.separator))
