"""Shrink a rule's full-batch training to the dimensions in which its weights move, exactly.

It differs from descent's reduction in three ways. The outputs must span Σy, and not only Σyx. The
Hebbian terms also move the weights from inputs that no item has. And the anti-Hebbian term treats
each hidden unit apart, so the units cannot be turned.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.learners.linear.spans import from_basis, shared_span, within_eigenspaces


@dataclass(frozen=True, eq=False)
class RuleReduction:
    """A problem with Σx = diag(`variances`), Σyx = `cross` and Σy = `power`, and the way back.

    Attributes:
        input_basis: Shape (inputs, reduced inputs with a variance). None is the identity.
        unseen_basis: The further reduced inputs, which come last and have no variance.
    """

    start: list[Floats]
    variances: Floats
    cross: Floats
    power: Floats
    input_basis: Floats | None
    unseen_basis: Floats
    output_basis: Floats | None

    @classmethod
    def of(cls, data: Dataset, layers: list[Floats]) -> Self:
        """The smallest problem whose training is that of `layers` on `data`."""
        frame, (first, second) = data.frame, layers
        roots = data.targets.T * np.sqrt(data.weights)
        if roots.shape[1] > len(roots):
            roots = np.asarray(np.linalg.qr(roots.T, mode="r")).T
        output_basis, roots, second = shared_span(roots, second)
        cross = data.moments.cross if output_basis is None else output_basis.T @ data.moments.cross

        seen = frame.enter(first)
        input_basis, variances, rows = within_eigenspaces(frame, np.vstack([seen, cross]))
        unseen_basis, unseen = np.zeros((first.shape[1], 0)), np.zeros((0, len(first)))
        if len(frame.variances) < first.shape[1]:
            unseen_basis, unseen = np.linalg.qr((first - frame.leave(seen)).T)
        return cls(
            [np.hstack([rows[: len(first)], unseen.T]), second],
            np.pad(variances, (0, len(unseen))),
            np.pad(rows[len(first) :], ((0, 0), (0, len(unseen)))),
            roots @ roots.T,
            input_basis,
            unseen_basis,
            output_basis,
        )

    def expand(self, layers: list[Floats]) -> list[Floats]:
        """Reduced layers as the full network's weights."""
        seen, unseen = np.split(layers[0].T, [len(self.variances) - self.unseen_basis.shape[1]])
        first = from_basis(self.input_basis, seen) + self.unseen_basis @ unseen
        return [first.T, from_basis(self.output_basis, layers[1])]
