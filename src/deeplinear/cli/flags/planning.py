"""The flags by which `iterate` plans its own bottleneck, and draws bands across seeds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.terminal import call_flag, note, say
from deeplinear.errors import InputError, whole_number

if TYPE_CHECKING:
    import xarray as xr

    from deeplinear.chains.recipe import Recipe
    from deeplinear.core.chain import Chain
    from deeplinear.core.dataset import Dataset
    from deeplinear.planning.result import Plan


def planning_flag(text: str, *names: str, **options: Any) -> Any:
    """A flag in the Planning panel of the help."""
    return typer.Option(*names, help=text, rich_help_panel="Planning", **options)


Keep = Annotated[
    int | None,
    planning_flag("Keep the K strongest modes or dimensions, and remove the rest.", metavar="K"),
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

    def plan(self, data: "Dataset", recipe: "Recipe", tolerance: float | None) -> "Plan | None":
        """The plan for --keep, with its notes printed; None without that flag."""
        if self.keep is None:
            if self.max_generations is not None:
                raise InputError(
                    "--max-generations limits a plan. Give --keep as well, or use --generations."
                )
            return None
        from deeplinear.planning.planner import plan_for

        made = plan_for(data, recipe, keep=self.keep, tolerance=tolerance, **self.limit())
        note(made.notes)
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


def find_bands(result: Any, seeds: int | None) -> "xr.DataArray | None":
    """The bands for --bands; None without that flag."""
    if seeds is None:
        return None
    from deeplinear.measures.bands import bands

    call_flag("seeds", "--bands")
    return bands(result, whole_number("--bands", seeds, minimum=2))


def band_keys(bands: "xr.DataArray | None") -> dict[str, Any]:
    """For --json: the band of the final strengths."""
    if bands is None:
        return {}
    edges = dict(zip(("low", "median", "high"), bands.isel(epoch=-1), strict=True))
    return {"bands": {**bands.attrs, **edges}}
