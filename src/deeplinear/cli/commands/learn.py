"""`deeplinear learn`."""

from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from deeplinear.cli.options import planning as planned_chain
from deeplinear.cli.options.learner import LearnerOptions, TrainingOptions
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.source import Data, SourceOptions
from deeplinear.cli.printing import results
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import note, print_frame, print_json
from deeplinear.cli.printing.dimensions import print_stages, stage_products
from deeplinear.cli.printing.systematicity import SystematicityOptions, report_systematicity
from deeplinear.cli.printing.without_modes import report_fit
from deeplinear.cli.printing.word_chain import WordOptions

if TYPE_CHECKING:
    from deeplinear.core.run import Run

_SHOWN_MODES, _SHOWN_ILLUSIONS, _KEPT_ILLUSIONS = 6, 8, 100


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
    """How does one learner develop? Stages, typical items, illusions and categories."""
    from deeplinear import semantics
    from deeplinear.learners.linear.network import Network
    from deeplinear.measures.costs import quick_to_analyse, quick_to_follow_dimensions
    from deeplinear.measures.dimensions import dimension_stages, leaves_the_modes
    from deeplinear.measures.stages import modes, stages
    from deeplinear.transmission.continuation import continued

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
        _print(tables)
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


def _print(tables: dict[str, Any]) -> None:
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
