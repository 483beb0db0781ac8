import pandas as pd


def test_learn_leads_with_dimensions_only_on_misaligned_data(cli, examples, tmp_path):
    table = pd.read_csv(examples / "living_things.csv")
    table.assign(frequency=1 / (table.index + 1)).to_csv("weighted.csv", index=False)
    network = ["--hidden", 32, "--pi0", 1e-6, "--rate", 0.05, "--epochs", 1100]
    result = cli("learn", "weighted.csv", "--weight", "frequency", *network, "--out", "results")
    assert result.out.index("dimensions learned") < result.out.index("Stages of the modes")
    assert "results: dimensions.png" in result.out
    stages = pd.read_csv(tmp_path / "results/dimension_stages.csv")
    # The medians over seeds, from which one seed strays by a few per cent.
    assert ((stages["half_time"][:4] / [7.4, 27.2, 38.2, 44.8] - 1).abs() < 0.05).all()
    assert "dimension_stages" not in cli("learn", examples / "living_things.csv", "--json").json()
