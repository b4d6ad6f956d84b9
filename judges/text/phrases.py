"""Find forbidden phrases at word edges."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation

from judges.text.normalise import WORD_CHARACTER, to_bytes, visible

# A number keeps its decimals and thousands, so that "$20" is not found in "$20,000".
_PIECE = re.compile(rf"(?:{WORD_CHARACTER}|(?<=\d)(?:\.(?=\d)|,(?=\d{{3}}(?!\d))))++|.")
# Long texts are worked through in stretches, so that no list grows with their length.
_STRETCH = re.compile(rf"(?:{_PIECE.pattern}){{1,10000}}")
_WINDOW = 1 << 18
_SPACES = "\t\n\v\f\r\u1680"
_FEW_PHRASES = 32


def first_forbidden(text: str, phrases: Sequence[str]) -> str | None:
    """The earliest entry of `phrases` that the text holds, as it was given."""
    if not phrases:
        return None
    text = _comparable(text)
    forms = [(phrase, form) for phrase in phrases if (form := _comparable(phrase))]
    # A substring test settles the usual case, but one for each of many phrases would be quadratic.
    if len(forms) <= _FEW_PHRASES:
        forms = [(phrase, form) for phrase, form in forms if form in text]
    if not forms:
        return None
    marked, patterns = _with_edges(text), [_with_edges(form) for _, form in forms]
    if not _holds_any(marked, patterns):
        return None
    # Listing every overlapping match would take the text's length times the number of phrases.
    return forms[bisect_left(range(1, len(forms)), True, key=lambda count: _holds_any(marked, patterns[:count]))][0]


def _comparable(text: str) -> str:
    text = visible(text).casefold()
    for space in _SPACES:
        text = text.replace(space, " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.strip()


def _with_edges(text: str) -> bytes:
    """NUL, which visible text never holds, goes around each word and each symbol."""
    stretches = (to_bytes("\0".join(_PIECE.findall(stretch[0]))) for stretch in _STRETCH.finditer(text))
    return b"\0".join([b"", *stretches, b""])


def _holds_any(text: bytes, patterns: list[bytes]) -> bool:
    automaton = BytesAhoCorasick(patterns, implementation=Implementation.ContiguousNFA)
    reach = _WINDOW + max(map(len, patterns))
    return any(automaton.find_matches_as_indexes(text[at : at + reach]) for at in range(0, len(text), _WINDOW))
