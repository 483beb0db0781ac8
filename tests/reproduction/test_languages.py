import pytest

import deeplinear as dl
from deeplinear.reproduction import languages, runner
from deeplinear.reproduction.studies import Claims

pytestmark = pytest.mark.slow


def claims_of(study):
    study(claims := Claims(""))
    return claims.made


@pytest.mark.parametrize(
    ("filter", "words", "structure"), [(False, 13.8, 0.61), (True, 21.7, 0.68)]
)
def test_96_random_languages(filter, words, structure):
    """The margins are about three standard errors of a difference between two such means."""
    last = languages.kirby_chains(96, filter=filter).query("generation == 10")
    assert last["distinct"].mean() == pytest.approx(words, abs=2)
    assert last["structure"].mean() == pytest.approx(structure, abs=0.03)


def test_the_pattern_of_kirby_cornish_and_smith(tmp_path):
    result = dl.reproduce("languages-kirby", out=tmp_path)
    assert result.claims["holds"].tolist() == [True] * 4
    assert (tmp_path / "languages-kirby.png").exists()


def test_the_claims_fail_without_a_bottleneck_or_filter(monkeypatch):
    monkeypatch.setattr(languages, "_LANGUAGES", 4)
    monkeypatch.setattr(languages, "build_channel", lambda **_: dl.channels.Mix(1.0))
    *_, more_words = claims = claims_of(languages.kirby)
    assert not more_words.holds and not all(claim.holds for claim in claims[:3])


def test_the_pattern_of_2015_as_far_as_the_speaker_shows_it(cli, monkeypatch):
    draw = languages.communication(found := Claims("2015"))
    verdicts = [claim.verdict for claim in found.made]
    assert verdicts == ["holds", "missed", *["holds"] * 5, "missed"]
    assert all(panel.get_xlabel() and panel.get_ylabel() for panel in draw())
    # A miss is counted and named as one, but it is no fault of the installation.
    again = (lambda claim: claim.made.extend(found.made), "2015")
    monkeypatch.setitem(runner.STUDIES, "languages-communication", again)
    printed = cli("reproduce", "languages-communication", "--out", "claims.csv").out
    assert "Of 8 claims, 6 hold as stated" in printed and "does not reach" in printed
    assert "fault" not in printed


def test_the_claims_of_2015_fail_for_speakers_who_take_no_care_to_be_understood(monkeypatch):
    monkeypatch.setattr(languages, "_TALKING_LANGUAGES", 3)
    monkeypatch.setattr(languages, "Group", lambda **given: dl.Group(**given, clarity=0))
    assert not claims_of(languages.communication)[2].holds


def test_the_claims_of_2015_fail_for_speakers_who_never_learn_a_meaning(monkeypatch):
    monkeypatch.setattr(languages, "_TALKING_LANGUAGES", 3)
    monkeypatch.setattr(languages, "Speaker", lambda: dl.Speaker("blind"))
    assert not claims_of(languages.communication)[3].holds
