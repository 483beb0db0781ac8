"""The page in real Chromium, against the library."""

import numpy as np
import pytest
from scipy import sparse

import deeplinear as dl
from deeplinear.core.dimensions import dimensions_of

pytestmark = pytest.mark.slow

HEAT = "document.getElementById('heat').toDataURL()"


def assert_shows(explorer, run, epoch, item):
    """Every number in the item's table is the library's, as exactly as the page says."""
    data, accuracy = run.data.origin, explorer.accuracy()
    explorer.choose(item=item)
    row, rows = data.item_index(item), explorer.rows("item-features")
    outputs = run.outputs(epoch)[row]
    assert rows
    for feature, target, now, _ in rows:
        column = data.output_index(feature)
        assert explorer.number(now) == pytest.approx(outputs[column], abs=accuracy)
        expected = data.targets[row, column]
        assert explorer.number(target) == pytest.approx(expected, abs=accuracy, rel=1e-3)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("method", ["theory", "descent"])
def test_the_sliders_move_the_heat_map_and_the_map_together(show, living, method):
    chain = dl.iterate(living, method=method, generations=6)
    explorer, pictures = show(chain), set()
    assert explorer.accuracy() < 2e-3
    for position, step in [(0, 45), (0, -1), (3, 60), (5, -1)]:
        generation, epoch = explorer.slide(generation=position, epoch=step)
        assert (generation, epoch) == (position, chain[0].epochs[step])
        pictures.add(explorer.page.evaluate(HEAT))
        axes = [int(explorer.page.input_value(f"#{side}")) for side in ("across", "up")]
        expected = chain[generation].outputs(epoch) @ dimensions_of(living).output_vectors[:, axes]
        titles = explorer.page.locator("#map .point title").all_text_contents()
        shown = [list(map(explorer.number, title.split(": ")[1].split(", "))) for title in titles]
        np.testing.assert_allclose(shown, expected, atol=3e-3)
    assert len(pictures) == 4
    for position, step, item in [(0, 45, "penguin"), (4, 70, "oak")]:
        generation, epoch = explorer.slide(generation=position, epoch=step)
        assert_shows(explorer, chain[generation], epoch, item)


def test_the_heat_maps_colours_follow_the_outputs(show):
    data = dl.Dataset(targets=[[1, 0, -1], [0, 1, 0.5]])
    explorer = show(dl.learn(data))
    page, colours = explorer.page, {}
    box = page.locator("#heat").bounding_box()
    pixel = """([x, y]) => {
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.drawImage(document.getElementById("heat"), -x, -y);
        return [...pen.getImageData(0, 0, 1, 1).data];
    }"""
    for x in (75, 140, 205):
        for y in (box["height"] - 60, box["height"] - 24):
            page.hover("#heat", position={"x": x, "y": y})
            colours[round(explorer.value(), 1)] = page.evaluate(pixel, [x, y])
    assert sorted(colours) == [-1, 0, 0.5, 1]
    assert min(colours[0]) > 250
    assert colours[1][0] > colours[1][2] and colours[-1][2] > colours[-1][0]
    assert sum(colours[1]) < sum(colours[0.5]) < sum(colours[0])


def test_passing_illusions_are_the_librarys(show):
    run = dl.learn(dl.datasets.toy())
    explorer = show(run)
    for item in run.data.item_names:
        explorer.choose(item=item)
        marked = {row[0]: row[3].split() for row in explorer.rows("item-features") if row[3]}
        expected = dl.semantics.illusions(run, item=item).set_index("feature")
        assert marked and set(marked) == set(expected.index)
        assert explorer.page.locator("#item-training .illusion").count() == len(marked)
        for feature, (_, peak, *_, epoch) in marked.items():
            assert explorer.number(peak) == pytest.approx(expected.peak[feature], abs=0.005)
            assert int(epoch) == pytest.approx(expected.epoch[feature], abs=3)


def test_inherited_illusions_are_the_librarys(show, living):
    chain = dl.iterate(living)
    explorer, table = show(chain), dl.semantics.inherited_illusions(chain)
    for item in table["item"].unique():
        explorer.choose(item=item)
        rows = explorer.rows("item-features")
        marked = {row[0]: int(row[3].split()[-1]) for row in rows if "★" in row[3]}
        own = table[table["item"] == item]
        assert f"brought in ({len(own)})" in explorer.page.text_content("#illusion-summary")
        assert len(marked) >= min(len(own), 8) > 0
        assert marked.items() <= dict(zip(own.feature, own.since, strict=True)).items()


def test_it_works_by_keyboard_alone(show, living):
    chain = dl.iterate(living, generations=3)
    explorer = show(chain)
    up = int(explorer.page.input_value("#up")) + 1
    keys = {
        "generation": ["ArrowLeft"],
        "epoch": ["ArrowLeft"] * 2,
        "item": ["ArrowDown"],
        "heat": ["ArrowDown", "ArrowRight", "ArrowRight"],
        "up": ["ArrowDown"],
    }
    for _ in range(40):
        explorer.page.keyboard.press("Tab")
        for key in keys.pop(explorer.page.evaluate("document.activeElement.id"), []):
            explorer.page.keyboard.press(key)
    assert not keys
    assert explorer.moment() == (1, chain[0].epochs[-3])
    assert living.item_names[2] in explorer.page.text_content("#item-title")
    expected = chain[1].outputs(chain[0].epochs[-3])[2, 2]
    assert explorer.value() == pytest.approx(expected, abs=explorer.accuracy())
    assert f"along dimension {up + 1}" in explorer.page.text_content("#map")


def test_names_stay_text(show, awkward):
    explorer = show(dl.iterate(awkward, generations=3, epochs=400))
    page = explorer.page
    assert page.title().startswith(awkward.name)
    assert page.locator("#item option").all_text_contents() == list(awkward.item_names)
    assert "<b>note</b>" in page.text_content("#answer")
    assert "<!--<script>" in page.text_content("#map-legend")
    for item in awkward.item_names:
        explorer.choose(item=item)
        assert page.text_content("#item-title") == f"The features of {item}"
    assert {row[0] for row in explorer.rows("item-features")} == set(awkward.output_names)
    assert page.locator("b").count() == 0
    assert page.locator("script").count() == 4


def test_the_word_table_fits_a_phone_and_follows_the_chosen_item(show):
    data = dl.lexicon.random_language((3, 3, 3), seed=0).dataset()
    explorer = show(dl.language.iterate_words(data, generations=2, records=30), width=375)
    page = explorer.page
    assert page.locator("#taught").is_hidden()
    assert page.locator("text=second symbol is a").is_visible()
    for item in (data.item_names[-1], data.item_names[1]):
        explorer.choose(item=item)
        box = page.locator(".scroll:has(#words)").bounding_box()
        row = page.locator("#words .chosen").bounding_box()
        assert box["y"] < row["y"] < box["y"] + box["height"] - row["height"] + 2
        assert row["width"] <= box["width"]


def test_a_lexicon_shows_its_words(show):
    lexicon = dl.lexicon.random_language((2, 3), seed=1)
    channel = dl.channels.build_channel(decode=True, taught=4)
    chain = dl.language.iterate_words(lexicon, generations=3, channel=channel, records=30)
    explorer, table = show(chain, width=360), dl.language.word_table(chain)
    assert fits(explorer.page)
    for position in range(3):
        generation, _ = explorer.slide(generation=position)
        _, start, parent, now, taught = zip(*explorer.rows("words"), strict=True)
        assert generation == position + 1
        for shown, column in ((start, 0), (parent, generation - 1), (now, generation)):
            assert list(shown) == [word or "(empty)" for word in table[column]]
        assert taught.count("yes") == 4
    _, epoch = explorer.slide(epoch=4)
    words = dl.lexicon.decode(chain[2], epoch).words
    assert [row[3] for row in explorer.rows("words")] == [word or "(empty)" for word in words]
    assert list(words) != list(table[3])


def misaligned():
    rng = np.random.default_rng(0)
    return dl.Dataset(rng.random((9, 4)), rng.normal(size=(9, 5)))


def modular(_):
    data = dl.datasets.compositional(nx=3, ny=2, kx=3, ky=1, r=2)
    modules = zip(data.input_blocks, data.output_blocks, strict=True)
    return dl.iterate(data, dl.Modular(list(modules)), generations=2, records=30)


def nonlinear(living):
    pytest.importorskip("equinox")
    return dl.iterate(living, dl.MLP(hidden=8), generations=2, epochs=300, rate=0.2, records=30)


def top(_):
    table = sparse.random_array((1500, 1700), density=0.01, rng=np.random.default_rng(0))
    return dl.iterate(dl.top_modes(table.tocsr(), 4), generations=2)


KINDS = {
    "one generation": lambda living: dl.iterate(living, generations=1),
    "1500 generations": lambda living: dl.iterate(living, generations=1500, records=1),
    "depth 1": lambda living: dl.learn(living, dl.Network(depth=1)),
    "one cell": lambda _: dl.learn(dl.Dataset(targets=[[2500.0]])),
    "one epoch": lambda living: dl.iterate(living, generations=2, epochs=1, method="forecast"),
    "misaligned": lambda _: dl.learn(misaligned()),
    "population": lambda living: dl.iterate(
        living, generations=3, population=2, channel=dl.channels.Noise(0.1), records=30
    ),
    "modular": modular,
    "nonlinear": nonlinear,
    "top": top,
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_saved_result_on_a_phone(show, living, kind, tmp_path):
    result = KINDS[kind](living)
    explorer = show(dl.load(result.save(tmp_path / "run.nc")), width=360)
    runs = result if isinstance(result, dl.Chain) else [result]
    generation, epoch = explorer.slide(**{"generation": -1} if len(runs) > 1 else {}, epoch=-9)
    assert generation == len(runs) - 1
    item = explorer.page.locator("#item option").last.text_content()
    assert_shows(explorer, runs[-1], epoch, item)
    assert fits(explorer.page)


def test_a_simulation_too_large_for_the_page_loses_features_but_no_accuracy(show, monkeypatch):
    monkeypatch.setattr("deeplinear.reporting.explorer._MOST_NUMBERS", 20_000)
    data = dl.Dataset(targets=np.random.default_rng(0).random((12, 300)) < 0.3)
    run = dl.learn(data, method="descent")
    explorer = show(run)
    assert "most prominent of the 300 features" in explorer.page.text_content("#limits")
    assert explorer.accuracy() < 2e-3
    assert_shows(explorer, run, explorer.slide(epoch=7)[1], data.item_names[5])


@pytest.mark.parametrize("known_by", ["spectrum", "covariances"])
def test_data_without_items_has_figures_and_says_why_no_more(show, living, known_by):
    data = {
        "spectrum": dl.Dataset.from_spectrum(dl.Spectrum.of_values([3, 1], 1, [2, 10**30])),
        "covariances": dl.Dataset.from_covariances(np.eye(16), living.cross_covariance),
    }[known_by]
    page = show(dl.iterate(data, generations=3)).page
    assert f"known only by its {known_by}" in page.text_content("#answer")
    assert page.locator("#figures img").count() and page.locator("#stairs li").count()


def test_mcrae_is_small_exact_and_fits_a_phone(show, published):
    path = next((published / "mcrae").glob("*.xlsx"))
    chain = dl.iterate(dl.read_table(path, item="Concept", feature="Feature"))
    explorer = show(chain)
    page = explorer.page
    assert explorer.size < 15e6
    assert explorer.accuracy() < 2e-3
    assert (page.locator("#item option").count(), page.locator("#feature option").count()) == (
        541,
        2526,
    )
    for position, item in ((0, "penguin"), (2, "accordion")):
        generation, epoch = explorer.slide(generation=position, epoch=-3)
        assert_shows(explorer, chain[generation], epoch, item)
    page.check("#zoom")
    assert "28 of 541 items" in page.text_content("#heat-extent")
    page.set_viewport_size({"width": 360, "height": 800})
    page.wait_for_selector("#map svg[width='328']")
    assert fits(page)


def test_the_slider_moves_the_staircase_and_the_survivors(show, living):
    chain = dl.iterate(living)
    page, steps = show(chain, width=360).page, dl.staircase(living).steps
    assert "survive 10 generations: 1, 2, 3, 4. Learned, but then lost: 5." in page.text_content(
        "#survivors"
    )
    page.fill("#time", f"{2 * chain.schedule.time:.0f}")
    assert (
        page.locator("#stairs li.survives").count() == steps.survivors(2 * chain.schedule.time) == 8
    )
    assert fits(page)


def test_the_explorer_opens_on_the_last_generation_and_draws_no_course_it_lacks(
    show, living, monkeypatch
):
    monkeypatch.setattr("deeplinear.reporting.explorer._REPLAYING", 0)
    monkeypatch.setattr("deeplinear.reporting.explorer._ONE_REPLAY", 0)
    explorer = show(dl.iterate(living, method="descent", generations=3))
    assert explorer.moment()[0] == 2
    assert "L" not in explorer.page.get_attribute("#item-training .chosen-line", "d")
