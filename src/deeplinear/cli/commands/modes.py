"""`deeplinear modes`."""

from typing import Annotated, Any

import typer

from deeplinear.cli.options.bootstrap import BootstrapOptions
from deeplinear.cli.options.learner import Depth, Pi0, Seed
from deeplinear.cli.options.output import OutputOptions, csv_product
from deeplinear.cli.options.source import Data, SourceOptions, describe
from deeplinear.cli.printing import semantics as sections
from deeplinear.cli.printing.console import cell_text, note, print_frame, print_json, say
from deeplinear.cli.printing.results import MOST_ROWS
from deeplinear.cli.printing.word_chain import WordOptions
from deeplinear.errors import whole_number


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
    """What is in my data, and when is each part learned?"""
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
        _print(table, show)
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


def _print(table: Any, most: int) -> None:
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
