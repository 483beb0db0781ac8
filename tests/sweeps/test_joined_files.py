"""A sweep's table takes its frequencies from other files."""

import deeplinear as dl

FILES = {
    "norms.csv": "animal,flies,swims\nrobin,1,0\notter,0,1\n",
    "freq-birds.csv": "word,n\nrobin,9\n",
    "freq-beasts.csv": "word,n\notter,1\n",
    "kinds.csv": "word,kind\notter,beast\nrobin,bird\n",
    "sweep.toml": '[dataset]\nsource = "norms.csv"\njoin = ["freq-*.csv", "kinds.csv"]\n'
    'weight = "n"\ncategories = "kind"\nweight_power = [0, 1]\n'
    "[bottleneck]\nepochs = 400\nrate = 0.1\ngenerations = 2\n",
}


def test_the_files_lie_beside_the_sweep_and_the_power_is_an_axis(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    table = dl.sweep(tmp_path / "sweep.toml", out=tmp_path / "out")
    # The rare otter is not learned in time, unless the frequencies are levelled.
    assert table.groupby("weight_power")["surviving_modes"].max().to_dict() == {0: 2, 1: 1}
