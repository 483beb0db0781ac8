"""`deeplinear plan`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import typer

from deeplinear.cli.command import CHAINS, THINGS, WEIGHTED, command
from deeplinear.cli.flags.declaring import Flags, dashed, numbers
from deeplinear.cli.flags.reading import Data, SourceOptions
from deeplinear.cli.flags.recipe import TOLERANCE, NetworkOptions, flag_for
from deeplinear.cli.flags.runs import PlanOptions, planning_flag
from deeplinear.errors import InputError
from deeplinear.results.result import Result

if TYPE_CHECKING:
    from deeplinear.learners.linear.network import Network


@dataclass(frozen=True)
class Constraints(Flags):
    """What a plan must fit. The names are those of `deeplinear.plan`."""

    tolerance: float | None = TOLERANCE
    generations: int | None = planning_flag("Plan for exactly this many, in place of the fewest.")
    rate: float | None = flag_for("rate")
    mix: float = flag_for("mix")
    same_start: bool = flag_for("same_start")
    batch_size: int | None = flag_for("batch_size")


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
    depths: str | None = planning_flag("Compare these depths, such as 1,2,3.", "LIST"),
    least_mix: int | None = planning_flag(
        "Instead, the least --mix that keeps this mode for ever.", "MODE"
    ),
    epochs: int | None = planning_flag("The bottleneck, for --least-mix."),
    seed: int = typer.Option(0, hidden=True, help="Plans hold for any seed."),
) -> Result:
    """How long should each learner train, and for how many generations?"""
    from deeplinear.planning import mixing, planner

    if least_mix is None and epochs is not None:
        raise InputError("A plan chooses the epochs. Leave out --epochs, or ask for --least-mix.")
    options = goal.given() | constraints.given()
    for name in [*options] if depths is None else ["depths"]:
        if least_mix is not None and name not in ("tolerance", "rate"):
            raise InputError(f"--least-mix does not take {dashed(name)}.")
    if depths is not None and "depth" in linear.given():
        raise InputError("Give --depth or --depths, not both.")
    data, network = reader.read(source), cast("Network", linear.recipe().learner)
    if least_mix is not None:
        return mixing.mix_advice(data, network, least_mix, epochs=epochs, **options)
    if depths is not None:
        listed = numbers("--depths", depths)
        listed = listed if isinstance(listed, list) else [listed]
        plans = planner.plans_by_depth(data, network, listed, **options)
        return planner.compared(plans, "depths")
    if goal.keep is None:
        return planner.compared(planner.plans_by_cut(data, network, **options), "cuts")
    return planner.plan(data, network, **options)
