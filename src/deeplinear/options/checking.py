"""Check a value against its option with pydantic, and word the refusal."""

import functools
import operator
import types
import typing
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from deeplinear.errors import InputError, invalid, nearest_names
from deeplinear.options.declaring import Option

_NUMBER: TypeAdapter[int | float] = TypeAdapter(int | float)
_WORDS = {bool: "true or false", str: "text in quotation marks"}


def checked(option: Option, value: Any, name: str = "", *, as_text: bool = False) -> Any:
    """`value` in the option's type, with lists as tuples; or an error that names the option.

    Args:
        option: The declaration.
        value: What was given.
        name: What the error calls it; by default the option's key.
        as_text: Whether a number or a flag may be spelt out, as in a file or on the command line.
    """
    try:
        return _adapter(option, as_text).validate_python(_plain(value), strict=not as_text)
    except ValidationError:
        error = invalid(name or option.key, _allowed(option.kind, option), value)
    near = nearest_names(value, _choices(option.kind)) if isinstance(value, str) else ""
    raise InputError(f"{error} {near}." if near else str(error))


def spelling(key: object) -> str:
    """A key or a choice as Python spells it, so that a flag's name, in any case, works too."""
    text = unicodedata.normalize("NFKC", str(key))
    return text.strip().lower().replace("-", "_").replace(" ", "_")


@functools.cache
def _adapter(option: Option, as_text: bool) -> TypeAdapter[Any]:
    return TypeAdapter(_constrained(option.kind, option, as_text))


def _constrained(kind: Any, option: Option, as_text: bool) -> Any:
    """`kind` with the option's bounds on every number in it."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, (_constrained(one, option, as_text) for one in parts))
    if origin is Sequence:
        return types.GenericAlias(tuple, (_constrained(parts[0], option, as_text), ...))
    if origin is Literal:
        spelt = {spelling(choice): choice for choice in parts}
        return Annotated[kind, BeforeValidator(lambda value: spelt.get(spelling(value), value))]
    if kind not in (int, float):
        return kind
    bounds = {"ge": option.least, "gt": option.above, "le": option.most}
    limits: Any = {name: kind(bound) for name, bound in bounds.items() if bound is not None}
    if kind is float:
        limits["allow_inf_nan"] = False
    return Annotated[kind, Field(**limits), BeforeValidator(lambda value: _number(value, as_text))]


def _number(value: Any, as_text: bool) -> Any:
    if isinstance(value, bool):
        raise ValueError("true and false are not numbers")
    if as_text and isinstance(value, str):
        value = _NUMBER.validate_python(value)
    return int(value) if isinstance(value, float) and value.is_integer() and value < 1e18 else value


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, and any kind of list as a tuple."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return tuple(map(_plain, value))
    return value


def _allowed(kind: Any, option: Option) -> str:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        words = [
            "a list of them" if typing.get_args(one) == (parts[0],) else _allowed(one, option)
            for one in parts
            if not (one is int and float in parts)
        ]
        return ", or ".join(filter(None, words))
    if origin is Sequence:
        return f"a list, each {_allowed(parts[0], option)}"
    if origin is Literal:
        return "one of " + ", ".join(parts)
    if kind not in (int, float):
        return _WORDS.get(kind, "")
    number = "a whole number" if kind is int else "a number"
    if option.least is not None and option.most is not None:
        return f"{number} from {option.least:g} to {option.most:g}"
    if option.least is not None:
        return f"{number} of at least {option.least:g}"
    return number if option.above is None else f"a finite number above {option.above:g}"


def _choices(kind: Any) -> list[str]:
    if typing.get_origin(kind) is Literal:
        return list(typing.get_args(kind))
    return [choice for part in typing.get_args(kind) for choice in _choices(part)]
