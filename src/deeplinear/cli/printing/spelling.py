"""Spell out symbols for a terminal or pipe whose encoding lacks them, as Windows' cp1252 does."""

import codecs
import unicodedata

#: The name of the error handler, for `errors=`.
SPELL_OUT = "deeplinear.spell_out"

_SIGNS = {
    "λ": "lambda", "↔": "<->", "→": "->", "←": "<-", "∞": "inf", "≥": ">=", "≤": "<=", "≈": "~",
    "≠": "!=", "−": "-", "–": "-", "—": "-", "…": "...", "×": "x", "·": ".", "±": "+/-",
    "√": "sqrt", "‖": "||", "ᵀ": "^T", "²": "^2", "′": "'",
}  # fmt: skip


def _spelled(symbol: str) -> str | None:
    if symbol in _SIGNS:
        return _SIGNS[symbol]
    match unicodedata.name(symbol, "").split():
        case ["GREEK", "SMALL", "LETTER", name]:
            return name.lower()
        case ["GREEK", "CAPITAL", "LETTER", name]:
            return name.capitalize()
    return None


def _spell_out(error: UnicodeError) -> tuple[str | bytes, int]:
    """Words in other scripts, Greek too, become escapes, from which they can be read back."""
    assert isinstance(error, UnicodeEncodeError)
    symbols = error.object[error.start : error.end]
    spelled = [word for word in map(_spelled, symbols) if word]
    if len(spelled) < len(symbols) or sum(map(str.isalpha, symbols)) > 2:
        return codecs.backslashreplace_errors(error)
    return "".join(spelled), error.end


codecs.register_error(SPELL_OUT, _spell_out)
