"""The explorer's word history, map, list of features and address, in real Chromium."""

import numpy as np
import pytest

import deeplinear as dl

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def words():
    lexicon = dl.lexicon.random_language((3, 3), seed=0)
    channel = dl.channels.build_channel(decode=True, taught=5)
    return dl.language.iterate_words(lexicon, generations=3, channel=channel, records=30)


def test_a_word_across_the_generations_with_its_letters_and_illusions(show, words):
    explorer, data = show(words), words.data
    page, table = explorer.page, dl.language.word_table(words)
    inherited = dl.semantics.inherited_illusions(words)
    assert len(inherited)
    for row, item in enumerate(data.item_names):
        explorer.choose(item=item)
        shown = page.locator("#word-history small + *").all_text_contents()
        assert shown == [word or "(empty)" for word in table.iloc[row]]
        page.locator("#word-history button").nth(row % 3).dispatch_event("click")
        assert explorer.moment()[0] == row % 3 + 1
        letters = page.locator("#item-features mark").all_text_contents()
        assert (
            "".join(name.split(":")[1] for name in letters).replace("∅", "") == shown[row % 3 + 1]
        )
        starred = {cells[0] for cells in explorer.rows("item-features") if "★" in cells[3]}
        expected = set(inherited["feature"][inherited["item"] == item])
        assert starred <= expected and len(starred) >= min(len(expected), 8)


@pytest.mark.parametrize("kind", ["table", "words"])
def test_no_column_is_clipped_on_a_phone(show, living, words, kind):
    page = show(words if kind == "words" else dl.iterate(living), width=360).page
    hidden = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    assert set(page.eval_on_selector_all("#explorer .scroll", hidden)) == {0}


def test_a_long_list_of_features_says_that_it_is_cut_and_marks_the_chosen_one(show):
    data = dl.Dataset(targets=np.random.default_rng(0).random((8, 120)) < 0.5)
    explorer = show(dl.learn(data))
    page, own = explorer.page, int(data.targets[0].sum())
    assert f"of the item's {own} features" in page.text_content("#feature-extent")
    page.check("#all-features")
    rows = explorer.rows("item-features")
    assert sum(cells[1] == "1" for cells in rows) == own
    assert not page.text_content("#feature-extent")

    marks = page.locator("#item-training .illusion")
    drawn = {data.output_names[int(mark.get_attribute("data-feature"))] for mark in marks.all()}
    place = next(n for n, cells in enumerate(rows) if "▲" in cells[3] and cells[0] not in drawn)
    page.locator("#item-features tbody tr").nth(place).click()
    assert page.text_content("#item-training .chosen-line") == rows[place][0]
    assert marks.count() == len(drawn) + 1
    assert explorer.rows("item-features") == rows


def test_the_map_moves_over_the_generations_and_names_the_right_points(show, living):
    explorer = show(dl.iterate(living))
    page, places = explorer.page, []
    explorer.choose(up="dimension 5")
    strays = """() => {
        const boxOf = (node) => node.getBBox();
        const points = [...document.querySelectorAll("#map .point")].map(boxOf);
        return [...document.querySelectorAll("#map text.name")].filter((name) => {
            const { x, y, width, height } = boxOf(name);
            const gaps = points.map((point) => {
                const [across, down] = [point.x + point.width / 2, point.y + point.height / 2];
                return Math.hypot(
                    Math.max(x - across, across - x - width, 0),
                    Math.max(y - down, down - y - height, 0),
                );
            });
            const led = document.querySelector(`#map .leader[data-item="${name.dataset.item}"]`);
            return !led && gaps[name.dataset.item] > Math.min(...gaps) + 3;
        }).length;
    }"""
    for generation in (0, -1):
        explorer.slide(generation=generation)
        titles = page.locator("#map .point title").all_text_contents()
        places.append([explorer.number(title.split(", ")[-1]) for title in titles])
        assert page.locator("#map text.name").count() >= 8 + 2 * (not generation)
        assert page.evaluate(strays) == 0
    assert np.ptp(places[1]) < 0.1 * np.ptp(places[0])
    assert page.locator("text=wherever the epoch slider stands").is_visible()


def test_a_moment_can_be_linked_to(show, awkward):
    explorer = show(dl.iterate(awkward, generations=3, epochs=400))
    page = explorer.page
    assert "#" not in page.url
    moment = explorer.slide(generation=2, epoch=40)
    explorer.choose(item="%{x}", feature="$x$&amp;", up="dimension 6")
    page.wait_for_url("**up=6")
    reading = page.text_content("#reading")
    page.reload()
    page.wait_for_selector("body[data-ready]")
    assert (explorer.moment(), page.text_content("#reading")) == (moment, reading)
    assert (page.input_value("#generation"), page.input_value("#up")) == ("2", "5")

    page.evaluate("location.hash = 'generation=99&epoch=999999&item=nobody&up=70&across=x'")
    page.wait_for_selector("#epoch-shown:text('400')")
    assert explorer.moment() == (2, 400) and page.input_value("#up") == "5"
