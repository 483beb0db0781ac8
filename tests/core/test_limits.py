"""The limits on memory and cores, in made-up cgroup trees and under a real `ulimit`."""

import math
import subprocess
import sys

import pytest

from deeplinear import machine
from deeplinear.errors import TooLargeError

SLURM_2 = {
    "slurm/job/memory.max": "900000000",
    "slurm/job/memory.current": "500000000",
    "slurm/job/memory.stat": "anon 200000000\nactive_file 100000000\ninactive_file 200000000",
    "slurm/job/cpu.max": "50000 100000",
    "slurm/job/step/memory.max": "max",
    "slurm/job/step/cpu.max": "max 100000",
    "slurm/other/memory.max": "1",
}
SLURM_1 = {
    "memory/memory.limit_in_bytes": "9223372036854771712",
    "memory/slurm/job/memory.limit_in_bytes": "900000000",
    "memory/slurm/job/memory.usage_in_bytes": "500000000",
    "memory/slurm/job/memory.stat": "inactive_file 0\ntotal_inactive_file 300000000",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/cpu.cfs_period_us": "100000",
    "cpu,cpuacct/slurm/cpu.cfs_quota_us": "50000",
    "cpu,cpuacct/slurm/cpu.cfs_period_us": "100000",
}
CONTAINER = {"memory.max": "700000000", "cpu.max": "50000 100000"}


@pytest.fixture
def join(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_ROOT", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "memberships")

    def join(memberships, files):
        for name, text in (files | {"memberships": memberships}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    return join


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/slurm/job/step", SLURM_2),
        ("5:memory:/slurm/job/step\n3:cpu,cpuacct:/slurm/job\n1:name=systemd:/\n0::/", SLURM_1),
        ("0::/", CONTAINER),
        ("0::/docker/not-mounted-here", CONTAINER),
    ],
)
def test_the_tightest_limit_above_the_process_counts(join, memberships, files):
    join(memberships, files)
    assert (machine.memory_left(), machine.core_limit(), machine.cores()) == (7e8, 0.5, 1)
    with pytest.raises(TooLargeError, match=r"0\.7 GB is free"):
        machine.require_memory(1e8, "It", "")


def test_without_cgroups_there_is_no_limit(join):
    assert machine.memory_left() == machine.core_limit() == math.inf


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_ulimit_counts_less_what_is_in_use():
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (300_000_000,) * 2)\n"
        "from deeplinear.machine import available_memory; print(available_memory())"
    )
    assert 1e8 < float(subprocess.check_output([sys.executable, "-c", script])) < 2.95e8
