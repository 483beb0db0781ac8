"""Closed forms for structured tables (Saxe et al., 2019), and for the compositional family."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deeplinear.arrays import Floats
from deeplinear.errors import invalid, positive_number, share, whole_number


class Recovery(NamedTuple):
    """Squared overlaps of the top mode with a planted block, and that mode's singular value."""

    items: Floats
    features: Floats
    singular_value: Floats


def diffusion_similarities(flips: ArrayLike) -> Floats:
    """q_k = Π_{l>k} (1 − 2e_l)² for k = 0…D, where e_l flips a feature on an edge into level l.

    q_k is the mean product of the ±1 features of two items whose paths part at level k.

    Args:
        flips: e_1 … e_D.

    Returns:
        q, from the root's level to the leaves'.

    Examples:
        >>> from deeplinear import theory
        >>> theory.diffusion_similarities([0.15, 0.15]).round(4).tolist()
        [0.2401, 0.49, 1.0]
    """
    kept = (1 - 2 * np.array([share("A flip", flip) for flip in np.ravel(flips).tolist()])) ** 2
    return np.append(np.cumprod(kept[::-1])[::-1], 1.0)


def level_eigenvalues(branching: Sequence[int], similarities: ArrayLike) -> Floats:
    """κ_l = Σ_{k≥l} n_k·(q_k − q_{k−1}) for l = 0…D, where n_k items lie under a node of level k.

    These are the eigenvalues of the items' similarities in a tree with equal branching within
    each level. With M_l nodes at level l, κ_l has multiplicity M_l − M_{l−1}.

    Args:
        branching: The children of each node, level by level from the root.
        similarities: q_0 … q_D, for two items whose paths part at each level.

    Returns:
        κ, from the root's level to the leaves'.

    Examples:
        >>> from deeplinear import theory
        >>> theory.level_eigenvalues([2, 2, 2], [0.1, 0.3, 0.6, 1]).round(4).tolist()
        [2.6, 1.8, 1.0, 0.4]
    """
    nodes = np.cumprod([1.0, *(whole_number("branching", count) for count in branching)])
    values = np.array(similarities, dtype=float, ndmin=1)
    if values.shape != nodes.shape:
        allowed = f"{len(nodes)} numbers, from the root's level down to an item with itself"
        raise invalid("similarities", allowed, values.tolist())
    return np.cumsum((nodes[-1] / nodes * np.diff(values, prepend=0.0))[::-1])[::-1]


def block_coherence(
    inside: float, outside: float, block: tuple[int, int], table: tuple[int, int]
) -> float:
    """C = SNR·K_o·K_f/√(N_o·N_f), with SNR = (p − q)²/(q(1 − q)).

    Args:
        inside: p, the chance of a 1 within the block.
        outside: q, the chance elsewhere.
        block: (K_o, K_f), its items and features.
        table: (N_o, N_f).

    Returns:
        The coherence C.
    """
    if not 0 < outside < 1:
        raise invalid("outside", "above 0 and below 1", outside)
    if not all(0 < part <= whole for part, whole in zip(block, table, strict=True)):
        raise invalid("block", f"at least (1, 1) and within the table's {table}", block)
    ratio = (share("inside", inside) - outside) ** 2 / (outside * (1 - outside))
    return float(ratio * block[0] * block[1] / np.sqrt(table[0] * table[1]))


def block_recovery(coherence: ArrayLike, aspect: float) -> Recovery:
    """How well the top mode of a large, centred and scaled table finds a block of coherence C.

    With c = `aspect` = items/features and C > 1, the overlaps are (C² − 1)/(C(C + √c)) for items
    and (C² − 1)/(C(C + 1/√c)) for features, and the singular value is √(1 + c + √c(C + 1/C)).
    Any C ≤ 1 gives what C = 1 does: no overlap.

    Args:
        coherence: C, as from `block_coherence`.
        aspect: c.

    Returns:
        The squared overlaps `items` and `features`, and the `singular_value`.

    Examples:
        >>> from deeplinear import theory
        >>> round(float(theory.block_recovery(2.0, 1000 / 1600).items), 3)
        0.538
    """
    values, root = np.maximum(coherence, 1.0), np.sqrt(positive_number("aspect", aspect))
    excess = values - 1 / values
    return Recovery(
        excess / (values + root),
        excess / (values + 1 / root),
        np.sqrt(1 + aspect + root * (values + 1 / values)),
    )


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
