"""What a pool that has met its target still lacks, now that its traffic has moved on. It writes nothing."""

import math
from collections.abc import Collection

import numpy as np
from django.conf import settings
from django.db.models import Exists, Max, OuterRef, Q
from django.utils import timezone

from annotation.floors import Floors
from annotation.labels.pools import DRAWS, micros
from annotation.labels.skips import imported_skips
from annotation.models import Entry, Gold, Pick, Sweep
from annotation.queue.copies import copies_among
from annotation.queue.parts import NOWHERE, WEEK, Entries, Flags, Frame, Part, start_of, week_of
from annotation.queue.sweeps import FOR_TARGET, Plan, Planned, lowest_keys, plan_stretch, with_thresholds
from eirel.db.expressions import LookedUp

RECENT_WEEKS = 4
# The lowest keys are a random sample of the calls. From this many, a share of a tenth is never taken for a twentieth.
KEYS_LOOKED_AT = 400
MOST_KEYS_LOOKED_AT = 5000
# Estimates refuse from a tenth, so the queue asks well before.
OUTGROWN_SHARE = 0.05
# An item is poorly covered when its chance is below this part of what the target would give it.
THIN = 0.2
FEWEST_FRESH = 10
# No other item's label can stand for one that has more of the calls than this. The queue's share is an estimate.
HEAVY_SHARE = 0.05
ASKED_FROM_SHARE = 0.04
UNANSWERED = (Pick.State.WAITING, Pick.State.SKIPPED, Pick.State.FOUND)


def this_week() -> int:
    return week_of(micros(timezone.now()))


def fresh_plans(pool_id: int, target: int, frame: Frame, since: int | None) -> list[Plan]:
    plans, planned = _outgrown(pool_id, target, frame)
    plans.append(skipped := _skipped_in_files(pool_id, planned))
    # Their times are unknown here, so they count towards no week.
    planned |= {pick.item: -1 for pick in skipped.picks}
    stretches = [(Part(since), Floors.judge_validation_min_n)] if since is not None else []
    for week in range(this_week(), this_week() - RECENT_WEEKS, -1):
        stretches.append((Part(start_of(week), start_of(week) + WEEK), settings.FRESH_LABELS_PER_WEEK))
    for part, wanted in stretches:
        start, end = part.start or 0, part.end or 2**62
        on_their_way = sum(start <= first_at < end for first_at in planned.values())
        short = wanted - on_their_way - _count(pool_id, start, end, wanted, admitted_only=part.end is None)
        if short > 0 and (plan := plan_stretch(pool_id, short, part, planned)).picks:
            plans.append(plan)
            planned |= dict.fromkeys((pick.item for pick in plan.picks), start)
    return [plan for plan in plans if plan.picks]


def _skipped_in_files(pool_id: int, planned: Collection[int]) -> Plan:
    """They go to another person, as the queue's own skips do. Their chances are those of their imports."""
    here = {"item": OuterRef("item"), "pool": pool_id}
    is_labelled = Exists(Gold.objects.filter(**here, is_sampled=True, voters__gt=0))
    left = imported_skips(pool_id).filter(
        ~Exists(Pick.objects.filter(**here)), ~is_labelled, item__content__isnull=False
    )
    items = set(left.values_list("item", flat=True)).difference(planned)
    return Plan(Sweep.Kind.FRESH, [Planned(item) for item in sorted(items)], NOWHERE)


def _count(pool_id: int, start: int, end: int, most: int, *, admitted_only: bool) -> int:
    """The sampled items that were first called in this stretch: the labelled ones, and fresh picks that wait."""
    in_stretch = {"pool": pool_id, "first_at__gte": start, "first_at__lt": end}
    labelled = Gold.objects.filter(**in_stretch, is_sampled=True, voters__gt=0)
    count = (labelled.filter(Q(has_verdict=True) | Q(majority="")) if admitted_only else labelled)[:most].count()
    if count >= most:
        return count
    fresh = Pick.objects.filter(pool=pool_id, state__in=UNANSWERED, sweep__kind=Sweep.Kind.FRESH)
    return count + fresh.filter(LookedUp(Entry.objects.filter(**in_stretch, item=OuterRef("item")))).count()


def _outgrown(pool_id: int, target: int, frame: Frame) -> tuple[list[Plan], dict[int, int]]:
    """Also gives the first call of each item that it picks."""
    size = min(max(KEYS_LOOKED_AT, target), MOST_KEYS_LOOKED_AT)
    rows = lowest_keys(pool_id, size + 1)
    end = rows.pop()[2] / DRAWS if len(rows) > size else 1.0
    is_left = np.array([not row[-1] for row in rows], dtype=bool)
    if not is_left.any():
        return [], {}
    entries = Entries.of(rows)
    keys = entries.draw / DRAWS
    calls = entries.calls / (1 - (1 - end) ** entries.calls)
    shares = calls / calls.sum()
    is_heavy = is_left & (entries.calls > 1) & (shares > ASKED_FROM_SHARE)
    plans = [Plan(Sweep.Kind.HEAVY, [Planned(item) for item in entries.item[is_heavy].tolist()])]
    is_left &= ~is_heavy
    is_covered, horizons = _covered(pool_id, entries, THIN * keys[min(target, len(keys)) - 1])
    is_thin = is_left & ~is_covered & ~frame.holds(entries)
    if (share := shares[is_thin].sum()) > OUTGROWN_SHARE:
        oldest = entries.id[is_thin].min()
        part = Part(after_entry=max((last for last in horizons if last < oldest), default=0), outside=frame)
        left = is_left & part.holds(entries)
        left &= ~np.isin(entries.item, list(copies_among(pool_id, entries.item[left].tolist())))
        count = max(math.ceil(share * target), min(FEWEST_FRESH, target))
        picks = with_thresholds(list(zip(entries.item[left].tolist(), keys[left].tolist(), strict=True)), count, end)
        plans.append(Plan(Sweep.Kind.FRESH, picks, part))
    first_calls = dict(zip(entries.item.tolist(), entries.first_at.tolist(), strict=True))
    return plans, {item: first_calls[item] for plan in plans for item, _, _ in plan.picks}


def _covered(pool_id: int, entries: Entries, least: float) -> tuple[Flags, Collection[int]]:
    """Which entries some sweep has given at least that chance for each call, and the last entry of each such sweep."""
    picks = Pick.objects.filter(sweep=OuterRef("id"))
    answered, is_likely = picks.filter(state=Pick.State.ANSWERED), Q(threshold__gte=float(least))
    sweeps = Sweep.objects.filter(pool=pool_id).filter(
        Q(Exists(answered), kind=Sweep.Kind.ASK)
        | Q(Exists(picks.filter(is_likely)), kind=Sweep.Kind.FRESH)
        | Q(Exists(answered.filter(is_likely)), kind__in=FOR_TARGET)
    )
    horizons = list(sweeps.values_list("scope").annotate(Max("last_entry")))
    is_covered = np.zeros(len(entries.id), dtype=bool)
    for scope, last_entry in horizons:
        is_covered |= Part.read(scope).holds(entries) & (entries.id <= last_entry)
    return is_covered, [last_entry for _, last_entry in horizons]
