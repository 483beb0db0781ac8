"""What the text of one cell stands for: a number, a yes or no, a gap, or a word."""

import math
import re
import unicodedata

# Kinds of cell. A DOUBTFUL one, such as 1,234, depends on which sign is the decimal mark.
BLANK, GAP, NUMBER, DOUBTFUL, FLAG, MARK, WORD = range(7)

_GAPS = {"na", "n/a", "n.a.", "nan", "<na>", "null", "none", "#n/a", "\\n", "?", ".", "--"}
_DASHES = {"-", "–", "—", "−"}
_YES = {"true", "yes", "y", "t", "+", "wahr", "ja", "vrai", "oui", "waar", "verdadero", "sí"}
_NO = {"false", "no", "n", "f", "falsch", "nein", "faux", "non", "onwaar", "nee", "falso"}
_MARKS = {"x", "×", "✓", "✔", "√"}
_WORDS = {
    "": (BLANK, math.nan),
    **dict.fromkeys(_GAPS | _DASHES, (GAP, math.nan)),
    **dict.fromkeys(_YES, (FLAG, 1.0)),
    **dict.fromkeys(_NO, (FLAG, 0.0)),
    **dict.fromkeys(_MARKS, (MARK, 1.0)),
}
# Columns are summed to find totals and means, which must not overflow.
_LARGEST = 1e290
_NUMBER_STARTS = frozenset("0123456789+-−–.,")
_FULL_WIDTH_STARTS = frozenset("０１２３４５６７８９＋－")
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([ '’\u00a0\u202f\u2009]\d{3})+([.,]\d+)?")
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_COMMA = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][+-]?\d+)?")
_POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3}){2,}")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


#: What a spreadsheet shows for a formula that failed.
FAILED_FORMULA = re.compile(r"#(N/A|NAME\?|[A-Z]+(/0)?!)|Err:\d{3}")
#: What programs write for a missing name. "none", "null" and "-" may well be names.
MISSING_NAME = re.compile(r"NA|<NA>|NULL|NaT|(?i:nan|n/a)")


def interpret(text: str) -> tuple[int, float, str]:
    """The kind of `text`, its value (NaN if it has none), and the decimal mark that it shows.

    A doubtful number is given the value it has if its one sign is the decimal mark.
    """
    if (known := _WORDS.get(text.lower())) is not None:
        return (*known, "")
    if text[0] in _FULL_WIDTH_STARTS:
        return interpret(unicodedata.normalize("NFKC", text))
    if text[0] not in _NUMBER_STARTS or "_" in text:
        return WORD, math.nan, ""
    if text[-4:-3] in (".", ",") and _DOUBTFUL.fullmatch(text):
        return DOUBTFUL, float(text.replace(",", ".")), text[-4]
    try:
        value = float(text)
    except ValueError:
        return _interpret_formatted(text)
    if not abs(value) < _LARGEST:
        return WORD, math.nan, ""
    return NUMBER, value, "." if "." in text else ""


def _interpret_formatted(text: str) -> tuple[int, float, str]:
    if text[0] in "−–":
        return interpret("-" + text[1:])
    if text.endswith("%") and not text.endswith("%%"):
        kind, value, mark = interpret(text[:-1].rstrip())
        return (kind, value / 100, mark) if kind in (NUMBER, DOUBTFUL) else (WORD, math.nan, "")
    if _SPACED.fullmatch(text):
        return interpret(re.sub(r"[^\d.,+-]", "", text))
    if _WITH_COMMA.fullmatch(text) or _POINT_GROUPS.fullmatch(text):
        value, mark = float(text.replace(".", "").replace(",", ".")), ","
    elif _COMMA_GROUPS.fullmatch(text):
        value, mark = float(text.replace(",", "")), "."
    else:
        value, mark = math.nan, ""
    return (NUMBER, value, mark) if abs(value) < _LARGEST else (WORD, math.nan, "")


def is_dash(text: str) -> bool:
    """Whether `text` is a lone dash, which is a no among yeses and a gap among numbers."""
    return text in _DASHES


def number_text(value: float) -> str:
    """A stored number as a person would type it: 7, not 7.0."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e17 else repr(value)
