"""When modes, items and features are learned, and how abruptly."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from deeplinear.arrays import Floats
from deeplinear.chains.generations import learn
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import ranked
from deeplinear.core.run import Run
from deeplinear.errors import invalid, positive_number
from deeplinear.learners.linear.closed_form import TheoryRun
from deeplinear.learners.linear.network import Network
from deeplinear.measures import ages
from deeplinear.measures.stages import by_curve, crossing_times, exact_time, mode_rows
from deeplinear.progress import tracked

_MARKS = (0.1, 0.5, 0.9)


def learning_times(run: Run) -> pd.DataFrame:
    """When each mode or tied group is half learned, and how long its transition takes.

    Args:
        run: Any run.

    Returns:
        Columns `mode`, `multiplicity`, `asymptote`, `half_time` (u), `width` (the time from 10%
        to 90% of the asymptote) and `sharpness` (width over half-time: the smaller, the more
        like a stage). What did not happen within the run is missing, as is the width of a mode
        that starts above 10%. At depth 2 the closed forms are ln(a/π0 − 1)/2λ and ln 81/2λ.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy(), dl.Network(pi0=1e-4))
        >>> dl.semantics.learning_times(run)["half_time"].round(1).tolist()
        [7.7, 11.3, 18.4]
    """
    data = ages.require_run(run, "Learning times", rows=False).data.origin
    table = mode_rows(data)
    if isinstance(run, TheoryRun) and run.data is data:
        early, half, late = (exact_time(run, mark) for mark in _MARKS)
    else:
        epochs = ages.resolving_epochs(run)
        rows = [run.measured(epoch)[0] for epoch in tracked("Learning times", epochs)]
        times, strengths = run.schedule.rate * np.array(epochs), by_curve(data, np.array(rows))
        ends = table["asymptote"].to_numpy()
        early, half, late = (crossing_times(times, strengths, mark * ends) for mark in _MARKS)
    width = np.where(early > 0, late - early, np.nan)
    return table.assign(half_time=half, width=width, sharpness=width / half)


def deep_and_shallow(
    data: Dataset,
    *,
    depth: int = 2,
    pi0: float | None = None,
    method: str | None = None,
    rate: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """`learning_times` of a deep network beside those of a shallow one.

    A deep network learns in stages, and a shallow one learns all modes at once.

    Args:
        data: Any dataset.
        depth: The deep network's number of weight matrices.
        pi0: Both networks' starting strength.
        method: As in `learn`.
        rate: As in `learn`.
        seed: As in `learn`.

    Returns:
        The table of `learning_times`, in which `half_time`, `width` and `sharpness` come twice,
        after `deep_` and `shallow_`.
    """
    deep, shallow = (
        learning_times(learn(data, Network(layers, pi0=pi0), method=method, rate=rate, seed=seed))
        for layers in (depth, 1)
    )
    timed = ["half_time", "width", "sharpness"]
    parts = [deep[timed].add_prefix("deep_"), shallow[timed].add_prefix("shallow_")]
    return pd.concat([deep.drop(columns=timed), *parts], axis=1)


def acquisition(run: Run, *, criterion: float = 0.5) -> pd.DataFrame:
    """When each item and each feature is learned, to set against ages of acquisition.

    With ŷ an item's outputs, or a feature's over the items, the share learned is
    ŷ(u)·ŷ(∞)/‖ŷ(∞)‖². For a table of 0 and 1 that is the mean output on the true facts.

    Args:
        run: Any run on data with rows.
        criterion: The share at which a thing counts as learned.

    Returns:
        Columns `kind` ("item" or "feature"), `name`, `time` (u), `epoch`, and `final`: the share
        learned when the run ends. Items come first, each kind from the earliest. The time is
        missing for what is not learned within the run, or is all zero.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.datasets.toy())
        >>> dl.semantics.acquisition(run).query("kind == 'feature'")["name"].iloc[0]
        'grow'
    """
    data = ages.require_run(run, "Ages of acquisition").data.origin
    if positive_number("criterion", criterion) >= 1:
        raise invalid("criterion", "above 0 and below 1", criterion)
    times, shares = acquisition_times(run, criterion)
    names = [*data.item_names, *data.output_names]
    kinds = ["item"] * len(data.item_names) + ["feature"] * len(data.output_names)
    epochs = times / run.schedule.rate
    table = pd.DataFrame(
        {"kind": kinds, "name": names, "time": times, "epoch": epochs, "final": shares}
    )
    table = table.iloc[ranked(-times, names)]
    if not data.has_features:
        table = table[table["kind"] == "item"]
    return table.sort_values("kind", ascending=False, kind="stable", ignore_index=True)


def acquisition_times(run: Run, criterion: float) -> tuple[Floats, Floats]:
    """The times and last shares of `acquisition`, for the items in order and then the features."""
    data = run.data.origin

    def of_modes(loadings: Floats, vectors: Floats) -> Floats:
        return np.vstack([loadings**2, vectors**2 * (data.weights @ loadings**2)])

    def sums(products: Floats) -> Floats:
        return np.concatenate([products.sum(axis=1), data.weights @ products])

    return times_to_learn(run, of_modes, lambda final: lambda own: sums(own * final), criterion)


def times_to_learn(
    run: Run,
    of_modes: Callable[[Floats, Floats], Floats],
    of_outputs: Callable[[Floats], Callable[[Floats], Floats]],
    criterion: float = 0.5,
) -> tuple[Floats, Floats]:
    """When some parts of the table each reach `criterion` of their end, and their last shares.

    Args:
        run: Any run on data with rows.
        of_modes: For the closed form. From XV and U, the squared size of each mode's unit table
            within each part; shape (parts, modes).
        of_outputs: For any other run. From ŷ(∞), the function that gives a table's inner product
            with it within each part.
        criterion: The share to reach.
    """
    if isinstance(run, TheoryRun):
        spectrum = run.data.spectrum
        loadings, ends = run.data.origin.project(spectrum.input_vectors), spectrum.asymptotes
        weights = of_modes(loadings, spectrum.output_vectors) * ends
        times = ages.resolving_times(run, int(np.clip(1e6 / len(weights), 400, 3000)))
        values, totals = run.curves(times) @ weights.T, weights @ ends
    else:
        final, epochs = ages.final_outputs(run), ages.resolving_epochs(run)
        products = of_outputs(final)
        rows = [products(run.outputs(epoch)) for epoch in tracked("Timing", epochs)]
        values, totals = np.array(rows), products(final)
        times = run.schedule.rate * np.array(epochs)
    shares = values / np.where(totals > 1e-20 * run.data.target_power, totals, np.nan)
    return crossing_times(times, shares, criterion), shares[-1]
