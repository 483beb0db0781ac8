"""Jarvis, Klein, Rosman and Saxe: compositionality and systematicity from iterated learning.

Every claim about networks is measured on networks trained by gradient descent.
"""

from deeplinear.reproduction.claims import Study
from deeplinear.reproduction.iterated import (
    chains,
    depth,
    learners,
    observations,
    tables,
)

STUDIES: dict[str, Study] = {
    "iterated-fig1": observations.procedure_and_modes,
    "iterated-fig2": chains.strengths_and_norms,
    "iterated-fig3": tables.dataset,
    "iterated-fig4": tables.final_language,
    "iterated-norm-paths": chains.norm_paths,
    "iterated-early-stopping": chains.early_stopping,
    "iterated-depth": depth.depth_is_needed,
    "iterated-forgetting": chains.forgetting_speeds_up,
    "iterated-illusions": chains.illusions_stay,
    "iterated-theorem1": depth.best_depth,
    "iterated-theorem2": chains.generations_are_needed,
    "iterated-observation5": observations.order_of_groups,
    "iterated-observation6": observations.output_but_not_input,
    "iterated-observation7": observations.vanishing_leak,
    "iterated-eq14": observations.block_norm_formulas,
    "iterated-proposition1": observations.dropping_features,
    "iterated-generalisation": observations.generalisation,
    "iterated-rules": learners.other_rules,
    "iterated-bayesian": learners.bayesian,
}
