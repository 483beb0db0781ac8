"""Whether a learner's outputs owe more to its starting weights than to its lesson."""

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import NotApplicableError
from deeplinear.lexicon.decoding import has_words

UNTRAINED_WORDS = (
    "Training is too short for anything to be learned or passed on: what sets the words apart "
    "comes from the starting weights. Any structure in them is that of an untrained network, "
    "which gives similar meanings similar words."
)


def is_untrained(run: Run) -> bool:
    """Whether training did less to tell the items apart than the starting weights had done.

    The outputs are compared with the starting ones, and not with the targets, because words are
    decoded from outputs however faint. A learner that has halved its loss counts as trained, and
    so does one whose start is not known.
    """
    try:
        if run.measured(None)[1] <= run.measured(0)[1] / 2:
            return False
        start = run.outputs(0)
    except NotApplicableError:
        return False
    change = run.outputs() - start
    # A user's learner may ignore `epoch`, and so give its final outputs for the start.
    shows_start = isinstance(run, LinearRun) or bool(change.any())
    return shows_start and _spread(change) < _spread(start)


def untrained_notes(run: Run) -> list[str]:
    """A caution if `run` speaks words, and is untrained."""
    untrained = has_words(run.data) and is_untrained(run)
    return [f"{UNTRAINED_WORDS} Raise `epochs`."] if untrained else []


def _spread(outputs: Floats) -> float:
    """The size of what differs from item to item."""
    return float(np.linalg.norm(outputs - outputs.mean(axis=0)))
