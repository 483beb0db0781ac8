"""Work out how a text file is encoded."""

import codecs
import re

from deeplinear.errors import InputError, invalid

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_SAMPLE = 200_000
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1b]")
_ESCAPED = re.compile("[\udc80-\udcff]")
# Accented letters in Mac Roman that Windows-1252 leaves unused or gives to signs, inside a word.
_MAC_LETTER = re.compile(rb"[a-z][\x81-\x83\x86-\x90\x98\x9d\x9f]|[\x81-\x83\x86-\x89\x8d][a-z]")


def decode(raw: bytes, source: str, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text of a file, and a note if its encoding had to be guessed."""
    notes: list[str] = []
    if encoding := encoding or _evident_encoding(raw):
        text = _decode_as(raw, source, encoding.strip())
    else:
        try:
            text = raw.decode("utf-8")
        except UnicodeDecodeError:
            _require_text(raw[:_SAMPLE].decode("latin-1"), source)
            text, guess = _guess(raw, source)
            notes.append(f"{source} was read as {guess}. If names look wrong, give `encoding`.")
    _require_text(text, source)
    return text.lstrip("\ufeff"), notes


def _evident_encoding(raw: bytes) -> str | None:
    for mark, name in _MARKS:
        if raw.startswith(mark):
            return name
    # Without a mark, UTF-16 shows in the zero half of its digits and delimiters.
    even, odd = raw[:2000:2].count(0), raw[1:2000:2].count(0)
    if max(even, odd) > len(raw[:2000]) / 8 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode_as(raw: bytes, source: str, encoding: str) -> str:
    try:
        return raw.decode(encoding)
    except LookupError:
        raise invalid("encoding", "a name such as utf-8, utf-16 or cp1252", encoding) from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{source}, line {line}, is not valid {encoding}. "
            "Name its encoding with `encoding`, or save it again as UTF-8."
        ) from None


def _require_text(text: str, source: str) -> None:
    if "\x00" in text or len(_CONTROL.findall(text[:_SAMPLE])) > 2:
        raise InputError(
            f"{source} is not a table: it is a binary file, or damaged. Give a CSV, a "
            "spreadsheet, or a Parquet, .mat or .npz file; for unusual text, give `encoding`."
        )


def _guess(raw: bytes, source: str) -> tuple[str, str]:
    # A long stretch of plain ASCII says nothing, so the sample starts near the first other byte.
    first = re.search(rb"[\x80-\xff]", raw)
    start = max(raw.rfind(b"\n", 0, first.start() if first else 0), 0)
    sample = raw[start : start + _SAMPLE]
    high = len(re.findall(rb"[\x80-\xff]", sample))
    if len(_ESCAPED.findall(sample.decode("utf-8", "surrogateescape"))) < high / 2:
        mixed = raw.decode("utf-8", "surrogateescape")
        mended = _ESCAPED.sub(lambda stray: _western(bytes([ord(stray[0]) - 0xDC00])), mixed)
        return mended, "UTF-8 mixed with Windows-1252"
    # Western accents stand among plain letters, while other scripts come in runs. A general
    # detector often mistakes the first kind, given only a few names.
    if sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample))) < high / 3:
        if _MAC_LETTER.search(sample):
            return raw.decode("mac_roman"), "Mac Roman"
        return _western(raw), "Windows-1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample[: sample.rfind(b"\n") + 1] or sample).best()
    if best is None:
        raise InputError(
            f"The encoding of {source} is unclear. "
            "Name it with `encoding`, or save the file again as UTF-8."
        )
    return _decode_as(raw, source, best.encoding), best.encoding


def _western(raw: bytes) -> str:
    try:
        return raw.decode("cp1252")
    except UnicodeDecodeError:
        return raw.decode("latin-1")
