import numpy as np
import pytest
from hypothesis import given

from evals.stats.agreement import cohen_kappa
from evals.stats.assurance import kappa_lower_bound, labels_needed
from tests.evals.stats.strategies import confusions, quick, with_unused_class


@quick
@given(confusions)
def test_no_labels_are_needed_exactly_when_the_bound_reaches_the_floor(confusion):
    bound = kappa_lower_bound(confusion)
    assert bound == kappa_lower_bound(with_unused_class(confusion))
    assert (labels_needed(confusion, 0.3) == 0) == (bound is not None and bound >= 0.3)
    assert bound is None or -1 <= bound <= float(cohen_kappa(confusion))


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
