"""A learner from the options that flags and sweeps share."""

from collections.abc import Mapping
from typing import Any, cast

from deeplinear.errors import InputError
from deeplinear.learners.protocol import Learner, require_descent
from deeplinear.options.learners import LEARNERS, DeclaredNetwork, DeclaredSpeaker
from deeplinear.options.table import GROUPS, build, has_field, is_asked_for, keys_of


def learner_from(given: Mapping[str, Any], own: Learner | None = None) -> Learner:
    """The learner of the `given` options, or else the user's `own`."""
    named = [key for key in GROUPS["network"] if key in given]
    if own is not None:
        if named:
            raise InputError(f"A learner of your own has its own settings. Leave out `{named[0]}`.")
        return own
    shared = keys_of(DeclaredNetwork)
    asked = [learner for learner in LEARNERS if is_asked_for(learner, given, but=shared)]
    if len(asked) > 1:
        one, other = (
            next(key for key in keys_of(learner) if key in given and key not in shared)
            for learner in asked[:2]
        )
        raise InputError(
            f"`{one}` and `{other}` are for different learners. Give only one of them."
        )
    learner = asked[0] if asked else DeclaredNetwork
    if learner is not DeclaredNetwork and has_field(learner, "network"):
        return cast(Learner, build(learner, given, network=build(DeclaredNetwork, given)))
    name = learner.public_name.rpartition(".")[2]
    for key in set(named) - set(keys_of(learner)):
        if key != "method" or learner is DeclaredSpeaker:
            raise InputError(f"`{key}` has no effect on the {name}. Leave it out.")
        require_descent(f"The {name}", given[key])
    return cast(Learner, build(learner, given))
