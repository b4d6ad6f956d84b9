"""What κ would be, had the items that nobody labelled turned out as badly, or as well, as they could."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evals.stats.kappa import Table
from evals.stats.ratings import Ratings


def at_best(ratings: Ratings) -> Ratings:
    """An item without a label has NaN for its gold value. Here people agree with the judge on each."""
    return replace(ratings, gold=np.where(np.isnan(ratings.gold), ratings.judged, ratings.gold))


def at_worst(ratings: Ratings, possible: Sequence[float]) -> Ratings:
    """Each item without a label gets the value that lowers κ most: any class, or either end of a range."""
    is_skipped = np.isnan(ratings.gold)
    if not is_skipped.any():
        return ratings
    values, verdicts = np.asarray(possible, dtype=np.float64), ratings.judged[is_skipped]
    gold, so_far = ratings.gold.copy(), ratings[~is_skipped]
    # Which value is worst depends a little on the others, so the choice is made again with them in place.
    for _ in range(2):
        # With no weight, the choices get their influence and have none on each other.
        with_choices = Ratings.of(
            np.append(so_far.gold, np.tile(values, len(verdicts))),
            np.append(so_far.judged, verdicts.repeat(len(values))),
            is_graded=ratings.is_graded,
            weights=np.append(so_far.weights, np.zeros(len(values) * len(verdicts))),
        )
        table = Table.of(with_choices)
        influences = table.influences(table.smoothed)[table.cells[len(so_far) :]]
        gold[is_skipped] = values[influences.reshape(len(verdicts), -1).argmin(axis=1)]
        so_far = replace(ratings, gold=gold)
    return so_far
