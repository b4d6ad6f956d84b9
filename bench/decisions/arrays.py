"""The estimators alone, on made-up traffic with a known truth, where thousands of runs are needed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from bench.simulations.figures import Figure
from evals.stats.difference import Pairing, decide
from evals.stats.grouping import Cells
from evals.stats.prediction import Design, Opinion, Predictions, predict
from evals.stats.scores import MIN_LABELS, Groups
from evals.stats.standings import places
from evals.stats.tables import Floats, Integers

MARGIN = 0.02


@dataclass
class World:
    """`gold` and `judged` are by item, and the rest by call. `truth` is each group's mean over all possible cases."""

    gold: Floats
    judged: Floats
    item: Integers
    case: Integers
    group: Integers
    truth: Floats

    def __post_init__(self) -> None:
        self.groups = Groups(Cells.of(self.group, self.case, len(self.truth)), self.item)

    def knowing(self, labelled: Integers) -> tuple[Design, Predictions]:
        design = Design(len(self.gold), labelled, labelled)
        opinion = Opinion(np.nan_to_num(self.judged, nan=0.5), np.isnan(self.judged))
        return design, predict(design, self.gold[labelled], [opinion])

    def evenly(self, labels: int) -> Floats:
        return np.full(len(self.gold), labels / len(self.gold))


def coins(rng: Generator, chances: Floats) -> Floats:
    return (rng.random(len(chances)) < chances).astype(float)


def judge(rng: Generator, gold: Floats, misses: Floats | float, false_passes: Floats | float) -> Floats:
    return coins(rng, np.where(gold == 1, 1 - misses, false_passes))


def one_group(gold: Floats, judged: Floats, truth: float, item: Integers | None = None, per_case: int = 1) -> World:
    item = np.arange(len(gold)) if item is None else item
    return World(gold, judged, item, np.arange(len(item)) // per_case, np.zeros_like(item), np.array([truth]))


def plain(share: float, misses: float, false_passes: float) -> Callable[[Generator], World]:
    def world(rng: Generator) -> World:
        gold = coins(rng, np.full(2000, share))
        return one_group(gold, judge(rng, gold, misses, false_passes), share)

    return world


def clustered(cases: int) -> Callable[[Generator], World]:
    """Cases differ widely, and the judge misreads one case in seven as a whole."""

    def world(rng: Generator) -> World:
        gold = coins(rng, rng.beta(0.7, 0.3, cases).repeat(40))
        misses = np.where(rng.random(cases) < 1 / 7, 0.9, 0.02).repeat(40)
        return one_group(gold, judge(rng, gold, misses, 0.03), 0.7, per_case=40)

    return world


def much_called(rng: Generator) -> World:
    """Calls follow Zipf's law, each in a case of its own, and labels take no notice of that."""
    gold, calls = coins(rng, np.full(600, 0.7)), np.ceil(600 / np.arange(1, 601)).astype(int)
    item = np.arange(600).repeat(calls)
    return one_group(gold, judge(rng, gold, 0.1, 0.15), gold[item].mean(), item)


def graded(noise: float, blunders: float) -> Callable[[Generator], World]:
    """The judge is harsh, and now and then gives full marks to anything."""

    def world(rng: Generator) -> World:
        gold = rng.beta(2, 3, 2000)
        judged = (0.8 * gold + rng.normal(0, noise, 2000)).clip(0, 1)
        return one_group(gold, np.where(rng.random(2000) < blunders, 1, judged), 0.4)

    return world


def abstaining(rng: Generator) -> World:
    gold = coins(rng, np.full(2000, 0.7))
    return one_group(gold, np.where(coins(rng, 0.4 - 0.38 * gold), np.nan, judge(rng, gold, 0.05, 0.05)), 0.7)


WORLDS = {
    "balanced classes": plain(0.5, 0.1, 0.1),
    "90/10 classes": plain(0.9, 0.03, 0.3),
    "a judge that errs on 2% of items, one way": plain(0.8, 0, 0.1),
    "a judge that errs on 6% of items, one way": plain(0.8, 0, 0.3),
    "a judge that guesses": plain(0.7, 0.5, 0.5),
    "a judge that abstains on bad answers": abstaining,
    "20 cases that the judge misreads whole": clustered(20),
    "60 such cases": clustered(60),
    "much-called items, labelled at random": much_called,
    "a graded scale": graded(0.2, 0),
    "a graded scale with rare blunders": graded(0.01, 0.04),
}


def coverage(rng: Generator, runs: int) -> Iterator[Figure]:
    for name, make in WORLDS.items():
        for labels in (20, 50, 200):
            covered = []
            for _ in range(runs):
                world = make(rng)
                design, predictions = world.knowing(rng.permutation(len(world.gold))[:labels])
                groups = world.groups
                low, high = groups.corrected(groups.coverage(world.evenly(labels), design), predictions).bounds()
                covered.append(low[0] <= world.truth[0] <= high[0])
            yield Figure(f"corrected covers: {name}, {labels} labels", float(np.mean(covered)), at_least=0.93)


def rivals(rng: Generator, truth: Floats, cases: int, bias: float, alike: float = 0) -> World:
    """The judge fails a further `bias` of the last system's right answers. `alike` of the answers are the first's."""
    group, case = np.arange(len(truth)).repeat(cases), np.tile(np.arange(cases), len(truth))
    is_copy = (rng.random(len(group)) < alike) & (group > 0)
    own = np.where(group > 0, (truth[group] - alike * truth[0]) / (1 - alike), truth[0])
    # Half of the time, the luck of the case is common to all systems.
    gold = (np.where(rng.random(len(group)) < 0.5, rng.random(cases)[case], rng.random(len(group))) < own) * 1.0
    judged = judge(rng, gold, 0.08 + bias * (group == len(truth) - 1), 0.12)
    kept, item = np.unique(np.where(is_copy, case, np.arange(len(group))), return_inverse=True)
    return World(gold[kept], judged[kept], item, case, group, truth)


def ppi(gold: Floats, judged: Floats, unlabelled: Floats) -> float:
    """PPI++ (Angelopoulos, Duchi and Zrnic, 2023), with its weight tuned on the labels."""
    spread = np.var(np.append(judged, unlabelled), ddof=1) * (1 + len(gold) / len(unlabelled))
    weight = np.clip(np.cov(gold, judged)[0, 1] / spread, 0, 1)
    return gold.mean() + weight * (unlabelled.mean() - judged.mean())


def biased_judge(rng: Generator, runs: int) -> Iterator[Figure]:
    truth = np.linspace(0.65, 0.75, 6)
    for bias, labels, alike in ((0.15, 150, 0), (0.4, 150, 0), (0.4, 900, 0), (0.4, 150, 0.6)):
        errors, covered, placed = [], [], []
        for _ in range(runs):
            world = rivals(rng, truth, 400, bias, alike)
            design, predictions = world.knowing(rng.permutation(len(world.gold))[:labels])
            groups, shared = world.groups, np.bincount(world.group, np.bincount(world.item)[world.item] > 1) / 400
            scores = groups.corrected(groups.coverage(world.evenly(labels), design), predictions, shared)
            by_ppi = [
                ppi(world.gold[own[is_known]], world.judged[own[is_known]], world.judged[own[~is_known]])
                for own in world.item.reshape(len(truth), -1)
                for is_known in [design.is_labelled[own]]
            ]
            errors.append([scores.value - truth, by_ppi - truth])
            low, high = scores.bounds()
            covered.append((low <= truth) & (truth <= high))
            best, worst = places(groups, scores, truth > 0, 0 * truth)
            placed.append((best <= np.arange(6, 0, -1)) & (np.arange(6, 0, -1) <= worst))
        ours, theirs = np.square(errors).mean(axis=0)
        name = f"{alike:.0%} of answers shared, a bias of {bias:.0%} against one system, {labels} labels"
        yield Figure(f"{name}: error beside PPI++'s", float(np.sqrt(ours.mean() / theirs.mean())), at_most=1.01)
        yield Figure(f"{name}: the same for that system", float(np.sqrt(ours[-1] / theirs[-1])))
        yield Figure(f"{name}: its interval covers", float(np.mean(covered, axis=0)[-1]), at_least=0.93)
        yield Figure(f"{name}: least cover of a place", float(np.mean(placed, axis=0).min()), at_least=0.93)


def first_decision(rng: Generator, world: World, most: int, asks: bool = False) -> tuple[str, int]:
    """Reads the comparison after every 10 labels, and stops when it decides. It may ask anew each time."""
    pairing, size = Pairing(world.groups), len(world.gold)
    keys = rng.random(size) if asks else np.argsort(rng.permutation(size)) / size
    drawn, stakes = np.zeros(size), np.bincount(pairing.sides.member, pairing.stakes)
    design, predictions = world.knowing(np.arange(0))
    for labels in range(10, min(most, size) + 1, 10):
        weights = (stakes + stakes.max() / 100) * np.sqrt(predictions.variance(np.arange(size))) if asks else 1
        drawn = np.maximum(drawn, weights * np.sort(np.append((keys / weights)[~design.is_labelled], np.inf))[10]).clip(
            max=1
        )
        design, predictions = world.knowing(np.flatnonzero(keys < drawn * (1 - 1e-12)))
        if np.bincount(world.group, design.is_labelled[world.item]).min() >= MIN_LABELS:
            difference = pairing.corrected(pairing.coverage(drawn, design), predictions)
            low, high = difference.bounds(pairing.outlook(difference, design, predictions).z, least=-1)
            if (decision := decide(low[0], high[0], MARGIN)) != "undecided":
                return decision, labels
    return "undecided", most


def repeated_looks(rng: Generator, runs: int) -> Iterator[Figure]:
    for cases, alike, bias in ((300, 0, 0.3), (2000, 0, 0.3), (2000, 0, 0.05), (1000, 0.8, 0.3)):
        name = f"{cases} cases, {alike:.0%} of answers shared, a bias of {bias:.0%}"
        # Each truth is at the very edge, and the judge leans towards the wrong decision.
        equal = [first_decision(rng, rivals(rng, np.array([0.7, 0.7]), cases, bias, alike), 600) for _ in range(runs)]
        worse = [
            first_decision(rng, _swapped(rivals(rng, np.array([0.7 - MARGIN, 0.7]), cases, bias, alike)), 600)
            for _ in range(runs)
        ]
        yield Figure(f"versus fails an equal system: {name}", _share(equal, "fail"), at_most=0.05)
        yield Figure(f"versus passes one at the margin: {name}", _share(worse, "pass"), at_most=0.05)
    clear = [first_decision(rng, rivals(rng, np.array([0.75, 0.6]), 1000, 0), 600) for _ in range(runs)]
    yield Figure("versus fails a system 15 points worse, within 600 random labels", _share(clear, "fail"))
    yield Figure("the median labels that this takes", float(np.median([labels for _, labels in clear])))


def renewed_asks(rng: Generator, runs: int) -> Iterator[Figure]:
    for truth, turn, wrong in (([0.7, 0.7], lambda world: world, "fail"), ([0.7 - MARGIN, 0.7], _swapped, "pass")):
        worlds = (turn(rivals(rng, np.array(truth), 400, 0.3, 0.7)) for _ in range(runs))
        decisions = [first_decision(rng, world, 240, asks=True) for world in worlds]
        yield Figure(f"versus --ask wrongly says {wrong}", _share(decisions, wrong), at_most=0.05)


def _swapped(world: World) -> World:
    return World(world.gold, world.judged, world.item, world.case, 1 - world.group, world.truth[::-1])


def _share(decisions: list[tuple[str, int]], wanted: str) -> float:
    return float(np.mean([decision == wanted for decision, _ in decisions]))
