from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

from bench.simulations.judges import BLURRED, FOUR_CLASSES, GRADED
from evals.stats.agreement import krippendorff_alpha, precision_recall
from evals.stats.kappa import kappa, kappa_standard_error
from evals.stats.ratings import Ratings, capped
from evals.stats.tables import cross_tabulate
from tests.evals.stats.strategies import CLASSES, classes, quick, ratings_of


@quick
@given(st.lists(st.tuples(classes, classes, st.integers(1, 9)), min_size=2, max_size=60), st.booleans())
def test_kappa_precision_and_recall_match_scikit_learn(items, is_graded):
    gold, judged, weights = zip(*items, strict=True)
    assume(len({*gold, *judged}) > 1)
    for weighed in (None, weights):
        expected = cohen_kappa_score(
            gold, judged, labels=range(CLASSES), weights="quadratic" if is_graded else None, sample_weight=weighed
        )
        assert kappa(Ratings.of(gold, judged, is_graded=is_graded, weights=weighed)) == pytest.approx(expected)
    scores = precision_recall_fscore_support(gold, judged, labels=range(CLASSES), zero_division=np.nan)
    table = cross_tabulate(CLASSES, gold, judged).tolist()
    np.testing.assert_allclose(np.array(precision_recall(table), dtype=float).T, scores[:2])


def test_graded_kappa_goes_by_the_numbers_and_not_by_their_ranks_or_units():
    gold, judged = np.array([1, 2, 10, 10, 2]), np.array([2, 1, 10, 2, 2])
    expected = cohen_kappa_score(gold, judged, labels=range(11), weights="quadratic")
    for unit, origin in ((1, 0), (0.001, -5), (1, 1e9)):
        ratings = Ratings.of(gold * unit + origin, judged * unit + origin, is_graded=True)
        assert kappa(ratings) == pytest.approx(expected)


@quick
@given(st.lists(st.lists(classes, max_size=5), min_size=1, max_size=30), st.booleans())
def test_alpha_matches_the_krippendorff_package(units, is_graded):
    assume(len({label for unit in units if len(unit) > 1 for label in unit}) > 1)
    numbers, level = [-1, 0.5, 2, 10], "interval" if is_graded else "nominal"
    value_counts = np.array([[unit.count(label) for label in range(CLASSES)] for unit in units])
    expected = krippendorff.alpha(value_counts=value_counts, value_domain=numbers, level_of_measurement=level)
    found = krippendorff_alpha([[numbers[label] for label in unit] for unit in units], is_graded=is_graded)
    assert found.value == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1, 3, 7, 2999])
def test_kappa_on_a_floor_is_exactly_on_it(scale):
    assert kappa(ratings_of(np.array([[40, 10], [10, 40]]) * scale)) == 0.6


@pytest.mark.parametrize("confusion", [[], [[0, 0], [0, 0]], [[60, 0], [0, 0]]])
def test_kappa_is_undefined_without_two_classes(confusion):
    assert kappa(ratings_of(confusion)) is None
    assert kappa_standard_error(ratings_of(confusion)) is None


@pytest.mark.parametrize("units", [[], [[0], [1]], [[0, 0], [0, 0], [1]]])
def test_alpha_is_undefined_without_two_classes_among_shared_items(units):
    assert krippendorff_alpha(units) is None


@pytest.mark.parametrize("mix", [FOUR_CLASSES, GRADED, BLURRED], ids=lambda mix: mix.name)
@pytest.mark.parametrize(("cases", "size"), [(300, 1), (150, 6)])
def test_kappa_standard_error_matches_the_spread_of_repeated_samples(mix, cases, size):
    rng = np.random.default_rng(0)
    samples = [mix.clustered(rng, 0.6, cases, size, alike=0.7) for _ in range(600)]
    claimed = np.mean([kappa_standard_error(sample) for sample in samples[:50]])
    assert claimed == pytest.approx(np.std(list(map(kappa, samples))), rel=0.12)


def test_copies_within_a_case_add_next_to_nothing():
    once = FOUR_CLASSES.ratings(np.random.default_rng(0), 0.6, 200)
    copied = once[np.arange(200).repeat(10)]
    assert kappa_standard_error(copied) == pytest.approx(kappa_standard_error(once), rel=0.05)
    assert kappa_standard_error(replace(copied, cases=np.arange(2000))) < kappa_standard_error(once) / 3


@pytest.mark.parametrize("mix", [FOUR_CLASSES, GRADED], ids=lambda mix: mix.name)
def test_alpha_standard_error_matches_the_jackknife(mix):
    rng = np.random.default_rng(0)
    units = [mix.judge(rng, np.full(rng.integers(2, 5), label), 0.8).tolist() for label in mix.draw(rng, 200)]

    def alpha(kept):
        return krippendorff_alpha(kept, is_graded=mix.is_graded)

    left_out = [alpha(units[:index] + units[index + 1 :]).value for index in range(len(units))]
    assert alpha(units).standard_error == pytest.approx(np.std(left_out) * np.sqrt(len(units) - 1), rel=0.03)


@quick
@given(st.lists(st.floats(1e-6, 1), min_size=11, max_size=60))
def test_only_the_weights_that_pass_the_cap_are_cut(chances):
    weights, inverse = capped(1 / np.array(chances), 10), 1 / np.array(chances)
    shares = weights / weights.sum()
    assert (np.square(shares).sum() <= 0.1 + 1e-9, shares.max() <= 0.2) == (True, True)
    uncut = weights < 1 - 1e-9
    np.testing.assert_allclose((weights / inverse)[uncut], (weights / inverse).max())
    if not np.allclose(shares, inverse / inverse.sum()):
        assert shares.max() == pytest.approx(0.1)


def test_weights_that_are_worth_a_whole_gold_set_are_not_cut():
    weights = capped(np.repeat([500 / 120, 500 / 15], [120, 15]), 50)
    assert weights[120:].sum() == pytest.approx(weights[:120].sum())
