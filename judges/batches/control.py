"""Submitting, cancelling and retrying batches."""

from typing import Annotated, Any

from django.conf import settings
from django.db import transaction
from pydantic import Field

from eirel.accounts.audit import audit
from eirel.db.sql import insert, take_turns
from eirel.models import User
from eirel.runtime.wakeups import wake
from eirel.values.formats import json_text
from eirel.values.inputs import Input, Name, documented_as
from eirel.values.problems import Invalid, NotFound, Problem
from judges.definitions.origins import Tag
from judges.grading.calls import Judge, find_judge
from judges.grading.requests import EvalRequest, MultiRequest, PairwiseRequest, RubricRequest, TaskRequest, unknown_keys
from judges.models import Batch, BatchItem

MAX_ITEMS = 10_000
MAX_ITEM_BYTES = 8 * 2**20


class Tags(Input):
    item_id: Tag = ""
    """Your own name for it, which comes back with its result."""


class EvalItem(Tags, EvalRequest):
    pass


class MultiItem(Tags, MultiRequest):
    pass


class PairwiseItem(Tags, PairwiseRequest):
    pass


class TaskItem(Tags, TaskRequest):
    pass


class RubricItem(Tags, RubricRequest):
    pass


AnyItem = Annotated[Any, documented_as(EvalItem | MultiItem | PairwiseItem | TaskItem | RubricItem)]


class BatchRequest(Input):
    role: Name
    """eval, multi, pairwise, task, or a rubric judge's name."""
    items: Annotated[list[AnyItem], Field(min_length=1)]
    """Up to 10,000 requests for that judge."""
    version: Name = ""
    """The id of a version of the judge. By default, the one in use now. The batch keeps it to its end."""
    reuse: bool = False
    """For each item that does not say."""


def submit(body: Any, owner: User, idempotency_key: str = "", body_digest: str = "") -> Batch:
    request = BatchRequest.read(body)
    if len(request.items) > MAX_ITEMS:
        raise Problem(413, "payload_too_large", f"items: a batch holds at most {MAX_ITEMS:,}")
    try:
        judge = find_judge(request.role, request.version)
    except NotFound as unknown:
        raise Invalid(f"role: {unknown.detail}") from None
    rows = [_checked(judge, position, item, request.reuse) for position, item in enumerate(request.items)]
    with transaction.atomic():
        if idempotency_key:
            take_turns(f"batch {idempotency_key}")
            if earlier := Batch.objects.filter(owner=owner, idempotency_key=idempotency_key).first():
                if earlier.body_digest != body_digest:
                    raise Problem(409, "conflict", "This Idempotency-Key was used for a different batch.")
                return earlier
        batch = Batch.objects.create(
            owner=owner,
            role=request.role,
            versions=judge.version_ids,
            names_version=bool(request.version),
            total=len(rows),
            idempotency_key=idempotency_key,
            body_digest=body_digest,
        )
        columns = "batch_id, state, position, item_id, candidate, request"
        insert("judges_batchitem", columns, ((batch.id, "pending", *row) for row in rows))
        audit(owner.username, "batch_submitted", batch=batch.id, total=batch.total)
        transaction.on_commit(wake_workers)
    return batch


def _checked(judge: Judge, position: int, item: Any, reuse: bool) -> tuple[int, str, str, str]:
    try:
        tags = Tags.read(item)
        read = judge.shape.read(item)
        read.checked_parts(judge.asked_by(read).versions)
    except Invalid as fault:
        raise Invalid(f"items.{position}.{fault.detail}") from None
    kept: dict[str, Any] = {"reuse": True} if reuse else {}
    kept |= read.model_dump(exclude_unset=True)
    kept["bundle"] |= dict.fromkeys(unknown_keys(item), True)
    request = json_text(kept)
    if len(request.encode()) > MAX_ITEM_BYTES:
        raise Problem(413, "payload_too_large", f"items.{position}: is over the limit of 8 MB")
    return position, tags.item_id, read.candidate, request


def find_batch(batch_id: str, *, lock: bool = False) -> Batch:
    batches = Batch.objects.select_for_update(no_key=True) if lock else Batch.objects.all()
    if batch := batches.filter(id=batch_id).first():
        return batch
    raise NotFound("There is no batch with this id.")


@transaction.atomic
def cancel(batch_id: str, actor: str) -> Batch:
    """Calls already with the provider are paid for, so their results are still kept."""
    batch = find_batch(batch_id, lock=True)
    if batch.status not in {Batch.Status.DONE, Batch.Status.CANCELLED}:
        batch.status, batch.pause_reason = Batch.Status.CANCELLED, ""
        batch.save()
        if not settings.CAPTURE_CONTENT:
            batch.items.update(request="")
        audit(actor, "batch_cancelled", batch=batch.id)
    return batch


@transaction.atomic
def retry(batch_id: str, actor: str) -> Batch:
    """Queues the failed items again, and resumes a paused or cancelled batch."""
    batch = find_batch(batch_id, lock=True)
    if batch.items.exclude(state=BatchItem.State.DONE).filter(request="").exists():
        raise Problem(409, "conflict", "Content capture is off, so the unfinished items were not kept.")
    batch.items.filter(state=BatchItem.State.FAILED).update(state=BatchItem.State.PENDING, result="")
    if not batch.done and not batch.names_version:
        batch.versions = find_judge(batch.role).version_ids
    batch.failed, batch.pause_reason = 0, ""
    if batch.done < batch.total and batch.status != Batch.Status.RUNNING:
        batch.status = Batch.Status.QUEUED
    batch.save()
    audit(actor, "batch_retried", batch=batch.id)
    transaction.on_commit(wake_workers)
    return batch


def wake_workers() -> None:
    wake("judges.run_batches")
