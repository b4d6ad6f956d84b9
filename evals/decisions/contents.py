"""Numbers a subject's traffic by content. Ids that hold the same content are one item, and share its labels."""

from functools import cached_property, lru_cache

import numpy as np
from django.db.models import OuterRef, Subquery

from annotation.models import Pool
from annotation.queue.population import Population
from eirel.db.sql import chunks
from eirel.values.arrays import positions
from evals.decisions.traffic import Traffic
from evals.stats.grouping import renumber
from evals.stats.tables import Integers
from judges.models import Item


class Contents:
    def __init__(self, traffic: Traffic, population: Population) -> None:
        self.traffic, self._population = traffic, population
        self._keys, self.of_pk = renumber(self._keys_of(traffic.item_pks))
        self.size = len(self._keys)
        # The items that are in no pool come last, in the order of their ids.
        self.unjudged = np.arange(np.searchsorted(self._keys, len(population.twins)), self.size)
        self.of_call = self.of_pk[traffic.item]

    def _keys_of(self, pks: Integers) -> Integers:
        """An id that is in no pool stands alone."""
        places, twins = self._population.places(pks), self._population.twins
        keys, is_outside = np.append(twins, 0)[places], places < 0
        keys[is_outside] = len(twins) + pks[is_outside]
        return keys

    @cached_property
    def pks(self) -> Integers:
        """One id for each item."""
        pks = np.empty(self.size, dtype=np.int64)
        pks[self.of_pk] = self.traffic.item_pks
        return pks

    @cached_property
    def calls(self) -> Integers:
        return np.bincount(self.of_call, minlength=self.size)

    def find(self, given: list[int], pool: Pool) -> Integers:
        """Each id's item, or -1. One that no judge has seen may still hold a content that some judge has."""
        pks = np.array(given, dtype=np.int64)
        twin = Item.objects.filter(digest=OuterRef("digest"), entries__pool=pool).values("pk")[:1]
        with_twins = Item.objects.annotate(twin=Subquery(twin)).values_list("pk", "twin")
        unjudged = chunks(pks[self._population.places(pks) < 0].tolist())
        if twins := {pk: twin for some in unjudged for pk, twin in with_twins.filter(pk__in=some) if twin}:
            pks = np.array([twins.get(pk, pk) for pk in given])
        return positions(self._keys, self._keys_of(pks))


contents_of = lru_cache(maxsize=1)(Contents)
