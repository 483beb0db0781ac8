"""A plan, or the reasons why there is none."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.chains.recipe import Recipe
from deeplinear.chains.recipe_format import describe_own
from deeplinear.chains.run_files import RecordedOutputs, RecordedWeights
from deeplinear.channels.pipeline import Mix, Pipeline, as_pipeline
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import Chain, LinearRun, Run
from deeplinear.core.schedule import Schedule
from deeplinear.errors import NotApplicableError, invalid
from deeplinear.learners.linear.network import Network
from deeplinear.options.parts import Training, options_in
from deeplinear.planning.goal import Request, Verdict, taught_items
from deeplinear.results.parts import Column, Figure, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import cell_text, counted, settings_text

#: How a row for each plan is shown.
PLAN_COLUMNS = {
    "keep": Column("Keep", "How many of the strongest modes are kept."),
    "depth": Column("Depth", "The network's number of weight matrices."),
    "generations": Column("Generations", "The fewest that remove the others; a dash if none do."),
    "time_min": Column("From", "The least training time, rate × epochs, that keeps them."),
    "time_max": Column("To", "The time from which others survive too."),
    "epochs": Column("Epochs", "A number well inside that window."),
    "rate": Column("Rate", "The learning rate."),
    "pi0": Column("Start", "The strength of every mode before training."),
    "seeds_confirmed": Column("Trials", "How many real chains were run, all of which met it."),
}
_COUNTS = ("keep", "generations", "epochs", "seeds_confirmed")


@dataclass(frozen=True)
class Remedy:
    """A change that was tried, and gives a plan.

    Attributes:
        changes: New values for arguments of `plan` or `Network`, such as {"pi0": 1e-12}.
            None means that the argument is to be left out.
        generations: How many generations that plan has.
    """

    changes: Mapping[str, Any]
    generations: int

    def __str__(self) -> str:
        changes = " ".join(_change(name, value) for name, value in self.changes.items())
        length = f" ({counted(self.generations, 'generation')})"
        return changes + length * ("generations" not in self.changes)


@dataclass(frozen=True, eq=False, repr=False)
class Plan(LazyResult):
    """A bottleneck that keeps the strongest modes and removes the rest. Pass it to `iterate`.

    Where there is none, `feasible` is false and the five numbers below are None.

    Attributes:
        request: The goal and the settings that the plan was made for.
        generations: How many learners in turn.
        time_min: The least training time u = rate × epochs that keeps the kept modes.
        time_max: The time below which the others go; infinite if none is ever learned.
        epochs: A number of epochs, at `rate`, well inside that window.
        rate: A stable learning rate.
        seeds_confirmed: How many trial chains from fresh seeds were run, all meeting the goal.
            It is 0 for a plan from the closed form.
        reason: Why there is no plan.
        remedies: Changes that would give one.
        notes: Choices made for the user, and cautions.
    """

    request: Request
    generations: int | None = None
    time_min: float | None = None
    time_max: float | None = None
    epochs: int | None = None
    rate: float | None = None
    seeds_confirmed: int = 0
    reason: str = ""
    remedies: tuple[Remedy, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def feasible(self) -> bool:
        """Whether a plan was found."""
        return self.generations is not None

    @property
    def data(self) -> Dataset:
        """The data that the plan is for. Any held-out items have a weight of 0 there."""
        return self.request.goal.data

    @property
    def keep(self) -> int:
        """K, the number of modes kept."""
        return self.request.goal.keep

    @property
    def unit(self) -> str:
        """What `keep` counts: "mode", or on misaligned data with no `tolerance`, "dimension"."""
        return "dimension" if self.request.goal.aim else "mode"

    @property
    def gap(self) -> float:
        """The fall in λ from the weakest kept mode to the next."""
        goal, values = self.request.goal, [*self.data.spectrum.singular_values, 0.0]
        return 0.0 if goal.split_group else float(values[goal.cut - 1] - values[goal.cut])

    @property
    def tolerance(self) -> float:
        """ρ: how near a kept mode stays to its first asymptote, and the others to 0."""
        return self.request.goal.tolerance

    @property
    def learner(self) -> Network:
        """The network that the plan is for, with every setting worked out."""
        return self.request.network

    def arguments(self) -> dict[str, Any]:
        """The arguments with which `iterate` carries out the plan.

        They are `learner`, `generations`, `epochs`, `rate`, `batch_size`, `same_start`, and a
        `channel` that has the plan's `Mix` and `HoldOut`, or is None.

        Raises:
            NotApplicableError: If there is no plan.
        """
        if not self.feasible:
            raise NotApplicableError(str(self))
        names, request = ("learner", "generations", "epochs", "rate"), self.request
        channel: Mix | Pipeline | None = Mix(request.mix) if request.mix else None
        if request.holding_out:
            channel = as_pipeline([as_pipeline(channel), *request.holding_out])
        return {name: getattr(self, name) for name in names} | {
            "batch_size": request.batch_size,
            "same_start": request.same_start,
            "channel": channel,
        }

    @property
    def recipe(self) -> Recipe:
        """The recipe that carries out the plan.

        Raises:
            NotApplicableError: If there is no plan.
        """
        return self.applied_to(Recipe(), own_learner=False)

    def applied_to(self, given: Recipe, *, own_learner: bool) -> Recipe:
        """`given`, with what it leaves open taken from the plan, and notes on what may spoil it.

        Args:
            given: A recipe whose settings take precedence.
            own_learner: Whether its learner does too.
        """
        planned, notes = self.arguments(), list(given.notes)
        asked, rate = given.schedule, given.schedule.rate or planned["rate"]
        epochs = asked.epochs_at(rate) if isinstance(asked, Training) else asked.epochs
        if epochs is None:
            epochs = round(planned["epochs"] * planned["rate"] / rate)
        elif epochs != planned["epochs"]:
            notes.append(f"`epochs` takes the place of the plan's {planned['epochs']:,} epochs.")
        channel = given.channel if given.channel != Pipeline() else as_pipeline(planned["channel"])
        learner = given.learner if own_learner else planned["learner"]
        batch_size = given.schedule.batch_size or planned["batch_size"]
        ignored = [
            describe_own(step)
            for step in channel.steps
            if not isinstance(step, Mix) and step not in self.request.holding_out
        ]
        ignored += [describe_own(channel.source)] if channel.source else []
        if given.population.size > 1:
            ignored.append(f"a population of {given.population.size:,}")
        if ignored:
            notes.append(
                f"The plan does not allow for {' or '.join(ignored)}, so the run may miss it. "
                "It is made for single learners that are taught their parent's every output."
            )
        return replace(
            given,
            learner=learner,
            schedule=Training(epochs, rate, given.schedule.records, batch_size),
            channel=channel,
            generations=given.generations or planned["generations"],
            same_start=given.same_start or planned["same_start"],
            notes=tuple(notes),
        )

    def check(self, chain: Chain) -> Verdict:
        """Whether a chain on the plan's data ends with the kept modes and no others."""
        if not isinstance(chain, Chain):
            raise invalid("chain", f"a Chain on {self.data.name!r}", chain)
        data, runs = chain.data.origin, chain.populations[-1]
        if self.request.holding_out and not _same_modes(data, self.data):
            # The chain is measured on all the items, and the goal on the taught ones.
            data = taught_items(data, self.request.holding_out)
            runs = tuple(_measured_on(self.data, run) for run in runs)
        if not _same_modes(data, self.data):
            raise invalid("chain", f"a Chain on {self.data.name!r}", chain)
        verdicts = [self.request.goal.verdict(run) for run in runs]
        return max(verdicts, key=lambda one: (not one.met, max(one.shortfall, one.leftover)))

    def outcome(self, chain: Chain) -> Result:
        """The plan and whether `chain` met it, in words, with the keys `plan` and `met_plan`."""
        verdict = self.check(chain)
        values = {"plan": self.summary() | vars(verdict), "met_plan": verdict.met}
        return Result("The plan", [f"{self} {verdict}"], values=values, notes=self.notes)

    def windows(self, generations: Iterable[int] = range(1, 11)) -> pd.DataFrame:
        """The closed form's `time_min` and `time_max` for chains of each of these lengths.

        There are no rows where the closed form does not hold, or the cut splits a tied group.
        """
        request, rows = self.request, []
        if request.closed_form_holds and request.goal.split_group is None:
            rows = [(count, *request.window(count)) for count in generations]
        return pd.DataFrame(rows, columns=["generations", "time_min", "time_max"])

    def summary(self) -> dict[str, Any]:
        """The plan and its settings as plain values."""
        request, network = self.request, self.learner.description()
        del network["learner"]
        numbers = ("generations", "time_min", "time_max", "epochs", "rate", "tolerance")
        return {
            "keep": self.keep,
            "gap": self.gap,
            "feasible": self.feasible,
            **{name: getattr(self, name) for name in numbers},
            **network,
            "mix": request.mix,
            "same_start": request.same_start,
            "batch_size": request.batch_size,
            "seeds_confirmed": self.seeds_confirmed,
            "reason": self.reason or None,
            "remedies": list(map(asdict, self.remedies)),
            "notes": list(self.notes),
            "unit": self.unit,
        }

    def table(self) -> pd.DataFrame:
        """`summary` as one row, with the remedies and notes as text."""
        return tabulate([self])

    def present(self) -> Result:
        flags = f"To run it, give the command iterate the same data and: {self.flags()}"
        caption = "The training times that keep the chosen modes alone, by the length of the chain."
        return Result(
            title=f"A plan for {self.data.name}",
            name=self.data.name,
            answer=[str(self), *[flags] * self.feasible],
            tables={"plan": Table("The plan", self.table, PLAN_COLUMNS, in_json=False)},
            figures={"plan": Figure("The window", caption, lambda: plot.plan_window(self))},
            values={key: value for key, value in self.summary().items() if key != "notes"},
        )

    def flags(self) -> str:
        """The flags with which the command `iterate` carries out the plan."""
        if not self.feasible:
            return ""
        recipe = self.recipe
        options = options_in(recipe.learner, recipe, recipe.schedule, *recipe.channel.steps)
        if "init_scale" in options:
            del options["pi0" if self.request.learner.scales else "init_scale"]
        if self.unit == "mode":
            options["tolerance"] = float(f"{self.tolerance:.6g}")
        options = {
            key: value[0] if isinstance(value, tuple) and len(set(value)) == 1 else value
            for key, value in options.items()
        }
        dashes = "-" * 2
        return " ".join(
            f"{dashes}{key} {text}".removesuffix(" yes")
            for key, text in settings_text(options).items()
        )

    def __repr__(self) -> str:
        if not self.feasible:
            return f"Plan(keep={self.keep}, feasible=False, reason={self.reason!r})"
        return (
            f"Plan(keep={self.keep}, generations={self.generations}, epochs={self.epochs}, "
            f"rate={self.rate:g}, method={self.learner.method!r})"
        )

    def __str__(self) -> str:
        modes = "mode 1 alone" if self.keep == 1 else f"modes 1–{cell_text(self.keep)} alone"
        if self.unit != "mode":
            modes = f"a language of rank {self.keep:,}, which need not hold the largest dimensions"
        if self.generations is None or self.epochs is None or self.time_max is None:
            cures = "; ".join(map(str, self.remedies))
            return f"No plan keeps {modes}. {self.reason}" + (
                f" A plan exists with: {cures}." if cures else ""
            )
        until = f"to {self.time_max:.6g}" if math.isfinite(self.time_max) else "on"
        window = f"Any training time from {self.time_min:.6g} {until} will do."
        if self.time_min == self.time_max:
            window = "One epoch more or fewer may miss it."
        confirmed = " That holds for the closed form; a real network may miss it."
        if (seeds := self.seeds_confirmed) > 1:
            confirmed = f" Trial chains met it from {seeds} of {seeds} new seeds."
        elif seeds:
            confirmed = " A trial chain met it."
        return (
            f"To keep {modes}: {counted(self.generations, 'generation')} of "
            f"{cell_text(self.epochs)} epochs at rate {self.rate:g}. {window}{confirmed}"
        )


def tabulate(plans: Sequence[Plan]) -> pd.DataFrame:
    """A row for each plan. Counts stay whole numbers, and are None where there is no plan."""
    rows = [
        plan.summary()
        | {"remedies": "; ".join(map(str, plan.remedies)), "notes": " ".join(plan.notes)}
        for plan in plans
    ]
    counts = {name: pd.Series([row[name] for row in rows], dtype=object) for name in _COUNTS}
    return pd.DataFrame(rows).assign(**counts)


def _same_modes(one: Dataset, other: Dataset) -> bool:
    first, second = (data.spectrum.singular_values for data in (one, other))
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=1e-9 * first[0])


def _change(name: str, value: Any) -> str:
    if value is None:
        return f"without `{name}`"
    return f"`{name}={value:g}`" if isinstance(value, float) else f"`{name}={value!r}`"


def _measured_on(data: Dataset, run: Run) -> Run:
    """The learner of `run`, with strengths and shares that refer to the modes of `data`."""
    end = Schedule(run.schedule.epochs, run.schedule.rate, 1)
    if isinstance(run, LinearRun):
        layers = {f"layer_{number}": one[None] for number, one in enumerate(run.weights(), 1)}
        return RecordedWeights(data, end, arrays=layers)
    return RecordedOutputs(data, end, arrays={"outputs": run.predict(data.origin.inputs)[None]})
