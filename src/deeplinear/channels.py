"""Steps between generations. Pass one, a list, or `a >> b` to `iterate(channel=...)`."""

from deeplinear.transmission.channel import Channel, Mix, Pipeline, Step, pool

__all__ = ["Channel", "Mix", "Pipeline", "Step", "pool"]
