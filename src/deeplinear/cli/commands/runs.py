"""The commands that train learners on a table, and show what they learn and keep."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from deeplinear.cli.command import CHAINS, LABELLED, NORMS, THEORY, THINGS, WEIGHTED, command
from deeplinear.cli.flags import planning as planned_chain
from deeplinear.cli.flags.bootstrap import BootstrapOptions
from deeplinear.cli.flags.reading import Data, SourceOptions, describe
from deeplinear.cli.flags.recipe import (
    ChainOptions,
    ChannelOptions,
    Depth,
    LearnerOptions,
    Pi0,
    Seed,
    Tolerance,
    TrainingOptions,
)
from deeplinear.cli.printing import results
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import print_frame, print_json
from deeplinear.cli.printing.dimensions import (
    outcome_keys,
    outcome_products,
    print_outcome,
    print_stages,
    stage_products,
)
from deeplinear.cli.printing.illusions import report_illusions
from deeplinear.cli.printing.output import Force, OutputOptions, csv_product, write_file
from deeplinear.cli.printing.results import MOST_ROWS, PAGE, RUN_FILE
from deeplinear.cli.printing.systematicity import SystematicityOptions, report_systematicity
from deeplinear.cli.printing.without_modes import report_fit
from deeplinear.cli.printing.word_chain import WordOptions, iterate_lexicon
from deeplinear.cli.printing.words import report_population
from deeplinear.cli.terminal import note, say
from deeplinear.errors import InputError, whole_number
from deeplinear.results.wording import cell_text
from deeplinear.results.writing import note_read

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain
    from deeplinear.core.run import Run
    from deeplinear.measures.fate_ranges import FateRanges


@command(NORMS, [THINGS, WEIGHTED], usual="item feature join weight bootstrap", folder=False)
def modes(
    source: Data,
    reader: SourceOptions,
    words: WordOptions,
    output: OutputOptions,
    resampling: BootstrapOptions,
    depth: Depth = 2,
    pi0: Pi0 = None,
    seed: Seed = 0,
    show: Annotated[int, typer.Option(help="How many modes to print.")] = MOST_ROWS,
) -> None:
    """What is in a table, and when is each part learned?"""
    from deeplinear.learners.defaults import default_pi0, default_rate
    from deeplinear.measures import stages

    data = words.read(source, reader) if words.given else reader.read(source)
    spectrum, table = data.spectrum, stages.modes(data, depth=depth, pi0=pi0)
    pi0, rate = pi0 or default_pi0(spectrum, depth), default_rate(data, depth)
    table.insert(6, "half_epoch", table["half_time"] / rate)
    notes = list(data.notes)
    if not spectrum.aligned:
        notes.append(
            f"The inputs are misaligned with the modes ({spectrum.misalignment:.2g}), so no closed "
            "form gives the learning times. Those shown are estimates, for the first, second and "
            "later dimensions. Simulate with `deeplinear learn`."
        )
        note(notes[-1:])

    show = whole_number("--show", show)
    if seed and resampling.bootstrap is None:
        note(["--seed has no effect without --bootstrap."])
    found = resampling.resample(source, reader, data, modes=show, depth=depth, pi0=pi0, seed=seed)
    products = {
        "modes.csv": csv_product(table.copy),
        output.figure("modes"): sections.figure_product(lambda plot: plot.singular_values(data)),
    }
    intervals = {}
    if found is not None:
        intervals = {"mode_intervals": found.modes, "typicality_intervals": found.items}
        products |= {f"{name}.csv": csv_product(part.copy) for name, part in intervals.items()}

    if not output.as_json:
        say(f"{describe(data)}; misalignment {round(spectrum.misalignment, 10):.2g}")
        _modes_print(table, show)
        say(f"Half learned at u = rate × epochs; depth {depth}, pi0 {pi0:g}, rate {rate:g}.")
        if found is not None:
            _print_intervals(found)
    files = output.write("", products, unasked=False)
    if output.as_json:
        print_json(
            {
                "items": data.item_count,
                "inputs": data.input_count,
                "outputs": data.output_count,
                "item_names": data.item_names,
                "output_names": data.output_names,
                "lambda": spectrum.singular_values,
                "delta": spectrum.input_variances,
                "multiplicity": spectrum.multiplicities,
                "misalignment": spectrum.misalignment,
                "modes": table,
                **intervals,
                "settings": {"depth": depth, "pi0": pi0, "rate": rate},
                "info": data.info,
                "notes": notes,
                "files": files,
            }
        )


def _print_intervals(found: Any) -> None:
    table, headers = found.modes.round({"stability": 2}), {"mode": "Mode"}
    for name, header in (("lambda", "λ"), ("half_time", "Half learned: u")):
        if table[name].notna().any():
            table[f"{name} interval"] = sections.between(
                table, f"{name}_low", f"{name}_high", ".4g"
            )
            headers |= {name: header, f"{name} interval": "Interval"}
    title = f"95% intervals, from {found.samples:,} samples of the {found.over}"
    print_frame(title, table, headers | {"stability": "Stability"})
    say("A mode whose stability is well below 1 mixes with others from sample to sample.")


def _modes_print(table: Any, most: int) -> None:
    headers = {"mode": "Mode", "lambda": "λ", "delta": "δ", "asymptote": "Asymptote"}
    estimate = " (estimate)" * bool(table["estimated"].any())
    headers |= {"half_time": f"Half learned{estimate}: u", "half_epoch": "epoch"}
    print_frame("Modes", table.assign(half_epoch=table["half_epoch"].round()), headers, most)
    named = {
        side: [
            cell_text(top) + (f"  ↔  {cell_text(bottom)}" if bottom else "")
            for top, bottom in zip(table[side], table[f"opposite_{side}"], strict=True)
        ]
        for side in ("items", "features")
        if table[side].map(len).any()
    }
    if named:
        headers = {"mode": "Mode", **{side: side.capitalize() for side in named}}
        print_frame("What each mode tells apart", table.assign(**named)[:most], headers)
    say()


_SHOWN_MODES, _SHOWN_ILLUSIONS, _KEPT_ILLUSIONS = 6, 8, 100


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
    output: OutputOptions,
    bands: planned_chain.Bands = None,
    check: results.Check = False,
    start_from: Annotated[
        str | None,
        typer.Option(
            help="Go on from a saved run, and say what the new learning disturbs.",
            metavar="RUN",
            rich_help_panel="Training",
        ),
    ] = None,
) -> None:
    """How does one learner develop? Stages, typical items and illusions."""
    from deeplinear import semantics
    from deeplinear.chains.continuation import continued
    from deeplinear.learners.linear.network import Network
    from deeplinear.measures.costs import quick_to_analyse, quick_to_follow_dimensions
    from deeplinear.measures.dimensions import dimension_stages, leaves_the_modes
    from deeplinear.measures.stages import modes, stages

    data = structure.named(words.read(source, reader) if words.given else reader.read(source))
    taught = structure.taught(data, training.seed)
    # With items held out, the data may have been fitted again.
    note(taught.notes[len(data.notes) :])
    data = taught.origin
    recipe, earlier = learner.recipe(training), start_from and sections.saved_run(start_from)
    if earlier:
        other_kind = not isinstance(recipe.learner, Network)
        recipe, taught = continued(recipe, taught, earlier, own_learner=other_kind)
        data = taught.origin
    run = cast("Run", recipe.run(taught))
    note(run.notes)
    agreement, band = results.check_if_wanted(run, check), planned_chain.find_bands(run, bands)
    if not data.has_modes and structure == SystematicityOptions():
        return report_fit(run, output, "learn", "outputs.csv")
    named = ["mode", "multiplicity", "items", "opposite_items", "features", "opposite_features"]
    tables: dict[str, Any] = {"stages": stages(run), "typical": modes(data)[named]}
    extra: dict[str, Any] = {}
    leading: dict[str, Any] = {}
    if leaves_the_modes(run) and quick_to_follow_dimensions(run):
        tables["dimension_stages"] = dimension_stages(run)
        leading = stage_products(run, tables["dimension_stages"], output)
    if data.known_by == "rows" and quick_to_analyse(run):
        if data.has_features:
            tables["illusions"] = semantics.illusions(run, top=_KEPT_ILLUSIONS).drop(
                columns="terms"
            )
        tables |= sections.category_tables(run)
        extra["acquisition.csv"] = csv_product(lambda: semantics.acquisition(run))
        for name in ("illusions", "categories", "levels"):
            if name in tables:
                extra[f"{name}.csv"] = csv_product(tables[name].copy)
    elif data.known_by == "rows":
        note(["Illusions and categories take long at this size. Ask `deeplinear develop`."])
    disturbed = None
    if earlier and earlier.data.known_by == data.known_by == "rows":
        disturbed = semantics.disturbance(earlier, run)
        harmed = {"disturbed_items": disturbed.items, "disturbed_features": disturbed.features}
        tables |= harmed
        extra |= {f"{name}.csv": csv_product(table.copy) for name, table in harmed.items()}
    if not output.as_json:
        results.print_header(run)
        _learn_print(tables)
        if disturbed is not None:
            sections.print_disturbance(disturbed, _SHOWN_ILLUSIONS)
    if structure != SystematicityOptions():
        tables |= report_systematicity(run, structure, as_json=output.as_json)
    if agreement is not None and not output.as_json:
        results.print_agreement(agreement)
        results.print_which_run(run, agreement)
    found = {"modes": tables["typical"], **tables}
    products = results.products(run, agreement, output, "outputs.csv", band, found=found)
    # The first figure is the one that --out FILE.png gets, and bands are on the strengths.
    products = products | leading if bands else leading | products
    files = output.write(f"learn-{data.name}", products | extra)
    if output.as_json:
        keys = results.summary(run, agreement) | planned_chain.band_keys(band)
        print_json({**keys, **tables, "files": files})


def _learn_print(tables: dict[str, Any]) -> None:
    if "dimension_stages" in tables:
        print_stages(tables["dimension_stages"])
    headers = {
        "mode": "Mode",
        "asymptote": "Asymptote",
        "final": "Final",
        "half_time": "Half learned: u",
        "half_epoch": "epoch",
    }
    if "dimension_stages" in tables:
        print_frame("Stages of the modes", tables["stages"], headers, _SHOWN_MODES)
    else:
        print_frame("Stages", tables["stages"], headers, results.MOST_ROWS)
    typical = tables["typical"][:_SHOWN_MODES]
    headers = {"items": "Most typical", "opposite_items": "Opposite", "features": "Prototype"}
    if headers := {key: text for key, text in headers.items() if typical[key].map(len).any()}:
        print_frame("Typical items", typical, {"mode": "Mode", **headers})
    if "illusions" in tables:
        sections.print_illusions(tables["illusions"], _SHOWN_ILLUSIONS)
    if "categories" in tables:
        sections.print_categories(tables["categories"], tables["levels"])


@command(
    CHAINS,
    [f"{THINGS} --keep 3", WEIGHTED],
    usual="generations epochs keep join weight meaning signal taught check",
    writes=["nc"],
)
def iterate(
    source: Data,
    chaining: ChainOptions,
    planning: planned_chain.PlanOptions,
    learner: LearnerOptions,
    training: TrainingOptions,
    channel: ChannelOptions,
    structure: SystematicityOptions,
    words: WordOptions,
    reader: SourceOptions,
    output: OutputOptions,
    tolerance: Tolerance = None,
    bands: planned_chain.Bands = None,
    check: results.Check = False,
) -> None:
    """What survives the generations?"""
    from deeplinear.measures.dimensions import has_dimensions, leaves_the_modes
    from deeplinear.measures.fate_ranges import ranges_or_reason
    from deeplinear.measures.outcome import Outcome
    from deeplinear.measures.stages import modes
    from deeplinear.measures.survival import survival

    if words.given:
        table_flags = {**vars(planning), "bands": bands, "tolerance": tolerance}
        for flag, value in (table_flags | vars(structure)).items():
            if value is not None:
                raise InputError(
                    f"--{flag.replace('_', '-')} is for tables of features. "
                    "Leave it out for a lexicon."
                )
        data = words.read(source, reader)
        recipe = learner.recipe(training, chaining, channel, words=True)
        return iterate_lexicon(data, recipe, output, check)

    data = structure.named(reader.read(source))
    held_out = structure.steps(data, training.seed)
    recipe = learner.recipe(training, chaining, channel, steps=held_out)
    if (plan := planning.plan(data, recipe, tolerance)) is not None:
        recipe = plan.applied_to(recipe, own_learner=False)
    chain = recipe.run_chain(data)
    # With items held out, the chain may have fitted the data again.
    data = chain.data
    note(chain.notes)
    needs_modes = check or bands or tolerance or structure != SystematicityOptions()
    if not data.has_modes and not needs_modes:
        return report_fit(chain, output, "iterate", "language.csv")
    table = survival(chain, tolerance if plan is None else plan.tolerance)
    agreement, band = results.check_if_wanted(chain, check), planned_chain.find_bands(chain, bands)
    keys = {"survival": table, "tolerance": table.attrs["tolerance"]}
    by_dimensions = leaves_the_modes(chain)
    wanted = by_dimensions or (output.as_json and has_dimensions(data))
    outcome = Outcome.of(chain) if wanted else None
    found: dict[str, Any] = {"outcome": outcome} if by_dimensions else {}
    ranges = found["ranges"] = ranges_or_reason(chain, keys["tolerance"])
    if not output.as_json:
        found["modes"] = modes(data, names=2)
        results.print_header(chain)
        if outcome is not None:
            print_outcome(outcome, len(chain))
        if outcome is None or tolerance is not None:
            _print_survival(table, found["modes"], chain, ranges)
        planned_chain.print_verdict(plan, chain)
    keys |= report_systematicity(chain, structure, keys["tolerance"], as_json=output.as_json)
    keys |= report_illusions(chain, output.as_json) | report_population(chain, output.as_json)
    if agreement is not None and not output.as_json:
        results.print_agreement(agreement, keys["tolerance"])
        results.print_which_run(chain, agreement)
    products = results.products(
        chain, agreement, output, "language.csv", band, keys["tolerance"], found | keys
    )
    if outcome is not None and by_dimensions:
        products |= outcome_products(chain, outcome, output)
        # --out FILE gets the first product of its type, and bands are on the strengths.
        if not bands:
            leading = output.figure("dimensions")
            products = {leading: products[leading]} | products
    keys["files"] = output.write(f"iterate-{data.name}", products)
    if output.as_json:
        keys |= planned_chain.verdict_keys(plan, chain) | planned_chain.band_keys(band)
        keys |= _range_keys(ranges)
        print_json(results.summary(chain, agreement) | outcome_keys(outcome) | keys)


def _range_keys(ranges: "FateRanges | str") -> dict[str, Any]:
    if isinstance(ranges, str):
        return {"fate_ranges": None, "no_fate_ranges": ranges}
    return {"fate_ranges": ranges.summary(), "no_fate_ranges": None}


def _print_survival(table: Any, modes: Any, chain: "Chain", ranges: "FateRanges | str") -> None:
    from deeplinear.reporting import mode_tables
    from deeplinear.results.wording import counted

    contrasts = [
        " ↔ ".join(cell_text(end) for end in ends if end)
        for ends in zip(modes["items"], modes["opposite_items"], strict=True)
    ]
    headers = {
        "mode": "Mode",
        "asymptote": "Asymptote",
        "first": "First",
        "last": "Last",
        "fate": "Fate",
    }
    shown = table.assign(
        fate=mode_tables.fate_texts(table),
        life=mode_tables.half_life_texts(table),
        contrast=contrasts,
    )
    if not isinstance(ranges, str):
        headers["range"], shown["range"] = f"In {ranges.how_many}", ranges.table["range"]
    headers["life"] = "Half-life"
    if any(contrasts):
        headers["contrast"] = "Items"
    span = counted(len(chain), "generation")
    title = f"Strengths over {span}, from {mode_tables.source_of(chain)}"
    print_frame(title, shown, headers, results.MOST_ROWS)
    say(f"{mode_tables.fate_terms(table)} {mode_tables.half_life_terms(table)}")
    say(mode_tables.range_terms(ranges))


@command(THEORY, ["out/demo", "out/demo/run.nc --tolerance 0.1 --out page.html"], usual="tolerance")
def report(
    source: Annotated[
        Path,
        typer.Argument(metavar="RUN.nc", help="A run file from learn or iterate, or its folder."),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The page's file or folder; by default beside the run file.")
    ] = None,
    tolerance: Tolerance = None,
    all_epochs: Annotated[
        bool, typer.Option("--all-epochs", help="Train again for the explorer, however long.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
    force: Force = False,
) -> None:
    """Show me the interactive page of a saved run."""
    from deeplinear.chains.run_files import load
    from deeplinear.reporting import page

    source = source / RUN_FILE if source.is_dir() else source
    result = load(source)
    note_read(source)
    if out is None or out.is_dir() or not out.suffix:
        out = (out or source.parent) / (PAGE if source.name == RUN_FILE else f"{source.stem}.html")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's file name must end in .html; got {str(out)!r}.")
    path = write_file(
        out.expanduser(),
        lambda file: page.report(result, file, tolerance=tolerance, all_epochs=all_epochs),
        force=force,
    )
    if as_json:
        print_json({"page": path, "files": [path]})
    else:
        say(f"Wrote {path}")
