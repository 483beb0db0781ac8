"""Steps between generations. Pass one, a list, or `a >> b` to `iterate(channel=...)`."""

from deeplinear.channels.pipeline import (
    Accumulate,
    Channel,
    Mix,
    Pipeline,
    Step,
    build_channel,
    pool,
)
from deeplinear.channels.steps import (
    Decode,
    Filter,
    Listen,
    Mutate,
    Noise,
    RealRows,
    Sample,
    Tokens,
    population_agreement,
)

__all__ = [
    "Accumulate",
    "Channel",
    "Decode",
    "Filter",
    "Listen",
    "Mix",
    "Mutate",
    "Noise",
    "Pipeline",
    "RealRows",
    "Sample",
    "Step",
    "Tokens",
    "build_channel",
    "pool",
    "population_agreement",
]
