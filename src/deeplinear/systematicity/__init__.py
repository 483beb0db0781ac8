"""How systematic a language or a network is, and how it does on items that it never saw."""

from deeplinear.measures.rank import rank_cardinality_ratio
from deeplinear.systematicity.blocks import block_norms, with_blocks
from deeplinear.systematicity.held_out import HoldOut, held_out_error
from deeplinear.systematicity.judgement import by_generation, expressivity, verdicts

__all__ = [
    "HoldOut",
    "block_norms",
    "by_generation",
    "expressivity",
    "held_out_error",
    "rank_cardinality_ratio",
    "verdicts",
    "with_blocks",
]
