import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.stats import risk
from evals.stats.ratings import Ratings
from tests.evals.stats.strategies import quick


def fit_accept_region(confidences, errors, max_risk, **how):
    return risk.fit_accept_region(confidences, Ratings.of(np.zeros(len(errors)), errors, **how), max_risk)


def risk_coverage_curve(confidences, errors):
    return risk.risk_coverage_curve(confidences, Ratings.of(np.zeros(len(errors)), errors))


def test_a_few_lucky_cases_vouch_for_no_region():
    errors = [False] * 285 + [True] * 15
    assert "threshold" in fit_accept_region([0.9] * 300, errors, 0.15)
    assert "threshold" not in fit_accept_region([0.9] * 300, errors, 0.15, cases=np.arange(300) // 50)
    assert "threshold" not in fit_accept_region([0.9] * 300, errors, 0.15, weights=np.where(errors, 5, 1))


def test_a_graded_verdict_may_miss_by_the_tolerance():
    ratings = Ratings.of([10 / 3] * 100, [13 / 3] * 100, is_graded=True)
    assert "threshold" in risk.fit_accept_region([0.9] * 100, ratings, 0.15, tolerance=1)
    assert "threshold" not in risk.fit_accept_region([0.9] * 100, ratings, 0.15, tolerance=0.9)


def test_the_region_stops_where_the_errors_begin():
    confidences = [0.9] * 100 + [0.6] * 100
    errors = [False] * 100 + [True, False] * 50
    expected = {"threshold": 0.9, "coverage": 0.5, "risk_bound": 0.15, "n": 200}
    assert fit_accept_region(confidences, errors, 0.15) == expected


def test_tied_confidences_are_not_split_by_their_order():
    errors = [False] * 100 + [True] * 100
    assert fit_accept_region([0.9] * 200, errors, 0.15) == {"refusal_code": "no_threshold_qualifies"}


def test_confident_errors_at_the_top_do_not_hide_a_sound_region():
    region = fit_accept_region(np.linspace(1, 0.5, 1000).tolist(), [True] * 10 + [False] * 990, 0.15)
    assert region["coverage"] == 1


@pytest.mark.parametrize("items", [0, 49])
def test_too_few_items_are_refused(items):
    assert fit_accept_region([0.9] * items, [False] * items, 0.15) == {"refusal_code": "too_few_items"}


@pytest.mark.parametrize(("confidences", "errors"), [([0.9], []), ([float("nan")], [False])])
def test_malformed_input_is_an_error(confidences, errors):
    with pytest.raises(ValueError, match="finite confidence"):
        fit_accept_region(confidences, errors, 0.15)


@quick
@given(items=st.integers(1, 400), decimals=st.integers(0, 3), seed=st.integers(0, 1000))
def test_the_curve_and_the_region_describe_the_items_at_or_above_each_threshold(items, decimals, seed):
    rng = np.random.default_rng(seed)
    confidences = rng.random(items).round(decimals)
    errors = rng.random(items) < 0.4 * (1 - confidences)
    curve = risk_coverage_curve(confidences.tolist(), errors.tolist())
    assert len(curve) <= 50
    assert curve[-1]["coverage"] == 1
    for point in curve:
        kept = confidences >= point["threshold"]
        assert (point["coverage"], point["risk"]) == pytest.approx((kept.mean(), errors[kept].mean()))
    region = fit_accept_region(confidences.tolist(), errors.tolist(), 0.15)
    if "threshold" in region:
        kept = confidences >= region["threshold"]
        assert kept.sum() >= 50
        assert region["coverage"] == pytest.approx(kept.mean())
        assert errors[kept].mean() < region["risk_bound"]


def test_no_items_give_no_curve():
    assert risk_coverage_curve([], []) == []
