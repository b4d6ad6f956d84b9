"""Of the formulas, structures or options that an answer mentions, which does it stand by?"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from judges.embedded.answers import INFERENCE, RETRACTION, Answer
from judges.embedded.comparison import CANNOT_TELL, DIFFERENT, HEDGED, SAME, Comparison
from judges.embedded.prose.languages import is_negated

_WRAPPING = r"(?:[\s*_`$\"'(),]|\\[()\[\]]){0,8}"
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|neither|nor|unlike|except|avoid|than|instead of|rules? out|eliminates?|excludes?)|n[’']t)"
    rf"(?: (?:be|use|run|call|pick|choose|equal|to|in|an?|the|option|choice|just|simply)){{0,3}}{_WRAPPING}$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    rf"{_WRAPPING}[-–—:]? ?(?:(?:which|that|this|but (?:that|this|it)) )?(?:(?:is|was|are|would be|seems|looks|'s) )?"
    r"(?:(?:also|clearly|definitely) )?(?:wrong|incorrect|invalid|false\b(?!\w)|tempting|extraneous|ruled out|fails"
    r"|a (?:common )?(?:mistake|trap|distractor|misconception)|❌|✗)"
    rf"|{_WRAPPING}(?:but (?:that|this|it) )?(?:is|was|does|would|will|can|wo)(?: ?not|n?[’']t)"
    r" (?:be )?(?:right|correct|it\b|the\b|an?\b|true|valid|work|fit|apply)",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\b(?:since|because|whereas|while|although|though|if|when|where|which|note|check(?:ing)?|verify|compared|versus"
    r"|vs|example|e\.g|alternatively|otherwise|using|given|might think|first thought)\b",
    re.IGNORECASE,
)
_ASSERTION = re.compile(r"\b(?:we (?:get|have|find|obtain)|gives|yields)\b|, (?:the|it|we|then)\b", re.IGNORECASE)
_STATEMENT_END = re.compile(r"[.!?;](?:\s|$)|\n")
_OR = re.compile(rf"{_WRAPPING}(?:/|or|(?:or )?(?:maybe|perhaps|possibly)|or it (?:could|might) be){_WRAPPING}", re.I)
_GOES_ON = re.compile(rf"{INFERENCE.pattern}|\b(?:no|but|however|then|instead|answer|result|giv\w+|get)\b", re.I)
_REACH = 200
MOST_CANDIDATES = 6


@dataclass(frozen=True)
class Candidate:
    start: int
    end: int
    text: str


Judge = Callable[[str], bool | None]


def is_denied(text: str, candidate: Candidate) -> bool:
    before = text[max(0, candidate.start - 40) : candidate.start]
    return bool(_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(text, candidate.end))


def lead_in(text: str, candidate: Candidate) -> str:
    """The words of the candidate's sentence that come before it."""
    return _STATEMENT_END.split(text[max(0, candidate.start - _REACH) : candidate.start].rstrip("\n:$[\\` "))[-1]


def is_aside(text: str, candidate: Candidate) -> bool:
    """Whether it is given as a reason, a check or a contrast: "since d/dx sin u = cos u"."""
    *before, since = _ASIDE.split(lead_in(text, candidate))
    return bool(before) and not (INFERENCE.search(since) or RETRACTION.search(since) or _ASSERTION.search(since))


def may_be_negated(text: str, candidate: Candidate) -> bool:
    """In another language, where the negation's reach is not known."""
    return is_negated(lead_in(text, candidate) + text[candidate.end : candidate.end + 12])


def are_alternatives(text: str, first: Candidate, second: Candidate) -> bool:
    return _OR.fullmatch(text, first.end, second.start) is not None


def settle(answer: Answer, text: str, candidates: Sequence[Candidate], is_same: Judge) -> Comparison:
    """`is_same` compares one candidate with the reference, and gives None where it cannot."""
    if not answer.is_single:
        kept = [each for each in candidates[: MOST_CANDIDATES * 8] if not is_denied(text, each)]
        return replace(SAME, confidence=0.85) if any(is_same(each.text) for each in kept) else CANNOT_TELL
    asserted = [each for each in _ends(candidates, MOST_CANDIDATES * 4) if not is_denied(text, each)]
    kept = _ends([each for each in asserted if not is_aside(text, each)] or asserted, MOST_CANDIDATES)
    if not kept:
        return CANNOT_TELL
    verdicts = {each: is_same(each.text) for each in reversed(kept)}
    if not any(verdicts.values()):
        return CANNOT_TELL if verdicts[kept[-1]] is None else replace(DIFFERENT, confidence=0.93 - 0.02 * len(kept))
    if any(may_be_negated(text, each) for each in kept if verdicts[each]):
        return CANNOT_TELL
    if all(verdicts.values()):
        return replace(SAME, confidence=0.98 if len(candidates) == len(kept) else 0.92)
    for first, second in pairwise(kept):
        if verdicts[first] != verdicts[second] and are_alternatives(text, first, second):
            return HEDGED
    bold = [each for each in kept if text[: each.start].count("**") % 2]
    if verdicts[bold[-1] if bold else kept[-1]]:
        return Comparison(0.9, 0.8)
    # An answer that comes first stands, unless what follows goes on to another result.
    rest = text[kept[0].end :]
    is_opening = verdicts[kept[0]] and not _STATEMENT_END.search(text[: kept[0].start].strip("\n:$[\\` "))
    is_closed = _STATEMENT_END.search(text, kept[0].end, kept[1].start)
    if is_opening and is_closed and not (bold or _GOES_ON.search(rest) or RETRACTION.search(rest)):
        return Comparison(0.7, 0.6)
    return Comparison(0.3, 0.5)


def _ends(candidates: Sequence[Candidate], most: int) -> list[Candidate]:
    return [*candidates[:1], *candidates[1:][1 - most :]]
