"""A stream of random numbers for each generation, learner and purpose."""

import numpy as np

WEIGHTS, CHANNEL, MEETING = 0, 1, 2


def stream(seed: int, generation: int, member: int, purpose: int = WEIGHTS) -> np.random.Generator:
    """Independent random numbers, so that a channel's draws never change a network's start."""
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(generation, member, purpose))
    )
