"""Record what a release does, for `test_release.py` to hold later versions to.

Run it only on a release's own source, from the repository's root:

    git worktree add ../release d812fdb
    PYTHONPATH=../release/src:tests python -m release.record
"""

import contextlib
import json
import os
import re
import tempfile

import numpy as np
from release import commands, results

# Accepted, but left out of the help.
_HIDDEN_FLAGS = {"plan": ["--seed"]}


def flags(command):
    """The flags that `command` accepts. Those that take a value end in "="."""
    _, text = commands.run(command, "--help")
    rows = re.findall(r"^│[ *]+(--[\w-]+)(?: +(--[\w-]+))?", text, re.MULTILINE)
    names = sorted(
        {*(name for row in rows for name in row), *_HIDDEN_FLAGS.get(command, ())} - {"", "--help"}
    )
    accepted = []
    for name in names:
        if commands.run(command, f"{name}=1", "--help")[0] == 0:
            accepted.append(f"{name}=")
        elif commands.run(command, name, "--help")[0] == 0:
            accepted.append(name)
    return " ".join(accepted)


def plain(value):
    """Arrays as lists, to twelve digits."""
    array = np.asarray(value) if not isinstance(value, list) or np.isscalar(value[0]) else None
    if array is None:
        return [plain(part) for part in value]
    if array.dtype.kind != "f":
        return array.tolist()
    return np.vectorize(lambda number: float(f"{number:.12g}"))(array).tolist()


def in_empty_folder(job, *arguments):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return job(*arguments)


def write(name, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    path = commands.HERE / "recorded" / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record():
    os.environ["COLUMNS"] = "250"
    names = sorted({line.split()[0] for line in commands.JOBS.values()})
    printed = {job: in_empty_folder(commands.printed_json, job) for job in commands.JOBS}
    write("flags", {command: flags(command) for command in names})
    write("json_keys", {job: sorted(commands.key_paths(value)) for job, value in printed.items()})
    write("sweep_columns", results.sweep_columns())
    write("chains", {n: plain(in_empty_folder(commands.saved_chain, n)) for n in commands.CHAINS})
    write(
        "results",
        {
            name: {key: plain(value) for key, value in job().items()}
            for name, job in results.RESULTS.items()
        },
    )


if __name__ == "__main__":
    record()
