import pytest

FIG2 = ("compositional", "--epochs", 1250, "--rate", 0.008, "--pi0", 1e-6, "--tolerance", 0.005)
SPLIT = ("--module", "compositional:compositional", "--module", "all:holistic")


def test_iterate_shows_systematicity_by_generation(cli):
    keys = cli("iterate", *FIG2, "--json").json()
    assert [row["rcr"] for row in keys["systematicity"]["generations"]] == [1] * 7 + [3 / 8] * 3
    assert len(keys["systematicity"]["verdicts"]) == 60
    leaks = [row for row in keys["block_norms"] if row["inputs"] == "holistic"]
    assert leaks[-2]["norm"] == pytest.approx(0.692820, abs=1e-6)
    text = cli("iterate", *FIG2, "--generations", 20, "--out", "run.nc", "--details").out
    for part in ("Systematicity by generation", "Block norms", "Output: yes", "Input: no"):
        assert part in text


def test_a_thousand_bits(cli):
    keys = cli("iterate", "compositional:nx=1000", "--generations", 2, "--json").json()
    last = keys["systematicity"]["generations"][-1]
    assert (last["rank"], last["input"], last["weak_input"]) == (2, False, True)


def test_modules_generalise_to_held_out_items(cli):
    flags = ("--hold-out", "000,011", "--substructure", "compositional:compositional")
    keys = cli("iterate", "compositional", *SPLIT, *flags, "--epochs", 2000, "--json").json()
    assert keys["systematicity"]["generations"][-1]["full"] is True
    errors = {row["outputs"]: row["held_out_error"] for row in keys["held_out"][-3:]}
    assert errors["compositional"] < 1e-6 < 1 < errors["holistic"]


def test_blocks_and_held_out_items_of_ones_own_table(cli, examples):
    blocks = ("--output-block", "plant=has roots:is fragrant", "--output-block", "other=...")
    result = cli(
        "iterate", examples / "living_things.csv", *blocks, "--hold-out-random", 3, "--details"
    )
    assert result.code == 0
    assert "Block norms" in result.out
    assert "Its error on 3 held-out items" in result.out
    assert "nothing carries over" in result.err


def test_nothing_is_said_of_a_bare_spectrum():
    import deeplinear as dl

    chain = dl.iterate(dl.Dataset.from_spectrum(dl.Spectrum.of_values([3, 1])), generations=2)
    assert not dl.systematicity.assess(chain, asked=False).tables


def test_a_rule_from_the_command_line(cli):
    flags = ("--rule", "anti-hebbian", "--rule-strength", 0.05, "--generations", 2, "--json")
    assert cli("iterate", "compositional", *flags).json()["settings"]["kappa"] == -0.05


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--module", "compositional"), "INPUT_BLOCKS:OUTPUT_BLOCKS"),
        (("--module", "all:holstic"), "Nearest: 'holistic'"),
        (("--module", "all:all", "--module", "all:holistic"), "more than one module"),
        (("--rule", "oja"), "one of backpropagation, contrastive-hebbian"),
        (("--rule", "hebbian", "--depth", 3), "depth 2"),
        (("--rule", "hebbian", *SPLIT), "only one of them"),
        (("--rule-strength", 1), "Give --rule"),
        (("--substructure", "bits:all"), "no input block 'bits'"),
        (("--output-block", "bit 1"), "NAME=COLS"),
        (("--hold-out", "222"), "no item '222'"),
        (("--hold-out", "000", "--hold-out-random", 1), "not both"),
        (("--hold-out-random", 8), "from 1 to 7"),
    ],
)
def test_bad_flags(cli, flags, message):
    result = cli("iterate", "compositional", *flags)
    assert result.code == 2
    assert message in result.err
