"""Telling the user about a long search for a plan."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from deeplinear.core.progress import progress
from deeplinear.planning.request import Request
from deeplinear.planning.search import expected_seconds
from deeplinear.planning.trials import Spend


@contextmanager
def planning_progress(requests: Sequence[Request]) -> Iterator[Spend]:
    """Warn if answering the `requests` will be long; yield the function that counts trials' cost.

    Sizes tell how long a search takes if it succeeds early, but not whether it will. One that
    outlasts that estimate says so before the wait becomes long.
    """
    expected = sum(map(expected_seconds, requests))
    with progress("Planning", expected, _advice(requests)) as advance:
        yield advance


def _advice(requests: Sequence[Request]) -> str:
    said = ["It trains chains from dozens of seeds."]
    if len({request.goal.keep for request in requests}) > 1:
        said.append("Give `keep`, to plan for one cut alone.")
    if all(request.closed_form_holds and not request.batch_size for request in requests):
        said.append("The closed form, `method='theory'`, needs no trials.")
    if any(request.batch_size for request in requests):
        said.append("A larger `batch_size` is faster.")
    if any(request.learner.depth > 1 for request in requests):
        said.append("Fewer `hidden` units, or a larger `pi0`, would shorten it.")
    return " ".join(said)
