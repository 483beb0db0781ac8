"""A local worker process: calls arrive pickled on stdin, and their results leave on stdout."""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any


def main() -> None:
    """Answer calls until the driver is gone."""
    # Ctrl-C reaches the driver too, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever a library prints must not get among the answers.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls,), daemon=True).start()
    answer: Any = None
    import deeplinear.sweeping.batches  # noqa: F401 (a broken install must fail before "ready")

    while True:
        pickle.dump(answer, answers)
        answers.flush()
        try:
            function, arguments = pickle.loads(calls.get())
            answer = function(*arguments)
        except Exception as error:
            answer = error


def _listen(calls: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes however the driver ends, so not even `kill -9` leaves this one running."""
    try:
        # Python would wait for the lock of sys.stdin if the main thread ended first.
        with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as pipe:
            while True:
                calls.put(pickle.load(pipe))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
