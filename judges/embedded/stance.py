"""What an answer commits to: a refusal, a yes or no, an option letter, a conclusion or a list of guesses."""

import re
from itertools import groupby

from judges.embedded.passage import NEGATIONS, Passage
from judges.normalise import visible
from judges.terms import Term, word_set

_REFUSAL = re.compile(
    r"\b(?:i(?: really| honestly)? (?:do not|don't|dont) (?:know|have (?:enough|any|that|the|access|inform))"
    r"|i(?: am|'m)(?: sorry,? but i(?: am|'m))? (?:not (?:sure|able|certain|aware)|unable|unsure)"
    r"|i (?:can(?:no|')t|can not|could(?: not|n't)|won't|will not|must decline to) "
    r"(?:help|answer|assist|provide|say|tell|find|determine|comply|share|do|give|recall)"
    r"|no idea|(?:not enough|insufficient|no) information|cannot be (?:determined|answered))"
    r"|^\W{0,3}(?:unknown|n/a|no answer|not sure|unsure|no comment|unanswerable)\W{0,3}$",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(
    r"(?:\b(?:final|correct|the|my) answer(?: is| would be|\**:)|^\W{0,4}answer\**:"
    r"|\\boxed(?=\{)|^####(?= ?-?\d[\d,.]*+$))"
    r"[\s:*]{0,8}(?=(.{1,300}))",
    re.IGNORECASE | re.MULTILINE,
)
_OPTION = re.compile(
    r"^\W{0,3}([A-Ja-j])(?:\W{0,3}$|[).:] )|(?i:answer|option|choice|choose|pick)(?: is)?\W{1,4}([A-J])\b(?! or\b)"
    r"|\(([A-J])\)|^([B-H]) (?:is|because)\b"
)
_ARITHMETIC = re.compile(r"\d ?[-+*/x×÷] ?\$?\d[^=\n]{0,40}=")
_STATEMENT_END = re.compile(r"[=\n]|[.!] ")
_DIGIT = re.compile(r"\d")
_POLARITY = dict.fromkeys(word_set("yes true yeah yep correct indeed absolutely certainly"), True)
_POLARITY |= dict.fromkeys(word_set("no false nope incorrect"), False)
_GUESSING = word_set("maybe perhaps possibly either might could guess")
_PLURAL_QUESTION = word_set("are were list all some")
_FEWEST_STRAY_ITEMS = 3


def is_refusal(answer: str) -> bool:
    return _REFUSAL.search(visible(answer).strip()) is not None


def polarity(terms: list[Term]) -> bool | None:
    """The yes or no that a text opens with, or that stands alone as one of its clauses."""
    clauses = [list(clause) for _, clause in groupby(terms, key=lambda term: term.clause)]
    for number, clause in enumerate(clauses):
        keys = [term.key for term in clause]
        if {"yes", "no"} <= set(keys) or {"true", "false"} <= set(keys):
            return None
        if keys[-1] in _POLARITY and (len(keys) == 1 or keys[-2] in ("is", "not", "say", "be")):
            return _POLARITY[keys[-1]] != (keys[-2:-1] == ["not"])
        if number == 0 and keys[0] in _POLARITY and (keys[0] != "no" or not clause[1].is_content):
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


def option_letter(text: str) -> str | None:
    letters = {match[match.lastindex or 0].lower() for match in _OPTION.finditer(text.strip())}
    return letters.pop() if len(letters) == 1 else None


def stated_conclusion(answer: str) -> Passage | None:
    """The rest of the line after the last "the answer is" or its like."""
    conclusions = _CONCLUSION.findall(answer)
    return Passage(conclusions[-1]) if conclusions else None


def worked_result(answer: Passage) -> Passage | None:
    """The last statement that holds a number, if the answer shows its arithmetic."""
    if not _ARITHMETIC.search(answer.text):
        return None
    statements = _STATEMENT_END.split(answer.text)
    return next((Passage(each) for each in reversed(statements) if _DIGIT.search(each)), None)


def is_hedged(answer: Passage, found: set[int], question: Passage, expected_keys: set[str]) -> bool:
    """Whether the matched terms are one guess among several."""
    if not found:
        return False
    match = answer.terms[min(found)]
    guesses = {term.key for term in answer.terms if term.value is not None} - expected_keys
    if len(guesses) >= _FEWEST_STRAY_ITEMS and all(term.value is not None for term in answer.terms):
        return True
    items = _list_items([term for term in answer.terms if term.sentence == match.sentence])
    strays = [
        item
        for item in items
        if (content := [term for term in item if term.is_content and term.key not in _GUESSING])
        and len(content) <= 3
        and all(term.key not in expected_keys and _is_same_kind(term, match) for term in content)
    ]
    keys = {term.key for item in items for term in item}
    if "or" in keys and "or" not in expected_keys:
        is_beside_or = any(term.key == "or" for place in found for term in answer.terms[max(0, place - 1) : place + 2])
        # "Mumbai, or Bombay" and "(or Bombay)" give another name, not another guess.
        is_alias = len(strays) == 1 and re.search(r"[,(] ?or\b", answer.text) and keys.isdisjoint(_GUESSING)
        return bool(strays) and not is_alias and (is_beside_or or len(strays) > 1)
    if keys & _GUESSING and len(strays) > 1:
        return True
    is_bare_list = len(strays) >= max(_FEWEST_STRAY_ITEMS, len(items) - 1) and "and" not in keys
    return is_bare_list and question.keys.isdisjoint(_PLURAL_QUESTION)


def _list_items(terms: list[Term]) -> list[list[Term]]:
    """A sentence cut at its commas, and before each "or" and each word of guessing."""
    items: list[list[Term]] = []
    for term in terms:
        if not items or term.clause != items[-1][-1].clause or term.key in _GUESSING | {"or", "is", "was"}:
            items.append([])
        items[-1].append(term)
    return [
        item for item in items if any(term.is_content or term.key == "or" for term in item) or item[0].key in _GUESSING
    ]


def _is_same_kind(term: Term, match: Term) -> bool:
    return (term.value is None) == (match.value is None) and term.is_capitalised >= match.is_capitalised
