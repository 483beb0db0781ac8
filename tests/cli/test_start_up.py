"""Start-up is most of a short job, so a command loads only the libraries that it uses."""

import subprocess
import sys

SCRIPT = """
import sys
from deeplinear.cli.app import main
try:
    main(sys.argv[1:])
finally:
    print(sorted({"numba", "scipy.linalg", "scipy.special", "xarray"} & set(sys.modules)))
"""


def test_a_small_flow_and_its_files_need_neither_numba_nor_scipy(examples, tmp_path):
    flags = ["--rule", "predictive-coding", "--method", "flow", "--out", tmp_path]
    line = [sys.executable, "-c", SCRIPT, "learn", examples / "living_things.csv", *flags]
    printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines()[-1] == "[]"
