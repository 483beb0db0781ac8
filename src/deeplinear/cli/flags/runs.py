"""The flags that commands on runs share: the run, its resampling, its blocks and its plan."""

import dataclasses
import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.flags.declaring import flag, listed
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


@dataclass(frozen=True)
class RunOptions:
    """DATA, and the learner that is taught it unless it is a saved run."""

    source: Annotated[
        str,
        typer.Argument(
            metavar="DATA",
            help="A table with a row for each item, a generator such as toy, or a saved run.nc.",
            show_default=False,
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
        return self.is_saved or bool(set(given(self.learner, self.training)) - {"--seed"})

    def run(self, *, seed_is_for_samples: bool = False) -> "Run":
        """The saved run (of a chain, the last generation), or a new one."""
        from deeplinear.chains.generations import learn

        if not self.is_saved:
            data = self.reader.read(self.source)
            return learn(data, self.learner.learner(), **self.training.keywords())
        flags = given(self.reader, self.learner, self.training)
        if flags := [flag for flag in flags if flag != "--seed" or not seed_is_for_samples]:
            raise InputError(f"A saved run has its own data and settings. Leave out {flags[0]}.")
        return last_learner(self.source)

    def table_or_run(self) -> "Dataset | Run":
        """A run if DATA is one or flags describe a learner, and otherwise the table itself."""
        if not self.describes_learner:
            return self.reader.read(self.source)
        note((run := self.run(seed_is_for_samples=True)).notes)
        return run

    def reading(self, **flags: Any) -> "RunOptions":
        """The same, with other values for these flags of the file."""
        return replace(self, reader=replace(self.reader, file=replace(self.reader.file, **flags)))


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


def given(*groups: Any) -> list[str]:
    """The flags of these groups that were set to something other than their default."""
    flags = []
    for group in groups:
        for field in dataclasses.fields(group):
            if dataclasses.is_dataclass(value := getattr(group, field.name)):
                flags += given(value)
            elif value != field.default:
                flags.append(f"--{field.name.replace('_', '-')}")
    return flags


def _option(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Uncertainty")


@dataclass(frozen=True)
class BootstrapOptions:
    """What to resample, and how often."""

    bootstrap: Annotated[
        int | None, _option("Give intervals from so many samples of the features.", "N")
    ] = None
    rater: Annotated[
        str | None, _option("Sample this column's raters instead, in a long table.", "COL")
    ] = None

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
        raters = semantics.read_raters(
            source,
            data,
            rater=self.rater,
            feature=table.feature,
            item=table.item,
            value=table.value,
            transpose=table.transpose,
            **reader.file.keywords(),
        )
        return semantics.bootstrap(raters, self.bootstrap, **options)


_flag = partial(flag, panel="Systematicity")


@dataclass(frozen=True)
class SystematicityOptions:
    """Named blocks, the substructure to judge, and items that no learner is taught."""

    input_block: Annotated[
        list[str] | None,
        _flag(
            "--input-block",
            "NAME=COLS",
            "Name a block of inputs: A,B, FIRST:LAST, or ... for the rest.",
        ),
    ] = None
    output_block: Annotated[
        list[str] | None,
        _flag("--output-block", "NAME=COLS", "Name a block of features, in the same way."),
    ] = None
    substructure: Annotated[
        str | None,
        _flag(
            "--substructure", "IN:OUT", "The input and output blocks to judge for systematicity."
        ),
    ] = None
    hold_out: Annotated[
        list[str] | None, _flag("--hold-out", "ITEMS", "Items to test on, and never teach.")
    ] = None
    hold_out_random: Annotated[
        float | None,
        _flag("--hold-out-random", "N", "Hold out N items at random, or that share of them."),
    ] = None

    @property
    def given(self) -> bool:
        """Whether any of these flags was typed."""
        return self != SystematicityOptions()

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

    def taught(self, data: "Dataset", seed: int) -> "Dataset":
        """`data` without the held-out items, for a single learner."""
        steps = self.steps(data, seed)
        return steps[0].taught(data) if steps else data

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
        from deeplinear.planning.planner import plan

        return plan(
            data,
            recipe.learner,  # type: ignore[arg-type]  # It refuses any but a Network, and says why.
            keep=self.keep,
            tolerance=tolerance,
            generations=recipe.generations,
            rate=recipe.schedule.rate,
            same_start=recipe.same_start,
            batch_size=recipe.schedule.batch_size,
            channel=recipe.channel,
            **self.limit(),
        )
