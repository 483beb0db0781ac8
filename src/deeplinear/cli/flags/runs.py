"""The flags by which a command gets its run: a saved one, or a table and a learner."""

import dataclasses
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.flags.reading import SourceOptions
from deeplinear.cli.flags.recipe import LearnerOptions, TrainingOptions
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError
from deeplinear.results.writing import note_read

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain
    from deeplinear.core.dataset import Dataset
    from deeplinear.core.run import Run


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

    def without(self, *file_flags: str) -> "RunOptions":
        """The same, with these flags of the file unset."""
        unset: dict[str, Any] = dict.fromkeys(file_flags)
        return replace(self, reader=replace(self.reader, file=replace(self.reader.file, **unset)))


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
    from deeplinear.core.chain import Chain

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
