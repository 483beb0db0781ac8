"""Work on several cores gives what one core gives. A fresh process has not loaded JAX, so forks."""

import subprocess
import sys
import time

import psutil
import pytest

from deeplinear import parallel

START = (
    "import os, time, deeplinear as dl\nfrom deeplinear import parallel as p\np.cores = lambda: 2\n"
)
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def python(code):
    return subprocess.run(
        [sys.executable, "-c", START + code], capture_output=True, text=True, timeout=300
    )


def test_results_errors_and_deaths_of_workers():
    done = python("""
own = os.getpid()
found = p.run_many("Work", lambda n: (n * n, os.getpid(), lambda: n), range(9))
assert [(one[0], one[2]()) for one in found] == [(n * n, n) for n in range(9)]
assert own not in [one[1] for one in found]
for work in (lambda n: 1 / n and time.sleep(600), lambda n: os._exit(9)):
    try:
        p.run_many("Work", work, range(2))
    except (ZeroDivisionError, dl.TooLargeError) as error:
        print(type(error).__name__)
""")
    assert done.stdout.split() == ["ZeroDivisionError", "TooLargeError"], done.stderr


def test_cores_change_no_number_and_no_file(tmp_path, examples):
    done = python(f"""
words = dl.read_paradigms({str(examples / "verbs.csv")!r}, form="past", weight="frequency")
for count in (2, 1):
    p.cores = lambda: count
    dl.inflect(words, chains=2, generations=4).write({str(tmp_path)!r} + f"/{{count}}")
""")
    files = [{f.name: f.read_bytes() for f in (tmp_path / n).glob("[!.]*")} for n in "12"]
    assert "change.png" in files[0] and files[0] == files[1], done.stderr


def test_workers_end_with_a_killed_parent():
    code = "p.run_many('Work', lambda n: (print(flush=True), time.sleep(600)), range(2))"
    with subprocess.Popen([sys.executable, "-c", START + code], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline(), parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()
        # The pipe closes once no worker holds it.
        assert parent.communicate(timeout=60)[0] == b"" and len(children) == 2


def test_threads_where_a_fork_is_unsafe(monkeypatch):
    monkeypatch.setattr(parallel, "_UNFORKABLE", ("time",))
    monkeypatch.setattr(parallel, "cores", lambda: 2)

    def slow_first(number):
        time.sleep(0.05 * (number == 0))
        return number

    assert parallel.run_many("Work", slow_first, range(5), thread_safe=True) == list(range(5))


def test_started_work_goes_on_beside_the_parent(tmp_path):
    done = python(f"""
import pathlib
mark = pathlib.Path({str(tmp_path / "mark")!r})
with p.started([lambda: mark.touch() or 7]) as finish:
    for _ in range(3000):
        if not mark.exists():
            time.sleep(0.01)
    print(mark.exists(), *finish("Work", ""))
""")
    assert done.stdout.split() == ["True", "7"], done.stderr


def test_cores_change_no_staircase_and_no_split():
    done = python("""
import numpy as np
table = 1.0 * (np.random.default_rng(0).random((1100, 12)) < 0.4)
for count in (2, 1):
    p.cores = lambda: count
    stairs = dl.staircase(dl.Dataset(targets=table[:30], weights=1 / np.arange(1, 31))).table
    splits = dl.semantics.develop(dl.learn(dl.Dataset(targets=table))).values["splits"]
    print(stairs["survives"].round(6).tolist(), splits["epoch"].round(6).tolist())
""")
    first, second = done.stdout.splitlines()
    assert first == second and len(first) > 100, done.stderr


def test_an_error_ends_workers_that_are_answering():
    done = python("""
for turn in range(12):
    try:
        with p.started([lambda: bytes(30_000_000)] * 4):
            time.sleep(0.01 * turn)
            raise KeyError
    except KeyError:
        print(turn)
""")
    assert done.stdout.split()[-1] == "11", done.stderr
