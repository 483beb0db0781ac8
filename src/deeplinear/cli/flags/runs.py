"""The flags that commands on runs share: the run, its resampling, its blocks and its plan."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from deeplinear.cli.flags.declaring import Flags, argument, dashed, flag, listed
from deeplinear.cli.flags.reading import SourceOptions
from deeplinear.cli.flags.recipe import LearnerOptions, TrainingOptions
from deeplinear.cli.terminal import call_flag, note
from deeplinear.errors import InputError, invalid
from deeplinear.options.parts import block_pair
from deeplinear.results.writing import note_read

if TYPE_CHECKING:
    from deeplinear.chains.recipe import Recipe
    from deeplinear.core.dataset import Dataset
    from deeplinear.core.run import Chain, Run
    from deeplinear.planning.result import Plan
    from deeplinear.semantics import Uncertainty
    from deeplinear.systematicity.held_out import HoldOut

planning_flag = partial(flag, panel="Planning")
_uncertainty = partial(flag, panel="Uncertainty")
_flag = partial(flag, panel="Systematicity")


@dataclass(frozen=True)
class RunOptions:
    """DATA, and the learner that is taught it unless it is a saved run."""

    source: Annotated[
        str,
        argument(
            "DATA", "A table with a row for each item, a generator such as toy, or a saved run.nc."
        ),
    ]
    learner: LearnerOptions
    training: TrainingOptions
    reader: SourceOptions

    @property
    def is_saved(self) -> bool:
        """Whether DATA is a run file, or a folder of results that holds one."""
        return self.source.lower().endswith(".nc") or run_file(self.source) != self.source

    @property
    def describes_learner(self) -> bool:
        """Whether there is a saved run, or any flag of a learner besides the seed."""
        return self.is_saved or bool(
            (self.learner.given() | self.training.given()).keys() - {"seed"}
        )

    def run(self, *, seed_is_for_samples: bool = False) -> "Run":
        """The saved run (of a chain, the last generation), or a new one."""
        if not self.is_saved:
            data = self.reader.read(self.source)
            return cast("Run", self.learner.recipe(self.training).run(data))
        for name in self.reader.given() | self.learner.given() | self.training.given():
            if name != "seed" or not seed_is_for_samples:
                raise InputError(
                    f"A saved run has its own data and settings. Leave out {dashed(name)}."
                )
        return last_learner(self.source)


def run_file(source: str) -> str:
    """The run file in a folder of results; else `source` itself."""
    inside = os.path.join(os.path.expanduser(source), "run.nc")  # noqa: PTH111, PTH118
    return inside if os.path.isfile(inside) else source  # noqa: PTH113 (Path raises on long names)


def saved(source: str) -> "Run | Chain":
    """The run or chain in a file or folder."""
    from deeplinear.chains.loading import load

    result = load(run_file(source))
    note_read(Path(run_file(source)).expanduser())
    return result


def last_learner(source: str) -> "Run":
    """The run in a file or folder; of a chain, the last generation."""
    from deeplinear.core.run import Chain

    if isinstance(result := saved(source), Chain):
        note([f"This is generation {len(result) - 1}, the last of the chain."])
        return result[-1]
    return result


@dataclass(frozen=True)
class BootstrapOptions:
    """What to resample, and how often."""

    bootstrap: int | None = _uncertainty(
        "Give intervals from so many samples of the features.", "N"
    )
    rater: str | None = _uncertainty("Sample this column's raters instead, in a long table.", "COL")

    def resample(
        self, source: str, reader: SourceOptions, data: "Dataset", **options: Any
    ) -> "Uncertainty | None":
        """The intervals, if asked for. `options` go to `semantics.bootstrap`."""
        if self.bootstrap is None:
            if self.rater is not None:
                raise InputError("--rater says what to resample. Also give --bootstrap 200.")
            return None
        from deeplinear import semantics

        call_flag("samples", "--bootstrap")
        if self.rater is None:
            return semantics.bootstrap(data, self.bootstrap, **options)
        table = reader.table
        if table.feature is None:
            raise InputError(
                "--rater is for long tables: also name the features' column, --feature."
            )
        columns = {name: getattr(table, name) for name in ("feature", "item", "value", "transpose")}
        raters = semantics.read_raters(
            source, data, rater=self.rater, **columns, **reader.file.given()
        )
        return semantics.bootstrap(raters, self.bootstrap, **options)


@dataclass(frozen=True)
class SystematicityOptions(Flags):
    """Named blocks, the substructure to judge, and items that no learner is taught."""

    input_block: list[str] | None = _flag(
        "Name a block of inputs: A,B, FIRST:LAST, or ... for the rest.", "NAME=COLS"
    )
    output_block: list[str] | None = _flag(
        "Name a block of features, in the same way.", "NAME=COLS"
    )
    substructure: str | None = _flag(
        "The input and output blocks to judge for systematicity.", "IN:OUT"
    )
    hold_out: list[str] | None = _flag("Items to test on, and never teach.", "ITEMS")
    hold_out_random: float | None = _flag("Hold out N items at random, or that share of them.", "N")

    def named(self, data: "Dataset") -> "Dataset":
        """`data` with the flags' blocks. A slip in --substructure is caught before training."""
        from deeplinear.systematicity import verdicts, with_blocks

        inputs = _definitions("--input-block", self.input_block)
        outputs = _definitions("--output-block", self.output_block)
        data = with_blocks(data, inputs=inputs, outputs=outputs)
        if self.substructure is not None and data.known_by == "rows":
            read, produced = block_pair("--substructure", self.substructure)
            data.input_columns(read)
            data.output_columns(produced)
        elif self.substructure is not None:
            verdicts(data, **self.blocks())
        return data

    def steps(self, data: "Dataset", seed: int) -> "list[HoldOut]":
        """The channel step that holds items out, if any."""
        from deeplinear.systematicity import HoldOut

        if self.hold_out and self.hold_out_random is not None:
            raise InputError("Give --hold-out or --hold-out-random, not both.")
        if self.hold_out_random is not None:
            steps = [HoldOut.random(data, self.hold_out_random, seed)]
        elif self.hold_out:
            # An item's name may hold a comma.
            lists = ([text] if text in data.item_names else listed(text) for text in self.hold_out)
            steps = [HoldOut([name for names in lists for name in names])]
        else:
            return []
        if data.one_hot:
            note([
                "Each item has an input of its own, so nothing carries over to a held-out one. "
                "Describe the items by shared inputs (--inputs)."
            ])  # fmt: skip
        return steps

    def blocks(self) -> dict[str, Any]:
        """The substructure, as arguments for `verdicts` and `assess`."""
        if self.substructure is None:
            return {}
        inputs, outputs = block_pair("--substructure", self.substructure)
        return {"inputs": inputs or "all", "outputs": outputs or "all"}


def _definitions(option: str, texts: list[str] | None) -> dict[str, str]:
    blocks: dict[str, str] = {}
    for text in texts or ():
        name, sign, columns = text.partition("=")
        if not sign or not name.strip():
            raise invalid(option, "NAME=COLS, such as shape=round,square", text)
        if name.strip() in blocks:
            raise InputError(f"{option} names {name.strip()!r} twice. List its columns once.")
        blocks[name.strip()] = columns
    return blocks


@dataclass(frozen=True)
class PlanOptions(Flags):
    """What a chain is to keep."""

    keep: int | None = planning_flag(
        "Keep the K strongest modes or dimensions, and remove the rest.", "K"
    )
    max_generations: int | None = planning_flag(
        "The longest chain that a plan may use; 100 by default."
    )

    def plan(self, data: "Dataset", recipe: "Recipe", tolerance: float | None) -> "Plan | None":
        """The plan for --keep; None without that flag."""
        if self.keep is None:
            if self.max_generations is not None:
                raise InputError(
                    "--max-generations limits a plan. Give --keep as well, or use --generations."
                )
            return None
        from deeplinear.planning.planner import plan

        return plan(
            data,
            recipe.learner,  # type: ignore[arg-type]  # It refuses any but a Network, and says why.
            tolerance=tolerance,
            generations=recipe.generations,
            rate=recipe.schedule.rate,
            same_start=recipe.same_start,
            batch_size=recipe.schedule.batch_size,
            channel=recipe.channel,
            **self.given(),
        )
