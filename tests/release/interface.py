"""Describe an interface as plain JSON: the arguments of names, and the keys of results."""

import dataclasses
import inspect
import types

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}


def arguments(function):
    """The arguments, as in a signature: "data", "seed=" if optional, "*" before keywords."""
    described, positional = [], True
    for parameter in inspect.signature(function).parameters.values():
        kind = parameter.kind.name
        if kind == "KEYWORD_ONLY" and positional:
            described.append("*")
        positional = kind in POSITIONAL
        if kind in VARIADIC:
            described.append(VARIADIC[kind] + parameter.name)
        else:
            described.append(parameter.name + "=" * (parameter.default is not parameter.empty))
    return described


def members(kind):
    """The public members that the package's own classes give `kind`."""
    names = set()
    for base in kind.__mro__:
        if base.__module__.startswith("deeplinear"):
            names |= {*vars(base), *inspect.get_annotations(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    return sorted(name for name in names if not name.startswith("_"))


def public_names(module, prefix=""):
    """Each public name under `module`, with its arguments, or None if it takes none by name."""
    found = {}
    for name in sorted(module.__all__):
        value = getattr(module, name)
        if isinstance(value, types.ModuleType):
            found |= public_names(value, f"{prefix}{name}.")
            continue
        found[prefix + name] = _text(value)
        if inspect.isclass(value):
            for member in members(value):
                method = getattr(value, member, None)
                found[f"{prefix}{name}.{member}"] = (
                    None if inspect.isclass(method) else _text(method)
                )
    return found


def _text(value):
    if not (inspect.isfunction(value) or inspect.ismethod(value) or inspect.isclass(value)):
        return None
    if inspect.isclass(value) and (
        issubclass(value, Exception) or getattr(value, "_is_protocol", False)
    ):
        return None
    described = arguments(value)
    # Only the package itself can make an object that takes private arguments.
    return None if any(name.startswith("_") for name in described) else ", ".join(described)


def broken_calls(recorded, function):
    """Why calls that fitted the `recorded` arguments no longer fit `function`; empty if they do."""
    old, new = recorded.split(", ") if recorded else [], arguments(function)
    old_places, new_places = _positional(old), _positional(new)
    reasons = []
    if new_places[: len(old_places)] != old_places:
        reasons.append(f"the positional arguments were {old_places}, and are {new_places}")
    for name in old:
        if name.startswith("**"):
            kept = any(other.startswith("**") for other in new)
        elif name.startswith("*"):
            kept = name == "*" or name in new
        else:
            kept = name in new or f"{name}=" in new
        if not kept:
            reasons.append(f"{name} is gone, or is no longer optional")
    required = [name for name in new if not name.endswith("=") and not name.startswith("*")]
    return reasons + [f"{name} is newly required" for name in required if name not in old]


def _positional(described):
    stop = next((n for n, name in enumerate(described) if name.startswith("*")), None)
    return [name.removesuffix("=") for name in described[:stop]]


def key_paths(value, prefix=""):
    """The keys of JSON at every depth, such as "modes[].lambda"."""
    if isinstance(value, list):
        return {path for part in value for path in key_paths(part, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    paths = {f"{prefix}.{key}".removeprefix("."): part for key, part in value.items()}
    return set(paths).union(*(key_paths(part, path) for path, part in paths.items()))
