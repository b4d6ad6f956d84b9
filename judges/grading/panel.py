"""Turns several votes into one finding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from judges.definitions.kinds import Finding, JudgeKind

# Graded votes that lie within this share of the scale agree.
NEAR = 0.25


def majority(kind: JudgeKind, metric: str, votes: Sequence[Finding]) -> tuple[Finding, bool]:
    """Returns the panel's finding, and whether it was split. Votes agree if they give the same score."""
    if len(votes) == 1:
        return votes[0], False
    if kind.bounds:
        return _median(votes, NEAR * (kind.bounds[1] - kind.bounds[0]))
    classes = [kind.class_of(metric, vote.label) for vote in votes]
    ranking = Counter(classes).most_common()
    leader, support = ranking[0]
    if len(ranking) > 1 and ranking[1][1] == support and kind.deadlock_label:
        return Finding(kind.deadlock_label, 0.0, detail={"reason": "The panel had no majority."}), True
    winners = [vote for vote, voted in zip(votes, classes, strict=True) if voted == leader]
    label = Counter(vote.label for vote in winners).most_common(1)[0][0]
    alike = sorted((vote for vote in winners if vote.label == label), key=lambda vote: vote.score or 0)
    return replace(alike[len(alike) // 2], confidence=_confidence(winners, len(votes))), len(ranking) > 1


def _median(votes: Sequence[Finding], near: float) -> tuple[Finding, bool]:
    middle = sorted(votes, key=lambda vote: float(vote.label))[(len(votes) - 1) // 2]
    agreeing = [vote for vote in votes if abs(float(vote.label) - float(middle.label)) <= near]
    return replace(middle, confidence=_confidence(agreeing, len(votes))), len(agreeing) < len(votes)


def _confidence(agreeing: Sequence[Finding], voters: int) -> float:
    stated = [vote.confidence for vote in agreeing if vote.confidence is not None]
    return (sum(stated) / len(stated) if stated else 1) * len(agreeing) / voters
