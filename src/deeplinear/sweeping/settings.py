"""The keys for the network, bottleneck and channel, and the chain that they describe."""

from collections.abc import Mapping
from typing import Any

from deeplinear.channels.building import ORDERS, build_channel
from deeplinear.core.chain import Chain
from deeplinear.core.dataset import Dataset
from deeplinear.errors import InputError, invalid, positive_number
from deeplinear.learners.linear.network import METHODS, Network
from deeplinear.learners.modular import Modular
from deeplinear.learners.protocol import Learner
from deeplinear.learners.rules import RULES, RuleNetwork
from deeplinear.lexicon.decoding import has_words
from deeplinear.nonlinear.mlp import ACTIVATIONS, MLP
from deeplinear.sweeping.values import Check, choice, count, flag, number, one_or_list
from deeplinear.transmission.generations import iterate
from deeplinear.transmission.population import Population


def _sample(key: str, value: Any) -> Any:
    frequencies = isinstance(value, list)
    return (one_or_list(number) if frequencies else choice("uniform", "frequency"))(key, value)


def _modules(key: str, value: Any) -> Any:
    pairs = isinstance(value, list) and all(type(one) is list and len(one) == 2 for one in value)
    if not pairs or not value:
        raise invalid(key, 'pairs of input and output blocks, as in [["all", "holistic"]]', value)
    return value


_SHAPE: dict[str, Check] = {
    "depth": count,
    "hidden": one_or_list(count),
    "init_scale": one_or_list(number),
    "pi0": number,
    "start": choice("random", "aligned"),
    "method": choice(*METHODS),
}
_STEPS: dict[str, Check] = {
    "mix": number,
    "noise": number,
    "decode": flag,
    "temperature": number,
    "mutate": number,
    "filter": flag,
    "taught": count,
    "sample": _sample,
    "order": choice(*ORDERS),
}
#: For each table but the dataset's, its keys and their checks.
KEYS: dict[str, dict[str, Check]] = {
    "network": {
        **_SHAPE,
        "activation": choice("linear", *ACTIVATIONS),
        "bias": flag,
        "rule": choice("backpropagation", *RULES),
        "rule_strength": number,
        "modules": _modules,
    },
    "bottleneck": {
        "epochs": count,
        "time": number,
        "rate": number,
        "generations": count,
        "batch_size": count,
    },
    "channel": {**_STEPS, "population": count, "parents": count, "same_start": flag},
}
#: The settings that a table shows as they were worked out, where the grid left them open.
WORKED_OUT = ("depth", "hidden", "init_scale", "pi0", "generations", "epochs", "rate", "time")


def require_consistent(settings: Mapping[str, Any]) -> None:
    """Refuse keys that no values could reconcile."""
    if "time" in settings and ("epochs" in settings or "rate" not in settings):
        raise InputError("time is rate × epochs. Give it with rate, and without epochs.")
    if "rule_strength" in settings and "rule" not in settings:
        raise InputError("rule_strength is the size of a rule's term. Give rule as well.")


def run_chain(data: Dataset, settings: Mapping[str, Any]) -> Chain:
    """The chain of one cell: what `iterate`, or `iterate_words` on a lexicon, gives for them."""
    words = has_words(data)
    options = _among(
        settings, ("epochs", "rate", "generations", "batch_size", "same_start", "seed")
    )
    if "time" in settings:
        time, rate = (positive_number(key, settings[key]) for key in ("time", "rate"))
        options["epochs"] = max(1, round(time / rate))
    options |= {
        "records": 1,
        "channel": build_channel(**{"decode": words or None, **_among(settings, _STEPS)}),
        "population": Population(settings.get("population", 1), settings.get("parents")),
    }
    if words:
        from deeplinear.language.chains import iterate_words

        return iterate_words(data, _learner(settings), **options)
    return iterate(data, _learner(settings), **options)


def _learner(settings: Mapping[str, Any]) -> Learner:
    network = Network(**_among(settings, _SHAPE))
    activation, bias = settings.get("activation", "linear"), settings.get("bias", False)
    learners: list[Learner] = []
    if activation != "linear" or bias:
        units = "identity" if activation == "linear" else activation
        learners.append(MLP.like(network, units, bias=bias))
    if (rule := settings.get("rule", "backpropagation")) != "backpropagation":
        learners.append(RuleNetwork(rule, network, settings.get("rule_strength")))
    if "modules" in settings:
        pairs: Any = [
            [None if side == "all" else side for side in pair] for pair in settings["modules"]
        ]
        learners.append(Modular(pairs, network))
    if len(learners) > 1:
        raise InputError("A network has an activation, a rule or modules, but only one of them.")
    return learners[0] if learners else network


def _among(settings: Mapping[str, Any], keys: Any) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}
