from dataclasses import replace

import numpy as np

from evals.stats.change import find_fall
from evals.stats.ratings import Ratings

ANYWHERE = np.arange(1, 600)


def with_mistakes(*stretches):
    """Each stretch is its length, and one in how many of its verdicts is wrong."""
    wrong = np.concatenate([np.arange(length) % every == 0 for length, every in stretches])
    gold = np.arange(len(wrong)) // 2 % 2
    return Ratings.of(gold, gold ^ wrong)


def test_a_fall_is_placed_where_it_began():
    assert find_fall(with_mistakes((500, 11), (60, 2)), ANYWHERE, 0.5) in range(500, 506)
    assert find_fall(with_mistakes((500, 11), (60, 2)), np.array([100, 500]), 0.5) == 500


def test_old_labels_that_weigh_little_are_not_taken_into_the_fall():
    ratings = replace(with_mistakes((500, 8), (60, 2)), weights=np.repeat([1.0, 10.0], [500, 60]))
    assert find_fall(ratings, np.array([100, 280, 400, 500]), 0.5) == 500


def test_hard_items_that_were_picked_more_often_are_no_fall():
    ratings = with_mistakes((500, 11), (120, 2))
    ratings.weights[500::2] = 0.1
    assert find_fall(ratings, np.array([500]), 0.5) is None


def test_what_is_no_fall():
    assert find_fall(with_mistakes((560, 11)), ANYWHERE, 0.5) is None
    assert find_fall(with_mistakes((60, 2), (500, 11)), ANYWHERE, 0.5) is None
    # Clearly worse, and still above the floor.
    assert find_fall(with_mistakes((300, 300), (300, 7)), ANYWHERE, 0.5) is None
    # The order within one round of traffic means nothing.
    assert find_fall(with_mistakes((500, 11), (60, 2)), np.array([], dtype=int), 0.5) is None


def test_traffic_that_turns_to_one_class_is_no_fall():
    ratings = with_mistakes((560, 11))
    ratings.judged[500:] = ratings.gold[500:] != ratings.judged[500:]
    ratings.gold[500:] = 0
    assert find_fall(ratings, ANYWHERE, 0.5) is None


def test_one_bad_case_is_no_fall():
    ratings = with_mistakes((500, 11), (60, 2))
    assert find_fall(replace(ratings, cases=ratings.cases.clip(max=500)), ANYWHERE, 0.5) is None
