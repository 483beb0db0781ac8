import numpy as np
import pytest
from scipy.special import expit

import deeplinear as dl
from deeplinear.chains.loop import stream
from deeplinear.kernels.batches import epoch_order
from deeplinear.nonlinear import (
    RogersMcClelland,
    differentiation_epochs,
    item_relation_data,
    item_representations,
)

pytestmark = pytest.mark.slow

DATA = item_relation_data()


def test_the_table():
    assert (DATA.item_count, DATA.input_count, DATA.output_count) == (32, 12, 36)
    assert DATA.targets.sum() == 93

    def facts(pair):
        return set(np.array(DATA.output_names)[DATA.targets[DATA.item_index(pair)] == 1])

    assert facts("canary can") == {"grow", "move", "fly", "sing"}
    assert facts("pine has") == {"roots", "bark", "branches"}
    assert facts("rose isa") == {"living thing", "plant", "flower", "rose"}


def test_training_equals_online_backpropagation_by_hand():
    rng = stream(2, 0, 0)
    first, second, third = (rng.uniform(-0.9, 0.9, s) for s in [(8, 8), (15, 12), (36, 15)])
    shuffle = int(rng.integers(2**52))
    for epoch in range(5):
        for pair in epoch_order(shuffle, epoch, 32):
            item, relation = np.split(DATA.inputs[pair], [8])
            representation = expit(first @ item - 2)
            both = np.concatenate([representation, relation])
            hidden = expit(second @ both - 2)
            output = expit(third @ hidden - 2)
            top = (DATA.targets[pair] - output) * output * (1 - output)
            middle = top @ third * hidden * (1 - hidden)
            bottom = (middle @ second)[:8] * representation * (1 - representation)
            third += 0.1 * np.outer(top, hidden)
            second += 0.1 * np.outer(middle, both)
            first += 0.1 * np.outer(bottom, item)
    run = dl.learn(DATA, RogersMcClelland(init_range=0.9), epochs=5, seed=2)
    np.testing.assert_allclose(run.model().to_attributes, third, atol=1e-12)
    np.testing.assert_allclose(item_representations(run)[-1], expit(first.T - 2), atol=1e-12)


# A separate Numba implementation, with random numbers of its own, kept the order for 200 of 200
# seeds from ±0.1, and for 178 of 200 from ±0.9 (95% interval 84% to 93%). At 89%, 18 and 19 of 20
# are the likeliest counts (28% and 24%). 14 is the highest bound that a correct network misses
# under 1% of the time (0.4%); a random order would give about 3.
@pytest.mark.parametrize(("init_range", "least_in_order"), [(0.1, 20), (0.9, 14)])
def test_coarse_splits_come_first_and_every_fact_is_learned(init_range, least_in_order):
    in_order = 0
    for seed in range(20):
        run = dl.learn(DATA, RogersMcClelland(init_range=init_range), records=601, seed=seed)
        kingdom, kind, item = differentiation_epochs(run)
        in_order += kingdom < kind < item
        np.testing.assert_array_equal(run.outputs() > 0.5, DATA.targets == 1)
    assert in_order >= least_in_order


def test_split_epochs_follow_the_activity_not_the_order_of_the_levels(tmp_path):
    class Scripted(dl.Run):
        def predict(self, inputs, epoch=None):
            return DATA.targets

        def hidden(self, epoch=None, layer=1):
            signs = 1.0 - 2 * (np.arange(32)[:, None] // [16, 8, 4] % 2)
            return signs * (self.schedule.epoch(epoch) >= np.array([70, 20, 40]))

    class Learner:
        def fit(self, data, schedule, rng):
            return Scripted(data, schedule)

    run = dl.learn(DATA, Learner(), epochs=100, rate=1.0)
    for result in (run, dl.load(run.save(tmp_path / "run.nc"))):
        assert differentiation_epochs(result).to_dict() == {"kingdom": 70, "kind": 20, "item": 40}


def test_data_without_items_and_relations_is_refused():
    with pytest.raises(dl.InputError, match="'item' and 'relation'"):
        dl.learn(dl.datasets.compositional(), RogersMcClelland())


def paired(item_codes, categories):
    inputs = np.hstack([item_codes, np.ones((4, 1))])
    blocks = {"item": ["a", "b", "c"], "relation": ["is"]}
    data = dl.Dataset(
        inputs, np.eye(4), input_names=[*"abc", "is"], input_blocks=blocks, categories=categories
    )
    return dl.learn(data, RogersMcClelland(), epochs=2)


def test_items_may_share_units_but_categories_must_nest():
    codes = [[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]]
    run = paired(codes, {"size": [*"xxyy"], "colour": [*"xyxy"]})
    assert list(item_representations(run)["item"]) == ["a", "a+b", "b+c", "c"]
    with pytest.raises(dl.NotApplicableError, match="'colour' cuts across"):
        differentiation_epochs(run)
    with pytest.raises(dl.NotApplicableError, match=r"semantics\.splits"):
        item_representations(dl.learn(dl.datasets.compositional()))


def test_the_study_holds_and_draws(tmp_path):
    result = dl.reproduce("semantic-fig2", out=tmp_path)
    assert result.holds and (tmp_path / "semantic-fig2.png").stat().st_size
