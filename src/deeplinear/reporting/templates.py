"""The HTML templates, and the tables and numbers that fill them. Every value is escaped."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any

import jinja2
import pandas as pd

from deeplinear.core.dataset import Dataset


@dataclass(frozen=True)
class Table:
    """Rows of text under headers. `numeric` columns are set to the right."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    left_out: int = 0

    @classmethod
    def of(
        cls, title: str, frame: pd.DataFrame, headers: Mapping[str, str], most: int = 12
    ) -> "Table":
        """The first `most` rows; `headers` picks and names the columns. Empty ones are left out."""
        texts = {key: [readable(cell) for cell in frame[key].iloc[:most]] for key in headers}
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


def readable(value: Any) -> str:
    """A value as a person reads it: four digits, and a dash for what is missing."""
    if isinstance(value, list | tuple):
        return ", ".join(map(readable, value))
    if isinstance(value, Mapping):
        pairs = "; ".join(f"{key} {text}" for key, text in settings_text(value).items())
        return f"({pairs})"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral) and abs(int(value)) < 10**12:
        return f"{value:,}"
    if isinstance(value, Real):
        number = float(value)
        if not math.isfinite(number):
            return "–" if math.isnan(number) else "∞"
        return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.4g}"
    return "–" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    """Such as "1 item" or "2,526 features"."""
    return f"{readable(count)} {noun}{'s' * (count != 1)}"


def settings_text(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that have a value, by their names on the command line."""
    return {
        key.replace("_", "-"): str(value) if key == "seed" else readable(value)
        for key, value in settings.items()
        if value is not None and value != [] and key != "command"
    }


def size_text(data: Dataset) -> str:
    """Such as "16 items, 34 features, 16 modes"."""
    counts = {
        "item": data.item_count,
        "input": None if data.one_hot else data.input_count,
        "output" if not data.one_hot else "feature": data.output_count,
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if data.known_by != "rows":
        parts.append(f"known only by its {data.known_by}")
    return ", ".join(parts)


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
