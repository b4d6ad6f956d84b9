"""The open labels, as material to learn from: each with the judge's verdict and people's notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from annotation.models import Label
from eirel.db.sql import chunks
from evals.improving.asking import Verdicts
from evals.improving.measuring import with_verdicts
from evals.stats.ratings import Ratings
from evals.validation.evidence import Evidence
from judges.definitions.fittings import Example
from judges.definitions.scales import number_label
from judges.definitions.subjects import framed_digest
from judges.definitions.versions import JudgeVersion
from judges.models import Item

MISTAKES_SHOWN = 6
# With mistakes alone, a model learns to say the opposite of what it thinks.
AGREEMENTS_SHOWN = 2
# Every call pays for the examples.
MAX_EXAMPLE_CHARACTERS = 8000
MAX_NOTE_CHARACTERS = 400


@dataclass(frozen=True)
class Lesson:
    item_pk: int
    # The judge's label.
    said: str
    is_mistake: bool
    # People's class and the judge's.
    cell: tuple[int, int]
    is_unanimous: bool
    example: Example


@dataclass(frozen=True)
class Lessons:
    """A row of `ratings` and of `folds` for each of `item_pks`."""

    evidence: Evidence
    verdicts: Verdicts
    item_pks: list[int]
    ratings: Ratings

    @classmethod
    def of(cls, labels: Evidence, verdicts: Verdicts) -> "Lessons":
        evidence = with_verdicts(labels, verdicts)
        return cls(evidence, verdicts, [row.item_pk for row in evidence.judged], evidence.ratings)

    def folds(self, count: int) -> np.ndarray:
        """Whole cases go to each fold in turn, in an order that is the same on every run."""
        cases = [row.pick.case for row in self.evidence.judged]
        places = {case: place for place, case in enumerate(sorted(set(cases), key=framed_digest))}
        return np.array([places[case] % count for case in cases])

    def to_show(self, version: JudgeVersion) -> list[Lesson]:
        """Those whose text is stored and short. The ones that teach most come first."""
        evidence, metric = self.evidence, self.evidence.subject.metric
        gold, items, notes = evidence.gold, dict(_items(self.item_pks)), _notes(metric, self.item_pks)
        is_free_number = gold.scale.is_graded and not (version.rubric and version.rubric.labels)
        lessons = []
        for row, gap in zip(evidence.judged, self.ratings.gold - self.ratings.judged, strict=True):
            item = items[row.item_pk]
            if item.content and len(item.content) <= MAX_EXAMPLE_CHARACTERS:
                label = number_label(round(gold.values[item.pk], 2)) if is_free_number else gold.classes[row.gold]
                votes = gold.by_item[item.pk].votes
                classes = dict(zip(votes, gold.indexes(votes.values()), strict=True))
                agreeing = (note for who, note in notes[item.pk].items() if classes.get(who) == row.gold)
                note = " ".join(filter(None, agreeing))[:MAX_NOTE_CHARACTERS]
                example = Example(item.req_id, row.pick.case, item.fields, metric, label, note)
                is_mistake = bool(abs(gap) > evidence.tolerance / 2)
                cell, is_unanimous = (row.gold, row.judge), len(set(classes.values())) == 1
                lessons.append(Lesson(item.pk, row.label, is_mistake, cell, is_unanimous, example))
        return sorted(lessons, key=_merit)


def examples_from(lessons: Sequence[Lesson]) -> tuple[Example, ...]:
    """Mostly mistakes. There are none if the judge made none."""
    mistakes = varied([each for each in lessons if each.is_mistake], MISTAKES_SHOWN)
    used = {each.example.case for each in mistakes}
    # Labels that the mistakes lack come first, or the examples would pull every verdict one way.
    labels = [each.example.label for each in mistakes]
    right = [each for each in lessons if not each.is_mistake and each.example.case not in used]
    right.sort(key=lambda each: labels.count(each.example.label))
    chosen = mistakes + varied(right, min(AGREEMENTS_SHOWN, len(mistakes) // 2))
    return tuple(sorted((each.example for each in chosen), key=lambda example: framed_digest("order", example.req_id)))


def varied(lessons: Sequence[Lesson], most: int) -> list[Lesson]:
    """Of separate cases, and in turn from each pair of people's class and the judge's, the commonest pair first."""
    by_cell = defaultdict(list)
    for lesson in lessons:
        by_cell[lesson.cell].append(lesson)
    cells = list(by_cell.values())
    if lessons and lessons[0].is_mistake:
        cells.sort(key=len, reverse=True)
    by_case: dict[str, Lesson] = {}
    for turn in zip_longest(*cells):
        for lesson in filter(None, turn):
            by_case.setdefault(lesson.example.case, lesson)
    return list(by_case.values())[:most]


def _merit(lesson: Lesson) -> tuple[bool, bool, str]:
    return not lesson.is_unanimous, not lesson.example.note, framed_digest(lesson.example.req_id)


def _items(item_pks: list[int]) -> Iterator[tuple[int, Item]]:
    for pks in chunks(item_pks):
        yield from Item.objects.in_bulk(pks).items()


def _notes(metric: str, item_pks: list[int]) -> dict[int, dict[str, str]]:
    """By item and annotator, from each one's latest label."""
    notes: dict[int, dict[str, str]] = defaultdict(dict)
    for pks in chunks(item_pks):
        labels = Label.objects.filter(metric=metric, item__in=pks).order_by("at", "id")
        for item, annotator, note in labels.values_list("item", "annotator", "note"):
            notes[item][annotator] = note.strip()
    return notes
