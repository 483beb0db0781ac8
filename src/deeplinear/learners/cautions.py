"""Notes on a learner that learned less than its user will assume."""

import numpy as np

from deeplinear.core.dimensions import end_strengths
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import NotApplicableError
from deeplinear.learners.defaults import awaited_modes
from deeplinear.learners.linear.simulation import SteppedRun
from deeplinear.learners.modular import ModularRun
from deeplinear.learners.speakers.run import WordsRun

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
    return shows_start and bool(change.var(axis=0).sum() < start.var(axis=0).sum())


# The share of a mode that counts as learned, and that of the targets' power which may be left.
_ENOUGH, _MOST_LEFT = 0.75, 0.05


def shortfall_notes(run: Run) -> list[str]:
    """A caution if a simulated run ends well short of what `learn` waits for.

    The default epochs come from formulas that are exact only for descent on aligned data, or from
    a pilot run with other starting weights.
    """
    if isinstance(run, WordsRun):
        # It errs as people do, and has no epochs to fall short of.
        return []
    if not isinstance(run, LinearRun):
        left = 2 * run.measured(None)[1] / run.data.target_power
        note = f"This network ends with {left:.0%} of the targets' power unlearned."
        return [] if left <= _MOST_LEFT else [note]
    if isinstance(run, ModularRun):
        return [f"In a module: {note}" for part in run.parts for note in shortfall_notes(part)]
    data = run.data
    if not isinstance(run, SteppedRun) or data is not data.origin:
        return []
    if min(run.settings["hidden"], default=np.inf) < data.spectrum.rank:
        # No number of epochs would do, as the narrow layer's own note says.
        return []
    ends, awaited = end_strengths(data), awaited_modes(data.spectrum)
    short = np.flatnonzero(awaited & (ends > 0) & (run.final_strengths < _ENOUGH * ends))
    if not len(short):
        return []
    first, others = short[0], len(short) - 1
    share = max(run.final_strengths[first] / ends[first], 0)
    more = f", and {others:,} more are unfinished" * (others > 0)
    return [
        f"After the default {run.schedule.epochs:,} epochs, mode {first + 1} has only "
        f"{share:.0%} of its asymptote{more}. More `epochs` go further."
    ]
