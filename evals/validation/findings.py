"""What a run saw beyond its record. It is stored with the run, so that no page has to read the gold set."""

from collections import Counter
from typing import Any, TypedDict

import numpy as np
import orjson
from numpy.typing import NDArray

from eirel.values.formats import json_text
from evals.models import RunFindings, Standing
from evals.stats.leniency import Leniency
from evals.stats.risk import RiskPoint, risk_coverage_curve
from evals.validation.evidence import Evidence
from evals.validation.figures import Confident, leniency_of, per_class
from evals.validation.parts import Part, part_of
from evals.validation.records import ClassFigures
from judges.models import Subject

# The classes are positions in the findings' list.
DISAGREEMENT = np.dtype([("item", "<i8"), ("gold", "<i2"), ("judge", "<i2"), ("is_open", "?")])


class Findings(TypedDict):
    """Unlike a record, it holds its counts however few they are."""

    n: int
    overlap_n: int
    abstained_n: int
    unjudged_n: int
    is_pairwise: bool
    swap_pairs: int
    classes: list[str]
    confusion: list[list[int]]
    per_class: dict[str, ClassFigures]
    risk_curve: list[RiskPoint]
    leniency: Leniency | None
    # For each part: how many disagreements it lists, and how many labelled items a look at them would spend.
    disagreements: dict[str, int]
    labelled: dict[str, int]


def of(subject: Subject) -> Findings:
    """As of the latest run. Before the first, as of now."""
    stored = RunFindings.objects.filter(subject=subject).values_list("summary", flat=True).first()
    return orjson.loads(stored) if stored else examine(Evidence.of(subject))[0]


def examine(evidence: Evidence) -> tuple[Findings, NDArray[Any]]:
    """With the disagreements: the widest gaps first, and then the most confident."""
    counts, gold = evidence.counts, evidence.gold
    parts = {case: part_of(case) for case in {pick.case for pick in evidence.sample.labelled}}
    differing = [row for row in evidence.all_judged if row.gold != row.judge]
    differing.sort(key=lambda row: -(row.confidence or 0))
    if gold.scale.is_graded:
        differing.sort(key=lambda row: -abs(float(row.label) - gold.values[row.item_pk]))
    confident = Confident.among(evidence.ratings, [row.confidence for row in evidence.judged])
    listed = Counter(parts[row.pick.case] for row in differing)
    labelled = Counter(parts[pick.case] for pick in evidence.sample.labelled)
    findings: Findings = {
        "n": counts.n,
        "overlap_n": len(counts.overlap),
        "abstained_n": counts.abstained,
        "unjudged_n": counts.unjudged,
        "is_pairwise": counts.is_pairwise,
        "swap_pairs": counts.swap_pairs,
        "classes": gold.classes,
        "confusion": evidence.confusion,
        "per_class": per_class(evidence),
        "risk_curve": risk_coverage_curve(*confident, evidence.tolerance),
        "leniency": leniency_of(evidence),
        "disagreements": {part.value: listed[part] for part in Part},
        "labelled": {part.value: labelled[part] for part in Part},
    }
    rows = [(row.item_pk, row.gold, row.judge, parts[row.pick.case] is Part.OPEN) for row in differing]
    return findings, np.array(rows, dtype=DISAGREEMENT)


def store(standing: Standing, findings: Findings, disagreements: NDArray[Any]) -> None:
    values = {"run": standing.run, "summary": json_text(findings), "disagreements": disagreements.tobytes()}
    RunFindings(subject_id=standing.subject_id, **values).save()
