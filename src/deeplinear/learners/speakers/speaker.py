"""The speaker: its parameters, its file, and what it says."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import (
    InputError,
    NotApplicableError,
    invalid,
    one_of,
    positive_number,
    share,
    unknown_name,
    whole_number,
)
from deeplinear.io.formats.files import decode, read_bytes
from deeplinear.learners.protocol import Learner
from deeplinear.learners.speakers.lessons import Alphabet, lesson_in
from deeplinear.learners.speakers.person import Person, answer_all
from deeplinear.learners.speakers.run import SpeakerRun, WordLearner, position_code
from deeplinear.learners.speakers.weights import ABILITIES
from deeplinear.lexicon.codes import alphabet, split
from deeplinear.lexicon.lexicons import Lexicon, coding_of, has_words
from deeplinear.options.parts import DeclaredSpeaker
from deeplinear.results.writing import atomic

# Format 1 lacks `selectivity` and `trust`, whose defaults are what it meant.
_FORMAT, _EARLIER = "deeplinear speaker 2", "deeplinear speaker 1"
MODELS = ("deep", "shallow", "exemplar", "blind")
SHARES = ("lapse", "noise")

_ABOVE_ZERO = ("time", "noise", "ending", "span")
# These are exponents, and larger ones would overflow.
_LIMITS = {"time": 1e3, "length": 25.0, "selectivity": 30.0, "trust": 30.0} | dict.fromkeys(
    ("context", "onset", "ahead", "behind", "recall_spread", "focus_spread", "echo_spread"), 100.0
)
_LARGEST = 1e6


@dataclass(frozen=True)
class Speaker(DeclaredSpeaker, WordLearner):
    """A learner of words that gives every word a probability. `language.fit` fits one to people.

    Asked for a meaning, it weighs the words that it was taught and those that it has said. It
    either recalls one of them whole, or spells a word by analogy with them all: each place in each
    word votes for the next symbol, more strongly the better it matches what has been said so far.
    Each person has an ability z of −1.22, 0 or 1.22. The defaults are round numbers of the size
    that people give, with fixed attention. The manual's page on speakers has the formulas.

    Args:
        model: What weighs the taught words: a "deep" or "shallow" linear network, the likeness of
            the meanings ("exemplar"), or nothing ("blind").
        time: How long the network trains.
        holistic: The weight of a meaning's own input, against 1 for all its attributes together.
        salience: The relative weight of attributes, by name and in any case. One that is not named
            has the mean of those that are.
        focus: How strongly the weights of taught words follow the model.
        echo_focus: How strongly those of earlier answers follow the likeness of the meanings.
        lapse: The share of either weight that ignores the meaning.
        recall: The odds of recalling a taught word whole, against spelling a word.
        repeat: Likewise for earlier answers, once there are as many as taught words.
        echo: An earlier answer's weight in spelling, against 1 for a taught word.
        context: The logarithm of the gain in a vote for matching the last four symbols.
        onset: Likewise for matching all symbols from the word's start.
        ahead: The logarithm of the loss for each of up to two places that a voter lies ahead.
        behind: Likewise for lying behind.
        noise: The share of symbols that are drawn at random from the alphabet.
        ending: A factor on the odds of ending a word at the taught words' mean length.
        length: The power of the word's relative length in that factor.
        span: The length, in symbols, beyond which a word is a burden, and ends sooner.
        recall_spread: `recall` and `repeat` are multiplied by exp(this × z).
        focus_spread: `focus` and `echo_focus` are multiplied by exp(this × z).
        echo_spread: `echo` is divided by exp(this × z).
        selectivity: An attribute's salience is multiplied by exp(this × r), where r is how far the
            lesson's words differ as their meanings do in that attribute.
        trust: `focus` and `echo_focus` are multiplied by exp(this × the largest r, to 0.6).
        file: Where it was loaded from, if it was.

    Examples:
        >>> import deeplinear as dl
        >>> lexicon = dl.lexicon.random_language()
        >>> speaker = dl.Speaker(recall=100, focus=50, lapse=0)
        >>> bool(speaker.probabilities(lexicon, lexicon.words[:1])[0, 0] > 0.98)
        True
        >>> len(dl.language.iterate_words(lexicon, dl.Speaker(), generations=3))
        3
    """

    model: str = "shallow"
    time: float = 2.0
    holistic: float = 0.25
    salience: Mapping[str, float] | Sequence[tuple[str, float]] = ()
    focus: float = 4.0
    echo_focus: float = 4.0
    lapse: float = 0.1
    recall: float = 0.25
    repeat: float = 0.2
    echo: float = 1.5
    context: float = 6.0
    onset: float = 5.0
    ahead: float = 0.75
    behind: float = 1.0
    noise: float = 0.01
    ending: float = 1.0
    length: float = 2.5
    span: float = 7.0
    recall_spread: float = 1.25
    focus_spread: float = 0.6
    echo_spread: float = 0.5
    selectivity: float = 0.0
    trust: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("model", self.model, MODELS)
        for name in NUMBERS:
            value, most = getattr(self, name), _LIMITS.get(name, _LARGEST)
            if name in SHARES:
                share(name, value)
            if value != 0 or name in _ABOVE_ZERO:
                value = positive_number(name, value)
            if value > most:
                raise invalid(name, f"at most {most:g}", value)
            object.__setattr__(self, name, float(value))
        try:
            named = dict(self.salience)
        except (TypeError, ValueError):
            raise invalid("salience", "a weight for each attribute's name", self.salience) from None
        pairs = [(str(name), positive_number("salience", value)) for name, value in named.items()]
        object.__setattr__(self, "salience", tuple(pairs))

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that make this speaker, fit for JSON."""
        numbers = {name: getattr(self, name) for name in NUMBERS}
        return {"model": self.model, **numbers, "salience": dict(self.salience)}

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the parameters as a small JSON file."""
        entries = {"format": _FORMAT, "parameters": self.parameters}
        with atomic(path) as temporary:
            temporary.write_text(json.dumps(entries, indent=2, ensure_ascii=False) + "\n", "utf-8")
        return Path(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The speaker in a file that `save` or `deeplinear fit` wrote."""
        name, cure = Path(path).name, "deeplinear fit writes a speaker's file."
        text, known = decode(read_bytes(path), name)[0], cls().parameters
        try:
            entries = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not valid JSON ({error}). {cure}") from None
        if not isinstance(entries, dict) or not isinstance(entries.get("parameters"), dict):
            raise InputError(f'{name} holds no speaker, since it has no "parameters". {cure}')
        if entries.get("format", _FORMAT) not in (_FORMAT, _EARLIER):
            raise InputError(
                f"{name} has the format {entries['format']!r}, and this deeplinear reads "
                f"{_FORMAT!r}. Upgrade deeplinear, or fit the speaker again."
            )
        if strange := [key for key in entries["parameters"] if key not in known]:
            raise unknown_name("parameter of a speaker", strange[0], known)
        try:
            return cls(**entries["parameters"], file=os.fspath(path))
        except InputError as error:
            raise InputError(f"In {name}, {error}") from None

    @classmethod
    def from_options(cls, **values: Any) -> Self:
        return cls.load(values["file"])

    def probabilities(
        self, lesson: Lexicon, words: Iterable[str], symbols: Iterable[str] = ()
    ) -> Floats:
        """P(word | lesson, meaning), if that meaning is the first that a person is asked for.

        Args:
            lesson: The taught words. Those of the other meanings are missing.
            words: The words to score.
            symbols: Symbols of the alphabet besides those in `lesson` and `words`.

        Returns:
            Shape (words, meanings). Over all words of the alphabet, each column sums to 1.
        """
        asked = [split(word, lesson.separator) for word in words]
        signs = Alphabet([*alphabet([*lesson.spoken, *asked]), *symbols])
        longest = max(map(len, [*lesson.spoken, *asked]), default=0)
        people = [Person(self, lesson, signs, longest, ability) for ability in ABILITIES]
        logs = [[person.log_chances(word) for word in asked] for person in people]
        return np.asarray(np.exp(logs).mean(axis=0)).reshape(len(asked), len(lesson))

    def speak(self, lesson: Lexicon, seed: int = 0) -> Lexicon:
        """One person's word for every meaning.

        Args:
            lesson: The taught words. Those of the other meanings are missing.
            seed: Draws the person's ability, the order of asking, and the words.
        """
        rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
        return answer_all(self, [lesson], (), rng)[0]

    def attention(self, attributes: Sequence[str]) -> Floats:
        """The shares of `salience` among these attributes."""
        named = {name.casefold(): value for name, value in dict(self.salience).items()}
        usual = np.mean(list(named.values()) or [1.0])
        values = np.array([named.get(name.casefold(), usual) for name in attributes])
        return np.asarray(values / values.sum())

    def salience_notes(self, attributes: Sequence[str]) -> tuple[str, ...]:
        """A note if the speaker has a salience for other attributes than these."""
        named = {name.casefold(): name for name in dict(self.salience)}
        unknown = [name for name in attributes if name.casefold() not in named]
        if not named or not unknown:
            return ()
        return (
            f"The speaker knows how salient {', '.join(named.values())} are. It gives the mean "
            f'salience to {", ".join(unknown)}. Rename them under "salience" in its file to '
            "change that.",
        )

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple[Learner, tuple[str, ...]]:
        if not has_words(data):
            raise NotApplicableError(
                f"A speaker learns words, and {data.name!r} is no lexicon. "
                "Read one with `meaning` and `signal`."
            )
        # Checks and bands ask for "descent" to have a learner trained in its own way.
        if method not in (None, "auto", "descent"):
            raise NotApplicableError(f"The method {method!r} describes networks, not a speaker.")
        position_code(data)
        notes = self.salience_notes(list(coding_of(data).meanings.attributes))
        if data.origin.info["lexicon"]["holistic"] != 1:
            notes += ("`holistic` has no effect on what a speaker says, since it has its own.",)
        return self, notes

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> SpeakerRun:
        """Teach a new person the words of `data`, and ask for every meaning's word."""
        code, lesson = position_code(data), lesson_in(data)
        person = Person(self, lesson, Alphabet(code.symbols), code.length, rng.choice(ABILITIES))
        asked, words = person.copy(), {}
        for meaning in rng.permutation(len(lesson)).tolist():
            (words[meaning],) = asked.say(meaning, 1, rng)
            asked.hear(meaning, words[meaning])
        description = {"learner": "Speaker", "method": "speaker", "speaker": self.model}
        said = tuple(words[meaning] for meaning in range(len(lesson)))
        return SpeakerRun(data, schedule, description, words=said, person=person)

    def scaled(self, **factors: float) -> Self:
        """The speaker with these parameters multiplied, but kept within their limits.

        For a share the factor is on its odds, and for `salience` it is a power.
        """
        changed: dict[str, Any] = {}
        for name, factor in factors.items():
            value = getattr(self, name)
            if name == "salience":
                powers = {attribute: weight**factor for attribute, weight in value}
                mean = sum(powers.values()) / max(len(powers), 1)
                changed[name] = {attribute: power / mean for attribute, power in powers.items()}
            elif name in SHARES:
                changed[name] = value * factor / (value * factor + 1 - value)
            else:
                changed[name] = min(value * factor, _LIMITS.get(name, _LARGEST))
        return replace(self, **changed, file=None)


#: The names of the parameters that are numbers.
NUMBERS = tuple(field.name for field in fields(Speaker) if field.type is float)
