"""Inductive projection: what a frozen network concludes from one new fact."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats, product
from deeplinear.core.labels import Named, as_pandas, as_table, labels_of, places
from deeplinear.core.run import LinearRun, Run
from deeplinear.errors import NotApplicableError, invalid
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.measures.ages import Epochs, chosen_epochs, require_run
from deeplinear.measures.hidden import activity
from deeplinear.progress import tracked

#: Names of which the fact is true, or a value for each name in a dictionary or Series.
Facts = Named | Mapping[str, float]

_AGES = 60


def project_feature(
    run: Run, items: Facts, *, epochs: Epochs = None, layer: int | None = None
) -> pd.DataFrame:
    """The canary has a new property: who else has it, at each age?

    Only the new feature's weights learn, from zero. Told of item i alone, item j receives
    h_j·h_i/‖h_i‖². That is a ratio of inner products: no probability, and not symmetric.

    Args:
        run: Any run on data with rows. A shallow network reads the feature from its inputs.
        items: The item or items that have it, or values such as {"canary": 1, "salmon": 0}.
        epochs: The ages; by default up to 60 that span development.
        layer: The hidden layer that the feature reads; by default the last of a linear network,
            and the first of any other.

    Returns:
        Epochs × items. A row is missing where the stated items have no activity.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy())
        >>> dl.semantics.project_feature(run, "canary").iloc[-1].round(2).tolist()
        [1.0, 0.37, 0.14, 0.14]
    """
    data = require_run(run, "Induction").data.origin
    linear = isinstance(run, LinearRun)
    depth = (run.settings.get("depth") or len(run.weights())) if isinstance(run, LinearRun) else 2

    def codes(epoch: int) -> Floats:
        if linear and depth == 1 and layer is None:
            return data.inputs
        return activity(run, epoch, depth - 1 if layer is None else layer)

    return _projected(run, codes, "item", items, epochs)


def project_item(run: Run, features: Facts, *, epochs: Epochs = None) -> pd.DataFrame:
    """A new thing can fly: what else is true of it, at each age?

    Only the new item's weights learn, from zero, and only the stated features count in its loss.
    Told of feature m alone, feature n receives f_n·f_m/‖f_m‖², where f_m is row m of W_L ⋯ W_2.

    Args:
        run: A linear network's run.
        features: The feature or features that it has, or values such as {"fly": 1, "swim": 0}.
        epochs: The ages; by default up to 60 that span development.

    Returns:
        Epochs × features. A row is missing where the stated features have no weights.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy())
        >>> round(float(dl.semantics.project_item(run, "fly").iloc[-1]["move"]), 2)
        0.65
    """
    require_run(run, "Induction", rows=False)
    if not isinstance(run, LinearRun) or run.data.known_by == "spectrum":
        raise NotApplicableError(
            "Projecting a new item needs the weights of a linear network, on named features. "
            "A new feature can be projected in any network with a hidden layer."
        )
    run.data.require_features("Projecting a new item")

    def codes(epoch: int) -> Floats:
        if isinstance(run, TheoryRun) and (depth := run.settings["depth"]) > 1:
            strengths = run.curves(run.schedule.rate * epoch)
            return np.asarray(run.data.spectrum.output_vectors * strengths ** (1 - 1 / depth))
        upper = run.weights(epoch)[1:]
        return product(upper) if upper else np.eye(len(run.data.output_names))

    return _projected(run, codes, "feature", features, epochs)


def _projected(
    run: Run, codes: Callable[[int], Floats], kind: str, facts: Facts, epochs: Epochs
) -> pd.DataFrame:
    names = run.data.origin.item_names if kind == "item" else run.data.output_names
    if (labels := labels_of(facts)) and not all(map(str.isdecimal, labels)):
        # A Series of numbers states values by name, as a dictionary does.
        series = as_pandas(facts)
        facts = series.to_dict() if series.to_numpy().dtype.kind in "biuf" else facts
    if isinstance(facts, Mapping):
        if not facts:
            raise invalid(f"The stated {kind}s", "at least one", facts)
        found = [places(names, name, kind) for name in facts]
        values = as_table(list(facts.values()), "The stated values").values[:, 0]
        rows, targets = np.concatenate(found), np.repeat(values, [len(part) for part in found])
    else:
        rows = places(names, facts, kind)
        targets = np.ones(len(rows))
    chosen = chosen_epochs(run, epochs, _AGES)
    result = np.full((len(chosen), len(names)), np.nan)
    for number, epoch in enumerate(tracked("Projecting", chosen)):
        code = codes(epoch)
        if np.abs(code[rows]).max() > 1e-12 * np.abs(code).max():
            # Descent from zero ends at the least-norm solution.
            result[number] = code @ np.linalg.lstsq(code[rows], targets, rcond=1e-10)[0]
    stated = {names[row]: float(value) for row, value in zip(rows, targets, strict=True)}
    if np.isnan(result).all():
        raise NotApplicableError(
            f"The network does not represent {', '.join(map(repr, stated))}, so nothing follows "
            f"from it. Choose another {kind}, or another age."
        )
    table = pd.DataFrame(result, pd.Index(chosen, name="epoch"), pd.Index(names, name=kind))
    said = (name if value == 1 else f"{name} = {value:g}" for name, value in stated.items())
    title = "A new feature of " if kind == "item" else "A new item with "
    table.attrs = {"title": title + ", ".join(said), "stated": stated}
    return table
