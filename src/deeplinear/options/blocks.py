"""Blocks of inputs and outputs, written as text."""

from deeplinear.errors import invalid


def block_pair(parameter: str, text: str) -> tuple[list[str] | None, list[str] | None]:
    """IN:OUT as input blocks and output blocks. A side is `all` (None), or names joined by +."""
    sides = [[name.strip() for name in side.split("+")] for side in text.split(":")]
    if len(sides) != 2 or not all(name for side in sides for name in side):
        raise invalid(
            parameter, "INPUT_BLOCKS:OUTPUT_BLOCKS, such as compositional:all or all:a+b", text
        )
    inputs, outputs = (None if side == ["all"] else side for side in sides)
    return inputs, outputs
