"""`deeplinear iterate` on a lexicon."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deeplinear.cli.flags.reading import SourceOptions
from deeplinear.cli.flags.words import CodeOptions, LexiconOptions
from deeplinear.cli.printing import results
from deeplinear.cli.printing.console import print_json
from deeplinear.cli.printing.output import OutputOptions
from deeplinear.cli.printing.words import print_measures, print_words
from deeplinear.cli.terminal import note
from deeplinear.errors import InputError

if TYPE_CHECKING:
    from deeplinear.chains.recipe import Recipe
    from deeplinear.core.dataset import Dataset


@dataclass(frozen=True)
class WordOptions:
    """The flags that make DATA a lexicon."""

    columns: LexiconOptions
    coding: CodeOptions

    @property
    def given(self) -> bool:
        """Whether DATA is a lexicon."""
        return self.columns.given or bool(self.coding.keywords())

    def read(self, source: str, reader: SourceOptions) -> "Dataset":
        """Read the lexicon as a dataset, and print the reader's notes."""
        table = reader.table.keywords()
        table |= {flag: value for flag, value in vars(reader.large).items() if value is not None}
        weight = table.pop("weight", None)
        if table:
            flag = next(iter(table)).replace("_", "-")
            raise InputError(f"--{flag} is for tables of features. Leave it out for a lexicon.")
        lexicon = self.columns.lexicon(Path(source), reader.file, weight=weight)
        data = lexicon.dataset(**self.coding.keywords())
        note(data.notes)
        return data


def iterate_lexicon(data: "Dataset", recipe: "Recipe", output: OutputOptions, check: bool) -> None:
    """Run a chain on a lexicon's dataset; print and write its words and their measures."""
    from deeplinear import language
    from deeplinear.language.chains import with_word_defaults
    from deeplinear.results.writing import write_csv

    chain = with_word_defaults(recipe, data).run_chain(data)
    note(chain.notes)
    agreement = results.check_if_wanted(chain, check)
    experiment = language.as_experiment(chain)
    measures = language.measure(chain, seed=recipe.seed)
    if not output.as_json:
        results.print_header(chain)
        print_words(experiment)
        if len(experiment.chains) > 1:
            print_measures("Measures, as means over the learners", language.means(measures))
        else:
            print_measures("Measures", measures)
        if agreement is not None:
            results.print_agreement(agreement)

    def figure(path: Path) -> None:
        from deeplinear import plot

        plot.save(plot.language_measures(measures), path)

    files: dict[str, Any] = {
        "words.csv": lambda path: write_csv(experiment.table(), path),
        "measures.csv": lambda path: write_csv(measures, path),
        output.figure("measures"): figure,
    }
    # The page follows the first learner, whose words a population measures against all parents.
    found = {"word_measures": measures} if len(experiment.chains) == 1 else {}
    files |= results.products(chain, agreement, output, "outputs.csv", found=found)
    written = output.write(f"iterate-{data.name}", files)
    if output.as_json:
        keys = {"words": experiment.table(), "measures": measures, "files": written}
        print_json(results.summary(chain, agreement) | keys)
