import numpy as np
import pytest
from numpy.random import default_rng
from scipy.stats import binomtest

from bench.improving.cascades import TOLERANCE, first_alarm, passes_the_tolerance
from bench.simulations.figures import rate
from evals.stats.cascades import bet, items_needed, thresholds, widest_within


def test_the_bound_on_separate_cases_is_clopper_and_pearsons():
    (found,) = thresholds([0.9] * 100 + [np.nan] * 100, [True] * 4 + [False] * 96 + [True] * 100, range(200))
    exact = binomtest(4, 200, alternative="less").proportion_ci(0.9).high
    assert found == pytest.approx((0.9, 0.5, 0.02, exact))


def test_the_least_number_of_items_is_just_enough():
    for items, qualifies in ((items_needed(0.05), True), (items_needed(0.05) - 1, False)):
        assert bool(widest_within(0.05, thresholds([1] * items, [False] * items, range(items)))) == qualifies


@pytest.mark.parametrize(("cases", "size"), [(300, 1), (100, 10)])
def test_a_threshold_rarely_passes_the_tolerance(cases, size):
    assert rate(100, passes_the_tolerance, cases, size) <= 0.14


def test_at_the_tolerance_the_evidence_grows_by_no_more_than_the_stake():
    chance, held = 0.05 * 0.02, [3.0, 2.0, 1.0, 0.5]
    caught, missed = (np.array(bet(held, 10**9, is_caught, 0.05, 0.02)) for is_caught in (True, False))
    assert chance * caught + (1 - chance) * missed == pytest.approx(held)


def test_a_long_honest_past_hides_no_attack():
    rng = default_rng(0)
    assert all(10_000 < first_alarm(rng, [(10_000, TOLERANCE / 2), (2000, 1)]) < 11_500 for _ in range(10))
