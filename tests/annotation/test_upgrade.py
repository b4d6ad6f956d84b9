"""What the migration makes of 0.1.0's labels on pairs, on whichever database the tests use."""

from importlib import import_module

from django.apps import apps
from django.db import connection

from annotation.labels.gold import GoldSet, labels_of_unknown_order
from annotation.models import Gold, Label, Pool
from annotation.queue.sample import Sample
from judges.definitions.declarations import declare
from tests.rig.ledger import judge, label, subject, work

fill = import_module("annotation.migrations.0005_fill_fair_sample").fill


def test_labels_that_may_be_on_the_other_answer_are_kept_set_aside_and_asked_for_again(db):
    declare("arena", ["model_a", "model_b", "tie"], True)
    declare("plain", ["A", "B", "tie"], True)
    for metric, word in (("arena", "model_a"), ("plain", "A")):
        judge([word] * 4, subject(metric, metric), is_pair=True)
        label("first", [word] * 4, segment=metric, metric=metric)
    Label.objects.update(source="starved_segments")
    label("second", ["model_b"], segment="arena")
    Label.objects.update(last_item=None)
    Gold.objects.update(last_item=None, first_at=0, labelled_at=0)
    Pool.objects.update(labelled=0, admitted=0, overlap=0, ties=0)

    fill(apps, connection.schema_editor())

    arena, plain = (Pool.objects.get(metric=metric) for metric in ("arena", "plain"))
    assert (Label.objects.count(), labels_of_unknown_order(arena), labels_of_unknown_order(plain)) == (9, 4, 0)
    assert [item.votes for item in GoldSet.of(arena).items] == [{"second": "model_b"}]
    assert (arena.labelled, arena.ties, plain.admitted) == (1, 0, 4)
    assert [row.chance for row in Sample.of(plain).labelled] == [1] * 4
    assert sorted(work(lambda number: "model_a", people=["first"], segment="arena")) == [0, 1, 2, 3]
    assert len(GoldSet.of(arena).items) == 4
