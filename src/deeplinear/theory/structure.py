"""Closed forms for structured tables (Saxe, McClelland and Ganguli, 2019)."""

from collections.abc import Sequence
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
