"""What the runs of the sparse learners share."""

from abc import abstractmethod
from dataclasses import dataclass

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun
from deeplinear.core.schedule import Schedule
from deeplinear.core.sparse import is_sparse, with_entries


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SparseRun(LinearRun):
    """A run that keeps its last outputs, and trains again when asked for its weights.

    A chain of such runs is small. With sparse targets it passes on only the outputs for which the
    original stores a target, be that 0.
    """

    @property
    @abstractmethod
    def stored_outputs(self) -> Floats:
        """The last outputs at the entries of the original's `sparse_targets`."""

    def as_dataset(self) -> Dataset:
        origin = self.data.origin
        if not is_sparse(origin.contents.targets):
            return super().as_dataset()
        return origin.with_targets(with_entries(origin.sparse_targets, self.stored_outputs))


def numbers_in_run(data: Dataset, schedule: Schedule) -> float:
    """About how many numbers a `SparseRun` and its lesson hold."""
    return 1000.0 + int(data.sparse_targets.nnz) + 4 * len(data.weights)
