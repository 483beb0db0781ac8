"""The Python that repeats a run, worked out from its settings."""

from collections.abc import Mapping
from typing import Any

from deeplinear import channels
from deeplinear.core.chain import Chain
from deeplinear.core.run import Run


def python_call(result: Run | Chain) -> str:
    """Code that gives `result` again. Comments name what settings cannot hold, such as the data."""
    settings = result.settings
    needs = [f"data: the dataset {result.data.name!r}"]
    if result.data is not result.data.origin:
        needs = [f"data: what this learner was taught of {result.data.origin.name!r}, its `.data`"]
    learner = _learner(settings)
    if learner is None:
        needs.append("learner: the learner that was used, described in the settings")
    names = ["epochs", "rate", "batch_size", "seed"]
    if settings.get("learner") == "linear":
        names.append("method")
    arguments = ["data", learner or "learner", *_keywords(settings, names)]
    if isinstance(result, Chain):
        arguments.append(f"generations={len(result)}")
        if settings.get("same_start"):
            arguments.append("same_start=True")
        if settings.get("population", 1) > 1:
            size, parents = settings["population"], settings["parents"]
            arguments.append(f"population=dl.Population({size}, {parents})")
        if steps := settings.get("channel"):
            if all(
                step.partition("(")[0] in channels.__all__ and "…" not in step for step in steps
            ):
                arguments.append(f"channel=[{', '.join(f'dl.channels.{step}' for step in steps)}]")
            else:
                needs.append(f"channel: {steps!r}")
                arguments.append("channel=channel")
    return "\n".join(
        [
            "import deeplinear as dl",
            "",
            *(f"# {need}" for need in needs),
            f"result = dl.{'iterate' if isinstance(result, Chain) else 'learn'}(",
            *(f"    {argument}," for argument in arguments),
            ")",
        ]
    )


def _learner(settings: Mapping[str, Any]) -> str | None:
    kind = settings.get("learner")
    if kind == "modular":
        networks = [_network(module) for module in settings["modules"]]
        modules = [
            f"\n        dl.Module({module['inputs']!r}, {module['outputs']!r}, {network}),"
            for module, network in zip(settings["modules"], networks, strict=True)
        ]
        return f"dl.Modular([{''.join(modules)}\n    ])" if all(networks) else None
    if kind not in ("linear", "mlp", "rule"):
        return None
    network = _network(settings, with_method=False)
    if network is None or kind == "linear":
        return network
    if kind == "mlp":
        return f"dl.MLP.like({network}, {settings['activation']!r}, bias={settings['bias']})"
    strength = abs(settings["gamma"] or settings["kappa"])
    return f"dl.RuleNetwork({settings['rule']!r}, {network}, {strength!r})"


def _network(settings: Mapping[str, Any], with_method: bool = True) -> str | None:
    """None for a network that started from given weights."""
    if settings["start"] == "given":
        return None
    names = ["depth", "hidden", "init_scale" if settings["init_scale"] else "pi0", "start"]
    return f"dl.Network({', '.join(_keywords(settings, names + ['method'] * with_method))})"


def _keywords(settings: Mapping[str, Any], names: list[str]) -> list[str]:
    return [f"{name}={settings[name]!r}" for name in names if settings.get(name) not in (None, [])]
