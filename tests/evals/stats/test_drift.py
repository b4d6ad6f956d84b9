import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.stats.drift import ABSTAINED, NOT_JUDGED, AnchorMoves, diagnose, judge_drift, pick_anchors, traffic_drift
from tests.evals.stats.strategies import classes, quick

GOLD = [0, 1] * 50


def wrong_on(anchors):
    return [1 - label if index in anchors else label for index, label in enumerate(GOLD)]


BASELINE = wrong_on(range(10))
WORSE = wrong_on(range(35))


@quick
@given(st.lists(st.tuples(classes, classes, st.booleans()), max_size=40), st.integers(0, 5))
@pytest.mark.filterwarnings("error")
def test_a_judge_that_repeats_itself_never_drifts(anchors, days):
    gold, baseline = [anchor[0] for anchor in anchors], [anchor[1] for anchor in anchors]
    partial = [NOT_JUDGED if skipped else answer for _, answer, skipped in anchors]
    assert judge_drift(gold, baseline, [partial, baseline] * days) is False


@pytest.mark.parametrize("quiet_days", [0, 1, 365])
def test_a_large_fall_is_caught_at_once(quiet_days):
    assert judge_drift(GOLD, BASELINE, [BASELINE] * quiet_days + [WORSE]) is True


@pytest.mark.parametrize(
    "answers",
    [GOLD, wrong_on(range(13)), wrong_on(range(10, 26))],
    ids=["better", "slightly worse", "other mistakes"],
)
def test_a_lasting_change_that_is_no_clear_fall_is_not_drift(answers):
    assert not judge_drift(GOLD, BASELINE, [BASELINE] * 30 + [answers] * 30)


def test_abstaining_is_disagreeing_but_not_being_asked_is_ignored():
    assert judge_drift(GOLD, BASELINE, [BASELINE[:60] + [ABSTAINED] * 40])
    assert judge_drift(GOLD, BASELINE, [[ABSTAINED] * 100])
    assert not judge_drift(GOLD, BASELINE, [BASELINE[:60] + [NOT_JUDGED] * 40])
    assert judge_drift(GOLD, BASELINE, [[NOT_JUDGED] * 100] * 50 + [WORSE[:50] + [NOT_JUDGED] * 50])


def test_a_fall_is_caught_when_all_anchors_share_one_class():
    assert judge_drift([0] * 50, [0] * 50, [[1] * 25 + [0] * 25])


def test_a_look_of_the_wrong_length_is_an_error():
    with pytest.raises(ValueError, match="each anchor"):
        judge_drift(GOLD, BASELINE, [BASELINE[:-1]])


@pytest.mark.parametrize(
    ("at_promotion", "recent", "drifted"),
    [
        ([500, 500], [750, 250], True),
        ([500, 500, 0], [450, 450, 100], True),
        ([50_000, 50_000], [53_000, 47_000], False),
        ([20, 20], [26, 14], False),
        ([500, 500], [10, 0], False),
        ([0, 0], [0, 0], False),
        ([30, 0, 0], [100_000, 0, 0], False),
    ],
    ids=["shift", "new class", "too small to matter", "noise", "too few", "none", "one class"],
)
def test_traffic_drift(at_promotion, recent, drifted):
    assert traffic_drift(at_promotion, recent, look=1) is drifted


def test_later_looks_need_more_evidence():
    assert traffic_drift([100, 100], [135, 65], look=1)
    assert not traffic_drift([100, 100], [135, 65], look=90)


def test_a_shift_that_the_anchors_explain_is_not_the_traffics():
    leaning = [0] * 60 + GOLD[60:]
    assert not traffic_drift([500, 500], [800, 200], 1, AnchorMoves(GOLD, leaning))
    assert traffic_drift([500, 500], [200, 800], 1, AnchorMoves(GOLD, leaning))
    assert not traffic_drift([500, 500], [800, 200], 1, AnchorMoves(GOLD, [ABSTAINED] * 100))


def test_diagnose():
    readings = [diagnose(judge, traffic) for traffic in (False, True) for judge in (False, True)]
    assert readings == ["neither", "judge", "traffic", "both"]


def test_classes_take_turns_as_anchors_and_keep_their_weight():
    by_class = [0] * 180 + [2] * 20
    picked, weights = pick_anchors(by_class, 100)
    assert sorted(picked) == [*range(80), *range(180, 200)]
    assert sum(weight for item, weight in zip(picked, weights, strict=True) if not by_class[item]) == pytest.approx(180)
    assert pick_anchors([1, 0], 100) == ([0, 1], [1, 1])
    assert pick_anchors([1, 0], 0) == ([], [])


def test_on_a_graded_scale_only_a_real_miss_is_drift():
    gold = [0, 1, 2, 3, 4] * 20
    assert not judge_drift(gold, gold, [[value + 0.2 for value in gold]] * 5, is_graded=True)
    assert judge_drift(gold, gold, [[value + 1.5 for value in gold]], is_graded=True)
    assert judge_drift(gold, gold, [gold[:60] + [ABSTAINED] * 40], is_graded=True)
