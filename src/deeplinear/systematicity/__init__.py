"""How systematic a language or a network is, and how it does on items that it never saw."""

from deeplinear.measures.block_norms import block_norms
from deeplinear.systematicity.evidence import rank_cardinality_ratio
from deeplinear.systematicity.held_out import HoldOut, held_out_error, with_blocks
from deeplinear.systematicity.judgement import assess, by_generation, expressivity, verdicts

__all__ = [
    "HoldOut",
    "assess",
    "block_norms",
    "by_generation",
    "expressivity",
    "held_out_error",
    "rank_cardinality_ratio",
    "verdicts",
    "with_blocks",
]
