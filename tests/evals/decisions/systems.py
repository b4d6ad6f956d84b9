"""Rival systems in the ledger, whose true labels are known."""

import random

from annotation.labels import labelling
from tests.rig import ledger


def words(right, count, good="correct", bad="wrong"):
    """`right` of them are good, spread evenly."""
    return [good if (at + 1) * right // count > at * right // count else bad for at in range(count)]


class Systems:
    def __init__(self, key=None):
        self.key, self.truth, self.numbers = key or ledger.subject(), [], {}

    @property
    def subject(self):
        return self.key.id

    def add(self, name, truth, verdicts=None, cases=None, **fields):
        cases = [f"case {case}" for case in cases or range(len(truth))]
        start = len(self.truth)
        ledger.traffic(verdicts or truth, self.key, start, cases=cases, candidates=[name] * len(truth), **fields)
        self.numbers[name] = range(start, start + len(truth))
        self.truth += truth
        return self

    def label(self, numbers=None):
        """As an admin's import does. By default, every item."""
        numbers = range(len(self.truth)) if numbers is None else numbers
        rows = [
            {"req_id": ledger.name(number), "metric": self.key.metric, "label": str(self.truth[number])}
            for number in numbers
        ]
        assert labelling.submit(rows, "first").document()["rejected"] == []
        return self

    def label_some(self, count):
        return self.label(random.sample(range(len(self.truth)), count))

    def work(self, most=10**6, **options):
        return ledger.work(self.truth.__getitem__, most, **options)


def holds(figure, truth):
    return figure["low"] <= truth <= figure["high"]


def width(figure):
    return figure["high"] - figure["low"]
