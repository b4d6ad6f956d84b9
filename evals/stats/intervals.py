"""95% intervals from Jeffreys posteriors, which keep their coverage on few and skewed labels."""

import numpy as np
from scipy.special import betaincinv

from evals.stats.agreement import Confusion, cohen_kappa
from evals.stats.tables import kappa_of, used_classes, with_prior

TAIL = 0.025
POSTERIOR_DRAWS = 4000
SEED = 0


def kappa_interval(confusion: Confusion) -> tuple[float, float] | None:
    """The central 95% of κ under the confusion matrix's Dirichlet posterior; None where κ is undefined."""
    kappa = cohen_kappa(confusion)
    if kappa is None:
        return None
    posterior = with_prior(used_classes(confusion))
    # Independent gammas are a Dirichlet draw up to scale, which κ ignores.
    draws = np.random.default_rng(SEED).standard_gamma(posterior, (POSTERIOR_DRAWS, *posterior.shape))
    low, high = np.quantile(kappa_of(draws), [TAIL, 1 - TAIL])
    # No draw reaches κ = 1, yet an interval must hold the figure printed beside it.
    return min(float(low), float(kappa)), max(float(high), float(kappa))


def share_interval(hits: float, total: float) -> tuple[float, float] | None:
    """Jeffreys' interval for a share. The counts may be fractional, for an effective sample size."""
    if total <= 0:
        return None
    low, high = betaincinv(hits + 0.5, total - hits + 0.5, [TAIL, 1 - TAIL])
    return min(float(low), float(hits / total)), max(float(high), float(hits / total))
