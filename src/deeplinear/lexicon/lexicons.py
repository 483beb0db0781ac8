"""A lexicon: a word for each meaning, as a dataset and back again."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from deeplinear.arrays import Bools, Floats, frozen
from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.labels import item_weights
from deeplinear.core.run import Run
from deeplinear.errors import InputError, NotApplicableError, invalid, positive_number, whole_number
from deeplinear.lexicon.codes import END_MARK, Code, Word, alphabet, code_class, join, split
from deeplinear.lexicon.meanings import Meanings, is_missing
from deeplinear.machine import require_memory

if TYPE_CHECKING:
    import pandas as pd

# From so many meanings the inputs are held as a sparse matrix. Fewer are quicker written out.
_SPARSE_FROM = 500


class Lexicon:
    """A word for each meaning.

    Arguments with labels, such as a Series or a dictionary, are matched by name: by the index of
    the table of meanings, by names such as "circle red", or by tuples of the attributes' values.

    Args:
        meanings: `Meanings`, or a dictionary or DataFrame with a column for each attribute.
        words: Each meaning's word; None or NaN for a missing answer. "∅" is the empty word.
            A word may also be a list of integers, so an array with a row for each message will do.
        separator: What stands between a word's symbols. By default they are its graphemes.
        taught: Which meanings the speaker of this lexicon was taught, if that is known.
        weights: How often each meaning occurs.
        variants: All of each meaning's answers, where it was answered several times. The measures
            take them all, and networks are taught `words`.
        name: A title for reports.
        notes: What a reader of the results should know about it.

    Attributes:
        symbols: Each word as a tuple of symbols, or None.
        variants: Each meaning's answers as tuples of symbols; None if there is one at most.

    Examples:
        >>> import deeplinear as dl
        >>> meanings = {"shape": ["dot", "dot", "box"], "colour": ["red", "blue", "red"]}
        >>> dl.lexicon.Lexicon(meanings, ["kalu", "kami", None]).symbols
        (('k', 'a', 'l', 'u'), ('k', 'a', 'm', 'i'), None)
    """

    def __init__(
        self,
        meanings: Meanings | Mapping[str, Iterable[object]],
        words: Iterable[str | Iterable[int] | None],
        *,
        separator: str | None = None,
        taught: Sequence[bool] | Bools | None = None,
        weights: Sequence[float] | Floats | None = None,
        variants: Iterable[Sequence[str]] | None = None,
        name: str = "lexicon",
        notes: Sequence[str] = (),
    ) -> None:
        self.meanings = meanings if isinstance(meanings, Meanings) else Meanings(meanings)
        if separator == "":
            raise invalid("separator", "at least one character, or None for graphemes", separator)
        words = list(self.meanings.in_order(words, "words"))
        taught = self.meanings.in_order(taught, "taught")
        weights = self.meanings.in_order(weights, "weights")
        variants = self.meanings.in_order(variants, "variants")
        if separator is None and any(isinstance(word, list | tuple | np.ndarray) for word in words):
            separator = " "
        self.separator, self.name, self.notes = separator, name, tuple(notes)
        self.symbols = tuple(_symbols(word, separator) for word in words)
        self.taught = None if taught is None else frozen(np.array(taught, dtype=bool))
        self.variants: tuple[tuple[Word, ...], ...] | None = None
        if variants is not None:
            each = ([_symbols(answer, separator) for answer in answers] for answers in variants)
            self.variants = tuple(tuple(one for one in own if one is not None) for own in each)
        given = {"words": self.symbols, "taught": self.taught, "variants": self.variants}
        for what, values in given.items():
            if values is not None and len(values) != len(self):
                raise invalid(f"The length of {what}", f"{len(self)}, one a meaning", len(values))
        for word, answers in zip(self.symbols, self.variants or (), strict=False):
            if word not in (answers or (None,)):
                raise invalid("Each meaning's `variants`", "answers that include its word", answers)
        self.weights = None if weights is None else frozen(item_weights(weights, len(self)))

    def __len__(self) -> int:
        return len(self.meanings)

    def __repr__(self) -> str:
        return f"Lexicon({self.name!r}, {len(self)} meanings, {len(set(self.spoken))} words)"

    @property
    def words(self) -> tuple[str | None, ...]:
        """Each meaning's word, in Unicode's composed form; None where it is missing."""
        return tuple(None if word is None else join(word, self.separator) for word in self.symbols)

    @cached_property
    def answered(self) -> Bools:
        """Which meanings have a word."""
        return frozen(np.array([word is not None for word in self.symbols]))

    @property
    def spoken(self) -> list[Word]:
        """The symbols of the words that are not missing."""
        return [word for word in self.symbols if word is not None]

    @cached_property
    def usage(self) -> list[dict[Word, float]]:
        """For each meaning that is answered, its words with their shares of its answers."""
        if self.variants is None:
            return [{word: 1.0} for word in self.spoken]
        return [
            {word: count / len(answers) for word, count in Counter(answers).items()}
            for answers in self.variants
            if answers
        ]

    def symbols_for(self, meanings: Meanings) -> tuple[Word | None, ...]:
        """This lexicon's words for other `meanings`; None for those that it lacks."""
        places = self.meanings.places_of(meanings)
        return tuple(None if place is None else self.symbols[place] for place in places)

    def table(self) -> "pd.DataFrame":
        """A row for each meaning: its attributes, `word`, and `taught` if that is known.

        The empty word is "∅", since a blank cell would be read back as a missing answer.
        """
        import pandas as pd

        names, columns = zip(*self.columns(), strict=True)
        return pd.DataFrame(zip(*columns, strict=True), columns=names)

    def columns(self) -> list[tuple[str, Sequence[Any]]]:
        """The names and values of `table`."""
        words = [END_MARK if word == "" else word for word in self.words]
        taught = [] if self.taught is None else [("taught", self.taught.tolist())]
        return [*self.meanings.attributes.items(), ("word", words), *taught]

    def dataset(self, code: str | type[Code] | Code = "position", holistic: float = 1.0) -> Dataset:
        """Meanings as inputs and words as targets.

        The input block "compositional" has a one-hot for each attribute, and the block "holistic"
        is r·I over the meanings. A meaning without a word has weight 0, so it is never taught.
        From 500 meanings the inputs are held as a sparse matrix.

        Args:
            code: "position", "aligned", or a `Code` of your own.
            holistic: r. With 0 there is no such block, and no word can be learned by rote.

        Returns:
            The dataset, whose runs `decode` turns back into words.
        """
        answered, spoken, count = self.answered, self.spoken, len(self)
        if not any(spoken):
            raise InputError(f"{self.name} has no words. Check the column of words (`signal`).")
        fitted = code if isinstance(code, Code) else code_class(code).fit(spoken)
        outputs = fitted.output_names()
        require_memory(3 * count * len(outputs), f"{count:,} meanings", "Use fewer.")
        targets = np.zeros((count, len(outputs)))
        targets[answered] = fitted.encode(spoken)
        sparse = count >= _SPARSE_FROM
        labels, columns = zip(*self.meanings.inputs(sparse=sparse).values(), strict=True)
        names = [name for block in labels for name in block]
        blocks = {"compositional": slice(len(names))}
        if holistic != 0:
            blocks["holistic"] = slice(len(names), None)
            names += self.meanings.names
            positive_number("holistic (if not 0)", holistic)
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
        if self.meanings.own_distances is not None:
            description["distances"] = self.meanings.own_distances.tolist()
            notes.append("`distances` enters the measures only; the network sees the attributes.")
        data = Dataset(
            _joined(columns, float(holistic), sparse),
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
            sparse=sparse,
        )
        # Sparse targets would mean that only the outputs which they store are passed on.
        return Dataset.of(replace(data.contents, targets=frozen(targets))) if sparse else data


def _joined(columns: Sequence[Any], holistic: float, sparse: bool) -> Any:
    """The attributes' blocks side by side, and then r·I unless r is 0."""
    count = columns[0].shape[0]
    if not sparse:
        return np.hstack([*columns, holistic * np.eye(count, count if holistic else 0)])
    from scipy.sparse import csr_array, eye_array, hstack

    own = [holistic * eye_array(count)] if holistic else []
    return hstack([csr_array(block) for block in (*columns, *own)])


def _symbols(word: object, separator: str | None) -> Word | None:
    if isinstance(word, str):
        return () if word == END_MARK else split(word, separator)
    if isinstance(word, list | tuple | np.ndarray):
        if all(isinstance(symbol, Integral) for symbol in word):
            return tuple(map(str, word))
    elif is_missing(word):
        return None
    raise invalid("Each word", "text, a list of integers, or None for a missing answer", word)


Attributes = Sequence[int] | Mapping[str, int | Sequence[object]]

_CONSONANTS, _VOWELS = "ghklmnpw", "aeiou"


def all_meanings(attributes: Attributes = (3, 3, 3)) -> Meanings:
    """Every combination of values. Give each attribute's values, or only how many it has."""
    named: Any = attributes
    if not isinstance(attributes, Mapping):
        named = {f"attribute{number}": size for number, size in enumerate(attributes, 1)}
    values: dict[str, Any] = {
        name: given if np.iterable(given) else range(1, whole_number("attributes", given) + 1)
        for name, given in named.items()
    }
    count = math.prod(map(len, values.values()))
    if not values or not count:
        raise invalid("attributes", "at least one attribute, each with a value", attributes)
    require_memory(30 * count * len(values), f"{count:,} meanings", "Use fewer values.")
    columns = zip(*itertools.product(*values.values()), strict=True)
    return Meanings(dict(zip(values, columns, strict=True)))


def random_language(
    attributes: Attributes = (3, 3, 3),
    *,
    syllables: int | Sequence[str] = 9,
    lengths: Sequence[int] = (2, 3, 4),
    seed: int = 0,
) -> Lexicon:
    """A holistic lexicon: every meaning has a random word of its own.

    Args:
        attributes: Each attribute's values, or how many it has.
        syllables: The syllables, or how many consonant–vowel syllables to draw (up to 40).
        lengths: The numbers of syllables that a word may have, all equally likely.
        seed: The seed of the draws.

    Returns:
        A lexicon of every combination of the attributes' values.

    Examples:
        >>> import deeplinear as dl
        >>> dl.lexicon.random_language({"shape": ["dot", "box"], "colour": 3})
        Lexicon('random language 0', 6 meanings, 6 words)
    """
    meanings = all_meanings(attributes)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    if not isinstance(syllables, Sequence):
        stock = [consonant + vowel for consonant in _CONSONANTS for vowel in _VOWELS]
        if whole_number("syllables", syllables) > len(stock):
            raise invalid("syllables", f"at most {len(stock)}, or a list of them", syllables)
        syllables = rng.choice(stock, syllables, replace=False).tolist()
    assert isinstance(syllables, Sequence)
    sizes = [whole_number("lengths", length) for length in lengths]
    words: dict[str, None] = {}
    for _ in range(1000 * len(meanings) if syllables and sizes else 0):
        picks = rng.integers(len(syllables), size=sizes[rng.integers(len(sizes))])
        words["".join(syllables[pick] for pick in picks)] = None
        if len(words) == len(meanings):
            return Lexicon(meanings, list(words), name=f"random language {seed}")
    raise InputError(
        f"These syllables make too few words for {len(meanings):,} meanings. "
        "Use more syllables or greater lengths."
    )


@dataclass(frozen=True)
class Coding:
    """What `Lexicon.dataset` left in a dataset's `info`."""

    code: Code
    meanings: Meanings
    symbols: Sequence[str]
    separator: str | None


def has_words(data: Dataset) -> bool:
    """Whether a dataset, or its first generation, was made from a lexicon.

    Args:
        data: Any dataset. `decode` needs one for which this is true.

    Returns:
        True if its outputs can be decoded as words.
    """
    return "lexicon" in data.origin.info


def coding_of(data: Dataset) -> Coding:
    """The code and the meanings of the first generation's data."""
    return _coding(data.origin)


@per_dataset
def _coding(origin: Dataset) -> Coding:
    if not has_words(origin):
        raise NotApplicableError(
            f"{origin.name!r} was not made from a lexicon, so it has no words. Read it with "
            "`meaning` and `signal`, or start from Lexicon.dataset()."
        )
    if np.abs(origin.weights @ origin.targets).max() < 1e-12:
        raise NotApplicableError("Centred targets cannot be decoded. Leave out the centring.")
    info = origin.info["lexicon"]
    attributes = {name: origin.categories[name] for name in info["attributes"]}
    meanings = Meanings(attributes, info["numeric"], info["circular"], info.get("distances"))
    fields = dict(info["code"])
    code = code_class(fields.pop("name"))(**fields)
    return Coding(code, meanings, info["symbols"], info["separator"])


def decode(source: Run | Dataset, epoch: int | None = None) -> Lexicon:
    """The words that a run gives for all meanings, or those that a dataset teaches.

    Args:
        source: A run, such as `chain[-1]`, or a dataset that was made from a lexicon.
        epoch: For a run; by default its last.

    Returns:
        The lexicon. Meanings that a dataset leaves out are missing, and a run's has `taught`.

    Examples:
        >>> import deeplinear as dl
        >>> lexicon = dl.lexicon.random_language()
        >>> dl.lexicon.decode(lexicon.dataset()).words == lexicon.words
        True
    """
    if not isinstance(source, Run | Dataset):
        raise invalid("source", "a Run, such as chain[-1], or a Dataset", type(source).__name__)
    data = source.data if isinstance(source, Run) else source
    coding = coding_of(data)
    taught = np.zeros(len(coding.meanings), dtype=bool)
    taught[data.origin_rows] = data.weights > 0
    if isinstance(source, Run):
        said = dict(enumerate(coding.code.decode(source.outputs(epoch))))
    else:
        targets = data.targets
        rows = zip(data.origin_rows.tolist(), coding.code.decode(targets), targets, strict=True)
        said = {row: word for row, word, target in rows if target.any()}
    return Lexicon(
        coding.meanings,
        [join(said[row], coding.separator) if row in said else None for row in range(len(taught))],
        separator=coding.separator,
        taught=taught if isinstance(source, Run) else None,
        name=data.origin.name,
    )
