"""Turns several votes into one finding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from judges.definitions.kinds import Finding, JudgeKind


def majority(role: JudgeKind, metric: str, votes: Sequence[Finding]) -> tuple[Finding, bool]:
    """Returns the panel's finding, and whether it was split. Votes agree if they give the same score."""
    if len(votes) == 1:
        return votes[0], False
    classes = [role.class_of(metric, vote.label) for vote in votes]
    ranking = Counter(classes).most_common()
    leader, support = ranking[0]
    if len(ranking) > 1 and ranking[1][1] == support and role.deadlock_label:
        return Finding(role.deadlock_label, 0.0, detail={"reason": "The panel had no majority."}), True
    winners = [vote for vote, voted in zip(votes, classes, strict=True) if voted == leader]
    label = Counter(vote.label for vote in winners).most_common(1)[0][0]
    alike = sorted((vote for vote in winners if vote.label == label), key=lambda vote: vote.score or 0)
    stated = [vote.confidence for vote in winners if vote.confidence is not None]
    confidence = (sum(stated) / len(stated) if stated else 1) * support / len(votes)
    return replace(alike[len(alike) // 2], confidence=confidence), len(ranking) > 1
