import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.stats.estimate import class_shares
from tests.evals.stats.strategies import CLASSES, classes, counts, quick

GOLD = [0] * 50 + [1] * 50
LENIENT = [0] * 30 + [1] * 65 + [0] * 5


@quick
@given(
    st.lists(st.tuples(classes, classes), min_size=10, max_size=60),
    st.lists(counts, min_size=CLASSES, max_size=CLASSES),
)
def test_shares_sum_to_one_and_lie_inside_their_intervals(pairs, unlabelled):
    shares = class_shares(*zip(*pairs, strict=True), unlabelled)
    assert json.loads(json.dumps(shares, allow_nan=False)) == shares
    for source in ("judge", "human", "corrected"):
        estimates = [share[source] for share in shares]
        assert sum(estimate["value"] for estimate in estimates) == pytest.approx(1)
        assert all(0 <= estimate["low"] <= estimate["value"] <= estimate["high"] <= 1 for estimate in estimates)


def test_the_corrected_share_is_ppi_with_the_tuned_weight():
    unlabelled = [0] * 200 + [1] * 800
    weight = np.cov(GOLD, LENIENT)[0, 1] / np.var(LENIENT, ddof=1) / (1 + len(GOLD) / len(unlabelled))
    expected = np.mean(GOLD) + weight * (np.mean(unlabelled) - np.mean(LENIENT))
    assert class_shares(GOLD, LENIENT, [200, 800])[1]["corrected"]["value"] == pytest.approx(expected)


def test_without_unlabelled_items_the_judge_adds_nothing():
    for share in class_shares(GOLD, LENIENT, [0, 0]):
        assert share["corrected"] == pytest.approx(share["human"])


def test_a_class_that_no_label_has_reached_stays_uncertain():
    rare = class_shares(GOLD, GOLD, [490, 490, 20])[2]["corrected"]
    assert rare["low"] < 0.01 < 0.03 < rare["high"]


def test_too_few_labels_give_no_figure():
    assert class_shares([], [], [0, 0]) == [{"judge": None, "human": None, "corrected": None}] * 2
    unlabelled = class_shares([], [], [30, 10])[0]
    assert (unlabelled["judge"]["value"], unlabelled["human"]) == (0.75, None)
    assert class_shares([0, 1], [0, 1], [30, 10])[0]["corrected"] is None
