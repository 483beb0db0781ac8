"""The check that the terminal, the JSON, the folder and the page show one and the same result."""

import html
import json
import re
import textwrap
from dataclasses import replace
from pathlib import Path

import pandas as pd

from deeplinear.cli.output import Output
from deeplinear.cli.terminal import note, take_notes, with_flags
from deeplinear.results.parts import cautions


def squeezed(text):
    return re.sub(r"\s+", "", text)


def assert_one_answer(cli, monkeypatch, *arguments):
    """Run a command once, and show its result in each way."""
    shown, show = {}, Output.show

    def show_each_way(output, result, written=None):
        notes = take_notes()
        for way in ("details", "as_json", "plain"):
            note(notes)
            flags = {"out": Path("folder")} if way == "plain" else {way: True}
            if way == "details":
                monkeypatch.setattr(Output, "_write", lambda *_: [])
            show(replace(output, **flags), result, written)
            shown[way] = cli.printed()
            monkeypatch.setattr(Output, "_write", write)
        shown["tables"] = result.tables
        shown["answer"] = [with_flags(sentences) for sentences in result.answer]
        shown["cautions"] = [with_flags(one) for one in cautions([*notes, *result.notes])]

    write = Output._write
    monkeypatch.setattr(Output, "show", show_each_way)
    ran = cli(*arguments)
    assert ran.code == 0, ran.err
    (out, err), answer = shown["plain"], shown["answer"]
    page = Path("folder/report.html").read_text(encoding="utf-8")
    page_text = squeezed(html.unescape(re.sub(r"<[^>]*>", "", page)))
    printed = json.loads(shown["as_json"][0])

    folded = sum(len(textwrap.wrap(line, 100)) or 1 for line in (out + err).splitlines())
    assert folded <= 30, out + err
    assert answer and out.startswith("\n".join(answer)) and "`" not in "".join(answer)
    assert all(squeezed(sentences) in page_text for sentences in answer)
    assert isinstance(printed, list) or printed["summary"] == " ".join(answer)
    for caution in shown["cautions"]:
        assert caution in err and squeezed(caution) in page_text
        assert isinstance(printed, list) or caution in printed["notes"]

    for name, table in shown["tables"].items():
        if not len(table.frame):
            continue
        saved = pd.read_csv(Path("folder", table.file or f"{name}.csv"))
        assert saved.shape == table.frame.shape, name
        cells = table.cells(3)
        assert cells.rows, f"{name} shows no column"
        assert table.title in shown["details"][0]
        assert all(column.meaning.endswith(".") for column in cells.columns), name
        for row in cells.rows:
            assert squeezed("".join(row)) in page_text, (name, row)
            numbers = [cell for cell, numeric in zip(row, cells.numeric, strict=True) if numeric]
            assert all(word in shown["details"][0] for word in " ".join(numbers).split()), name
        if isinstance(printed, dict) and table.in_json:
            rows = pd.DataFrame(printed[name])
            for key in table.frame.select_dtypes("number").columns:
                finite = saved[key].where(saved[key].abs() < float("inf"))
                pd.testing.assert_series_equal(rows[key].astype(float), finite.astype(float))
    return ran
