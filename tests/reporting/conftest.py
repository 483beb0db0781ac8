import os
import shutil

import pytest

import deeplinear as dl


@pytest.fixture(scope="session")
def living(examples):
    return dl.read_table(examples / "living_things_labelled.csv", categories=["kingdom", "kind"])


@pytest.fixture(scope="session")
def awkward():
    """A table whose names mean something to HTML, JavaScript, MathJax or a template."""
    names = ["<script>alert(1)</script>", "</script>", "<b>bold</b>", "$x$", "%{x}", "{{ 7*7 }}"]
    targets = [[float(column <= row) for column in range(6)] for row in range(6)]
    return dl.Dataset(
        targets=targets,
        item_names=names,
        output_names=[f"{name}&amp;" for name in names],
        categories={"<b>level": ["<b>", "<!--<script>"] * 3},
        name="</title><b>name",
        notes=["<b>note</b>"],
    )


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("CI") else pytest.skip
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        missing("the page's tests need chromium on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("the page's tests need playwright, from the dev extra")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Explorer:
    """A page in the browser, and what a reader can do with it."""

    def __init__(self, page):
        self.page = page

    def slide(self, **positions):
        """Move sliders to positions; -1 is the end. Gives the generation and epoch then shown."""
        for name, position in positions.items():
            slider = self.page.locator(f"#{name}")
            slider.fill(str(position % (int(slider.get_attribute("max")) + 1)))
        return self.moment()

    def moment(self):
        shown = (self.page.text_content(f"#{name}-shown") for name in ("generation", "epoch"))
        return tuple(int(text.replace(",", "")) for text in shown)

    def choose(self, **names):
        for name, label in names.items():
            self.page.select_option(f"#{name}", label=label)

    def rows(self, table):
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        return self.page.eval_on_selector_all(f"#{table} tbody tr", cells)

    def value(self):
        return self.number(self.page.text_content("#value"))

    def accuracy(self):
        """What the page says of its values: their error, and half a unit of rounding."""
        words = self.page.text_content("#limits").split()
        error, decimals = float(words[words.index("within") + 1]), words[words.index("rounded") + 2]
        return error + 0.5 * 10.0 ** -int(decimals)

    @staticmethod
    def number(text):
        return float(text.replace("−", "-"))


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's page from disk. Any console message, dialog or request fails the test."""
    faults, context = [], browser.new_context(offline=True)

    def opened(result, width=1200, **options):
        path = dl.report(result, tmp_path / "page.html", **options)
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.goto(path.as_uri())
        assert not faults
        page.wait_for_selector("body[data-ready]" if "explorer-data" in page.content() else "body")
        explorer = Explorer(page)
        explorer.size = path.stat().st_size
        return explorer

    yield opened
    context.close()
    assert not faults
