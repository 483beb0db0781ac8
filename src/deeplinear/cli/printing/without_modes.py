"""What `learn` and `iterate` print for data that has no modes, such as XOR."""

from typing import TYPE_CHECKING

from deeplinear.cli.printing import results
from deeplinear.cli.printing.console import print_frame, print_json
from deeplinear.cli.printing.output import OutputOptions
from deeplinear.cli.terminal import say

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain
    from deeplinear.core.run import Run


def report_fit(result: "Run | Chain", output: OutputOptions, command: str, table: str) -> None:
    """Print how well each learner fits, and write the files, with the outputs in `table`."""
    from deeplinear.measures.outputs import fit_table
    from deeplinear.reporting.findings import NO_MODES

    fit = fit_table(result)
    if not output.as_json:
        results.print_header(result)
        headers = {
            "generation": "Generation",
            "loss": "Final loss",
            "explained": "Share of the targets' power fitted",
        }
        print_frame("Fit", fit, headers, results.MOST_ROWS)
        say(NO_MODES)
    products = results.products(result, None, output, table)
    files = output.write(f"{command}-{result.data.name}", products)
    if output.as_json:
        print_json(results.summary(result, None) | {"fit": fit, "files": files})
