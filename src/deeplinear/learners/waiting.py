"""Why training is slow, in terms of the user's own table and options."""

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.io.wording import counted
from deeplinear.lexicon.decoding import has_words

# A column this many times the usual size takes a mode to itself, far above the others.
_OUT_OF_SCALE = 20
_UNEVEN_WEIGHTS = 100


def scale_advice(data: Dataset) -> str:
    """Name the column whose units force a small rate, and the cure; empty if there is none."""
    # A lexicon's columns have no units; they differ only in how many meanings use them.
    if data.known_by != "rows" or has_words(data):
        return ""
    sides = [("column", data.targets, data.output_names)]
    if not data.one_hot:
        sides.append(("input", data.inputs, data.input_names))
    found = []
    for noun, rows, names in sides:
        sizes = np.sqrt(np.einsum("i,ij,ij->j", data.weights, rows, rows))
        if len(others := np.sort(sizes[sizes > 0])[:-1]):
            found.append((sizes.max() / np.median(others), noun, names[int(sizes.argmax())]))
    if not found or max(found)[0] < _OUT_OF_SCALE:
        return ""
    ratio, noun, name = max(found)
    cure = "Use `whiten=True`." if noun == "input" else "Or leave it out with `drop`."
    return (
        f"The {noun} {name!r} is {float(f'{ratio:.2g}'):,.0f} times the size of a typical one, so "
        f"the rate must be small and the other modes come slowly. Rescale it. {cure}"
    )


def training_advice(data: Dataset, schedule: Schedule, learners: int = 1) -> str:
    """What makes `learners` runs of this schedule long, and what would shorten them."""
    if data.sparse and not has_words(data):
        # Measuring the columns would write them out, and the cures are for tables of features.
        return ""
    each = f" for each of {learners:,} learners" * (learners > 1)
    said = [f"It needs {counted(schedule.epochs, 'epoch')}{each}.", scale_advice(data)]
    if not said[1] and data.known_by == "rows":
        taught = data.weights[data.weights > 0]
        if (spread := taught.max() / taught.min()) > _UNEVEN_WEIGHTS:
            said.append(f"The items' weights differ {spread:,.0f}-fold, so rare ones come slowly.")
    if schedule.batch_size is not None:
        said.append("A larger `batch_size` is faster.")
    options = "`epochs` or `generations`" if learners > 1 else "`epochs`"
    return " ".join(filter(None, [*said, f"Fewer {options} would shorten it."]))
