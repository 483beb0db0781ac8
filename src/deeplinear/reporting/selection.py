"""Which items, features, generations and epochs fit in a page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deeplinear.arrays import Floats, Ints
from deeplinear.chains.run_files import RecordedOutputs, RecordedWeights
from deeplinear.core.dataset import Dataset
from deeplinear.core.run import LinearRun, Run
from deeplinear.lexicon.decoding import coding_of
from deeplinear.lexicon.symbols import join
from deeplinear.reporting.terms import Table

#: How many of the strongest modes order the table and can be the axes of the items' map.
LEADING_MODES = 12
MOST_EPOCHS, FEWEST_EPOCHS, FEWEST_GENERATIONS = 101, 12, 12
_MOST_ITEMS, _MOST_CELLS, _MOST_FEATURES = 1000, 1_500_000, 6000

Places = Sequence[int] | Ints


@dataclass(frozen=True)
class Block:
    """Some rows and columns of a dataset's table."""

    data: Dataset
    rows: Ints
    columns: Ints

    @classmethod
    def largest(cls, data: Dataset, features: int = _MOST_FEATURES) -> "Block":
        """The whole table if it fits; else the items and features with most of the modes' power."""
        spectrum = data.spectrum
        rows = _largest(data.project(spectrum.input_vectors) * spectrum.asymptotes, _MOST_ITEMS)
        count = min(features, _MOST_CELLS // len(rows))
        return cls(data, rows, _largest(spectrum.output_vectors * spectrum.singular_values, count))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of items and of features."""
        return len(self.rows), len(self.columns)

    def of_map(self, left: Floats, right: Floats) -> Floats:
        """This part of the outputs of the map `left` @ `right`."""
        return np.asarray(self.data.project(right.T)[self.rows] @ left[self.columns].T)

    def factors(self, left: Floats, right: Floats) -> Table:
        """`of_map`, kept as two factors where they are much thinner than their product."""
        if 2 * len(right) > min(self.shape):
            return self.of_map(left, right)
        return self.data.project(right.T)[self.rows], left[self.columns].T

    def of_table(self, table: Floats) -> Floats:
        """This part of a whole table, items × features."""
        return table[np.ix_(self.rows, self.columns)]

    def outputs(self, run: Run, epoch: int | None = None) -> Table:
        """This part of a run's outputs. A linear run never writes out the rest."""
        if isinstance(run, LinearRun):
            return self.factors(*run.factors(epoch))
        return self.of_table(run.outputs(epoch))

    def outputs_and_words(self, run: Run, epoch: int | None = None) -> tuple[Table, list[str]]:
        """`outputs`, and a lexicon's words for these rows alone."""
        if isinstance(run, LinearRun):
            left, right = run.factors(epoch)
            part, rows = self.factors(left, right), self.data.project(right.T)[self.rows] @ left.T
        else:
            rows = run.outputs(epoch)[self.rows]
            part = rows[:, self.columns]
        coding = coding_of(self.data)
        return part, [join(word, coding.separator) for word in coding.code.decode(rows)]


def target_block(data: Dataset, rows: Places, columns: Places) -> Floats:
    """Part of the targets, without writing out a table that is held as factors."""
    block, known = Block(data, np.asarray(rows), np.asarray(columns)), data.contents
    if known.targets is not None:
        return block.of_table(data.targets)
    if known.mapping is not None:
        return block.of_map(*known.mapping)
    modes = data.spectrum
    return block.of_map(modes.output_vectors * modes.asymptotes, modes.input_vectors.T)


def spread_generations(count: int, most: int) -> list[int]:
    """At most `most` generations: all the early ones, ever fewer later, and the last two."""
    if count <= most:
        return list(range(count))
    rising = np.rint(np.geomspace(1, count - 1, most - 1)).astype(int) - 1
    return [*np.maximum(rising, np.arange(most - 1)).tolist(), count - 1]


def shared_out(frames: int, generations: int) -> tuple[int, int]:
    """How many generations and epochs to show in about so many frames. Epochs give way first."""
    epochs = int(np.clip(frames // generations, FEWEST_EPOCHS, MOST_EPOCHS))
    return min(generations, max(frames // epochs, FEWEST_GENERATIONS)), epochs


def replay_cost(run: Run) -> float:
    """About how many multiplications it takes to train `run` again, to see its middle epochs."""
    if run.method in ("theory", "forecast", "riccati") or isinstance(
        run, RecordedOutputs | RecordedWeights
    ):
        return 0.0
    data, settings = run.data.origin, run.settings
    rank = len(data.spectrum)
    width = sum(settings.get("hidden") or [rank if settings.get("depth") != 1 else 1])
    if isinstance(run, LinearRun) and run.schedule.batch_size is None:
        step = width * rank**2
        if not data.spectrum.aligned and (inputs := len(data.eigenbasis.variances)) > rank:
            # As in a lexicon, the weights then move in many more directions than the modes.
            step = width * min(inputs, 2 * width + rank) * min(len(data.output_names), width + rank)
    else:
        step = width * len(data.item_names) * (len(data.input_names) + len(data.output_names))
    return float(run.schedule.epochs * (step + 2000))


def _largest(loadings: Floats, count: int) -> Ints:
    """The `count` rows of largest norm, in their own order."""
    sizes = np.einsum("ij,ij->i", loadings, loadings)
    return np.sort(np.argsort(-sizes, kind="stable")[:count])
