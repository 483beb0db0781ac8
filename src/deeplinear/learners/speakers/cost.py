"""About how long speakers take on one core, from the sizes of their lessons alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from deeplinear.lexicon.lexicons import Lexicon

# Measured: seconds around one scoring of all the answers, and for each vote in it.
_PER_SCORING, _PER_SCORED_VOTE = 1.5e-3, 25e-9
# Likewise for one simulated person, with the making of their lesson.
_PER_PERSON, _PER_SPOKEN_VOTE = 6e-4, 1.2e-7


@dataclass(frozen=True)
class SpeakerCost:
    """The cost of speakers in the place of so many `people`.

    Attributes:
        votes: Each word that a person was taught or said votes on each symbol that they say.
    """

    people: int
    votes: float

    @classmethod
    def of(cls, lessons_and_answers: Iterable[tuple[Lexicon, Lexicon]]) -> Self:
        """From each person's lesson and their own words."""
        votes = [
            (len(lesson.spoken) + len(said)) * sum(len(word) + 1 for word in said.spoken)
            for lesson, said in lessons_and_answers
        ]
        return cls(len(votes), sum(votes))

    def scoring(self, share: float = 1.0) -> float:
        """Seconds to score the answers of a `share` of the people under one speaker."""
        return _PER_SCORING + _PER_SCORED_VOTE * share * self.votes

    @property
    def speaking(self) -> float:
        """Seconds to simulate each of the people once."""
        return _PER_PERSON * self.people + _PER_SPOKEN_VOTE * self.votes
