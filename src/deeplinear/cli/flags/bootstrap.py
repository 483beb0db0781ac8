"""The flags that ask for bootstrap intervals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deeplinear.cli.flags.reading import SourceOptions
from deeplinear.cli.terminal import call_flag
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.core.dataset import Dataset
    from deeplinear.semantics import Uncertainty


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
