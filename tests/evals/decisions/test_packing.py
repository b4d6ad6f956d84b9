"""Whatever a process has kept or finds packed, it must answer as one that reads every row would."""

import json
import random
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotation.queue import population
from annotation.queue.progress import set_target
from annotation.queue.retention import apply_retention
from evals import tasks
from evals.decisions import estimates, packing, study
from evals.decisions.ranking import ranking
from judges.ledger import mirroring
from judges.ledger.mirrors import Calls
from judges.models import Call, Item, Pack, Subject
from tests.evals.decisions.slow_writer import uncommitted_call
from tests.rig import ledger


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(mirroring, "IDS_AT_A_TIME", 32)
    monkeypatch.setattr(packing, "FEWEST_VERDICTS", 50)
    monkeypatch.setattr(study, "FEWEST_CALLS_KEPT", 1)


@pytest.fixture(autouse=True)
def few_ids(db):
    """PostgreSQL goes on counting through rolled-back tests, and each stretch of ids gets a pack."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for table in ("judges_call", "judges_verdict", "annotation_entry"):
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), 1, false)", [table])


def as_a_new_process(monkeypatch):
    for module, name in ((mirroring, "_mirrors"), (population, "_kept"), (study, "_kept")):
        monkeypatch.setattr(module, name, type(getattr(module, name))())


def answers(subject_id):
    found = study.study_of(Subject.objects.get(id=subject_id))
    documents = [
        estimates.estimate(found),
        ranking(found, study.Scope()),
        estimates.trend(found, estimates.TrendQuery()),
    ]
    return json.loads(json.dumps(documents), parse_float=lambda text: round(float(text), 8))


def add_traffic(chance, start, count, days_ago=0, key=None):
    numbers = range(start, start + count)
    return ledger.traffic(
        chance.choices(["correct", "wrong", ""], [5, 5, 1], k=count),
        key,
        start,
        timezone.now() - timedelta(days=days_ago),
        cases=[number // 3 for number in numbers],
        candidates=[chance.choice("abcd") if chance.random() < 0.1 else "abc"[number % 3] for number in numbers],
        answers=[number % 2 for number in numbers],
    )


@pytest.mark.parametrize("seed", range(4))
def test_kept_and_packed_traffic_gives_what_its_rows_give(seed, monkeypatch):
    chance, size = random.Random(seed), 150
    random.seed(seed)
    subject = add_traffic(chance, 0, size, days_ago=2)
    ledger.label("given", ledger.truth(40))
    set_target(Subject.objects.get().membership.pool_id, 300)
    for _ in range(12):
        match chance.randrange(6):
            case 0 | 1:
                add_traffic(chance, size, 30, days_ago=chance.choice([0, 0, 2]))
                size += 30
            case 2:
                add_traffic(chance, chance.randrange(60), 10)
            case 3:
                add_traffic(chance, size, 20, key=ledger.subject(segment="other"))
            case 4:
                ledger.label("given", ledger.truth(3), start=chance.randrange(size - 3))
            case 5:
                ledger.work(lambda number: ("correct", "wrong")[number % 2], most=8)
        if chance.random() < 0.5:
            packing.pack_traffic()
        kept = answers(subject)
        with monkeypatch.context() as patch:
            as_a_new_process(patch)
            packed = answers(subject)
        with monkeypatch.context() as patch:
            as_a_new_process(patch)
            patch.setattr(mirroring.Mirror, "_packs", lambda *_: Pack.objects.none())
            assert kept == packed == answers(subject)
    assert Pack.objects.exists()


def test_packed_rows_are_not_read_again():
    ledger.traffic(ledger.truth(100), candidates=["old"] * 100)
    packing.pack_traffic()
    Call.objects.update(candidate="changed behind its back")
    rows = Calls("default").read()
    assert [rows.names[name] for name in rows["name"]] == ["old"] * 96 + ["changed behind its back"] * 4


def test_a_missing_pack_leaves_no_gap():
    ledger.traffic(ledger.truth(140))
    packing.pack_traffic()
    Pack.objects.filter(number=1).delete()
    assert list(Calls("default").read()["id"]) == list(range(1, 141))


def test_the_loop_and_the_commands_pack_large_subjects_and_a_get_does_not(api, command):
    subject = ledger.traffic(ledger.truth(49))
    tasks.tick()
    ledger.traffic(ledger.truth(20), start=49)
    assert api().get(f"/tt/api/v1/evals/judges/{subject}/ranking").status_code == 200
    assert not Pack.objects.exists()
    command("rank")
    assert Pack.objects.count() == 3 * 2
    ledger.traffic(ledger.truth(30), start=69)
    tasks.tick()
    assert Pack.objects.count() == 3 * 3


def test_removed_items_leave_the_packs(settings):
    ledger.traffic(ledger.truth(64), at=timezone.now() - timedelta(days=9), candidates=["gone"] * 64)
    ledger.traffic(["correct"], start=64)
    packing.pack_traffic()
    settings.RETENTION_DAYS = 5
    apply_retention()
    assert (Pack.objects.count(), len(Calls("default").read())) == (0, 1)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")
@pytest.mark.django_db(transaction=True)
def test_nothing_is_packed_while_a_lower_id_may_still_be_committed():
    ledger.traffic(["wrong"])
    with uncommitted_call(Item.objects.get().pk):
        ledger.traffic(ledger.truth(70), start=1)
        Calls("default").pack()
    assert not Pack.objects.exists()
    Calls("default").pack()
    assert (Pack.objects.count(), len(Calls("default").read())) == (2, 72)
