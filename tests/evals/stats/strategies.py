"""Hypothesis settings and inputs shared by the statistics' property tests."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from evals.stats.ratings import Ratings

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)

CLASSES = 4
classes = st.integers(0, CLASSES - 1)
counts = st.integers(0, 3) | st.integers(0, 300)
confusions = st.integers(1, CLASSES).flatmap(
    lambda size: st.lists(st.lists(counts, min_size=size, max_size=size), min_size=size, max_size=size)
)


def with_unused_class(confusion):
    return [[0] * (len(confusion) + 1), *([0, *row] for row in confusion)]


def ratings_of(confusion):
    """People are in its rows."""
    table = np.array(confusion, dtype=np.int64).reshape(len(confusion), len(confusion))
    return Ratings.of(*(side.ravel().repeat(table.ravel()) for side in np.indices(table.shape)))
