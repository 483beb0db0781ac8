"""Modular networks: separate linear networks, each from some input blocks to some output blocks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.core.dataset import Dataset, per_dataset
from deeplinear.core.run import LinearRun, loss_floor
from deeplinear.core.schedule import MOST_EPOCHS, Schedule
from deeplinear.core.spectrum import Spectrum
from deeplinear.core.transforms import select
from deeplinear.errors import DeeplinearError, InputError, invalid
from deeplinear.learners import defaults
from deeplinear.learners.defaults import MOST_SIMULATED, Pace, PacedLearner
from deeplinear.learners.linear.conditions import BATCHES
from deeplinear.learners.linear.network import Network
from deeplinear.options.declaring import Declared
from deeplinear.options.parts import DeclaredModular, block_pair

Blocks = str | Sequence[str] | None


@dataclass(frozen=True)
class Module(Declared):
    """One part of a `Modular` network.

    Args:
        inputs: The input block that it reads, or several; None is all the inputs.
        outputs: The output block that it produces, or several; None is all the outputs.
        network: Its own network, in place of the one that the modules share.
    """

    public_name = "Module"

    inputs: Blocks = None
    outputs: Blocks = None
    network: Network | None = None

    def __post_init__(self) -> None:
        for side in ("inputs", "outputs"):
            if (given := getattr(self, side)) is None:
                continue
            names = tuple(given) if isinstance(given, list | tuple) else (given,)
            if not names or not all(isinstance(name, str) for name in names):
                raise invalid(f"A module's {side}", "a block's name, several, or None", given)
            object.__setattr__(self, side, names)
        if not isinstance(self.network, Network | None):
            raise invalid("A module's network", "a Network", self.network)

    def __str__(self) -> str:
        return " → ".join("+".join(side or ["all"]) for side in (self.inputs, self.outputs))

    def share_of(self, data: Dataset) -> Dataset:
        """The part of `data` that this module is taught."""
        origin = data.origin
        first = _first_cut(origin, self.inputs, self.outputs)
        if data is origin:
            return first
        if data.contents.inputs is origin.contents.inputs:
            return first.with_targets(data.targets[:, data.output_columns(self.outputs)])
        return _cut(data, self.inputs, self.outputs).descended_from(first)


def _cut(data: Dataset, inputs: Blocks, outputs: Blocks) -> Dataset:
    cut = select(data, inputs, outputs).contents
    # One-hot inputs stay implicit, and their decomposition is not repeated.
    return Dataset.of(replace(cut, inputs=data.contents.inputs if inputs is None else cut.inputs))


# Every generation of a chain shares each module's cut of the original data, and its modes.
_first_cut = per_dataset(_cut)


@dataclass(frozen=True)
class Modular(DeclaredModular, PacedLearner):
    """Linear networks side by side, which share no weights.

    Each module learns its own cut of the data, so the closed forms hold for it wherever that cut
    is aligned. Modules may read the same inputs, but an output belongs to one module at most;
    an output that belongs to none stays 0.

    Args:
        modules: `Module`s, or pairs (input blocks, output blocks).
        network: The network of every module that has none of its own.
    """

    network: Network = field(default_factory=Network)

    def __post_init__(self) -> None:
        given: Any = [self.modules] if isinstance(self.modules, Module) else self.modules
        listed = given if isinstance(given, list | tuple) else ()
        pairs = [one for one in listed if not isinstance(one, Module)]
        if not listed or not all(isinstance(one, list | tuple) and len(one) == 2 for one in pairs):
            allowed = "a list of Modules, or of pairs (input blocks, output blocks)"
            raise invalid("modules", allowed, given)
        if not isinstance(self.network, Network):
            raise invalid("network", "a Network", self.network)
        modules = tuple(one if isinstance(one, Module) else Module(*one) for one in given)
        object.__setattr__(self, "modules", modules)

    @classmethod
    def from_options(cls, **values: Any) -> Self:
        """There a module is "IN:OUT" or a pair, and "all" stands for every block."""
        modules = values["modules"]
        if isinstance(modules, tuple):
            modules = [_module_option(one) for one in modules]
        return cls(modules, values["network"])

    @property
    def depth(self) -> int:  # type: ignore[override]
        """The deepest module's depth."""
        return max(network.depth for network in self._networks)

    @property
    def pi0(self) -> float | None:  # type: ignore[override]
        """The lowest starting strength of a module, if any is set."""
        return min((network.pi0 for network in self._networks if network.pi0), default=None)

    def prepare(
        self, data: Dataset, method: str | None = None, must_simulate: str | None = None
    ) -> tuple["Modular", tuple[str, ...]]:
        """The learner with every module's settings worked out for `data`, and notes on them."""
        data.require_rows("A modular network")
        owners = np.zeros(len(data.output_names), dtype=int)
        modules, rates, times, spectra, notes = [], [], [], [], []
        for module, network in zip(self.modules, self._networks, strict=True):
            with _naming(module):
                cut = module.share_of(data)
                prepared, said = network.prepare(cut, method, must_simulate)
            owners[data.output_columns(module.outputs)] += 1
            modules.append(replace(module, network=prepared))
            # A lesson of only some items has its own pace, unless it leaves the module nothing.
            cut = cut if len(cut.spectrum) else cut.origin
            rates.append(defaults.default_rate(cut, prepared.depth))
            assert prepared.pi0 is not None
            times.append(defaults.development_time(cut.spectrum, prepared.pi0, prepared.depth))
            spectra.append(cut.spectrum)
            notes += [f"Module {module}. {note}" for note in said]
        if owners.max() > 1:
            raise InputError(
                f"The output {data.output_names[int(owners.argmax())]!r} belongs to more than one "
                "module. Give it to one alone; a module may read several input blocks."
            )
        if silent := np.count_nonzero(owners == 0):
            notes.append(f"No module produces {silent:,} of the outputs, so those stay 0.")
        learner = Modular(modules, self.network)
        spectrum = Spectrum.of_values(
            np.concatenate([part.singular_values for part in spectra]),
            np.concatenate([part.input_variances for part in spectra]),
        )
        assert learner.pi0 is not None
        simulated = any(network.method != "theory" for network in learner._networks)
        most = MOST_SIMULATED if simulated else MOST_EPOCHS
        pace = Pace(spectrum, learner.depth, learner.pi0, min(rates), max(times), most_epochs=most)
        object.__setattr__(learner, "_pace", pace)
        return learner, tuple(notes)

    def fit(self, data: Dataset, schedule: Schedule, rng: np.random.Generator) -> "ModularRun":
        """Train fresh modules on `data`."""
        if self._pace is None:
            learner, notes = self.prepare(data, None, BATCHES if schedule.batch_size else None)
            return learner.fit(data, schedule, rng).annotated(notes)
        parts = []
        for module, network in zip(self.modules, self._networks, strict=True):
            with _naming(module):
                lesson = module_lesson(module, data, network.method)
                parts.append(network.fit(lesson, schedule, rng))
        methods = {part.method for part in parts}
        description = {
            "learner": "modular",
            "method": methods.pop() if len(methods) == 1 else "mixed",
            "depth": self.depth,
            "pi0": self.pi0,
            "modules": [
                {
                    "inputs": module.inputs and list(module.inputs),
                    "outputs": module.outputs and list(module.outputs),
                    **part.description,
                }
                for module, part in zip(self.modules, parts, strict=True)
            ],
        }
        notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
        return ModularRun(data, schedule, description, notes, parts=tuple(parts))

    @property
    def _networks(self) -> list[Network]:
        return [module.network or self.network for module in self.modules]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModularRun(LinearRun):
    """The modules as one network, whose weights between modules are exactly 0.

    Attributes:
        parts: Each module's own run, on its cut of the data and measured on that cut's modes.
    """

    parts: tuple[LinearRun, ...]

    def weights(self, epoch: int | None = None) -> list[Floats]:
        """Hidden units are listed module by module. A shallower one passes its outputs on up."""
        depth, stacks = self.description["depth"], []
        for part in self.parts:
            layers = part.weights(epoch)
            stacks.append(layers + [np.eye(len(layers[-1])) for _ in range(depth - len(layers))])
        return self._joined(stacks)

    def factors(self, epoch: int | None = None) -> tuple[Floats, Floats]:
        right, left = self._joined([part.factors(epoch)[::-1] for part in self.parts])
        return left, right

    def _measure(self, epoch: int) -> tuple[Floats, float]:
        """Module by module, which spares the blocks of zeros."""
        factors = [
            (own[0] * part.measured(epoch)[0], own[1])
            if (own := self._overlaps.get(number))
            else self._on_modes(number, *part.factors(epoch))
            for number, part in enumerate(self.parts)
        ]
        lefts, rights = zip(*factors, strict=True)
        taught = sum(part.data.target_power for part in self.parts)
        loss = sum(part.measured(epoch)[1] for part in self.parts)
        strengths = self.data.origin.spectrum.strengths(np.hstack(lefts), np.vstack(rights))
        return strengths, loss + loss_floor(self.data.target_power, taught)

    def _on_modes(self, number: int, left: Floats, right: Floats) -> tuple[Floats, Floats]:
        modes, (inputs, outputs) = self.data.origin.spectrum, self._wiring[number]
        return modes.output_vectors[outputs].T @ left, right @ modes.input_vectors[inputs]

    @cached_property
    def _overlaps(self) -> dict[int, tuple[Floats, Floats]]:
        """For each closed-form module, its own U and V on the modes of the whole data."""
        return {
            number: self._on_modes(number, own.output_vectors, own.input_vectors.T)
            for number, part in enumerate(self.parts)
            if part.method == "theory" and part.data.keeps_modes
            for own in [part.data.spectrum]
        }

    def _joined(self, stacks: Sequence[Sequence[Floats]]) -> list[Floats]:
        """The modules' layers, of one depth, side by side over all the inputs and outputs."""
        from scipy.linalg import block_diag

        layers = [block_diag(*alike) for alike in zip(*stacks, strict=True)]
        firsts = [np.zeros((len(stack[0]), len(self.data.input_names))) for stack in stacks]
        for first, stack, (inputs, _) in zip(firsts, stacks, self._wiring, strict=True):
            first[:, inputs] = stack[0]
        layers[0] = np.vstack(firsts)
        last = np.zeros((len(self.data.output_names), layers[-1].shape[1]))
        last[np.concatenate([outputs for _, outputs in self._wiring])] = layers[-1]
        return [*layers[:-1], last]

    @cached_property
    def _wiring(self) -> list[tuple[Ints, Ints]]:
        return [
            (self.data.input_columns(entry["inputs"]), self.data.output_columns(entry["outputs"]))
            for entry in self.description["modules"]
        ]


def _module_option(given: Any) -> Any:
    if isinstance(given, str):
        return block_pair("module", given)
    return [None if side == "all" else side for side in given] if type(given) is tuple else given


def module_lesson(module: Module, data: Dataset, method: str) -> Dataset:
    """The module's share of `data`; for the closed form, on its first modes if it lies on them."""
    cut = module.share_of(data)
    origin = cut.origin
    if method != "theory" or cut is origin or cut.contents.inputs is not origin.contents.inputs:
        return cut
    modes, cross = origin.spectrum, cut.cross_covariance
    values = np.einsum("om,om->m", modes.output_vectors, cross @ modes.input_vectors)
    rest = cross - modes.output_vectors * values @ modes.input_vectors.T
    if values.min() > 0 and np.linalg.norm(rest) <= 1e-12 * np.linalg.norm(cross):
        return origin.with_asymptotes(values / modes.input_variances)
    return cut


@contextmanager
def _naming(module: Module) -> Iterator[None]:
    """Say which module an error is about."""
    try:
        yield
    except DeeplinearError as error:
        raise type(error)(f"Module {module}: {error}") from error
