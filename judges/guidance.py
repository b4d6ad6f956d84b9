"""Decide whether guidance for a miner gives the expected answer away."""

import re
from collections.abc import Sequence
from itertools import pairwise

from judges.normalise import UNSPACED
from judges.terms import Term, split_reference, split_terms, stem, word_set

# The vocabulary of advice. One of these words reveals an answer only together with its neighbours there.
_ADVICE_WORDS = frozenset(
    stem(word)
    for word in word_set(
        "answer response question source check verify date year name number fact claim detail part half "
        "correct wrong right not no yes use used using give state cite provide include evidence reliable "
        "tool search result information specific exact full complete time value unit step calculation more "
        "less only all other before after against one first second last new make may need ask asked point "
        "instead address reference support list work final person place again missing without over out up"
    )
)
_VERDICT_WORDS = word_set("yes no true false")
_ANNOUNCERS = word_set("is be was say answer option choice choose pick select letter with reply it")
# After these, "one", "first" and "second" point at a part of the task.
_TASK_NOUNS = frozenset(
    map(stem, word_set("half part question step source sentence claim of more paragraph"))
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_PREFIX = 6
_LONGEST_JOIN = 40


def gives_away(guidance: str, references: Sequence[str], known: str) -> bool:
    """Whether the guidance holds a reference, or a telling part of one that `known` does not."""
    hint = _Hint(guidance, known)
    alternatives = {part for text in references for claim in split_reference(text) for part in claim}
    return any(hint.reveals(alternative) for alternative in alternatives)


class _Hint:
    def __init__(self, guidance: str, known: str) -> None:
        terms = split_terms(guidance)
        known_terms = split_terms(known)
        self._known = {term.key for term in known_terms}
        self._known_pairs = _pairs(known_terms)
        self._symbols = set(guidance.split()) | set(guidance.replace(".", " ").split())
        self._offers_choice = "or" in self._known
        self._pairs = _pairs(terms)
        self._keys = {term.key for term, after in _with_next(terms) if not _points_at_task(term, after)}
        self._keys |= _joined(terms)
        self._prefixes = {key[:_PREFIX] for key in self._keys if key.isalpha()}
        self._announced = _announced(terms)

    def reveals(self, alternative: str) -> bool:
        terms = split_terms(alternative)
        if not terms:
            return alternative.strip() in self._symbols
        if len(terms) == 1 and _is_everyday_token(terms[0]):
            return terms[0].key in self._announced
        content = [term for term in terms if term.is_content] or terms
        fresh = [term for term in content if term.key not in self._known]
        if not fresh and not _UNSPACED.match(terms[0].key):
            # The question lists the answer among others, so singling it out is what tells.
            keys = self._keys if self._offers_choice else self._announced
            return any(term.key in keys for term in content) and self._holds_all(content)
        if any(_is_telling(term) and self._holds(term) for term in fresh):
            return True
        if len(terms) > 1 and "".join(term.key for term in terms) in self._keys:
            return True
        pairs = _pairs(terms) & self._pairs
        if any(_UNSPACED.match(left) and (left, right) not in self._known_pairs for left, right in pairs):
            return True
        return (
            bool(fresh) and self._holds_all(content) and (len(terms) == 1 or bool(pairs) or len(content) == 1)
        )

    def _holds(self, term: Term) -> bool:
        return term.key in self._keys or (len(term.key) >= _PREFIX and term.key[:_PREFIX] in self._prefixes)

    def _holds_all(self, terms: list[Term]) -> bool:
        return all(map(self._holds, terms))


def _with_next(terms: list[Term]) -> list[tuple[Term, Term | None]]:
    return list(zip(terms, [*terms[1:], None], strict=False))


def _pairs(terms: list[Term]) -> set[tuple[str, str]]:
    return {(left.key, right.key) for left, right in pairwise(terms)}


def _points_at_task(term: Term, after: Term | None) -> bool:
    is_counter = term.written.lower() in ("one", "first", "second")
    return is_counter and after is not None and after.clause == term.clause and after.key in _TASK_NOUNS


def _joined(terms: list[Term]) -> set[str]:
    """Words that were split in two or spelled out: "Face book", "P-a-r-i-s"."""
    joined = {left + right for left, right in _pairs(terms) if left.isalpha() and right.isalpha()}
    letters = "".join(term.key if len(term.key) == 1 else " " for term in terms).split()
    return joined | {stem(run) for run in letters if 1 < len(run) <= _LONGEST_JOIN}


def _is_everyday_token(term: Term) -> bool:
    """Whether advice is likely to hold this one-word answer by chance: "no", "A", "It"."""
    is_letter = len(term.key) == 1 and term.key.isascii() and term.key.isalpha()
    return is_letter or term.key in _VERDICT_WORDS or not term.is_content


def _is_telling(term: Term) -> bool:
    return term.value is not None or (len(term.key) > 1 and term.is_content and term.key not in _ADVICE_WORDS)


def _announced(terms: list[Term]) -> set[str]:
    """Words used as an answer would be: "say no", "No, it is not", "B fits"."""
    announced = set()
    before: Term | None = None
    for term, after in _with_next(terms):
        opens = before is None or before.clause != term.clause
        closes = after is None or after.clause != term.clause
        is_introduced = before is not None and before.key in _ANNOUNCERS
        is_word = term.key in ("a", "i", "no") or not term.is_content
        is_label = term.written in ("A", "NO") and not opens
        is_subject = after is not None and after.key in ("is", "was", "because", "rather", "instead")
        is_plain = len(term.key) == 1 or term.key in _VERDICT_WORDS or is_introduced
        if (
            (closes and (opens or is_introduced or term.key == "no"))
            or (is_subject and (term.is_capitalised or is_introduced))
            or is_label
            or (is_plain and not is_word)
        ):
            announced.add(term.key)
        before = term
    return announced
