"""An experiment: lexicons by chain and generation."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from deeplinear.errors import InputError, unknown_name
from deeplinear.lexicon.lexicons import Lexicon

if TYPE_CHECKING:
    import pandas as pd

Label = int | float | str

#: What the generation before all the numbered ones may be called.
START_NAMES = ("initial", "init", "start", "input", "original", "seed")
# The last number in a label such as "G2" or "3rd", unless it is a decimal fraction.
_NUMBER = re.compile(r"(?<!\d)(?<!\d[.,])(\d{1,15})(?:\.0*)?\D*$")


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """Lexicons by chain and generation. Iterating gives (labels, lexicon, parent or None).

    Attributes:
        chains: For each chain's labels, its lexicons by generation, in order. Without a
            generation column the one generation is 0.
        chain_columns: What each of a chain's labels stands for.
        generation_column: What the generation is called, or None if there are no generations.
        name: A title for reports.
        notes: What was guessed or left out in reading.
        by_columns: Those of `chain_columns` that stand for conditions or speakers. Means are never
            taken across them.
        teacher: Where a generation has several speakers, the one of `chain_columns` that tells
            them apart, and the label of the speaker whose words the next generation learned.
    """

    chains: Mapping[tuple[Label, ...], Mapping[Label, Lexicon]]
    chain_columns: tuple[str, ...] = ("chain",)
    generation_column: str | None = "generation"
    name: str = "experiment"
    notes: tuple[str, ...] = ()
    by_columns: tuple[str, ...] = ()
    teacher: tuple[str, Label] | None = None

    def __post_init__(self) -> None:
        for column in (*self.by_columns, *(self.teacher or ())[:1]):
            if column not in self.chain_columns:
                raise unknown_name("column of chains", column, self.chain_columns)
        for lexicons in self.chains.values():
            known: dict[float, Label] = {}
            for label in lexicons if len(lexicons) > 1 else ():
                number = generation_number(label)
                if number == math.inf or known.setdefault(number, label) != label:
                    same = f" from {known[number]!r}" if number in known else ""
                    raise InputError(
                        f"The place of the generation {label!r} cannot be told{same}. Give each "
                        "generation of a chain its own number, as in 0, 1, 2 or initial, G1, G2."
                    )

    def __len__(self) -> int:
        return sum(map(len, self.chains.values()))

    def __repr__(self) -> str:
        return f"Experiment({self.name!r}, {len(self.chains)} chains, {len(self)} lexicons)"

    def __iter__(self) -> Iterator[tuple[dict[str, Label], Lexicon, Lexicon | None]]:
        for chain, lexicons in self.chains.items():
            parents = parents_in(lexicons, self.passed_on[self.lineage(chain)])
            for generation, lexicon in lexicons.items():
                labels = dict(zip(self.chain_columns, chain, strict=True))
                if self.generation_column is not None:
                    labels[self.generation_column] = generation
                yield labels, lexicon, parents.get(generation)

    def lineage(self, chain: tuple[Label, ...]) -> tuple[Label, ...]:
        """A key of `chains` without the speaker, so that partners have the same lineage."""
        if self.teacher is None:
            return chain
        place = self.chain_columns.index(self.teacher[0])
        return chain[:place] + chain[place + 1 :]

    @cached_property
    def passed_on(self) -> Mapping[tuple[Label, ...], Mapping[Label, Lexicon]]:
        """For each lineage, the lexicon that each generation passed on.

        It is the teacher's. A lone starting lexicon counts as that, whoever it is listed under.
        """
        if self.teacher is None:
            return self.chains
        place = self.chain_columns.index(self.teacher[0])
        speakers: dict[tuple[Label, ...], dict[Label, dict[Label, Lexicon]]] = {}
        for chain, lexicons in self.chains.items():
            for generation, lexicon in lexicons.items():
                generations = speakers.setdefault(self.lineage(chain), {})
                generations.setdefault(generation, {})[chain[place]] = lexicon
        passed: dict[tuple[Label, ...], dict[Label, Lexicon]] = {key: {} for key in speakers}
        for lineage, generations in speakers.items():
            for place, generation in enumerate(sorted(generations, key=natural_order)):
                if self.teacher[1] in (own := generations[generation]):
                    passed[lineage][generation] = own[self.teacher[1]]
                elif place == 0 and len(own) == 1:
                    (passed[lineage][generation],) = own.values()
        return passed

    def teachers(self) -> "Experiment":
        """The experiment with one lexicon for each lineage and generation: the one passed on."""
        if self.teacher is None:
            return self
        speaker = self.teacher[0]
        return replace(
            self,
            chains={lineage: one for lineage, one in self.passed_on.items() if one},
            chain_columns=tuple(name for name in self.chain_columns if name != speaker),
            by_columns=tuple(name for name in self.by_columns if name != speaker),
            teacher=None,
        )

    @property
    def generations(self) -> list[Label]:
        """The generations that any chain has, in order."""
        return sorted({one for chain in self.chains.values() for one in chain}, key=natural_order)

    @property
    def starts(self) -> list[Lexicon]:
        """Each chain's first lexicon."""
        return [next(iter(lexicons.values())) for lexicons in self.chains.values()]

    def lexicon(self, chain: Any = None, generation: Label | None = None) -> Lexicon:
        """One lexicon. `chain` is its label, or a tuple of them; by default the first of each."""
        labels = chain if isinstance(chain, tuple) else (chain,)
        chains = {chain_name(key): lexicons for key, lexicons in self.chains.items()}
        name = next(iter(chains)) if chain is None else chain_name(labels)
        if name not in chains:
            raise unknown_name("chain", name, chains)
        for label, lexicon in chains[name].items():
            if generation is None or str(label) == str(generation):
                return lexicon
        raise unknown_name("generation", generation, map(str, chains[name]))

    def table(self) -> "pd.DataFrame":
        """The long table: a row for each chain, generation and meaning."""
        import pandas as pd

        rows: list[dict[str, Any]] = []
        for labels, lexicon, _ in self:
            own, columns = zip(*lexicon.columns(), strict=True)
            names = [*labels, *own]
            if twice := [name for name in names if names.count(name) > 1]:
                raise InputError(f"The table needs the name {twice[0]!r}. Rename that attribute.")
            cells = zip(*columns, strict=True)
            rows += [labels | dict(zip(own, row, strict=True)) for row in cells]
        return pd.DataFrame(rows)


def chain_name(labels: tuple[Label, ...]) -> str:
    """A chain's labels as one text."""
    return ", ".join(map(str, labels))


def generation_number(label: Label) -> float:
    """The number in a generation's label: −∞ for a name of the start, and ∞ if there is none."""
    if not isinstance(label, str):
        return label
    if found := _NUMBER.search(label):
        return int(found[1])
    return -math.inf if label.casefold() in START_NAMES else math.inf


def parents_in(
    lexicons: Mapping[Label, Lexicon], teachers: Mapping[Label, Lexicon] | None = None
) -> dict[Label, Lexicon]:
    """The parent of each generation of a chain. One that follows an absent generation has none.

    The parents are from `teachers`, which by default is the chain itself.
    """
    teachers = lexicons if teachers is None else teachers
    numbered = {generation_number(label): lexicon for label, lexicon in teachers.items()}
    if -math.inf in numbered:
        numbered[-1 if 0 in numbered else 0] = numbered.pop(-math.inf)
    numbered.pop(math.inf, None)
    before = {label: generation_number(label) - 1 for label in lexicons}
    return {label: numbered[number] for label, number in before.items() if number in numbered}


def natural_order(label: Label) -> tuple[float, str]:
    """A key that sorts generations: "initial" first, and "gen2" before "gen10"."""
    return generation_number(label), str(label)
