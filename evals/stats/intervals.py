"""95% intervals from Jeffreys posteriors, which keep their coverage on few and skewed labels."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from evals.stats.kappa import Table, effective_table, kappa, kappa_of
from evals.stats.ratings import MIN_INTERVAL_CASES, TAIL, Ratings
from evals.stats.tables import Floats

# The posterior's central 95% holds the true κ only 92% of the time on skewed, weighted or clustered labels.
KAPPA_TAIL = 0.015
POSTERIOR_DRAWS = 4000
SEED = 0
MAX_CELLS = 200
FAINT_PRIOR = 0.01


def kappa_interval(ratings: Ratings) -> tuple[float, float] | None:
    """A 95% interval for κ, from the table's Dirichlet posterior; None where κ is undefined."""
    value = kappa(ratings)
    if value is None:
        return None
    if ratings.case_count < MIN_INTERVAL_CASES:
        return -1.0, 1.0
    table = effective_table(ratings)
    low, high = _central(table)
    if ratings.is_graded:
        # The prior guards the lower end against wide misses. A judge that only ever misses by a little makes
        # none, and they would pull the upper end below its true κ.
        high = max(high, _central(replace(table, prior=table.prior * FAINT_PRIOR))[1])
    # No draw reaches κ = 1, yet an interval must hold the figure printed beside it.
    return min(low, value), max(high, value)


def share_interval(hits: float, total: float) -> tuple[float, float] | None:
    """Jeffreys' interval for a share. The counts may be fractional, for an effective sample size."""
    if total <= 0:
        return None
    low, high = betaincinv(hits + 0.5, total - hits + 0.5, [TAIL, 1 - TAIL])
    return min(float(low), float(hits / total)), max(float(high), float(hits / total))


def _central(table: Table) -> tuple[float, float]:
    moments, posterior = _few_cells(table)
    # Independent gammas are a Dirichlet draw up to scale, which κ ignores.
    draws = np.random.default_rng(SEED).standard_gamma(posterior, (POSTERIOR_DRAWS, len(posterior)))
    low, high = np.quantile(kappa_of(moments, draws), [KAPPA_TAIL, 1 - KAPPA_TAIL])
    return float(low), float(high)


def _few_cells(table: Table) -> tuple[Floats, Floats]:
    """Free numbers give each item its own cell. Cells that pull κ alike are merged, which keeps its spread."""
    counts = table.smoothed
    if len(counts) <= MAX_CELLS:
        return table.moments, counts
    order = np.argsort(table.influences(counts), kind="stable")
    starts = np.linspace(0, len(order), MAX_CELLS, endpoint=False).astype(np.int64)
    merged = np.add.reduceat(counts[order], starts)
    return np.add.reduceat((counts[:, None] * table.moments)[order], starts) / merged[:, None], merged
