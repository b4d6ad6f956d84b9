from fractions import Fraction

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

from bench.simulations import FOUR_CLASSES
from evals.stats.agreement import (
    alpha_standard_error,
    cohen_kappa,
    kappa_standard_error,
    krippendorff_alpha,
    precision_recall,
)
from evals.stats.tables import cross_tabulate, kappa_of
from tests.evals.stats.strategies import CLASSES, classes, quick


@quick
@given(st.lists(st.tuples(classes, classes), min_size=2, max_size=60))
def test_kappa_precision_and_recall_match_scikit_learn(pairs):
    gold, judged = zip(*pairs, strict=True)
    assume(len({*gold, *judged}) > 1)
    table = cross_tabulate(CLASSES, gold, judged)
    expected = cohen_kappa_score(gold, judged)
    assert float(cohen_kappa(table.tolist())) == pytest.approx(expected)
    assert kappa_of(table) == pytest.approx(expected)
    scores = precision_recall_fscore_support(gold, judged, labels=range(CLASSES), zero_division=np.nan)
    np.testing.assert_allclose(np.array(precision_recall(table.tolist()), dtype=float).T, scores[:2])


@quick
@given(st.lists(st.lists(classes, max_size=5), min_size=1, max_size=30))
def test_alpha_matches_the_krippendorff_package(units):
    assume(len({label for unit in units if len(unit) > 1 for label in unit}) > 1)
    value_counts = np.array([[unit.count(label) for label in range(CLASSES)] for unit in units])
    expected = krippendorff.alpha(value_counts=value_counts, level_of_measurement="nominal")
    assert float(krippendorff_alpha(units)) == pytest.approx(expected)


def test_kappa_on_a_floor_is_exactly_on_it():
    assert cohen_kappa([[40, 10], [10, 40]]) == Fraction(3, 5)


@pytest.mark.parametrize("confusion", [[], [[0, 0], [0, 0]], [[60, 0], [0, 0]]])
def test_kappa_is_undefined_without_two_classes(confusion):
    assert cohen_kappa(confusion) is None
    assert kappa_standard_error(confusion) is None


@pytest.mark.parametrize("units", [[], [[0], [1]], [[0, 0], [0, 0], [1]]])
def test_alpha_is_undefined_without_two_classes_among_shared_items(units):
    assert krippendorff_alpha(units) is None
    assert alpha_standard_error(units) is None


def test_kappa_standard_error_matches_the_spread_of_repeated_samples():
    samples = FOUR_CLASSES.confusions(np.random.default_rng(0), 0.6, 200, 2000)
    claimed = np.mean([kappa_standard_error(sample) for sample in samples[:200].tolist()])
    assert claimed == pytest.approx(kappa_of(samples).std(), rel=0.05)


def test_alpha_standard_error_matches_the_jackknife():
    rng = np.random.default_rng(0)
    gold = FOUR_CLASSES.draw(rng, 200)
    units = [FOUR_CLASSES.judge(rng, np.full(rng.integers(2, 5), label), 0.8).tolist() for label in gold]
    left_out = [float(krippendorff_alpha(units[:index] + units[index + 1 :])) for index in range(len(units))]
    assert alpha_standard_error(units) == pytest.approx(np.std(left_out) * np.sqrt(len(units) - 1), rel=0.03)
