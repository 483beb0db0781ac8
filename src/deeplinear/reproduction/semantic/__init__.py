"""The figures and claims of Saxe, McClelland and Ganguli (2019), numbered as in that paper."""

from deeplinear.reproduction.claims import Study
from deeplinear.reproduction.semantic import (
    coherence,
    forms,
    hierarchy,
    knowledge,
    stages,
)

STUDIES: dict[str, Study] = {
    "semantic-fig2b": hierarchy.differentiation,
    "semantic-fig3": stages.learning_curves,
    "semantic-fig4": hierarchy.tree_modes,
    "semantic-fig5": stages.illusion,
    "semantic-fig6": coherence.typicality,
    "semantic-fig7": coherence.coherence,
    "semantic-fig8": hierarchy.basic_level,
    "semantic-fig9": forms.structural_forms,
    "semantic-fig10": knowledge.induction,
    "semantic-fig11": knowledge.similarity,
}
