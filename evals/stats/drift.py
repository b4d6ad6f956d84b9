"""Who drifted: the judge, measured on a fixed anchor set, or the traffic, measured on class shares."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from evals.stats.ratings import disagreement
from evals.stats.tables import Floats

ABSTAINED = -1
NOT_JUDGED = -2

# The false-alarm chance that each monitor shares out over all the looks it will ever take. It is
# under 5% to leave room for a baseline that passed the gate partly by luck.
FALSE_ALARM_RATE = 0.03
# Every later look tests a split again, against the same earlier part, so those tests mostly agree and
# need not each pay in full. The first few get equal shares of the split's chance, and the rest ever less.
EARLY_LOOKS = 3
# A smaller fall of κ is not worth a demotion, however certain it is.
MIN_KAPPA_FALL = 0.1
# Standard errors, across anchors, by which a fall must stand out. A judge that trades some mistakes
# for others has changed, but is not worse.
MIN_FALL_STANDARD_ERRORS = 2.0
# The share of abstentions that the gate lets a promoted judge have.
TOLERATED_ABSTENTIONS = 0.1
# Anchors whose weights differ by less than this are as good as a plain sample.
MIN_WEIGHT_RATIO = 2.0

# Cohen's h, the difference of shares on the arcsine scale: 50% to 60%, or 10% to 17%.
MIN_TRAFFIC_SHIFT = 0.2
MIN_TRAFFIC_VERDICTS = 30


Diagnosis = Literal["neither", "judge", "traffic", "both"]


class AnchorMoves(NamedTuple):
    """The judge's class for each anchor, at promotion and now."""

    before: Sequence[int]
    now: Sequence[int]
    weights: Sequence[float] = ()


def pick_anchors(classes: Sequence[int], size: int) -> tuple[list[int], list[float]]:
    """Which of these shuffled items to anchor, and how many items each then stands for.

    The classes take turns, since a judge that stops finding a rare class barely shows in a plain sample.
    """
    by_item = np.asarray(classes, dtype=np.int64)
    totals, by_class = np.bincount(by_item), np.argsort(by_item, kind="stable")
    turns = np.empty_like(by_item)
    turns[by_class] = np.arange(len(by_item)) - (totals.cumsum() - totals)[by_item[by_class]]
    picked = np.argsort(turns, kind="stable")[:size]
    return picked.tolist(), (totals[by_item[picked]] / np.bincount(by_item[picked])[by_item[picked]]).tolist()


def judge_drift(
    gold: Sequence[float],
    baseline: Sequence[float],
    looks: Sequence[Sequence[float]],
    *,
    is_graded: bool = False,
    weights: Sequence[float] = (),
) -> bool:
    """Whether the judge has got worse on the anchors, given every look since promotion, oldest first.

    Each day on which a fall could have begun splits the history in two. An unchanged judge gives each
    anchor its answers in no particular order, however hard the anchor or noisy the judge, so every
    split is compared with what shuffling each anchor's own answers would give. Graded values are
    counted from the low end of their range.
    """
    if any(len(answers) != len(gold) for answers in (baseline, *looks)):
        raise ValueError("The baseline and every look need one entry for each anchor.")
    history = np.array([baseline, *looks], dtype=np.float64)
    # A day without any re-judging is no look, and spends none of the false-alarm chance.
    history = history[(history != NOT_JUDGED).any(axis=1)]
    if len(history) < 2:
        return False
    # Weighed equally, anchors show a fall on a rare class soonest. Weighed as the traffic, one on a common class.
    equally = np.ones(len(gold))
    weighings = [(equally, 1.0)]
    if weights and max(weights) > MIN_WEIGHT_RATIO * min(weights):
        weighings = [(equally, 0.8), (np.asarray(weights) / np.mean(weights), 0.2)]
    return any(
        _has_fallen(
            _kappa_scores(np.asarray(gold, dtype=np.float64), history, is_graded, weighing),
            history != NOT_JUDGED,
            FALSE_ALARM_RATE * share,
        )
        for weighing, share in weighings
    )


def traffic_drift(
    at_promotion: Sequence[int], recent: Sequence[int], look: int, moves: AnchorMoves | None = None
) -> bool:
    """Whether the class counts of recent verdicts have shifted since promotion. `look` starts at 1.

    A drifted judge moves these counts by itself. When it has drifted, pass its `moves`, and a shift
    counts only if they cannot explain it. Leave them out otherwise: their sampling noise hides small shifts.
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
    if moves:
        gap, standard_error = _unexplained_shift(then, now, moves)
        # Judge drift demotes, so this is asked once and needs no allowance for repeated looks.
        shifted &= np.abs(gap) > -ndtri(FALSE_ALARM_RATE / tests) * standard_error
    return bool(shifted.any())


def diagnose(judge: bool, traffic: bool) -> Diagnosis:
    if judge:
        return "both" if traffic else "judge"
    return "traffic" if traffic else "neither"


def _has_fallen(scores: Floats, judged: NDArray[np.bool_], false_alarm_rate: float) -> bool:
    answers = judged.sum(axis=0)
    deviations = (scores - _ratio((scores * judged).sum(axis=0), answers)) * judged
    # From here on a row is a split, and a column is an anchor.
    before = judged.cumsum(axis=0)[:-1].astype(np.float64)
    after = answers - before
    surplus_before = deviations.cumsum(axis=0)[:-1]
    beyond_noise = surplus_before.sum(axis=1) > _shuffle_limits(deviations, before, after, false_alarm_rate)
    return any(
        _fall_matters(surplus_before[split], before[split], after[split]) for split in np.flatnonzero(beyond_noise)
    )


def _kappa_scores(gold: Floats, history: Floats, is_graded: bool, weights: Floats) -> Floats:
    """Each answer's linear contribution to κ, so that a difference of mean scores is a difference of κ.

    Plain accuracy would barely notice a judge that stops finding a rare class. An abstention scores 0.
    """
    judged, answered = history != NOT_JUDGED, history >= 0
    if np.ptp(gold) == 0:
        # With one gold value κ is always 0 and every score would vanish, so plain agreement stands in.
        scores = (history == gold) * 1.0
    else:
        from_gold, abstention = _distance_from_gold(gold, history.clip(min=0), is_graded, weights)
        seen = np.where(answered, disagreement(gold, history, is_graded), abstention)
        by_chance = np.where(answered, from_gold, abstention)
        chance = np.average(by_chance, weights=judged * weights)
        kappa = 1 - np.average(seen, weights=judged * weights) / chance
        scores = weights * ((1 - kappa) * by_chance - seen + kappa * abstention) / chance
    # Anchors are picked among items that have a verdict, which spares the baseline its abstentions.
    # Unless it is charged for them, a judge that always abstained now and then seems to have fallen.
    if ABSTAINED not in history[0]:
        scores[0] *= 1 - min(TOLERATED_ABSTENTIONS, 1 - answered[1:][judged[1:]].mean())
    return scores


def _distance_from_gold(gold: Floats, answers: Floats, is_graded: bool, weights: Floats) -> tuple[Floats, float]:
    """Each answer's mean disagreement with all the gold values, and what an abstention is charged."""
    if is_graded:
        mean = np.average(gold, weights=weights)
        variance = float(np.average(np.square(gold - mean), weights=weights))
        # A miss by two standard deviations, which on a scale of 0 and 1 is the other class.
        return np.square(answers - mean) + variance, 4 * variance
    classes = answers.astype(np.int64)
    return 1 - np.bincount(gold.astype(np.int64), weights, classes.max() + 1)[classes] / len(gold), 1.0


def _shuffle_limits(deviations: Floats, before: Floats, after: Floats, false_alarm_rate: float) -> Floats:
    """For each split, the surplus of its earlier part that shuffling exceeds only at the split's level."""
    answers = before[0] + after[0]
    # The second and third cumulants of a sum drawn without replacement, added up over the anchors.
    squares = deviations * deviations
    second = _ratio(squares.sum(axis=0), answers * (answers - 1))
    third = _ratio((squares * deviations).sum(axis=0), answers * (answers - 1) * (answers - 2))
    variance = (before * after * second).sum(axis=1)
    skew_term = _ratio((before * after * (after - before) * third).sum(axis=1), variance)

    # The splits share the chance. Short histories get the most, as they have the least evidence to go on.
    earlier = np.arange(1.0, len(before) + 1)
    z = -ndtri(false_alarm_rate / (earlier * (earlier + 1)) / earlier[::-1].clip(min=EARLY_LOOKS))
    # Rare mistakes have a longer tail than the normal curve: the Cornish-Fisher term allows for it.
    return z * np.sqrt(variance) + skew_term.clip(min=0) * (z**2 - 1) / 6


def _fall_matters(surplus_before: Floats, before: Floats, after: Floats) -> bool:
    paired = (before > 0) & (after > 0)
    falls = surplus_before[paired] * (1 / before[paired] + 1 / after[paired])
    noise = MIN_FALL_STANDARD_ERRORS * np.sqrt(np.square(falls).sum())
    return bool(falls.sum() > max(MIN_KAPPA_FALL * len(falls), noise))


def _unexplained_shift(then: Floats, now: Floats, moves: AnchorMoves) -> tuple[Floats, Floats]:
    """Recent shares less those that today's judge would give the old traffic, and the standard errors."""
    pairs, classes = np.array([moves.before, moves.now], dtype=np.int64), len(then)
    answered = (pairs >= 0).all(axis=0)
    before, after = pairs[:, answered]
    weights = np.asarray(moves.weights or np.ones(len(moves.now)))[answered]
    table = np.bincount(before * classes + after, weights, classes**2).reshape(classes, classes).astype(np.float64)
    totals = table.sum(axis=1, keepdims=True)
    anchors = _ratio(np.square(totals), np.bincount(before, np.square(weights), classes)[:, None].astype(np.float64))
    # A class without anchors stays as it is, with the largest variance that a share can have.
    rates = np.where(totals > 0, table / totals.clip(min=1e-12), np.eye(classes))
    smoothed = (rates * anchors + 0.5) / (anchors + 1)
    old_shares, shares = then / then.sum(), now / now.sum()
    expected, variance = old_shares @ rates, old_shares**2 @ (smoothed * (1 - smoothed) / anchors.clip(min=1))
    variance += expected * (1 - expected) / then.sum() + shares * (1 - shares) / now.sum()
    return shares - expected, np.sqrt(variance)


def _arcsine(counts: Floats) -> Floats:
    """Anscombe's transform, on which a share's variance is 1/n whatever the share."""
    return 2 * np.arcsin(np.sqrt((counts + 3 / 8) / (counts.sum() + 3 / 4)))


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    """0 where the denominator is 0: an anchor with too few answers has nothing to contribute."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)
