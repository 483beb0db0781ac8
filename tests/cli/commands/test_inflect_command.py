import pandas as pd
import pytest

import deeplinear as dl


@pytest.fixture
def inflect(cli, examples):
    flags = ("--stem", "stem", "--form", "past", "--weight", "frequency", "--chains", 3)
    return lambda *more: cli("inflect", examples / "verbs.csv", *flags, *more)


def test_json_has_the_librarys_rows(inflect, examples):
    found = inflect("--generations", 12, "--tokens", 900, "--wug", "blick,frip", "--json").json()
    words = dl.read_paradigms(examples / "verbs.csv", form="past", weight="frequency")
    result = dl.inflect(words, generations=12, tokens=900, chains=3, wug=["blick", "frip"])
    keys = ["stem", "form", "weight", "regular", "half_life", "final_form"]
    pd.testing.assert_frame_equal(pd.DataFrame(found["words"])[keys], result.words[keys])
    assert found["words"][0]["half_life"] is None
    assert found["power_law"]["exponent"] == result.power_law.exponent
    assert [row["depth"] for row in found["overregularisation"]["summary"]] == [1, 2]
    assert found["wugs"][0]["form"] == "blicked"


def test_it_prints_the_answers_and_writes_tables_and_figures(inflect, tmp_path):
    done = inflect("--generations", 12, "--wug", "blick", "--out", "verbs")
    assert done.code == 0
    for text in ("Half-lives of irregular forms", "blicked", "to regularised and back"):
        assert text in done.out
    assert {path.name for path in (tmp_path / "verbs").glob("[!.]*")} >= {
        *("words.csv", "changes.csv", "wugs.csv", "overregularisation.csv"),
        *("change.png", "overregularisation.png"),
    }


@pytest.mark.parametrize(
    ("flags", "kind"),
    [((), "Ridge"), (("--depth", 2), "OnlineNetwork"), (("--epochs", 2), "OnlineNetwork")],
)
def test_flags_choose_the_learner(inflect, flags, kind):
    settings = inflect("--generations", 1, "--json", *flags).json()["settings"]
    assert settings["recipe"]["learner"]["kind"] == kind


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--hidden", 8), "--hidden has no effect at depth 1"),
        (("--depth", 2, "--penalty", 1), "--penalty"),
        (("--tokens", 0), "tokens"),
        (("--depth", 2, "--rate", 9), "Lower --rate"),
    ],
)
def test_bad_flags_are_named(inflect, flags, cause):
    done = inflect(*flags)
    assert done.code == 2 and cause in done.err


def test_a_table_with_no_exception_and_no_frequency(cli, tmp_path):
    stems = [a + b + "lk" for a in "wtbs" for b in "aui"]
    (tmp_path / "eng").write_text("".join(f"{stem}\t{stem}ed\tV;PST\n" for stem in stems))
    done = cli("inflect", "eng", "--generations", 2, "--chains", 1)
    assert done.code == 0 and "No form changes" in done.out
    assert "--weight" in done.err and "none is over-regularised" in done.err


def test_stems_read_as_meanings_are_pointed_here(cli, examples, tmp_path):
    lines = (examples / "verbs.csv").read_text().splitlines()
    for more in ([], ["learn,learnt,5"]):
        (tmp_path / "verbs.csv").write_text("\n".join([lines[0], *lines[60:110], *more, *more]))
        flags = ("--meaning", "stem", "--signal", "past", "--generations", 1, "--epochs", 5)
        assert "use deeplinear inflect" in cli("iterate", "verbs.csv", *flags, "--json").err
    experiment = dl.read_experiment(
        examples / "simulated_experiment.csv", meaning="shape,colour,motion", signal="word",
        chain="chain", generation="generation",
    )  # fmt: skip
    assert not any("inflect" in note for note in experiment.notes)


@pytest.mark.parametrize(
    "text", ["stem\nblick\nspling\n", "stem,past\nblick,\nspling,\n", "blick\nspling\nwug\n"]
)
def test_a_test_file_without_forms_is_pointed_to_wug(inflect, tmp_path, text):
    (tmp_path / "new.csv").write_text(text)
    done = inflect("--test", "new.csv")
    assert done.code == 2 and "true forms, and new.csv does not have" in done.err
    assert "--wug" in done.err and "--delimiter" not in done.err
