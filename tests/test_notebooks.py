"""Run each notebook under examples/ in a real kernel, in a copy of that folder."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

PROGRESS = re.compile(r"% done|so far\.$")
NOTEBOOKS = sorted((Path(__file__).parents[1] / "examples").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_runs_and_draws(path, tmp_path, monkeypatch):
    folder = shutil.copytree(path.parent, tmp_path / "examples")
    # The kernel chooses its own backend, as it would for a reader.
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) >= 2
    said = "".join(output.text for output in outputs if output.get("name") == "stderr")
    # Whether progress is shown depends on the machine's load.
    assert [line for line in said.splitlines() if not PROGRESS.search(line)] == []
