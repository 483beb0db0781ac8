import json

import numpy as np
import pandas as pd
import pytest

import deeplinear as dl
from deeplinear.sweeps import cells, runner

TABLE = "item,a,b,c\nx,1,0,1\ny,1,1,0\nz,0,1,0\n"
WORDS = "chain,shape,colour,word\n" + "".join(
    f"{chain},{shape},{colour},{word}\n"
    for chain, words in ((1, "kapi kamo nupi numo"), (2, "wa hepo lini gu"))
    for (shape, colour), word in zip(["ar", "ab", "or", "ob"], words.split(), strict=True)
)


def strengths(row, count):
    return [row[f"strength_{mode + 1}"] for mode in range(count)]


def test_each_row_is_the_chain_of_its_settings(run, fig2):
    grid = fig2 | {
        "dataset": {"source": "compositional", "r": [1, 2]},
        "channel": {"mix": [0, 0.2]},
        "seed": [3, 7],
        "table": {"rows": "generations", "tolerance": 0.01},
    }
    table = run(grid)
    assert len(table) == 8 * 3
    assert table.attrs["axes"] == ["r", "mix"]
    for _, row in table.iterrows():
        data = dl.datasets.compositional(r=row["r"])
        network = dl.Network(hidden=50, init_scale=2e-4)
        result = dl.iterate(
            data, network, generations=3, epochs=1250, rate=0.008, seed=row["seed"],
            channel=dl.channels.Mix(row["mix"]), records=1,
        )[row["generation"]]  # fmt: skip
        finals, ends = result.final_strengths, data.spectrum.asymptotes
        assert strengths(row, 8) == pytest.approx(finals, rel=1e-9)
        errors = data.targets - data.inputs @ result.mapping().T
        assert row["error"] == pytest.approx(np.sum(errors**2) / 16)
        assert row["loss"] == pytest.approx(float(result.loss[-1]))
        assert row["surviving_modes"] == np.sum(finals > ends / 2)
        assert row["kept_modes"] == np.sum(abs(finals - ends) < 0.01)
        assert row["lost_modes"] == np.sum(finals < 0.01)


def test_open_settings_are_shown_as_they_were_worked_out(run):
    row = run({"dataset": "compositional"}).iloc[0]
    chain = dl.iterate(dl.datasets.compositional())
    assert (row["solved_by"], row["generation"]) == ("theory", 9)
    assert (row["epochs"], row["rate"]) == (chain.schedule.epochs, chain.schedule.rate)


def test_data_known_only_by_their_spectrum(run):
    dataset = {"source": "compositional", "nx": 4, "spectrum_only": [False, True]}
    rows, groups = run({"dataset": dataset}).to_dict("records")
    assert groups["error"] == pytest.approx(rows["error"])
    assert groups["surviving_modes"] == rows["surviving_modes"] > 1


def test_time_fixes_the_bottleneck_across_rates(run, fig2):
    table = run(fig2 | {"bottleneck": {"time": 10, "rate": [0.008, 0.004], "generations": 1}})
    assert table["epochs"].tolist() == [1250, 2500]


def test_a_population_is_averaged(run, fig2):
    row = run(fig2 | {"channel": {"population": 3, "parents": 2}}).iloc[0]
    chain = dl.iterate(
        dl.datasets.compositional(), dl.Network(**fig2["network"]), **fig2["bottleneck"],
        population=dl.Population(3, 2),
    )  # fmt: skip
    mean = np.mean([learner.final_strengths for learner in chain.populations[-1]], axis=0)
    assert strengths(row, 8) == pytest.approx(mean)


def test_reader_options_and_datasets_in_memory(run, tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    dataset = {"source": tmp_path / "t.csv", "drop": ["b", "c"], "center": [False, True]}
    table = run({"dataset": dataset})
    for center, (_, row) in zip([False, True], table.iterrows(), strict=True):
        data = dl.read_table(tmp_path / "t.csv", drop="b,c", center=center)
        assert row["strength_1"] == pytest.approx(dl.iterate(data).final_strengths[-1, 0])
        assert run({"dataset": data})["strength_1"][0] == row["strength_1"]


def test_lexicons_are_decoded_and_measured(run, tmp_path):
    (tmp_path / "words.csv").write_text(WORDS)
    columns = {"meaning": ["shape", "colour"], "signal": "word"}
    table = run(
        {
            "dataset": {"source": tmp_path / "words.csv", **columns, "where": {"chain": [1, 2]}},
            "bottleneck": {"generations": 3},
            "channel": {"taught": 3},
            "seed": 5,
        }
    )
    assert table["where.chain"].tolist() == [1, 2]
    for _, row in table.iterrows():
        start = dl.read_lexicon(
            tmp_path / "words.csv", **columns, where={"chain": row["where.chain"]}
        )
        channel = dl.channels.Decode() >> dl.channels.Sample(3)
        chain = dl.language.iterate_words(start, channel=channel, generations=3, seed=5)
        expected = dl.language.measure(chain, seed=5).iloc[-1]
        for name in ("distinct", "structure", "mantel_z", "transmission_error"):
            assert row[name] == pytest.approx(expected[name], nan_ok=True)


def test_a_generator_can_take_each_cells_seed(run):
    grid = {"bottleneck": {"generations": 1}, "table": {"permutations": 0}, "seed": [1, 2]}
    own = run(grid | {"dataset": {"source": "random_language", "seed": "cell"}})
    crossed = run(grid | {"dataset": {"source": "random_language", "seed": [1, 2]}})
    assert own["error"].tolist() == crossed.query("seed == dataset_seed")["error"].tolist()
    assert crossed["error"].nunique() == 4


def test_other_learners(run, fig2):
    pytest.importorskip("equinox")
    shape = {"hidden": 16, "init_scale": 1e-2}
    networks = [
        shape | {"activation": ["linear", "identity", "tanh"]},
        shape | {"rule": "hebbian"},
        shape | {"modules": [["compositional", "compositional"], ["all", "holistic"]]},
    ]
    bottleneck = {"epochs": 300, "rate": 0.02, "generations": 2}
    table = run(fig2 | {"network": networks, "bottleneck": bottleneck})
    assert set(table["status"]) == {"done"}, table["reason"].tolist()
    linear, identity, *others = table["error"]
    assert identity == pytest.approx(linear, rel=1e-7)
    assert all(abs(other / linear - 1) > 1e-4 for other in others)


def test_a_cell_that_fails_is_a_row_and_the_rest_go_on(run, fig2):
    grid = fig2 | {"dataset": {"source": "compositional", "ny": [2, 9]}}
    table = run(grid | {"bottleneck": {"rate": [50, 0.008], "epochs": 10}})
    assert table["status"].tolist() == ["failed", "done", "failed", "failed"]
    assert "diverges" in table["reason"][0]
    assert "ny must be" in table["reason"][3]
    assert table["loss"].notna().tolist() == [False, True, False, False]
    assert (table.attrs["done"], table.attrs["failed"]) == (1, 3)


def test_only_failures_that_may_pass_are_tried_again(run, fig2, tmp_path, monkeypatch):
    grid = fig2 | {"bottleneck": {"rate": [50, 0.008], "epochs": 10}}
    real = cells.run_chain

    def short_of_memory(data, settings):
        if settings["rate"] < 1:
            raise MemoryError("no room")
        return real(data, settings)

    with monkeypatch.context() as patch:
        patch.setattr(cells, "run_chain", short_of_memory)
        assert run(grid, out=tmp_path)["reason"][1] == "MemoryError: no room"
    again = run(grid, out=tmp_path)
    assert (again.attrs["reused"], again["status"].tolist()) == (1, ["failed", "done"])


def test_a_wider_grid_runs_only_the_new_cells(run, fig2, tmp_path):
    run(fig2 | {"seeds": 2}, out=tmp_path)
    wider = run(fig2 | {"seeds": 3}, out=tmp_path)
    assert wider.attrs["reused"] == 2
    assert len((tmp_path / "sweep.cells.jsonl").read_text().splitlines()) == 3
    pd.testing.assert_frame_equal(wider, run(fig2 | {"seeds": 3}), check_exact=True)


@pytest.mark.parametrize(
    "change",
    [
        {"dataset": "compositional:r=1"},
        {"dataset": {"source": "compositional", "whiten": True}},
        {"network": {"hidden": 49, "init_scale": 2e-4, "method": "descent"}},
        {"bottleneck": {"epochs": 1251, "rate": 0.008, "generations": 3}},
        {"channel": {"same_start": True}},
        {"seed": 1},
        {"table": {"tolerance": 0.1}},
    ],
)
def test_a_changed_setting_reuses_nothing(change, run, fig2, tmp_path):
    run(fig2, out=tmp_path)
    assert run(fig2 | change, out=tmp_path).attrs["reused"] == 0
    assert run(fig2 | {"figure": {"measure": "loss"}}, out=tmp_path).attrs["reused"] == 1


@pytest.mark.parametrize("graph", [False, True])
def test_a_changed_file_reuses_nothing(graph, run, tmp_path):
    file = tmp_path / "t.csv"
    text = "from,to,weight\na,b,1\nb,c,1\n" if graph else TABLE
    grid = {"dataset": {"source": "graph", "edges": str(file)} if graph else file}
    file.write_text(text)
    before = run(grid, out=tmp_path)
    file.write_text(text)
    assert run(grid, out=tmp_path).attrs["reused"] == 1
    file.write_text(text.replace("1", "2", 1))
    after = run(grid, out=tmp_path)
    assert (after.attrs["reused"], after.attrs["done"]) == (0, 1)
    assert after["strength_1"][0] != before["strength_1"][0]


def test_another_version_reuses_nothing(run, fig2, tmp_path, monkeypatch):
    run(fig2, out=tmp_path)
    monkeypatch.setattr(runner, "__version__", "99.0")
    assert run(fig2, out=tmp_path).attrs["reused"] == 0


def test_a_worker_of_another_version_is_refused(run, fig2, monkeypatch):
    monkeypatch.setattr(cells, "__version__", "99.0")
    with pytest.raises(dl.InputError, match="same version"):
        run(fig2)


def test_a_torn_line_costs_only_its_own_cell(run, fig2, tmp_path):
    whole = run(fig2 | {"seeds": 3}, out=tmp_path)
    journal = tmp_path / "sweep.cells.jsonl"
    journal.write_bytes(journal.read_bytes()[:-40])
    mended = run(fig2 | {"seeds": 3}, out=tmp_path)
    assert mended.attrs["reused"] == 2
    assert json.loads(journal.read_text().splitlines()[-1])["rows"]
    pd.testing.assert_frame_equal(mended, whole, check_exact=True)


def test_csv_and_parquet_hold_the_table(run, fig2, tmp_path):
    grid = fig2 | {"network": {"depth": 3, "hidden": [[9, 8], 8, [8]]}}
    table = run(grid, out=tmp_path / "t.parquet")
    assert table["hidden"].tolist() == ["[9, 8]", "8", "[8]"]
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.parquet"), table)
    assert run(grid, out=tmp_path / "t.csv").attrs["reused"] == 3
    written = pd.read_csv(tmp_path / "t.csv")
    np.testing.assert_allclose(written["loss"], table["loss"], rtol=1e-12)


def test_a_long_seed_keeps_its_digits(run, fig2):
    assert run(fig2 | {"seed": [2**63 + 1, 1]})["seed"].map(int).tolist() == [2**63 + 1, 1]


def test_the_table_never_replaces_the_data(run, tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    with pytest.raises(dl.InputError, match="own data"):
        run({"dataset": tmp_path / "t.csv"}, out=tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == TABLE
