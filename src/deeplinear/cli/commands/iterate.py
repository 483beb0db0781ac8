"""`deeplinear iterate`."""

from typing import TYPE_CHECKING, Any

from deeplinear.cli.options import planning as planned_chain
from deeplinear.cli.options.chain import ChainOptions, ChannelOptions, Tolerance
from deeplinear.cli.options.learner import LearnerOptions, TrainingOptions
from deeplinear.cli.options.output import OutputOptions
from deeplinear.cli.options.source import Data, SourceOptions
from deeplinear.cli.printing import results
from deeplinear.cli.printing.console import cell_text, note, print_frame, print_json, say
from deeplinear.cli.printing.dimensions import outcome_keys, outcome_products, print_outcome
from deeplinear.cli.printing.illusions import report_illusions
from deeplinear.cli.printing.systematicity import SystematicityOptions, report_systematicity
from deeplinear.cli.printing.without_modes import report_fit
from deeplinear.cli.printing.word_chain import WordOptions, iterate_lexicon
from deeplinear.cli.printing.words import report_population
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain
    from deeplinear.measures.fate_ranges import FateRanges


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
    from deeplinear.io.wording import counted
    from deeplinear.reporting import mode_tables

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
