from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from evals.stats.fitting import best_mark, curved_map, straight_map
from evals.stats.ratings import Ratings

NUMBER = st.floats(1, 5).map(lambda number: round(number, 5))


@pytest.mark.parametrize("fit", [straight_map, curved_map])
@given(rows=st.lists(st.tuples(NUMBER, NUMBER, st.floats(0.1, 10)), min_size=1, max_size=40))
def test_a_map_never_falls_or_leaves_the_scale(fit, rows):
    gold, judged, weights = zip(*rows, strict=True)
    points = fit(Ratings.of(gold, judged, is_graded=True, weights=weights), (1, 5)) or ()
    assert all(a[0] < b[0] and a[1] <= b[1] for a, b in pairwise(points))
    assert all(1 <= value <= 5 for _, value in points)


@pytest.mark.parametrize("fit", [straight_map, curved_map])
def test_a_map_gives_the_judge_peoples_mean_and_spread(fit):
    rng = np.random.default_rng(0)
    gold = rng.normal(60, 8, 500)
    judged = gold / 2 + rng.normal(0, 4, 500)
    mapped = np.interp(judged, *zip(*fit(Ratings.of(gold, judged, is_graded=True), (0, 100)), strict=True))
    assert (mapped.mean(), mapped.std()) == pytest.approx((gold.mean(), gold.std()), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_no_mark_gives_a_higher_kappa(seed):
    rng = np.random.default_rng(seed)
    scores, weights = rng.integers(0, 20, 80) / 20, rng.uniform(1, 5, 80)
    passes = rng.random(80) < scores**2

    def kappa_at(mark):
        return cohen_kappa_score(passes, scores >= mark, sample_weight=weights)

    best = max(map(kappa_at, np.unique(scores)[1:]))
    assert kappa_at(best_mark(scores, passes * 1.0, weights)) == pytest.approx(best)
