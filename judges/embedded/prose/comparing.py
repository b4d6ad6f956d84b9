"""Compare an answer with a worded claim, and withhold a match whose meaning the rules cannot vouch for."""

import re

from judges.embedded.answers import Answer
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
from judges.text.terms import Term

# A source's number ("in 1994⁶", "Paris [1]") is no part of the answer, unlike a power or an index ("km²", "a[1]").
_FOOTNOTE = re.compile(r"(?:(?<=\w{4})|(?<=[.,]))[⁰¹²³⁴-⁹]++|(?:(?<=\w{3})|(?<=[.,\]])|(?<=\S ))\[\^?\d\d?\^?\]")
# Shared words say little about two texts of this length.
_LONGEST_CLAIM = 2_000
_WHOLE_NUMBER = re.compile(r"-?\d[\d,]*")
_DECIMAL_COMMA = re.compile(r"(?<![\d,.(\[])(\d++),(\d\d?)(?![\d,]|\.\d)")
_BOUND = re.compile(r"(?:(?:more|less|fewer|greater) than|at (?:least|most)|[<>≤≥]=?) ?\$?(\d[\d,.]*\d|\d)", re.I)


class Prose:
    def __init__(self, answer: Answer, claims: list[list[str]]) -> None:
        self._expected = {each: Passage(each) for claim in claims for each in claim}
        self._is_single = len(claims) == 1
        self._keeps_marks = any("[" in each or _FOOTNOTE.search(each) for each in self._expected)
        self._wants_decimal = all(re.fullmatch(r"-?\d+\.\d+", each) for each in self._expected)
        whole = Reading(self._read(answer.text), Passage(answer.question))
        first = self._expected[claims[0][0]].terms
        self._reading = self._committed_part(whole, answer.conclusion, first) if self._is_single else whole

    def compare(self, alternative: str) -> Comparison:
        reading, expected = self._reading, self._expected[alternative]
        if len(alternative) > _LONGEST_CLAIM:
            return SAME if alternative == reading.answer.text else CANNOT_TELL
        match = match_alternative(expected, reading)
        confidence = confidence_in(match, expected, reading, len(self._expected))
        if match.score in (0, 1) and self._is_calculation(expected):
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
        """One number against one, worked out from those in the question. Unlike trivia, it has no second answer."""
        if len(expected.terms) != 1 or expected.terms[0].value is None or is_year(expected.terms[0]):
            return False
        given = [term for term in self._reading.question.terms if term.value is not None and not is_year(term)]
        return len(given) > 1 and len(self._reading.quantities) == 1

    def _is_in_doubt(self, expected: Passage, match: Match) -> bool:
        answer = self._reading.answer
        if _WHOLE_NUMBER.fullmatch(expected.text):
            is_exact = not expected.keys.isdisjoint(answer.keys) or match.score > 0.8
            if not is_exact:
                return True
            if _BOUND.findall(answer.text) == [expected.text] and answer.text.count(expected.text) == 1:
                return len(answer.terms) < 8
        return (
            drops_symbols(expected.text, answer.text)
            or is_reordered(expected.terms, answer, self._reading.question)
            or may_change_meaning(answer.text, expected.text, answer.terms[min(match.places)].written)
        )
