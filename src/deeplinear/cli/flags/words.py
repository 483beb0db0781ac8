"""The flags that say which columns hold a lexicon, and how its words are coded."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from deeplinear.cli.flags.declaring import Flags, argument, dashed, flag
from deeplinear.cli.flags.reading import FileOptions, SourceOptions
from deeplinear.cli.flags.recipe import flag_for
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset
    from deeplinear.lexicon.experiments import Experiment

_NEEDED = ("meaning", "signal", "seen")

word_flag = partial(flag, panel="Words")

ExperimentFile = Annotated[Path, argument("FILE", "A table of meanings and words.")]
MEANING = word_flag("The attributes that make up a meaning.", "COLS")
SEPARATOR = word_flag("The sign between a word's symbols, such as space.", "SIGN")


@dataclass(frozen=True)
class LexiconOptions(Flags):
    """The columns of a lexicon or an experiment."""

    meaning: list[str] | None = MEANING
    signal: str | None = word_flag("The words, or a pattern like 'Form.{generation}'.", "COL")
    chain: str | None = word_flag("The column of chains.", "COL")
    generation: str | None = word_flag("In a long table, the column of generations.", "COL")
    by: list[str] | None = word_flag("Columns of conditions or speakers; never pooled.", "COLS")
    numeric: list[str] | None = word_flag("Attributes that lie on a line, or none.", "COLS")
    circular: list[str] | None = word_flag("An attribute on a circle.", "COL=PERIOD")
    separator: str | None = SEPARATOR
    end: str | None = word_flag("The symbol at which each message is cut off.", "SYMBOL")
    teacher: str | None = word_flag("In pairs, whose words are passed on.", "COL=VALUE")
    answers: str | None = word_flag(
        "Which of a meaning's several answers count.", "last|commonest|all"
    )
    distances: Path | None = word_flag("Your own distances between meanings.", "FILE")

    def experiment(self, source: Any, file: FileOptions, **more: Any) -> "Experiment":
        """Read all the lexicons, and print the reader's notes."""
        from deeplinear.io.lexicons.reader import read_experiment

        experiment = read_experiment(source, **self.keywords(source, file, more))
        note(experiment.notes)
        return experiment

    def keywords(self, source: Any, file: FileOptions, more: dict[str, Any]) -> dict[str, Any]:
        """The reader's arguments. A command that passes `seen` among `more` needs it."""
        from deeplinear.io.lexicons.columns import columns_needed, read_headed

        separator = " " if self.separator == "space" else self.separator
        given = vars(self) | {"separator": separator} | file.given() | more
        if missing := [name for name in _NEEDED if name in given and given[name] in (None, [])]:
            raise columns_needed(read_headed(source, ["signal"], file.given()), missing)
        return given


@dataclass(frozen=True)
class MeasureOptions:
    """Which measures of words are computed, and how."""

    measures: list[str] | None = word_flag("Such as structure,topsim; or usual, or all.", "NAMES")
    permutations: int | None = word_flag(
        "For each Mantel test; 0 for none. By default z is exact.", "N"
    )
    seed: int = flag_for("seed")

    def keywords(self) -> dict[str, Any]:
        """The arguments of `language.measure`. Names are checked before any file is read."""
        from deeplinear.language.catalogue import word_measures

        names = {one.name for one in word_measures(self.measures or None)}
        if self.permutations is not None and not names & {"mantel_z", "mantel_p"}:
            note(["--permutations has no effect without mantel_z or mantel_p in --measures."])
        return vars(self) | {"measures": self.measures or None}


@dataclass(frozen=True)
class CodeOptions(Flags):
    """How a lexicon becomes inputs and targets."""

    code: str | None = word_flag("How words become outputs: position or aligned.", "NAME")
    holistic: float | None = word_flag("Each meaning's own input: 1, or 0 for none.", "R")


@dataclass(frozen=True)
class WordOptions(Flags):
    """The flags that make DATA a lexicon."""

    columns: LexiconOptions
    coding: CodeOptions

    def read(self, source: str, reader: SourceOptions, **of_tables: Any) -> "Dataset":
        """Read DATA, as a lexicon if any of these flags is set, and print the reader's notes.

        `of_tables` are the command's other flags that a lexicon cannot take.
        """
        if not self.given():
            return reader.read(source)
        from deeplinear.io.lexicons.reader import read_lexicon

        for name, value in (of_tables | reader.table.given()).items():
            if value is not None and name != "weight":
                raise InputError(
                    f"{dashed(name)} is for tables of features. Leave it out for a lexicon."
                )
        keywords = self.columns.keywords(Path(source), reader.file, {"weight": reader.table.weight})
        data = read_lexicon(Path(source), **keywords).dataset(**self.coding.given())
        note(data.notes)
        return data
