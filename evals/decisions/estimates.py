"""Each class's share of a subject's traffic, corrected for the judge's bias."""

from typing import Any

from evals.stats.estimate import class_shares
from evals.validation.evidence import Evidence, recent_traffic
from evals.validation.records import subject_ref


def estimate(evidence: Evidence) -> dict[str, Any]:
    gold, labelled = evidence.gold, evidence.judged
    traffic = recent_traffic(evidence.subject, evidence.since)
    unlabelled = gold.indexes(label for item, label in traffic.items() if item not in gold.admitted)
    counts = [unlabelled.count(index) for index in range(len(gold.classes))]
    shares = class_shares([row.gold for row in labelled], [row.judge for row in labelled], counts)
    return {
        "subject": subject_ref(evidence.subject),
        "labelled_n": len(labelled),
        "unlabelled_n": len(unlabelled),
        "classes": dict(zip(gold.classes, shares, strict=True)),
    }
