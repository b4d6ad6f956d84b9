"""Where a file's items stand in the ledger. Rows are put aside in that order, so that storing them seeks little."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from eirel.values.problems import Invalid
from judges import ledger
from judges.ledger import StoredItem

# A known item's place is its key. A new one's, until it has a key, lies beyond those of all that are stored.
FIRST_NEW_PLACE = 2**50
# An item's rows are stored together. Shelving them by neighbourhood is far quicker than one by one.
PLACES_PER_KEY = 32


class Places(NamedTuple):
    # Each row's item. Empty if the row has a fault.
    ids: list[str]
    known: dict[str, StoredItem]


class PlaceSet:
    """Counts distinct places, with one bit for each."""

    def __init__(self) -> None:
        self._bits: dict[int, int] = defaultdict(int)

    def update(self, places: Iterable[int]) -> None:
        bits = self._bits
        for place in places:
            bits[place >> 9] |= 1 << (place & 511)

    def __len__(self) -> int:
        return sum(map(int.bit_count, self._bits.values()))


class PlacedItems:
    """Finds items by their places, which takes a fraction of the time to find them by their ids again."""

    def __init__(self) -> None:
        # Keys come in long runs, so only each run's first place is kept, with the distance from there to its key.
        self._starts, self._distances = [0], [0]
        self._next_place = FIRST_NEW_PLACE

    def note_stored(self, pks: list[int]) -> None:
        """The keys of the file's next new items."""
        for place, pk in enumerate(pks, self._next_place):
            if pk - place != self._distances[-1]:
                self._starts.append(place)
                self._distances.append(pk - place)
        self._next_place += len(pks)

    def locked(self, places: Iterable[int]) -> dict[str, StoredItem]:
        pks = sorted(set(places))
        if len(self._starts) > 1:
            pks = [place + self._distances[bisect_right(self._starts, place) - 1] for place in pks]
        items = ledger.items_at(pks, lock=True)
        if len(items) < len(pks):
            raise Invalid("One of its items has just been removed. Run the import again.")
        return items
