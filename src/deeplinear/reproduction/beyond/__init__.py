"""What later work adds to the iterated paper: imbalanced layers, and accumulated data."""

from deeplinear.reproduction.beyond import accumulation, imbalance
from deeplinear.reproduction.claims import Study

STUDIES: dict[str, Study] = {
    "beyond-imbalance": imbalance.depth_is_not_enough,
    "beyond-accumulation": accumulation.three_channels,
}
