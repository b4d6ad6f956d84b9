"""Works out which items a pool's given labels could have been drawn from."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from annotation.models import Entry, Gold
from annotation.queue.parts import DAY, WEEK, Entries, Frame, Ints, name_code, start_of, week_of
from judges.models import Call

# Each costs a pass over the pool. Past this many, the oldest imports are taken as one.
MOST_SAMPLES = 16
# A stretch of traffic that a random sample would miss less often than this was not drawn from.
UNLIKELY = 0.001
# Calls so close in time are one stretch, unless different files brought them.
SLACK = DAY // 24


def frame_of(pool_id: int, known: Entries | None = None) -> Frame:
    """A caller that holds all the pool's entries saves the database from counting them."""
    given = Gold.objects.filter(pool=pool_id, last_item__isnull=False, voters__gt=0)
    if not (rows := list(given.values_list("last_item", "labelled_at", "item", "first_at", "given_by"))):
        return Frame()
    last_item, labelled_at, item, first_at, given_by = np.array(rows, dtype=np.int64).T
    # A label that is older than its own item's first call says nothing of when the others came.
    last_time = np.where(labelled_at >= first_at, labelled_at, first_at[labelled_at < first_at].max(initial=0))
    ends = [(0, np.iinfo(np.int64).min)]
    for newest, latest, pk, at in sorted(np.column_stack([last_item, last_time, item, first_at]).tolist()):
        if pk > ends[-1][0] or at > ends[-1][1]:
            ends.append((newest, max(latest, ends[-1][1])))
    imports = np.unique(given_by)[-MOST_SAMPLES:]
    frame = Frame([newest for newest, _ in ends[1:]], [latest for _, latest in ends[1:]], imports=imports.tolist())
    samples = [frame.samples_of(given_by) == place for place in range(len(imports))]
    cuts = {
        cut for own in samples for cut in _cuts(pool_id, known, item[own], first_at[own], int(last_time[own].max()))
    }
    frame = replace(frame, cuts=sorted(cuts))
    candidates = defaultdict(set)
    for origin, candidate in given.values_list("given_by", "item__calls__candidate").distinct():
        candidates[int(np.searchsorted(imports, origin))].add(name_code(candidate or ""))
    return replace(
        frame,
        cells=[np.unique(frame.cells_of(item[own], first_at[own])).tolist() for own in samples],
        candidates=[sorted(candidates[place]) for place in range(len(samples))],
    )


def _cuts(pool_id: int, known: Entries | None, items: Ints, first_at: Ints, last_time: int) -> list[int]:
    """Where one sample's items begin and end, if their weeks hold too much before or after them for it to be luck."""
    entries, cuts = Entry.objects.filter(pool=pool_id), []
    oldest, newest = int(first_at.min()), int(first_at.max())
    before = entries.filter(first_at__gte=start_of(week_of(oldest)), first_at__lt=oldest).order_by("-first_at")
    after = entries.filter(first_at__gt=newest, first_at__lt=min(last_time + 1, start_of(week_of(newest)) + WEEK))
    for outside, edge, is_after in (
        (before, first_at.argmin(), False),
        (after.order_by("first_at"), first_at.argmax(), True),
    ):
        if (neighbour := outside.values_list("item", flat=True).first()) is None:
            continue
        slack = SLACK if _origin(neighbour) == _origin(int(items[edge])) else 0
        cut = newest + slack + 1 if is_after else oldest - slack
        beyond = outside.filter(first_at__gte=cut) if is_after else outside.filter(first_at__lt=cut)
        if missed := beyond.count():
            drawn_from = max(len(items), _called_between(pool_id, known, oldest - slack, newest + slack))
            if len(items) * math.log(drawn_from / (drawn_from + missed)) < math.log(UNLIKELY):
                cuts.append(cut)
    return cuts


def _called_between(pool_id: int, known: Entries | None, first: int, last: int) -> int:
    if known:
        return int(np.count_nonzero((known.first_at >= first) & (known.first_at <= last)))
    return Entry.objects.filter(pool=pool_id, first_at__range=(first, last)).count()


def _origin(item: int) -> int | None:
    return Call.objects.filter(item=item).order_by("id").values_list("origin", flat=True).first()
