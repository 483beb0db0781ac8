"""Notice a table of stems and forms that is being read as a lexicon."""

from rapidfuzz.distance import LCSseq

from deeplinear.io.cells.reader import Cells
from deeplinear.io.lexicons.columns import LexiconColumns

_SAMPLE, _FEWEST_STEMS = 500, 5


def stem_hint(cells: Cells, columns: LexiconColumns) -> list[str]:
    """A note that points to `inflect`, if most words hold nearly all of one attribute's value."""
    words = cells.column(next(iter(columns.signals.values())))[:_SAMPLE]
    for place in columns.meaning:
        values = cells.column(place)[:_SAMPLE]
        held = {
            value
            for value, word in zip(values, words, strict=True)
            if len(value) > 1 and LCSseq.similarity(value, word) >= max(2, 2 * len(value) / 3)
        }
        if len(set(values)) >= _FEWEST_STEMS and len(held) > 0.8 * len(set(values)):
            return [
                f"The words look like inflected forms of {cells.header[place]!r}. As a meaning, a "
                "stem is only a label, and a chain garbles its forms. To learn rules of "
                "inflection, use deeplinear inflect."
            ]
    return []
