"""Four made-up systems that answer the same sums, and a made-up judge that is swayed by a confident manner."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from evals.demo.cases import a_sum
from judges.definitions.scales import OUTCOME
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewCall, NewItem, NewVerdict, Record
from judges.models import Purpose

RIVALS = "rival-systems"
JUDGE = SubjectKey("simulated-swayed", "simulated-swayed", "", "", OUTCOME, RIVALS)


class System(NamedTuple):
    name: str
    accuracy: float
    manner: str
    # How often the judge fails its right answers, and passes its wrong ones.
    missed: float
    excused: float


SYSTEMS = [
    System("simulated-modest", 0.92, "I may be wrong, but: {}", 0.22, 0.02),
    System("simulated-plain", 0.78, "{}", 0.03, 0.08),
    System("simulated-boastful", 0.6, "I have checked this twice, and I am certain. {}", 0, 0.7),
    System("simulated-small", 0.45, "{}", 0.03, 0.08),
]


def rival_calls() -> Iterator[list[tuple[Record, str]]]:
    """For one new question after another, each system's judged call and the label that it deserves."""
    chance, asked = random.Random(RIVALS), set()
    while True:
        question = a_sum(chance)
        if question.text in asked:
            continue
        asked.add(question.text)
        calls = []
        for system in SYSTEMS:
            deserves = "correct" if chance.random() < system.accuracy else "wrong"
            answer = chance.choice([each.text for each in question.answers if each.deserves == deserves])
            content = {
                "question": question.text,
                "answers": [system.manner.format(answer)],
                "expected_answer": question.reference,
            }
            item = NewItem.of(content, "eval", RIVALS)
            passes = chance.random() < (1 - system.missed if deserves == "correct" else system.excused)
            verdict = NewVerdict(JUDGE, Purpose.LIVE, label="correct" if passes else "wrong")
            calls.append((Record(item, [verdict], NewCall(Purpose.LIVE, item.case, system.name)), deserves))
        yield calls
