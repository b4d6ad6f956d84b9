"""A file's rows, a few hundred at a time and column by column, which is far quicker to check than row by row."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

from eirel.files.paging import LOT_SIZE
from eirel.values.problems import Invalid

ROWS_PER_LOT = 1000
MAX_COLUMNS = 2000
# The largest request, with room for the fields that an export adds.
MAX_ROW_CHARACTERS = 8 * 2**20 + 2**16
# Stands for a key that a JSON row lacks, which is not always the same as null.
ABSENT: Any = type("Absent", (), {"__repr__": lambda _: "", "__bool__": lambda _: False})()


class Row(NamedTuple):
    line: int
    size: int
    values: Any


@lru_cache(maxsize=4096)
def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.replace("\ufeff", "").strip().casefold())


@dataclass(slots=True)
class Lot:
    lines: Sequence[int]
    # Both are by `column_name`.
    columns: dict[str, Sequence[Any]]
    headings: dict[str, str]
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of_objects(cls, rows: Sequence[Row]) -> Self:
        objects = [row.values for row in rows]
        lot = cls([row.line for row in rows], {}, {})
        lot.add_keys_of(objects)
        return lot

    def add_keys_of(self, objects: Sequence[dict[str, Any]], *, may_repeat: bool = False) -> None:
        keys = dict.fromkeys(key for shape in dict.fromkeys(map(tuple, objects)) for key in shape)
        if len(keys) > MAX_COLUMNS:
            raise Invalid(f"line {self.lines[0]}: the rows from here on have over {MAX_COLUMNS:,} different keys")
        for key in keys:
            name, values = column_name(key), [each.get(key, ABSENT) for each in objects]
            for index, other in enumerate(self.columns.get(name, ())):
                if values[index] is ABSENT:
                    values[index] = other
                elif other is not ABSENT and not may_repeat:
                    raise Invalid(f"line {self.lines[index]}: two keys differ only in letter case or spacing")
            self.columns[name] = values
            self.headings.setdefault(name, key)

    def at(self, path: str) -> Sequence[Any]:
        """A column, or with a dotted path, what each of its JSON values holds there."""
        name, keys = split_path(path, self.columns)
        if name not in self.columns:
            return [ABSENT] * len(self.lines)
        return [_inside(value, keys) for value in self.columns[name]] if keys else self.columns[name]


def split_path(path: str, names: Iterable[str]) -> tuple[str, list[str]]:
    """A column's own name may hold dots too, so the longest one wins."""
    parts, known = path.split("."), set(names)
    for count in range(len(parts), 0, -1):
        if (name := column_name(".".join(parts[:count]))) in known:
            return name, parts[count:]
    return column_name(path), []


def _inside(value: Any, keys: list[str]) -> Any:
    for key in keys:
        if isinstance(value, str):
            try:
                value = json.loads(value)
            except (RecursionError, ValueError):
                return ABSENT
        if isinstance(value, dict):
            value = value.get(key, ABSENT)
        elif isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", key) and -len(value) <= int(key) < len(value):
            value = value[int(key)]
        else:
            return ABSENT
    return value


def grouped(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The rows before a fault still come, so that their own faults are listed too."""
    group: list[Row] = []
    size = 0
    try:
        for row in rows:
            group.append(row)
            size += row[1]
            if len(group) == ROWS_PER_LOT or size >= LOT_SIZE:
                yield group
                group, size = [], 0
    except Invalid:
        if group:
            yield group
        raise
    if group:
        yield group


def lots_of_objects(rows: Iterable[Row]) -> Iterator[Lot]:
    return map(Lot.of_objects, grouped(rows))
