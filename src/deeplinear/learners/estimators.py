"""scikit-learn's regressors and classifiers as learners, and whatever follows their conventions."""

import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import InputError, NotApplicableError
from deeplinear.learners.protocol import Filled, Learner, require_descent

# How estimators refuse targets with several columns.
_ONE_OUTPUT = re.compile(r"1-?d\b|1-dimensional|multi-?(task|output|label)|column-vector", re.I)
# The parameters by which scikit-learn and skorch count passes through the data.
_PASSES = ("max_iter", "max_epochs")
_RECORDS, _MOST_CLASSES = 21, 20


def is_estimator(learner: object) -> bool:
    """Whether `learner` follows scikit-learn's conventions."""
    return hasattr(learner, "get_params") and hasattr(learner, "fit")


@dataclass(frozen=True, repr=False)
class Estimator(Learner):
    """An estimator, of which each learner is a fresh clone. A recipe wraps one by itself."""

    model: Any

    def __post_init__(self) -> None:
        if isinstance(self.model, type):
            raise InputError(
                f"Give an estimator, such as {self.model.__name__}(), and not its class."
            )
        if not hasattr(self.model, "predict"):
            raise InputError(f"{self!r} has no predict method. Give a regressor or a classifier.")

    def __repr__(self) -> str:
        text = " ".join(repr(self.model).split())
        return text if len(text) <= 200 and " at 0x" not in text else type(self.model).__name__

    @property
    def passes(self) -> int | None:
        """How many passes its own `fit` makes at most, if `partial_fit` can follow them."""
        own = self.model.get_params(deep=False)
        found = [own[name] for name in _PASSES if name in own]
        return found[0] if found and hasattr(self.model, "partial_fit") else None

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple[Learner, tuple[str, ...]]:
        require_descent(repr(self), method)
        data.require_rows(repr(self))
        return self, ()

    def fill_schedule(
        self,
        data: Dataset,
        bottleneck: bool,
        epochs: int | None,
        rate: float | None,
        batch_size: int | None,
    ) -> Filled:
        if rate not in (None, 1) or batch_size:
            raise InputError(f"{self!r} has its own steps. Leave out `rate` and `batch_size`.")
        if epochs not in (None, 1) and not hasattr(self.model, "partial_fit"):
            raise InputError(
                f"{self!r} has no partial_fit, so it is fitted once. Leave out `epochs`."
            )
        return epochs or self.passes or 1, 1.0, None, ()

    def default_records(self, data: Dataset, epochs: int, rate: float) -> int:
        return _RECORDS if epochs > 1 else 1

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> Run:
        self.fill_schedule(data, False, schedule.epochs, None, None)
        fresh = partial(_Model, self.model, data, int(rng.integers(2**31)))
        description = {"learner": repr(self), "method": "estimator"}
        run = EstimatorRun(data, schedule, description, fresh=fresh)
        if schedule.epochs == (self.passes or 1):
            run.models["last"] = fresh().fitted()
        else:
            for epoch in schedule.records:
                run.outputs(epoch)
            run.models["last"] = run.models.pop("latest")
        copied = run.models["last"].apart and len(data.output_names) > 1
        note = f"{self!r} predicts one value, so each feature gets its own copy."
        return run.annotated([note] * copied)


class _Model:
    """A seeded clone for all the features, or one for each where it can predict only one."""

    def __init__(self, model: Any, data: Dataset, seed: int) -> None:
        taught, self.epoch, self._seed = data.weights > 0, 0, seed
        # PyTorch's layers take single precision, and have no tags.
        by_torch = type(model).__module__.startswith("skorch")
        self._kind = np.float32 if by_torch else float
        tagged = not by_torch and hasattr(model, "__sklearn_tags__")
        self._inputs = data.inputs[taught].astype(self._kind)
        self._targets = data.targets[taught].astype(self._kind)
        self._classifies = tagged and model.__sklearn_tags__().estimator_type == "classifier"
        if self._classifies:
            values = np.unique(self._targets)
            if np.any(values % 1) or len(values) > _MOST_CLASSES:
                raise InputError(
                    f"{type(model).__name__} is a classifier, but the targets are not a few whole "
                    "numbers. Use a regressor. After noise or mixing, add `decode`."
                )
        self._weights = _weight_arguments(model, data.weights[taught])
        self._model, self.apart = model, tagged and self._targets.shape[1] == 1
        # The tags of wrappers and of users' own classes need not tell that they take several.
        self._may_split = tagged and not self.apart
        self._clone()

    def _clone(self) -> None:
        from sklearn.base import clone

        # A classifier cannot be fitted to one class, and nothing is to be learned there.
        self._parts = [
            (column, clone(self._model))
            for column in (range(self._targets.shape[1]) if self.apart else [np.s_[:]])
            if not (self.apart and self._classifies) or np.ptp(self._targets[:, column])
        ]
        for _, part in self._parts:
            unset = [key for key, value in part.get_params().items() if value is None]
            part.set_params(**{key: self._seed for key in unset if key.endswith("random_state")})

    def fitted(self) -> "_Model":
        """After the estimator's own `fit`."""
        self._train(lambda part, targets: part.fit(self._inputs, targets, **self._weights))
        return self

    def advance(self, epoch: int) -> None:
        """Go on to so many calls of `partial_fit`."""

        def step(part: Any, targets: Floats) -> None:
            more: dict[str, Any] = {"epochs": 1} if self._kind is np.float32 else {}
            if self._classifies:
                more["classes"] = (
                    np.unique(targets) if targets.ndim == 1 else range(targets.shape[1])
                )
            part.partial_fit(self._inputs, targets, **self._weights, **more)

        while self.epoch < epoch:
            self._train(step)
            self.epoch += 1

    def _train(self, step: Callable[[Any, Floats], Any]) -> None:
        if self._kind is np.float32:
            sys.modules["torch"].manual_seed(self._seed + self.epoch)
        with warnings.catch_warnings():
            # Stopping early is the point of a bottleneck.
            warnings.filterwarnings(
                "ignore", ".*(Maximum|Stochastic Optimizer).*(converge|reached)"
            )
            if self._may_split:
                self._may_split = False
                try:
                    step(self._parts[0][1], self._targets)
                    return
                except ValueError as error:
                    if not _ONE_OUTPUT.search(str(error)):
                        raise
                    self.apart = True
                    self._clone()
            for column, part in self._parts:
                step(part, self._targets[:, column])

    @property
    def passes_made(self) -> float:
        """Where its `fit` stopped by itself."""
        return max((np.max(getattr(part, "n_iter_", np.inf)) for _, part in self._parts), default=0)

    def predict(self, inputs: Floats) -> Floats:
        outputs = np.tile(self._targets[0].astype(float), (len(inputs), 1))
        for column, part in self._parts:
            outputs[:, column] = np.reshape(
                part.predict(inputs.astype(self._kind)), outputs[:, column].shape
            )
        return outputs


def _weight_arguments(model: Any, weights: Floats) -> dict[str, Floats]:
    """The weights under the name that `fit` takes, with a mean of 1; nothing if all are equal."""
    from sklearn.utils.validation import has_fit_parameter

    if np.ptp(weights) <= 1e-12 * weights.max():
        return {}
    name, last = "sample_weight", model
    while hasattr(last, "steps"):
        step, last = last.steps[-1]
        name = name.replace("sample_weight", f"{step}__sample_weight")
    if not has_fit_parameter(last, "sample_weight"):
        raise NotApplicableError(
            f"The items differ in weight, but {type(last).__name__}.fit takes no sample_weight. "
            "Use an estimator that does, or data without weights."
        )
    return {name: weights / weights.mean()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EstimatorRun(Run):
    """An earlier epoch is reached by `partial_fit` on a clone with the same seed."""

    fresh: Callable[[], _Model]
    models: dict[str, _Model] = field(default_factory=dict)
    _outputs: dict[int, Floats] = field(default_factory=dict)

    def outputs(self, epoch: int | None = None) -> Floats:
        if (epoch := self.schedule.epoch(epoch)) in self._outputs:
            return self._outputs[epoch]
        outputs = super().outputs(epoch)
        if epoch in self.epochs:
            self._outputs[epoch] = outputs
        return outputs

    def predict(self, inputs: Any, epoch: int | None = None) -> Floats:
        rows, epoch = self._input_rows(inputs), self.schedule.epoch(epoch)
        last = self.models.get("last")
        if epoch == 0:
            outputs = np.zeros((len(rows), len(self.data.output_names)))
        elif last and (
            epoch == self.schedule.epochs or (not last.epoch and epoch >= last.passes_made)
        ):
            outputs = last.predict(rows)
        else:
            if "latest" not in self.models or self.models["latest"].epoch > epoch:
                self.models["latest"] = self.fresh()
            self.models["latest"].advance(epoch)
            outputs = self.models["latest"].predict(rows)
        return outputs[0] if np.ndim(inputs) == 1 else outputs
