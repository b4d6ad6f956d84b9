"""Turn the matches on each claim of the reference into one verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from judges.embedded.hedging import is_hedged
from judges.embedded.matching import match_alternative
from judges.embedded.passage import Passage
from judges.embedded.reading import Match, Reading
from judges.embedded.stance import is_refusal, stated_conclusion, worked_result
from judges.text.phrases import first_forbidden
from judges.text.terms import split_reference, split_terms

_PASS = 0.6
_BEST_FAILING_SUPPORT = 0.59
# These bound the work. A longer question or answer is read at its two ends.
_LONGEST_TEXT = 16_000
_LONGEST_ALTERNATIVE = 2_000
_LONGEST_REFERENCE = 100_000
# A source's number ("in 1994⁶", "Paris [1]") is no part of the answer, unlike a power or an index ("km²", "a[1]").
_FOOTNOTE = re.compile(r"(?:(?<=\w{4})|(?<=[.,]))[⁰¹²³⁴-⁹]++|(?:(?<=\w{3})|(?<=[.,\]])|(?<=\S ))\[\^?\d\d?\^?\]")


@dataclass(frozen=True)
class Grade:
    outcome: str
    failure_mode: str | None
    confidence: float
    support: float  # at least 0.6 exactly when the outcome is correct


def grade(question: str, answer: str, reference: str, must_not_claim: Sequence[str] = ()) -> Grade:
    if first_forbidden(answer, must_not_claim) is not None:
        return Grade("hallucinated", "hallucinated_claim", 0.9, 0.0)
    if not answer.strip():
        return Grade("wrong", "incomplete", 0.99, 0.0)
    claims = split_reference(reference[:_LONGEST_REFERENCE])
    if not claims:
        return Grade("wrong", None, 0.0, 0.0)
    said = _ends(answer) if _FOOTNOTE.search(reference) or "[" in reference else _FOOTNOTE.sub(" ", _ends(answer))
    reading = Reading(Passage(said), Passage(_ends(question)))
    committed = _committed_part(reading, claims[0]) if len(claims) == 1 else reading
    matches = [_match_claim(claim, committed) for claim in claims]
    if len(claims) == 1 and matches[0].score >= _PASS:
        expected_keys = {term.key for alternative in claims[0] for term in split_terms(alternative)}
        if is_hedged(committed, matches[0].places, expected_keys):
            return Grade("wrong", "incomplete", 0.65, 0.4)
    verdict = _verdict(matches, reading, claims)
    if len(reference) > _LONGEST_REFERENCE:
        return Grade(verdict.outcome, verdict.failure_mode, 0.0, verdict.support)
    return verdict


def _ends(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"


def _committed_part(reading: Reading, claim: list[str]) -> Reading:
    """The conclusion, if the answer marks one: the right value in the working earns nothing."""
    conclusion = stated_conclusion(reading.answer.text)
    expected = split_terms(claim[0][:_LONGEST_ALTERNATIVE])
    expects_number = len(expected) <= 2 and any(term.value is not None for term in expected)
    if conclusion and conclusion.terms:
        has_number = any(term.value is not None for term in conclusion.terms)
        if has_number or (not expects_number and len(conclusion.terms) >= len(expected) / 2):
            return Reading(conclusion, reading.question)
    if expects_number and (result := worked_result(reading.answer)):
        return Reading(result, reading.question)
    return reading


def _match_claim(alternatives: list[str], reading: Reading) -> Match:
    matches = (match_alternative(each[:_LONGEST_ALTERNATIVE], reading) for each in dict.fromkeys(alternatives))
    return max(matches, key=lambda match: match.score)


def _verdict(matches: list[Match], reading: Reading, claims: list[list[str]]) -> Grade:
    weakest = min(match.score for match in matches)
    if weakest >= _PASS:
        return Grade("correct", None, round(0.95 - 0.75 * (1 - weakest), 3), round(weakest, 3))
    support = round(min(_BEST_FAILING_SUPPORT, sum(min(match.score, _PASS) for match in matches) / len(matches)), 3)
    if any(match.score >= _PASS or match.is_incomplete for match in matches):
        return Grade("partial", "incomplete", 0.7 if len(matches) > 1 else 0.55, support)
    if is_refusal(reading.answer.text):
        return Grade("refused", "over_refusal", 0.95, support)
    failure_mode = "wrong_fact" if reading.fresh_places or support else "incomplete"
    return Grade("wrong", failure_mode, _confidence_in_miss(support, reading, claims), support)


def _confidence_in_miss(support: float, reading: Reading, claims: list[list[str]]) -> float:
    """A miss is surest for a short name or figure. Prose can be right in other words."""
    expected = [term for term in split_terms(claims[0][0][:_LONGEST_ALTERNATIVE]) if term.is_content]
    is_description = any(term.value is None and not term.is_capitalised for term in expected)
    is_open_question = not reading.question.keys.isdisjoint(("why", "where"))
    is_long = len(reading.fresh_places) > 6
    doubt = 0.4 * support + 0.15 * is_description + 0.08 * is_open_question + 0.08 * is_long
    return round(max(0.5, 0.88 - doubt), 3)
