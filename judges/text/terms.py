"""Split text into terms that compare equal across case, accents, plurals and ways of writing a number."""

import re
from collections.abc import Callable, Container
from decimal import Decimal
from typing import NamedTuple

from ftfy import fix_encoding

from judges.text.normalise import UNSPACED, WORD_CHARACTER, unaccented
from judges.text.numerals import DIGITS, ORDINALS, read_number, with_powers


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = word_set(
    "a an the of in on at to for from by with as and or but is are was were be been being am it its this "
    "that these those he she they them his her their i we you your my our me him us who whom whose which "
    "what when where why how do does did has have had will would can could should shall might must there "
    "here than then so such also into onto about around approximately roughly circa between during within "
    "if while each some any very via per both either through"
)
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_SPELLINGS = {month[:3]: month for month in MONTHS} | {
    **{"sept": "september", "%": "percent", "$": "dollar", "€": "euro", "£": "pound", "&": "and"},
    **{"st": "saint", "mt": "mount", "bce": "bc", "ce": "ad", "men": "man", "women": "woman"},
    **{"children": "child", "feet": "foot", "teeth": "tooth", "mice": "mouse", "geese": "goose"},
    **{"grey": "gray", "cannot": "not", "tv": "television", "jnr": "jr", "snr": "sr"},
}
_DECADES = ("twen", "thir", "for", "fif", "six", "seven", "eigh", "nine")


def _spell_iso_date(date: re.Match[str]) -> str:
    return f"{date[3]} {MONTHS[int(date[2]) - 1]} {date[1]}"


def _spell_slashed_date(date: re.Match[str]) -> str:
    """Month first, unless the first number cannot be a month."""
    month, day = (date[2], date[1]) if int(date[1]) > 12 else (date[1], date[2])
    return f"{day} {MONTHS[int(month) - 1]} {date[3]}" if 1 <= int(month) <= 12 else date[0]


def _spell_decade(decade: re.Match[str]) -> str:
    return f"{1920 + 10 * _DECADES.index(decade[1].lower())}s"


def _spell_fraction(fraction: re.Match[str]) -> str:
    sign, whole, numerator, denominator = *fraction.group(1, 2), fraction[3] or fraction[4], fraction[5] or fraction[6]
    return f" {sign}{whole}{' ' if whole else ''}{numerator}/{denominator}"


def _spell_sign(label: re.Match[str]) -> str:
    """A blood group, a grade or a note: "O negative" is "O-"."""
    return label[1] + {"po": "+", "pl": "+", "ne": "-", "mi": "-"}.get((label[2] or "")[:2].lower(), "#")


def _join_groups(number: re.Match[str]) -> str:
    return "".join(filter(str.isdigit, number[0]))


Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]
_WORD_REWRITES: list[Rewrite] = [
    (r"(?i)\b(?:ca|wo)n't\b|n't\b", " not"),
    (r"(?i)'(?<=\D')(?:s|m|re|ve|ll|d)\b", ""),
    (r"'(?<=[^\W\d]')(?=[^\W\d])", ""),
    (r"(?i)\bper cent\b", "percent"),
    # Not "once a week" or "once known as".
    (r"(?i)\b(?<!\bat )once(?= ?(?:[.,;!(]|$))", "1"),
    (r"\bWW(?:II|2)\b", "World War 2"),
    # Text copied from a page loses the spaces around its links.
    (r"\b(by|is|was|are|in|the|and|of|as|to|at|on|from|called)(?=[A-Z][a-z]{2})", r"\1 "),
    (r"\bWW[I1]\b", "World War 1"),
    (r"\b(?:(B)\.(C)|(A)\.(D))\b\.?(?:E\b\.?)?", r"\1\2\3\4"),
    (rf"(?ai)\b({'|'.join(_DECADES)})ties\b", _spell_decade),
    (r"\b(AB|[A-GO])(?:[ -]((?i:positive|negative|plus|minus|sharp))\b|(♯))", _spell_sign),
]
_DIGIT_REWRITES: list[Rewrite] = [
    (r"(?i)(?<=\d)(?:st|nd|rd|th)\b", ""),
    (r"\{,\}|,\\!|\\,(?=\d{3})", ","),
    (
        r"(?<![\d.,/-])(?<!\d )[1-9]\d{0,2}(?:(?:[ _]\d{3})++|(?:\.\d{3}){2,}+|(?:,\d\d)++,\d{3})(?![\d/-])",
        _join_groups,
    ),
    (r"-\\?([$€£])(?<![\w)]-.)(?=\d)", r"\1-"),
    (r"(?<=\d)[eE]\+?(-?)0?(\d\d?)\b", r"e\1\2"),
    (r"(\d) ?(?:[x×*·]|\\times|\\cdot) ?10\^[{(]?(-?\d\d?)\b[})]?", r"\1e\2"),
    (r"(-?)(\d{0,9}) ?\\[dt]?frac(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d))", _spell_fraction),
    (r"(?<=\d)k\b(?<!401k)", " thousand"),
    (r"(?i)(?<=\d) ?([ap])\.m\b", r" \1m"),
    (r"([$€£][\d.]++)([mMB])\b", lambda money: money[1] + (" billion" if money[2] == "B" else " million")),
    # The dollar sign that opens "$5 \text{ kg}$" is no currency.
    (r"\$(?<!\\.)(?=[^$\n]{0,80}\\(?:text|mathrm)\{)|\\(?:, ?\\)?(?:text|mathrm)\{", " "),
    (r"(?:(k)(?:m|ilomet(?:er|re)s?)|(m)iles?)(?: ?/ ?| per | an )h(?:r|our)?\b", r"\1\2ph"),
    (r"m(?<![a-zA-Z].)(?:et(?:er|re)s?)?(?: ?/ ?| per | )s(?:ec|econd)?(?![a-z])", "mps"),
    (r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b", _spell_iso_date),
    (r"\b(\d\d?)/(\d\d?)/(\d{4})\b", _spell_slashed_date),
    # A short second year: 1914-18.
    (r"\b(1\d|20)(\d\d) ?- ?(\d\d)\b(?![-.,]\d)", r"\1\2 to \1\3"),
]
_REWRITES = {
    has_digits: [(re.compile(old), new) for old, new in _DIGIT_REWRITES * has_digits + _WORD_REWRITES]
    for has_digits in (False, True)
}
_DIGIT = re.compile(r"\d")
_RAISED_TEN = re.compile(r"\b10[⁻⁰¹²³⁴-⁹]++")
_TOKEN = re.compile(
    rf"(?:(?<![^\s(=${{*])-)?(?<![\w/])\d++/\d++(?![\w/])|\b(?:AB|[A-FO])[-+](?![\w+-])"
    rf"|(?:(?<![^\s(=${{*`:\[€£])(?<!\d )(?<!\d\*)-)?(?:{DIGITS}(?:e-?\d\d?\b)?|(?<![\w.])\.\d++)"
    rf"|(?:(?!\d){WORD_CHARACTER})++(?:\+\+|#)?|[{UNSPACED}%$€£&]|[,;:!?()\n=]|\.(?!\w)"
)
_PAUSES = frozenset(",:()=")
_STOPS = frozenset(".;!?\n")
_ABBREVIATIONS = word_set("dr mr mrs ms st mt jr sr vs prof")


class Term(NamedTuple):
    written: str
    key: str  # what is compared: a stem, or a number's digits
    value: float | None
    sentence: int
    clause: int
    is_content: bool = True

    @property
    def is_capitalised(self) -> bool:
        return self.written[0].isupper()

    @property
    def is_ordinal(self) -> bool:
        return self.written.lower() in ORDINALS


def split_terms(text: str) -> list[Term]:
    # Scraped references are often UTF-8 that was read as Windows-1252.
    text = unaccented(text if text.isascii() else _RAISED_TEN.sub(lambda ten: with_powers(ten[0]), fix_encoding(text)))
    for pattern, replacement in _REWRITES[_DIGIT.search(text) is not None]:
        text = pattern.sub(replacement, text)
    written = _TOKEN.findall(text)
    tokens = [token.casefold() for token in written]
    terms: list[Term] = []
    sentence = clause = index = 0
    while index < len(tokens):
        token, end = tokens[index], index + 1
        if token in _PAUSES or token in _STOPS:
            if not (token == "." and index and _is_abbreviation(tokens[index - 1])):
                clause += 1
                sentence += token in _STOPS
        elif written[index] == "I" and _follows_a_name(written, index):
            terms.append(Term("I", "1", 1, sentence, clause))
        elif number := read_number(tokens, index):
            value, end = number
            # A float holds only the first fifteen digits.
            is_long = end == index + 1 and len(token) > 15 and (digits := token.replace(",", "")).strip("-").isdigit()
            key = digits if is_long else number_key(value)
            terms.append(Term(" ".join(written[index:end]), key, value, sentence, clause))
        else:
            is_content = token not in FUNCTION_WORDS or (len(token) > 1 and written[index].isupper())
            terms.append(Term(written[index], stem(token), None, sentence, clause, is_content))
        index = end
    return terms


def cut(terms: list[Term], openers: Container[str] = ()) -> list[list[Term]]:
    """The runs of terms that begin at each clause and at each opener."""
    runs: list[list[Term]] = []
    for term in terms:
        if not runs or term.clause != runs[-1][-1].clause or term.key in openers:
            runs.append([])
        runs[-1].append(term)
    return runs


def _follows_a_name(written: list[str], index: int) -> bool:
    """Whether a capital I is a numeral, as in "Charles I of England", and not the pronoun."""
    before = written[index - 1] if index else ""
    after = written[index + 1] if index + 1 < len(written) else "."
    is_closed = after in _PAUSES or after in _STOPS or after in ("of", "and", "is", "in")
    return is_closed and before.istitle() and len(before) > 2


def _is_abbreviation(token: str) -> bool:
    return (len(token) == 1 and token.isalpha()) or token in _ABBREVIATIONS or _SPELLINGS.get(token) in MONTHS


def number_key(value: float) -> str:
    return f"{Decimal(f'{value:.15g}'):f}"


def stem(word: str) -> str:
    """A lower-case word without its plural ending, in one spelling."""
    word = _SPELLINGS.get(word, word)
    if len(word) <= 3:
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "oes")) and len(word) > 4:
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is")) else word


def split_reference(reference: str) -> list[list[str]]:
    """The required claims, each as its acceptable alternatives."""
    claims = ([part for part in line.split(" | ") if part.strip()] for line in reference.splitlines())
    return [claim for claim in claims if claim]
