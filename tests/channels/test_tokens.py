import numpy as np
from scipy.sparse import csr_array

import deeplinear as dl
from deeplinear.channels import Decode, Tokens


def test_tokens_are_drawn_by_frequency():
    data = dl.Dataset(targets=np.eye(3), weights=[90, 9, 1])
    rng = np.random.default_rng(0)
    lessons = [Tokens(50).apply(data, data, rng) for _ in range(1000)]
    counts = np.array([lesson.weights * lesson.info["tokens"] for lesson in lessons])
    np.testing.assert_allclose(counts, counts.round(), atol=1e-9)
    np.testing.assert_allclose(counts.mean(axis=0), [45, 4.5, 0.5], atol=0.2)
    assert abs((counts[:, 2] == 0).mean() - 0.99**50) < 0.04


def test_a_plain_network_forgets_an_item_that_it_never_hears():
    data = dl.Dataset(targets=np.eye(3), weights=[1, 1, 1e-9])
    chain = dl.iterate(data, generations=2, epochs=2000, rate=0.1, channel=Tokens(40))
    np.testing.assert_allclose(chain[-1].outputs(), np.diag([1, 1, 0]), atol=0.01)


def choices(count):
    targets = csr_array(
        ([1.0, 0.0] * count, [0, 2] * count, [*range(0, 2 * count + 1, 2), 2 * count])
    )
    return dl.Dataset(np.ones((count + 1, 1)), targets, sparse=True, info={"choices": True})


def test_decoding_takes_the_largest_of_the_open_choices():
    data = choices(2)
    lesson = data.with_targets([[-2, 9, -1], [0.5, 9, 0.5], [1, 2, 3]])
    spoken = Decode().apply(lesson, data, np.random.default_rng(0))
    assert spoken.targets.tolist() == [[0, 0, 1], [1, 0, 0], [0, 0, 0]]


def test_decoding_at_a_temperature_is_a_softmax():
    data = choices(4000)
    spoken = Decode(0.5).apply(data, data, np.random.default_rng(0))
    assert abs(spoken.targets[:-1, 0].mean() - 1 / (1 + np.exp(-2))) < 0.02
