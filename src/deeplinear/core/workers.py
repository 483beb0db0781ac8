"""Pickle a user's own objects for a worker process, which never runs the user's script."""

import sys
from collections.abc import Iterable
from typing import Any

import cloudpickle


def pickle_with_code(value: Any, parts: Iterable[Any]) -> bytes:
    """`value`, with the code of the modules that define `parts`. `pickle.loads` reads it."""
    names = {getattr(part, "__module__", None) or "builtins" for part in parts}
    own = [
        sys.modules[name]
        for name in (names & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
        if name.partition(".")[0] not in {"deeplinear", *sys.stdlib_module_names}
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
