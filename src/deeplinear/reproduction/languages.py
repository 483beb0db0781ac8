"""The pattern of Kirby, Cornish and Smith (2008), with networks in place of people."""

import pandas as pd

from deeplinear.channels.building import build_channel
from deeplinear.core.progress import progress
from deeplinear.language import measures
from deeplinear.language.chains import iterate_words
from deeplinear.language.tables import as_experiment
from deeplinear.learners.linear.network import Network
from deeplinear.lexicon.generators import random_language
from deeplinear.plot.languages import language_measures
from deeplinear.reproduction.claims import Claim, Findings, Study

_LANGUAGES, _GENERATIONS = 48, 10
# A change counts if it exceeds this many standard errors over the languages.
_ERRORS = 3


def kirby_chains(languages: int, *, filter: bool) -> pd.DataFrame:
    """Structure and words by generation: random languages of 27 meanings, taught 12, u = 60."""
    network = Network(depth=2, hidden=16, init_scale=1e-3)
    channel = build_channel(decode=True, filter=filter, taught=12)
    rows = []
    with progress("Chains", languages) as advance:
        for seed in range(languages):
            chain = iterate_words(
                random_language(seed=seed), network, generations=_GENERATIONS, epochs=600,
                rate=0.1, records=1, channel=channel, seed=seed,
            )  # fmt: skip
            for labels, lexicon, _ in as_experiment(chain):
                found = float(measures.structure(lexicon)), measures.distinct(lexicon)
                rows.append((seed, labels["generation"], *found))
            advance(1)
    table = pd.DataFrame(rows, columns=["chain", "generation", "structure", "distinct"])
    table.attrs = {"chain_columns": ["chain"], "generation_column": "generation"}
    return table


def kirby() -> Findings:
    """Structure rises with and without the filter; only with it does the vocabulary last."""
    tables = {}
    with progress("Conditions", 2) as advance:
        for name, filtered in (("Without the filter", False), ("With the filter", True)):
            tables[name] = kirby_chains(_LANGUAGES, filter=filtered)
            advance(1)
    plain, kept = tables.values()
    more = float((_ends(kept, "distinct")[1] - _ends(plain, "distinct")[1]).mean())
    claims = [
        *(_change(f"{name}, structure", one, "structure", "rises") for name, one in tables.items()),
        _change("Without the filter, the vocabulary", plain, "distinct", "shrinks"),
        Claim("Further words that remain with the filter", "at least 4", more, more >= 4),
    ]
    return Findings(claims, lambda: language_measures(tables, ["structure", "distinct"]))


def _ends(table: pd.DataFrame, measure: str) -> tuple[pd.Series, pd.Series]:
    values = table.pivot(index="chain", columns="generation", values=measure)
    return values[0], values[_GENERATIONS]


def _change(subject: str, table: pd.DataFrame, measure: str, verb: str) -> Claim:
    first, last = _ends(table, measure)
    changes = last - first if verb == "rises" else first - last
    return Claim(
        f"{subject} {verb} (first and last mean of {_LANGUAGES} languages)",
        f"by over {_ERRORS} standard errors",
        [float(first.mean()), float(last.mean())],
        bool(changes.mean() > _ERRORS * changes.sem()),
    )


STUDIES: dict[str, Study] = {"languages-kirby": kirby}
