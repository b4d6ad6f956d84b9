import signal
import time
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import Sum

from annotation.models import Gold, Label
from eirel.db import bulk
from judges.files import storing
from judges.ledger import imports
from judges.models import DailySpend, Import, Item
from tests.rig.servers import wait_for
from tests.rig.service import API, eval_request

WIDE = ("--map=label:h=h", "--map=verdict:j=j", "--metric=tone")


def sheet(count):
    return "id,input,output,h,j\n" + "".join(f"s{n},q{n},a,{n % 5 + 1},{n % 4 + 1}\n" for n in range(count))


def row_counts():
    models = [model for app in ("judges", "annotation") for model in apps.get_app_config(app).get_models()]
    kept = {"Import", "Rewrites", "DailySpend"}
    return {model.__name__: model.objects.count() for model in models if model.__name__ not in kept}


def test_everything_of_an_import_goes(items, command, write, refusal):
    before = row_counts()
    number = command("import", write("a.csv", sheet(600)), *WIDE).split()[-1]
    said = command("take_back", number)
    assert said == f"Took back import {number}, of a.csv: 600 items, 600 calls, 600 labels, 600 verdicts.\n"
    assert row_counts() == before
    assert DailySpend.objects.aggregate(count=Sum("verdicts"))["count"] == 0
    assert command("imports").endswith("(taken back)\n")
    assert "already been taken back" in refusal("take_back", number)
    assert "no import 999" in refusal("take_back", 999)
    assert "Imported 600 items" in command("import", write("a.csv", sheet(600)), *WIDE)


def test_the_labels_that_it_replaced_stand_again(items, command, write):
    for label in ("correct", "wrong"):
        command("import_labels", write("a.csv", f"item_id,annotator,label\n1,a,{label}\n"))
    command("take_back", Import.objects.latest("id").pk)
    assert Gold.objects.get().majority == Label.objects.get().label == "correct"


def test_an_item_that_others_have_labelled_stays(items, command, write):
    command("import_labels", write("a.csv", "item_id,label\n1,correct\n"))
    assert "Kept 1 item" in command("take_back", Import.objects.earliest("id").pk)
    assert Item.objects.get().labels.count() == 1


@pytest.fixture
def fails_halfway(transactional_db, monkeypatch):
    """It gives way after every lot, and fails before its labels."""
    monkeypatch.setattr(bulk, "TURN_SECONDS", 0)
    monkeypatch.setattr(bulk, "_blocks_others", lambda: True)
    advance = storing._Storer._advance

    def fail(storer, rows):
        if Label.objects.exists():
            raise KeyboardInterrupt
        advance(storer, rows)

    monkeypatch.setattr(storing._Storer, "_advance", fail)


def test_a_failure_after_giving_way_removes_what_was_committed(fails_halfway, write, refusal):
    before = row_counts()
    assert refusal("import", write("a.csv", sheet(50)), *WIDE) == "Interrupted."
    assert row_counts() == before and not Import.objects.exists()


def test_so_does_ctrl_c_just_as_the_lock_is_taken_again(fails_halfway, write, refusal, monkeypatch):
    def interrupt(load):
        if load.has_committed:
            monkeypatch.setattr(bulk.BulkLoad, "begin", begin)
            connection.cursor().execute("BEGIN")
            raise KeyboardInterrupt
        begin(load)

    begin = bulk.BulkLoad.begin
    monkeypatch.setattr(bulk.BulkLoad, "begin", interrupt)
    assert refusal("import", write("a.csv", sheet(50)), *WIDE) == "Interrupted."
    assert not Item.objects.exists() and not Import.objects.exists()


def test_what_a_killed_import_left_is_removed(fails_halfway, write, refusal, monkeypatch):
    before = row_counts()
    with monkeypatch.context() as killed:
        killed.setattr(imports, "_remove", lambda record: 0)
        refusal("import", write("a.csv", sheet(50)), *WIDE)
    assert not imports.settle_imports() and Item.objects.count() == 50
    monkeypatch.setattr(imports, "ABANDONED_AFTER", timedelta(0))
    assert imports.settle_imports()
    assert row_counts() == before and not Import.objects.exists()


def test_live_verdicts_and_labels_get_through_a_large_import(service, write):
    def count(table, where="TRUE"):
        return service.sql(f"SELECT count(*) FROM {table} WHERE {where}")[0][0]

    service.serve("--web-only")
    service.run("import", write("first.csv", sheet(5)), *WIDE)
    process = service.spawn("import", write("a.csv", sheet(40_000)), *WIDE)
    sent = 0

    def writes_meanwhile():
        nonlocal sent
        sent += 1
        service.post("/v1/judge/eval", eval_request())
        label = {"req_id": "s0", "label": "1", "metric": "tone", "annotator": f"a{sent}"}
        assert service.post(f"{API}/outcomes", {"outcomes": [label]})["accepted"] == 1
        time.sleep(0.05)
        assert process.popen.poll() is None, "Nothing got through before the import ended"
        return count("judges_import", "state = 'storing'")

    wait_for(writes_meanwhile, 120)
    process.popen.send_signal(signal.SIGINT)
    assert process.popen.wait(120) == 130, service.log
    assert (count("judges_item"), count("judges_verdict"), count("annotation_label")) == (6, 5 + sent, 5 + sent), (
        service.log
    )
