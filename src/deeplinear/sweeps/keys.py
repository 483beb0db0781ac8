"""The keys of a sweep's file, and their values: one, a list of them, or a range."""

import difflib
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import numpy as np

from deeplinear.chains.recipe_format import describe_own
from deeplinear.errors import InputError, invalid, unknown_name, whole_number
from deeplinear.machine import pickle_with_code
from deeplinear.options.checking import checked
from deeplinear.options.checking import spelling as spelling
from deeplinear.options.declaring import Option
from deeplinear.options.parts import GROUPS, OPTIONS

#: Takes a key's name and one of its values; returns the value tidied, or refuses it.
Check = Callable[[str, Any], Any]

MOST_CELLS = 2_000_000
_RANGE_KEYS = ("from", "to", "step", "count", "log")
_RANGE = "{from = 1, to = 9, step = 2}"


def keyed(
    table: Any, place: str, known: Collection[str], homes: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """`table` with its keys spelt as in `known`. `homes` says where other keys belong."""
    if not isinstance(table, Mapping):
        raise invalid(place, "a table of keys and values", table)
    result, homes = {}, homes or {}
    for given, value in table.items():
        key = spelling(given)
        if key in result:
            raise InputError(f"{place} has the key {key!r} twice. Keep one.")
        if key in known:
            result[key] = value
        elif key in homes:
            raise InputError(f"The key {given!r} belongs {homes[key]}, not in {place}. Move it.")
        else:
            nearest = difflib.get_close_matches(key, [*known, *homes], 1, 0.75)
            if nearest and nearest[0] not in known:
                raise InputError(
                    f"There is no key {given!r} in {place}. Nearest: {nearest[0]!r}, which "
                    f"belongs {homes[nearest[0]]}."
                )
            error = str(unknown_name("key", str(given), known))
            raise InputError(error.replace(f"{str(given)!r}.", f"{given!r} in {place}.", 1))
    return result


def listed(key: str, given: Any, check: Check, takes_list: bool = False) -> list[Any]:
    """The values that `key` runs through. If it `takes_list`, only a list of lists is several."""
    given = _plain(given)
    if isinstance(given, Mapping) and {"from", "to"} & set(map(spelling, given)):
        values = _range(key, keyed(given, f"the range of {key}", _RANGE_KEYS))
    elif not isinstance(given, list) or (takes_list and list not in map(type, given)):
        values = [given]
    elif not given:
        raise InputError(f"{key} is an empty list, so there would be no cells. Give it a value.")
    else:
        values = given
    if frames := [value for value in values if hasattr(value, "columns")]:
        raise invalid(key, "a path or a list", type(frames[0]).__name__)
    values = [None if value is None else check(key, value) for value in values]
    seen = set()
    for value in values:
        if (shown := repr(float(value) if type(value) is int and value < 2**53 else value)) in seen:
            raise InputError(f"{key} lists {value!r} twice. Keep one.")
        seen.add(shown)
    return values


def anything(key: str, value: Any) -> Any:
    """For values that their reader or generator checks."""
    return value


def of_type(kind: Any, **bounds: float) -> Check:
    """The check for a type, as `Option` takes it. Numbers may be in quotation marks."""
    option = Option(kind=kind, **bounds)  # type: ignore[arg-type]

    def check(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            raise invalid(key, f"a value, a list, or a range such as {_RANGE}", value)
        return _plain(checked(option, value, key, as_text=True))

    return check


number, count, flag = of_type(int | float), of_type(int, least=0), of_type(bool)


def _plain(value: Any) -> Any:
    """Arrays, Series, tuples and ranges as the values of a TOML file."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(one) for key, one in value.items()}
    if isinstance(value, range) and len(value) > MOST_CELLS:
        raise invalid("The length of a range", f"at most {MOST_CELLS:,}", len(value))
    if isinstance(value, list | tuple | range):
        return [_plain(one) for one in value]
    return value


def _range(key: str, parts: dict[str, Any]) -> list[Any]:
    form = _RANGE + " or {from = 1, to = 9, count = 5}, with log = true or not"
    log = flag("log", parts.pop("log", False))
    parts = {name: number(f"{name!r} of {key}", value) for name, value in parts.items()}
    if not {"from", "to"} <= set(parts) or len(parts) > 3 or (log and "count" not in parts):
        raise invalid(f"The range of {key}", form, parts)
    first, last = parts["from"], parts["to"]
    if "count" in parts:
        size = whole_number(f"'count' of {key}", parts["count"], minimum=2)
    elif "step" not in parts and not (isinstance(first, int) and isinstance(last, int)):
        raise InputError(f"The range of {key} needs a step or a count, as in {_RANGE}.")
    else:
        step = parts.get("step", 1)
        if not step or (last - first) / step < 0:
            raise invalid(f"'step' of {key}", f"one that leads from {first} to {last}", step)
        size = math.floor(min((last - first) / step, MOST_CELLS) + 1e-9) + 1
        last = first + step * (size - 1)
    if size > MOST_CELLS:
        raise InputError(f"The range of {key} has over {MOST_CELLS:,} values. Use fewer.")
    if log and min(first, last) <= 0:
        raise invalid(f"The ends of the log range of {key}", "above 0", [first, last])
    values = (np.geomspace if log else np.linspace)(float(first), float(last), size)
    # Ranges of whole numbers are rounded, so that a log range needs no arithmetic of the user.
    kind = OPTIONS[key].kind if key in OPTIONS else int if key == "top" else None
    if isinstance(first, int) and isinstance(last, int) and int in (kind, *get_args(kind)):
        return list(dict.fromkeys(round(value) for value in values.tolist()))
    # 0.1 + 0.2 must be the 0.3 that a list would give.
    floor = 0.0 if log else 1e-12 * max(abs(first), abs(last))
    tidy = [float(f"{value:.12g}") if abs(value) > floor else 0.0 for value in values]
    return [int(value) for value in tidy] if all(map(float.is_integer, tidy)) else tidy


@dataclass(frozen=True)
class Pickled:
    """A live learner or step on its way to a worker, which may be unable to import its class."""

    name: str
    contents: bytes

    def __repr__(self) -> str:
        return self.name


def _own(allowed: str, methods: tuple[str, ...], key: str, part: Any) -> Pickled:
    """The check for an object of the user's own, which must have one of the `methods`."""
    if not any(hasattr(part, method) for method in methods):
        raise invalid(key, f"{allowed}, which only a dictionary in Python can hold", part)
    if (name := describe_own(part)) == type(part).__name__:
        # With no repr of its own, only its attributes tell it from others of its class.
        held = getattr(part, "__dict__", {}).items()
        shown = [f"{k}={v!r}" for k, v in held if isinstance(v, int | float | str)]
        name += f"({', '.join(shown)})" * bool(shown)
    return Pickled(name, pickle_with_code(part, getattr(part, "steps", [part])))


def _checks(*keys: str) -> dict[str, Check]:
    # A value out of bounds fails its own cells, and spares the rest of the grid.
    return {key: of_type(OPTIONS[key].kind) for key in keys if key not in ("records", "seed")}


#: For each table but the dataset's, its keys and their checks.
KEYS: dict[str, dict[str, Check]] = {
    "network": _checks(*GROUPS["network"]) | {"learner": partial(_own, "a learner", ("fit",))},
    "bottleneck": _checks(*GROUPS["training"], "generations"),
    "channel": _checks(
        *GROUPS["channel"], *(key for key in GROUPS["chain"] if key != "generations")
    )
    | {"step": partial(_own, "a Step or a >> b", ("apply", "steps"))},
}
#: The settings that a table shows as they were worked out, where the grid left them open.
WORKED_OUT = ("depth", "hidden", "init_scale", "pi0", "generations", "epochs", "rate", "time")
