from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from annotation.queue.retention import apply_retention
from evals.decisions.traffic import traffic_of
from judges import ledger as store
from judges.ledger import mirroring
from judges.ledger.mirrors import Calls
from judges.ledger.records import NewCall, NewItem, NewVerdict, Record
from judges.models import Import, Subject
from tests.evals.decisions.slow_writer import uncommitted_call
from tests.rig import ledger


def labels_of(subject_id):
    traffic = traffic_of(Subject.objects.get(id=subject_id))
    return [traffic.labels[label] for label in traffic.label]


def record(label, purpose, number=0, key=None, **fields):
    item = NewItem.of({"question": f"question {number}", "answers": ["x"]}, "any", "default", ledger.name(number))
    call = NewCall(purpose, item.case) if purpose == "live" else None
    store.store([Record(item, [NewVerdict(key or ledger.subject(), purpose, label=label, **fields)], call)])


def test_each_call_has_its_own_verdict_or_its_items_latest(db):
    subject = ledger.traffic(["wrong"], calls=[2])
    record("partial", "live")
    record("refused", "replay")
    record("refused", "anchor")
    assert labels_of(subject) == ["wrong", "wrong", "partial"]
    record("correct", "import")
    record("refused", "import", at=timezone.now() - timedelta(days=1))
    assert labels_of(subject) == ["correct", "correct", "partial"]


def test_only_new_rows_are_read(db, monkeypatch):
    monkeypatch.setattr(mirroring, "IDS_AT_A_TIME", 4)
    subject = ledger.traffic(["wrong"] * 9)
    other = ledger.traffic(["partial"] * 3, ledger.subject(segment="other"))
    first = Calls.of("default").read()
    assert Calls.of("default").read() is first
    ledger.traffic(["correct"], start=9)
    assert (labels_of(subject), labels_of(other)) == (["wrong"] * 9 + ["correct"], ["partial"] * 3)


def test_retention_is_noticed(db, settings):
    subject = ledger.traffic(["wrong"] * 3, at=timezone.now() - timedelta(days=9))
    ledger.traffic(["correct"], start=3)
    assert len(labels_of(subject)) == 4
    settings.RETENTION_DAYS = 5
    apply_retention()
    assert labels_of(subject) == ["correct"]


def test_an_import_that_is_taken_back_is_noticed(command, write):
    subject = ledger.traffic(["wrong"] * 2)
    verdict = {"item_id": ledger.name(0), "judge": "outside", "model": "m1", "prompt_sha": "p", "eval_ver": "v"}
    command("import_verdicts", write("verdicts.jsonl", [verdict | {"label": "correct"}]))
    ledger.traffic(["partial"], start=2)
    assert labels_of(subject) == ["correct", "wrong", "partial"]
    command("take_back", Import.objects.get().pk)
    assert labels_of(subject) == ["wrong", "wrong", "partial"]


def test_other_rows_under_the_same_ids_are_noticed(db):
    with transaction.atomic():
        assert labels_of(ledger.traffic(["wrong"] * 2)) == ["wrong"] * 2
        transaction.set_rollback(True)
    assert labels_of(ledger.traffic(["correct"] * 2)) == ["correct"] * 2


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")
@pytest.mark.django_db(transaction=True)
def test_a_late_commit_is_noticed():
    subject = ledger.traffic(["wrong"])
    stored = store.find_items([ledger.name(0)])[ledger.name(0)]
    with uncommitted_call(stored.pk):
        ledger.traffic(["correct"], start=1)
        assert labels_of(subject) == labels_of(subject) == ["wrong", "correct"]
    assert labels_of(subject) == ["wrong", "wrong", "correct"]
