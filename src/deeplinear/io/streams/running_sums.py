"""Covariances summed over chunks of rows."""

from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.io.streams.arrays import Chunk
from deeplinear.machine import require_memory


class RunningSums:
    """Weighted sums of x, y, xxᵀ, yxᵀ and ‖y‖².

    If `centred`, the sums are taken about the first chunk's means. Taking a large mean off
    afterwards would cancel most of the digits.
    """

    def __init__(self, inputs: int, outputs: int, centred: bool) -> None:
        self.centred, self.total = centred, 0.0
        self._x, self._y = np.zeros(inputs), np.zeros(outputs)
        self._x_shift, self._y_shift = np.zeros(inputs), np.zeros(outputs)
        self._xx, self._yx, self._yy = np.zeros((inputs, inputs)), np.zeros((outputs, inputs)), 0.0
        #: For targets that are class labels, each label's output.
        self.classes: dict[Any, int] = {}

    def add(self, inputs: Floats, targets: Floats, weights: Floats | None) -> None:
        """Add rows with numbers as targets. The arrays are overwritten."""
        if self.centred:
            if not self.total:
                self._y_shift = targets.mean(axis=0)
            targets -= self._y_shift
        roots = self._add_inputs(inputs, weights)
        if weights is not None:
            targets *= roots[:, None]
        self._y += roots @ targets
        self._yx += targets.T @ inputs
        self._yy += float(np.einsum("ij,ij->", targets, targets))

    def add_labelled(self, inputs: Floats, labels: Chunk, weights: Floats | None) -> None:
        """Add rows whose targets are the one-hot codes of `labels`. `inputs` is overwritten."""
        from pandas import factorize
        from scipy.sparse import csr_array

        places, distinct = factorize(labels)
        known = self.classes
        outputs = np.array([known.setdefault(label, len(known)) for label in distinct.tolist()])
        if new := len(known) - len(self._y):
            require_memory(
                8.0 * len(known) * len(self._x),
                f"A target with {len(known):,} classes or more",
                "If the column holds amounts, give `classes=False`.",
            )
            self._y, self._y_shift = np.pad(self._y, (0, new)), np.zeros(len(known))
            self._yx = np.pad(self._yx, ((0, new), (0, 0)))
        roots = self._add_inputs(inputs, weights)
        codes = csr_array((roots, (places, np.arange(len(labels)))))
        self._y[outputs] += codes @ roots
        self._yx[outputs] += codes @ inputs
        self._yy += float(roots @ roots)

    def means(self) -> tuple[Floats, Floats]:
        """The mean input and the mean target."""
        return self._x_shift + self._x / self.total, self._y_shift + self._y / self.total

    def covariances(self) -> tuple[Floats, Floats, float]:
        """Σx, Σyx and the mean of ‖y‖²; about the means if `centred`, else about zero."""
        xx, yx, yy = self._xx / self.total, self._yx / self.total, self._yy / self.total
        if not self.centred:
            return xx, yx, yy
        x, y = self._x / self.total, self._y / self.total
        return xx - np.outer(x, x), yx - np.outer(y, x), yy - float(y @ y)

    def _add_inputs(self, inputs: Floats, weights: Floats | None) -> Floats:
        """Shift and weight `inputs` in place, add them, and return the weights' square roots."""
        if self.centred:
            if not self.total:
                self._x_shift = inputs.mean(axis=0)
            inputs -= self._x_shift
        roots = np.ones(len(inputs)) if weights is None else np.sqrt(weights)
        if weights is not None:
            inputs *= roots[:, None]
        self.total += float(roots @ roots)
        self._x += roots @ inputs
        self._xx += inputs.T @ inputs
        return roots
