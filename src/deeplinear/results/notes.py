"""Notes that know what they are for. A plain string among notes is a caution."""

from collections.abc import Iterable


class Detail(str):
    """A note that asks nothing of the user and leaves the reading of the answer as it is.

    It tells of a choice that was made for them, so the terminal prints it only under `details`.
    """

    __slots__ = ()


class Idle(str):
    """A caution that a setting which was given has no effect."""

    __slots__ = ()


def cautions(notes: Iterable[str]) -> list[str]:
    """The notes that a reader of the answer has to see, each once."""
    return [note for note in dict.fromkeys(notes) if not isinstance(note, Detail)]


def reworded(note: str, text: str) -> str:
    """`text`, as a note of the same kind as `note`."""
    return type(note)(text)
