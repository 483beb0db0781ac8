"""The patterns of two experiments on iterated learning, with models in place of people.

They are Kirby, Cornish and Smith (2008), and Kirby, Tamariz, Cornish and Smith (2015).
"""

from collections.abc import Callable, Mapping

import pandas as pd
from matplotlib.axes import Axes

from deeplinear import Chain, Group, Network, Speaker
from deeplinear.channels.pipeline import build_channel
from deeplinear.language.chains import iterate_words
from deeplinear.language.tables import measure
from deeplinear.lexicon.lexicons import random_language
from deeplinear.plot.languages import language_measures
from deeplinear.progress import tracked
from deeplinear.reproduction.studies import Claims, Drawing

_LANGUAGES, _GENERATIONS = 48, 10
# A change counts if it exceeds this many standard errors over the languages.
_ERRORS = 3
_TALKING_LANGUAGES, _TALKING_GENERATIONS = 16, 6
# The bounds in the map of bottlenecks: on structure, and on the words for 12 meanings.
_COMPOSITIONAL, _DEGENERATE = 0.3, 3
_AXIS_LABELS = {
    "structure": "Correlation of distances (r)",
    "distinct": "Number of words",
    "success": "Share understood",
}


def kirby_chains(languages: int, *, filter: bool) -> pd.DataFrame:
    """Structure and words by generation: random languages of 27 meanings, taught 12, u = 60."""
    network = Network(depth=2, hidden=16, init_scale=1e-3)
    channel = build_channel(decode=True, filter=filter, taught=12)

    def chain(seed: int) -> Chain:
        return iterate_words(
            random_language(seed=seed), network, generations=_GENERATIONS, epochs=600, rate=0.1,
            records=1, channel=channel, seed=seed,
        )  # fmt: skip

    return _measured(chain, languages)


def talking_chains(languages: int, group: Group | None) -> pd.DataFrame:
    """Likewise, and success, for the default speaker on 3 × 4 meanings, all of them taught."""

    def chain(seed: int) -> Chain:
        return iterate_words(
            random_language((3, 4), seed=seed), Speaker(), generations=_TALKING_GENERATIONS,
            population=group, seed=seed,
        )  # fmt: skip

    return _measured(chain, languages)


def _measured(chain: Callable[[int], Chain], languages: int) -> pd.DataFrame:
    """The measures of each seed's chain by generation; of a pair, their mean."""
    tables = {}
    for seed in tracked("Chains", range(languages)):
        table = measure(chain(seed), measures=list(_AXIS_LABELS))
        columns = ["generation", *_AXIS_LABELS]
        tables[seed] = table.reindex(columns=columns).groupby("generation").mean()
    table = pd.concat(tables, names=["chain"]).reset_index()
    table.attrs = {"chain_columns": ["chain"], "generation_column": "generation"}
    return table


def kirby(claim: Claims) -> Drawing:
    """Structure rises with and without the filter; only with it does the vocabulary last."""
    filters = {"Without the filter": False, "With the filter": True}
    tables = {name: kirby_chains(_LANGUAGES, filter=filters[name]) for name in filters}
    plain, kept = tables.values()
    more = float((_ends(kept, "distinct")[1] - _ends(plain, "distinct")[1]).mean())
    for name, table in tables.items():
        _change(claim, f"{name}, structure", table, "structure", "rises")
    _change(claim, "Without the filter, the vocabulary", plain, "distinct", "shrinks")
    claim.that("Further words that remain with the filter", "at least 4", more, more >= 4)
    return lambda: _figure(tables, ["structure", "distinct"])


def communication(claim: Claims) -> Drawing:
    """Learning alone loses words, talking alone keeps a holistic language, and both add structure.

    The paper's languages become degenerate under the first, and compositional under both. The
    speaker's move that way and stop short, so those two rows are known misses.
    """
    groups = {
        "New learners alone": None,
        "A closed pair": Group(choices=6, closed=True),
        "New pairs that talk": Group(choices=6),
    }
    tables = {name: talking_chains(_TALKING_LANGUAGES, group) for name, group in groups.items()}
    alone, closed, both = tables.values()
    _change(claim, "With new learners alone, the vocabulary", alone, "distinct", "shrinks")
    left, *words = (float(_ends(table, "distinct")[1].mean()) for table in tables.values())
    name = "With new learners alone, languages become degenerate: words left of 12"
    claim.that(name, f"below {_DEGENERATE}", left, left < _DEGENERATE, known_miss=True)
    claim.between("Words left of 12, in a closed pair and in new pairs", 11, 12, words)
    _change(claim, "In a closed pair, success", closed, "success", "rises")
    holistic, structured = (_ends(table, "structure")[1] for table in (closed, both))
    claim.between("A closed pair stays holistic: structure", -0.1, _COMPOSITIONAL, holistic.mean())
    _change(claim, "With new pairs that talk, structure", both, "structure", "rises")
    name = "New pairs end with more structure than a closed pair"
    _differ(claim, name, structured, holistic, structured - holistic)
    name = "With new pairs that talk, languages become compositional: structure"
    mean = float(structured.mean())
    claim.that(name, f"at least {_COMPOSITIONAL}", mean, mean >= _COMPOSITIONAL, known_miss=True)
    return lambda: _figure(tables, list(_AXIS_LABELS))


def _figure(tables: Mapping[str, pd.DataFrame], measures: list[str]) -> list[Axes]:
    drawn = language_measures(tables, measures)
    for panel, name in zip(drawn, measures, strict=True):
        panel.set_ylabel(_AXIS_LABELS[name])
    return drawn


def _ends(table: pd.DataFrame, name: str) -> tuple[pd.Series, pd.Series]:
    """Each chain's values in the first and the last generation that have any."""
    values = table.pivot(index="chain", columns="generation", values=name).dropna(axis=1, how="all")
    return values.iloc[:, 0], values.iloc[:, -1]


def _change(claim: Claims, subject: str, table: pd.DataFrame, measure: str, verb: str) -> None:
    first, last = _ends(table, measure)
    name = f"{subject} {verb} (first and last mean of {len(first)} languages)"
    _differ(claim, name, first, last, last - first if verb == "rises" else first - last)


def _differ(claim: Claims, name: str, one: pd.Series, other: pd.Series, gains: pd.Series) -> None:
    holds, means = gains.mean() > _ERRORS * gains.sem(), [float(one.mean()), float(other.mean())]
    claim.that(name, f"by over {_ERRORS} standard errors", means, holds)
