import numpy as np
import pytest
from hypothesis import given
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from bench.simulations.judges import FOUR_CLASSES
from evals.stats import comparison
from evals.stats.comparison import first_slot_p_value
from evals.stats.ratings import Ratings
from tests.evals.stats.strategies import counts, quick

RNG = np.random.default_rng(0)
GOLD = FOUR_CLASSES.draw(RNG, 300)
WEAK, STRONG = (FOUR_CLASSES.judge(RNG, GOLD, kappa) for kappa in (0.5, 0.8))


def kappa_difference(gold, first, second, **how):
    return comparison.kappa_difference(Ratings.of(gold, first, **how), second)


def test_the_difference_is_the_second_kappa_less_the_first():
    difference = kappa_difference(GOLD, WEAK, STRONG)
    expected = cohen_kappa_score(GOLD, STRONG) - cohen_kappa_score(GOLD, WEAK)
    assert difference["value"] == pytest.approx(expected)
    assert 0 < difference["low"] < expected < difference["high"]
    assert kappa_difference(GOLD, STRONG, WEAK)["high"] == pytest.approx(-difference["low"])


def test_the_difference_on_a_graded_scale_and_on_cases():
    first, second = (cohen_kappa_score(GOLD, judged, weights="quadratic") for judged in (WEAK, STRONG))
    once = kappa_difference(GOLD, WEAK, STRONG, is_graded=True)
    assert once["value"] == pytest.approx(second - first)
    *copies, cases = (column.repeat(5) for column in (GOLD, WEAK, STRONG, np.arange(300)))
    assert kappa_difference(*copies, is_graded=True, cases=cases) == pytest.approx(once, abs=0.005)
    assert kappa_difference(GOLD, WEAK, STRONG, cases=np.arange(300) % 9) is None


def test_pairing_makes_equal_judges_nearly_but_not_surely_equal():
    difference = kappa_difference(GOLD, WEAK, WEAK)
    assert -0.02 < difference["low"] < difference["value"] == 0 < difference["high"] < 0.02


def test_unused_classes_and_abstentions_are_left_out():
    assert kappa_difference([*GOLD * 2, 0], [*WEAK * 2, np.nan], [*STRONG * 2, 0]) == kappa_difference(
        GOLD, WEAK, STRONG
    )


@pytest.mark.parametrize("gold", [[], [0, 1] * 9, [0] * 50], ids=["none", "too few", "one class"])
def test_too_little_data_gives_no_difference(gold):
    assert kappa_difference(gold, gold, gold) is None


@quick
@given(counts, counts)
def test_first_slot_p_value_matches_scipy(first, second):
    expected = pytest.approx(binomtest(first, first + second).pvalue) if first + second else None
    assert first_slot_p_value(first, second) == expected
