"""Seeded simulations of the statistics against known truths: `python -m bench.simulations`.

Each function yields figures with their targets. The tests call the same functions with fewer runs.
"""

import argparse
import csv
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path

import numpy as np
from numpy.random import Generator, default_rng

from evals.stats.agreement import cohen_kappa
from evals.stats.assurance import kappa_lower_bound, labels_needed
from evals.stats.comparison import kappa_difference
from evals.stats.drift import ABSTAINED, judge_drift, traffic_drift
from evals.stats.estimate import class_shares
from evals.stats.intervals import kappa_interval
from evals.stats.risk import fit_accept_region
from evals.stats.tables import Floats, Integers, cross_tabulate

NQ301 = Path(__file__).resolve().parents[2] / "shared/data/nq301"
SEED = 1
KAPPA_FLOOR = 0.5
MAX_RISK = 0.15
DAILY_VERDICTS = 500


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        limits = {">=": self.at_least, "<=": self.at_most}
        target = " ".join(f"{sign} {limit:g}" for sign, limit in limits.items() if limit is not None)
        return f"{self.name:<84} {self.value:6.3f}  {target:<8} {'' if self.met else 'MISSED'}".rstrip()


@dataclass(frozen=True)
class Mix:
    """How the gold classes are spread, and how many anchors that calls for."""

    name: str
    shares: tuple[float, ...]
    anchors: int

    def draw(self, rng: Generator, size: int | tuple[int, ...]) -> Integers:
        return rng.choice(len(self.shares), size=size, p=self.shares)

    def judge(self, rng: Generator, gold: Integers, kappa: float | Floats) -> Integers:
        """A judge that knows the answer with chance `kappa` and otherwise guesses: its true κ is `kappa`."""
        return np.where(rng.random(gold.shape) < kappa, gold, self.draw(rng, gold.shape))

    def confusions(self, rng: Generator, kappa: float, labels: int, count: int) -> Integers:
        """Independent confusion matrices of that judge."""
        cells = kappa * np.diag(self.shares) + (1 - kappa) * np.outer(self.shares, self.shares)
        return rng.multinomial(labels, cells.ravel(), size=count).reshape(count, *cells.shape)


BALANCED = Mix("balanced", (0.5, 0.5), anchors=100)
SKEWED = Mix("90/10", (0.9, 0.1), anchors=400)
FOUR_CLASSES = Mix("four classes", (0.5, 0.3, 0.15, 0.05), anchors=100)
MIXES = (BALANCED, SKEWED)


def rate(runs: int, trial: Callable[..., bool | None], *arguments: object) -> float:
    """The share of seeded runs in which `trial(rng, *arguments)` holds, leaving out those giving None."""
    rng = default_rng(SEED)
    outcomes = [trial(rng, *arguments) for _ in range(runs)]
    return float(np.mean([outcome for outcome in outcomes if outcome is not None]))


def _interval_covers(rng: Generator, mix: Mix, kappa: float, labels: int) -> bool | None:
    interval = kappa_interval(mix.confusions(rng, kappa, labels, 1)[0].tolist())
    return None if interval is None else interval[0] <= kappa <= interval[1]


def interval_coverage(runs: int, mixes: tuple[Mix, ...] = MIXES) -> Iterator[Figure]:
    for mix, labels in product(mixes, (50, 200, 1000)):
        # The runs are shared among judges that fail the gate, pass it, and excel.
        coverage = np.mean([rate(runs // 3, _interval_covers, mix, kappa, labels) for kappa in (0.4, 0.6, 0.8)])
        yield Figure(f"κ interval covers, {mix.name}, {labels} labels", float(coverage), at_least=0.93)


def _ever_certified(rng: Generator, mix: Mix, kappa: float, last_look: int) -> bool:
    from_50_labels = mix.confusions(rng, kappa, 10, last_look // 10).cumsum(axis=0)[4:]
    bounds = map(kappa_lower_bound, from_50_labels.tolist())
    return any(bound is not None and bound >= KAPPA_FLOOR for bound in bounds)


def certification(runs: int) -> Iterator[Figure]:
    for mix in MIXES:
        ever = rate(runs, _ever_certified, mix, 0.49, 1000)
        yield Figure(f"κ 0.49 ever certified by 1,000 labels, {mix.name}", ever, at_most=0.05)
    for mix, target in ((BALANCED, 0.5), (SKEWED, None)):
        early = rate(runs, _ever_certified, mix, 0.75, 200)
        yield Figure(f"κ 0.75 certified by 200 labels, {mix.name}", early, at_least=target)


def _scored_verdicts(rng: Generator, mix: Mix, items: int, judge: str) -> tuple[Floats, np.ndarray]:
    """Confidences, tied at two decimals as a model's are, and whether each verdict is wrong."""
    gold = mix.draw(rng, items)
    confidence = rng.uniform(0.5, 1, items).round(2)
    if judge == "informative":
        return confidence, mix.judge(rng, gold, 2 * confidence - 1) != gold
    # The worst case: every region is just over the limit, so that accepting any is a failure.
    guess_is_wrong = 1 - np.square(mix.shares).sum()
    return confidence, mix.judge(rng, gold, 1 - (MAX_RISK + 0.005) / guess_is_wrong) != gold


def _risk_exceeded(rng: Generator, mix: Mix, items: int, judge: str, true_risk: dict[float, float]) -> bool:
    confidence, wrong = _scored_verdicts(rng, mix, items, judge)
    region = fit_accept_region(confidence.tolist(), wrong.tolist(), MAX_RISK)
    return "threshold" in region and true_risk[region["threshold"]] > region["risk_bound"]


def accept_region(runs: int) -> Iterator[Figure]:
    for mix, judge in product(MIXES, ("informative", "just too risky")):
        confidence, wrong = _scored_verdicts(default_rng(SEED + 1), mix, 300_000, judge)
        true_risk = {float(cut): float(wrong[confidence >= cut].mean()) for cut in np.unique(confidence)}
        for items in (100, 1000):
            exceeded = rate(runs, _risk_exceeded, mix, items, judge, true_risk)
            yield Figure(f"risk above its bound, {mix.name}, {judge}, {items} labels", exceeded, at_most=0.1)


def _answers(rng: Generator, mix: Mix, gold: Integers, judge: str, kappas: Floats) -> Integers:
    """One row of answers on the anchors for each day's true κ."""
    daily_gold, daily_kappa = np.tile(gold, (len(kappas), 1)), kappas[:, None]
    if judge == "deterministic":
        return np.where(rng.random(len(gold)) < daily_kappa, gold, mix.draw(rng, len(gold)))
    if judge == "hard items":
        # A uniform number to this power has mean κ: most items are easy, and a few are always hard.
        return mix.judge(rng, daily_gold, rng.random(len(gold)) ** (1 / daily_kappa - 1))
    if judge == "one-sided":
        # Its only mistake is to overlook the second class, with the recall that gives this κ.
        first, second = mix.shares
        recall = daily_kappa / (2 * first - daily_kappa * (first - second))
        return daily_gold * (rng.random(daily_gold.shape) < recall)
    answers = mix.judge(rng, daily_gold, daily_kappa)
    if judge == "abstaining":
        answers[1:][rng.random(answers[1:].shape) < 0.08] = ABSTAINED
    return answers


def _promoted_history(rng: Generator, mix: Mix, judge: str, kappas: Floats) -> tuple[Integers, Integers]:
    """Gold classes and daily answers, redrawn until day 0 passes the gate, as a real baseline has."""
    while True:
        gold = mix.draw(rng, mix.anchors)
        answers = _answers(rng, mix, gold, judge, kappas)
        kappa = cohen_kappa(cross_tabulate(len(mix.shares), gold, answers[0]).tolist())
        if kappa is not None and kappa >= KAPPA_FLOOR:
            return gold, answers


def _alarm(gold: Integers, answers: Integers, first_look: int = 1) -> bool:
    anchors, (baseline, *looks) = gold.tolist(), list(answers)
    return any(judge_drift(anchors, baseline, looks[:look]) for look in range(first_look, len(answers)))


def _falsely_demoted(rng: Generator, mix: Mix, judge: str, kappa: float, days: int) -> bool:
    return _alarm(*_promoted_history(rng, mix, judge, np.full(days + 1, kappa)))


def false_demotions(runs: int, mixes: tuple[Mix, ...] = MIXES, days: int = 90) -> Iterator[Figure]:
    # A judge whose true κ is on the floor has the luckiest baselines.
    judges = (("noisy", 0.8), ("noisy", 0.5), ("hard items", 0.7), ("abstaining", 0.8))
    for mix, (judge, kappa) in product(mixes, judges):
        demoted = rate(runs, _falsely_demoted, mix, judge, kappa, days)
        yield Figure(f"falsely demoted in {days} looks, {mix.name}, {judge}, κ {kappa}", demoted, at_most=0.05)


def _fall_caught(rng: Generator, mix: Mix, judge: str, quiet_days: int) -> bool:
    gold, answers = _promoted_history(rng, mix, judge, np.repeat([0.8, 0.4], [1 + quiet_days, 3]))
    return _alarm(gold, answers, first_look=quiet_days + 1)


def caught_falls(runs: int) -> Iterator[Figure]:
    judges = ("noisy", "hard items", "deterministic", "one-sided")
    for mix, judge, quiet_days in product(MIXES, judges, (0, 60)):
        caught = rate(runs, _fall_caught, mix, judge, quiet_days)
        name = f"fall from 0.8 to 0.4 caught in 3 looks, {mix.name}, {judge}, after {quiet_days} days"
        yield Figure(name, caught, at_least=0.9)
    underpowered = rate(runs, _fall_caught, replace(SKEWED, anchors=100), "noisy", 0)
    yield Figure("the same with only 100 anchors, 90/10, noisy, after 0 days", underpowered)


def _traffic(rng: Generator, mix: Mix, shift: float = 0, lean: float = 0) -> list[int]:
    """A day's class counts: `shift` of the traffic, and `lean` of the verdicts, move to the second class."""
    second = mix.shares[1] + shift
    verdicts = _leaning(rng, mix.judge(rng, (rng.random(DAILY_VERDICTS) < second) * 1, 0.8), lean)
    return np.bincount(verdicts, minlength=2).tolist()


def _leaning(rng: Generator, verdicts: Integers, lean: float) -> Integers:
    return np.where(rng.random(len(verdicts)) < lean, 1, verdicts)


def _traffic_alarm(rng: Generator, mix: Mix, shift: float, days: int) -> bool:
    at_promotion = _traffic(rng, mix)
    return any(traffic_drift(at_promotion, _traffic(rng, mix, shift), look) for look in range(1, days + 1))


def _traffic_blamed(rng: Generator, mix: Mix, shift: float, lean: float) -> bool:
    _, (before, now) = _promoted_history(rng, mix, "noisy", np.full(2, 0.8))
    return traffic_drift(
        _traffic(rng, mix),
        _traffic(rng, mix, shift, lean),
        look=1,
        anchors_before=before.tolist(),
        anchors_now=_leaning(rng, now, lean).tolist(),
    )


def _traffic_read_as_judge(rng: Generator, mix: Mix, days: int) -> bool:
    """Whether a shift in traffic alone ever reads `judge`, rather than `traffic` or `both`."""
    gold, answers = _promoted_history(rng, mix, "noisy", np.full(days + 1, 0.8))
    at_promotion = _traffic(rng, mix)
    return any(
        not traffic_drift(at_promotion, _traffic(rng, mix, shift=0.25), look)
        and _alarm(gold, answers[: look + 1], first_look=look)
        for look in range(1, days + 1)
    )


def diagnoses(runs: int, days: int = 90) -> Iterator[Figure]:
    for mix in MIXES:
        steady = rate(runs, _traffic_alarm, mix, 0, days)
        yield Figure(f"steady traffic ever reads `traffic` in {days} looks, {mix.name}", steady, at_most=0.05)
        shifted = rate(runs, _traffic_alarm, mix, 0.25, 3)
        yield Figure(f"25-point traffic shift caught in 3 looks, {mix.name}", shifted, at_least=0.9)
        misread = rate(runs, _traffic_read_as_judge, mix, days)
        yield Figure(f"traffic shift alone ever reads `judge`, {mix.name}", misread, at_most=0.05)
        blamed = rate(runs, _traffic_blamed, mix, 0, 0.4)
        yield Figure(f"judge leaning to one class alone reads `both`, {mix.name}", blamed, at_most=0.1)
        both = rate(runs, _traffic_blamed, mix, 0.4, 0.4)
        yield Figure(f"leaning judge and 40-point traffic shift read `both`, {mix.name}", both)


def _difference_covers(rng: Generator, mix: Mix, labels: int) -> bool | None:
    gold = mix.draw(rng, labels)
    first, second = (mix.judge(rng, gold, kappa).tolist() for kappa in (0.6, 0.8))
    difference = kappa_difference(gold.tolist(), first, second)
    return None if difference is None else difference["low"] <= 0.2 <= difference["high"]


def _corrected_covers(rng: Generator, mix: Mix, labels: int) -> bool:
    gold = mix.draw(rng, labels + 2000)
    judged = _leaning(rng, mix.judge(rng, gold, 0.8), 0.1)
    share = _last_class_shares(gold, judged, labels, len(mix.shares))["corrected"]
    return share["low"] <= mix.shares[-1] <= share["high"]


def _last_class_shares(gold: Integers, judged: Integers, labels: int, classes: int) -> dict[str, dict]:
    """The estimates for the last class, when only the first `labels` items are labelled."""
    unlabelled = np.bincount(judged[labels:], minlength=classes).tolist()
    shares = class_shares(gold[:labels].tolist(), judged[:labels].tolist(), unlabelled)[-1]
    return {source: share for source, share in shares.items() if share is not None}


def other_intervals(runs: int) -> Iterator[Figure]:
    trials = {"κ difference": _difference_covers, "corrected share": _corrected_covers}
    for (name, trial), mix, labels in product(trials.items(), (*MIXES, FOUR_CLASSES), (50, 200)):
        coverage = rate(runs, trial, mix, labels)
        yield Figure(f"{name} interval covers, {mix.name}, {labels} labels", coverage, at_least=0.93)


def read_nq301(folder: Path, judge: str) -> tuple[Integers, Integers, Floats]:
    """The gold class, the judge's class (1 is `correct`) and its confidence, where it gave a verdict."""
    votes: defaultdict[str, Counter[bool]] = defaultdict(Counter)
    with (folder / "human_labels.csv").open(encoding="utf-8") as labels:
        for row in csv.DictReader(labels):
            votes[row["item_id"]][row["label"] == "correct"] += 1
    with (folder / "judge_verdicts.csv").open(encoding="utf-8") as verdicts:
        rows = [row for row in csv.DictReader(verdicts) if row["judge"] == judge and row["label"]]
    return (
        np.array([votes[row["item_id"]].most_common(1)[0][0] for row in rows], dtype=np.int64),
        np.array([row["label"] == "correct" for row in rows], dtype=np.int64),
        np.array([float(row["confidence"] or "nan") for row in rows]),
    )


def nq301(runs: int, folder: Path = NQ301) -> Iterator[Figure]:
    gold, judged, confidence = read_nq301(folder, "BEM")
    region = fit_accept_region(confidence.tolist(), (gold != judged).tolist(), MAX_RISK)
    yield Figure("nq301: BEM's accept region covers, at 15% risk", region.get("coverage", 0), at_least=0.5)

    gold, judged, _ = read_nq301(folder, "gpt-4")
    confusion = cross_tabulate(2, gold, judged).tolist()
    yield Figure("nq301: gpt-4's lower bound on κ", kappa_lower_bound(confusion) or 0, at_least=KAPPA_FLOOR)
    yield Figure("nq301: gpt-4 is certified", labels_needed(confusion, KAPPA_FLOOR) == 0, at_least=1)

    rng, truth = default_rng(SEED), gold.mean()
    orders = (rng.permutation(len(gold)) for _ in range(runs))
    samples = [_last_class_shares(gold[order], judged[order], 100, 2) for order in orders]
    human, corrected = (
        np.array([[sample[source][key] for sample in samples] for key in ("value", "low", "high")])
        for source in ("human", "corrected")
    )
    by_error = np.mean((human[0] - truth) ** 2) / np.mean((corrected[0] - truth) ** 2)
    by_width = (np.mean(human[2] - human[1]) / np.mean(corrected[2] - corrected[1])) ** 2
    coverage = np.mean((corrected[1] <= truth) & (truth <= corrected[2]))
    yield Figure("nq301: worth of a corrected label, by squared error", by_error, at_least=1.6)
    yield Figure("nq301: worth of a corrected label, by interval width", by_width, at_least=1.6)
    yield Figure("nq301: corrected interval covers, 100 labels", coverage, at_least=0.93)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Print each simulated figure against its target.")
    parser.add_argument("--nq301", type=Path, default=NQ301, help="the folder of the NQ301 data set")
    folder = parser.parse_args(argv).nq301
    simulations = [
        interval_coverage(1500),
        interval_coverage(600, (FOUR_CLASSES,)),
        certification(600),
        accept_region(1000),
        false_demotions(400, (BALANCED,)),
        false_demotions(100, (SKEWED,)),
        caught_falls(300),
        diagnoses(200),
        other_intervals(2000),
    ]
    if folder.is_dir():
        simulations.append(nq301(4000, folder))
    else:
        print(f"Skipping NQ301: {folder} is absent. Give its folder with --nq301.")
    missed = 0
    for figure in chain.from_iterable(simulations):
        print(figure, flush=True)
        missed += not figure.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
