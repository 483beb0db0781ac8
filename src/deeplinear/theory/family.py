"""The compositional family in closed form: the norms of a map's blocks, and ranks and counts."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from deeplinear.arrays import Floats


@dataclass(frozen=True)
class Family:
    """One member of the family, with P = 2^nx items. Nothing here needs a matrix.

    Its functions of the items fall into three groups, numbered 0 to 2 here: the ny bits that are
    also outputs, the other bits, and all the rest.
    """

    nx: int
    ny: int
    kx: int
    ky: int
    r: float

    @property
    def sizes(self) -> tuple[int, int, int]:
        """How many dimensions each group has."""
        return self.ny, self.nx - self.ny, 2**self.nx - self.nx

    @property
    def modes(self) -> list[int]:
        """The groups that both the inputs and the outputs hold, in the spectrum's order."""
        shared = self.groups_in("inputs", True, True) & self.groups_in("outputs", True, True)
        return sorted(shared)

    def groups_in(self, side: str, compositional: bool, holistic: bool) -> set[int]:
        """The groups that these blocks of the "inputs" or of the "outputs" span."""
        bits, copies = ({0, 1}, self.kx) if side == "inputs" else ({0}, self.ky)
        groups = {0, 1, 2} if holistic and copies else bits if compositional else set()
        return {group for group in groups if self.sizes[group]}

    def rank(self, groups: Collection[int]) -> int:
        """The dimension of the span of `groups`."""
        return sum(self.sizes[group] for group in groups)

    def distinct(self, groups: Collection[int]) -> int:
        """How many items the span of `groups` tells apart."""
        bits = self.rank({0, 1} & set(groups))
        if 2 in groups:
            # The rest is the constant and the products of bits. From three bits on, those alone
            # give every bit; of two bits they give only the parity.
            bits = self.nx if self.nx > 2 else min(self.nx, bits + self.nx - 1)
        return int(2**bits)

    def block_norms(self, strengths: ArrayLike) -> Floats:
        """The Frobenius norms of W's blocks, given the three groups' strengths on the last axis.

        With A = kx·r² + P and B = ky·r² + P, their squares are:

        - X_Ω→Y_Ω: ny·P²·π1²/AB
        - X_Γ→Y_Ω: ny·P·kx·r²·π1²/AB
        - X_Ω→Y_Γ: ny·P·ky·r²·π1²/AB + (nx − ny)·P·π2²/A
        - X_Γ→Y_Γ: ny·kx·ky·r⁴·π1²/AB + (nx − ny)·kx·r²·π2²/A + (P − nx)·π3²

        Returns:
            Shape (…, input block, output block), with Ω before Γ.
        """
        holistic = (0.0, 1.0)
        shared_in, shared_out = self._split(self.kx), self._split(self.ky)
        inputs = np.array([shared_in, shared_in, holistic])
        outputs = np.array([shared_out, holistic, holistic])
        sizes = np.sqrt(np.array(self.sizes, dtype=float)) * np.asarray(strengths, dtype=float)
        terms = sizes[..., None, None] * inputs[:, :, None] * outputs[:, None, :]
        # The squares underflow or overflow at large nx.
        return np.asarray(np.hypot.reduce(np.abs(terms), axis=-3))

    def _split(self, copies: int) -> tuple[float, float]:
        """The lengths of a bit's unit vector in the compositional and the holistic block."""
        own = math.sqrt(copies) * self.r * 2 ** (-self.nx / 2)
        return 1 / math.hypot(1, own), own / math.hypot(1, own)
