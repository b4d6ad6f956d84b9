"""Whether an answer that holds the reference's words may have put them to another meaning."""

import re
from itertools import groupby

from judges.embedded.prose.passage import Passage
from judges.text.terms import MONTHS, Term, word_set

_ASKS_FOR_ORDER = re.compile(
    r"\b(?:sort|rank|arrange|reverse|^order|in (?:\w+ )?order|(?:what|which|the) (?:order|sequence)|chronological"
    r"|respectively|from \w+est to)\b",
    re.IGNORECASE,
)
_DIRECTIONS = word_set("from to into")
_RELATIONS = _DIRECTIONS | word_set("than before after over under above below inside per")
_OPERATOR = re.compile("[<>=+±\u2190-\u2211\u2213-\u22ff]")
_SPELLINGS = {"less than": "<", "greater than": ">", "more than": ">", "->": "→", "<=": "≤", ">=": "≥", "!=": "≠"}
_BRACKETED = re.compile(r"\((\d[\d.]*+)\)")
_JOINTS = word_set("and or is are was were")
_CURRENCIES = word_set("dollar euro pound")  # written before or after their number
_LONGEST_CLAIM = 24


def asks_for_order(question: str) -> bool:
    return _ASKS_FOR_ORDER.search(question) is not None


def is_reordered(expected: list[Term], answer: Passage, question: Passage) -> bool:
    if not 1 < len(expected) <= _LONGEST_CLAIM:
        return False
    keys = {term.key for term in expected}
    if _is_shuffled(expected, answer.terms) or ("than" in keys and "less" in answer.keys - keys):
        return True
    places = {index: found for index, term in enumerate(expected) if term.is_content and (found := answer.places(term))}
    if len(places) < 2:
        return False
    is_score = all(term.value is not None and term.clause - expected[0].clause < 2 for term in expected)
    if (is_score or asks_for_order(question.text)) and not _occur_in_order([*places.values()]):
        return True
    return _swaps_directions(expected, answer, places) or any(
        _swaps_sides(expected, pivot, answer, places) for pivot in range(1, len(expected) - 1)
    )


def _occur_in_order(places: list[list[int]]) -> bool:
    last: int | None = -1
    for options in places:
        last = next((place for place in options if last is not None and place > last), None)
    return last is not None


def _word_before(terms: list[Term], place: int) -> str:
    return next((term.key for term in terms[max(0, place - 2) : place][::-1] if term.key not in ("the", "a")), "")


def _swaps_directions(expected: list[Term], answer: Passage, places: dict[int, list[int]]) -> bool:
    """ "From Accra" where the reference has "to Accra"."""
    for index, found in places.items():
        wanted, given = _word_before(expected, index), {_word_before(answer.terms, place) for place in found}
        if wanted in _DIRECTIONS and given <= _DIRECTIONS and ("from" in given) != (wanted == "from"):
            return True
    return False


def _swaps_sides(expected: list[Term], pivot: int, answer: Passage, places: dict[int, list[int]]) -> bool:
    """Whether what stood on either side of a verb or a relation has changed sides, other than by the passive."""
    word, terms = expected[pivot], answer.terms
    if word.is_capitalised or word.value is not None or not (word.is_content or word.key in _RELATIONS):
        return False
    clause = [index for index in places if expected[index].clause == word.clause]
    left, right = [index for index in clause if index < pivot], [index for index in clause if index > pivot]
    if not left or not right or any(term.key in ("and", "or") for term in expected[left[-1] : right[0]]):
        return False
    first, second = places[left[-1]], places[right[0]]
    pairs = [(one, other) for one in first for other in second if terms[one].sentence == terms[other].sentence]
    if not pairs:
        return False
    one, other = min(pairs, key=lambda pair: abs(pair[0] - pair[1]))
    between = [term.key for term in terms[min(one, other) + 1 : max(one, other)]]
    wanted = [term.key for term in expected[left[-1] + 1 : right[0]]]
    changes_voice = ("by" in between) != ("by" in wanted)
    has_pivot = any(key[: 2 if changes_voice else 3] == word.key[: 2 if changes_voice else 3] for key in between)
    if not has_pivot or word.key in _DIRECTIONS:
        # Between two names the verb is the claim: "Peru lost to Chile" for "Peru beat Chile".
        is_between_names = expected[left[-1]].is_capitalised and expected[right[0]].is_capitalised
        is_claim = is_between_names and word.key not in _RELATIONS and len(word.key) > 3 and pivot not in places
        return (is_claim and bool(between)) or (has_pivot and other < one and "from" not in between + wanted)
    # "Peru's capital is Lima" turns "Lima is the capital of Peru" round without changing it.
    if "of" in wanted and "of" not in between:
        return False
    return (other < one) != changes_voice


def _is_shuffled(expected: list[Term], given: list[Term]) -> bool:
    """The very same words, moved other than as whole items of a list or the two sides of an "is"."""
    if len(expected) < 3 or sorted(term.key for term in expected) != sorted(term.key for term in given):
        return False
    is_name = all(term.is_capitalised for term in expected if term.is_content)
    if is_name or any(term.key in MONTHS or term.key in _DIRECTIONS for term in expected):
        return False
    return [term.key for term in expected] != [term.key for term in given] and _phrases(expected) != _phrases(given)


def _phrases(terms: list[Term]) -> list[list[str]]:
    words = [term for term in terms if term.key not in _CURRENCIES]
    runs = groupby(words, key=lambda term: None if term.key in _JOINTS else term.clause)
    return sorted([term.key for term in run] for clause, run in runs if clause is not None)


def drops_symbols(expected: str, answer: str) -> bool:
    """Whether an operator in a worded reference, as in "pH < 7", is missing or stands between other things."""
    if (wanted := _BRACKETED.findall(expected)) and (given := _BRACKETED.findall(answer)):
        return set(wanted).isdisjoint(given) and expected.partition("(")[0] + "(" in answer
    return bool(_OPERATOR.search(expected)) and not _operations(expected) <= _operations(answer)


def _operations(text: str) -> set[tuple[str, ...]]:
    text = text.casefold().replace(" is ", " ")
    for spelling, symbol in _SPELLINGS.items():
        text = text.replace(spelling, symbol)
    tokens = re.findall(rf"\w+|{_OPERATOR.pattern}", text)
    return {tuple(tokens[at - 1 : at + 2]) for at in range(1, len(tokens) - 1) if _is_between_words(tokens, at)}


def _is_between_words(tokens: list[str], at: int) -> bool:
    """Unlike the signs that end "C++", which belong to the word."""
    return [bool(_OPERATOR.match(token)) for token in tokens[at - 1 : at + 2]] == [False, True, False]
