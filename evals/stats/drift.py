"""Who drifted: the judge, measured on a fixed anchor set, or the traffic, measured on class shares."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from evals.stats.tables import Floats, Integers, cross_tabulate, reweight

ABSTAINED = -1
NOT_JUDGED = -2

# The false-alarm chance that each monitor shares out over all the looks it will ever take. It is
# under 5% to leave room for a baseline that passed the gate partly by luck.
FALSE_ALARM_RATE = 0.03
# A smaller fall of κ is not worth a demotion, however certain it is.
MIN_KAPPA_FALL = 0.1
# Standard errors, across anchors, by which a fall must stand out. A judge that trades some mistakes
# for others has changed, but is not worse.
MIN_FALL_STANDARD_ERRORS = 2.0
# The share of abstentions that the gate lets a promoted judge have.
TOLERATED_ABSTENTIONS = 0.1

# Cohen's h, the difference of shares on the arcsine scale: 50% to 60%, or 10% to 17%.
MIN_TRAFFIC_SHIFT = 0.2
MIN_TRAFFIC_VERDICTS = 30


def judge_drift(gold: Sequence[int], baseline: Sequence[int], looks: Sequence[Sequence[int]]) -> bool:
    """Whether the judge has got worse on the anchors, given every look since promotion, oldest first.

    Each day on which a fall could have begun splits the history in two. An unchanged judge gives each
    anchor its answers in no particular order, however hard the anchor or noisy the judge, so every
    split is compared with what shuffling each anchor's own answers would give.
    """
    if any(len(answers) != len(gold) for answers in (baseline, *looks)):
        raise ValueError("The baseline and every look need one entry for each anchor.")
    history = np.array([baseline, *looks], dtype=np.int64)
    # A day without any re-judging is no look, and spends none of the false-alarm chance.
    history = history[(history != NOT_JUDGED).any(axis=1)]
    if len(history) < 2:
        return False
    scores = _kappa_scores(np.asarray(gold, dtype=np.int64), history)
    if scores is None:
        return False

    judged = history != NOT_JUDGED
    answers = judged.sum(axis=0)
    deviations = (scores - _ratio(scores.sum(axis=0), answers)) * judged
    # From here on a row is a split, and a column is an anchor.
    before = judged.cumsum(axis=0)[:-1].astype(np.float64)
    after = answers - before
    surplus_before = deviations.cumsum(axis=0)[:-1]
    beyond_noise = surplus_before.sum(axis=1) > _shuffle_limits(deviations, before, after)
    return any(
        _fall_matters(surplus_before[split], before[split], after[split]) for split in np.flatnonzero(beyond_noise)
    )


def traffic_drift(
    at_promotion: Sequence[int],
    recent: Sequence[int],
    look: int,
    *,
    anchors_before: Sequence[int] | None = None,
    anchors_now: Sequence[int] | None = None,
) -> bool:
    """Whether the class counts of recent verdicts have shifted since promotion. `look` starts at 1.

    A drifted judge moves these counts by itself. When it has drifted, pass its classes on the anchors at
    promotion and now, and a shift counts only if that change cannot explain it. Leave them out otherwise:
    their sampling noise hides small shifts.
    """
    if look < 1 or len(at_promotion) != len(recent):
        raise ValueError("Looks start at 1, and both counts need one entry for each class.")
    then, now = np.asarray(at_promotion, dtype=np.float64), np.asarray(recent, dtype=np.float64)
    if min(then.sum(), now.sum()) < MIN_TRAFFIC_VERDICTS:
        return False
    used = then + now > 0
    # Two classes move as one; more are each tested in both directions.
    tests = 2 if used.sum() <= 2 else 2 * used.sum()
    level = FALSE_ALARM_RATE / (look * (look + 1)) / tests
    noise = -ndtri(level) * np.sqrt(1 / then.sum() + 1 / now.sum())
    shifted = used & (np.abs(_arcsine(now) - _arcsine(then)) > max(noise, MIN_TRAFFIC_SHIFT))
    if anchors_before is not None and anchors_now is not None:
        gap, standard_error = _unexplained_shift(then, now, anchors_before, anchors_now)
        # Judge drift demotes, so this is asked once and needs no allowance for repeated looks.
        shifted &= np.abs(gap) > -ndtri(FALSE_ALARM_RATE / tests) * standard_error
    return bool(shifted.any())


def diagnose(judge: bool, traffic: bool) -> str:
    if judge:
        return "both" if traffic else "judge"
    return "traffic" if traffic else "neither"


def _kappa_scores(gold: Integers, history: Integers) -> Floats | None:
    """Each answer's linear contribution to κ, so that a difference of mean scores is a difference of κ.

    Plain accuracy would barely notice a judge that stops finding a rare class. None when no answer
    can differ from chance.
    """
    judged, answered = history != NOT_JUDGED, history >= 0
    gold_shares = np.bincount(gold, minlength=history.max() + 1 if answered.any() else 0) / len(gold)
    agreed = history == gold
    by_chance = gold_shares[history.clip(min=0)] * answered
    chance = by_chance[judged].mean()
    if chance == 1:
        return None
    kappa = (agreed[judged].mean() - chance) / (1 - chance)
    # With one gold class κ is always 0 and every score would vanish, so plain agreement stands in.
    scores = agreed * 1.0 if gold_shares.max() == 1 else (agreed - (1 - kappa) * by_chance) / (1 - chance)
    # Anchors are picked among items that have a verdict, which spares the baseline its abstentions.
    # Unless it is charged for them, a judge that always abstained now and then seems to have fallen.
    if ABSTAINED not in history[0]:
        scores[0] *= 1 - min(TOLERATED_ABSTENTIONS, 1 - answered[1:][judged[1:]].mean())
    return scores


def _shuffle_limits(deviations: Floats, before: Floats, after: Floats) -> Floats:
    """For each split, the surplus of its earlier part that shuffling exceeds only at the split's level."""
    answers = before[0] + after[0]
    # The second and third cumulants of a sum drawn without replacement, added up over the anchors.
    squares = deviations * deviations
    second = _ratio(squares.sum(axis=0), answers * (answers - 1))
    third = _ratio((squares * deviations).sum(axis=0), answers * (answers - 1) * (answers - 2))
    variance = (before * after * second).sum(axis=1)
    skew_term = _ratio((before * after * (after - before) * third).sum(axis=1), variance)

    # Each factor sums to 1 over all lengths, so the levels of all splits at all looks sum to the whole.
    # Short histories get the most, as they have the least evidence to go on.
    earlier = np.arange(1.0, len(before) + 1)
    later = earlier[::-1]
    z = -ndtri(FALSE_ALARM_RATE / (earlier * (earlier + 1)) * 2 / ((later + 1) * (later + 2)))
    # Rare mistakes have a longer tail than the normal curve: the Cornish-Fisher term allows for it.
    return z * np.sqrt(variance) + skew_term.clip(min=0) * (z**2 - 1) / 6


def _fall_matters(surplus_before: Floats, before: Floats, after: Floats) -> bool:
    paired = (before > 0) & (after > 0)
    falls = surplus_before[paired] * (1 / before[paired] + 1 / after[paired])
    noise = MIN_FALL_STANDARD_ERRORS * np.sqrt(np.square(falls).sum())
    return bool(falls.sum() > max(MIN_KAPPA_FALL * len(falls), noise))


def _unexplained_shift(
    then: Floats, now: Floats, anchors_before: Sequence[int], anchors_now: Sequence[int]
) -> tuple[Floats, Floats]:
    """Recent shares less those that today's judge would give the old traffic, and the standard errors."""
    pairs = np.array([anchors_before, anchors_now], dtype=np.int64)
    moves = cross_tabulate(len(then), *pairs[:, (pairs >= 0).all(axis=0)])
    old_shares, shares = then / then.sum(), now / now.sum()
    expected, variance = reweight(moves, old_shares)
    variance += expected * (1 - expected) / then.sum() + shares * (1 - shares) / now.sum()
    return shares - expected, np.sqrt(variance)


def _arcsine(counts: Floats) -> Floats:
    """Anscombe's transform, on which a share's variance is 1/n whatever the share."""
    return 2 * np.arcsin(np.sqrt((counts + 3 / 8) / (counts.sum() + 3 / 4)))


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """0 where the denominator is 0: an anchor with too few answers has nothing to contribute."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)
