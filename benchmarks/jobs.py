"""Wall time and peak memory of whole jobs, at their usual size and at ten times that.

    DEEPLINEAR_DATA=... python benchmarks/jobs.py [JOB ...] [--usual] [--all] [--limit SECONDS]

Each job runs in a process of its own, from its file to its files, after a few small commands have
filled the caches of compiled code. Needs Linux or macOS.
"""

# A child's peak memory starts from its parent's size, so this file imports nothing heavy.
import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
DEEPLINEAR = [sys.executable, "-m", "deeplinear"]
# An installed package has its bytecode written already.
ENVIRONMENT = {key: text for key, text in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


@dataclass(frozen=True)
class Job:
    """A command on the file that `source`, a function of job_inputs.py, writes.

    With no source, a command that starts with a .py file runs that script, and is given the scale.
    The script's last line is shown.
    """

    command: str
    source: str = ""
    bar: float | None = None


#: The jobs that the project holds to a bar, in units of the time that `UNIT` takes. Ten times the
#: size is ten times the items, meanings, stems or chains.
MAIN = {
    "things": Job("iterate", "things", 2.5),
    "leuven-iterate": Job("iterate", "leuven_frequencies", 7),
    "leuven-learn": Job("learn", "leuven_zipf", 5),
    "mcrae-zipf": Job("iterate", "mcrae_zipf", 12),
    "leuven-check": Job("iterate --check", "leuven", 8),
    "develop": Job("develop", "many_items", 4),
    "lexicon-iterate": Job("iterate", "meanings_2700", 7),
    "inflect": Job("inflect", "verbs", 12),
    "paradigms": Job("inflect", "paradigms", 25),
    "score": Job("score --kind similarity", "similarities", 15),
    "fit": Job("fit", "beckner_lessons", 30),
    "reproduce": Job("reproduce --out figures", bar=40),
}
#: These run by name or with --all, and at their usual size only.
OTHERS = {
    "help": Job("--help"),
    "mcrae": Job("iterate", "mcrae"),
    "language": Job("language --out results", "meanings_10000"),
    "topsim": Job("topsim.py"),
    "predictive-coding": Job("learn --rule predictive-coding", "ratings"),
    "beckner": Job("language --out results", "beckner"),
    "dutch": Job("inflect", "many_stems"),
}
UNIT = [sys.executable, "-c", "import numpy, pandas, matplotlib.pyplot"]
WARMING = (
    "iterate living_things.csv --hidden 32 --generations 2",
    "learn living_things.csv --rule hebbian --epochs 10",
    "inflect verbs.csv --stem stem --form past --chains 1 --generations 1",
)


def command_line(job, scale, folder):
    words = job.command.split()
    if words[0].endswith(".py"):
        return [sys.executable, HERE / words[0], *words[1:], str(scale)]
    if not job.source:
        return DEEPLINEAR + words
    writing = [sys.executable, HERE / "job_inputs.py", job.source, str(scale), folder]
    return DEEPLINEAR + words + json.loads(subprocess.check_output(writing, env=ENVIRONMENT))


def unit():
    """The median of three, in seconds."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(UNIT, env=ENVIRONMENT, check=True)
        times.append(time.perf_counter() - start)
    return sorted(times)[1]


def measure(job, scale, limit):
    """A line of the table."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        line, start = command_line(job, scale, folder), time.perf_counter()
        child = subprocess.Popen(line, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=output)
        (timer := threading.Timer(limit, child.kill)).start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        timer.cancel()
        output.seek(0)
        said = output.read().splitlines() or [""]
    remarks = []
    if seconds >= limit:
        remarks.append("Stopped at the time limit")
    elif child.returncode:
        remarks.append(f"{'Refused' if child.returncode == 2 else 'FAILED'}: {said[-1][:160]}")
    elif ".py" in job.command:
        remarks.append(" ".join(said[-1].split()))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    cpu, bar = usage.ru_utime + usage.ru_stime, (job.bar if scale == 1 else None) or ""
    figures = f"{seconds:7.1f} s{cpu:7.1f} s{peak:7,.0f} MB{seconds / unit():7.1f}{bar:>5}"
    return f"{figures}  {'; '.join(remarks)}".rstrip()


def warm_up():
    for words in map(str.split, WARMING):
        words[1] = HERE.parent / "examples" / words[1]
        with tempfile.TemporaryDirectory() as folder:
            line = [*DEEPLINEAR, *words, "--out", folder]
            subprocess.run(line, env=ENVIRONMENT, check=True, capture_output=True)


def main():
    jobs = MAIN | OTHERS
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(jobs))
    parser.add_argument("--usual", action="store_true", help="only the usual sizes")
    parser.add_argument("--tenfold", action="store_true", help="only ten times the sizes")
    parser.add_argument("--all", action="store_true", help="also the jobs that have no bar")
    parser.add_argument("--limit", type=float, default=180, help="seconds for each run")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(jobs):
        parser.error(f"choose among {', '.join(jobs)}; got {unknown.pop()}")
    if not Path(os.environ.get("DEEPLINEAR_DATA", ""), "leuven").is_dir():
        parser.error("set DEEPLINEAR_DATA to the folder of published tables")
    ENVIRONMENT["DEEPLINEAR_DATA"] = str(Path(os.environ["DEEPLINEAR_DATA"]).resolve())
    warm_up()
    print(f"{'Job':<20}{'Size':>4}{'Wall':>9}{'CPU':>9}{'Memory':>10}  Units  Bar")
    for scale in [1] * (not options.tenfold) + [10] * (not options.usual):
        for name in options.jobs or (jobs if options.all else MAIN):
            if scale == 1 or (name in MAIN and jobs[name].source):
                print(
                    f"{name:<20}{scale:>3}×{measure(jobs[name], scale, options.limit)}", flush=True
                )


if __name__ == "__main__":
    main()
