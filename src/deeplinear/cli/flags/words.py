"""The flags that say which columns hold a lexicon, and how its words are coded."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.flags.declaring import flag
from deeplinear.cli.flags.reading import FileOptions, SourceOptions
from deeplinear.cli.flags.recipe import Seed
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset
    from deeplinear.lexicon.experiments import Experiment
    from deeplinear.lexicon.lexicons import Lexicon

_NEEDED = ("meaning", "signal", "seen")

ExperimentFile = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A table of meanings and words.", show_default=False),
]


word_flag = partial(flag, panel="Words")

Meaning = Annotated[
    list[str] | None, word_flag("--meaning", "COLS", "The attributes that make up a meaning.")
]
Separator = Annotated[
    str | None,
    word_flag("--separator", "SIGN", "The sign between a word's symbols, such as space."),
]
Seen = Annotated[str | None, word_flag("--seen", "COL", "Marks the meanings taught; or a pattern.")]


@dataclass(frozen=True)
class LexiconOptions:
    """The columns of a lexicon or an experiment."""

    meaning: Meaning = None
    signal: Annotated[
        str | None,
        word_flag("--signal", "COL", "The words, or a pattern like 'Form.{generation}'."),
    ] = None
    chain: Annotated[str | None, word_flag("--chain", "COL", "The column of chains.")] = None
    generation: Annotated[
        str | None, word_flag("--generation", "COL", "In a long table, the column of generations.")
    ] = None
    by: Annotated[
        list[str] | None,
        word_flag("--by", "COLS", "Columns of conditions or speakers; never pooled."),
    ] = None
    numeric: Annotated[
        list[str] | None, word_flag("--numeric", "COLS", "Attributes that lie on a line, or none.")
    ] = None
    circular: Annotated[
        list[str] | None, word_flag("--circular", "COL=PERIOD", "An attribute on a circle.")
    ] = None
    separator: Separator = None
    end: Annotated[
        str | None, word_flag("--end", "SYMBOL", "The symbol at which each message is cut off.")
    ] = None
    teacher: Annotated[
        str | None, word_flag("--teacher", "COL=VALUE", "In pairs, whose words are passed on.")
    ] = None
    answers: Annotated[
        str | None,
        word_flag("--answers", "last|commonest|all", "Which of a meaning's several answers count."),
    ] = None
    distances: Annotated[
        Path | None, word_flag("--distances", "FILE", "Your own distances between meanings.")
    ] = None

    @property
    def given(self) -> bool:
        """Whether any of these flags is set."""
        return any(value not in (None, []) for value in vars(self).values())

    def experiment(self, source: Any, file: FileOptions, **more: Any) -> "Experiment":
        """Read all the lexicons, and print the reader's notes."""
        from deeplinear.io.lexicons.reader import read_experiment

        experiment = read_experiment(source, **self._keywords(source, file, more))
        note(experiment.notes)
        return experiment

    def lexicon(self, source: Any, file: FileOptions, **more: Any) -> "Lexicon":
        """Read one lexicon."""
        from deeplinear.io.lexicons.reader import read_lexicon

        return read_lexicon(source, **self._keywords(source, file, more))

    def _keywords(self, source: Any, file: FileOptions, more: dict[str, Any]) -> dict[str, Any]:
        """The reader's arguments. A command that passes `seen` among `more` needs it."""
        from deeplinear.io.lexicons.reader import unnamed_columns

        separator = " " if self.separator == "space" else self.separator
        given = vars(self) | {"separator": separator} | file.keywords() | more
        if missing := [name for name in _NEEDED if name in given and given[name] in (None, [])]:
            raise unnamed_columns(source, missing, **file.keywords())
        return given


@dataclass(frozen=True)
class MeasureOptions:
    """Which measures of words are computed, and how."""

    measures: Annotated[
        list[str] | None,
        word_flag("--measures", "NAMES", "Such as structure,topsim; or usual, or all."),
    ] = None
    permutations: Annotated[
        int | None,
        word_flag(
            "--permutations", "N", "For each Mantel test; 0 for none. By default z is exact."
        ),
    ] = None
    seed: Seed = 0

    def keywords(self) -> dict[str, Any]:
        """The arguments of `language.measure`. Names are checked before any file is read."""
        from deeplinear.language.catalogue import word_measures

        names = {one.name for one in word_measures(self.measures or None)}
        if self.permutations is not None and not names & {"mantel_z", "mantel_p"}:
            note(["--permutations has no effect without mantel_z or mantel_p in --measures."])
        return vars(self) | {"measures": self.measures or None}


@dataclass(frozen=True)
class CodeOptions:
    """How a lexicon becomes inputs and targets."""

    code: Annotated[
        str | None, word_flag("--code", "NAME", "How words become outputs: position or aligned.")
    ] = None
    holistic: Annotated[
        float | None, word_flag("--holistic", "R", "Each meaning's own input: 1, or 0 for none.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """What the user set, for `Lexicon.dataset`."""
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class WordOptions:
    """The flags that make DATA a lexicon."""

    columns: LexiconOptions
    coding: CodeOptions

    @property
    def given(self) -> bool:
        """Whether DATA is a lexicon."""
        return self.columns.given or bool(self.coding.keywords())

    def read(self, source: str, reader: SourceOptions) -> "Dataset":
        """Read the lexicon as a dataset, and print the reader's notes."""
        table = reader.table.keywords()
        table |= {flag: value for flag, value in vars(reader.large).items() if value is not None}
        weight = table.pop("weight", None)
        if table:
            name = next(iter(table)).replace("_", "-")
            raise InputError(f"--{name} is for tables of features. Leave it out for a lexicon.")
        lexicon = self.columns.lexicon(Path(source), reader.file, weight=weight)
        data = lexicon.dataset(**self.coding.keywords())
        note(data.notes)
        return data
