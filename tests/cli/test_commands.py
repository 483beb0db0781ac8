import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import deeplinear as dl

EXAMPLE = "compositional:nx=3,ny=2,kx=3,ky=1,r=2"
MCRAE = ["mcrae/CONCS_FEATS_concstats_brm.xlsx", "--item", "Concept", "--feature", "Feature"]


@pytest.mark.parametrize(
    ("arguments", "shape", "values"),
    [
        (
            ["zoo/zoo.data", "--drop", "legs,type"],
            (101, 15),
            [0.199096, 0.095786, 0.075002, 0.049501],
        ),
        (
            ["leuven/animal_exemplar_features_sum.csv"],
            (129, 764),
            [2.091477, 0.788260, 0.719681, 0.618519],
        ),
        (MCRAE, (541, 2526), [0.036269, 0.029177, 0.026383]),
        ([*MCRAE, "--value", "Prod_Freq"], (541, 2526), [0.459417, 0.380321, 0.346344]),
    ],
)
def test_modes_of_the_published_tables(cli, published, arguments, shape, values):
    found = cli("modes", published / arguments[0], *arguments[1:], "--json").json()
    assert (found["items"], found["outputs"]) == shape
    assert_allclose(found["lambda"][: len(values)], values, atol=5e-7)
    assert_allclose(found["delta"], 1 / shape[0])
    assert found["misalignment"] < 1e-12


def test_modes_gives_groups_where_only_the_spectrum_is_known(cli):
    found = cli("modes", "compositional:nx=1000", "--json").json()
    assert found["multiplicity"] == [2, 998, 2**1000 - 1000]
    assert found["lambda"][0] == pytest.approx(1)


def test_modes_names_what_each_mode_tells_apart_and_writes_nothing_unasked(cli, examples):
    result = cli("modes", examples / "living_things.csv")
    assert "oak, daffodil against penguin, eagle" in result.out
    assert not list(Path().iterdir())


def test_modes_marks_its_learning_times_as_estimates_on_misaligned_data(cli):
    Path("a.csv").write_text("item,w,p,q\na,1,1,0\nb,5,1,1\nc,2,0,3\n")
    result = cli("modes", "a.csv", "--weight", "w", "--json")
    assert "times are rough" in result.err
    assert [row["estimated"] for row in result.json()["modes"]] == [True, True]


def test_iterate_gives_the_librarys_numbers(cli):
    flags = ["--hidden", 50, "--init-scale", 2e-4, "--epochs", 1250, "--rate", 0.008, "--seed", 5]
    found = cli("iterate", EXAMPLE, *flags, "--check", "--json").json()
    chain = dl.iterate(
        dl.read_data(EXAMPLE), dl.Network(2, 50, 2e-4), epochs=1250, rate=0.008, seed=5
    )
    assert found["method"] == "descent"
    assert_allclose(found["final_strengths"], chain.final_strengths, atol=1e-12)
    assert [row["gap"] < 0.01 for row in found["check"]["gaps"]] == [False, True]
    assert not list(Path().iterdir())


def test_iterate_writes_its_files_and_never_over_an_earlier_run(cli, examples):
    table = examples / "living_things.csv"
    assert "Lasts from" in cli("iterate", table).out
    assert cli("iterate", table, "--generations", 2).code == 0
    folder = Path("out/iterate-living_things")
    chain, language = dl.load(folder / "run.nc"), dl.read_table(folder / "language.csv")
    assert (len(chain), len(dl.load("out/iterate-living_things-2/run.nc"))) == (10, 2)
    assert language.item_names == chain.data.item_names
    assert_allclose(language.targets, chain[-1].outputs(), atol=1e-14)
    assert (folder / "strengths.png").read_bytes().startswith(b"\x89PNG")


def test_learn_times_each_stage_and_writes_the_one_file_asked_for(cli):
    found = cli(
        "learn", "spectrum:singular_values=2,1", "--pi0", 1e-4, "--out", "a.pdf", "--json"
    ).json()
    assert_allclose(
        [row["half_time"] for row in found["stages"]], [np.log(19999) / 4, np.log(9999) / 2]
    )
    assert_allclose(found["final_strengths"], [2, 1], rtol=2e-3)
    assert [file.read_bytes()[:4] for file in Path().iterdir()] == [b"%PDF"]


def test_check_explains_where_no_prediction_holds(cli):
    result = cli("learn", EXAMPLE, "--hidden", 3, "--check", "--out", "run.nc")
    assert "narrower than the rank" in result.err
    assert "no closed form can be set beside it" in result.out


def test_names_stay_text_everywhere(cli):
    names = ["[red]x[/red]", r"$\bad{$", "=1+1", "\x1b[2Jz"]
    Path("$a_$.csv").write_text(
        "item,[b],$^$\n" + "".join(f"{n},{i},1\n" for i, n in enumerate(names))
    )
    printed = cli("modes", "$a_$.csv").out
    assert "[red]x[/red]" in printed
    assert "\x1b" not in printed
    assert cli("iterate", "$a_$.csv", "--out", "o").code == 0
    assert "\n'=1+1," in Path("o/language.csv").read_text()
    assert dl.read_table("o/language.csv").item_names == tuple(names)


@pytest.mark.parametrize(
    ("contents", "arguments", "message"),
    [
        (None, [EXAMPLE, "--rate", 0.53, "--hidden", 50], "0.5164"),
        (None, [EXAMPLE, "--hidden", 10**7, "--depth", 3], "GB of memory"),
        (None, [EXAMPLE, "--hidden", "many"], "--hidden must be"),
        (None, [EXAMPLE, "--generations", 0], "generations must be"),
        (None, ["compositional:nx=3,n=2"], "Nearest: 'n"),
        (None, ["compositonal"], "Nearest: 'compositional'"),
        (None, ["compositional:nx=40", "--check"], "Leave out --check"),
        (None, [EXAMPLE, "--pi0", 1e-320], "Raise --rate or --pi0"),
        (None, [EXAMPLE, "--rate", 1e-300], "Raise --rate or --pi0"),
        (None, [EXAMPLE, "--init-scale", 1e-200], "--init-scale must be"),
        (None, [EXAMPLE, "--init-scale", 1e200], "--init-scale must be"),
        (None, ["absent.csv"], "absent.csv"),
        (
            "i,w,p,q\na,1,1,0\nb,5,1,1\nc,2,0,3\n",
            ["a.csv", "--weight", "w", "--method", "theory"],
            "misaligned",
        ),
        ("i,p,q\na,1,0\nb,2,oops\nc,1,3\n", ["a.csv"], "oops"),
        ("i,p,q\na,1,0\nb,2,\nc,1,3\n", ["a.csv"], "--missing"),
        ("i,p,q\na,0,0\nb,0,0\n", ["a.csv"], "zero"),
        ("", ["a.csv"], "empty"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_file(cli, contents, arguments, message):
    if contents is not None:
        Path("a.csv").write_text(contents)
    result = cli("iterate", *arguments, "--out", "o")
    errors = [line for line in result.err.splitlines() if not line.startswith("Note: ")]
    assert (result.code, result.out, len(errors)) == (2, "", 1)
    assert message in errors[0]
    assert not Path("o").exists()


def test_a_file_of_another_type_is_refused_and_not_made_a_folder(cli):
    result = cli("modes", EXAMPLE, "--out", "figure.jpg")
    assert result.code == 2
    assert ".png" in result.err
    assert not Path("figure.jpg").exists()


def test_a_closed_pipe_does_not_cost_the_files(cli, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert cli("modes", EXAMPLE, "--out", "modes.csv").code == 0
    assert "half_time" in Path("modes.csv").read_text("utf-8")


def test_help_imports_no_numerical_library():
    script = (
        "import sys, contextlib; from deeplinear.cli.app import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "print({'numpy', 'pandas', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "iterate" in printed
    assert printed.endswith("set()\n")


def test_every_public_name_resolves():
    assert all(
        getattr(module, name) is not None for module in (dl, dl.plot) for name in module.__all__
    )


def test_a_pattern_that_the_shell_has_expanded_joins_all_its_files(cli):
    Path("a.csv").write_text("item,p,q\na,1,0\nb,1,1\nc,0,3\n")
    for name, count in zip("abc", (1, 5, 2), strict=True):
        Path(f"f{name}.csv").write_text(f"item,n\n{name},{count}\n")
    expanded = cli(
        "modes", "a.csv", "--join", "fa.csv", "fb.csv", "fc.csv", "--weight", "n", "--json"
    )
    quoted = cli("modes", "a.csv", "--join", "f?.csv", "--weight", "n", "--json")
    assert expanded.json()["lambda"] == quoted.json()["lambda"]
    assert quoted.json()["misalignment"] > 0.01
