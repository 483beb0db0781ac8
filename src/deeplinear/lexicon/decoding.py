"""From a dataset or run back to words."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.errors import NotApplicableError, invalid
from deeplinear.lexicon.codes import Code, restored_code
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.lexicon.meanings import Meanings
from deeplinear.lexicon.symbols import join


@dataclass(frozen=True)
class Coding:
    """What `Lexicon.dataset` left in a dataset's `info`."""

    code: Code
    meanings: Meanings
    symbols: Sequence[str]
    separator: str | None


# Every step of every generation asks about the same original data.
_codings: WeakKeyDictionary[Dataset, Coding] = WeakKeyDictionary()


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
    origin = data.origin
    if origin not in _codings:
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
        code = restored_code(info["code"])
        _codings[origin] = Coding(code, meanings, info["symbols"], info["separator"])
    return _codings[origin]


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
