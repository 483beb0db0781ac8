"""A channel from plain keywords, which flags and a sweep's file share."""

from collections.abc import Sequence

from deeplinear.channels.pipeline import Mix, Pipeline, Step
from deeplinear.channels.production import Decode, Mutate, Noise
from deeplinear.channels.selection import Filter, Sample
from deeplinear.errors import InputError, invalid, one_of

ORDERS = ("filter-first", "sample-first")


def build_channel(
    *,
    noise: float = 0.0,
    decode: bool | None = None,
    temperature: float = 0.0,
    mutate: float = 0.0,
    mix: float = 0.0,
    filter: bool = False,
    taught: int | None = None,
    sample: str | Sequence[float] = "uniform",
    order: str = "filter-first",
) -> Pipeline:
    """The steps that the keywords ask for, in the order listed. With none, the plain chain.

    Args:
        noise: The standard deviation of Gaussian noise on each parent's outputs.
        decode: Turn each parent's outputs into words. None does so only for a `temperature`.
        temperature: Sample the symbols at this temperature, in place of taking the largest.
        mutate: The chance that each symbol is replaced by another.
        mix: The original data's share of the child's targets.
        filter: Of meanings that share a word, teach only one.
        taught: How many meanings the child is taught; all by default.
        sample: How they are drawn: "uniform", "frequency", or a frequency for each.
        order: "filter-first", or "sample-first" as Kirby, Cornish and Smith (2008) did.
    """
    for name, value in (("decode", decode), ("filter", filter)):
        if value not in (None, True, False):
            raise invalid(name, "true or false", value)
    if decode is False and (temperature or mutate):
        raise InputError("--temperature and --mutate act on words, so leave out --no-decode.")
    if taught is None and not (isinstance(sample, str) and sample == "uniform"):
        raise InputError("--sample says how the taught meanings are drawn. Give --taught too.")
    steps: list[Step] = [Noise(noise)] if noise else []
    steps += [Decode(temperature)] if decode or temperature else []
    steps += [Mutate(mutate)] if mutate else []
    steps += [Mix(mix)] if mix else []
    selection: list[Step] = [Filter()] if filter else []
    selection += [] if taught is None else [Sample(taught, sample)]
    if one_of("order", order, ORDERS) == "sample-first":
        selection.reverse()
    return Pipeline(None, (*steps, *selection))
