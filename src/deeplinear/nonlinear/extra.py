"""The optional dependencies. Only `engine` and `modules` import them, and only once in use."""

import importlib

from deeplinear.errors import MissingExtraError


def require_extra(what: str, packages: tuple[str, ...] = ("jax", "equinox", "optax")) -> None:
    """Raise `MissingExtraError` unless `packages`, which `what` needs, can be imported."""
    try:
        for package in packages:
            importlib.import_module(package)
    except ImportError as error:
        raise MissingExtraError.of("nonlinear", what) from error
