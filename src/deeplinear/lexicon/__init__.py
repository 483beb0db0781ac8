"""Lexicons: words to vectors and back."""

from deeplinear.lexicon.codes import AlignedCode, Code, PositionCode
from deeplinear.lexicon.decoding import decode, has_words
from deeplinear.lexicon.experiments import Experiment
from deeplinear.lexicon.lexicons import Lexicon, random_language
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
