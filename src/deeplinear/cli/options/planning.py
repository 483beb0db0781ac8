"""The flags by which `iterate` plans its own bottleneck, and draws bands across seeds."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from deeplinear.cli.options.chain import ChainOptions
from deeplinear.cli.options.learner import TrainingOptions
from deeplinear.cli.printing.console import note, say
from deeplinear.errors import InputError, whole_number

if TYPE_CHECKING:
    import xarray as xr

    from deeplinear.channels.pipeline import Pipeline
    from deeplinear.core.chain import Chain
    from deeplinear.core.dataset import Dataset
    from deeplinear.learners.protocol import Learner
    from deeplinear.planning.result import Plan


def planning_flag(text: str, *names: str, **options: Any) -> Any:
    """A flag in the Planning panel of the help."""
    return typer.Option(*names, help=text, rich_help_panel="Planning", **options)


Keep = Annotated[
    int | None, planning_flag("Keep the K strongest modes and remove the rest.", metavar="K")
]
MaxGenerations = Annotated[
    int | None, planning_flag("The longest chain that a plan may use; 100 by default.")
]
Bands = Annotated[
    int | None,
    typer.Option(
        help="Shade the range of strengths over N other seeds.",
        metavar="N",
        rich_help_panel="Output",
    ),
]


@dataclass(frozen=True)
class PlanOptions:
    """What a chain is to keep."""

    keep: Keep = None
    max_generations: MaxGenerations = None

    def limit(self) -> dict[str, Any]:
        """--max-generations as an argument for `plan`, if it is given."""
        return {} if self.max_generations is None else {"max_generations": self.max_generations}

    def plan(
        self,
        data: "Dataset",
        learner: "Learner",
        channel: "Pipeline",
        chaining: ChainOptions,
        training: TrainingOptions,
        tolerance: float | None,
    ) -> "Plan | None":
        """The plan for --keep, with its notes printed; None without that flag."""
        if self.keep is None:
            if self.max_generations is not None:
                raise InputError(
                    "--max-generations limits a plan. Give --keep as well, or use --generations."
                )
            return None
        from deeplinear.learners.linear.network import Network
        from deeplinear.planning.planner import plan

        if isinstance(learner, Network) and learner.method == "auto" and not channel.keeps_modes:
            note(["Method: descent, because the channel changes the modes."])
            learner = replace(learner, method="descent")
        made = plan(
            data,
            cast(Network, learner),  # `plan` refuses any other, and says why.
            keep=self.keep,
            tolerance=tolerance,
            generations=chaining.generations,
            rate=training.rate,
            mix=chaining.mix,
            same_start=chaining.same_start,
            batch_size=training.batch_size,
            **self.limit(),
        )
        note(made.notes)
        if made.feasible and training.epochs not in (None, made.epochs):
            note([f"--epochs takes the place of the plan's {made.epochs:,} epochs."])
        ignored = [repr(step) for step in channel.steps if not step.keeps_modes]
        if chaining.population > 1:
            ignored.append(f"a population of {chaining.population:,}")
        if made.feasible and ignored:
            note([
                f"The plan does not allow for {' or '.join(ignored)}, so the run may miss it. "
                "It is made for single learners that are taught their parent's every output."
            ])  # fmt: skip
        return made


def print_verdict(plan: "Plan | None", chain: "Chain") -> None:
    """The plan, and whether the chain met it."""
    if plan is not None:
        say(f"\n{plan}\n{plan.check(chain)}")


def verdict_keys(plan: "Plan | None", chain: "Chain") -> dict[str, Any]:
    """The same for --json."""
    if plan is None:
        return {}
    verdict = plan.check(chain)
    return {"plan": plan.summary() | vars(verdict), "met_plan": verdict.met}


def banded(result: Any, seeds: int | None) -> "xr.DataArray | None":
    """The bands for --bands; None without that flag."""
    if seeds is None:
        return None
    from deeplinear.measures.bands import bands

    return bands(result, whole_number("--bands", seeds, minimum=2))


def band_keys(bands: "xr.DataArray | None") -> dict[str, Any]:
    """For --json: the band of the final strengths."""
    if bands is None:
        return {}
    edges = dict(zip(("low", "median", "high"), bands.isel(epoch=-1), strict=True))
    return {"bands": {**bands.attrs, **edges}}
