"""A local worker process: calls arrive pickled on stdin, and their results leave on stdout."""

import os
import pickle
import queue
import signal
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO


def main() -> None:
    """Answer calls until the driver is gone."""
    # Ctrl-C reaches the driver too, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever a library prints must not get among the answers.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # On Windows, loading a library such as NumPy hangs while a thread reads stdin (numpy#24290),
    # and cells load more of them later. So the pipe moves away from stdin.
    pipe = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    import deeplinear.sweeps.cells  # noqa: F401 (a broken install must fail before "ready")

    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, calls), daemon=True).start()
    answer: Any = None
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        try:
            function, arguments = pickle.loads(calls.get())
            answer = function(*arguments)
        except Exception as error:
            answer = error


def _listen(pipe: BinaryIO, calls: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes however the driver ends, so not even `kill -9` leaves this one running."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
