"""What is in a table: its dimensions, their order, and how firm they are."""

from deeplinear import plot, theory
from deeplinear.core.dataset import Dataset
from deeplinear.core.dimensions import dimensions_of, learning_curves
from deeplinear.core.display import size_text
from deeplinear.learners.defaults import default_pi0, default_rate
from deeplinear.measures.dimensions import dimension_names
from deeplinear.measures.stages import modes
from deeplinear.reporting import dimension_tables as shown
from deeplinear.results.parts import Figure, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted, joined, rough


def contents(data: Dataset, *, depth: int = 2, pi0: float | None = None) -> Result:
    """The dimensions of the data, and when a network learns each.

    Args:
        data: Any dataset with modes.
        depth: The depth of the network whose learning times are given.
        pi0: Its starting strength; by default that of `learn`.

    Returns:
        The answer, with the tables `dimensions` and `modes`.

    Examples:
        >>> import deeplinear as dl
        >>> dl.contents(dl.datasets.toy()).tables["dimensions"].frame["name"][0]
        'what all items share'
    """
    spectrum, by_mode = data.spectrum, modes(data, depth=depth, pi0=pi0)
    pi0, rate = pi0 or default_pi0(spectrum, depth), default_rate(data, depth)
    by_mode.insert(6, "half_epoch", by_mode["half_time"] / rate)
    curves, order = learning_curves(data), dimensions_of(data).modes
    times = theory.half_time(curves.singular_values, curves.input_variances, pi0, depth)
    table = dimension_names(data).assign(half_time=times if order is None else times[order])
    first = shown.in_turn(table, "half_time")
    steps = joined(f"{row.label} at {rough(row.half_time)}" for row in first.itertuples())
    opening = f"{data.name} has {size_text(data)} and {counted(spectrum.rank, 'dimension')}."
    answer = [
        " ".join(filter(None, [opening, shown.noise_sentence(data), shown.weight_sentence(data)])),
        f"A network of depth {depth} half learns dimension {steps}. {shown.TIME}",
    ]
    notes = list(data.notes)
    if not spectrum.aligned:
        notes.append(
            "No formula holds for these weights or inputs, so the times are rough, and may be in "
            "the wrong order. The command learn measures them."
        )
    settings = {"depth": depth, "pi0": pi0, "rate": rate}
    columns = shown.DIMENSION | shown.SIZE | shown.HALF_LEARNED
    caption = "The singular values of the covariance of features with inputs, largest first."
    return Result(
        f"{shown.weighted_name(data)}: what the table holds",
        answer,
        name=data.name,
        tables={
            "modes": Table("Modes, for theorists", by_mode, shown.MODES),
            "dimensions": Table("Dimensions", table, columns, leads=True),
        },
        figures={"modes": Figure("The modes", caption, lambda: plot.singular_values(data))},
        notes=notes,
        settings=settings,
        values={
            "items": data.item_count,
            "inputs": data.input_count,
            "outputs": data.output_count,
            "item_names": data.item_names,
            "output_names": data.output_names,
            "lambda": spectrum.singular_values,
            "delta": spectrum.input_variances,
            "multiplicity": spectrum.multiplicities,
            "misalignment": spectrum.misalignment,
            "settings": settings,
            "info": data.info,
        },
    )
