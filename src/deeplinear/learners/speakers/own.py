"""Speakers of the user's own: any object with `speak(lesson, seed=)`, such as a language model."""

import inspect
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, MissingExtraError, positive_number
from deeplinear.learners.speakers.lessons import lesson_in
from deeplinear.learners.speakers.run import WordLearner, WordsRun, position_code
from deeplinear.lexicon.codes import PositionCode, alphabet
from deeplinear.lexicon.lexicons import Lexicon

# A language model that has not ended its line by then is cut off.
_MOST_TOKENS = 12


def is_own_speaker(learner: object) -> bool:
    """Whether `learner` speaks, and is not already a learner with `fit`."""
    return hasattr(learner, "speak") and not isinstance(learner, WordLearner)


class OutgrownError(Exception):
    """Words do not fit the chain's code. It must start again with this wider `code`."""

    def __init__(self, code: PositionCode) -> None:
        self.code = code


@dataclass(frozen=True, repr=False)
class OwnSpeaker(WordLearner):
    """A user's speaker as a learner. It is asked only once for each lesson and seed."""

    speaker: Any
    _said: dict[Any, Lexicon] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        try:
            inspect.signature(self.speaker.speak).bind("lesson", seed=0)
        except TypeError as error:
            raise InputError(
                f"{self!r}.speak must take (lesson, seed=), but: {error}. Give an object, and not "
                "its class."
            ) from None

    def __repr__(self) -> str:
        return str(getattr(self.speaker, "__name__", type(self.speaker).__name__))

    def answers(self, lesson: Lexicon, rng: np.random.Generator) -> Lexicon:
        """Its word for every meaning of the `lesson`. Where it gives none, the word is empty."""
        seed = int(rng.integers(2**31))
        if (key := (seed, lesson.symbols)) not in self._said:
            said = self.speaker.speak(lesson, seed=seed)
            if isinstance(said, Lexicon):
                places = said.meanings.places_of(lesson.meanings)
                said = [None if place is None else said.words[place] for place in places]
            words = list(said) if isinstance(said, Iterable) and not isinstance(said, str) else []
            if len(words) != len(lesson) or not all(isinstance(w, str | None) for w in words):
                raise InputError(
                    f"{self!r}.speak must return a Lexicon, or a string for each of the "
                    f"{len(lesson):,} meanings; got {str(said)[:80]}."
                )
            self._said[key] = Lexicon(
                lesson.meanings,
                [word or "∅" for word in words],
                separator=lesson.separator,
                taught=lesson.answered,
            )
        return self._said[key]

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> WordsRun:
        code, words = position_code(data), self.answers(lesson_in(data), rng).spoken
        symbols, length = alphabet([tuple(code.symbols), *words]), max(map(len, words))
        if len(symbols) > len(code.symbols) or length > code.length:
            raise OutgrownError(PositionCode(symbols, max(length, code.length)))
        description = {"learner": repr(self), "method": "speaker"}
        return WordsRun(data, schedule, description, words=tuple(words))


@dataclass(frozen=True)
class LanguageModel:
    """A causal language model as a speaker. It needs the extra `transformers`.

    Its prompt is the lesson in random order, a line such as "circle red: kalu" for each meaning,
    and then one meaning whose line it is to finish. Each meaning is asked for on its own.

    Args:
        name: A model's folder, or its name on the Hugging Face hub, from which it is downloaded.
        temperature: Of its draws; 0 takes the likeliest token.
    """

    name: str | os.PathLike[str]
    temperature: float = 1.0

    def __post_init__(self) -> None:
        if self.temperature != 0:
            positive_number("temperature", self.temperature)

    def speak(self, lesson: Lexicon, seed: int = 0) -> list[str]:
        """Its word for each meaning of the `lesson`."""
        torch, tokenizer, model = self._loaded
        names, order = lesson.meanings.names, np.random.default_rng(seed).permutation(len(lesson))
        shown = "".join(f"{names[n]}: {lesson.words[n]}\n" for n in order if lesson.answered[n])
        prompts = tokenizer(
            [f"{shown}{name}:" for name in names], return_tensors="pt", padding=True
        )
        drawing = {"do_sample": True, "temperature": self.temperature, "top_k": 0}
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            tokens = model.generate(
                **prompts,
                **(drawing if self.temperature else {"do_sample": False}),
                max_new_tokens=_MOST_TOKENS,
                pad_token_id=tokenizer.pad_token_id,
            )
        start = prompts["input_ids"].shape[1]
        lines = tokenizer.batch_decode(tokens[:, start:], skip_special_tokens=True)
        return [line.partition("\n")[0].strip() for line in lines]

    @cached_property
    def _loaded(self) -> tuple[Any, Any, Any]:
        try:
            import torch
            from transformers import AutoModelForCausalLM, AutoTokenizer
        except ImportError:
            raise MissingExtraError.of("transformers", "A language model") from None
        tokenizer = AutoTokenizer.from_pretrained(self.name, padding_side="left")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return torch, tokenizer, AutoModelForCausalLM.from_pretrained(self.name).eval()
