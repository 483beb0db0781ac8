"""Data on which the linear defaults suit a nonlinear network, even where Σyx is next to zero."""

from dataclasses import replace

import numpy as np

from deeplinear.core.dataset import Dataset

# If a linear map fits less than this share of the targets' power, its modes do not set the pace.
_LEAST_LINEAR = 1e-3


def guide_for(data: Dataset) -> Dataset:
    """`data` itself; or, as for XOR, the same inputs with linear targets of the same size."""
    frame, roots = data.frame, np.sqrt(data.frame.variances)
    if (
        data.one_hot
        or np.sum((data.moments.cross / roots) ** 2) >= _LEAST_LINEAR * data.target_power
    ):
        return data
    weighted = data.targets * np.sqrt(data.weights)[:, None]
    _, sizes, outputs = np.linalg.svd(weighted, full_matrices=False)
    # The targets' leading directions go with the inputs' leading ones.
    leading = np.argsort(-roots)[: len(sizes)]
    inputs = frame.leave(np.eye(len(roots))[leading] / roots[leading, None])
    linear = data.with_mapping((outputs.T * sizes)[:, : len(leading)], inputs)
    return Dataset.of(replace(linear.contents, origin=None, origin_rows=None))
