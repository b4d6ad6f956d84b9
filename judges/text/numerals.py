"""Read numbers written in digits or in English words."""

import math
import re
from collections.abc import Sequence

DIGITS = r"(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)*+"

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth "
    "sixtieth seventieth eightieth ninetieth"
)
_VALUES = [*range(20), *range(20, 100, 10)]
ORDINALS = dict(zip(_ORDINALS.split(), _VALUES, strict=True))
_SMALL = dict(zip(_CARDINALS.split(), _VALUES, strict=True)) | ORDINALS
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7}
_SCALES |= {"billion": 1e9, "bn": 1e9, "trillion": 1e12}
_PARTS = {"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4, "fourths": 4, "fifths": 5}
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
# Single letters are more often initials or pronouns than numerals.
_ROMAN = {
    tens + units: 10 * ten + unit
    for ten, tens in enumerate(("", "x", "xx", "xxx", "xl", "l"))
    for unit, units in enumerate(_ROMAN_UNITS)
    if len(tens + units) > 1 and tens + units not in ("li", "liv")
}
_WHOLE_WORDS = _ROMAN | {"nil": 0, "twice": 2, "thrice": 3}
_LITERAL = re.compile(r"(-?(?:\d{0,200}+\.)?\d{1,200}+(?:e-?\d\d?)?)(?:/([1-9]\d{0,8}))?")
_LONGEST_SPELLING = 16
_POWER = re.compile("[⁻⁺]?[⁰¹²³⁴-⁹ⁿ]++")
_RAISED = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ", "-+0123456789n")


def with_powers(text: str) -> str:
    """Normalisation would turn 10⁶ into 106."""
    return _POWER.sub(lambda power: f"^{{{power[0].translate(_RAISED)}}}", text)


def read_number(tokens: Sequence[str], start: int) -> tuple[float, int] | None:
    """The value that begins at a lower-case token, and the index just after it."""
    is_sign = tokens[start] in ("minus", "negative") and start + 1 < len(tokens)
    # Between two numbers, "minus" subtracts.
    if is_sign and not (start and _read_unsigned(tokens, start - 1)) and (number := _read_unsigned(tokens, start + 1)):
        return -number[0], number[1]
    return _read_unsigned(tokens, start)


def _read_unsigned(tokens: Sequence[str], start: int) -> tuple[float, int] | None:
    token = tokens[start]
    if token in _WHOLE_WORDS:
        return _WHOLE_WORDS[token], start + 1
    if token in _SMALL or token in _SCALES:
        return _read_spelled(tokens[start : start + _LONGEST_SPELLING], start)
    value = _literal(token)
    if value is None:
        return None
    end = start + 1
    following = tokens[end] if end < len(tokens) else ""
    if following in _SCALES:
        return value * _SCALES[following], end + 1
    if "/" in following and (fraction := _literal(following)) and 0 < fraction < 1:
        return value + math.copysign(fraction, value), end + 1
    return value, end


def _literal(token: str) -> float | None:
    match = _LITERAL.fullmatch(token.replace(",", "")) if token[-1].isdigit() else None
    return float(match[1]) / float(match[2] or 1) if match else None


def _read_spelled(tokens: Sequence[str], offset: int) -> tuple[float, int]:
    first, second = [*tokens, ""][:2]
    if second in _PARTS and first not in ORDINALS and 0 < _SMALL.get(first, 0) < _PARTS[second]:
        return _SMALL[first] / _PARTS[second], offset + 2
    total, group, room, used = 0.0, 0.0, 100, 0
    for index, token in enumerate(tokens):
        if token in _SCALES:
            group, room = (group or 1) * _SCALES[token], 100
            if _SCALES[token] >= 1000:
                total, group = total + group, 0
        elif token == "and" and tokens[index - 1] in _SCALES:
            continue
        elif token in _SMALL and (_SMALL[token] < room or _continues_year(index, group, token)):
            group = (group if _SMALL[token] < room else group * 100) + _SMALL[token]
            room = 10 if _SMALL[token] >= 20 else 0
        else:
            break
        used = index + 1
        if token in ORDINALS:
            break
    return total + group, offset + used


def _continues_year(index: int, century: float, token: str) -> bool:
    """Whether the words so far read like "nineteen sixty"."""
    return index == 1 and 13 <= century <= 20 and _SMALL[token] >= 10
