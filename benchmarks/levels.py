"""The level and the power of every p-value and interval, where the truth is known.

    python benchmarks/levels.py [COMMAND ...]

It exits with status 1 if a row is over its bound.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from calibration.simulation import MOST_WRONG, simulations
from threadpoolctl import threadpool_limits


def rows(number):
    one = simulations()[number]
    with threadpool_limits(1):
        wrong, found = one.verdicts(False, one.trials), one.verdicts(True, one.trials // 4)
    power = found.mean().reindex(wrong.columns)
    return [
        (one.command, name, one.setting, column.count(), column.mean(), power[name], one.effect)
        for name, column in wrong.items()
    ]


def main():
    wanted = sys.argv[1:]
    chosen = [n for n, one in enumerate(simulations()) if not wanted or one.command in wanted]
    print(
        "| Command | Statistic | Setting | Trials | Wrong | Power | Against |\n" + "|---" * 7 + "|"
    )
    over = 0
    with ProcessPoolExecutor() as pool:
        for part in pool.map(rows, chosen):
            for *names, count, wrong, power, effect in part:
                shares = [f"{wrong:.1%}", f"{power:.0%}"]
                cells = [
                    *names,
                    str(count),
                    *(text.replace("nan%", "–") for text in shares),
                    effect,
                ]
                print(f"| {' | '.join(cells)} |", flush=True)
                over += wrong > MOST_WRONG
    print(f"\n{over} rows are wrong in over {MOST_WRONG:.1%} of their trials.")
    return bool(over)


if __name__ == "__main__":
    sys.exit(main())
