import errno
import itertools
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from deeplinear.errors import InputError
from deeplinear.results.folder import RECORD, Analysis, ResultFolder, fingerprint
from deeplinear.results.writing import note_read, write_bytes


@pytest.fixture
def write(tmp_path):
    """Write files, given as name=text, as the analysis with these keys; gives the notes."""

    def write(keys, force=False, **texts):
        notes = []
        products = {
            name: text if callable(text) else lambda path, text=text: path.write_text(text)
            for name, text in texts.items()
        }
        folder = ResultFolder(tmp_path / "out", notes.append, force)
        folder.write(Analysis("command", frozenset(keys)), products)
        return notes

    return write


@pytest.fixture
def held(tmp_path):
    """The text of each file in the folder, but for the record."""
    out = tmp_path / "out"
    return lambda: {
        path.relative_to(out).as_posix(): path.read_text()
        for path in out.rglob("*")
        if path.is_file() and path.name != RECORD
    }


def test_the_same_analysis_replaces_its_own_files(write, held):
    write("a", table="1", png="1")
    assert write("a", table="2", pdf="2") == []
    assert held() == {"table": "2", "png": "1", "pdf": "2"}
    write("b", table="3")
    assert set(held()) == {"table", "earlier-1/table", "earlier-1/png", "earlier-1/pdf"}


def test_a_wider_analysis_leaves_nothing_stale(write, held):
    write("a", table="1", png="1")
    assert write("ab", table="2") == []
    assert held() == {"table": "2"}


def test_other_results_are_moved_aside_each_time(write, held):
    write("a", table="1", png="1")
    (note,) = write("b", table="2")
    assert "png and table" in note and "earlier-1" in note
    write("c", table="3")
    assert held() == {
        "table": "3",
        "earlier-1/table": "1",
        "earlier-1/png": "1",
        "earlier-2/table": "2",
    }


def test_force_deletes_other_results_and_spares_the_users_files(write, held, tmp_path):
    write("a", table="1", png="1", edited="1")
    (tmp_path / "out/edited").write_text("by hand")
    (tmp_path / "out/mine").write_text("mine")
    assert write("b", force=True, table="2") == []
    assert held() == {"table": "2", "edited": "by hand", "mine": "mine"}


def test_an_edited_result_is_not_lost_to_the_same_analysis(write, held, tmp_path):
    write("a", table="1")
    (tmp_path / "out/table").write_text("by hand")
    write("a", table="1")
    assert held() == {"table": "1", "earlier-1/table": "by hand"}


def test_results_that_were_read_stay(write, held, tmp_path):
    write("a", run="1", png="1", table="1")
    note_read(tmp_path / "out/run")
    write("b", table="2")
    assert held() == {"run": "1", "png": "1", "table": "2", "earlier-1/table": "1"}


def test_a_failure_loses_neither_the_earlier_results_nor_the_finished_ones(write, held):
    write("a", run="1", png="1")
    with pytest.raises(ZeroDivisionError):
        write("b", force=True, run=lambda path: 1 / 0)
    assert held() == {"run": "1", "png": "1"}
    with pytest.raises(ZeroDivisionError):
        write("b", force=True, run="2", png=lambda path: 1 / 0)
    assert held() == {"run": "1", "png": "1", "unfinished-1/run": "2"}


def test_with_nothing_in_its_way_a_run_whose_figure_fails_takes_its_own_place(write, held):
    with pytest.raises(ZeroDivisionError):
        write("a", run="1", png=lambda path: 1 / 0)
    assert held() == {"run": "1"}


@pytest.mark.parametrize(("keys", "force"), [("a", False), ("b", False), ("b", True)])
@pytest.mark.parametrize("step", ["write_bytes", "write_text", "replace", "mkdir"])
def test_whichever_write_fails_the_folder_is_whole(write, held, monkeypatch, keys, force, step):
    def files(text):
        return dict.fromkeys(("run", "page", "png"), lambda path: write_bytes(text, path))

    write("a", **files(b"old"))
    works = getattr(Path, step)
    for failing in itertools.count():
        calls = itertools.count()

        def fails_once(*arguments, calls=calls, failing=failing, **options):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return works(*arguments, **options)

        monkeypatch.setattr(Path, step, fails_once)
        try:
            write(keys, force, **files(b"new"))
            break
        except InputError as error:
            assert "No space left" in str(error) and "partial" not in str(error)
        whole = {name: text for name, text in held().items() if "unfinished" not in name}
        assert whole == dict.fromkeys(files(b""), "old")
    assert failing > 0 and [held()[name] for name in files(b"")] == ["new"] * 3


def test_writers_of_one_folder_take_turns(write, held):
    def slowly(key):
        def product(path):
            time.sleep(0.005)
            path.write_text(key)

        write(key, table=product, png=product)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(slowly, "abcdef"))
    places = ["", *(f"earlier-{number}/" for number in range(1, 6))]
    pairs = sorted(held()[f"{place}table"] + held()[f"{place}png"] for place in places)
    assert pairs == [2 * key for key in "abcdef"] and len(held()) == 12


def test_what_a_killed_command_left_is_cleared(write, held, tmp_path):
    (tmp_path / "out/.deeplinear.partial").mkdir(parents=True)
    (tmp_path / "out/.deeplinear.partial/run").write_text("half")
    (tmp_path / "out/.deeplinear.lock").touch()
    write("a", table="1")
    assert held() == {"table": "1"}


@pytest.mark.parametrize("damage", ["", "[1]", '[{"command": "command"}]', "\xff"])
def test_with_a_damaged_record_nothing_is_deleted(write, held, tmp_path, damage):
    write("a", table="1", png="1")
    (tmp_path / "out" / RECORD).write_text(damage, "latin-1")
    write("a", table="2")
    assert held() == {"table": "2", "png": "1", "earlier-1/table": "1"}


def test_a_record_cannot_name_files_outside_its_folder(write, tmp_path):
    write("a", table="1")
    (outside := tmp_path / "outside").write_text("mine")
    files = dict.fromkeys(["../outside", str(outside)], fingerprint(outside))
    (tmp_path / "out" / RECORD).write_text(
        json.dumps([{"command": "", "keys": [], "files": files}])
    )
    write("b", force=True, table="2")
    assert outside.read_text() == "mine"
