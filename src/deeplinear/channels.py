"""Steps between generations. Pass one, a list, or `a >> b` to `iterate(channel=...)`."""

from deeplinear.transmission.channel import Channel, Mix, Pipeline, Step, pool
from deeplinear.transmission.consensus import population_agreement
from deeplinear.transmission.production import Decode, Mutate, Noise
from deeplinear.transmission.recipe import build_channel
from deeplinear.transmission.selection import Filter, Sample

__all__ = [
    "Channel",
    "Decode",
    "Filter",
    "Mix",
    "Mutate",
    "Noise",
    "Pipeline",
    "Sample",
    "Step",
    "build_channel",
    "pool",
    "population_agreement",
]
