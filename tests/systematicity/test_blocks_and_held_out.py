import matplotlib.pyplot as plt
import numpy as np
import pytest

import deeplinear as dl
from deeplinear.datasets import compositional
from deeplinear.systematicity import HoldOut, block_norms, held_out_error, with_blocks


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(12, 4))
    return dl.Dataset(
        inputs,
        inputs @ rng.normal(size=(4, 40)),
        input_names=["a", "b", "c, d", "e"],
        item_names=["frog", *"abcdefghij", "frog"],
    )


def test_blocks_are_named_by_text_lists_slices_or_as_the_rest(table):
    inputs = {"rest": ..., "one": "c, d,A"}
    data = with_blocks(table, inputs=inputs, outputs={"x": "y1:y3", "y": [0, "y5"], "z": slice(2)})
    found = {**data.input_blocks, **data.output_blocks}
    assert {name: columns.tolist() for name, columns in found.items()} == {
        "one": [2, 0], "rest": [1, 3], "x": [1, 2, 3], "y": [0, 5], "z": [0, 1],
    }  # fmt: skip


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({"x": "zz"}, "input block 'x': There is no column 'zz'"),
        ({"x": ""}, "no columns"),
        ({"all": "a"}, "block's name"),
        ({"x": "a:e", "y": ...}, "no columns"),
    ],
)
def test_bad_blocks(table, blocks, message):
    with pytest.raises(dl.InputError, match=message):
        with_blocks(table, inputs=blocks)


def test_block_norms_are_those_of_the_map(table):
    data = with_blocks(table, inputs={"p": "a,b", "q": "b:e"}, outputs={"few": [0], "more": ...})
    run = dl.learn(data, dl.Network(3, 2, 0.1), epochs=60, records=3)
    norms = block_norms(run, through_training=True)
    for epoch in run.epochs:
        mapping = run.mapping(epoch)
        expected = [
            [np.linalg.norm(mapping[outputs, inputs]) for outputs in (np.s_[:1], np.s_[1:])]
            for inputs in (np.s_[:2], np.s_[1:])
        ]
        np.testing.assert_allclose(norms.sel(epoch=epoch), expected)
    whole = dl.learn(table, epochs=60)
    assert block_norms(whole).loc["all", "all"] == pytest.approx(np.linalg.norm(whole.mapping()))


def test_the_figure_draws_every_block_of_every_generation():
    chain = dl.iterate(compositional(), generations=2, records=5)
    ax = dl.plot.block_norms(chain)
    # Each generation ends just before a gap.
    lines = np.array([line.get_ydata() for line in ax.lines[:4]]).T
    ends = lines[np.flatnonzero(np.isnan(lines[:, 0])) - 1]
    np.testing.assert_allclose(ends.ravel(), block_norms(chain).values.ravel())
    plt.close(ax.figure)


def test_no_generation_is_taught_a_held_out_item(table):
    chain = dl.iterate(table, generations=3, epochs=80, channel=HoldOut(["frog", 2]), records=1)
    errors, unseen = held_out_error(chain), [0, 2, 11]
    for run, row in zip(chain, errors.itertuples(), strict=True):
        assert run.data.item_names == tuple("acdefghij")
        each = ((table.inputs @ run.mapping().T - table.targets) ** 2).sum(axis=1) / 2
        assert row.items == 3
        assert row.held_out_error == pytest.approx(each[unseen].mean())
        assert row.taught_error == pytest.approx(np.delete(each, unseen).mean())
        assert row.silent_error == pytest.approx((table.targets[unseen] ** 2).sum() / 6)


def test_held_out_targets_have_no_effect_even_when_mixed_in(table):
    spoiled = table.targets.copy()
    spoiled[3] += 5
    settings = {"generations": 3, "epochs": 50, "rate": 0.002, "records": 1}
    maps = [
        dl.iterate(
            dl.Dataset(table.inputs, targets),
            dl.Network(2, 8, 0.01),
            channel=[HoldOut([3]), dl.channels.Mix(0.3)],
            **settings,
        )[-1].mapping()
        for targets in (table.targets, spoiled)
    ]
    np.testing.assert_allclose(*maps, atol=1e-12)


def test_a_linear_rule_generalises_and_a_saved_run_says_so(table, tmp_path):
    run = dl.learn(HoldOut.random(table, 0.25, seed=1).taught(table), epochs=20000, records=1)
    errors = held_out_error(dl.load(run.save(tmp_path / "run.nc"))).iloc[0]
    assert errors["items"] == 3
    assert errors["held_out_error"] < 1e-9 * errors["silent_error"]


def test_an_item_of_weight_zero_is_held_out(table):
    data = dl.Dataset(table.inputs, table.targets, weights=[0, 0] + [1] * 10)
    assert held_out_error(dl.learn(data, epochs=5))["items"].tolist() == [2]


def test_bad_holding_out(table):
    with pytest.raises(dl.NotApplicableError, match="Every item was taught"):
        held_out_error(dl.learn(table, epochs=5))
    with pytest.raises(dl.InputError, match="Nearest: 'frog'"):
        HoldOut("frogg").taught(table)
    with pytest.raises(dl.InputError, match="none is left"):
        HoldOut(range(12)).taught(table)
    for size in (0, -1, 12, 2.5, 0.99, float("nan")):
        with pytest.raises(dl.InputError, match="from 1 to 11"):
            HoldOut.random(table, size)


def test_arguments_of_the_wrong_type_are_named():
    data = dl.datasets.compositional()
    with pytest.raises(dl.InputError, match="block's name"):
        dl.systematicity.verdicts(data, inputs=3)
    with pytest.raises(dl.InputError, match="number of items"):
        dl.systematicity.HoldOut.random(data, "2")
