"""A new analysis is one function, and its command a few lines. This file adds both."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from results.rendered import assert_one_answer

import deeplinear as dl
from deeplinear.cli import command as commands
from deeplinear.cli.flags.reading import Data, SourceOptions


def richness(data):
    """How many features each item has."""
    table = pd.DataFrame({"item": data.item_names, "features": (data.targets != 0).sum(axis=1)})
    table = table.sort_values("features", ascending=False, kind="stable", ignore_index=True)
    columns = {
        "item": dl.Column("Item", "A row of the table."),
        "features": dl.Column("Features", "How many of its cells are not 0."),
    }
    return dl.Result(
        f"{data.name}: features of each item",
        [f"{table.item[0]} has the most features, {table.features[0]}."],
        name=data.name,
        tables={"richness": dl.Table("Features of each item", table, columns, leads=True)},
        figures={"richness": dl.Figure("Richness", "A bar for each item.", table.plot.bar)},
        notes=[*data.notes, "Amounts are ignored. Try `center`.", dl.Detail("Ties keep order.")],
    )


@pytest.fixture
def added():
    @commands.command(commands.NORMS, [commands.THINGS, commands.WEIGHTED], usual="join")
    def rich(source: Data, reader: SourceOptions) -> dl.Result:
        """Which item has the most features?"""
        return richness(reader.read(source))

    yield
    del commands.COMMANDS["rich"]


@pytest.fixture
def table(tmp_path):
    rows = ["<b>$x$\x1b[31m,1,1,1", *(f"=item{n},1,0,{n % 2}" for n in range(40))]
    (path := tmp_path / "things.csv").write_text("\n".join(["name,a,b,c", *rows]))
    return path


def test_the_command_gets_every_renderer(added, cli, monkeypatch, examples):
    assert "Which item has the most features?" in cli("--help").out
    assert_one_answer(cli, monkeypatch, "rich", examples / "living_things.csv")
    assert {"report.html", "richness.csv", "richness.png"} < {
        p.name for p in Path("folder").iterdir()
    }


def test_notes_name_flags_and_details_wait_until_asked(added, cli, table):
    plain, details = cli("rich", table), cli("rich", table, "--details")
    assert "Note: Amounts are ignored. Try --center." in plain.err and "Ties" not in plain.err
    assert "… and 29 more rows." in plain.out and "=item38" not in plain.out
    assert "Ties keep order." in details.err and "=item38" in details.out
    assert "Ties keep order." in cli("rich", table, "--json").json()["notes"]


def test_users_text_stays_text(added, cli, table):
    assert "\x1b" not in cli("rich", table, "--out", "here").out
    assert "<b>" not in Path("here/report.html").read_text()
    assert "'=item1" in Path("here/richness.csv").read_text()
    assert "<b>" not in richness(dl.read_table(table))._repr_html_()


def test_the_library_writes_what_the_command_does(added, cli, examples):
    things = examples / "living_things.csv"
    result = richness(dl.read_table(things))
    printed = cli("rich", things, "--out", "command", "--format", "svg")
    assert printed.out.startswith(str(result).partition("\nNote")[0])
    for path in result.write("library", figure_format="svg")[:-1]:
        assert path.read_bytes() == Path("command", path.name).read_bytes()
    assert json.dumps(result.to_json(), allow_nan=False)
    assert result.write("one.pdf")[0].read_bytes().startswith(b"%PDF")
    with pytest.raises(dl.InputError, match=r"No \.nc file can be written"):
        result.write("run.nc")


def test_a_figure_is_drawn_only_when_asked_for():
    figures = {"never": dl.Figure("Never", "", lambda: pytest.fail("it was drawn"))}
    result = dl.Result("Title", ["An answer."], figures=figures)
    assert (str(result), result.to_json()["summary"]) == ("An answer.", "An answer.")


def test_a_figure_with_another_caption_is_not_drawn_again():
    figure = dl.Figure("A figure", "", lambda: dl.plot.singular_values(dl.datasets.toy()))
    image = figure.image()
    assert replace(figure, caption="Reworded.").image() is image
