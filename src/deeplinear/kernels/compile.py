"""Compile with Numba, caching on disk where that is possible."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """`numba.njit`, with NumPy's rules for division by zero."""
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Numba refuses to cache when neither the package's folder nor HOME is writable.
        return cast(_Function, numba.njit(**options)(function))
