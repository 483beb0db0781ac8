"""Removing units and adding noise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import deeplinear as dl
from deeplinear import semantics


def features(found, measure, amount=None):
    table = found.summary[found.summary["of"] == "feature"]
    table = table if amount is None else table[table["amount"] == amount]
    return table.set_index("group")[measure]


def test_removing_one_of_two_units_by_hand():
    # Each unit holds one item, and both items have the feature "shared".
    data = dl.Dataset(targets=[[1, 1, 0], [1, 0, 1]], output_names=["shared", "a", "b"])
    run = dl.learn(data, initial_weights=[np.eye(2), data.targets.T], epochs=1)
    found = semantics.damage(run, amounts=[0, 0.5, 1], trials=9)
    assert not found.rotated
    for measure, half in (("fidelity", 0.5**0.5), ("kept", 0.5)):
        assert_allclose(features(found, measure)["general"], [1, half, 0], atol=1e-12)
        assert_allclose(features(found, measure)["specific"], [1, 0.5, 0], atol=1e-12)
    generality = found.features.groupby("feature")["generality"].first()
    assert generality.to_dict() == {"a": 0.5, "b": 0.5, "shared": 1}


@pytest.mark.parametrize("kind", ["units", "noise"])
def test_a_closed_form_is_damaged_as_a_trained_network_is(living, kind):
    exact, trained = (
        semantics.damage(dl.learn(living, dl.Network(hidden=64), method=method), kind, trials=40)
        for method in ("theory", "descent")
    )
    assert (exact.rotated, trained.rotated) == (True, False)
    assert_allclose(exact.summary["fidelity"], trained.summary["fidelity"], atol=0.03)
    assert (
        features(exact, "fidelity")["specific"].values
        < features(exact, "fidelity")["general"].values
    ).all()


@pytest.mark.parametrize(
    "learner", [dl.Network(3), dl.RuleNetwork("predictive-coding", strength=0.1), "modules", "tanh"]
)
def test_any_learner(toy, learner, tmp_path):
    data = toy
    if learner == "modules":
        data = dl.datasets.compositional(2, 1)
        learner = dl.Modular([dl.Module(block, block) for block in ("compositional", "holistic")])
    elif learner == "tanh":
        pytest.importorskip("jax")
        learner = dl.MLP(hidden=8, bias=True)
    run = dl.learn(data, learner, records=2)
    for kind, amounts in (("units", [0, 0.6]), ("noise", [1e-9, 1])):
        found = semantics.damage(run, kind, amounts=amounts, trials=3)
        whole, harmed = found.features.groupby("amount")["fidelity"].mean()
        assert whole == pytest.approx(1, abs=1e-6)
        assert harmed < 0.97
    saved = semantics.damage(
        dl.load(run.save(tmp_path / "run.nc")), kind, amounts=amounts, trials=3
    )
    assert_allclose(saved.summary["fidelity"], found.summary["fidelity"], atol=1e-6)


def test_a_shallow_network_has_no_units(toy):
    with pytest.raises(dl.NotApplicableError, match="noise"):
        semantics.damage(dl.learn(toy, dl.Network(1)))


@pytest.mark.parametrize(
    ("amount", "kept", "fidelity"),
    [(0.4, [0.84, 0.70], [0.74, 0.92]), (0.6, [0.16, 0.30], [0.60, 0.85])],
)
def test_specific_and_general_features_on_leuven(published, amount, kept, fidelity):
    data = dl.read_table(published / "leuven" / "animal_exemplar_features_sum.csv")
    found = semantics.damage(dl.learn(data), amounts=amount)
    ends = ["specific", "general"]
    assert_allclose(features(found, "kept")[ends], kept, atol=0.02)
    assert_allclose(features(found, "fidelity")[ends], fidelity, atol=0.02)

    # Independently: the balanced factors of the table, with a random subspace between them.
    table, rng = data.targets, np.random.default_rng(1)
    left, values, right = np.linalg.svd(table, full_matrices=False)
    shares = []
    for _ in range(150):
        units = np.linalg.qr(rng.standard_normal((129, round(129 * (1 - amount)))))[0]
        outputs = (left * values**0.5) @ units @ units.T @ (right.T * values**0.5).T
        shares.append(np.sum((outputs >= table / 2) & (table > 0), 0) / np.sum(table > 0, 0))
    groups = found.features.set_index("feature")["group"][list(data.output_names)].to_numpy()
    assert_allclose([np.mean(shares, 0)[groups == end].mean() for end in ends], kept, atol=0.02)
