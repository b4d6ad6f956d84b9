"""`cascade` on NQ301, and the guarantees of its threshold and its audit."""

import csv
import json
import random
from collections import Counter
from collections.abc import Iterator
from statistics import fmean, median

import numpy as np
from numpy.random import Generator, default_rng

from bench.improving.driving import Row, judged, result_of, stand_in, start_afresh
from bench.simulations.figures import SEED, Figure, rate
from evals.stats import cascades
from evals.stats.kappa import kappa
from evals.stats.ratings import Ratings
from judges.definitions.versions import AUDIT_SHARE, EMBEDDED_MODEL
from judges.models import Subject
from tests.rig.provider import Provider, verdict
from tests.rig.service import SHARED_DATA

NQ301 = SHARED_DATA / "nq301"
TOLERANCE = 0.05


def nq301(runs: int) -> Iterator[Figure]:
    results = []
    with stand_in() as provider:
        for seed in range(runs):
            start_afresh()
            results.append(cascade_nq301(provider, seed))
    for name, worst, target in (
        ("share of distinct items settled", min, {"at_least": 0.4}),
        ("share of all items with another class", max, {}),
        ("fall in κ against people", max, {"at_most": 0.02}),
        ("provider calls saved on the 12 systems", min, {"at_least": 0.7}),
    ):
        values = [result[name] for result in results]
        yield Figure(f"NQ301, the other half of the questions: {name}, mean of {runs}", fmean(values), **target)
        yield Figure(f"NQ301, the other half of the questions: {name}, worst", worst(values), **target)


def cascade_nq301(provider: Provider, seed: int) -> dict[str, float]:
    """The stand-in replays gpt-4's verdicts. The few items on which it gave none are left out."""
    recorded = {row["item_id"]: row["label"] for row in _rows("judge_verdicts") if row["judge"] == "gpt-4"}
    everything = map(json.loads, (NQ301 / "items.jsonl").read_text().splitlines())
    items = {item["item_id"]: item for item in everything if recorded.get(item["item_id"])}
    by_text = {(item["question"], item["answers"][0]): recorded[name] for name, item in items.items()}
    provider.respond = lambda request: verdict(outcome=by_text[request.data("question"), request.data("answer")])
    questions = sorted({item["question"] for item in items.values()})
    fitted_on = set(random.Random(seed).sample(questions, len(questions) // 2))
    judged(item for item in items.values() if item["question"] in fitted_on)
    result_of("cascade", Subject.objects.get().id, "--use")
    held_out = {name: item for name, item in items.items() if item["question"] not in fitted_on}

    calls = [held_out[row["item_id"]] | row for row in _rows("candidates") if row["item_id"] in held_out]
    calls_before = provider.calls
    judged(call | {"item_id": f"{call['item_id']} {call['candidate']}"} for call in calls)
    calls_made = provider.calls - calls_before

    said = {row["item_id"]: row for row in judged(held_out.values())}
    people = _majorities()
    gold = [people[name] == "correct" for name in held_out]
    dear, both = ([each[name] for name in held_out] for each in (recorded, {n: r["outcome"] for n, r in said.items()}))
    before, after = (kappa(Ratings.of(gold, [each == "correct" for each in labels])) or 0 for labels in (dear, both))
    classes = ["wrong" if each in {"refused", "hallucinated"} else each for each in both]
    return {
        "share of distinct items settled": fmean(row["decided_by"] == EMBEDDED_MODEL for row in said.values()),
        "share of all items with another class": fmean(a != b for a, b in zip(dear, classes, strict=True)),
        "fall in κ against people": before - after,
        "provider calls saved on the 12 systems": 1 - calls_made / len(calls),
    }


def _rows(name: str) -> list[Row]:
    with (NQ301 / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def _majorities() -> dict[str, str]:
    votes = Counter((row["item_id"], row["label"]) for row in _rows("human_labels"))
    return {item: label for (item, label), _ in reversed(votes.most_common())}


def thresholds(runs: int) -> Iterator[Figure]:
    for cases, size in ((200, 1), (1000, 1), (150, 5), (40, 20)):
        name = f"A threshold passes the tolerance: {cases} cases of {size}, whose items fail together"
        yield Figure(name, rate(runs, passes_the_tolerance, cases, size), at_most=0.1)


def passes_the_tolerance(rng: Generator, cases: int, size: int) -> bool:
    """Confidence is uniform from 0.5 to 1. At c, the first judge differs with a chance of 1 - c."""
    confidences, luck = rng.uniform(0.5, 1, (cases, size)), rng.random((cases, 1))
    differs, names = (luck < 1 - confidences).ravel(), np.arange(cases).repeat(size).tolist()
    found = cascades.widest_within(TOLERANCE, cascades.thresholds(confidences.ravel(), differs, names))
    return found is not None and (1 - found.confidence) ** 2 > TOLERANCE


def audits(runs: int) -> Iterator[Figure]:
    rng = default_rng(SEED)
    alarms = [first_alarm(rng, [(20_000, TOLERANCE)]) is not None for _ in range(runs)]
    yield Figure("Switched off in 20,000 items, though exactly at the tolerance", fmean(alarms), at_most=0.025)
    for honest, share, place in ((0, 1.0, 0), (0, 0.25, 0), (5000, 1.0, 0), (5000, 0.25, 0), (0, 1.0, 200)):
        found = [first_alarm(rng, [(honest, 0.02), (50_000, share)], place) or 10**6 for _ in range(runs)]
        whose = f"the {place}th candidate's items" if place else "all items"
        name = f"Median distinct items until it is off: {share:.0%} of {whose} differ, after {honest:,} honest ones"
        yield Figure(name, median(found) - honest)


def first_alarm(rng: Generator, stretches: list[tuple[int, float]], place: int = 0) -> int | None:
    """Each stretch is a number of distinct items, and the share of them that get another class."""
    caught = np.concatenate([rng.random(items) < share * AUDIT_SHARE for items, share in stretches])
    wealth: list[float] = []
    for seen, is_caught in enumerate(caught.tolist()):
        wealth = cascades.bet(wealth, seen, is_caught, TOLERANCE, AUDIT_SHARE)
        if is_caught and cascades.is_beyond_tolerance(wealth, place):
            return seen + 1
    return None
