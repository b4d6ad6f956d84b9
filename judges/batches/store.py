"""A worker's reads and writes. A lease says who has an item; only a pending item can take a result."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from eirel.db.sql import query, slots
from eirel.values.formats import json_text
from eirel.values.problems import Problem
from judges import ledger
from judges.definitions.choices import CannotRun
from judges.grading.background import is_postponed, pausing_failure, records_of
from judges.grading.calls import JudgeCall
from judges.grading.jobs import Grading, total_cost
from judges.grading.responses import respond
from judges.ledger.records import Trust
from judges.models import Batch, BatchItem

LEASE = timedelta(seconds=20)
PROBE_EVERY = timedelta(seconds=30)
ACTIVE = [Batch.Status.QUEUED, Batch.Status.RUNNING]


@dataclass(slots=True)
class Leased:
    pk: int
    batch_id: str
    role: str
    # Empty if the batch is to take the versions that are now in use.
    versions: tuple[str, ...]
    request: str
    # The one item that a paused batch tries, to learn whether it can go on.
    is_probe: bool


@dataclass(slots=True)
class Finished:
    leased: Leased
    # A problem if the request could not even be put to a judge.
    call: JudgeCall | Problem
    gradings: list[Grading]


def lease(worker: str, count: int) -> list[Leased]:
    """Shares the count among the batches, so that a large one cannot hold up a small one."""
    now = timezone.now()
    # A time that lies too far ahead was written before the clock was set back.
    may_probe = Q(probe_at__lte=now) | Q(probe_at__gt=now + 2 * PROBE_EVERY)
    is_free = Q(leased_until=None) | Q(leased_until__lt=now) | Q(leased_until__gt=now + 2 * LEASE)
    due = Q(status__in=ACTIVE) | (Q(status=Batch.Status.PAUSED) & may_probe)
    batches = list(Batch.objects.filter(due).order_by("created_at"))
    leased: list[Leased] = []
    for index, batch in enumerate(batches):
        is_probe = batch.status == Batch.Status.PAUSED
        share = 1 if is_probe else max(1, (count - len(leased)) // (len(batches) - index))
        free = batch.items.filter(is_free, state=BatchItem.State.PENDING)
        # Its own leases lapse while the database is away, but it still holds those items.
        free = free.exclude(worker=worker)
        if len(leased) >= count or not free.exists():
            continue
        with transaction.atomic():
            unchanged = Batch.objects.filter(id=batch.id, status=batch.status, probe_at=batch.probe_at)
            if is_probe and not unchanged.update(probe_at=now + PROBE_EVERY):
                continue
            if batch.status == Batch.Status.QUEUED:
                unchanged.update(status=Batch.Status.RUNNING)
            rows = list(
                free.select_for_update(skip_locked=True).order_by("position").values_list("pk", "request")[:share]
            )
            BatchItem.objects.filter(pk__in=[pk for pk, _ in rows]).update(worker=worker, leased_until=now + LEASE)
        versions = () if _may_start_over(batch) else tuple(batch.versions)
        leased += [Leased(pk, batch.id, batch.role, versions, request, is_probe) for pk, request in rows]
    return leased


def _may_start_over(batch: Batch) -> bool:
    """A batch that a wrong model or address has held up from the start follows the settings that mend it."""
    return batch.status == Batch.Status.PAUSED and not batch.done and not batch.names_version


def keep_versions(batch_id: str, version_ids: list[str]) -> None:
    Batch.objects.filter(id=batch_id).update(versions=version_ids)


def renew(worker: str, item_pks: list[int]) -> None:
    with transaction.atomic():
        held = BatchItem.objects.filter(pk__in=item_pks, worker=worker)
        # Rows that are locked are being finished, and waiting for them could deadlock.
        unlocked = list(held.select_for_update(skip_locked=True).values_list("pk", flat=True))
        BatchItem.objects.filter(pk__in=unlocked).update(leased_until=timezone.now() + LEASE)


def still_active(batch_ids: list[str]) -> set[str]:
    return set(Batch.objects.filter(id__in=batch_ids, status__in=ACTIVE).values_list("id", flat=True))


def finish(group: list[Finished]) -> list[bool]:
    """Commits each result together with its verdicts, so that a kill cannot part them."""
    by_batch = defaultdict(list)
    for finished in group:
        by_batch[finished.leased.batch_id].append(finished)
    # The batch's lock orders all writers of its items, so each item's state is read and changed in one step.
    batches = list(Batch.objects.select_for_update(no_key=True).filter(id__in=by_batch).order_by("id"))
    states = BatchItem.objects.filter(pk__in=[finished.leased.pk for finished in group]).values_list("pk", "state")
    pending = {pk for pk, state in states if state == BatchItem.State.PENDING}
    trust = ledger.store([record for finished in group for record in records_of(finished.gradings)])
    updates = []
    for batch in batches:
        for finished in by_batch[batch.id]:
            costs = [v.cost_usd for grading in finished.gradings for v in grading.verdicts]
            batch.cost_usd = total_cost([batch.cost_usd, *costs])
            if finished.leased.pk in pending:
                pending.remove(finished.leased.pk)
                updates.append((*_settle(batch, finished, trust), finished.leased.pk))
        if batch.done + batch.failed == batch.total and batch.status != Batch.Status.CANCELLED:
            batch.status, batch.pause_reason = Batch.Status.DONE, ""
        batch.save()
    if updates:
        query(
            "UPDATE judges_batchitem SET state = new.column1, result = new.column2, worker = '', leased_until = NULL, "
            "request = CASE WHEN new.column3 THEN request ELSE '' END "
            f"FROM (VALUES {','.join(map(slots, updates))}) new WHERE id = new.column4",
            [*chain(*updates)],
        )
    return [True] * len(group)


def _settle(batch: Batch, finished: Finished, trust: dict[str, Trust]) -> tuple[str, str, bool]:
    """Counts one item on its batch. Returns its state, its result, and whether to keep its request."""
    failure = finished.call if isinstance(finished.call, CannotRun) else pausing_failure(finished.gradings)
    if failure or is_postponed(finished.gradings):
        if failure and batch.status != Batch.Status.CANCELLED:
            batch.status, batch.pause_reason = Batch.Status.PAUSED, failure.detail
            batch.probe_at = timezone.now() + PROBE_EVERY
        return "pending", "", True
    if finished.leased.is_probe and batch.status == Batch.Status.PAUSED:
        batch.status, batch.pause_reason = Batch.Status.RUNNING, ""
    try:
        if isinstance(finished.call, Problem):
            raise finished.call
        result: dict[str, Any] = respond(finished.call, finished.gradings, trust)
    except Problem as problem:
        batch.failed += 1
        return "failed", json_text({"error": problem.document()}), settings.CAPTURE_CONTENT
    batch.done += 1
    return "done", json_text(result), False
