import numpy as np
import pytest
from hypothesis import given
from scipy.stats import beta

from bench.simulations.judges import BALANCED, BLURRED
from evals.stats import intervals
from evals.stats.intervals import share_interval
from evals.stats.kappa import kappa as kappa_of
from evals.stats.kappa import kappa_standard_error
from tests.evals.stats.strategies import confusions, quick, ratings_of, with_unused_class


def kappa_interval(confusion):
    return intervals.kappa_interval(ratings_of(confusion))


@quick
@given(confusions)
def test_kappa_interval_holds_kappa_and_ignores_unused_classes(confusion):
    kappa, interval = kappa_of(ratings_of(confusion)), kappa_interval(confusion)
    assert interval == kappa_interval(with_unused_class(confusion))
    if kappa is None:
        assert interval is None
    else:
        assert -1 <= interval[0] <= float(kappa) <= interval[1] <= 1


def test_perfect_agreement_on_few_labels_is_still_uncertain():
    low, high = kappa_interval([[47, 0], [0, 3]])
    assert low < 0.6
    assert high == 1


def test_many_classes_do_not_drag_the_interval_down():
    ten_classes = [[5 * (gold == judged) for judged in range(10)] for gold in range(10)]
    assert kappa_interval(ten_classes)[0] > 0.85


def test_share_interval_is_jeffreys_and_reaches_the_ends():
    assert share_interval(3, 30) == pytest.approx(beta.interval(0.95, 3.5, 27.5))
    assert share_interval(0, 30)[0] == 0
    assert share_interval(30, 30)[1] == 1
    assert share_interval(0, 0) is None


def test_a_few_cases_give_the_widest_interval():
    assert intervals.kappa_interval(BALANCED.clustered(np.random.default_rng(0), 0.8, 5, 100, alike=0)) == (-1, 1)


def test_free_numbers_get_an_interval_of_the_right_width():
    ratings = BLURRED.ratings(np.random.default_rng(0), 0.6, 50_000)
    low, high = intervals.kappa_interval(ratings)
    # The central 97% of a normal curve reaches 2.17 standard errors each way.
    assert high - low == pytest.approx(2 * 2.17 * kappa_standard_error(ratings), rel=0.08)


def test_the_interval_covers_a_judge_that_only_ever_misses_by_a_little():
    rng = np.random.default_rng(0)
    found = [intervals.kappa_interval(BLURRED.ratings(rng, 0.96, 60)) for _ in range(100)]
    assert sum(low <= 0.96 <= high for low, high in found) >= 93
