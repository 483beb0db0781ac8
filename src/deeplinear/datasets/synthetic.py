"""A dataset with a chosen spectrum."""

from collections.abc import Sequence

import numpy as np

from deeplinear.core.dataset import Dataset
from deeplinear.core.memory import require_memory
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import whole_number


def from_spectrum(
    singular_values: Sequence[float],
    input_variances: float | Sequence[float] = 1.0,
    *,
    seed: int = 0,
) -> Dataset:
    """Aligned rows with the given λ and δ: an item for each mode, and random mode vectors.

    For the closed forms alone, `Dataset.from_spectrum` needs no rows.

    Args:
        singular_values: λ of each mode.
        input_variances: δ, one for all or one for each.
        seed: The seed of the mode vectors.

    Returns:
        Data with as many items, inputs and outputs as modes.

    Examples:
        >>> import deeplinear as dl
        >>> dl.datasets.from_spectrum([3, 1]).spectrum.singular_values.round(6).tolist()
        [3.0, 1.0]
    """
    spectrum = Spectrum.of_values(singular_values, input_variances)
    count = len(spectrum)
    require_memory(8 * count**2, f"A dataset of {count:,} modes", "Use Dataset.from_spectrum.")
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    items, inputs, outputs = np.linalg.qr(rng.standard_normal((3, count, count)))[0]
    activity = items * np.sqrt(count * spectrum.input_variances)
    return Dataset(activity @ inputs.T, activity * spectrum.asymptotes @ outputs.T, name="spectrum")
