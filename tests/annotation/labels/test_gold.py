"""Graded gold, the order of pairs, and the counts that are kept beside the gold set."""

import random

import pytest
from django.db import transaction

from annotation.labels import labelling
from annotation.labels.gold import GoldSet
from annotation.models import Entry, Gold, Label, Pick, Pool
from annotation.queue import leases
from annotation.queue.entries import enter
from annotation.queue.progress import progress_of
from eirel.models import User
from judges import ledger
from judges.definitions.declarations import declare
from judges.ledger.imports import take_back
from judges.models import Import, Metric, Verdict
from tests.rig.ledger import judge, label, name, subject, truth

pytestmark = pytest.mark.django_db


def gold():
    return GoldSet.of(Pool.objects.get())


def test_graded_gold_is_the_mean_and_needs_no_tie_break():
    declare("stars", "12345", False)
    judge(["3", "4.5"], subject("stars"))
    label("first", [2, "5.0"])
    label("second", [5.0])
    assert (list(gold().values.values()), gold().overlap_values) == ([3.5, 5], [[2, 5]])
    assert (progress_of()[0].admitted, progress_of()[0].ties) == (2, 0)


def test_a_redeclared_metric_gets_its_gold_again():
    declare("stars", "12345", False, nominal=True)
    judge(["3"], subject("stars"))
    label("first", ["2"])
    label("second", ["5"])
    before = Pool.objects.get()
    Metric.objects.update(low=1, high=5)
    enter(ledger.Written(redeclared=["stars"]))
    after = Pool.objects.get()
    assert (before.ties, after.ties, after.admitted, gold().items[0].value) == (1, 0, 1, 3.5)
    assert after.label_revision > before.label_revision


def test_the_order_shown_is_stored_with_a_label_on_a_pair():
    judge(["A"], subject("preference"))
    judge(["correct"], start=1)
    rows = [
        {"req_id": name(0), "label": "A", "shown_first": "B"},
        {"req_id": name(0), "label": "A", "shown_first": "C"},
        {"req_id": name(1), "label": "correct", "shown_first": "A"},
    ]
    assert [row["index"] for row in labelling.submit(rows, "first").document()["rejected"]] == [1, 2]
    assert list(Label.objects.values_list("label", "shown_first")) == [("A", "B")]


def test_items_that_lose_their_labels_and_verdicts_leave_nothing_behind():
    judge(truth(3))
    label("first", truth(2))
    leases.claim(User.objects.create(username="first"), 5, "starved_segments")
    Label.objects.filter(item__req_id=name(0)).delete()
    Verdict.objects.exclude(item__req_id=name(0)).delete()
    with transaction.atomic():
        enter(ledger.Written(thinned=list(ledger.find_items(map(name, range(3))).values())))
    assert [[row.item.req_id for row in model.objects.all()] for model in (Entry, Gold, Pick)] == [
        [name(0)],
        [name(1)],
        [],
    ]
    assert (Pool.objects.get().labelled, Pool.objects.get().admitted) == (1, 0)


def test_a_pool_goes_with_the_last_import_that_used_it(command, tmp_path):
    judge(truth(2))
    (tmp_path / "labels.csv").write_text(f"item_id,label,metric\n{name(0)},warm,tone\n{name(1)},cold,tone\n")
    command("import_labels", str(tmp_path / "labels.csv"))
    assert Pool.objects.count() == 2
    take_back(Import.objects.get().pk, "test")
    assert ([pool.metric for pool in Pool.objects.all()], Metric.objects.count()) == (["outcome"], 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_pools_counts_follow_its_gold_through_any_history(seed):
    chance, users = random.Random(seed), [User.objects.create(username=f"person-{n}") for n in range(3)]
    judge([chance.choice(["correct", ""]) for _ in range(12)])
    for _ in range(80):
        user, number, step = chance.choice(users), chance.randrange(12), chance.random()
        if step < 0.1:
            judge(["wrong"], start=number)
        elif step < 0.2:
            leases.release(user, [item["req_id"] for item in leases.claim(user, 1, "starved_segments").items])
        else:
            row = {"req_id": name(number), "label": chance.choice(["correct", "wrong", "(withdrawn)"])}
            labelling.submit([row], user.username, may_curate=step < 0.3)
        pool, items = Pool.objects.get(), gold().items
        judged = set(Entry.objects.filter(has_verdict=True).values_list("item", flat=True))
        assert (pool.labelled, pool.admitted, pool.overlap, pool.ties) == (
            len(items),
            sum(bool(item.majority) and item.pk in judged for item in items),
            sum(len(item.votes) > 1 for item in items),
            sum(not item.majority for item in items),
        )
