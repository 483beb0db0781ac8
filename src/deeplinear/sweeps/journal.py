"""Finished cells on disk: a line of JSON for each, appended as it arrives."""

import json
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from deeplinear.results.writing import writing_errors
from deeplinear.sweeps.batches import Result

_SYNC_SECONDS = 5.0


class Journal:
    """A kill can tear only the last line, which is then ignored. Nothing is ever rewritten."""

    def __init__(self, path: Path) -> None:
        self.path, self._sync_due = path, 0.0

    def read(self, keys: Collection[str]) -> dict[str, Result]:
        """The stored results among `keys`. This also makes sure that the file can be written."""
        results, line = {}, b"\n"
        with writing_errors(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as file:
                file.seek(0)
                for line in file:
                    with suppress(ValueError, KeyError, TypeError, AttributeError):
                        result = json.loads(line)
                        if (key := result.pop("key")) in keys and {"rows", "reason"} & set(result):
                            results[key] = result
                if not line.endswith(b"\n"):
                    file.write(b"\n")
        return results

    def append(self, results: Mapping[str, Result]) -> None:
        """Store the results that running again would not change."""
        lines = "".join(
            json.dumps({"key": key, **result}) + "\n"
            for key, result in results.items()
            if not result.get("retry")
        )
        with writing_errors(self.path), self.path.open("ab") as file:
            file.write(lines.encode())
            # The write outlives this process at once; the sync is for a machine that goes down.
            if time.monotonic() >= self._sync_due:
                file.flush()
                os.fsync(file.fileno())
                self._sync_due = time.monotonic() + _SYNC_SECONDS
