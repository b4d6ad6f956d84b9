"""Picks items by weights that a caller gives, with chances that are known all the same."""

import random
from collections.abc import Collection

import numpy as np
from django.utils import timezone

from annotation.models import Gold, Pick, Pool, Progress, Sweep
from annotation.queue import sweeps
from annotation.queue.chances import packed_weights
from annotation.queue.parts import NOWHERE, Flags, Floats, Ints, Part
from annotation.queue.population import Population, population_of
from annotation.queue.progress import progress_of, update_progress
from eirel.db.sql import atomically, sql_time, take_turns
from judges.ledger.mirrors import case_codes

# An ask that gives a weight to this share of the calls is a sample of the whole pool.
WHOLE_SHARE = 0.95


def ask(pool: Pool, items: Ints, weights: Floats, count: int) -> int:
    """Puts `count` more items first in the queue, in place of an unfinished ask. Returns how many it found.

    An item's chance is in proportion to its weight. Labelled items need weights too, and no weight may depend on
    that item's own label. Items of one content are one, with the sum of their weights.
    """
    population, weights = population_of(pool), np.asarray(weights, dtype=float)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("Weights must be finite, and not negative.")
    places = population.places(items)
    summed = np.bincount(population.twins[places[places >= 0]], weights[places >= 0], len(population.contents))
    return atomically(lambda: _ask(pool, population, np.where(population.entries.draw >= 0, summed, 0.0), count))


def ask_for_new_cases(pool: Pool, spent: Collection[str], count: int) -> int:
    """Asks for labels on the other cases, unless an ask is unfinished. Returns how many the queue now waits for."""
    if asked := progress_of(pool_id=pool.id)[0].asked:
        return asked
    population = population_of(pool)
    is_new = _is_outside(population, spent)
    return ask(pool, population.entries.item[is_new], np.ones(is_new.sum()), count)


def has_new_cases(pool: Pool, spent: Collection[str]) -> bool:
    """Whether an unlabelled item that can be shown belongs to another case."""
    population = population_of(pool)
    is_new = _is_outside(population, spent) & (population.entries.draw >= 0)
    return bool((is_new & ~_shares_content(population, _labelled(pool))).any())


def _is_outside(population: Population, cases: Collection[str]) -> Flags:
    return ~np.isin(population.cases, np.array(case_codes(list(cases)), dtype=np.int64))


def _labelled(pool: Pool) -> list[int]:
    return list(Gold.objects.filter(pool=pool, is_sampled=True, voters__gt=0).values_list("item", flat=True))


def _shares_content(population: Population, items: list[int]) -> Flags:
    places = population.places(np.array(items, dtype=np.int64))
    return np.isin(population.twins, population.twins[places[places >= 0]])


def _ask(pool: Pool, population: Population, weights: Floats, count: int) -> int:
    take_turns("claim")
    if count < 1 or not weights.any() or not progress_of(pool_id=pool.id)[0].takes_labels:
        return 0
    sweeps.drop_unused(pool.id, sql_time(timezone.now()), Sweep.Kind.values)
    # The fresh picks that were dropped are planned again, behind these.
    update_progress(pool.id, planned_for="")
    weights = (weights / weights.max()).astype(np.float32).astype(float)
    taken = [*_labelled(pool), *Pick.objects.filter(pool=pool).values_list("item", flat=True)]
    left = np.flatnonzero((weights > 0) & ~_shares_content(population, taken))
    keys = _keys(pool, population.contents[left]) / weights[left]
    first, items, is_asked = np.argsort(keys)[: count + 1], population.entries.item, weights > 0
    lowest = list(zip(items[left[first]].tolist(), keys[first].tolist(), strict=True))
    picks = sweeps.with_thresholds(lowest, count, end=1 / weights[is_asked].min())
    is_whole = population.calls[is_asked[population.twins]].sum() >= WHOLE_SHARE * population.calls.sum()
    packed = packed_weights(items[is_asked], weights[is_asked])
    sweeps.store(pool.id, sweeps.Plan(Sweep.Kind.ASK, picks, Part() if is_whole else NOWHERE, packed))
    return len(picks)


def _keys(pool: Pool, contents: Ints) -> Floats:
    """A permanent uniform key for each content, by the mixing step of SplitMix64."""
    salt = Progress.objects.filter(pool=pool).values_list("salt", flat=True).first()
    if salt is None:
        update_progress(pool.id, salt=(salt := random.getrandbits(63)))
    mixed = contents.astype(np.uint64) + np.uint64(salt)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed ^ (mixed >> np.uint64(31))) / 2.0**64
