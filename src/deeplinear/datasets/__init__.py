"""Generated datasets. Each one in `GENERATORS` also serves as DATA on the command line."""

from collections.abc import Callable

from deeplinear.core.dataset import Dataset
from deeplinear.datasets.family import compositional
from deeplinear.datasets.synthetic import from_spectrum

GENERATORS: dict[str, Callable[..., Dataset]] = {
    "compositional": compositional,
    "spectrum": from_spectrum,
}

__all__ = ["GENERATORS", "compositional", "from_spectrum"]
