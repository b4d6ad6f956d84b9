from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given

from bench.simulations.judges import BALANCED, FOUR_CLASSES, GRADED
from evals.stats import assurance
from evals.stats.kappa import kappa
from evals.stats.skips import at_best, at_worst
from tests.evals.stats.strategies import confusions, quick, ratings_of, with_unused_class


def kappa_lower_bound(confusion, *attempt):
    return assurance.kappa_lower_bound(ratings_of(confusion), *attempt)


def labels_needed(confusion, floor):
    return assurance.labels_needed(ratings_of(confusion), floor)


@quick
@given(confusions)
def test_no_labels_are_needed_exactly_when_the_bound_reaches_the_floor(confusion):
    bound = kappa_lower_bound(confusion)
    assert bound == pytest.approx(kappa_lower_bound(with_unused_class(confusion)))
    assert (labels_needed(confusion, 0.3) == 0) == (bound is not None and bound >= 0.3)
    assert bound is None or -1 <= bound <= kappa(ratings_of(confusion)) + 1e-9


def test_labels_needed_is_where_the_same_proportions_get_certified():
    confusion = np.array([[20, 5], [5, 20]])
    multiples = labels_needed(confusion.tolist(), 0.5) / confusion.sum() + 1
    assert kappa_lower_bound((confusion * int(np.ceil(multiples))).tolist()) >= 0.5
    assert kappa_lower_bound((confusion * int(np.ceil(multiples) - 1)).tolist()) < 0.5


@pytest.mark.parametrize(
    "confusion",
    [[[30, 10], [10, 30]], [[30, 20], [20, 30]], [[7501, 2499], [2499, 7501]], [[80, 0], [0, 0]]],
    ids=["on the floor", "below it", "barely above it", "undefined"],
)
def test_labels_needed_is_none_when_certification_is_out_of_reach(confusion):
    assert labels_needed(confusion, 0.5) is None


def test_there_is_no_bound_below_fifty_labels():
    assert kappa_lower_bound([[20, 0], [0, 20]]) is None
    assert labels_needed([[20, 0], [0, 20]], 0.5) == 10


def test_perfect_agreement_on_two_rare_items_certifies_nothing():
    assert kappa_lower_bound([[198, 0], [0, 2]]) < 0.5


def test_each_later_version_needs_more():
    bounds = [kappa_lower_bound([[90, 10], [10, 90]], attempt) for attempt in (1, 2, 40)]
    assert bounds[0] > bounds[1] > bounds[2] > 0.5


@pytest.mark.parametrize(("cases", "has_bound"), [(19, False), (20, True)])
def test_there_is_no_bound_below_twenty_cases(cases, has_bound):
    ratings = BALANCED.clustered(np.random.default_rng(0), 0.9, cases, 30, alike=0)
    assert (assurance.kappa_lower_bound(ratings) is not None) == has_bound
    assert (assurance.labels_needed(ratings, 0.5) is not None) == has_bound


def test_small_cases_beside_one_huge_case_certify_nothing():
    ratings = BALANCED.ratings(np.random.default_rng(0), 0.9, 1000)
    assert assurance.kappa_lower_bound(replace(ratings, cases=np.arange(1000).clip(max=25))) < 0.5


@pytest.mark.parametrize("mix", [BALANCED, FOUR_CLASSES, GRADED], ids=lambda mix: mix.name)
@pytest.mark.parametrize("seed", range(3))
def test_no_way_for_skipped_items_to_turn_out_is_worse_than_the_worst(mix, seed):
    ratings, values = mix.ratings(np.random.default_rng(seed), 0.7, 60), range(len(mix.shares))

    def with_first(gold):
        return replace(ratings, gold=np.append(gold, ratings.gold[3:]))

    every_way = [kappa(with_first(gold)) for gold in product(values, repeat=3)]
    skipped = with_first([np.nan] * 3)
    assert kappa(at_worst(skipped, values)) == pytest.approx(min(every_way), abs=0.002)
    assert kappa(at_best(skipped)) == kappa(with_first(ratings.judged[:3]))
