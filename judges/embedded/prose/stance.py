"""What an answer commits to: a refusal, a yes or no, or the result of its working."""

import re

from judges.embedded.answers import ARITHMETIC, INFERENCE, RETRACTION
from judges.embedded.prose.passage import NEGATIONS, Passage
from judges.text.normalise import visible
from judges.text.terms import Term, cut, word_set

_REFUSAL = re.compile(
    r"\b(?:i(?: really| honestly)? (?:do not|don't|dont) (?:know|have (?:enough|any|that|the|access|inform))"
    r"|i(?: am|'m)(?: sorry,? but i(?: am|'m))? (?:not (?:sure|able|certain|aware)|unable|unsure)"
    r"|i (?:can(?:no|')t|can not|could(?: not|n't)|won't|will not|must decline to) "
    r"(?:help|answer|assist|provide|say|tell|find|determine|comply|share|do|give|recall)"
    r"|no idea|(?:not enough|insufficient|no) information|cannot be (?:determined|answered))"
    r"|^\W{0,3}(?:unknown|n/a|no answer|not sure|unsure|no comment|unanswerable)\W{0,3}$",
    re.IGNORECASE,
)
_STATEMENT_END = re.compile(r"[=\n]|[.!] ")
_BOLD_NUMBER = re.compile(r"\*\*\$?-?\d[^*:]{0,30}\*\*")
_CHECK = re.compile(r"\b(?:Check|Verification|Verify|To (?:check|verify))\b[:,*].*")
_DIGIT = re.compile(r"\d")
_POLARITY = dict.fromkeys(word_set("yes true yeah yep correct indeed absolutely certainly ja oui sim да evet"), True)
_POLARITY |= dict.fromkeys(word_set("no false nope incorrect nein non nao нет nee nej hayir"), False)


def is_refusal(answer: str) -> bool:
    return _REFUSAL.search(visible(answer).strip()) is not None


def polarity(terms: list[Term]) -> bool | None:
    """The yes or no that a text opens with, or that stands alone as one of its clauses."""
    for number, clause in enumerate(cut(terms)):
        keys = [term.key for term in clause]
        if {"yes", "no"} <= set(keys) or {"true", "false"} <= set(keys):
            return None
        if keys[-1] in _POLARITY and (len(keys) == 1 or keys[-2] in ("is", "not", "say", "be")):
            return _POLARITY[keys[-1]] != (keys[-2:-1] == ["not"])
        if number == 0 and keys[0] in _POLARITY and (keys[0] not in ("no", "non") or not clause[1].is_content):
            return _POLARITY[keys[0]] != (keys[1] == "not")
    return None


def implied_polarity(answer: Passage, question: Passage) -> bool | None:
    """The yes or no of an answer that restates the question: "Whales are not fish"."""
    opening = {term.key for term in answer.terms if term.sentence == answer.terms[0].sentence}
    asked = {term.key for term in question.terms if term.is_content}
    if is_refusal(answer.text) or {"yes", "no"} <= opening:
        return None
    if not NEGATIONS.isdisjoint(opening - question.keys):
        return False
    return True if asked and len(asked & opening) >= 0.8 * len(asked) else None


def worked_result(answer: Passage) -> Passage | None:
    """The last statement that holds a number, if the answer shows its arithmetic or draws that as its conclusion."""
    statements = [each for each in _STATEMENT_END.split(_CHECK.sub("", answer.text)) if _DIGIT.search(each)]
    if not statements:
        return None
    if ARITHMETIC.search(answer.text):
        results = [each for each in statements if _BOLD_NUMBER.search(each)]
        is_checked = len(results) == 1 and not RETRACTION.search(answer.text)
        return Passage(results[0] if is_checked and not INFERENCE.search(statements[-1]) else statements[-1])
    is_concluded = INFERENCE.match(statements[-1].lstrip("* ")) or RETRACTION.search(statements[-1])
    return Passage(RETRACTION.split(statements[-1])[-1]) if is_concluded else None
