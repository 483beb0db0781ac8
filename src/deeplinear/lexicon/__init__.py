"""Lexicons: words to vectors and back."""

from deeplinear.lexicon.codes import AlignedCode, Code, PositionCode
from deeplinear.lexicon.experiments import Experiment
from deeplinear.lexicon.lexicons import Lexicon, decode, has_words, random_language
from deeplinear.lexicon.meanings import Meanings

__all__ = [
    "AlignedCode",
    "Code",
    "Experiment",
    "Lexicon",
    "Meanings",
    "PositionCode",
    "decode",
    "has_words",
    "random_language",
]
