"""Run the commands and code of the README and the manual, as a reader would.

Each page runs in an empty folder that holds `examples/`. Its `python` and `sh` blocks run in
order, and the Python blocks share their variables. A comment on the line before a block changes
that: `<!-- not run: REASON -->`, or `<!-- needs published data -->`, which provides `data/`.
"""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?:^<!-- ([^\n]*?) -->\n+)?^```(python|sh)\n(.*?)^```", re.M | re.S)


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [block for block in found if not block[0].startswith("not run:")]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if blocks(page)]


RELEASED = sorted(ROOT.glob("tests/release/manual/*.md"))
#: The steps of CHANGELOG.md that a released page needs.
UPGRADES = {"--weight 'log(lemmaFreq)'\n": "--weight 'log(lemmaFreq)' --weight-power 1\n"}


def run(page, cli, request):
    shutil.copytree(ROOT / "examples", "examples")
    variables = {"__name__": "__main__"}
    for comment, language, code in blocks(page):
        if comment == "needs published data" and not Path("data").exists():
            Path("data").symlink_to(request.getfixturevalue("published"))
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
            plt.close("all")
            continue
        for old, new in UPGRADES.items() if page in RELEASED else ():
            code = code.replace(old, new)
        for line in code.replace("\\\n", " ").splitlines():
            if words := shlex.split(line, comments=True):
                assert words[0] == "deeplinear", f"mark this block as not run: {line}"
                result = cli(*words[1:])
                assert result.code == 0, f"{line}\n{result.err}"


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs(page, cli, request):
    run(page, cli, request)


@pytest.mark.slow
@pytest.mark.parametrize("page", RELEASED, ids=lambda page: page.stem)
def test_the_released_page_still_runs(page, cli, request):
    today = ROOT / ("." if page.name == "README.md" else "docs") / page.name
    if not (today.exists() and blocks(today)[: len(blocks(page))] == blocks(page)):
        run(page, cli, request)
