"""The shallow network that has finished learning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Dataset
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.kernels.sparse import shallow_outputs, solve_ridge
from deeplinear.learners.protocol import Filled, Learner
from deeplinear.learners.sparse.layout import compressed, layout_of, taught
from deeplinear.learners.sparse.run import SparseRun, numbers_in_run
from deeplinear.options.parts import DeclaredRidge

_MOST_SWEEPS = 5000


@dataclass(frozen=True)
class Ridge(DeclaredRidge, Learner):
    """A shallow linear network with weight decay, trained to the end: ridge regression.

    It minimises Σ n_i·‖y_i − W·x_i‖² + penalty·‖W‖², where n_i counts item i's tokens. Those are
    the weights times `data.info["tokens"]`, which `channels.Tokens` sets; without that there are
    as many tokens as items. The cost follows the inputs that are not 0.

    If the data have a category called "head", it names for each item the one output block that the
    item is taught.

    Args:
        penalty: The weight decay, in tokens.
        tolerance: The largest error that may be left in the equation of any one item, as a
            share of the largest target.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.Dataset(targets=[[3.0], [6.0]])
        >>> dl.learn(data, dl.Ridge(penalty=0.5)).outputs().round(6).tolist()
        [[2.0], [4.0]]
    """

    depth = 1

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        """Its one epoch stands for all of training."""
        for name, value in {"epochs": epochs, "rate": rate, "batch_size": batch_size}.items():
            if value is not None:
                raise InputError(f"`{name}` has no effect on Ridge, which trains to the end.")
        return 1, 1.0, None, ()

    def default_records(self, data: Dataset, epochs: int, rate: float) -> int:
        """Only the end."""
        return 1

    def numbers_kept(self, data: Dataset, schedule: Schedule) -> float:
        """About how many numbers one of its runs holds."""
        return numbers_in_run(data, schedule)

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> "RidgeRun":
        """The solution for `data`, which is worked out when first needed."""
        description = {"learner": "ridge", "method": "ridge", "depth": 1, "penalty": self.penalty}
        return RidgeRun(data, schedule, description, learner=self)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RidgeRun(SparseRun):
    """Its weights are 0 at epoch 0, and the solution after that."""

    learner: Ridge

    @cached_property
    def stored_outputs(self) -> Floats:
        layout, wanted = layout_of(self.data), compressed(self.data.origin.sparse_targets)
        return frozen(shallow_outputs(self._solve(), layout.shallow_rows, layout.spans, wanted))

    def weights(self, epoch: int | None = None) -> list[Floats]:
        layout = layout_of(self.data)
        flat = self._solve() if self.schedule.epoch(epoch) else layout.shallow_zeros()
        return [layout.shallow_matrix(flat)]

    def _solve(self) -> Floats:
        layout, (counts, targets) = layout_of(self.data), taught(self.data)
        flat, rows = layout.shallow_zeros(), layout.shallow_rows
        tolerance = self.learner.tolerance * float(np.abs(targets[2]).max(initial=0.0))
        for head in layout.heads:
            items = head.items[counts[head.items] > 0]
            slack = self.learner.penalty / counts[items]
            if not solve_ridge(
                flat, rows, targets, items, slack, head.span, tolerance, _MOST_SWEEPS
            ):
                raise NotApplicableError(
                    f"Ridge did not settle in {_MOST_SWEEPS:,} passes, as when items with nearly "
                    "the same inputs have different targets. Raise `penalty`."
                )
        return flat
