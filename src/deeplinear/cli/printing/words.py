"""Printing words and their measures."""

import shutil
import sys
from typing import TYPE_CHECKING, Any

from deeplinear.cli.printing import results
from deeplinear.cli.printing.console import print_table
from deeplinear.cli.terminal import say, with_flags

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain
    from deeplinear.language.catalogue import WordMeasure
    from deeplinear.lexicon.experiments import Experiment

_MOST_MEANINGS, _MOST_GENERATIONS, _PIPE_WIDTH = 100, 21, 160


def fixed(value: float, decimals: int = 3) -> str:
    """A number with so many decimals, padded where a minus sign may stand; a dash for NaN."""
    return "–".rjust(decimals + 3) if value != value else f"{value:z{decimals + 3}.{decimals}f}"


def p_text(value: float) -> str:
    """A p-value, which is never shown as 0."""
    return "<0.001" if value < 0.0005 else fixed(value)


def measure_cell(measure: "WordMeasure", value: float) -> float | str:
    """A measure's value as a table shows it."""
    if measure.name == "distinct":
        return round(value, measure.decimals)
    return p_text(value) if measure.name == "mantel_p" else fixed(value, measure.decimals)


def print_measures(title: str, table: Any) -> None:
    """A table from `language.measure`, or its means, and why any cell is empty."""
    from deeplinear.language.catalogue import word_measures

    labels = list(table.columns[: table.columns.get_loc("answered")])
    known = {one.name: one for one in word_measures()}
    numbers = table.loc[:, "answered":]
    shown = [known[name] for name in numbers if name in known and table[name].notna().any()]
    headers = list(labels)
    cells: list[list[Any]] = [list(map(str, table[label])) for label in labels]
    if table["missing"].any():
        headers.append("Missing")
        cells.append([round(count, 1) for count in table["missing"].tolist()])
    for one in shown:
        headers.append(one.header)
        cells.append([measure_cell(one, value) for value in table[one.name].tolist()])
    print_table(title, headers, zip(*cells, strict=True))
    print_undefined(table)


def print_undefined(table: Any) -> None:
    """Which measures in a table from `language.measure` do not exist, and why."""
    from deeplinear.language.tables import undefined_counts

    for why, count in undefined_counts(table).items():
        say(with_flags(f"Undefined in {count:,} of {len(table):,}: {why}."))


def print_words(experiment: "Experiment") -> None:
    """The first chain's words: a row for each meaning, and as many generations as fit across."""
    from rich.cells import cell_len

    lexicons = dict(next(iter(experiment.chains.values())))
    numbers = list(lexicons)
    step = -(-(len(numbers) - 1) // (_MOST_GENERATIONS - 1))
    shown = list(dict.fromkeys([*numbers[::step], numbers[-1]]))
    partial = any(one.taught is not None and not one.taught.all() for one in lexicons.values())
    columns = {}
    for number in shown:
        words, taught = lexicons[number].words, lexicons[number].taught
        marks = taught if partial and taught is not None else [False] * len(words)
        columns[str(number)] = [
            ("–" if word is None else word or "∅") + "*" * bool(mark)
            for word, mark in zip(words, marks, strict=True)
        ][:_MOST_MEANINGS]
    meanings = experiment.starts[0].meanings
    left = {name: list(values[:_MOST_MEANINGS]) for name, values in meanings.attributes.items()}

    def width(part: dict[str, list[str]]) -> int:
        return sum(2 + max(map(cell_len, [name, *cells])) for name, cells in part.items())

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    blocks: list[dict[str, list[str]]] = [{}]
    for name, cells in columns.items():
        if blocks[-1] and width(left) + width(blocks[-1] | {name: cells}) > room:
            blocks.append({})
        blocks[-1][name] = cells
    whose = ", first learner" if len(experiment.chains) > 1 else ""
    for block in blocks:
        rows = zip(*left.values(), *block.values(), strict=True)
        print_table(f"Words by generation{whose}", [*left, *block], rows)
    say("Generation 0 is the starting lexicon." + " * marks a meaning that was taught." * partial)
    if len(meanings) > _MOST_MEANINGS or len(shown) < len(numbers):
        say("Only part is shown; words.csv and --json have every word.")


def report_population(chain: "Chain", as_json: bool) -> dict[str, Any]:
    """Print how far a population agrees, unless `as_json`; return that as JSON keys."""
    from deeplinear.channels.production import population_agreement

    if len(chain.populations[0]) < 2:
        return {}
    agreement = population_agreement(chain)
    if not as_json:
        say(
            f"\nThe {len(chain.populations[0]):,} learners' agreement (1 is complete) is "
            f"{agreement[0]:.4f} in the first generation and {agreement[-1]:.4f} in the last; "
            f"its least is {agreement.min():.4f}. The tables follow the first learner."
        )
    return {"agreement": agreement}


def print_settings(result: Any) -> None:
    """The `settings` of a replay or a map of bottlenecks."""
    say(results.settings_line(result))
