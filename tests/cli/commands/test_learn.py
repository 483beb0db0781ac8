import numpy as np
import pandas as pd

import deeplinear as dl


def test_learn_leads_with_dimensions(cli, examples, tmp_path):
    table = pd.read_csv(examples / "living_things.csv")
    table.assign(frequency=1 / (table.index + 1)).to_csv("weighted.csv", index=False)
    network = ["--hidden", 32, "--pi0", 1e-6, "--rate", 0.05, "--epochs", 1500]
    result = cli("learn", "weighted.csv", "--weight", "frequency", *network, "--out", "results")
    assert "When each dimension is learned" in result.out and "Mode" not in result.out
    stages = pd.read_csv(tmp_path / "results/dimension_stages.csv")
    data = dl.read_table("weighted.csv", weight="frequency")
    run = dl.learn(data, dl.Network(hidden=32, pi0=1e-6), rate=0.05, epochs=1500, records=301)
    roots = data.weights[:, None] ** 0.5
    items, sizes, features = np.linalg.svd(data.targets * roots, full_matrices=False)
    shares = np.array(
        [np.diag(items.T @ (run.outputs(n) * roots) @ features.T) for n in run.epochs]
    )
    expected = run.times[(shares / sizes >= 0.5).argmax(axis=0)][:4]
    assert ((stages["half_time"][:4] / expected - 1).abs() < 0.03).all()
    assert "dimension_stages" in cli("learn", examples / "living_things.csv", "--json").json()
