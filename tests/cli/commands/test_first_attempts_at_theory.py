"""The natural first attempts of a theorist lead to the cure."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (("reproduce", "Fig-2"), "'iterated-fig2' or 'semantic-fig2'. --list"),
        (("reproduce", "semantics"), "Nearest: 'semantic'"),
        (("reproduce", "all"), "The groups are iterated, beyond, semantic, languages"),
        (("modes", "ring:8"), "Its keys are items,"),
    ],
)
def test_a_wrong_name_is_told_the_right_ones(cli, arguments, cure):
    result = cli(*arguments)
    assert result.code == 2
    assert cure in " ".join(result.err.split())


def test_depths_with_different_starts_are_not_compared_in_silence(cli):
    words = ("plan", "compositional", "--keep", 2, "--depths", "2,3")
    assert "Give --pi0 to compare" in cli(*words).err
    assert "Give --pi0" not in cli(*words, "--pi0", 1e-3).err


def test_a_rank_that_holding_out_lowers_is_not_put_down_to_the_chain(cli):
    result = cli(
        "iterate", "compositional", "--hold-out", "000,011", "--generations", 1, "--out", "a.csv"
    )
    assert "With 6 items taught" in result.err
