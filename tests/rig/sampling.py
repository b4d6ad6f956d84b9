"""Situations in which picks have unequal chances. Each returns the numbers of the items that it treats apart."""

import random
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from annotation.models import Pool
from annotation.queue.asks import ask
from annotation.queue.sample import Sample
from judges.models import Item
from tests.rig.ledger import label, number_of, traffic, work


def add(count, **fields):
    traffic(["correct"] * count, **fields)


def answer(**options):
    work(lambda number: "correct", people=["first"], **options)


def small_cases_beside_a_giant():
    add(300, cases=[max(0, number - 219) // 2 for number in range(300)])
    answer()
    return range(220, 300)


def stopping_while_spreading_over_cases():
    add(300, cases=[number % 50 for number in range(300)])
    answer(most=40)
    return range(300)


def traffic_that_grows_between_labels():
    for start in range(0, 300, 100):
        add(100, start=start, at=timezone.now() - timedelta(weeks=2 - start // 100))
        answer(most=30 if start < 200 else 100)
    return range(100, 300)


def old_items_that_are_called_again():
    add(200)
    answer(most=40)
    add(40, calls=[5] * 40)
    add(100, start=200)
    answer()
    return range(40)


def texts_that_come_under_many_ids():
    texts = [number // 5 if number < 150 else number for number in range(300)]
    add(300, cases=texts, answers=texts)
    answer()
    return range(150, 300)


def skipped_items():
    add(300)
    answer(skips=lambda number: number % 4 == 0)
    return range(0, 300, 4)


def an_import_and_then_the_queue():
    add(200)
    for number in random.sample(range(200), 20):
        label("first", ["correct"], start=number)
    add(100, start=200)
    answer()
    return range(200)


def two_asks_after_random_labels():
    add(300)
    answer(most=32)
    items = np.array(Item.objects.order_by("id").values_list("id", flat=True))
    for favoured in (60, 120):
        ask(Pool.objects.get(), items, np.where(np.arange(300) < favoured, 8.0, 1.0), 15)
        answer(most=15)
    return range(120)


SITUATIONS = {
    situation.__name__.replace("_", " ").capitalize(): situation
    for situation in (
        small_cases_beside_a_giant,
        stopping_while_spreading_over_cases,
        traffic_that_grows_between_labels,
        old_items_that_are_called_again,
        texts_that_come_under_many_ids,
        skipped_items,
        an_import_and_then_the_queue,
        two_asks_after_random_labels,
    )
}


@transaction.atomic
def stated_share(situation, seed):
    """The sample's count of those items, each weighted by its stated chance, over their true count."""
    random.seed(seed)
    marked = situation()
    sample, numbers = Sample.of(Pool.objects.get()), dict(Item.objects.values_list("id", "req_id"))
    rows = [row for row in sample.labelled + sample.missing if number_of(numbers[row.item]) in marked]
    transaction.set_rollback(True)
    return sum(1 / row.content_chance for row in rows) / len(marked)
