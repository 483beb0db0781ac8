"""`deeplinear plan`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.command import CHAINS, THINGS, WEIGHTED, command
from deeplinear.cli.flags.declaring import numbers
from deeplinear.cli.flags.reading import Data, SourceOptions
from deeplinear.cli.flags.recipe import NetworkOptions, Tolerance, flag_for
from deeplinear.cli.flags.runs import PlanOptions, planning_flag
from deeplinear.errors import InputError
from deeplinear.results.result import Result

if TYPE_CHECKING:
    Rate = float | None
    Mix = float
    SameStart = bool
    BatchSize = int | None
else:
    Rate, Mix, SameStart, BatchSize = map(flag_for, ("rate", "mix", "same_start", "batch_size"))


@dataclass(frozen=True)
class Constraints:
    """What a plan must fit. The names are those of `deeplinear.plan`."""

    tolerance: Tolerance = None
    generations: Annotated[
        int | None, planning_flag("Plan for exactly this many, in place of the fewest.")
    ] = None
    rate: Rate = None
    mix: Mix = 0.0
    same_start: SameStart = False
    batch_size: BatchSize = None


@command(
    CHAINS,
    [THINGS, f"{WEIGHTED} --keep 2"],
    usual="keep hidden generations join weight",
    folder=False,
)
def plan(
    source: Data,
    goal: PlanOptions,
    constraints: Constraints,
    linear: NetworkOptions,
    reader: SourceOptions,
    depths: Annotated[
        str | None, planning_flag("Compare these depths, such as 1,2,3.", metavar="LIST")
    ] = None,
    least_mix: Annotated[
        int | None,
        planning_flag("Instead, the least --mix that keeps this mode for ever.", metavar="MODE"),
    ] = None,
    epochs: Annotated[int | None, planning_flag("The bottleneck, for --least-mix.")] = None,
    seed: Annotated[int, typer.Option(hidden=True, help="Plans hold for any seed.")] = 0,
) -> Result:
    """How long should each learner train, and for how many generations?"""
    from deeplinear.planning import mixing, planner

    if least_mix is None and epochs is not None:
        raise InputError("A plan chooses the epochs. Leave out --epochs, or ask for --least-mix.")
    if least_mix is not None:
        given = {"depths": depths, **vars(goal), **vars(constraints)}
        defaults = vars(Constraints())
        for name, value in given.items():
            if value != defaults.get(name) and name not in ("tolerance", "rate"):
                raise InputError(f"--least-mix does not take --{name.replace('_', '-')}.")
        return mixing.mix_advice(
            reader.read(source),
            linear.network(),
            least_mix,
            epochs=epochs,
            rate=constraints.rate,
            tolerance=constraints.tolerance,
        )

    if depths is not None and "depth" in linear.given():
        raise InputError("Give --depth or --depths, not both.")
    data, network = reader.read(source), linear.network()
    options: dict[str, Any] = vars(constraints) | goal.limit()
    if depths is not None:
        listed = numbers("--depths", depths)
        listed = listed if isinstance(listed, list) else [listed]
        plans = planner.plans_by_depth(data, network, listed, keep=goal.keep, **options)
        return planner.compared(plans, "depths")
    if goal.keep is None:
        return planner.compared(planner.plans_by_cut(data, network, **options), "cuts")
    return planner.plan(data, network, keep=goal.keep, **options)
