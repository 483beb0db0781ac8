"""The HTML templates, and the tables and numbers that fill them. Every value is escaped."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
import pandas as pd

from deeplinear.core.dataset import Dataset
from deeplinear.results.wording import cell_text, counted

# These are kept among the settings, but the page says them elsewhere.
_NOT_CHOICES = ("command", "keeps_modes", "simulation_gap", "simulation_gap_cause")


@dataclass(frozen=True)
class Table:
    """Rows of text under headers. `numeric` columns are set to the right."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    left_out: int = 0
    footnote: str = ""

    @classmethod
    def of(
        cls, title: str, frame: pd.DataFrame, headers: Mapping[str, str], most: int = 12
    ) -> "Table":
        """The first `most` rows; `headers` picks and names the columns. Empty ones are left out."""
        texts = {key: [cell_text(cell) for cell in frame[key].iloc[:most]] for key in headers}
        keys = [key for key, cells in texts.items() if set(cells) - {"", "–"}]
        return cls(
            title,
            [headers[key] for key in keys],
            [list(row) for row in zip(*(texts[key] for key in keys), strict=True)],
            [frame[key].dtype.kind in "iuf" for key in keys],
            max(len(frame) - most, 0),
        )


def render(template: str, **values: Any) -> str:
    """Fill a template of the `assets` folder."""
    return _environment().get_template(template).render(values)


def settings_text(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that have a value, by their names on the command line."""
    return {
        key.replace("_", "-"): str(value) if key == "seed" else _setting_text(value)
        for key, value in settings.items()
        if value is not None and value != [] and key not in _NOT_CHOICES
    }


def size_text(data: Dataset) -> str:
    """Such as "16 items, 34 features, 16 modes"."""
    counts = {
        "item": data.item_count,
        "input": None if data.one_hot else data.input_count,
        "feature": data.output_count,
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if data.known_by != "rows":
        parts.append(f"known only by its {data.known_by}")
    return ", ".join(parts)


def _setting_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting_text, value))
    if isinstance(value, Mapping):
        return f"({'; '.join(f'{key} {text}' for key, text in settings_text(value).items())})"
    return cell_text(value)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    return environment
