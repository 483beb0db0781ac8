"""A speaker in the place of each person."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from deeplinear.language.replay.lessons import Round, Trial, symbols_in
from deeplinear.language.replay.model_chains import Design, Generation, Place, Predictions
from deeplinear.learners.speakers.lessons import Alphabet
from deeplinear.learners.speakers.likelihood import Answers
from deeplinear.learners.speakers.own import OwnSpeaker
from deeplinear.learners.speakers.person import answer_all, first_answers
from deeplinear.learners.speakers.speaker import Speaker
from deeplinear.lexicon.codes import Word, normalised_distances
from deeplinear.lexicon.lexicons import Lexicon
from deeplinear.progress import tracked

# Of each ability, the draws from which a best word is found.
_DRAWS = 20
# So many simulated people have each person's lesson, for the share of the modes kept.
_ROUNDS = 4
_MOST_REPLACEMENTS = 20
# Speakers are drawn together, in batches of about so many pairs of meanings.
_BATCH = 200_000


def answers_of(design: Design, rng: np.random.Generator) -> Answers:
    """The trials' lessons and answers, ready to be scored in bits."""
    lessons, people = [one.lesson for one in design.trials], [one.person for one in design.trials]
    return Answers(lessons, people, Alphabet(design.symbols), rng)


def simulated_answers(speaker: Speaker, design: Design, rng: np.random.Generator) -> list[Round]:
    """Several rounds of a new speaker's words for each person's lesson."""
    lessons = [trial.lesson for trial in design.trials]
    rounds = (answer_all(speaker, lessons, design.symbols, rng) for _ in range(_ROUNDS))
    return [[one.symbols for one in said] for said in rounds]


def speaker_generation(
    speaker: Speaker | OwnSpeaker, design: Design, rng: np.random.Generator
) -> Generation:
    """Generations of such speakers. One who leaves too few words is replaced."""
    symbols, teaching = symbols_in(design.people), design.teaching

    def speak(lessons: list[Lexicon]) -> list[Lexicon]:
        if isinstance(speaker, OwnSpeaker):
            said = [speaker.answers(lesson, rng) for lesson in lessons]
        else:
            step, said = max(1, _BATCH // max(map(len, lessons)) ** 2), []
            for start in range(0, len(lessons), step):
                said += answer_all(speaker, lessons[start : start + step], symbols, rng)
        if not teaching.production:
            return said
        pairs = zip(said, lessons, strict=True)
        return [teaching.heard(words.dataset(), lesson, rng) for words, lesson in pairs]

    def generation(places: Sequence[Place]) -> list[Lexicon]:
        words: dict[Place, Lexicon] = {}
        for _ in range(_MOST_REPLACEMENTS):
            if not places:
                break
            words.update(zip(places, speak([place.lesson for place in places]), strict=True))
            places = [one for one in places if not teaching.is_enough(words[one], one.person)]
        return list(words.values())

    return generation


def speaker_predictions(
    speaker: Speaker | OwnSpeaker, design: Design, generation: Generation, rng: np.random.Generator
) -> Predictions:
    """A `Speaker`'s best word for each untaught meaning, or what a user's own says, once."""
    trials = design.trials
    if isinstance(speaker, OwnSpeaker):
        said = [speaker.answers(one.lesson, rng).spoken for one in tracked("Replaying", trials)]
        guesses = list(map(Trial.scored_in, trials, said))
        return Predictions({"model": guesses}, [said], generation, {"learner": repr(speaker)})
    guesses, alphabet = [], Alphabet(design.symbols)
    for trial in tracked("Replaying", trials):
        draws = first_answers(speaker, trial.lesson, trial.scored, _DRAWS, alphabet, rng)
        guesses.append([_most_central(words, trial.lesson.spoken) for words in draws])
    rounds = simulated_answers(speaker, design, rng)
    settings = {"learner": "Speaker", "speaker": speaker.model, "parameters": speaker.parameters}
    return Predictions({"model": guesses}, rounds, generation, settings)


def _most_central(draws: Sequence[Word], taught: Sequence[Word]) -> Word:
    """Of the words drawn or taught, the one with the least mean edit distance to the draws."""
    counts = Counter(draws)
    candidates = list(dict.fromkeys([*counts, *taught]))
    distances = normalised_distances(candidates, list(counts)) @ np.array(list(counts.values()))
    return candidates[int(distances.argmin())]
