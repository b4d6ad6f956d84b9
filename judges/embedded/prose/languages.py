"""Signs of denial and of guessing in languages other than English, whose grammar the rules do not know."""

import re

from judges.text.normalise import UNSPACED, unaccented, visible
from judges.text.terms import word_set

_ENGLISH = word_set("the and were it that this with from which his they have its who")
_NEGATORS = word_set(
    unaccented(
        "nicht kein keine keiner keinen keineswegs nie niemals falsch pas non ni jamais aucun aucune faux nunca jamás "
        "tampoco falso incorrecto não nao nem mai niet geen nooit inte ej aldrig ikke ekki ei eikä není nejsou nebyl "
        "nikoli nije niso ne nu değil değildir yok yanlış bukan tidak không chẳng hindi sio siyo nėra nav nuk "
        "не нет ни ні немає никогда неверно δεν όχι μην לא אינה אינו אין لا ليس ليست لم لن غير نیست نه نہیں नहीं नही "
        "नाही না নয় இல்லை அல்ல కాదు"
    )
)
_UNSPACED_NEGATOR = re.compile(
    "不|没|沒|并非|並非|而非|绝非|非(?![常洲])|否|无法|错|錯|未(?![来來])|ない|なく|ません|なかっ|違|いいえ|아니|아닙|아닌|아님|않|없|ไม่"
)
# "No" is a negation in Spanish and Catalan, and "in the" in Portuguese.
_SPANISH_NO = re.compile(r"\bno (?:es|era|fue|son|eran|fueron|esta|estan|se|seria|creo|lo|la|fui|hay|tiene)\b")
_OR = re.compile(r"\b(?:oder|ou|oppure|или|або|eller|lub|albo|nebo|veya|atau|hoặc|vagy)\b|\w o \w|或|还是|または|또는")
_CLAUSE_END = re.compile(r"[,.;:!?\n、،।()]| - |而是| (?:sondern|sino|mais|mas|ma|maar|utan|y|e|et|und|а|и|но) ")
_WORD = re.compile(r"[^\s,.;:!?\"'()*]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def _folded(text: str) -> str:
    return unaccented(text).casefold()


def is_english(text: str) -> bool:
    return not _ENGLISH.isdisjoint(_WORD.findall(text.casefold()))


def is_negated(text: str) -> bool:
    text = _folded(text)
    if _UNSPACED_NEGATOR.search(text):
        return True
    words = _WORD.findall(text)
    return _ENGLISH.isdisjoint(words) and bool(not _NEGATORS.isdisjoint(words) or _SPANISH_NO.search(text))


def may_change_meaning(answer: str, expected: str, matched: str) -> bool:
    """Whether a clause that holds the matched word negates it, or offers another, as the reference does not."""
    if answer.isascii() and is_english(answer):
        return False
    folded, expected, matched = _folded(answer), _folded(expected), _folded(matched)
    clauses = [clause for clause in map(_folded, _CLAUSE_END.split(visible(answer))) if matched in clause]
    if _UNSPACED.search(expected):
        # Characters in another order, or with others between them, are other words.
        return not all(word in folded for word in re.findall(f"[{UNSPACED}]+", expected)) or any(
            is_negated(rest := clause.replace(expected, " ")) or _OR.search(rest) for clause in clauses
        )
    return any(
        is_negated(clause) != is_negated(expected) or (_OR.search(clause) and not _OR.search(expected))
        for clause in clauses
        if not is_english(clause)
    )
