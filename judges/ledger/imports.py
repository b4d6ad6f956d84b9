"""Keeps each import whole: all of it is stored, or all of it is removed again.

An import commits early whenever another writer waits for it. Its rows name it, so that a failure, a kill or a
change of mind can undo those commits.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, connection, models, transaction
from django.db.models import Exists, OuterRef

from eirel.accounts.audit import audit
from eirel.db.bulk import BulkLoad, bulk_load, counting
from eirel.db.sql import ROWS_PER_STATEMENT
from eirel.values.formats import counted
from eirel.values.problems import Invalid, NotFound
from judges.definitions.subjects import subject_at
from judges.ledger.records import NewVerdict, now
from judges.ledger.rewriting import note_rewrite
from judges.ledger.storage import Written, find_items, items_in, tell_followers
from judges.ledger.totals import Totals
from judges.models import Call, Import, Item, Metric, Rubric, Subject, SubjectSpend, Verdict

UNFINISHED = (Import.State.STORING, Import.State.REMOVING)
# Longer than a living process waits between two of its transactions.
ABANDONED_AFTER = timedelta(seconds=15)
POLL_SECONDS = 0.2


@contextmanager
def importing(file_name: str, actor: str) -> Iterator[tuple[Import, BulkLoad]]:
    """The block fills in the import's counts. One that added nothing leaves no record."""
    record, load = Import(actor=actor, file_name=file_name[-255:]), None
    try:
        with bulk_load() as load:
            record.at = record.worked_at = now()
            record.save()
            load.at_each_turn = lambda: _carry_on(record)
            yield record, load
            if record.counts or record.declared:
                record.state = Import.State.STORED
                record.save()
            else:
                record.delete()
    except BaseException:
        if load and load.has_committed:
            # If the database fails here too, `settle_imports` finishes the job.
            with suppress(DatabaseError):
                if not connection.in_atomic_block:
                    # Ctrl-C can land just after a BEGIN, before Django knows of it.
                    connection.close()
                _remove(record)
        raise


def _carry_on(record: Import) -> None:
    found = Import.objects.filter(pk=record.pk, state=record.state)
    if not found.update(worked_at=now(), declared=record.declared):
        raise Invalid("The import stood still for so long that it was taken back. Run it again.")


def settle_imports() -> bool:
    """Removes what a killed process left of an import. True if none is half stored or half removed now."""
    for record in Import.objects.filter(state__in=UNFINISHED):
        if abs(now() - record.worked_at) < ABANDONED_AFTER:
            return False
        with transaction.atomic():
            # To get the lock is to have waited for any living owner, who would have moved `worked_at`.
            idle = Import.objects.filter(pk=record.pk, state=record.state, worked_at=record.worked_at)
            if not idle.update(state=Import.State.REMOVING, worked_at=now()):
                return False
        _remove(record)
    return True


def wait_for_imports() -> None:
    while not settle_imports():
        time.sleep(POLL_SECONDS)


def take_back(number: int, actor: str) -> str:
    """Deletes what an import added, and says what became of it."""
    wait_for_imports()
    with transaction.atomic():
        if (record := Import.objects.select_for_update().filter(pk=number).first()) is None:
            raise NotFound(f"There is no import {number}.")
        if record.state != Import.State.STORED:
            raise Invalid(f"Import {number} has already been taken back.")
        record.state, record.taken_back_by, record.worked_at = Import.State.REMOVING, actor, now()
        record.save()
        audit(actor, "import_taken_back", number=number, file=record.file_name)
    kept = record.items - _remove(record)
    said = f"Took back import {number}, of {record.file_name}: {record.counts}."
    return said + f" Kept {counted(kept, 'item')} with other calls, labels or verdicts." if kept > 0 else said


def _remove(record: Import) -> int:
    """Returns how many items went with it."""
    removed = 0
    subject_ids: set[str] = set()
    with bulk_load() as load:
        record.state = Import.State.REMOVING
        Import.objects.filter(pk=record.pk, state__in=UNFINISHED).update(state=record.state)
        load.at_each_turn = lambda: _carry_on(record)
        for model in _models_with_origin():
            rows, last = model._default_manager.filter(origin=record).order_by("pk"), 0
            while page := dict(rows.filter(pk__gt=last).values_list("pk", "item__req_id")[:ROWS_PER_STATEMENT]):
                items = list(find_items(page.values(), lock=True).values())
                if model is Verdict:
                    subject_ids |= _take_back_spend(list(page))
                if model is Call:
                    Verdict.objects.filter(item__in=[item.pk for item in items], call__in=page).update(call=None)
                model._default_manager.filter(pk__in=page).delete()
                tell_followers(Written(thinned=items))
                touched = {item.pk for item in items}
                if uncalled := touched - items_in("judges_call", touched):
                    removed += _delete_unused(Item, list(uncalled), Call, Verdict)
                note_rewrite()
                last = max(page)
                load.give_way()
        # An import that was cut short has items whose calls never came.
        items_left, last = Item.objects.filter(origin=record).order_by("pk").values_list("pk", flat=True), 0
        while pks := list(items_left.filter(pk__gt=last)[:ROWS_PER_STATEMENT]):
            removed += _delete_unused(Item, pks, Call, Verdict)
            note_rewrite()
            last = pks[-1]
            load.give_way()
        load.write_counters()
        _tidy_up(record, subject_ids)
    return removed


def _models_with_origin() -> list[Any]:
    """Calls go last, so that nothing is ever left with a verdict or a label but no call."""
    found = [field.related_model for field in Import._meta.get_fields(include_hidden=True) if field.one_to_many]
    return sorted(set(found) - {Item}, key=lambda model: (model is Call, model is Verdict, str(model)))


def _take_back_spend(verdict_pks: list[int]) -> set[str]:
    names = ("purpose", "label", "failure", "calls", "cost_usd", "at")
    coordinates = [f"subject__{name}" for name in ("judge_id", "model", "prompt_sha", "eval_ver", "metric", "segment")]
    verdicts = [
        NewVerdict(subject_at(*row[len(names) :]), **dict(zip(names, row, strict=False)))
        for row in Verdict.objects.filter(pk__in=verdict_pks).values_list(*names, *coordinates)
    ]
    with counting(Totals) as totals:
        totals.add_spend(verdicts, sign=-1)
    return {verdict.subject.id for verdict in verdicts}


def _delete_unused(model: Any, pks: list[Any], *users: Any) -> int:
    """Spares a row that is protected, or that one of `users` refers to."""
    unused = model.objects.filter(pk__in=pks)
    for relation in model._meta.get_fields(include_hidden=True):
        is_reverse = relation.auto_created and not relation.concrete
        if is_reverse and (relation.on_delete is models.PROTECT or relation.related_model in users):
            referring = relation.related_model.objects.filter(**{relation.field.name: OuterRef("pk")})
            unused = unused.exclude(Exists(referring))
    return int(unused.only("pk").delete()[1].get(model._meta.label, 0))


def _tidy_up(record: Import, subject_ids: set[str]) -> None:
    for subject_id in subject_ids:
        if not Verdict.objects.filter(subject=subject_id).exists():
            SubjectSpend.objects.filter(subject=subject_id).delete()
            _delete_unused(Subject, [subject_id])
    tell_followers(Written(taken_back=True))
    for name in record.declared:
        users = (
            Subject.objects.filter(metric=name),
            Rubric.objects.filter(metric=name),
            Item.objects.filter(labels__metric=name),
        )
        if not any(user.exists() for user in users):
            Metric.objects.filter(name=name).delete()
    if record.taken_back_by:
        Import.objects.filter(pk=record.pk).update(state=Import.State.TAKEN_BACK)
    else:
        Import.objects.filter(pk=record.pk).delete()
