"""A lexicon: a word for each meaning."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from deeplinear.arrays import Bools, Floats, frozen
from deeplinear.core.dataset import Dataset, item_weights
from deeplinear.core.memory import require_memory
from deeplinear.errors import InputError, invalid, positive_number
from deeplinear.lexicon.codes import END_MARK, Code, alphabet, fitted_code
from deeplinear.lexicon.meanings import Meanings
from deeplinear.lexicon.symbols import Word, join, split

if TYPE_CHECKING:
    import pandas as pd


class Lexicon:
    """A word for each meaning.

    Args:
        meanings: `Meanings`, or a dictionary or DataFrame with a column for each attribute.
        words: Each meaning's word; None or NaN for a missing answer. "∅" is the empty word.
        separator: What stands between a word's symbols. By default they are its graphemes.
        taught: Which meanings the speaker of this lexicon was taught, if that is known.
        weights: How often each meaning occurs.
        name: A title for reports.
        notes: What a reader of the results should know about it.

    Attributes:
        symbols: Each word as a tuple of symbols, or None.
    """

    def __init__(
        self,
        meanings: Meanings | Mapping[str, Iterable[object]],
        words: Iterable[str | None],
        *,
        separator: str | None = None,
        taught: Sequence[bool] | Bools | None = None,
        weights: Sequence[float] | Floats | None = None,
        name: str = "lexicon",
        notes: Sequence[str] = (),
    ) -> None:
        self.meanings = meanings if isinstance(meanings, Meanings) else Meanings(meanings)
        if separator == "":
            raise invalid("separator", "at least one character, or None for graphemes", separator)
        self.separator, self.name, self.notes = separator, name, tuple(notes)
        self.symbols = tuple(_symbols(word, separator) for word in words)
        self.taught = None if taught is None else frozen(np.array(taught, dtype=bool))
        for what, values in (("words", self.symbols), ("taught", self.taught)):
            if values is not None and len(values) != len(self):
                raise invalid(f"The length of {what}", f"{len(self)}, one a meaning", len(values))
        self.weights = None if weights is None else frozen(item_weights(weights, len(self)))

    def __len__(self) -> int:
        return len(self.meanings)

    def __repr__(self) -> str:
        return f"Lexicon({self.name!r}, {len(self)} meanings, {len(set(self.spoken))} words)"

    @property
    def words(self) -> tuple[str | None, ...]:
        """Each meaning's word, in Unicode's composed form; None where it is missing."""
        return tuple(None if word is None else join(word, self.separator) for word in self.symbols)

    @property
    def answered(self) -> Bools:
        """Which meanings have a word."""
        return np.array([word is not None for word in self.symbols])

    @property
    def spoken(self) -> list[Word]:
        """The symbols of the words that are not missing."""
        return [word for word in self.symbols if word is not None]

    def symbols_for(self, meanings: Meanings) -> tuple[Word | None, ...]:
        """This lexicon's words for other `meanings`; None for those that it lacks."""
        known = dict(zip(self.meanings.rows, self.symbols, strict=True))
        return tuple(known.get(row) for row in meanings.rows)

    def table(self) -> "pd.DataFrame":
        """A row for each meaning: its attributes, `word`, and `taught` if that is known.

        The empty word is "∅", since a blank cell would be read back as a missing answer.
        """
        import pandas as pd

        table = pd.DataFrame(dict(self.meanings.attributes))
        words = [END_MARK if word == "" else word for word in self.words]
        for name, values in (("word", words), ("taught", self.taught)):
            if values is not None:
                table.insert(table.shape[1], name, values, allow_duplicates=True)
        return table

    def dataset(self, code: str | type[Code] | Code = "position", holistic: float = 1.0) -> Dataset:
        """Meanings as inputs and words as targets.

        The input block "compositional" has a one-hot for each attribute, and the block "holistic"
        is r·I over the meanings. A meaning without a word has weight 0, so it is never taught.

        Args:
            code: "position", "aligned", or a `Code` of your own.
            holistic: r. With 0 there is no such block, and no word can be learned by rote.
        """
        answered, spoken, count = self.answered, self.spoken, len(self)
        if not any(spoken):
            raise InputError(f"{self.name} has no words. Check the column of words (--signal).")
        fitted = fitted_code(code, spoken)
        outputs = fitted.output_names()
        require_memory(3 * count * (count + len(outputs)), f"{count:,} meanings", "Use fewer.")
        targets = np.zeros((count, len(outputs)))
        targets[answered] = fitted.encode(spoken)
        labels, columns = zip(*self.meanings.inputs().values(), strict=True)
        names = [name for block in labels for name in block]
        blocks = {"compositional": slice(len(names))}
        if holistic != 0:
            blocks["holistic"] = slice(len(names), None)
            names += self.meanings.names
            columns += (positive_number("holistic (if not 0)", holistic) * np.eye(count),)
        notes = list(self.notes)
        if not answered.all():
            notes.append(
                f"Meanings without a word ({count - len(spoken)} of {count}) are taught to no "
                "generation, though every learner names them."
            )
        description: dict[str, Any] = {
            "code": fitted.description(),
            "symbols": alphabet(spoken),
            "separator": self.separator,
            "attributes": list(self.meanings.attributes),
            "numeric": list(self.meanings.numeric),
            "circular": dict(self.meanings.circular),
            "holistic": float(holistic),
        }
        return Dataset(
            np.hstack(columns),
            targets,
            item_names=self.meanings.names,
            input_names=names,
            output_names=outputs,
            weights=answered * (1.0 if self.weights is None else self.weights),
            input_blocks=blocks,
            categories=self.meanings.attributes,
            name=self.name,
            notes=notes,
            info={"lexicon": description},
        )


def _symbols(word: object, separator: str | None) -> Word | None:
    if isinstance(word, str):
        return () if word == END_MARK else split(word, separator)
    if word is None or type(word).__name__ == "NAType" or word != word:
        return None
    raise invalid("Each word", "text, or None for a missing answer", word)
