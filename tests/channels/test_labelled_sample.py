"""Frequencies that carry labels are matched by them."""

import numpy as np
import pandas as pd

import deeplinear as dl


def test_a_sample_by_a_series_can_be_saved_and_rerun(tmp_path):
    data = dl.Dataset(targets=np.eye(3), item_names=["robin", "otter", "dog"])
    step = dl.channels.Sample(1, by=pd.Series({"dog": 1, "otter": 0, "robin": 0}))
    chain = dl.iterate(data, channel=step, generations=2, epochs=5, rate=0.01)
    chain.save(tmp_path / "a.nc")
    for result in (chain, dl.rerun(dl.load(tmp_path / "a.nc"))):
        assert [run.data.item_names for run in result] == [("dog",)] * 2
