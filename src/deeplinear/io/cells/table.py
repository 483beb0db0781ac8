"""A table's cells, with one way to find its columns and to read them as names or numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear.arrays import Bools, Floats, Ints
from deeplinear.core.labels import Names, first_few, folded
from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.io.cells.selection import ORDERINGS, Column, ColumnFinder, Condition
from deeplinear.io.formats.grid import (
    BLANK,
    DASHES,
    DOUBTFUL,
    FAILED_FORMULA,
    FLAG,
    GAP,
    MARK,
    NUMBER,
    WORD,
    Codes,
    Grid,
    Pool,
    appearance,
    interpret,
)

# What programs write for a missing name. "none", "null" and "-" may well be names.
_MISSING_NAME = re.compile(r"<NA>|NULL|NaT|(?i:nan|n/a)")
FILL = "Fill the cell, or delete the row."
#: How many rows show what a column holds.
SAMPLE = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class Cells(Grid, ColumnFinder):
    """A table's cells as typed, less stray spaces. Columns go by name or by position from 0.

    It is a grid that has only the rows of data.

    Attributes:
        name: The file's stem.
        na: What the user said marks a missing cell; None if they said nothing.
        decimal: The decimal mark that the user gave, if any.
        files: Of stacked files, the column that names each row's.
        aside: Columns that are read only if they are named: `files`, and those that chose rows.
    """

    name: str = "table"
    na: Names | None = None
    decimal: str | None = None
    files: int | None = None
    aside: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.codes)

    def __contains__(self, name: str) -> bool:
        return bool(self.matches(name))

    @property
    def places(self) -> list[int]:
        """The positions of all columns that are not set `aside`."""
        return [place for place in range(len(self.header)) if place not in self.aside]

    def spare(self, *used: int | None) -> list[int]:
        """The `places` that are not among those `used`."""
        taken = set(used)
        return [place for place in self.places if place not in taken]

    def headed(self, pattern: str | re.Pattern[str], columns: Iterable[int]) -> list[int]:
        """Those of `columns` in whose heading, in lower case, `pattern` is found."""
        return [column for column in columns if re.search(pattern, folded(self.header[column]))]

    def headings(self, columns: Iterable[int], most: int = 4) -> str:
        """The first few headings of `columns`, for a message."""
        return first_few([self.header[column] for column in columns], most)

    def text(self, row: int, name: Column) -> str:
        """One cell."""
        return self.pool.text(self.codes[row, self.index(name)])

    def column(self, name: Column) -> tuple[str, ...]:
        """A column as text."""
        return tuple(self.pool.all_texts(self.codes[:, self.index(name)]))

    def only_column(self, parameter: str, does: str, among: list[int], usual: Any = "") -> int:
        """The one column `among` some, or the one with a `usual` heading; or an error that asks."""
        if len(found := self.headed(usual, among) or among) == 1:
            return found[0]
        choice = f": one of {self.headings(among)}" if among else ""
        raise InputError(f"Say with `{parameter}` which column of {self.source} {does}{choice}.")

    def kinds(self, columns: Any) -> Any:
        """Each cell's kind, such as `NUMBER`, in one column or several."""
        return self.pool.kinds[self.codes[:, columns]]

    def values(self, columns: Any) -> Floats:
        """What each cell would be as a number, taken alone. This is for guessing; `block` reads."""
        return np.asarray(self.pool.values[self.codes[:, columns]])

    def text_columns(self, columns: Sequence[int]) -> list[int]:
        """Those of `columns` that hold names, as against values with a slip or two among them."""
        pool, codes = self.pool, self.codes[:SAMPLE, columns]
        kinds, found = pool.kinds[codes], []
        for place in np.flatnonzero((kinds >= FLAG).any(axis=0)):
            filled = codes[(kinds[:, place] > GAP) & ~self._marked[codes[:, place]], place]
            words = pool.kinds[filled] == WORD
            if not _holds_flags(pool, filled[~words]):
                words = pool.kinds[filled] >= FLAG
            if words.sum() > len(filled) / 2:
                found.append(columns[int(place)])
        return found

    @property
    def gap_words(self) -> Names:
        """What marks a missing word: `na`; or else NA, unless the file stores its missing cells."""
        return (() if self.typed else ("NA",)) if self.na is None else self.na

    def words(self, name: Column) -> tuple[str | None, ...]:
        """A column as text, with None for a blank and for the `gap_words`."""
        gaps = {"", *self.gap_words}
        return tuple(None if cell in gaps else cell for cell in self.column(name))

    def levels(self, name: Column) -> tuple[Ints, Names]:
        """Each row's place among a column's distinct cells, and those in order of appearance."""
        codes = self.codes[:, self.index(name)]
        # Scattering, unlike sorting, is linear in the rows.
        first = np.full(len(self.pool.kinds), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        distinct = codes[np.sort(first[first < len(codes)])]
        # A stored 7 and a typed 7 are one name.
        seen: dict[str, int] = {}
        texts = self.pool.all_texts(distinct)
        first[distinct] = [seen.setdefault(text, len(seen)) for text in texts]
        return first[codes], tuple(seen)

    def names(self, name: Column, beside: Sequence[int] | None = None) -> tuple[Ints, Names]:
        """`levels`, in the commonest spelling of names that differ in case, spacing or a full stop.

        Two such names stay apart if they are mere letters, or if they occur with the same values
        `beside` them and so seem to be meant. If that holds of only a few longer names, it is as
        likely a slip, and is refused.
        """
        places, names = self.levels(name)
        first: dict[str, int] = {}
        merged = np.array([first.setdefault(gist(one), n) for n, one in enumerate(names)])
        twins = np.flatnonzero(merged != np.arange(len(names))).tolist()
        if not twins:
            return places, names
        if beside is None:
            apart = [twin for twin in twins if len(gist(names[twin])) < 3]
        else:
            columns = [0 * places, *(self.levels(column)[0] for column in beside)]
            rows = np.unique(columns, axis=1, return_inverse=True)[1].ravel()
            apart = [n for n in twins if set(rows[places == n]) & set(rows[places == merged[n]])]
        if 0 < len(longer := [twin for twin in apart if len(gist(names[twin])) > 2]) < 3:
            cure = "If they mean the same, spell them alike; if not, rename one."
            other = names[merged[longer[0]]]
            self.refuse(places == longer[0], name, f", and other rows have {other!r}. {cure}")
        merged[apart] = apart
        kept, numbers = np.unique(merged, return_inverse=True)
        rarest_first = np.argsort(-np.bincount(places), kind="stable")[::-1]
        commonest = {numbers[n]: names[n] for n in rarest_first}
        return numbers[places], tuple(commonest[number] for number in range(len(kept)))

    def filled_names(self, name: Column, beside: Sequence[int] | None = None) -> tuple[Ints, Names]:
        """`names`, in a column where no row may lack one."""
        places, names = self.names(name, beside)
        if "" in names:
            self.refuse(places == names.index(""), name, ", where a name is needed. " + FILL)
        return places, names

    def filled_labels(
        self, name: Column, beside: Sequence[Any] | None = None, blanks: bool = False
    ) -> list[str]:
        """Each row's name. A mark for a missing value is refused, and so are blanks by default."""
        places, names = (self.names if blanks else self.filled_names)(name, beside)
        for place, text in enumerate(names):
            guessed = self.na is None and (text in self.gap_words or _MISSING_NAME.fullmatch(text))
            if guessed or text in self.gap_words or FAILED_FORMULA.fullmatch(text):
                cure = " If it is a real value, name the marks of missing cells with `na`."
                problem = f", which marks a missing value. {FILL}{cure if guessed else ''}"
                self.refuse(places == place, name, problem)
        return [names[place] for place in places.tolist()]

    def pair_names(self, first: int, second: int) -> tuple[Ints, Ints, Names]:
        """Each row's two places among the names that two columns share, and those names."""
        known: dict[str, int] = {}
        ends = []
        for own, other in ((first, second), (second, first)):
            rows, names = self.filled_names(own, [other])
            # A name that the first column spells otherwise is still that name.
            alike = {gist(one): one for one in sorted(known.keys() - set(names)) if one[2:]}
            names = tuple(one if one in known else alike.get(gist(one), one) for one in names)
            ends.append(np.array([known.setdefault(one, len(known)) for one in names])[rows])
        return ends[0], ends[1], tuple(known)

    def labels(self, name: Column, notes: list[str]) -> Names:
        """A column of categories, with one spelling for those that differ only in case or spacing.

        A spreadsheet's error, or one of the words `na`, is a blank. Other words for a gap stay
        labels, since NA may be North America.
        """
        (places, names), heading = self.names(name), self.header[self.index(name)]
        marks = {word.casefold() for word in self.na or ()}
        gaps = [text for text in names if text.casefold() in marks or FAILED_FORMULA.match(text)]
        if gaps:
            notes.append(f"In {heading!r}, items with {first_few(gaps)} have no label.")
        if doubtful := [text for text in names if text not in gaps and interpret(text)[0] == GAP]:
            notes.append(
                f"In {heading!r}, {first_few(doubtful)} counts as a label like any other. "
                "If it marks a missing one, name it with `na`."
            )
        return tuple("" if names[place] in gaps else names[place] for place in places.tolist())

    def meeting(self, wanted: Sequence[Condition]) -> "Cells":
        """The rows that meet all the conditions. A column that only served to choose is aside."""
        cells, aside = self, set(self.aside)
        for one in wanted:
            cells, place = cells.only(cells._meets(one)), self.index(one.column)
            if one.sign not in ORDERINGS and len(self.levels(place)[1]) < len(self):
                aside.add(place)
        return replace(cells, aside=frozenset(aside)) if wanted else self

    def _meets(self, one: Condition) -> Bools:
        if one.sign in ORDERINGS:
            if np.isnan(bound := interpret(str(one.value))[1]):
                raise invalid(f"What follows {one.column}{one.sign}", "a number", one.value)
            met = ORDERINGS[one.sign](self.numbers(one.column, gaps=True), bound)
        else:
            places, names = self.levels(one.column)
            whole, chosen = appearance(str(one.value).strip()), np.zeros(len(names), dtype=bool)
            several = isinstance(one.value, list | tuple | set | range)
            parts = map(str, one.value) if several else str(one.value).split(",")
            for value in [whole] if whole in names else [appearance(p.strip()) for p in parts]:
                # Longer names count in any spelling, as in `names`.
                exact = value in names and len(gist(value)) < 3
                alike = [name == value if exact else gist(name) == gist(value) for name in names]
                if not any(alike) and one.sign == "=":
                    raise unknown_name(f"row with {one.column} =", value, names)
                chosen |= alike
            met = chosen[places] == (one.sign == "=")
        if not met.any():
            raise InputError(f"No row of {self.source} meets the condition {one}. Check `where`.")
        return np.asarray(met)

    def only(self, rows: Bools | Ints) -> "Cells":
        """The same table with only some rows."""
        return replace(self, codes=self.codes[rows], lines=self.lines[rows])

    def where(self, row: int, name: Column | None = None) -> str:
        """A row or cell for a message, such as "zoo.csv, line 7, column 'legs'"."""
        source = self.source if self.files is None else self.text(row, self.files)
        place = f"{source}, {self.unit} {self.lines[row]}"
        if name is None:
            return place
        column = self.index(name)
        if self.unit == "column":
            return f"{place}, row {self.header[column]!r}"
        if column in self.unnamed:
            return f"{place}, {self.header[column]}"
        return f"{place}, column {first_few([self.header[column]])}"

    def refuse(self, wrong: Any, name: Column, problem: str) -> None:
        """Raise an error for a column's first `wrong` row, which ends with the `problem`."""
        if np.any(wrong):
            raise self._error(int(np.argmax(wrong)), name, problem)

    def _error(self, row: int, name: Column, problem: str) -> InputError:
        holds = f"has {first_few([text])}" if (text := self.text(row, name)) else "is blank"
        return InputError(f"{self.where(row, name)}, {holds}{problem}".strip())

    def numbers(self, name: Column, *, gaps: bool = False) -> Floats:
        """A column as numbers. A missing cell is NaN if `gaps`, and otherwise an error."""
        values = self.block([self.index(name)])[:, 0]
        if not gaps:
            self.refuse(np.isnan(values), name, f", so the row has no number there. {FILL}")
        return values

    def flags(self, name: Column) -> Bools:
        """A column of 1/0, yes/no, TRUE/FALSE or x/blank. A blank or missing cell is a no."""
        values, wrong, _ = self._parsed([self.index(name)])
        wrong |= ~np.isnan(values) & (values != 0) & (values != 1)
        needed = "1 or 0, yes or no, TRUE or FALSE, or x or a blank"
        self.refuse(wrong, name, f", where {needed} is needed. Correct the cell.")
        return np.asarray(values[:, 0] == 1)

    def block(self, columns: Sequence[int], cure: str = "") -> Floats:
        """Columns as numbers, with NaN for gaps. `cure` is added to the error about text."""
        values, wrong, doubtful = self._parsed(columns)
        if not (faults := wrong if wrong.any() else doubtful).any():
            return values
        row, place = divmod(int(np.argmax(faults)), len(columns))
        text, kinds = self.text(row, columns[place]), self.pool.kinds[self.codes[row]]
        if faults is doubtful:
            problem = (
                f", which could be {text.replace(',', '.')} or {re.sub('[.,]', '', text)}. "
                "Name the decimal mark with `decimal='comma'` or `decimal='point'`."
            )
        elif FAILED_FORMULA.fullmatch(text):
            problem = (
                ": its formula failed, or has no stored value. Correct it, or open the file in a "
                "spreadsheet program and save it again."
            )
        elif interpret(text)[0] == NUMBER and self.kinds(columns[place])[row] == WORD:
            problem = f", which is stored as a label. Save the column as numbers. {cure}"
        else:
            if row == 0 and self.lines[0] > 1 and np.isin(kinds, (BLANK, WORD)).all():
                cure = (
                    f"If this {self.unit} is the header, give `skip={self.lines[0] - 1}`; "
                    f"if it holds units or remarks, delete it. {cure}"
                )
            problem = (
                ", where a number is needed. Correct the cell, or name it with `na` if it marks a "
                f"missing value. {cure}"
            )
        raise self._error(row, columns[place], problem)

    def _parsed(self, columns: Sequence[int]) -> tuple[Floats, Bools, Bools]:
        """The values, each in the light of its column; and which are no number, or are in doubt."""
        pool, codes, marked = self.pool, self.codes[:, columns], self._marked
        by_code, unsettled = self._settled()
        by_code[marked] = np.nan
        values, kinds = by_code[codes], np.where(marked, np.uint8(GAP), pool.kinds)[codes]
        wrong, writes_no = kinds == WORD, (values[kinds == FLAG] == 0).any()
        for place in np.flatnonzero(((kinds == FLAG) | (kinds == MARK)).any(axis=0)):
            column, kind = codes[:, place], kinds[:, place]
            if not _holds_flags(pool, column[(kind > GAP) & (kind != WORD)]):
                wrong[:, place] |= kind >= FLAG
                continue
            dashes = [code for code in np.unique(column) if pool.text(code) in DASHES]
            values[np.isin(column, dashes) & ~marked[column], place] = 0
            # Where only the yeses are written, a blank is the no.
            only_yeses = (kind == MARK).any() or not (writes_no or self.declares_gaps)
            if only_yeses and not (values[:, place] == 0).any():
                values[kind == BLANK, place] = 0
        return values, wrong, (unsettled & ~marked)[codes]

    def _settled(self) -> tuple[Floats, Bools]:
        """The pool's values, with those such as 1,234 settled; and which of them stay in doubt."""
        pool = self.pool
        values, unsettled = pool.values.copy(), np.zeros(len(pool.values), dtype=bool)
        decimal = self.decimal or (min(pool.marks) if len(pool.marks) == 1 else None)
        # A point is taken on trust, except where decimal commas are usual.
        trusted = "" if "," in pool.marks or self.delimiter == ";" else "."
        for code in np.flatnonzero(pool.kinds == DOUBTFUL).tolist():
            sign = "," if "," in pool.texts[code] else "."
            if decimal is None:
                unsettled[code] = sign != trusted
            elif sign != decimal:
                values[code] = interpret(pool.texts[code].replace(sign, ""))[1]
        return values, unsettled

    @cached_property
    def _marked(self) -> Bools:
        """The pool's cells that are one of the words `na`, or equal to one of its numbers."""
        pool, words = self.pool, {word.casefold() for word in self.na or ()}
        numbers = [value for kind, value, _ in map(interpret, words) if kind == NUMBER]
        numbers += [float(word) for word in words if re.fullmatch("[+-]?inf(inity)?", word)]
        marked = np.isin(pool.values, numbers) & np.isin(pool.kinds, (NUMBER, WORD))
        if words:
            marked[: len(pool.texts)] |= [text.casefold() in words for text in pool.texts]
        return np.asarray(marked)


def _holds_flags(pool: Pool, codes: Codes) -> bool:
    """Whether these filled cells are yeses and noes, and not numbers or names that look alike."""
    distinct = np.unique(codes)
    kinds, values = pool.kinds[distinct], pool.values[distinct]
    if not np.isin(values, (0, 1)).all():
        return False
    letters = {text.lower() for text in pool.all_texts(distinct[kinds >= FLAG]) if len(text) == 1}
    if letters and (values[kinds == NUMBER] == 1).any():
        return False
    if (kinds == MARK).any():
        return not letters & {"y", "t", "f"}
    return not (letters & {"y", "n"} and letters & {"t", "f"})


def gist(name: str) -> str:
    """A name without its case, spacing, final full stop or needless decimals."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", folded(name).rstrip("."))


def repeated(names: Sequence[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]
