"""`learn` and `iterate`: one learner, and a chain of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from deeplinear.chains.continuation import continued
from deeplinear.chains.population import Population
from deeplinear.chains.recipe import Recipe
from deeplinear.channels.pipeline import Channel, as_pipeline
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Chain, Run
from deeplinear.errors import InputError
from deeplinear.learners.linear.network import Network
from deeplinear.learners.linear.starts import weights_by_name
from deeplinear.learners.protocol import Learner
from deeplinear.options.parts import Training

if TYPE_CHECKING:
    from deeplinear.planning.result import Plan


def learn(
    data: Dataset,
    learner: Learner | None = None,
    *,
    epochs: int | None = None,
    rate: float | None = None,
    time: float | None = None,
    method: str | None = None,
    seed: int = 0,
    records: int | Iterable[int] | None = None,
    batch_size: int | None = None,
    initial_weights: Sequence[Any] | None = None,
    start_from: Run | Chain | None = None,
) -> Run:
    """Train one learner. It is generation 0 of the chain that `iterate` runs with the same seed.

    Args:
        data: What to learn.
        learner: A `Network` (the default), a scikit-learn estimator, or any other `Learner`.
        epochs: By default, until every mode down to a hundredth of λ1 is learned.
        rate: η. By default a tenth of the largest stable rate, whatever the epochs.
        time: The training time u = rate × epochs, in place of `epochs`.
        method: One of the methods of `Network`; overrides the network's own.
        seed: Gives every method but "theory" the same starting weights.
        records: How many epochs to record, or which. The last is always among them.
        batch_size: Items in a step: 1 is online learning, and None the full batch.
        initial_weights: [W_1, …, W_L], each outputs × inputs.
        start_from: A run whose last weights go on learning; of a chain, the last generation's.
            Items, inputs and features are matched by name, and new ones get small weights. Only
            `data` is taught, but the run answers for the earlier items too, and its `recipe`
            repeats it on its own `data`. `semantics.disturbance` says what was harmed.

    Returns:
        The learner's development. Its `recipe` holds every setting as it was worked out.

    Examples:
        >>> import deeplinear as dl
        >>> run = dl.learn(dl.read_table("examples/living_things.csv"))
        >>> run.method
        'theory'
        >>> dl.stages(run)["half_epoch"].is_monotonic_increasing
        True
    """
    training = Training(epochs, rate, cast(Any, records), batch_size, time=time)
    recipe = Recipe(_starting_from(learner, initial_weights, data), training, seed=seed)
    if start_from is not None:
        recipe, data = continued(recipe, data, start_from, own_learner=learner is not None)
    return cast(Run, recipe.run(data, method=method))


def iterate(
    data: Dataset,
    learner: Learner | None = None,
    *,
    generations: int | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    time: float | None = None,
    method: str | None = None,
    seed: int = 0,
    records: int | Iterable[int] | None = None,
    batch_size: int | None = None,
    initial_weights: Sequence[Any] | None = None,
    same_start: bool = False,
    channel: Channel | Sequence[Channel] | None = None,
    population: Population | int | None = None,
    plan: "Plan | None" = None,
) -> Chain:
    """Run iterated learning: each generation starts afresh and learns its parent's outputs.

    Args:
        data: The first generation's data.
        learner: A `Network` (the default), a scikit-learn estimator, or any other `Learner`.
        generations: How many learners in turn; 10 by default.
        epochs: The learning bottleneck. By default it stops in a gap after about five modes.
        rate: As in `learn`.
        time: As in `learn`.
        method: As in `learn`.
        seed: Each generation and channel draws from a stream of its own, made from this.
        records: As in `learn`, for each generation.
        batch_size: As in `learn`.
        initial_weights: Weights from which every generation starts.
        same_start: Reuse the first generation's random weights, in place of new ones.
        channel: What passes between generations: steps from `deeplinear.channels`, or a function
            (parents, original, rng) -> Dataset. By default, the outputs for all items.
        population: A `Population`, or the number of learners in each generation.
        plan: A plan from `deeplinear.plan`. It sets the learner, the generations, the schedule,
            `same_start` and any mixing; whatever is given here as well takes precedence.

    Returns:
        The runs of all generations. Its `recipe` holds every setting as it was worked out.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.read_table("examples/living_things.csv")
        >>> chain = dl.iterate(data, dl.Network(hidden=32), generations=10)
        >>> dl.dimensions(chain)["fate"].tolist()[2:6]
        ['survives', 'survives', 'lost', 'never learned']
    """
    recipe = Recipe(
        _starting_from(learner, initial_weights, data),
        Training(epochs, rate, cast(Any, records), batch_size, time=time),
        as_pipeline(channel),
        cast(Population, 1 if population is None else population),
        generations=generations,
        same_start=same_start,
        seed=seed,
    )
    if plan is not None:
        recipe = plan.applied_to(recipe, own_learner=learner is not None)
        recipe = replace(recipe, learner=_starting_from(recipe.learner, initial_weights, data))
    return recipe.run_chain(data, method=method)


def _starting_from(
    learner: Learner | None, initial_weights: Sequence[Any] | None, data: Dataset
) -> Learner:
    learner = Network() if learner is None else learner
    if initial_weights is None:
        return learner
    if not hasattr(learner, "initial_weights"):
        raise InputError(f"{type(learner).__name__} does not take initial_weights.")
    layers = weights_by_name(initial_weights, data)
    return cast(Learner, replace(cast(Any, learner), initial_weights=layers))
