"""Compare an answer with a worded claim, and withhold a match whose meaning the rules cannot vouch for."""

import re
from functools import cached_property, lru_cache

from judges.embedded.answers import RETRACTION, Answer
from judges.embedded.comparison import CANNOT_TELL, DIFFERENT, HEDGED, PASS, SAME, Comparison
from judges.embedded.prose.confidence import confidence_in
from judges.embedded.prose.dates import is_year
from judges.embedded.prose.hedging import is_hedged
from judges.embedded.prose.languages import may_change_meaning
from judges.embedded.prose.matching import match_alternative
from judges.embedded.prose.order import drops_symbols, is_reordered
from judges.embedded.prose.passage import Passage
from judges.embedded.prose.reading import Match, Reading
from judges.embedded.prose.stance import worked_result
from judges.text.terms import Term, word_set

# A source's number ("in 1994⁶", "Paris [1]") is no part of the answer, unlike a power or an index ("km²", "a[1]").
_FOOTNOTE = re.compile(r"(?:(?<=\w{4})|(?<=[.,]))[⁰¹²³⁴-⁹]++|(?:(?<=\w{3})|(?<=[.,\]])|(?<=\S ))\[\^?\d\d?\^?\]")
# Shared words say little about two texts of this length.
_LONGEST_CLAIM = 2_000
_WHOLE_NUMBER = re.compile(r"-?\d[\d,]*")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.(\[])(\d++),(\d\d?)(?![\d,]|\.\d)")
_TURN = re.compile(
    rf"{RETRACTION.pattern}|\b(?:but|however,?) (?:it is|it's|actually|in fact|the \w+ is (?=actually|really)"
    r"|the (?:correct|right|true|real|actual) \w+ is)(?: ?(?:actually|really))?(?= \**(?-i:[A-Z\d]))",
    re.IGNORECASE,
)
_NEXT_STEP = word_set("and then so but giving leaving making total")
_BOUND = re.compile(r"(?:(?:more|less|fewer|greater) than|at (?:least|most)|[<>≤≥]=?) ?\$?(\d[\d,.]*\d|\d)", re.I)
_LONGEST_REMEMBERED = 500
_remembered_passage = lru_cache(maxsize=256)(Passage)


def _shared_passage(text: str) -> Passage:
    """Rival answers come with the same question and reference, which need reading only once."""
    return _remembered_passage(text) if len(text) <= _LONGEST_REMEMBERED else Passage(text)


class Prose:
    def __init__(self, answer: Answer, claims: list[list[str]]) -> None:
        self._expected = {each: _shared_passage(each) for claim in claims for each in claim}
        self._is_single = len(claims) == 1
        self._keeps_marks = any("[" in each or _FOOTNOTE.search(each) for each in self._expected)
        self._wants_decimal = all(re.fullmatch(r"-?\d+\.\d+", each) for each in self._expected)
        whole = Reading(self._read(answer.text), _shared_passage(answer.question))
        first = self._expected[claims[0][0]].terms
        self._reading = self._committed_part(whole, answer.conclusion, first) if self._is_single else whole

    def compare(self, alternative: str) -> Comparison:
        reading, expected = self._reading, self._expected[alternative]
        if len(alternative) > _LONGEST_CLAIM:
            return SAME if alternative == reading.answer.text else CANNOT_TELL
        match = match_alternative(expected, reading)
        confidence = confidence_in(match, expected, reading, len(self._expected))
        if match.score in (0, 1) and self._is_calculation(expected) and len(reading.quantities) == 1:
            confidence = (SAME if match.score else DIFFERENT).confidence
        if match.score < PASS:
            is_evasive = not (reading.fresh_places or match.score)
            return Comparison(match.score, confidence, match.is_incomplete, is_evasive)
        if match.places and self._is_single:
            expected_keys = {key for each in self._expected.values() for key in each.keys}
            if is_hedged(reading, match.places, expected_keys):
                return HEDGED
        if match.places and self._is_in_doubt(expected, match):
            return CANNOT_TELL
        return Comparison(match.score, confidence)

    def _read(self, text: str) -> Passage:
        text = _DECIMAL_COMMA.sub(r"\1.\2", text) if self._wants_decimal else text
        return Passage(text if self._keeps_marks else _FOOTNOTE.sub(" ", text))

    def _committed_part(self, whole: Reading, conclusion: str | None, expected: list[Term]) -> Reading:
        """The conclusion, if the answer marks one: the right value in the working earns nothing."""
        expects_number = len(expected) <= 2 and any(term.value is not None for term in expected)
        if conclusion and (stated := self._read(conclusion)).terms:
            has_number = any(term.value is not None for term in stated.terms)
            if has_number or (not expects_number and len(stated.terms) >= len(expected) / 2):
                return Reading(stated, whole.question)
        if expects_number and (result := worked_result(whole.answer)):
            return Reading(result, whole.question)
        return whole

    def _is_calculation(self, expected: Passage) -> bool:
        """A number worked out from those in the question. Unlike trivia, it has no second answer."""
        if len(expected.terms) != 1 or expected.terms[0].value is None or is_year(expected.terms[0]):
            return False
        numbers = (term for term in self._reading.question.terms if term.value is not None)
        return sum(not (is_year(term) or term.is_ordinal) for term in numbers) > 1

    def _is_in_doubt(self, expected: Passage, match: Match) -> bool:
        answer = self._reading.answer
        if _WHOLE_NUMBER.fullmatch(expected.text) and _is_inexact(expected, answer, match):
            return True
        if self._is_single and (self._changes_mind(expected) or self._goes_on_to_another_number(expected, match)):
            return True
        return (
            drops_symbols(expected.text, answer.text)
            or is_reordered(expected.terms, answer, self._reading.question)
            or may_change_meaning(answer.text, expected.text, answer.terms[min(match.places)].written)
        )

    def _changes_mind(self, expected: Passage) -> bool:
        """ "Canberra. No, wait: Sydney." """
        if self._second_thought is None or not self._second_thought.keys.isdisjoint(expected.keys):
            return False
        names = (term for term in self._second_thought.terms[:6] if term.is_capitalised or term.value is not None)
        return any(map(self._reading.is_fresh, names))

    @cached_property
    def _second_thought(self) -> Passage | None:
        *earlier, last = _TURN.split(self._reading.answer.text)
        return Passage(last) if earlier else None

    def _goes_on_to_another_number(self, expected: Passage, match: Match) -> bool:
        """ "She sells 18 eggs and makes $36" does not answer 18."""
        if not (self._is_calculation(expected) and self._reading.quantities):
            return False
        terms = self._reading.answer.terms
        last = max(at for each in self._reading.quantities for at in each.places if terms[at].value is not None)
        between = {term.key for term in terms[max(match.places) : last]}
        is_other = last in self._reading.fresh_places and terms[last].key not in expected.keys
        return is_other and not between.isdisjoint(_NEXT_STEP) and between.isdisjoint(("because", "since"))


def _is_inexact(expected: Passage, answer: Passage, match: Match) -> bool:
    """A whole number is not given by one near it, nor by "more than" it."""
    is_bound = len(answer.terms) < 8 and _BOUND.findall(answer.text) == [expected.text]
    return (is_bound and answer.text.count(expected.text) == 1) or (
        match.score <= 0.8 and expected.keys.isdisjoint(answer.keys)
    )
