"""Each class's share of the traffic: by the judge, by people, and corrected for the judge's bias."""

from collections.abc import Sequence

import numpy as np

from evals.stats.intervals import share_interval
from evals.stats.tables import Floats, Integers, cross_tabulate, reweight, smoothed_rates

Share = dict[str, float]

# Fewer labels say too little about the judge's bias to correct it.
MIN_CORRECTION_LABELS = 10


def class_shares(
    gold: Sequence[int], judged: Sequence[int], unlabelled_counts: Sequence[int]
) -> list[dict[str, Share | None]]:
    """For each class `{judge, human, corrected}`, each `{value, low, high}` (95%) or None.

    `gold` and `judged` are paired over the labelled items. `unlabelled_counts` has one entry a class: the
    judge's verdicts on all other items.
    """
    class_count = len(unlabelled_counts)
    if not class_count:
        return []
    gold_by_verdict = cross_tabulate(class_count, judged, gold)
    by_people = gold_by_verdict.sum(axis=0)
    by_judge = gold_by_verdict.sum(axis=1) + np.asarray(unlabelled_counts, dtype=np.int64)
    corrected: list[Share | None] = [None] * class_count
    if len(gold) >= MIN_CORRECTION_LABELS:
        values, worth = _corrected(gold_by_verdict, by_judge)
        corrected = [_share(value * labels, labels) for value, labels in zip(values, worth, strict=True)]
    return [
        {
            "judge": _share(by_judge[index], by_judge.sum()),
            "human": _share(by_people[index], len(gold)),
            "corrected": corrected[index],
        }
        for index in range(class_count)
    ]


def _corrected(gold_by_verdict: Integers, by_judge: Integers) -> tuple[Floats, Floats]:
    """The PPI++ shares, and how many labels alone would be as precise as each.

    For class verdicts, PPI++ at its best weights comes to this: split each of the judge's classes as
    people split its labelled items. In that form the shares stay within [0, 1] and sum to 1.
    """
    judge_shares = by_judge / by_judge.sum()
    values, labelling_variance = reweight(gold_by_verdict, judge_shares)
    rates = smoothed_rates(gold_by_verdict)
    centre = judge_shares @ rates
    traffic_variance = judge_shares @ (rates - centre) ** 2 / by_judge.sum()
    return values.clip(0, 1), centre * (1 - centre) / (labelling_variance + traffic_variance)


def _share(hits: float, total: float) -> Share | None:
    interval = share_interval(hits, total)
    if interval is None:
        return None
    return {"value": float(hits / total), "low": interval[0], "high": interval[1]}
