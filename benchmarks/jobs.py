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
    bar: str = ""


#: The jobs that the project holds to a bar. Ten times the size is ten times the items or meanings,
#: or for `fig2` the generations.
MAIN = {
    "leuven-iterate": Job("iterate", "leuven_frequencies", "10 s"),
    "mcrae-zipf": Job("iterate", "mcrae_zipf", "30 s, 1 GB"),
    "mcrae-figure": Job("iterate --out a.png", "mcrae"),
    "leuven-learn": Job("learn", "leuven_zipf", "10 s"),
    "leuven-flow": Job("learn --method flow", "leuven_zipf", "10 s"),
    "language": Job("language --out results", "meanings_10000", "20 s, 1 GB"),
    "topsim": Job("topsim.py", bar="30× a loop"),
    "lexicon-iterate": Job("iterate", "meanings_2700", "30 s"),
    "develop": Job("develop --out results", "many_items", "10 s"),
    "predictive-coding": Job("learn --rule predictive-coding", "ratings", "5 s"),
    "fig2": Job("descent.py fig2 --scale", bar="15× JAX"),
}
#: These run by name or with --all, and at their usual size only.
OTHERS = {
    "help": Job("--help"),
    "mcrae": Job("iterate", "mcrae"),
    "leuven-check": Job("iterate --check", "leuven"),
    "contrastive-hebbian": Job("learn --rule contrastive-hebbian", "ratings"),
    "hebbian": Job("learn --rule hebbian", "ratings"),
    "anti-hebbian": Job("learn --rule anti-hebbian", "ratings"),
    "beckner": Job("language --out results", "beckner"),
    "refusal": Job("language --permutations 100000000000", "meanings_10000"),
    "inflect": Job("inflect --out results", "verbs", "60 s, 1 GB"),
    "paradigms": Job("inflect --out results", "paradigms"),
    "reproduce-iterated": Job("reproduce iterated"),
    "reproduce": Job("reproduce"),
}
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
    remarks = [text.partition(". ")[0] for text in said if " will take about " in text]
    if seconds >= limit:
        remarks.append("Stopped at the time limit")
    elif child.returncode:
        remarks.append(f"{'Refused' if child.returncode == 2 else 'FAILED'}: {said[-1][:160]}")
    elif ".py" in job.command:
        remarks.append(" ".join(said[-1].split()))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    cpu, bar = usage.ru_utime + usage.ru_stime, job.bar if scale == 1 else ""
    return f"{seconds:7.1f} s{cpu:7.1f} s{peak:7,.0f} MB  {bar:<12}{'; '.join(remarks)}".rstrip()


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
    print(f"{'Job':<20}{'Size':>4}{'Wall':>9}{'CPU':>9}{'Memory':>10}  Bar")
    for scale in [1] * (not options.tenfold) + [10] * (not options.usual):
        for name in options.jobs or (jobs if options.all else MAIN):
            if scale == 1 or name in MAIN:
                print(
                    f"{name:<20}{scale:>3}×{measure(jobs[name], scale, options.limit)}", flush=True
                )


if __name__ == "__main__":
    main()
