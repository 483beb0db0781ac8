"""The keys for the network, bottleneck and channel, and the chain that they describe."""

import pickle
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from deeplinear.chains.recipe import DEFAULT_GENERATIONS, Recipe
from deeplinear.chains.recipe_format import describe_own
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, invalid
from deeplinear.lexicon.decoding import has_words
from deeplinear.machine import pickle_with_code
from deeplinear.options.table import GROUPS, OPTIONS
from deeplinear.sweeps.values import Check, of_type


class Shipped:
    """A live learner or step on its way to a worker, which may be unable to import its class."""

    def __init__(self, part: Any) -> None:
        self._name = describe_own(part)
        if self._name == type(part).__name__:
            # With no repr of its own, only its attributes tell it from others of its class.
            held = getattr(part, "__dict__", {}).items()
            shown = [f"{k}={v!r}" for k, v in held if isinstance(v, int | float | str)]
            self._name += f"({', '.join(shown)})" * bool(shown)
        self._pickle = pickle_with_code(part, getattr(part, "steps", [part]))

    def __repr__(self) -> str:
        return self._name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shipped) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self._pickle)

    def unpacked(self) -> Any:
        """A copy of the object."""
        return pickle.loads(self._pickle)


def _learner(key: str, value: Any) -> Shipped:
    if not hasattr(value, "fit"):
        raise invalid(key, "a learner, which only a dictionary in Python can hold", value)
    return Shipped(value)


def _step(key: str, value: Any) -> Shipped:
    if not hasattr(value, "apply") and not hasattr(value, "steps"):
        raise invalid(key, "a Step or a >> b, which only a dictionary in Python can hold", value)
    return Shipped(value)


def _checks(*keys: str) -> dict[str, Check]:
    # A value out of bounds fails its own cells, and spares the rest of the grid.
    return {key: of_type(OPTIONS[key].kind) for key in keys if key not in ("records", "seed")}


#: For each table but the dataset's, its keys and their checks.
KEYS: dict[str, dict[str, Check]] = {
    "network": _checks(*GROUPS["network"]) | {"learner": _learner},
    "bottleneck": _checks(*GROUPS["training"], "generations"),
    "channel": _checks(
        *GROUPS["channel"], *(key for key in GROUPS["chain"] if key != "generations")
    )
    | {"step": _step},
}
#: The settings that a table shows as they were worked out, where the grid left them open.
WORKED_OUT = ("depth", "hidden", "init_scale", "pi0", "generations", "epochs", "rate", "time")


def require_consistent(settings: Mapping[str, Any]) -> None:
    """Refuse keys that no values could reconcile."""
    if "time" in settings and "epochs" in settings:
        raise InputError("time is rate × epochs. Give either it or epochs.")
    if "rule_strength" in settings and "rule" not in settings:
        raise InputError("rule_strength is the size of a rule's term. Give rule as well.")


def run_chain(data: Dataset, settings: Mapping[str, Any]) -> Chain:
    """The chain of one cell: what the command `iterate` gives for the same options."""
    return recipe_of(data, settings).run_chain(data)


def recipe_of(data: Dataset, settings: Mapping[str, Any]) -> Recipe:
    """The recipe that a cell's settings describe."""
    options = {k: v.unpacked() if isinstance(v, Shipped) else v for k, v in settings.items()}
    steps, notes = [options.pop("step")] if "step" in options else [], []
    if "speaker" in options:
        for key in options.keys() & KEYS["network"].keys() - {"speaker"}:
            raise InputError(f"`{key}` has no effect on the Speaker. Leave it out.")
        options["learner"] = options.pop("speaker")
    if options.get("rule") == OPTIONS["rule"].off and options.pop("rule_strength", None):
        notes.append("`rule_strength` has no effect on backpropagation.")
    recipe = Recipe.from_options(words=has_words(data), steps=steps, records=1, **options)
    recipe = replace(recipe, notes=(*recipe.notes, *notes))
    if has_words(data):
        from deeplinear.language.chains import with_word_defaults

        recipe = with_word_defaults(recipe, data)
    return replace(recipe, generations=recipe.generations or DEFAULT_GENERATIONS)
