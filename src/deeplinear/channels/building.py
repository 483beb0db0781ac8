"""A channel from plain keywords, which flags and a sweep's file share."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from deeplinear.channels.pipeline import Pipeline
from deeplinear.errors import InputError, unknown_name
from deeplinear.options.steps import STEPS, DeclaredFilter, DeclaredSample
from deeplinear.options.table import GROUPS, build, given_options, is_asked_for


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
    **others: Any,
) -> Pipeline:
    """The steps that the keywords ask for, in the order listed.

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
        **others: The options of any other step, by their names as flags.

    Returns:
        The channel. With no keywords it is that of the plain chain.

    Examples:
        >>> import deeplinear as dl
        >>> dl.channels.build_channel(decode=True, taught=12).steps
        (Decode(temperature=0.0), Sample(taught=12))
    """
    spoken = {"noise": noise, "decode": decode, "temperature": temperature, "mutate": mutate}
    chosen = {"filter": filter, "taught": taught, "sample": sample, "order": order}
    channel, notes = checked_channel({**spoken, "mix": mix, **chosen, **others})
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return channel


def checked_channel(keywords: Mapping[str, Any]) -> tuple[Pipeline, list[str]]:
    """`channel_from` for keywords as a user gave them."""
    for key in keywords.keys() - GROUPS["channel"].keys():
        raise unknown_name("option of a channel", key, GROUPS["channel"])
    return channel_from(given_options(keywords))


def channel_from(given: Mapping[str, Any]) -> tuple[Pipeline, list[str]]:
    """The channel of the `given` options, and notes on any that have no effect."""
    if given.get("decode") is False and {"temperature", "mutate"} & set(given):
        raise InputError("`temperature` and `mutate` act on words, so leave out `decode=False`.")
    asked, notes = [step for step in STEPS if is_asked_for(step, given)], []
    if "order" in given and {DeclaredFilter, DeclaredSample} <= set(asked):
        asked.remove(DeclaredSample)
        asked.insert(asked.index(DeclaredFilter), DeclaredSample)
    elif "order" in given:
        notes.append("`order` has no effect without both `filter` and `taught`.")
    return Pipeline(None, tuple(build(step, given) for step in asked)), notes
