"""Many arrays in one, so that a file of a thousand runs is as quick to write as a file of one."""

import math
from typing import Any

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.memory import require_memory

#: Where an array lies in the pool: its offset, then its shape.
Place = list[int]


class PoolWriter:
    """Collects arrays. One that is added twice is stored once."""

    def __init__(self) -> None:
        self._arrays: list[np.ndarray] = []
        self._places: dict[int, Place] = {}
        self._size = 0

    def add(self, array: np.ndarray | None) -> Place | None:
        """Store `array` and return its place."""
        if array is None:
            return None
        if id(array) not in self._places:
            self._places[id(array)] = [self._size, *array.shape]
            self._arrays.append(array)
            self._size += array.size
        return self._places[id(array)]

    def numbers(self) -> Floats:
        """All the arrays, end to end."""
        require_memory(2 * self._size, "Saving the run", "Record fewer epochs (`records`).")
        return np.concatenate([array.ravel() for array in self._arrays], dtype=np.float64)


class PoolReader:
    """Hands the arrays back."""

    def __init__(self, numbers: Floats) -> None:
        self._numbers = frozen(numbers)

    def get(self, place: Place | None) -> Any:
        """The array at `place`; None for None."""
        if place is None:
            return None
        offset, *shape = place
        return self._numbers[offset : offset + math.prod(shape)].reshape(shape)
