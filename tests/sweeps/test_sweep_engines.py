"""Real processes: workers, a Dask cluster on loopback, and `kill -9`."""

import json
import multiprocessing
import os
import socket
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import deeplinear as dl
from deeplinear.sweeps import cells, engines
from deeplinear.sweeps.engines import LocalWorkers, WorkerDiedError

pytestmark = pytest.mark.slow

CELLS = 300
LONG = f"""seeds = {CELLS}
dataset = "compositional"
network = {{ hidden = 50, init_scale = 2e-4 }}
bottleneck = {{ epochs = 1250, rate = 0.008, generations = 5 }}
"""


def on_thread(grid):
    with ThreadPoolExecutor(1) as executor:
        return dl.sweep(grid, executor=executor)


@pytest.fixture(scope="module")
def mixed():
    """A grid with randomness, failures, and data too large to send with every batch."""
    large = dl.Dataset(targets=np.random.default_rng(0).random((40, 700)), name="large")
    grid = {
        "dataset": ["compositional", large],
        "network": {"hidden": 12, "init_scale": 1e-3},
        "bottleneck": {"epochs": 200, "rate": [0.008, 1000], "generations": 2},
        "channel": {"noise": [0, 0.1]},
        "seeds": 2,
    }
    table = on_thread(grid)
    assert (table.attrs["done"], table.attrs["failed"]) == (8, 8)
    return grid, table


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    file = tmp_path_factory.mktemp("long") / "long.toml"
    file.write_text(LONG)
    return file, on_thread(file)


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table, expected, check_exact=True)


def stored(out):
    """The keys of the journal's whole lines."""
    journal = out / "sweep.cells.jsonl"
    lines = journal.read_text().splitlines() if journal.exists() else []
    return [json.loads(line)["key"] for line in lines if line.endswith("]}")]


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start(file, out, workers):
    """A driver, as a user's script: one without a main guard, which its workers must not run."""
    code = f"import deeplinear; deeplinear.sweep({str(file)!r}, out={str(out)!r}, "
    code += f"workers={workers}, figure_format=None)"
    (script := out / "script.py").write_text(code)
    driver = psutil.Popen([sys.executable, script])
    wait_until(lambda: len(stored(out)) >= 10 or driver.poll() is not None)
    return driver, driver.children(recursive=True)


def test_local_workers_give_the_same_table(mixed):
    assert_same(dl.sweep(mixed[0], workers=2), mixed[1])


def test_other_executors_give_the_same_table(mixed):
    processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    for executor in (processes, ThreadPoolExecutor(3)):
        with executor:
            assert_same(dl.sweep(mixed[0], executor=executor), mixed[1])
            assert executor.submit(abs, -1).result() == 1


def test_cells_get_one_blas_thread_and_the_caller_keeps_its_own(run, fig2, monkeypatch):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, real = [], cells.run_chain
    monkeypatch.setattr(cells, "run_chain", lambda *cell: seen.append(counts()) or real(*cell))
    with threadpool_limits(2):
        run(fig2)
        assert (seen, counts()) == ([{1}], {2})


def test_resuming_after_the_driver_is_killed(long, tmp_path, run):
    file, expected = long
    driver, workers = start(file, tmp_path, 1)
    driver.kill()
    driver.wait()
    assert workers
    wait_until(lambda: all(map(gone, workers)))
    before = stored(tmp_path)
    assert 10 <= len(before) < CELLS
    table = run(file, out=tmp_path)
    assert table.attrs["reused"] == len(before)
    assert len(stored(tmp_path)) == len(set(stored(tmp_path))) == CELLS
    assert_same(table, expected)


def test_a_killed_worker_is_replaced(long, tmp_path, run):
    file, expected = long
    driver, workers = start(file, tmp_path, 1)
    workers[0].kill()
    assert len(stored(tmp_path)) < CELLS
    assert driver.wait(300) == 0
    assert len(stored(tmp_path)) == len(set(stored(tmp_path))) == CELLS
    assert_same(run(file, out=tmp_path), expected)


def test_a_worker_has_one_blas_thread_and_reports_its_death(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with LocalWorkers(1) as workers:
        assert {pool["num_threads"] for pool in workers.submit(threadpool_info).result()} == {1}
        assert workers.submit(print, "this must not garble the answer").result() is None
        with pytest.raises(WorkerDiedError):
            workers.submit(os._exit, 9).result()


def test_a_cell_that_always_kills_its_worker_fails_alone(fig2):
    class Fragile(Executor):
        def submit(self, function, batch, *arguments):
            future = Future()
            if any(cell.settings["seed"] == 7 for cell in batch):
                future.set_exception(WorkerDiedError())
            else:
                future.set_result(function(batch, *arguments))
            return future

    table = dl.sweep(fig2 | {"seeds": 30}, executor=Fragile(), workers=1)
    assert table.query("status == 'failed'")["seed"].tolist() == [7]
    assert "worker died" in table["reason"][7]


def test_an_executor_that_has_stopped_is_one_clear_error(fig2):
    with ThreadPoolExecutor(1) as executor:
        pass
    with pytest.raises(dl.DeeplinearError, match="stopped answering"):
        dl.sweep(fig2, executor=executor)


@contextmanager
def loopback_cluster(workers, folder):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", scheduler_port=0,
            dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0",
            local_directory=folder / "dask", silence_logs=50,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):  # fmt: skip
        yield client


def test_dask_gives_the_same_table_and_outlives_a_worker(mixed, long, tmp_path, cli):
    with loopback_cluster(2, tmp_path) as client:
        assert_same(dl.sweep(mixed[0], executor=client), mixed[1])
        victim = psutil.Process(next(iter(client.run(os.getpid).values())))
        out, at_kill = tmp_path / "out", []

        def kill():
            wait_until(lambda: len(stored(out)) >= 10)
            victim.kill()
            at_kill.append(len(stored(out)))

        killer = threading.Thread(target=kill, daemon=True)
        killer.start()
        result = cli("sweep", long[0], "--scheduler", client.scheduler.address, "--out", out)
        assert result.code == 0, result.err
        killer.join()
    assert at_kill[0] < CELLS
    assert len(stored(out)) == len(set(stored(out))) == CELLS
    assert_same(dl.sweep(long[0], out=out, figure_format=None), long[1])


def test_dask_processes_without_this_version_are_named_at_once(fig2, tmp_path, monkeypatch):
    with loopback_cluster(1, tmp_path) as client:
        client.run(exec, "import deeplinear.version as version; version.__version__ = '0.0'")
        with pytest.raises(dl.InputError, match=r"worker at tcp://127.* has deeplinear 0\.0\."):
            dl.sweep(fig2, executor=client)
        client.run(exec, "import sys; sys.modules['deeplinear.version'] = None")
        with pytest.raises(dl.InputError, match=r"worker at .* cannot import deeplinear"):
            dl.sweep(fig2, executor=client)
        # This scheduler runs in the test's own process.
        monkeypatch.setattr(engines, "_VERSION", "deeplinear_absent.version:__version__")
        with pytest.raises(dl.InputError, match="scheduler cannot import deeplinear"):
            dl.sweep(fig2, executor=client)


def test_a_worker_does_not_take_its_calls_from_stdin():
    with LocalWorkers(1) as workers:
        assert os.path.samestat(workers.submit(os.fstat, 0).result(), Path(os.devnull).stat())


def test_an_unreachable_scheduler(cli, long, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(engines, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = cli("sweep", long[0], "--scheduler", address)
    assert result.code == 2
    assert f"Cannot reach a Dask scheduler at {address}" in result.err


def test_without_the_extra_it_says_how_to_install(cli, long, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = cli("sweep", long[0], "--scheduler", "")
    assert result.code == 2
    assert ".[cluster]" in result.err
