"""Decides which incoming rows are news, so that sending the same ones twice changes nothing."""

from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime

from django.utils import timezone


def news(
    stored: Sequence[tuple[datetime, Hashable]], incoming: Sequence[tuple[datetime | None, Hashable]]
) -> list[tuple[int, datetime]]:
    """Both are (time, value) histories of one thing, `stored` oldest first. Returns (index, time) pairs.

    A dated row is an event, and is news unless that very event is stored. Undated rows say how things stand
    now, and are news unless things already stand as the last of them says.
    """
    if not stored and len(incoming) == 1:
        return [(0, incoming[0][0] or timezone.now())]
    unmatched = Counter(stored)
    fresh: list[tuple[int, datetime]] = []
    latest = stored[-1] if stored else None
    for index, (at, value) in enumerate(incoming):
        if at is not None and unmatched[at, value]:
            unmatched[at, value] -= 1
        elif at is not None:
            fresh.append((index, at))
            latest = (at, value) if latest is None or at >= latest[0] else latest
    undated = [(index, value) for index, (at, value) in enumerate(incoming) if at is None]
    if undated and (latest is None or undated[-1][1] != latest[1]):
        now = max(timezone.now(), latest[0]) if latest else timezone.now()
        for index, value in undated:
            if latest is None or value != latest[1]:
                fresh.append((index, now))
                latest = (now, value)
    return fresh
