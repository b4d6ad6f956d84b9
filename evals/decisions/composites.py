"""Ranks a task batch's candidates on their composite. People label no composite, so nothing can correct it."""

import numpy as np
import orjson

from eirel.db.sql import chunks
from eirel.values.problems import Invalid, NotFound
from evals.decisions.measures import Measure
from evals.decisions.ranking import Contest, Ranking
from evals.decisions.scoring import GroupScore, refusal
from evals.stats.grouping import totals
from judges.models import Batch, BatchItem, Item

COMPOSITE = Measure(float, goes_by_class=False)


def task_batch(batch_id: str = "") -> Batch:
    """The latest, unless one is named."""
    batches = Batch.objects.filter(id=batch_id) if batch_id else Batch.objects.filter(role="task")
    if not (batch := batches.order_by("-created_at").first()):
        raise NotFound(f"batch: there is no batch {batch_id!r}" if batch_id else "There is no task batch yet.")
    if batch.role != "task":
        raise Invalid("batch: only a batch with the role task has composites")
    return batch


def composite_ranking(batch: Batch) -> Ranking:
    names, cases, scores = _read(batch)
    candidates, candidate = np.unique(np.array(names, dtype=object), return_inverse=True)
    case = np.unique(np.array(cases, dtype=object), return_inverse=True)[1]
    contest = Contest.of(np.ones(len(case), dtype=np.bool_), candidates.tolist(), candidate, case, case)
    groups, composites = contest.groups, np.array(scores)[contest.rows]
    by_judge = groups.by_judge(composites)
    calls, unjudged = (totals(groups.group, flags, groups.size) for flags in (None, np.isnan(composites) * 1.0))
    documents: list[GroupScore] = [
        {
            "calls": int(calls[each]),
            "cases": int(groups.cases.sizes[each]),
            "labelled_n": 0,
            "abstained_n": int(unjudged[each]),
            "judge": figure,
            "corrected": None,
            **refusal("judges_word"),
        }
        for each, figure in enumerate(COMPOSITE.figures(by_judge))
    ]
    return {
        "subject": None,
        "basis": "judge",
        "scale": (0, 1),
        "cases": contest.field.case_count,
        "candidates": contest.ranked(documents, by_judge, unjudged == 0, by_judge),
        **refusal("judges_word" if contest.field.is_comparable.all() else "different_cases"),
    }


def _read(batch: Batch) -> tuple[list[str], list[str], list[float]]:
    """Each item's candidate, case and composite. One with no result has no known case, and a composite of NaN."""
    names, cases, scores = [], [], []
    for page in chunks(batch.items.values_list("pk", "candidate", "state", "result").iterator()):
        results = {pk: orjson.loads(result) for pk, _, state, result in page if state == BatchItem.State.DONE}
        req_ids = {pk: result["eval"]["req_id"] for pk, result in results.items()}
        case_of = dict(Item.objects.filter(req_id__in=req_ids.values()).values_list("req_id", "case"))
        for pk, name, *_ in page:
            names.append(name)
            cases.append(case_of.get(req_ids.get(pk, ""), f"\0{pk}"))
            scores.append(results[pk]["composite"]["composite"] if pk in results else np.nan)
    return names, cases, scores
