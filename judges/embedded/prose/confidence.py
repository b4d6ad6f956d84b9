"""How likely people are to agree with a verdict on prose.

Each formula is a logistic regression on signs that a verdict is shaky. `python -m tests.judges.embedded.measure --fit`
gives the weights, from the development half of the labelled sets.
"""

import math

from judges.embedded.comparison import PASS
from judges.embedded.prose.passage import Passage
from judges.embedded.prose.reading import Match, Reading
from judges.text.terms import word_set

# Each sign's weight for a match, and for a miss.
WEIGHTS = {
    "base": (2.86, 1.56),
    "score": (0.32, -3.27),
    "is_whole": (1.84, 0.0),
    "extra_words": (-0.17, -0.14),
    "other_figures": (0.08, 0.14),
    "is_late": (-0.9, -0.17),
    "is_figure": (-0.97, -0.16),
    "is_description": (-0.41, -0.42),
    "reference_words": (-0.22, 0.16),
    "has_alternatives": (-0.17, 0.16),
    "may_be_outdated": (-1.49, 0.22),
    "is_open_question": (-0.19, -0.92),
    "asks_when": (0.21, -0.33),
    "asks_who": (0.07, 0.56),
}
# This keeps the fit under 0.9, which is meant to be wrong under 3 times in 100. On held-out trivia people overrule
# even a word-for-word match more often than that, and no rule can see which references they will dispute.
_MARGIN = 0.105
_LOWEST = 0.51
_HIGHEST_IF_FOREIGN = 0.75
_DATED = word_set("last latest new next current currently now recent most record today rate")
_OPEN = word_set("why where example list type kind cause purpose mean meaning")

Signs = dict[str, float]


def signs_of(match: Match, expected: Passage, reading: Reading, alternatives: int) -> Signs:
    answer, asked = reading.answer, reading.question.keys
    content = [term for term in expected.terms if term.is_content]
    extras = reading.fresh_places - match.places if match.places or not match.score else set()
    is_figure = any(term.value is not None for term in content)
    return {
        "base": 1,
        "score": match.score,
        "is_whole": match.score == 1,
        "extra_words": math.log1p(len(extras)),
        "other_figures": math.log1p(sum(answer.terms[place].value is not None for place in extras)) * is_figure,
        "is_late": bool(match.places) and answer.terms[min(match.places)].sentence > 0,
        "is_figure": is_figure,
        "is_description": any(term.value is None and not term.is_capitalised for term in content),
        "reference_words": math.log1p(len(content)),
        "has_alternatives": alternatives > 1,
        "may_be_outdated": not _DATED.isdisjoint(asked),
        "is_open_question": not _OPEN.isdisjoint(asked),
        "asks_when": "when" in asked,
        "asks_who": "who" in asked,
    }


def confidence_in(match: Match, expected: Passage, reading: Reading, alternatives: int) -> float:
    signs = signs_of(match, expected, reading, alternatives)
    log_odds = sum(
        (on_match if match.score >= PASS else on_miss) * signs[name] for name, (on_match, on_miss) in WEIGHTS.items()
    )
    confidence = max(_LOWEST, 1 / (1 + math.exp(-log_odds)) - _MARGIN)
    return min(confidence, _HIGHEST_IF_FOREIGN) if reading.may_be_foreign else confidence
