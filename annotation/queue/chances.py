"""Each entry's chance of being in the sample. The three ways in are independent of each other."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from annotation.models import Sweep
from annotation.queue.parts import Flags, Floats, Ints, Part
from annotation.queue.population import Population
from eirel.values.arrays import positions

# Each label needs them all again. An ask of a million items takes 16 MB.
MOST_ASKS_KEPT = 8


class Picked(NamedTuple):
    item: int
    state: str
    key: float
    threshold: float
    case: str
    sweep: Sweep


def of_calls(population: Population, thresholds: Mapping[Sweep, float]) -> Floats:
    """A call's chance is the highest threshold of the sweeps that covered it."""
    alike = defaultdict(list)
    for sweep, threshold in thresholds.items():
        if sweep.kind not in {Sweep.Kind.ASK, Sweep.Kind.HEAVY}:
            alike[sweep.scope].append((sweep.last_entry, sweep.last_call, threshold))
    if not alike:
        return np.zeros(len(population.callers))
    callers, highest = population.callers, np.zeros(len(population.callers))
    for scope, steps in alike.items():
        part = Part.read(scope)
        calls = np.flatnonzero(part.holds(population.entries)[callers])
        reached = _highest(sorted(steps), population.entries.id[callers[calls]], population.call_ids[calls])
        if part.firsts:
            reached = np.minimum(reached, _limits_of_cases(population, part)[callers[calls]])
        highest[calls] = np.maximum(highest[calls], reached)
    return highest


def of_any(groups: Ints, chances: Floats, size: int) -> Floats:
    """For each group, the chance that any of its members is drawn."""
    if not chances.any():
        return np.zeros(size)
    with np.errstate(divide="ignore"):
        return -np.expm1(np.bincount(groups, np.log1p(-chances), size))


def _highest(steps: Sequence[tuple[int, int, float]], entry_ids: Ints, call_ids: Ints) -> Floats:
    """The highest threshold among the sweeps that came after both an entry and its call."""
    last_entries, last_calls, thresholds = map(np.array, zip(*steps, strict=True))
    from_here_on = np.append(np.maximum.accumulate(thresholds[::-1])[::-1], 0.0)
    first = np.maximum(np.searchsorted(last_entries, entry_ids), np.searchsorted(last_calls, call_ids))
    return from_here_on[first]


def _limits_of_cases(population: Population, part: Part) -> Floats:
    """To be the first of its case, an item must come before the lowest of the others."""
    limits = np.ones(len(population.cases))
    places = population.places(np.array([item for item, _, _ in part.firsts]))
    for place, (_, key, next_key) in zip(places, part.firsts, strict=True):
        if place >= 0:
            limits[population.cases == population.cases[place]] = key
            limits[place] = next_key
    return limits


def by_asks(population: Population, thresholds: Mapping[Sweep, float]) -> Floats:
    """Every ask goes by the same key of each content, so the highest of their chances holds."""
    chances = np.zeros(len(population.contents))
    for sweep, threshold in thresholds.items():
        if sweep.weights is not None:
            items, weights = _unpacked(bytes(sweep.weights))
            own = weights[positions(items, population.entries.item)]
            own *= threshold
            np.maximum(chances, own, out=chances)
    return np.minimum(chances, 1, out=chances)


@lru_cache(maxsize=MOST_ASKS_KEPT)
def _unpacked(packed: bytes) -> tuple[Ints, Floats]:
    """The items, and their weights followed by a 0 for any other."""
    with np.load(io.BytesIO(packed)) as asked:
        return asked["gaps"].cumsum(), np.append(asked["weights"].astype(float), 0)


def packed_weights(rising_items: Ints, weights: Floats) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, gaps=np.diff(rising_items, prepend=0), weights=weights.astype(np.float32))
    return file.getvalue()


def by_given(groups: Sequence[Ints], samples: Ints) -> Floats:
    """Each sample of given labels is taken as drawn from what the earlier ones left of each of its groups.

    `samples` holds each entry's sample, or -1. An entry that is in the group -1 of a sample had no chance in it.
    """
    chances, given = np.zeros(len(samples)), np.flatnonzero(samples >= 0)
    for place, own in enumerate(group + 1 for group in groups):
        sizes = np.bincount(own, minlength=1)
        drawn, gone = (
            np.bincount(own[given], each, len(sizes)) for each in (samples[given] == place, samples[given] < place)
        )
        shares = drawn / np.maximum(sizes - gone, 1)
        shares[0] = 0
        chances = either(chances, shares[own]) if place else shares[own]
    return chances


def either(one: Floats, other: Floats) -> Floats:
    return one + other * (1 - one)


def by_queue(population: Population, picks: Sequence[Picked], is_in: Flags) -> Floats:
    """Takes the picks as far as people have got, and which entries are in the sample.

    A chance is worked out given the keys of all the others. For an item that a sweep picked, that is the first key
    left out. One that came into the sample by another way would have had to beat the last key that was picked.
    """
    last = {pick.sweep: pick for pick in picks}
    thresholds = {sweep: pick.threshold for sweep, pick in last.items()}
    keys = {sweep: pick.key for sweep, pick in last.items()}
    by_keys = of_any(population.callers, of_calls(population, thresholds), len(is_in))
    chances = either(by_keys, by_asks(population, thresholds))

    sampled = population.only(is_in)
    # With a spare place at the end, for picks whose entries are gone.
    size = len(sampled.contents) + 1
    last_call, from_then_on, kinds = np.full(size, -1), np.zeros(size), np.full(size, "", dtype=object)
    highest = 0.0
    for place, pick in zip(sampled.places(np.array([pick.item for pick in picks]))[::-1], reversed(picks), strict=True):
        kinds[place] = pick.sweep.kind
        if pick.sweep.kind != Sweep.Kind.ASK:
            highest = max(highest, pick.threshold)
            last_call[place], from_then_on[place] = pick.sweep.last_call, highest
    # Neither an earlier sweep nor a later call had a part in picking it.
    own = np.where(sampled.call_ids <= last_call[sampled.callers], from_then_on[sampled.callers], 0)
    calls = np.maximum(of_calls(sampled, keys), np.minimum(of_calls(sampled, thresholds), own))
    asked = np.where(kinds[:-1] == Sweep.Kind.ASK, by_asks(sampled, thresholds), by_asks(sampled, keys))
    exact = either(of_any(sampled.callers, calls, len(asked)), asked)
    chances[is_in] = np.where(kinds[:-1] == Sweep.Kind.HEAVY, 1.0, exact)
    return chances
