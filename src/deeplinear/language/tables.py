"""Measures and words by chain and generation."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.channels.steps import population_agreement
from deeplinear.core.run import Chain, Run
from deeplinear.errors import InputError, NotApplicableError, invalid
from deeplinear.language.catalogue import BUILT_IN, NO_PARENT, Case, Choice, row_of, word_measures
from deeplinear.language.measures import USUAL_PERMUTATIONS, Undefined
from deeplinear.language.pairs import MANY_MEANINGS, checked_permutations
from deeplinear.lexicon.experiments import Experiment, Label, natural_order
from deeplinear.lexicon.lexicons import Lexicon, decode
from deeplinear.lexicon.meanings import numbered
from deeplinear.parallel import run_many
from deeplinear.results.parts import Column, Detail, Figure, Table
from deeplinear.results.result import Result
from deeplinear.results.wording import counted, joined, rough

_Cases = Iterator[tuple[dict[str, Label], Case]]


def as_experiment(result: Chain | Run) -> Experiment:
    """A model's words, numbered as experiments are.

    Generation 0 is the starting lexicon, and generation g is what `chain[g - 1]` says. In a
    population each `learner`, counted from 0, is listed as a chain of its own.

    Args:
        result: A chain or run on a lexicon.

    Returns:
        The experiment, which can be measured and compared as one of people can.
    """
    populations = Chain.of(result).populations
    start = decode(result.data.origin)
    several = len(populations[0]) > 1
    chains: dict[tuple[Label, ...], dict[Label, Lexicon]] = {
        (member,) if several else (): dict(enumerate([start, *map(decode, runs)]))
        for member, runs in enumerate(zip(*populations, strict=True))
    }
    return Experiment(chains, ("learner",) if several else (), "generation", start.name)


def word_table(source: Chain | Run | Experiment) -> pd.DataFrame:
    """The words of every meaning in every generation.

    Args:
        source: An experiment, or a chain or run on a lexicon.

    Returns:
        Meanings × generations. The index has the chain or learner, if any, and the attributes.
    """
    experiment = source if isinstance(source, Experiment) else as_experiment(source)
    rows: dict[tuple[Label, ...], dict[Label, str | None]] = {}
    for chain, lexicons in experiment.chains.items():
        for generation, lexicon in lexicons.items():
            for meaning, word in zip(lexicon.meanings.rows, lexicon.words, strict=True):
                rows.setdefault((*chain, *meaning), {})[generation] = word
    names = [*experiment.chain_columns, *experiment.starts[0].meanings.attributes]
    columns = pd.Index(experiment.generations, name=experiment.generation_column)
    index = pd.MultiIndex.from_tuples(list(rows), names=names)
    cells = [[words.get(generation) for generation in columns] for words in rows.values()]
    return pd.DataFrame(cells, index, columns, dtype=object)


def measure(
    source: Lexicon | Experiment | Chain | Run,
    permutations: int | None = None,
    seed: int = 0,
    *,
    measures: Choice = None,
) -> pd.DataFrame:
    """All the measures, with a row for each lexicon.

    Args:
        source: A lexicon, an experiment, or a model's run or chain (see `as_experiment`).
        permutations: For each Mantel test; 0 leaves the test out. By default z is exact (see
            `mantel`).
        seed: The seed of the permutations.
        measures: Which to compute, by name; by default the usual ones and your own.

    Returns:
        The chain's and generation's labels; the counts `answered`, `missing` and `distinct`;
        `structure`, `mantel_z`, `mantel_p`, `topsim`, `posdis`, `bosdis`, `transmission_error`,
        `communicative_cost` and `rcr`; for a population, `agreement`; for a `Group`, `success`;
        and `undefined`, which says why any of them is NaN. `attrs` names the `chain_columns`, the
        `by_columns` among them and the `generation_column`.

    Examples:
        >>> import deeplinear as dl
        >>> table = dl.language.measure(dl.lexicon.random_language(), measures="distinct,rcr")
        >>> list(table)
        ['answered', 'missing', 'distinct', 'rcr', 'undefined']
    """
    if isinstance(source, Lexicon):
        experiment = Experiment({(): {0: source}}, (), None, source.name)
    elif isinstance(source, Chain | Run):
        experiment = as_experiment(source)
    elif isinstance(source, Experiment):
        experiment = source
    else:
        raise invalid("source", "a Lexicon, Experiment, Chain or Run", type(source).__name__)
    permutations, chosen = checked_permutations(permutations), word_measures(measures)
    cases = _cases(experiment, permutations, seed)
    if isinstance(source, Chain) and len(source.populations[0]) > 1:
        cases = _as_members(cases, source, experiment)
    labels, listed = zip(*cases, strict=True)
    size = max(map(len, experiment.starts))
    advice = f"There are {len(experiment):,} lexicons. Choose fewer `measures`."
    if permutations:
        advice = f"Each Mantel test takes {permutations:,} permutations. Use fewer `permutations`."
    elif size > MANY_MEANINGS:
        advice = (
            f"Structure, its test and topsim compare all pairs of {size:,} meanings. Choose "
            "`measures` without those. Or take fewer meanings with `where`."
        )
    # Large lexicons go side by side, unless a measure is a user's own.
    together = size > MANY_MEANINGS and all(one in BUILT_IN.values() for one in chosen)
    measured = partial(row_of, chosen=chosen)
    rows = run_many("Measuring", measured, listed, advice=advice, together=together)
    if taken := set(labels[0]).intersection(set().union(*rows)):
        raise InputError(f"A measure is called {taken.pop()!r}. Rename that column.")
    table = pd.DataFrame(own | row for own, row in zip(labels, rows, strict=True))
    table["undefined"] = table.pop("undefined")
    table.attrs = {
        "chain_columns": list(experiment.chain_columns),
        "by_columns": list(experiment.by_columns),
        "generation_column": experiment.generation_column,
    }
    return table


def means(table: pd.DataFrame) -> pd.DataFrame:
    """A table from `measure`, averaged over the chains in which each measure is defined.

    Args:
        table: The result of `measure`.

    Returns:
        A row for each generation. Conditions and speakers (the reader's `by`) are not pooled, so
        each has rows of its own. There are no p-values, whose mean would test nothing.
    """
    column = table.attrs.get("generation_column")
    if column is None:
        raise NotApplicableError("Means are by generation. Name its column with `generation`.")
    left_out = ["undefined", *(one.name for one in word_measures() if not one.averaged)]
    numbers = table.loc[:, "answered":].drop(columns=left_out, errors="ignore")
    apart = table.attrs.get("by_columns", [])
    averaged = numbers.groupby([table[name] for name in (*apart, column)], sort=False).mean()
    averaged = averaged.reset_index()
    groups = numbered(map(tuple, averaged[apart].to_numpy().tolist()))
    keys = list(zip(groups, map(natural_order, averaged[column]), strict=True))
    return averaged.iloc[sorted(range(len(keys)), key=keys.__getitem__)].reset_index(drop=True)


def _cases(experiment: Experiment, permutations: int | None, seed: int) -> _Cases:
    for labels, lexicon, parent in experiment:
        if parent is not None:
            yield labels, Case(lexicon, [parent], permutations, seed)
            continue
        chain = tuple(labels[name] for name in experiment.chain_columns)
        now = natural_order(labels.get(experiment.generation_column or "", 0))
        passed = experiment.passed_on[experiment.lineage(chain)]
        before = [label for label in passed if natural_order(label) < now]
        earlier = passed[max(before, key=natural_order)] if before else None
        yield labels, Case(lexicon, [], permutations, seed, earlier=earlier)


def _as_members(cases: _Cases, chain: Chain, experiment: Experiment) -> _Cases:
    """A population's cases. A whole generation are parents; in a group that talks, its first."""
    agreements, talks = [np.nan, *population_agreement(chain)], "success" in chain[0].description
    teachers = list(experiment.chains.values())[: 1 if talks else None]
    for labels, case in cases:
        generation, success = int(labels["generation"]), None
        parents = [own[generation - 1] for own in teachers] if generation else []
        if talks:
            said = chain.populations[generation - 1][int(labels["learner"])].description
            success = said["success"] if generation else Undefined("nobody has talked yet")
        agreement = agreements[generation]
        yield labels, replace(case, parents=parents, agreement=agreement, success=success)


def measure_columns(table: pd.DataFrame, *, brief: bool = False) -> dict[str, Column]:
    """How a table from `measure` or `means` is shown; if `brief`, only its main measures."""
    labels = table.columns[: table.columns.get_loc("answered")]
    columns = {key: Column(str(key), "A label of the lexicon.", str) for key in labels}
    if table["missing"].any():
        columns["missing"] = Column("Missing", "How many meanings have no word.", rough)
    present = [one for one in word_measures("all") if one.name in table]
    main = [one for one in present if one.headline]
    for one in main if brief and main and len(present) > 6 else present:
        columns[one.name] = Column(one.header, one.about or f"{one.label}.", one.text)
    return columns


def undefined_notes(table: pd.DataFrame) -> list[str]:
    """Which measures some rows of a table from `measure` lack, and why.

    That a first generation has no parent goes without saying.
    """
    parts = (part for text in table.get("undefined", ()) for part in text.split("; "))
    counts = Counter(part for part in parts if part and not part.endswith(NO_PARENT))
    notes = []
    for part, count in counts.items():
        listed, _, why = part.partition(": ")
        main = any(one.headline for one in word_measures(listed))
        names = joined(listed.split(", "))
        note = f"{count:,} of the {len(table):,} lexicons have no {names}: {why}."
        notes.append(note if main else Detail(note))
    return notes


def describe(
    experiment: Experiment,
    permutations: int | None = None,
    seed: int = 0,
    *,
    measures: Choice = None,
) -> Result:
    """`measure` and `means` as a `Result`: how structured an experiment's lexicons are.

    Args:
        experiment: From `read_experiment` or `as_experiment`.
        permutations: As in `measure`.
        seed: As in `measure`.
        measures: As in `measure`.

    Returns:
        The answer, with the tables `measures` and, over several chains, `means`.
    """
    table = measure(experiment, permutations, seed, measures=measures)
    averaged = means(table) if len(experiment.generations) > 1 else table
    apart = len(averaged) < len(table)
    said = [f"{experiment.name} has {counted(len(table), 'lexicon')}."]
    chosen = [one for one in word_measures(measures) if one.averaged and one.name in table]
    for one in ([one for one in chosen if one.headline] or chosen)[:3]:
        if (values := averaged[one.name].dropna()).empty:
            continue
        course = len(experiment.generations) > 1 and not experiment.by_columns
        low, high = map(one.text, values.iloc[[0, -1]] if course else values.agg(["min", "max"]))
        span = (
            f"from {low} at first to {high} in the end" if course else f"between {low} and {high}"
        )
        said.append(f"{one.label}: {span if len(values) > 1 else low}.")
    said += ["These are means over the chains, generation by generation."] * apart
    tables = {"measures": Table("Each lexicon", table, measure_columns(table), leads=not apart)}
    if apart:
        tables["means"] = Table("Means", averaged, measure_columns(averaged), leads=True)
    caption = "Thin lines are chains, and thick ones their means. The numbers are in measures.csv."
    notes = undefined_notes(table)
    if "mantel_z" in table or "mantel_p" in table:
        count = permutations or USUAL_PERMUTATIONS
        exact = "z is exact, and p takes" if permutations is None else "z and p take"
        notes.append(Detail(f"In the Mantel test of structure, {exact} {count:,} permutations."))
    return Result(
        f"{experiment.name}: the lexicons' measures",
        [" ".join(said)],
        name=experiment.name,
        tables=tables,
        figures={"measures": Figure("Measures", caption, lambda: plot.language_measures(table))},
        notes=[*experiment.notes, *notes],
        json_table="measures",
    )
