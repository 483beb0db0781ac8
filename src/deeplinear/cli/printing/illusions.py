"""The illusions that `iterate` reports."""

from typing import TYPE_CHECKING, Any

from deeplinear.cli.printing.console import print_frame
from deeplinear.cli.terminal import say
from deeplinear.results.wording import cell_text

if TYPE_CHECKING:
    from deeplinear.core.chain import Chain

_SHOWN, _IN_JSON = 8, 50
# Multiplications in writing out one generation's outputs; the library has no such limit.
_LARGEST = 3e9


def report_illusions(chain: "Chain", as_json: bool) -> dict[str, Any]:
    """Print the illusions that became part of the language unless `as_json`; give the JSON keys."""
    from deeplinear.semantics.inheritance import inherited_illusions

    data = chain.data
    size = len(data.item_names) * len(data.output_names) * len(data.spectrum)
    if data.known_by != "rows" or not data.has_features or len(chain) < 2 or size > _LARGEST:
        return {}
    table = inherited_illusions(chain, top=_IN_JSON)
    count, tolerance = table.attrs["count"], table.attrs["tolerance"]
    if count and not as_json:
        headers = {
            "item": "Item",
            "feature": "Feature",
            "target": "Truth",
            "first": "First",
            "last": "Last",
            "since": "Since generation",
        }
        print_frame("Illusions that became part of the language", table[:_SHOWN], headers)
        say(
            f"The strongest of {count:,} outputs that are further from the truth than an "
            f"untrained learner's, by over {cell_text(tolerance)}."
        )
    return {"illusions": table, "illusion_count": count, "illusion_tolerance": tolerance}
