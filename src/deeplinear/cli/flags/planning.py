"""The flags by which `iterate` plans its own bottleneck."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.chains.recipe import Recipe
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


@dataclass(frozen=True)
class PlanOptions:
    """What a chain is to keep."""

    keep: Keep = None
    max_generations: MaxGenerations = None

    def limit(self) -> dict[str, Any]:
        """--max-generations as an argument for `plan`, if it is given."""
        return {} if self.max_generations is None else {"max_generations": self.max_generations}

    def plan(self, data: "Dataset", recipe: "Recipe", tolerance: float | None) -> "Plan | None":
        """The plan for --keep; None without that flag."""
        if self.keep is None:
            if self.max_generations is not None:
                raise InputError(
                    "--max-generations limits a plan. Give --keep as well, or use --generations."
                )
            return None
        from deeplinear.planning.planner import plan_for

        made = plan_for(data, recipe, keep=self.keep, tolerance=tolerance, **self.limit())
        return made
