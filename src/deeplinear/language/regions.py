"""Both bottlenecks at once: what a language becomes, over training time × meanings taught."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deeplinear import plot
from deeplinear.chains.recipe import Recipe
from deeplinear.channels.pipeline import checked_channel
from deeplinear.core.dataset import Dataset
from deeplinear.core.labels import as_list
from deeplinear.errors import InputError, invalid, positive_number, whole_number
from deeplinear.language.chains import as_dataset, iterate_words, word_rate, word_time
from deeplinear.language.measures import distinct, structure
from deeplinear.learners.cautions import UNTRAINED_WORDS, is_untrained
from deeplinear.learners.defaults import round_down
from deeplinear.learners.protocol import Learner
from deeplinear.lexicon.lexicons import Lexicon, coding_of, decode, random_language
from deeplinear.machine import require_memory
from deeplinear.options.parts import DeclaredRidge, DeclaredSpeaker
from deeplinear.progress import tracked
from deeplinear.results.parts import Column, Figure, Idle, Table
from deeplinear.results.result import LazyResult, Result
from deeplinear.results.wording import counted, decimals, joined, rough

DEFAULT_CHAINS = 6
# About the room that one chain's language and its rows of results take.
_NUMBERS_A_CHAIN = 5000
# The default times, as multiples of `word_time`.
_MULTIPLES = np.geomspace(0.4, 3.5, 7)
# A language stays holistic only if nearly all of it is taught.
_SHARES_TAUGHT = np.array([0.15, 0.3, 0.5, 0.75, 0.95, 1.0])
_COLUMNS = {
    "time": Column("Time", "Each learner's training time, rate × epochs."),
    "taught": Column("Taught", "How many meanings each learner is taught."),
    "chain": Column("Chain", "Counted from 0."),
    "structure": Column("Structure", "How words' distances follow meanings'.", decimals(2)),
    "distinct": Column("Words", "How many distinct words there are.", decimals(1)),
    "region": Column("Region", "Collapsed, untrained, holistic or compositional."),
}


@dataclass(frozen=True, eq=False, repr=False)
class BottleneckMap(LazyResult):
    """The last languages of chains over a grid of both bottlenecks.

    Attributes:
        chains: A row for each `time`, `taught` and `chain`, with the last language's `structure`,
            `distinct` words and `expressivity` (distinct words ÷ meanings), and whether the first
            learner was `untrained`: its words come from its starting weights.
        settings: The learner, the channel and the seed.
        idle: Notes on the options that had no effect anywhere in the grid.
    """

    chains: pd.DataFrame
    settings: Mapping[str, Any]
    idle: tuple[str, ...] = ()
    name: str = "random"

    def __repr__(self) -> str:
        times, counts = (self.chains[column].nunique() for column in ("time", "taught"))
        return f"BottleneckMap({times} times × {counts} numbers taught)"

    def present(self) -> Result:
        table = self.table()
        counts, best = table["region"].value_counts(), table.fillna({"structure": -1})
        best = best[best["region"] == "compositional"].nlargest(1, "structure")
        ends = (f"{count:,} end{'s' * (count == 1)} {region}" for region, count in counts.items())
        said = f"Of {counted(len(table), 'pair')} of a training time and a number of meanings "
        said += f"taught, {joined(ends)}."
        for row in best.itertuples():
            said += (
                f" The most structure, {row.structure:.2f} with {row.distinct:.0f} distinct words, "
                f"comes from a time of {rough(row.time)} with {row.taught:,} taught."
            )
        title = "The last languages, as means over chains"
        caption = "The last languages' structure, their distinct words, and the regions."
        return Result(
            "Both bottlenecks",
            [said],
            tables={
                "regions": Table(title, table, _COLUMNS, leads=True),
                "chains": Table("Each chain", self.chains, _COLUMNS, in_json=False),
            },
            figures={"bottlenecks": Figure("Regions", caption, lambda: plot.bottleneck_map(self))},
            values={"settings": self.settings},
        )

    def table(self, collapsed_below: float = 0.25, structured_from: float = 0.3) -> pd.DataFrame:
        """The means over chains for each `time` and `taught`, and the `region`.

        The region is the first of these that holds. The bounds are conventions.

        - "collapsed": expressivity is below `collapsed_below`, or no chain has a structure.
        - "untrained": so are half of the chains or more. Nothing was learned or passed on.
        - "holistic": structure is below `structured_from`.
        - "compositional".
        """
        cells = self.chains.drop(columns="chain").groupby(["time", "epochs", "taught"]).mean()
        regions = {
            "collapsed": (cells["expressivity"] < collapsed_below) | cells["structure"].isna(),
            "untrained": cells["untrained"] >= 0.5,
            "holistic": cells["structure"] < structured_from,
        }
        region = np.select(list(regions.values()), list(regions), "compositional")
        return cells.assign(region=region).reset_index()

    @property
    def notes(self) -> tuple[str, ...]:
        """The options that had no effect, and a caution if some of the grid is untrained."""
        times = self.table().query("region == 'untrained'")["time"]
        caution = f"Some cells, at times up to {times.max():g}, are untrained. {UNTRAINED_WORDS}"
        return self.idle if times.empty else (*self.idle, f"{caution} Use longer `times`.")


def bottlenecks(
    lexicons: Lexicon | Dataset | Sequence[Lexicon | Dataset] | None = None,
    learner: Learner | None = None,
    *,
    times: float | Iterable[float] | None = None,
    taught: int | Iterable[int] | None = None,
    chains: int | None = None,
    generations: int | None = None,
    rate: float | None = None,
    seed: int = 0,
    channel: Mapping[str, Any] | None = None,
    **options: Any,
) -> BottleneckMap:
    """Run chains for every pair of a training time and a number of meanings taught.

    Args:
        lexicons: The starting lexicons, which the chains take in turn. By default, random
            languages of 27 meanings.
        learner: A `Network` (the default), or any other `Learner`.
        times: Training times u = rate × epochs. By default seven, from about half the default
            of `iterate_words` to four times it.
        taught: Numbers of meanings taught. By default six, up to all of them.
        chains: How many for each pair: by default six, or one for each lexicon if that is more.
        generations: 10 by default.
        rate: As in `iterate_words`.
        seed: Chain c has the seed `seed` + c throughout the grid.
        channel: Further keywords of `channels.build_channel`, such as {"filter": True}.
        **options: Further arguments of `deeplinear.iterate`.

    Returns:
        Each chain's last language. Its `table()` has the means and the region of each pair.

    Examples:
        >>> import deeplinear as dl
        >>> grid = dl.language.bottlenecks(times=[0.1, 8, 80], taught=14, chains=2)
        >>> grid.table()["region"].tolist()
        ['untrained', 'collapsed', 'compositional']
    """
    seed = whole_number("seed", seed, minimum=0)
    count = DEFAULT_CHAINS if chains is None else whole_number("chains", chains)
    _require_room(count)
    if lexicons is None:
        lexicons = random_starts(count, seed)
    starts = list(map(as_dataset, lexicons if isinstance(lexicons, Sequence) else [lexicons]))
    if not starts:
        raise invalid("lexicons", "at least one lexicon", lexicons)
    count = max(count, len(starts)) if chains is None else count
    if any(len(np.unique(coding_of(data).meanings.distances)) < 3 for data in starts):
        raise InputError(
            "All meanings are equally far apart, so no language of them has structure. "
            "Give `meaning` at least two attributes."
        )
    # A recipe checks the learner, and wraps an estimator.
    learner = (Recipe() if learner is None else Recipe(learner)).learner
    if isinstance(learner, DeclaredSpeaker | DeclaredRidge):
        raise InputError(
            f"The grid varies the epochs of training, and a {learner.public_name} has none. "
            "Use a network, or vary the lessons in a sweep."
        )
    rate = min(word_rate(data, learner) for data in starts) if rate is None else rate
    rate = positive_number("rate", rate)
    if times is None:
        usual = np.median([word_time(data, learner) for data in starts])
        times = [round_down(multiple * usual, 2) for multiple in _MULTIPLES]
    most = max(int(np.count_nonzero(data.weights)) for data in starts)
    if taught is None:
        taught = np.ceil(_SHARES_TAUGHT * most).astype(int).tolist()
    durations = {max(1, round(positive_number("times", one) / rate)) for one in as_list(times)}
    sizes = {min(whole_number("taught", one), most) for one in as_list(taught)}
    if not (durations and sizes):
        raise invalid("taught" if durations else "times", "at least one number", [])
    grid = [(e, m, c) for e in sorted(durations) for m in sorted(sizes) for c in range(count)]

    keywords = {"decode": True, **(channel or {})}
    channels = {size: checked_channel({**keywords, "taught": size}) for size in sizes}
    rows, notes = [], []
    advice = (
        f"It runs {len(grid):,} chains of networks, which train for up to {max(durations):,} "
        "epochs. Use fewer `chains`, `generations`, `times` or `taught`."
    )
    for epochs, size, number in tracked("The grid", grid, advice):
        steps, channel_notes = channels[size]
        chain = iterate_words(
            starts[number % len(starts)], learner, generations=generations, epochs=epochs,
            rate=rate, records=1, seed=seed + number, channel=steps, **options,
        )  # fmt: skip
        last = decode(chain[-1])
        found = float(structure(last)), distinct(last), distinct(last) / len(last)
        rows.append((chain.settings["time"], epochs, size, number, *found, is_untrained(chain[0])))
        notes.append([*channel_notes, *chain.notes])
    columns = ["time", "epochs", "taught", "chain", "structure", "distinct", "expressivity"]
    table = pd.DataFrame(rows, columns=[*columns, "untrained"])
    settings = {k: v for k, v in chain.settings.items() if k not in ("epochs", "time")}
    settings["channel"] = [step for step in settings["channel"] if not step.startswith("Sample")]
    idle = [one for one in notes[0] if isinstance(one, Idle) and all(one in each for each in notes)]
    return BottleneckMap(table, settings | {"seed": seed}, tuple(idle))


def random_starts(count: int, seed: int) -> list[Lexicon]:
    """A random starting language for each of `count` chains."""
    _require_room(count)
    return [random_language(seed=seed + chain) for chain in range(count)]


def _require_room(chains: int) -> None:
    require_memory(_NUMBERS_A_CHAIN * chains, f"A grid of {chains:,} chains", "Use fewer `chains`.")
