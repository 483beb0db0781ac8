"""The commands that train learners on a table, and show what they learn and keep."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from deeplinear.cli.command import CHAINS, LABELLED, NORMS, THEORY, THINGS, WEIGHTED, command
from deeplinear.cli.flags.declaring import argument, flag, listed, numbers
from deeplinear.cli.flags.reading import Data, SourceOptions
from deeplinear.cli.flags.recipe import (
    TOLERANCE,
    ChainOptions,
    ChannelOptions,
    LearnerOptions,
    TrainingOptions,
    flag_for,
)
from deeplinear.cli.flags.runs import (
    BootstrapOptions,
    PlanOptions,
    SystematicityOptions,
    last_learner,
    run_file,
    saved,
)
from deeplinear.cli.flags.words import WordOptions
from deeplinear.cli.output import Output
from deeplinear.cli.terminal import call_flag, note
from deeplinear.errors import InputError, whole_number
from deeplinear.results.result import Result, combined

if TYPE_CHECKING:
    from deeplinear.core.run import Chain, Run


@dataclass(frozen=True)
class Checks:
    """Other networks to set beside the result."""

    check: bool = flag(
        "Also train real networks, and set them beside the closed form.", default=False
    )
    bands: int | None = flag(
        "Shade the range of strengths over N other seeds.", "N", panel="Output"
    )

    def summary(self, result: "Run | Chain", further: list[Result], **options: Any) -> Result:
        """`summarise`, with what these flags ask for."""
        from deeplinear.measures.agreement import bands, check
        from deeplinear.reporting.summary import summarise

        call_flag("seeds", "--bands")
        if self.bands is not None:
            options["bands"] = bands(cast(Any, result), whole_number("--bands", self.bands, 2))
        checked = check(cast(Any, result)) if self.check else None
        return summarise(result, check=checked, further=further, **options)


@command(NORMS, [THINGS, WEIGHTED], usual="item feature join weight bootstrap", folder=False)
def modes(
    source: Data,
    reader: SourceOptions,
    words: WordOptions,
    output: Output,
    resampling: BootstrapOptions,
    depth: int = flag_for("depth"),
    pi0: float | None = flag_for("pi0"),
    seed: int = flag_for("seed"),
) -> None:
    """What is in a table, and when is each part learned?"""
    from deeplinear.reporting.dimension_tables import contents

    data = words.read(source, reader)
    result = contents(data, depth=depth, pi0=pi0)
    asked = {"modes": output.rows or 12, "depth": depth, "pi0": pi0, "seed": seed}
    if (found := resampling.resample(source, reader, data, **asked)) is not None:
        from deeplinear.semantics.answers import mode_intervals

        # The intervals were asked for, so they get the room.
        result.tables = {key: replace(one, leads=False) for key, one in result.tables.items()}
        parts = [result, mode_intervals(found)]
        result = combined(result.title, data.name, parts, settings=result.settings)
    elif seed:
        note(["--seed has no effect without --bootstrap."])
    output.show(result)


@command(
    NORMS,
    [LABELLED, f"{THINGS} --hidden 32 --check"],
    usual="categories join weight depth epochs start-from",
    writes=["nc"],
)
def learn(
    source: Data,
    learner: LearnerOptions,
    training: TrainingOptions,
    structure: SystematicityOptions,
    words: WordOptions,
    reader: SourceOptions,
    checks: Checks,
    output: Output,
    start_from: str | None = flag(
        "Go on from a saved run, and say what that disturbs.", "RUN", panel="Training"
    ),
) -> None:
    """How does one learner develop? Stages, typical items and illusions."""
    from deeplinear.chains.continuation import continued
    from deeplinear.learners.linear.network import Network
    from deeplinear.semantics.development import disturbed
    from deeplinear.systematicity import assess

    data = structure.named(words.read(source, reader))
    held_out = structure.steps(data, training.seed)
    taught = held_out[0].taught(data) if held_out else data
    recipe, earlier = learner.recipe(training), start_from and last_learner(start_from)
    if earlier:
        other_kind = not isinstance(recipe.learner, Network)
        recipe, taught = continued(recipe, taught, earlier, own_learner=other_kind)
    run = cast("Run", recipe.run(taught)).annotated(command=output.command_line)
    note(taught.notes)
    further = [assess(run, **structure.blocks())] if structure.given() else []
    if earlier and earlier.data.known_by == run.data.origin.known_by == "rows":
        further.append(disturbed(earlier, run))
    output.show(checks.summary(run, further))


@command(
    CHAINS,
    [f"{THINGS} --keep 3", WEIGHTED],
    usual="generations time keep join weight meaning signal taught check",
    writes=["nc"],
)
def iterate(
    source: Data,
    chaining: ChainOptions,
    planning: PlanOptions,
    learner: LearnerOptions,
    training: TrainingOptions,
    channel: ChannelOptions,
    structure: SystematicityOptions,
    words: WordOptions,
    reader: SourceOptions,
    checks: Checks,
    output: Output,
    tolerance: float | None = TOLERANCE,
) -> None:
    """What survives the generations?"""
    from deeplinear.systematicity import assess

    further = []
    if words.given():
        from deeplinear.language.chains import with_word_defaults

        of_tables = {**vars(planning), "bands": checks.bands, "tolerance": tolerance}
        data = words.read(source, reader, **of_tables, **vars(structure))
        recipe = learner.recipe(training, chaining, channel, words=True)
        chain = with_word_defaults(recipe, data).run_chain(data)
    else:
        data = structure.named(reader.read(source))
        steps = structure.steps(data, training.seed)
        recipe = learner.recipe(training, chaining, channel, steps=steps)
        plan = planning.plan(data, recipe, tolerance)
        chain = (plan.applied_to(recipe, own_learner=False) if plan else recipe).run_chain(data)
        if plan is not None:
            tolerance = plan.tolerance
            further.append(plan.outcome(chain))
        if (asked := bool(structure.given())) or data.has_modes:
            further.append(assess(chain, **structure.blocks(), tolerance=tolerance, asked=asked))
    # What only the command knows is saved with the chain, for `report` to find.
    known = {"command": output.command_line, "tolerance": tolerance}
    chain = replace(chain, description={**chain.description, **known})
    output.show(checks.summary(chain, further, tolerance=tolerance))


@command(THEORY, ["out/demo", "out/demo/run.nc --tolerance 0.1 --out page.html"], usual="tolerance")
def report(
    source: Annotated[
        str,
        argument("RUN.nc", "A run file from learn or iterate, or its folder."),
    ],
    output: Output,
    tolerance: float | None = TOLERANCE,
    all_epochs: bool = flag(
        "Train again for the explorer, however long that takes.", default=False
    ),
) -> None:
    """What does a saved run show? Its answer, and its page.

    The page is written beside the run file, unless --out names another place.
    """
    from deeplinear.core.run import Chain
    from deeplinear.lexicon.lexicons import has_words
    from deeplinear.reporting.summary import RUN_FILE, summarise
    from deeplinear.systematicity import assess

    held, further = saved(source), []
    if isinstance(held, Chain) and held.data.has_modes and not has_words(held.data):
        own = tolerance or held.settings.get("tolerance")
        further.append(assess(held, tolerance=own, asked=False))
    result = summarise(held, tolerance=tolerance, all_epochs=all_epochs, further=further)
    file, out = Path(run_file(source)).expanduser(), output.out
    if out is None or out.is_dir() or not out.suffix:
        name = "report" if file.name == RUN_FILE else file.stem
        out = (out or file.parent) / f"{name}.html"
    if out.suffix.lower() != ".html":
        raise InputError(f"The page's file name must end in .html; got {str(out)!r}.")
    result.values = {**result.values, "page": out}
    replace(output, out=out).show(result)


@command(
    NORMS,
    [f"examples/learning_log.csv {THINGS}", f"examples/learning_log.csv {THINGS} --format pdf"],
    usual="steps log-columns item feature join weight",
)
def observe(
    log: Annotated[
        Path,
        argument("LOG", "A .npy of steps × items × features, or a long table."),
    ],
    source: Data,
    reader: SourceOptions,
    steps: str | None = flag("An array's steps between commas, or their gap.", "NUMBERS"),
    log_columns: str | None = flag(
        "The log's step, item, feature, value and any participant.", "COLS"
    ),
) -> Result:
    """Does your own model, or a person, learn as the theory says?"""
    from deeplinear.io.sources import read_log
    from deeplinear.observing import observation

    # Rows are chosen in the log, and not in the table.
    outputs = read_log(log, where=reader.file.where, **reader.file.shared())
    data = reader.with_file(where=None).read(source)
    at = numbers("--steps", steps)
    return observation.observe(outputs, data, steps=at, log_columns=listed(log_columns) or None)
