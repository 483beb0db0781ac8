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
from deeplinear.channels.production import Decode, Mutate, Noise, population_agreement
from deeplinear.channels.selection import Filter, Listen, RealRows, Sample, Tokens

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
