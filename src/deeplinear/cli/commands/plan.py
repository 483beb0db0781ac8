"""`deeplinear plan`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.command import CHAINS, THINGS, WEIGHTED, command
from deeplinear.cli.flags.declaring import numbers
from deeplinear.cli.flags.planning import PlanOptions, planning_flag
from deeplinear.cli.flags.reading import Data, SourceOptions, describe
from deeplinear.cli.flags.recipe import NetworkOptions, Tolerance, flag_for
from deeplinear.cli.printing.console import print_frame, print_json
from deeplinear.cli.printing.output import OutputOptions
from deeplinear.cli.terminal import note, say, with_flags
from deeplinear.errors import InputError
from deeplinear.options.table import options_in
from deeplinear.results.wording import cell_text

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset
    from deeplinear.learners.linear.network import Network
    from deeplinear.planning.result import Plan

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
    output: OutputOptions,
    depths: Annotated[
        str | None, planning_flag("Compare these depths, such as 1,2,3.", metavar="LIST")
    ] = None,
    least_mix: Annotated[
        int | None,
        planning_flag("Instead, the least --mix that keeps this mode for ever.", metavar="MODE"),
    ] = None,
    epochs: Annotated[int | None, planning_flag("The bottleneck, for --least-mix.")] = None,
    seed: Annotated[int, typer.Option(hidden=True, help="Plans hold for any seed.")] = 0,
) -> None:
    """How long should each learner train, and for how many generations?"""
    from deeplinear.planning import comparisons, planner
    from deeplinear.results.writing import FIGURE_FORMATS

    output.expect("csv", *(FIGURE_FORMATS if least_mix is None else ()))
    if least_mix is None and epochs is not None:
        raise InputError("A plan chooses the epochs. Leave out --epochs, or ask for --least-mix.")
    if least_mix is not None:
        given = {"depths": depths, **vars(goal), **vars(constraints)}
        defaults = vars(Constraints())
        for name, value in given.items():
            if value != defaults.get(name) and name not in ("tolerance", "rate"):
                raise InputError(f"--least-mix does not take --{name.replace('_', '-')}.")
        data = reader.read(source)
        return _least_mix(data, linear.network(), least_mix, epochs, constraints, output)

    if depths is not None and "depth" in linear.given():
        raise InputError("Give --depth or --depths, not both.")
    data, network = reader.read(source), linear.network()
    options: dict[str, Any] = vars(constraints) | goal.limit()
    if depths is not None:
        listed = numbers("--depths", depths)
        listed = listed if isinstance(listed, list) else [listed]
        plans = comparisons.plans_by_depth(data, network, listed, keep=goal.keep, **options)
        _report(plans, "depths", output)
    elif goal.keep is None:
        _report(comparisons.plans_by_cut(data, network, **options), "cuts", output)
    else:
        _report([planner.plan(data, network, keep=goal.keep, **options)], None, output)


def _report(plans: "list[Plan]", compared: str | None, output: OutputOptions) -> None:
    from deeplinear.planning.result import tabulate

    table, best = tabulate(plans), next((made for made in plans if made.feasible), plans[0])
    note(text for made in plans for text in made.notes)

    def figure(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.plan_window(best), path)

    if not output.as_json:
        say(describe(best.data))
        if compared:
            _print_comparison(plans, table, compared)
        else:
            _print_plan(best)
    products = {"plan.csv": _csv(table), output.figure("plan"): figure}
    files = output.write("", products, unasked=False)
    if output.as_json:
        rows = {compared: [made.summary() for made in plans]} if compared else {}
        print_json(best.summary() | rows | {"files": files})


def _print_plan(made: "Plan") -> None:
    settings = made.summary()
    shown = {name: settings[name] for name in ("method", "depth", "pi0")} | _tolerance(made)
    say(", ".join(f"{name} {cell_text(value)}" for name, value in shown.items()))
    say(f"\n{with_flags(str(made))}")
    if made.feasible:
        say(f"\nTo run it, give `deeplinear iterate` the same data and:\n  {_flags(made)}")


def _tolerance(made: "Plan") -> dict[str, float]:
    """A plan in dimensions has none, and `iterate` would answer one with fates by mode."""
    return {"tolerance": made.tolerance} if made.unit == "mode" else {}


def _flags(made: "Plan") -> str:
    recipe, flags = made.recipe, []
    options = options_in(recipe.learner, recipe, recipe.schedule, *recipe.channel.steps)
    if "init_scale" in options:
        del options["pi0"]
    for key, value in (options | _tolerance(made)).items():
        values = value if isinstance(value, tuple) else (value,)
        values = values[:1] if len(set(values)) == 1 else values
        text = ",".join(f"{value:.6g}" if type(value) is float else str(value) for value in values)
        flags.append(f"--{key.replace('_', '-')}" + ("" if values[0] is True else f" {text}"))
    return " ".join(flags)


def _print_comparison(plans: "list[Plan]", table: Any, compared: str) -> None:
    by_depth = compared == "depths"
    headers = {"depth": "Depth"} if by_depth else {"keep": "Keep", "gap": "Gap in λ"}
    headers |= {
        "generations": "Generations",
        "time_min": "From u",
        "time_max": "To u",
        "epochs": "Epochs",
        "rate": "Rate",
        "pi0": "pi0",
        "tolerance": "Tolerance",
    }
    title = f"Keeping {plans[0].keep:,} of the {plans[0].unit}s" if by_depth else "The best cuts"
    print_frame(f"{title} (method {plans[0].learner.method})", table, headers)
    for made in plans:
        if not made.feasible:
            depth = f"At depth {made.learner.depth}: " if by_depth else ""
            say(f"\n{depth}{with_flags(str(made))}")
    if any(made.feasible for made in plans):
        row = "--depth L --keep K" if by_depth else "--keep K"
        say(f"\nTo run a row's plan, give `deeplinear iterate` the same data, settings and {row}.")


def _least_mix(
    data: "Dataset",
    network: "Network",
    mode: int,
    epochs: int | None,
    constraints: Constraints,
    output: OutputOptions,
) -> None:
    from deeplinear.planning.mixing import least_mix

    rate, tolerance = constraints.rate, constraints.tolerance
    table = least_mix(data, network, mode=mode, epochs=epochs, rate=rate, tolerance=tolerance)
    row = table.to_dict("records")[0]
    if not output.as_json:
        say(describe(data))
        say(", ".join(f"{name} {cell_text(value)}" for name, value in table.attrs.items()))
        say(
            f"\nMode {mode:,} has asymptote {row['asymptote']:.4g}, and the first generation "
            f"takes it to {row['first']:.4g}. By the closed form, to hold it for ever"
        )
        levels = {
            "least_mix": "above half its asymptote",
            "least_mix_within": f"within {'1%' if tolerance is None else tolerance} of it",
        }
        for name, level in levels.items():
            say(f"  {level}: {_share(row[name])}")
    files = output.write("", {"least_mix.csv": _csv(table)}, unasked=False)
    if output.as_json:
        print_json(row | {"settings": table.attrs, "files": files})


def _share(share: float) -> str:
    from decimal import ROUND_CEILING, Context

    if not share >= 0:
        return "no share is enough; train for more --epochs"
    # Rounded up, since a share just under the least one loses the mode in the end.
    return f"--mix {float(Context(4, ROUND_CEILING).create_decimal(share)):g} or more"


def _csv(table: Any) -> Callable[[Path], Any]:
    from deeplinear.results.writing import write_csv

    return lambda path: write_csv(table, path)
