"""Sums over groups of rows, for arrays of a million."""

from dataclasses import dataclass

import numpy as np

from evals.stats.tables import Floats, Integers

# Up to this many possible keys for each row, marking them off is quicker than sorting.
DENSE = 4


def renumber(keys: Integers) -> tuple[Integers, Integers]:
    """The distinct keys in order, and each row's position among them. No key is negative."""
    if (size := int(keys.max(initial=0)) + 1) > DENSE * len(keys):
        return _by_sorting(keys, size)
    is_used = np.zeros(size, dtype=np.bool_)
    is_used[keys] = True
    distinct = np.flatnonzero(is_used)
    if len(distinct) == size:
        return distinct, keys
    positions = np.empty(size, dtype=np.int64)
    positions[distinct] = np.arange(len(distinct))
    return distinct, positions[keys]


def _by_sorting(keys: Integers, size: int) -> tuple[Integers, Integers]:
    bits = len(keys).bit_length()
    if not len(keys) or size.bit_length() + bits > 63:
        return np.unique(keys, return_inverse=True)
    # Sorting each key together with its row is several times quicker than an argsort.
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    ordered = packed >> bits
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    packed &= (1 << bits) - 1
    positions = np.empty_like(packed)
    positions[packed] = np.cumsum(is_first) - 1
    return ordered[is_first], positions


@dataclass(frozen=True)
class Cells:
    """The distinct pairs of a group and a member, such as a candidate and a case, in order of group."""

    of_row: Integers
    group: Integers
    member: Integers
    # Where each group's cells start, and where the last one's end.
    starts: Integers

    @classmethod
    def of(cls, groups: Integers, members: Integers, group_count: int) -> "Cells":
        width = int(members.max(initial=0)) + 1
        keys, of_row = renumber(groups * width + members)
        starts = np.searchsorted(keys, np.arange(group_count + 1) * width)
        group = np.repeat(np.arange(group_count), np.diff(starts))
        return cls(of_row, group, keys - group * width, starts)

    @property
    def sizes(self) -> Integers:
        return np.diff(self.starts)

    def gather(self, by_row: Floats | None = None) -> Floats:
        """Each cell's sum over its rows, or its number of rows."""
        return totals(self.of_row, by_row, len(self.group))

    def sum(self, by_cell: Floats) -> Floats:
        """Each group's sum over its cells."""
        return self._reduce(np.add, by_cell)

    def max(self, by_cell: Floats) -> Floats:
        return self._reduce(np.maximum, by_cell)

    def _reduce(self, operation: np.ufunc, by_cell: Floats) -> Floats:
        result, has_cells = np.zeros(len(self.sizes)), self.sizes > 0
        result[has_cells] = operation.reduceat(by_cell, self.starts[:-1][has_cells])
        return result


def totals(groups: Integers, values: Floats | None, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)
