"""Any learner, model or person, held against the theory by its outputs alone."""
