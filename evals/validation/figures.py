"""Everything that a run measures beyond the floors: intervals, certification and the accept region."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from django.conf import settings

from eirel.values.formats import counted, rfc3339
from evals.stats import skips
from evals.stats.agreement import precision_recall
from evals.stats.assurance import MIN_CASES, kappa_lower_bound, labels_needed
from evals.stats.intervals import kappa_interval, share_interval
from evals.stats.leniency import Leniency, leniency
from evals.stats.ratings import Ratings
from evals.stats.risk import fit_accept_region
from evals.stats.tables import Floats
from evals.validation.evidence import Evidence
from evals.validation.gate import Assessment
from evals.validation.parts import count_attempt, doubtful_cases
from evals.validation.records import ClassFigures, Figures

# As much of the traffic as an estimate may leave out.
MAX_UNREACHED_SHARE = 0.1
NO_PROMPT_SHA = (
    "This judge came after disagreements had been read, and has no prompt_sha to show that they did not shape it. "
    "Only labels on other cases can certify it: label new ones."
)


class Confident(NamedTuple):
    """The verdicts that state a confidence."""

    confidences: Floats
    ratings: Ratings

    @classmethod
    def among(cls, ratings: Ratings, confidences: Sequence[float | None]) -> "Confident":
        stated = np.array(confidences, dtype=np.float64)
        return cls(stated[~np.isnan(stated)], ratings[~np.isnan(stated)])


def measure(evidence: Evidence, found: Assessment) -> Figures:
    """Only what was measured."""
    counts, scale = evidence.counts, evidence.gold.scale
    figures: Figures = {
        "scale": "graded" if scale.is_graded else "nominal",
        "classes": evidence.gold.classes,
        "abstained_n": counts.abstained,
        "skipped_n": len(evidence.skipped),
        "spent_n": evidence.spent_n,
    }
    if evidence.labels_since:
        figures["labels_since"] = rfc3339(evidence.labels_since)
    if counts.n < settings.FLOORS.judge_validation_min_n:
        return figures
    figures |= {
        "iaa": found.iaa,
        "overlap_n": len(counts.overlap),
        "cases_n": counts.ratings.case_count,
        "confusion": evidence.confusion,
        "per_class": per_class(evidence),
        "leniency": leniency_of(evidence),
    }
    at_worst = skips.at_worst(evidence.ratings_with_skipped, scale.bounds or range(len(evidence.gold.classes)))
    if found.kappa is not None:
        figures |= {
            "kappa": found.kappa,
            "validated_n": counts.n,
            "kappa_ci": _interval(evidence, at_worst, found.kappa),
        }
        figures |= _certification(evidence, at_worst, is_promoted=not found.refusals)
    if counts.is_pairwise:
        figures["swap_pairs"] = counts.swap_pairs
    if found.swap_flip is not None:
        figures["swap_flip"] = found.swap_flip
        figures["swap_flip_ci"] = list(share_interval(counts.swap_flips, counts.swap_pairs) or ())
    confidences = [row.confidence for row in evidence.judged] + [said.confidence for _, said in evidence.skipped]
    confident = Confident.among(at_worst, confidences)
    figures["selective_risk"] = fit_accept_region(*confident, settings.MAX_RISK, evidence.tolerance)
    return figures


def per_class(evidence: Evidence) -> dict[str, ClassFigures]:
    return {
        name: {"precision": precision, "recall": recall}
        for name, (precision, recall) in zip(evidence.gold.classes, precision_recall(evidence.confusion), strict=True)
    }


def leniency_of(evidence: Evidence) -> Leniency | None:
    if not evidence.gold.scale.is_graded or not evidence.judged:
        return None
    return leniency(evidence.ratings, np.array([row.gold for row in evidence.judged]), evidence.gold.classes)


def _interval(evidence: Evidence, at_worst: Ratings, kappa: float) -> list[float]:
    """It reaches as far as the skipped items could take κ, either way."""
    ways = [at_worst, skips.at_best(evidence.ratings_with_skipped)] if evidence.skipped else [at_worst]
    ends = [end for ratings in ways for end in kappa_interval(ratings) or ()]
    return [min(kappa, *ends), max(kappa, *ends)]


def _certification(evidence: Evidence, at_worst: Ratings, *, is_promoted: bool) -> Figures:
    floor, doubtful = settings.FLOORS.judge_kappa_floor, doubtful_cases(evidence.subject)
    attempt = count_attempt(evidence.subject.membership.pool, evidence.subject.id)
    picks = [row.pick for row in evidence.judged] + [pick for pick, _ in evidence.skipped]
    is_sure = np.array([pick.case not in doubtful for pick in picks], dtype=bool)
    # Cases that hold only skipped items tell nothing, and must not make up the number.
    has_cases = evidence.ratings[is_sure[: len(evidence.judged)]].case_count >= MIN_CASES
    bound = kappa_lower_bound(at_worst[is_sure], attempt) if has_cases else None
    needed = labels_needed(at_worst[is_sure], floor, attempt) if has_cases else None
    figures: Figures = {"attempt": attempt, "kappa_lower_bound": bound, "labels_needed": needed}
    if is_promoted and needed == 0:
        figures |= {"assurance": "certified", "assurance_detail": _left_out(evidence)}
    elif is_promoted:
        why = _held_back(evidence, needed, attempt) if is_sure.all() else NO_PROMPT_SHA
        figures |= {"assurance": "provisional", "assurance_detail": why}
    return figures


def _left_out(evidence: Evidence) -> str | None:
    if (share := evidence.unreached_share) <= MAX_UNREACHED_SHARE:
        return None
    return (
        f"It does not cover {share:.0%} of this segment's calls: they came later than the labels, or from weeks or "
        "candidates that have none. Label what the queue asks for."
    )


def _held_back(evidence: Evidence, needed: int | None, attempt: int) -> str:
    if (cases := evidence.ratings.case_count) < MIN_CASES:
        return (
            f"Certification needs at least {MIN_CASES} cases, and these labels come from {cases}. Items with the same "
            "`case` are not independent, and by default those are the items with the same question. Label items of "
            "new cases, or set `case` if these are in fact unrelated."
        )
    labelled = evidence.ratings_with_skipped[: len(evidence.judged)]
    without_skips = labels_needed(labelled, settings.FLOORS.judge_kappa_floor, attempt)
    if evidence.skipped and without_skips is not None and (needed is None or without_skips == 0):
        return (
            f"{counted(len(evidence.skipped), 'item')} that the queue picked went without a label, and could take "
            "κ below its floor. Get the skipped items labelled."
        )
    if needed is None:
        return "κ is too near its floor to certify. Review the disagreements."
    return f"About {counted(needed, 'more label')} would certify it."
