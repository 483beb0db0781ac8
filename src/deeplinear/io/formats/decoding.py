"""Turn a file's bytes into text."""

from charset_normalizer import from_bytes

from deeplinear.errors import InputError, invalid

_RECOGNISED = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(raw: bytes, source: str, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text of a file, and a note if it is not Unicode and `encoding` was not given."""
    if encoding:
        return _decode_as(raw, source, encoding.strip()), []
    # An empty sample leaves the choice to which encoding fits the whole file. A table is no prose:
    # judged as prose, valid UTF-8 with ticks or a few Greek names passes for a code page.
    best = from_bytes(
        raw, steps=1, chunk_size=0, cp_isolation=_RECOGNISED, preemptive_behaviour=False
    ).best()
    if best is None or "\x00" in str(best):
        raise InputError(
            f"{source} is a binary file, is damaged, or is text in an unusual encoding. "
            "If it is text, save it again as UTF-8. Or give `encoding`, such as cp932 or utf-16-le."
        )
    note = (
        f"{source} is not UTF-8, and was read as Windows-1252. "
        "If names look wrong, give `encoding`, such as cp1251, cp932, gb18030 or mac_roman."
    )
    return str(best).lstrip("\ufeff"), [note] if best.encoding == "cp1252" else []


def _decode_as(raw: bytes, source: str, encoding: str) -> str:
    try:
        return raw.decode(encoding).lstrip("\ufeff")
    except LookupError:
        raise invalid("encoding", "a name such as utf-8, utf-16 or cp1252", encoding) from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{source}, line {line}, is not valid {encoding}. "
            "Give another `encoding`, or save it again as UTF-8."
        ) from None
