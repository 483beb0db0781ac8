"""The one table of word measures, which tables, figures, sweeps and the page all read."""

import inspect
import math
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from deeplinear.errors import InputError, invalid, unknown_name
from deeplinear.language import measures
from deeplinear.language.measures import Mantel, Undefined
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.machine import pickle_with_code
from deeplinear.results.wording import cell_text, decimals, p_text

NO_PARENT = "there is no parent"
# The other columns of the tables that measures stand in.
_TAKEN = (
    "all", "usual", "answered", "missing", "undefined", "generation", "chain", "learner", "cell",
    "seed", "status", "reason", "notes", "error", "loss", "surviving_modes",
    "surviving_dimensions", "kept_modes", "lost_modes",
)  # fmt: skip
_LIMITS = {
    **dict.fromkeys(("structure", "topsim"), (-1.0, 1.0)),
    **dict.fromkeys(
        ("posdis", "bosdis", "rcr", "transmission_error", "change", "agreement", "success"),
        (0.0, 1.0),
    ),
    **dict.fromkeys(("raw_error", "communicative_cost"), (0.0, math.inf)),
    "distinct": (1.0, math.inf),
}


@dataclass(frozen=True)
class Case:
    """A lexicon that is being measured, with all else that a measure may depend on.

    Attributes:
        parents: The lexicons that it was learned from: several in a population, none at the start.
        agreement: That of its population, if it has one.
        success: The share of its speaker's words that were understood, in a group that talks.
        earlier: The last recorded lexicon of its chain, where its parent was not recorded.
    """

    lexicon: Lexicon
    parents: Sequence[Lexicon] = ()
    permutations: int | None = None
    seed: int = 0
    agreement: float | None = None
    success: float | None = None
    earlier: Lexicon | None = None

    @cached_property
    def mantel(self) -> Mantel:
        """The test that z and p share."""
        return measures.mantel(self.lexicon, self.permutations, self.seed)


@dataclass(frozen=True)
class WordMeasure:
    """One row of the table of measures. `add_measure` makes one.

    Attributes:
        name: Its column, and its key in JSON and in sweeps.
        label: Its title in figures.
        header: Its heading in the terminal.
        about: A sentence on what it shows.
        value: Works it out. None means that the measure has no place in this table.
        decimals: How many the terminal shows.
        from_zero: Whether a figure's axis should reach down to 0.
        usual: Whether it is computed when no measures are named.
        headline: Whether summaries, such as the page and a comparison's figure, show it.
        averaged: Whether its mean over chains says anything. That of p-values does not.
    """

    name: str
    label: str
    header: str
    about: str
    value: Callable[[Case], float | None]
    decimals: int = 3
    from_zero: bool = False
    usual: bool = True
    headline: bool = False
    averaged: bool = True

    def text(self, value: float) -> str:
        """A value as a table or a sentence shows it."""
        if self.name == "distinct":
            return cell_text(round(float(value), 1))
        return p_text(value) if self.name == "mantel_p" else decimals(self.decimals)(value)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that it can be."""
        return _LIMITS.get(self.name, (-math.inf, math.inf))

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a user's function by value, since a sweep's workers never run the user's script."""
        if BUILT_IN.get(self.name) is self:
            return measure_named, (self.name,)
        functions = getattr(self.value, "args", (self.value,))
        return _unpickled, (pickle_with_code(vars(self), functions),)


#: Names or rows of the table, as a list or as "a,b". "all" is every one. "usual", or None,
#: is those that are computed unasked.
Choice = str | Sequence[str | WordMeasure] | None


def _unpickled(fields: bytes) -> WordMeasure:
    return WordMeasure(**pickle.loads(fields))


def _alone(function: Callable[[Lexicon], float], case: Case) -> float:
    return function(case.lexicon)


def _with_parent(function: Callable[[Lexicon, Lexicon], float], case: Case) -> float:
    values = [function(case.lexicon, parent) for parent in case.parents] or [Undefined(NO_PARENT)]
    return values[0] if len(values) == 1 else float(np.mean(values))


def _change(case: Case) -> float | None:
    return None if case.earlier is None else measures.transmission_error(case.lexicon, case.earlier)


def _mantel_z(case: Case) -> float:
    if case.permutations is None:
        return measures.exact_z(case.lexicon)
    return case.mantel.z if case.permutations else np.nan


def _row(function: Callable[[Lexicon], float], label: str, about: str, **more: Any) -> WordMeasure:
    """The row of a function of one lexicon, under that function's name."""
    header = more.pop("header", label)
    return WordMeasure(function.__name__, label, header, about, partial(_alone, function), **more)


_ROWS = (
    _row(
        measures.distinct,
        "Distinct words",
        "The number of different words.",
        header="Words",
        decimals=1,
        from_zero=True,
        headline=True,
    ),
    _row(
        measures.structure,
        "Structure",
        "How far similar meanings have similar words.",
        headline=True,
    ),
    WordMeasure(
        "mantel_z",
        "Mantel z",
        "z",
        "How many standard deviations the structure lies above that of shuffled words.",
        _mantel_z,
        decimals=1,
    ),
    WordMeasure(
        "mantel_p",
        "Mantel p",
        "p",
        "The share of shuffles of the words that have at least as much structure.",
        lambda case: case.mantel.p if case.permutations != 0 else np.nan,
        averaged=False,
    ),
    _row(
        measures.topsim,
        "Topsim",
        "The rank correlation between the distances of meanings and of words.",
    ),
    _row(
        measures.posdis,
        "Posdis",
        "How far each position in a word names one attribute.",
        from_zero=True,
    ),
    _row(
        measures.bosdis,
        "Bosdis",
        "How far the count of each symbol names one attribute.",
        from_zero=True,
    ),
    WordMeasure(
        "transmission_error",
        "Transmission error",
        "Error",
        "The mean normalised edit distance from the parent's words.",
        partial(_with_parent, measures.transmission_error),
        from_zero=True,
        headline=True,
    ),
    _row(
        measures.communicative_cost,
        "Communicative cost",
        "The bits that a listener still lacks after hearing a word.",
        header="Cost",
        decimals=2,
        from_zero=True,
        headline=True,
    ),
    _row(
        measures.rcr,
        "RCR",
        "The rank of the coded words ÷ their number. Shared parts lower it.",
        decimals=2,
    ),
    WordMeasure(
        "agreement",
        "Agreement",
        "Agreement",
        "How far the learners of a population say the same.",
        lambda case: case.agreement,
    ),
    WordMeasure(
        "success",
        "Communicative success",
        "Success",
        "The share of a speaker's words that the listener understood.",
        lambda case: case.success,
        decimals=2,
        from_zero=True,
        headline=True,
    ),
    WordMeasure(
        "change",
        "Change since the last recorded step",
        "Change",
        "The transmission error's formula, taken across generations that were not recorded.",
        _change,
        from_zero=True,
        headline=True,
    ),
    WordMeasure(
        "raw_error",
        "Edits from the parent",
        "Edits",
        "The mean edit distance from the parent's words, not normalised.",
        partial(_with_parent, partial(measures.transmission_error, normalised=False)),
        decimals=2,
        from_zero=True,
        usual=False,
    ),
    WordMeasure(
        "raw_structure",
        "Structure, by raw edits",
        "Raw r",
        "Structure with edit distances that are not normalised.",
        partial(_alone, partial(measures.structure, normalised=False)),
        usual=False,
    ),
    WordMeasure(
        "padded_topsim",
        "Topsim, padded as in EGG",
        "Padded",
        "Topsim of the words padded to one length, as the EGG toolkit has them.",
        partial(_alone, partial(measures.topsim, padded=True)),
        usual=False,
    ),
)
#: The library's own measures, by name.
BUILT_IN = {row.name: row for row in _ROWS}
_added: dict[str, WordMeasure] = {}


def add_measure(
    name: str, function: Callable[..., float], label: str | None = None, about: str = ""
) -> WordMeasure:
    """Add a word measure of your own, for as long as this Python process lasts.

    It then appears in `measure`, `compare`, their figures, sweeps (whose workers are sent the
    function) and the page. Adding a name again replaces your earlier measure.

    Args:
        name: Its column, such as "length".
        function: `function(lexicon)`, or `function(lexicon, parent)` for a measure of change,
            which is missing where there is no parent. It returns a number, or `Undefined(reason)`.
        label: Its title in figures; by default the name.
        about: A sentence on what it shows, for the page.

    Returns:
        Its row in the table of measures.

    Examples:
        >>> import deeplinear as dl
        >>> def longest(lexicon):
        ...     return max(map(len, lexicon.spoken))
        >>> _ = dl.language.add_measure("longest", longest, "Longest word")
        >>> dl.language.measure(dl.lexicon.random_language())["longest"].tolist()
        [8]
        >>> dl.language.remove_measure("longest")
    """
    if not isinstance(name, str) or not name.isidentifier():
        raise invalid("name", "letters, digits and underscores, such as 'word_length'", name)
    if name in BUILT_IN or name in _TAKEN or name.startswith("strength_"):
        raise InputError(f"The tables already have a column {name!r}. Choose another `name`.")
    if not (_takes(function, 1) or _takes(function, 2)):
        raise invalid("function", "a function of a lexicon, or of it and its parent", function)
    value = partial(_alone if _takes(function, 1) else _with_parent, function)
    title = name.replace("_", " ").capitalize() if label is None else str(label)
    _added[name] = WordMeasure(name, title, title, about, value, headline=True)
    return _added[name]


def remove_measure(name: str) -> None:
    """Take away a measure that `add_measure` added.

    Args:
        name: The name that it was added under.
    """
    if _added.pop(name, None) is None:
        raise unknown_name("added measure", name, _added)


def word_measures(choice: Choice = "all") -> list[WordMeasure]:
    """Rows of the table of measures, your own among them.

    Args:
        choice: Names, as a list or as "a,b"; "all" stands for every measure, and "usual" (or
            None) for those that are computed unasked.

    Returns:
        Each chosen measure once, in the order given.

    Examples:
        >>> import deeplinear as dl
        >>> [one.label for one in dl.language.word_measures("structure,distinct")]
        ['Structure', 'Distinct words']
    """
    known = [*_ROWS, *_added.values()]
    sets = {"all": known, "usual": [one for one in known if one.usual]}
    choice = "usual" if choice is None else choice
    chosen: list[WordMeasure] = []
    for entry in choice if isinstance(choice, list | tuple) else [choice]:
        if isinstance(entry, WordMeasure):
            chosen.append(entry)
            continue
        for name in filter(None, map(str.strip, str(entry).split(","))):
            chosen += sets[name] if name in sets else [measure_named(name)]
    if not chosen:
        raise invalid("measures", "at least one name, such as 'structure'", choice)
    return list({one.name: one for one in chosen}.values())


def measure_named(name: str) -> WordMeasure:
    """One row of the table. A hyphen may stand for an underscore."""
    known = BUILT_IN | _added
    if (found := known.get(name.replace("-", "_"))) is None:
        raise unknown_name("measure", name, known)
    return found


def row_of(case: Case, chosen: Sequence[WordMeasure]) -> dict[str, Any]:
    """The chosen measures of one lexicon, and the reasons why any of them are `undefined`."""
    answered = len(case.lexicon.spoken)
    row: dict[str, Any] = {"answered": answered, "missing": len(case.lexicon) - answered}
    reasons: dict[str, list[str]] = {}
    for one in chosen:
        value: Any = one.value(case)
        if value is None and one.name in BUILT_IN:
            continue
        if not isinstance(value, Real | np.bool_):
            raise invalid(f"The measure {one.name!r}", "a number, or Undefined(reason)", value)
        if isinstance(value, Undefined):
            reasons.setdefault(value.reason, []).append(one.name)
        row[one.name] = value if isinstance(value, int) else float(value)
    row["undefined"] = "; ".join(f"{', '.join(names)}: {why}" for why, names in reasons.items())
    return row


def _takes(function: object, count: int) -> bool:
    """Whether `function` can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)  # type: ignore[arg-type]
    except TypeError:
        return False
    return True
