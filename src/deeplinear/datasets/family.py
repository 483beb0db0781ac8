"""The compositional family of Jarvis, Klein, Rosman and Saxe."""

import math
from dataclasses import replace

import numpy as np

from deeplinear.arrays import Floats, frozen
from deeplinear.core.dataset import Contents, Dataset
from deeplinear.core.inputs import Eigenbasis, Inputs
from deeplinear.core.spectrum import Spectrum
from deeplinear.errors import invalid, positive_number, whole_number
from deeplinear.machine import require_memory

_LARGEST_WRITTEN = 2.5e7
# 2^−nx must stay a normal float64.
_MOST_BITS = 1000


def compositional(
    nx: int = 3,
    ny: int = 2,
    kx: int = 3,
    ky: int = 1,
    r: float = 2.0,
    *,
    spectrum_only: bool | None = None,
) -> Dataset:
    """All 2^nx patterns of ±1 bits, with and without features that belong to one item alone.

    Inputs and targets each have a "compositional" block (the paper's Ω) and a "holistic" one (Γ).
    The defaults are the paper's Fig 2.

    Args:
        nx: Compositional input bits.
        ny: How many of those bits are also outputs.
        kx: Copies of r·I in the inputs.
        ky: Copies of r·I in the outputs.
        r: The size of the holistic features.
        spectrum_only: Give λ, δ and multiplicities, with no rows. By default that happens where
            the rows would hold over 25 million numbers.

    Returns:
        Aligned data, whose modes fall into at most three tied groups.

    Examples:
        >>> import deeplinear as dl
        >>> data = dl.datasets.compositional(nx=3, ny=2)
        >>> data.item_count, data.input_count, data.output_count
        (8, 27, 10)
    """
    nx, ny = whole_number("nx", nx), whole_number("ny", ny, minimum=0)
    kx, ky = whole_number("kx", kx, minimum=0), whole_number("ky", ky, minimum=0)
    r = positive_number("r", r)
    if nx > _MOST_BITS:
        raise invalid("nx", f"at most {_MOST_BITS}", nx)
    if ny > nx or ny + ky == 0:
        raise invalid("ny", f"at most nx = {nx}, and at least 1 if ky = 0", ny)
    items = 2**nx
    inputs, outputs = nx + kx * items, ny + ky * items
    known = Contents(
        items,
        inputs,
        outputs,
        name=f"compositional:nx={nx},ny={ny},kx={kx},ky={ky},r={r:g}",
        info={"family": {"nx": nx, "ny": ny, "kx": kx, "ky": ky, "r": r}},
        spectrum=_groups(nx, ny, kx, ky, r),
    )
    size = items * (inputs + outputs)
    if spectrum_only or (spectrum_only is None and size > _LARGEST_WRITTEN):
        return Dataset.of(known)
    require_memory(3.0 * min(size, 10**200), f"Writing out nx = {nx}", "Use spectrum_only=True.")
    return Dataset.of(_written_out(known, nx, ny, kx, ky, r))


def _groups(nx: int, ny: int, kx: int, ky: int, r: float) -> Spectrum:
    # A/P and B/P, and their holistic parts, which stay finite where A·B would not.
    own_input, own_output = (math.ldexp(copies * r**2, -nx) for copies in (kx, ky))
    a, b = 1 + own_input, 1 + own_output
    groups = [
        (math.sqrt(a * b), a, ny),
        (math.sqrt(a * own_output), a, nx - ny),
        (math.sqrt(own_input) * math.sqrt(own_output), own_input, 2**nx - nx),
    ]
    values, variances, counts = zip(*(g for g in groups if g[0] and g[2]), strict=True)
    return Spectrum(np.array(values), np.array(variances), counts)


def _written_out(known: Contents, nx: int, ny: int, kx: int, ky: int, r: float) -> Contents:
    """Add the rows and the modes' vectors, which are Walsh functions and need no decomposition."""
    assert known.spectrum is not None
    items = 2**nx
    numbers, singles = np.arange(items), 1 << np.arange(nx)[::-1]
    bits = np.where(numbers[:, None] & singles, 1.0, -1.0)
    walsh = bits / math.sqrt(items)
    if kx:
        others = np.delete(numbers, singles)
        signs = 1 - 2.0 * (np.bitwise_count(numbers[:, None] & others) % 2)
        walsh = np.hstack([walsh, signs / math.sqrt(items)])

    counts = known.spectrum.multiplicities
    rank = sum(counts)
    input_vectors = _vectors(walsh, nx, kx, r)
    variances = np.full(walsh.shape[1], kx * r**2 / items)
    variances[:nx] += 1
    spectrum = Spectrum(
        np.repeat(known.spectrum.singular_values, counts),
        variances[:rank].copy(),
        vectors=(_vectors(walsh[:, :rank], ny, ky, r), input_vectors[:, :rank]),
    )
    names = tuple(format(number, f"0{nx}b") for number in range(items))
    eigenbasis = Eigenbasis(input_vectors, variances)
    return replace(
        known,
        item_names=names,
        input_names=_feature_names(names, nx, kx),
        output_names=_feature_names(names, ny, ky),
        input_blocks={"compositional": np.arange(nx), "holistic": nx + np.arange(kx * items)},
        output_blocks={"compositional": np.arange(ny), "holistic": ny + np.arange(ky * items)},
        inputs=Inputs(_rows(bits, kx, r), np.full(items, 1 / items), eigenbasis),
        targets=_rows(bits[:, :ny], ky, r),
        spectrum=spectrum,
    )


def _rows(bits: Floats, copies: int, r: float) -> Floats:
    items, shared = bits.shape
    rows = np.zeros((items, shared + copies * items))
    rows[:, :shared] = bits
    own = np.arange(copies * items)
    rows[own % items, shared + own] = r
    return frozen(rows)


def _vectors(walsh: Floats, shared: int, copies: int, r: float) -> Floats:
    """Rowsᵀ·walsh, with unit columns."""
    items, modes = walsh.shape
    squares = copies * r**2 + items * (np.arange(modes) < shared)
    scales = 1 / np.sqrt(squares)
    top = np.eye(shared, modes) * math.sqrt(items) * scales
    return np.vstack([top, *[walsh * (r * scales)] * copies])


def _feature_names(items: tuple[str, ...], shared: int, copies: int) -> tuple[str, ...]:
    suffixes = [""] if copies == 1 else [f" ({copy + 1})" for copy in range(copies)]
    own = [f"is {item}{suffix}" for suffix in suffixes for item in items]
    return (*(f"bit {bit + 1}" for bit in range(shared)), *own)
