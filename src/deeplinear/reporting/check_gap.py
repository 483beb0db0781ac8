"""Where and why the closed form differs from the network that `check` trained, in plain words."""

from typing import Any

import numpy as np

from deeplinear.core.chain import Chain
from deeplinear.core.run import Run
from deeplinear.measures.agreement import Agreement
from deeplinear.measures.stages import by_curve, end_strengths, first_generation, mode_rows
from deeplinear.measures.survival import survival
from deeplinear.reporting.mode_tables import fate_texts

# A smaller gap in final strengths, as a share of the top asymptote, is not traced to its mode.
_NOTABLE = 0.01


def explain_gap(agreement: Agreement[Any], tolerance: float | None = None) -> str:
    """A few sentences on the gap; none where the closed form does not hold."""
    if (theory := agreement.predictions.get("theory")) is None:
        return ""
    trained, chained = agreement.simulation, isinstance(theory, Chain)
    said = _causes(trained)
    data = trained.data.origin
    expected, found = (by_curve(data, Chain.of(one).final_strengths) for one in (theory, trained))
    gaps = np.abs(expected - found)
    if gaps.max() < _NOTABLE * end_strengths(data).max():
        return " ".join(said)
    said.append(
        "That matters for a mode that is still rising when training stops"
        + ", and each generation passes the difference on" * chained
        + "."
    )
    generation, row = np.unravel_index(gaps.argmax(), gaps.shape)
    label, count = mode_rows(data).iloc[row][["mode", "multiplicity"]]
    named = f"mode {label}" if count == 1 else f"the tied group {label}"
    ends = f"generation {generation + first_generation(trained)}" if chained else "training"
    said.append(
        f"The largest gap at a final epoch is that of {named}, which ends {ends} at "
        f"{expected[generation, row]:.3g} by the closed form and at {found[generation, row]:.3g} "
        "in this network."
    )
    if chained:
        said.append(_fates(theory, trained, int(row), tolerance))
    return " ".join(said)


def _causes(trained: Run | Chain) -> list[str]:
    settings = trained.settings
    deep, steps = settings.get("depth", 2) > 1, "finite"
    if trained.schedule.batch_size is not None:
        steps = "taken on batches of the items"
    elif deep:
        steps = "finite, which slows it a little"
    said = [
        "The closed form starts all modes equally and takes infinitely small steps.",
        f"A real network's steps are {steps}.",
    ]
    if deep and settings.get("start") != "aligned":
        said.append("Its weights give each mode another start, so a mode rises sooner or later.")
    return said


def _fates(theory: Chain, trained: Chain, row: int, tolerance: float | None) -> str:
    expected = survival(theory, tolerance)
    found = survival(trained, expected.attrs["tolerance"])
    first, second = fate_texts(expected)[row], fate_texts(found)[row]
    if first == second:
        return f"It is {first} in both."
    return f"It is {first} by the closed form, and {second} in this network."
