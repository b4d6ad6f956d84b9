"""The admitted items on which a judge and people differ. Looking at them spends their part's labels."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from annotation.models import Gold
from eirel.values.documents import Document
from evals.models import RunFindings, Standing
from evals.validation import findings, verdicts
from evals.validation.evidence import Evidence
from evals.validation.parts import Part, record_viewing
from evals.validation.runs import changed_subjects
from judges.definitions.declarations import scale_of
from judges.models import Subject


class Disagreement(Document):
    req_id: str
    gold: str
    """People's class, or the mean of their numbers."""
    judge: str
    """The class that `judge_label` falls in, or the nearest point of the scale."""
    judge_label: str
    confidence: float | None
    labels: dict[str, str]
    """Each annotator's label."""
    part: Part
    content: dict[str, Any] | None
    """The judged text. Null if it was not captured."""


@dataclass(frozen=True)
class Listing:
    """It can be counted and sliced, as a paginator does. Only a slice reads the items."""

    subject: Subject
    classes: list[str]
    rows: NDArray[Any]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, page: slice) -> list[tuple[int, Disagreement]]:
        """Each with its item's primary key."""
        subject, rows = self.subject, self.rows[page].tolist()
        item_pks, is_graded = [row[0] for row in rows], scale_of(subject.metric).is_graded
        standing = Standing.objects.filter(subject=subject).first() or Standing()
        said = verdicts.on_items(subject, standing.voided_through, item_pks)
        labelled = Gold.objects.filter(item__in=item_pks, pool=subject.membership.pool).select_related("item")
        gold = {each.item_id: each for each in labelled}
        return [
            (
                item,
                {
                    "req_id": gold[item].item.req_id,
                    "gold": gold[item].majority if is_graded else self.classes[by_people],
                    "judge": self.classes[by_judge],
                    "judge_label": said[item].label,
                    "confidence": said[item].confidence,
                    "labels": orjson.loads(gold[item].votes),
                    "part": Part.OPEN if is_open else Part.SEALED,
                    "content": gold[item].item.fields or None,
                },
            )
            for item, by_people, by_judge, is_open in rows
            if item in gold and item in said
        ]


def look_at(subject: Subject, parts: Collection[Part], actor: str, gold: str = "", judge: str = "") -> Listing:
    """Records the look. `gold` and `judge` narrow it to a row, a column or a cell of the confusion matrix."""
    classes, rows = _current(subject)
    wanted = np.isin(rows["is_open"], [part is Part.OPEN for part in parts])
    for side, name in (("gold", gold), ("judge", judge)):
        if name:
            wanted &= rows[side] == (classes.index(name) if name in classes else -1)
    record_viewing(subject.membership.pool, parts, actor)
    return Listing(subject, classes, rows[wanted])


def _current(subject: Subject) -> tuple[list[str], NDArray[Any]]:
    stored = RunFindings.objects.filter(subject=subject, run__in=Standing.objects.filter(subject=subject).values("run"))
    if not changed_subjects().filter(id=subject.id).exists() and (last := stored.first()):
        return orjson.loads(last.summary)["classes"], np.frombuffer(last.disagreements, findings.DISAGREEMENT)
    found, rows = findings.examine(Evidence.of(subject))
    return found["classes"], rows
