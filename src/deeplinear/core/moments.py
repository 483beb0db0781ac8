"""All that full-batch learning sees of a dataset: its covariances, in the inputs' eigenbasis."""

from dataclasses import dataclass

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.inputs import Frame


@dataclass(frozen=True, eq=False)
class Moments:
    """Σx as a frame, and Σyx·Q = `left` @ `right`.

    Attributes:
        frame: The eigenbasis of Σx.
        left: Shape (outputs, k).
        right: Shape (k, rank of Σx); None stands for the identity.
        power: The trace of Σy, which is twice the loss of a silent network.
    """

    frame: Frame
    left: Floats
    right: Floats | None
    power: float

    @classmethod
    def of_mapping(cls, frame: Frame, left: Floats, right: Floats) -> "Moments":
        """The moments of targets that are the linear map `left` @ `right` of the inputs."""
        right = frame.enter(right)
        cross = right * frame.variances
        if left.shape[1] < min(len(left), right.shape[1]):
            return cls(frame, left, cross, float(np.vdot(left.T @ left, cross @ right.T)))
        cross = left @ cross
        return cls(frame, cross, None, float(np.vdot(cross, cross / frame.variances)))

    @property
    def cross(self) -> Floats:
        """Σyx·Q, shape (outputs, rank of Σx)."""
        return self.left if self.right is None else self.left @ self.right

    def seen_by(self, rows: Floats) -> Floats:
        """`rows` @ `cross`, without writing `cross` out."""
        return rows @ self.left if self.right is None else rows @ self.left @ self.right
