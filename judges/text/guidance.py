"""Decide whether guidance for a miner gives the expected answer away."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from judges.text.normalise import UNSPACED
from judges.text.terms import Term, number_key, split_reference, split_terms, stem, word_set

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
_TASK_NOUNS = frozenset(map(stem, word_set("half part question step source sentence claim of more paragraph")))
_PLACINGS = word_set("came come finished placed ranked answer")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_PREFIX = 6
_LONGEST_JOIN = 40
# Both bounds err towards calling it a leak, which costs only a stock hint.
_MOST_CHECKED = 200_000
_MOST_KNOWN = 20_000


def gives_away(guidance: str, references: Sequence[str], known: str) -> bool:
    """Whether the guidance holds a reference, or a telling part of one that `known` does not."""
    if len(guidance) + sum(map(len, references)) > _MOST_CHECKED:
        return bool(guidance.strip())
    hint = _Hint(guidance, known[:_MOST_KNOWN])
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
        self._keys = {window[1].key for window in _windows(terms) if not _points_at_task(*window)}

        self._prefixes = {key[:_PREFIX] for key in self._keys - _ADVICE_WORDS if key.isalpha()}
        self._keys |= _joined(terms)
        self._announced = _announced(terms)
        # A capital in mid-sentence makes a name of a common word: "in May", "The Who".
        self._names = {
            right.key for left, right in pairwise(terms) if right.is_capitalised and left.sentence == right.sentence
        }
        self._acronyms = {term.key for term in terms if len(term.key) > 1 and term.written.isupper()}

    def reveals(self, alternative: str) -> bool:
        terms = split_terms(alternative)
        if not terms:
            return alternative.strip() in self._symbols
        if len(terms) == 1 and _is_everyday_token(terms[0]):
            return terms[0].key in self._announced
        content = [term for term in terms if term.is_content or term.key == "may"]
        if not content:
            return self._holds_all(terms) and _pairs(terms) <= self._pairs
        fresh = [term for term in content if term.key not in self._known]
        if not fresh and not _UNSPACED.match(terms[0].key):
            # The question lists the answer among others, so singling it out is what tells.
            keys = self._keys if self._offers_choice else self._announced
            return any(term.key in keys for term in content) and self._holds_all(content)
        if any(self._holds(term) and (_is_telling(term) or term.key in self._names) for term in fresh):
            return True
        if "".join(term.key[0] for term in content) in self._acronyms:
            return True
        if any(key in self._keys and key not in self._known for term in fresh for key in _roundings(term)):
            return True
        if len(terms) > 1 and "".join(term.key for term in terms) in self._keys:
            return True
        pairs = _pairs(terms) & self._pairs
        if any(_UNSPACED.match(left) and (left, right) not in self._known_pairs for left, right in pairs):
            return True
        return bool(fresh) and self._holds_all(content) and (len(terms) == 1 or bool(pairs) or len(content) == 1)

    def _holds(self, term: Term) -> bool:
        """Long words also match by their start, so that "Shakespearean" tells of Shakespeare."""
        return term.key in self._keys or (len(term.key) >= _PREFIX and term.key[:_PREFIX] in self._prefixes)

    def _holds_all(self, terms: list[Term]) -> bool:
        return all(map(self._holds, terms))


def _windows(terms: list[Term]) -> Iterator[tuple[Term | None, Term, Term | None]]:
    """Each term between its neighbours."""
    return zip([None, *terms], terms, [*terms[1:], None], strict=False)


def _pairs(terms: list[Term]) -> set[tuple[str, str]]:
    return {(left.key, right.key) for left, right in pairwise(terms)}


def _points_at_task(before: Term | None, term: Term, after: Term | None) -> bool:
    """Whether a counting word is about the task: "the second half", "search first"."""
    word = term.written.lower()
    if after is not None and after.clause == term.clause:
        return word in ("one", "first", "second") and after.key in _TASK_NOUNS
    return word == "first" and before is not None and before.is_content and before.key not in _PLACINGS


def _roundings(term: Term) -> list[str]:
    """Keys of the nearby figures that would also tell: 3.14 for 3.14159, the 1960s for 1969."""
    if term.value is None:
        return []
    nearby = [float(f"{term.value:.{digits}g}") for digits in (2, 3, 4)]
    decade = [term.value // 10 * 10] if term.value >= 1000 else []
    return [number_key(value) for value in nearby + decade]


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
    for before, term, after in _windows(terms):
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
    return announced
