"""Values as a person reads them, and as the plain values that strict JSON allows."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any

#: What stands for a missing value, and for nothing else.
MISSING = "–"


def to_plain(value: Any) -> Any:
    """Arrays become lists, DataFrames lists of rows, and NaN and infinity None."""
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        value = value.to_dict("records")
    elif hasattr(value, "to_numpy"):
        value = value.to_numpy().tolist()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [to_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or type(value).__name__ == "NAType":
        return None
    if isinstance(value, str | int):
        return value
    return str(value) if isinstance(value, PurePath) else repr(value)


def cell_text(value: Any) -> str:
    """A value as a person reads it: four digits, and a dash for what is missing."""
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    # By name, so that NumPy's counts too without an import that would slow `help`.
    if type(value).__name__ == "bool":
        return "yes" if value else "no"
    if isinstance(value, Integral) and abs(int(value)) < 10**12:
        return f"{value:,}"
    if isinstance(value, Real):
        number = float(value)
        if not math.isfinite(number):
            return MISSING if math.isnan(number) else "∞" if number > 0 else "-∞"
        return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.4g}"
    return MISSING if to_plain(value) is None else str(value)


def counted(count: int, noun: str) -> str:
    """Such as "1 item" or "2,526 features"."""
    return f"{cell_text(count)} {noun}{'s' * bool(count != 1)}"


def decimals(places: int) -> Callable[[Any], str]:
    """A column's `text` with so many decimal places, and no minus before a zero."""
    return lambda value: f"{value:z,.{places}f}"


def percent(value: float) -> str:
    """A share as a whole percentage, or with a decimal where that would claim none or all."""
    places = 1 if 0.0005 < min(value, 1 - value) < 0.0051 else 0
    return f"{value:z.{places}%}"


def joined(words: Iterable[str], most: int | None = None) -> str:
    """Such as "oak, rose and pine". A list that is cut to `most` says so: "oak and 2 more"."""
    words = list(words)
    if most is not None and len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def settings_text(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that have a value, by their names on the command line."""
    return {
        key.replace("_", "-"): _setting_text(value)
        for key, value in settings.items()
        if value is not None and value != [] and value != ()
    }


def _setting_text(value: Any) -> str:
    """Numbers are in full and without commas, so that typing one back changes nothing."""
    if isinstance(value, list | tuple):
        return ",".join(map(_setting_text, value))
    if isinstance(value, Mapping):
        return f"({'; '.join(map(' '.join, settings_text(value).items()))})"
    if isinstance(value, float):
        return f"{value:.12g}"
    return cell_text(value) if isinstance(value, bool) else str(value)


def rough(value: float) -> str:
    """A number to three digits, as a sentence quotes it."""
    return cell_text(float(f"{value:.3g}"))


def p_text(value: float) -> str:
    """A p-value, which is never shown as 0."""
    return "<0.001" if value < 0.0005 else f"{value:.3f}"


def between(form: str = ".2f") -> Callable[[float, float], str]:
    """A column's `text` for the two ends of an interval."""
    return lambda low, high: f"{low:z{form}} to {high:z{form}}"


def interval_text(low: float, high: float, places: int = 2) -> str:
    """A clause that quotes an interval, or nothing if there is none."""
    return "" if low != low else f" (95% interval {low:z.{places}f} to {high:z.{places}f})"
