"""What a learner knows of its items at each age (Saxe, McClelland and Ganguli, 2019)."""

from deeplinear.io.tables.long import Raters, read_raters
from deeplinear.measures.hidden import representations, trajectories
from deeplinear.semantics.answers import long_table
from deeplinear.semantics.coherence import categories, levels, recovery, recovery_curve
from deeplinear.semantics.development import develop
from deeplinear.semantics.geometry import (
    compare_behaviour,
    compare_seeds,
    dissimilarities,
    save_dissimilarities,
    similarity,
)
from deeplinear.semantics.illusory import belief, illusions, inherited_illusions
from deeplinear.semantics.induction import project_feature, project_item
from deeplinear.semantics.lesions import Damage, Disturbance, damage, disturbance
from deeplinear.semantics.prototypes import ModeTypicality, Typicality, mode_typicality, typicality
from deeplinear.semantics.scoring import Scores, score
from deeplinear.semantics.splitting import split_epochs, splits
from deeplinear.semantics.timing import acquisition, deep_and_shallow, learning_times
from deeplinear.semantics.uncertainty import Uncertainty, bootstrap

__all__ = [
    "Damage",
    "Disturbance",
    "ModeTypicality",
    "Raters",
    "Scores",
    "Typicality",
    "Uncertainty",
    "acquisition",
    "belief",
    "bootstrap",
    "categories",
    "compare_behaviour",
    "compare_seeds",
    "damage",
    "deep_and_shallow",
    "develop",
    "dissimilarities",
    "disturbance",
    "illusions",
    "inherited_illusions",
    "learning_times",
    "levels",
    "long_table",
    "mode_typicality",
    "project_feature",
    "project_item",
    "read_raters",
    "recovery",
    "recovery_curve",
    "representations",
    "save_dissimilarities",
    "score",
    "similarity",
    "split_epochs",
    "splits",
    "trajectories",
    "typicality",
]
