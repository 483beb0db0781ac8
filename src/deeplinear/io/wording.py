"""Values and counts as a person reads them, in the terminal, the page and a notebook."""

import math
from numbers import Integral, Real
from typing import Any

from deeplinear.io.strict_json import to_plain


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
            return "–" if math.isnan(number) else "∞" if number > 0 else "-∞"
        return f"{number:,.0f}" if 1000 <= abs(number) < 1e9 else f"{number:.4g}"
    return "–" if to_plain(value) is None else str(value)


def counted(count: int, noun: str) -> str:
    """Such as "1 item" or "2,526 features"."""
    return f"{cell_text(count)} {noun}{'s' * (count != 1)}"
