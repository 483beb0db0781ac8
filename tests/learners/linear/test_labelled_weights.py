"""Starting weights that carry labels are matched by them."""

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl


def test_inputs_hidden_units_and_features_go_by_name():
    lower = pd.DataFrame([[0.1, 0.2], [0.3, -0.1]], ["p", "q"], ["robin", "otter"])
    upper = pd.DataFrame([[0.2, 0.1], [0.0, 0.4]], ["flies", "swims"], ["p", "q"])
    data = dl.Dataset(targets=pd.DataFrame(np.eye(2), lower.columns, upper.index))
    shuffled = [lower.iloc[:, ::-1], upper.iloc[::-1, ::-1]]
    run = dl.learn(data, initial_weights=shuffled, epochs=5, rate=0.01)
    assert np.allclose(run.mapping(0), upper @ lower)
    with pytest.raises(dl.InputError, match="labels of `initial_weights`"):
        dl.Network(initial_weights=shuffled)
