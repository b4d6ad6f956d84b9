"""The cases on which a candidate did worse than its baseline.

People's labels on sealed cases neither show here nor decide what is listed, unless the reader spends them.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
import orjson
from pydantic import Field

from eirel.values.documents import Document
from eirel.values.inputs import Input
from evals.decisions.measures import DIGITS
from evals.decisions.versus import Duel
from evals.stats.grouping import ratio
from evals.validation.parts import Part, part_of, record_viewing
from judges.models import Call


class Listing(Input):
    limit: Annotated[int, Field(ge=0, le=200, description="How many of the cases that got worse to list.")] = 20
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    part: Literal["open", "all"] = "open"
    """Whose labels to use in that list. Those that it shows are spent, for prompts that are first seen later."""


class CaseAnswer(Document):
    req_id: str
    answer: str | None
    """Null if content capture was off."""
    verdict: str | None
    label: str | None
    """People's. Null if there is none, or if it is sealed."""


class WorseCase(Document):
    case: str
    question: str | None
    change: float
    """In the case's score: by people's labels where they show, and otherwise by the judge."""
    baseline: CaseAnswer
    """Its best call on this case."""
    candidate: CaseAnswer
    """Its worst."""


class Regressions:
    def __init__(self, duel: Duel, part: str) -> None:
        self.duel, study, groups = duel, duel.study, duel.groups
        parts = set(Part) if part == "all" else {Part.OPEN}
        labelled = {item: study.gold[item] for item in groups.item[duel.scoring.is_labelled].tolist()}
        self.shown = {item: ids[0] for item, ids in labelled.items() if {part_of(each.case) for each in ids} <= parts}
        by_people = np.full(study.size, np.nan)
        by_people[list(self.shown)] = [duel.measure.of_gold(each) for each in self.shown.values()]
        by_judge = duel.measure.of_verdicts(study.traffic.labels)[duel.scoring.label]
        self.is_by_people = ~np.isnan(by_people[groups.item])
        # An answer that the judge could not grade is worth a look, so it counts as the worst.
        self.scores = np.nan_to_num(np.where(self.is_by_people, by_people[groups.item], by_judge))
        means = ratio(groups.cases.gather(self.scores), groups.cases.gather())
        self.changes = (means[duel.case_count :] - means[: duel.case_count]).round(DIGITS)
        worse = np.flatnonzero(self.changes < 0)
        # Cases are numbered by a hash, so the order of their calls is what keeps the pages steady.
        first_call = np.full(len(means), len(self.scores))
        np.minimum.at(first_call, groups.cases.of_row, np.arange(len(self.scores)))
        self.worse = worse[np.lexsort((first_call[worse], self.changes[worse]))].tolist()

    def describe(self, cases: Sequence[int], reader: str) -> list[WorseCase]:
        """Records which part's labels the reader has now seen."""
        duel, cell = self.duel, self.duel.groups.cases.of_row
        listed = np.flatnonzero(np.isin(cell % max(duel.case_count, 1), cases))
        seen = {part_of(self.shown[item].case) for item in duel.groups.item[listed[self.is_by_people[listed]]].tolist()}
        if seen:
            record_viewing(duel.study.pool, seen, reader)
        pairs = [
            (
                max(listed[cell[listed] == case], key=self.scores.__getitem__),
                min(listed[cell[listed] == case + duel.case_count], key=self.scores.__getitem__),
            )
            for case in cases
        ]
        call_pks = {row: int(duel.study.traffic.call_pk[duel.rows[row]]) for pair in pairs for row in pair}
        stored = Call.objects.filter(pk__in=call_pks.values()).values("pk", "case", "item__req_id", "item__content")
        calls = {call["pk"]: {**call, "content": orjson.loads(call["item__content"] or "{}")} for call in stored}
        return [
            {
                "case": after["case"],
                "question": after["content"].get("question"),
                "change": float(self.changes[case]) * duel.measure.span,
                "baseline": self._answer(best, before),
                "candidate": self._answer(worst, after),
            }
            for case, (best, worst) in zip(cases, pairs, strict=True)
            if (before := calls.get(call_pks[best])) and (after := calls.get(call_pks[worst]))
        ]

    def _answer(self, row: int, call: dict[str, Any]) -> CaseAnswer:
        duel = self.duel
        gold = self.shown.get(int(duel.groups.item[row]))
        return {
            "req_id": call["item__req_id"],
            "answer": call["content"].get("answers", [None])[0],
            "verdict": duel.study.traffic.labels[duel.scoring.label[row]] or None,
            "label": (gold.majority or None) if gold else None,
        }
