"""Every option of a recipe by its key, which is its name as a flag and in a sweep."""

import dataclasses
import importlib
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

from deeplinear.errors import InputError, unknown_name
from deeplinear.options.declaring import Declared, Option, options_of, required_fields
from deeplinear.options.parts import (
    LEARNERS,
    ORDER,
    STEPS,
    DeclaredGroup,
    DeclaredNetwork,
    DeclaredPopulation,
    DeclaredRecipe,
    Training,
)


def _by_key(*declared: type[Declared]) -> dict[str, Option]:
    options = [option for one in declared for option in options_of(one)]
    return {option.key: _as_key(option) for option in options}


def _as_key(option: Option) -> Option:
    """As a flag or key, an option may also be left out, or be set to the word that turns it off."""
    if isinstance(option.off, str):
        return replace(option, kind=Literal[(option.off, *typing.get_args(option.kind))])
    return option


GROUPS: dict[str, dict[str, Option]] = {
    "network": _by_key(DeclaredNetwork, *LEARNERS),
    "training": _by_key(Training),
    "chain": _by_key(DeclaredRecipe, DeclaredGroup, DeclaredPopulation),
    "channel": _by_key(*STEPS) | {ORDER.key: ORDER},
}
OPTIONS = {key: option for group in GROUPS.values() for key, option in group.items()}


def keys_of(*declared: type[Declared]) -> list[str]:
    """The keys of these parts."""
    return list(_by_key(*declared))


def given_options(values: Mapping[str, Any], *, as_text: bool = False) -> dict[str, Any]:
    """The `values` that are not their keys' defaults, each checked under its key's name."""
    given = {}
    for key, value in values.items():
        if key not in OPTIONS:
            raise unknown_name("option", key, OPTIONS)
        option = OPTIONS[key]
        if value is not None and value is not option.default:
            from deeplinear.options.checking import checked

            if (value := checked(option, value, as_text=as_text)) != option.default:
                given[key] = value
    return given


def options_in(*parts: Any) -> dict[str, Any]:
    """The keys that ask for these parts: the values of their fields, where not the defaults."""
    return {
        option.key: value
        for part in parts
        for option in options_of(type(part))
        if option.field and (value := getattr(part, option.field)) not in (option.default, ())
    }


def is_asked_for(
    declared: type[Declared], given: Mapping[str, Any], but: Iterable[str] = ()
) -> bool:
    """Whether any option of the part is given, apart from those in `but`."""
    keys = {option.key for option in options_of(declared)} - set(but)
    return any(given[key] is not False for key in keys & set(given))


def build(declared: type[Declared], given: Mapping[str, Any], **more: Any) -> Any:
    """The part that the `given` options describe; `more` holds fields that are no options."""
    part, options = public_class(declared.public_name), options_of(declared)
    mentioned = [option for option in options if option.key in given]
    for option in options:
        if option.field in required_fields(part) and option.key not in given:
            idle = [one.key for one in mentioned if one.key not in keys_of(DeclaredNetwork)]
            raise InputError(f"`{idle[0]}` has no effect alone. Give `{option.key}` as well.")
    return part.from_options(
        **{one.field: given[one.key] for one in mentioned if one.field}, **more
    )


def public_class(name: str) -> Any:
    """The class whose `public_name` this is, or None. No name leads outside deeplinear."""
    found: Any = importlib.import_module("deeplinear")
    for word in name.split("."):
        if not isinstance(found, types.ModuleType) or word not in getattr(found, "__all__", ()):
            return None
        found = getattr(found, word)
    declared = isinstance(found, type) and issubclass(found, Declared)
    return found if declared and found.public_name == name else None


def has_field(declared: type[Declared], name: str) -> bool:
    """Whether the part itself has this field."""
    return any(f.name == name for f in dataclasses.fields(public_class(declared.public_name)))
