"""Check that a run with the default epochs learned what the default promises."""

import numpy as np

from deeplinear.core.best_map import end_strengths
from deeplinear.core.run import LinearRun, Run
from deeplinear.learners.defaults import awaited_modes
from deeplinear.learners.linear.stepped_run import SteppedRun
from deeplinear.learners.modular import ModularRun
from deeplinear.learners.speakers.run import SpeakerRun

# The share of a mode that counts as learned, and that of the targets' power which may be left.
_ENOUGH, _MOST_LEFT = 0.75, 0.05


def shortfall_notes(run: Run) -> list[str]:
    """A caution if a simulated run ends well short of what `learn` waits for.

    The default epochs come from formulas that are exact only for descent on aligned data, or from
    a pilot run with other starting weights.
    """
    if isinstance(run, SpeakerRun):
        # It errs as people do, and has no epochs to fall short of.
        return []
    if not isinstance(run, LinearRun):
        return _unfitted_notes(run)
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


def _unfitted_notes(run: Run) -> list[str]:
    left = 2 * run.measured(None)[1] / run.data.target_power
    if left <= _MOST_LEFT:
        return []
    return [f"This network ends with {left:.0%} of the targets' power unlearned."]
