"""Errors that a user can put right. The command line prints them and exits with status 2."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real


class DeeplinearError(Exception):
    """Base of every error that names a cause and a cure."""


class InputError(DeeplinearError, ValueError):
    """A file, array or setting is not what it has to be."""


class NotApplicableError(DeeplinearError, ValueError):
    """A formula or analysis was asked for where its conditions do not hold."""


class DivergenceError(DeeplinearError, ArithmeticError):
    """The learning rate is too large for the steps to settle."""


class TooLargeError(DeeplinearError, MemoryError):
    """The job would not fit in memory."""


class MissingExtraError(DeeplinearError, ImportError):
    """An optional dependency is not installed."""

    @classmethod
    def of(cls, extra: str, what: str) -> "MissingExtraError":
        """The error for `what`, which needs the named extra."""
        return cls(
            f"{what} needs the '{extra}' extra. In a clone of deeplinear, run: "
            f'pip install ".[{extra}]"'
        )


def invalid(parameter: str, allowed: str, given: object) -> InputError:
    """The error for a bad setting: the parameter, what is allowed, what was given."""
    return InputError(f"{parameter} must be {allowed}; got {given!r}.")


def without_cure(error: Exception) -> str:
    """The cause alone, for a caller that has dealt with the error."""
    return str(error).partition(" Use ")[0]


def nearest_names(name: object, names: Iterable[str]) -> str:
    """A clause that offers the `names` most like `name`; empty if none is like it."""
    by_folded = {str(known).casefold(): str(known) for known in names}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=3, cutoff=0.5)
    return "Nearest: " + ", ".join(repr(by_folded[key]) for key in nearest) if nearest else ""


def unknown_name(kind: str, name: object, names: Iterable[str]) -> InputError:
    """The error for a name that is not among `names`, offering the nearest ones."""
    known = list(dict.fromkeys(map(str, names)))
    listed = "Known: " + ", ".join(map(repr, known[:8])) + (", …" if len(known) > 8 else "")
    hint = nearest_names(name, known) or (listed if known else "There are none")
    return InputError(f"There is no {kind} {name!r}. {hint}.")


def whole_number(parameter: str, value: object, minimum: int = 1) -> int:
    """`value` as an int, or an error if it is not a whole number of at least `minimum`."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise invalid(parameter, f"a whole number of at least {minimum}", value)
    return int(value)


def positive_number(parameter: str, value: object) -> float:
    """`value` as a float, or an error if it is not finite and above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise invalid(parameter, "a finite number above 0", value)
    return float(value)


def share(parameter: str, value: object) -> float:
    """`value` as a float, or an error if it is not between 0 and 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise invalid(parameter, "a number from 0 to 1", value)
    return float(value)


def one_of(parameter: str, value: object, choices: Iterable[str]) -> str:
    """`value`, or an error if it is not one of `choices`."""
    choices = tuple(choices)
    if value not in choices:
        raise invalid(parameter, "one of " + ", ".join(choices), value)
    return str(value)
