"""Compile with Numba, caching on disk where that is possible."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending

from deeplinear.errors import DeeplinearError
from deeplinear.version import __version__

_Function = TypeVar("_Function", bound=Callable[..., Any])

#: Whether NUMBA_DISABLE_JIT is set. Loops written as LLVM code then have to give way to NumPy.
INTERPRETED = bool(numba.config.DISABLE_JIT)
#: Makes a function for compiled code out of one that gives its types and emits its LLVM code.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic


def compiled(function: _Function) -> _Function:
    """`numba.njit`, with NumPy's rules for division by zero."""
    if INTERPRETED:
        return cast(_Function, _interpreted(function))
    # Numba checks a cached function against its own file alone, though the code holds whatever it
    # called. The cache's files are named after the function, so the name carries the rest.
    function.__qualname__ += f"_{_sources_digest()}"
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        # Numba refuses to cache when neither the package's folder nor HOME is writable.
        return cast(_Function, numba.njit(**options)(function))


@functools.cache
def _sources_digest() -> str:
    """It covers this whole package, since compiled code calls nothing of ours outside it."""
    digest = hashlib.sha256(f"{__version__} {np.__version__}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Python raises on some overflows and logarithms of 0 that compiled code carries through."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            with np.errstate(all="ignore"):
                return function(*arguments, **keywords)
        except (ArithmeticError, ValueError) as error:
            raise DeeplinearError(
                f"This job needs compiled arithmetic ({function.__name__}: {error}). "
                "Unset NUMBA_DISABLE_JIT."
            ) from error

    return call
