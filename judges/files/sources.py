"""A file, and all that its sender says about how to read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eirel.files.lots import Lot, lots_of_objects
from eirel.files.reading import read_lots
from judges.files.mapping import Map, Reading, Takes
from judges.files.planning import Planner, known_names
from judges.files.tools import ToolOutput, output_of_a_tool


@dataclass(frozen=True)
class ImportOptions:
    # Each is FIELD=COLUMN.
    maps: tuple[str, ...] = ()
    segment: str | None = None
    metric: str | None = None
    prefix: str = ""
    # `nominal` or a range, for metrics that are new.
    scale: str | None = None
    dates: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Source:
    path: Path
    options: ImportOptions
    takes: Takes

    @cached_property
    def maps(self) -> list[Map]:
        return list(map(Map.read, self.options.maps))

    @cached_property
    def tool(self) -> ToolOutput | None:
        return output_of_a_tool(self.path)

    def plan(self, lot: Lot, headings: dict[str, str]) -> Reading:
        return Planner(lot, headings, self.maps, self.takes, is_a_tools=bool(self.tool)).plan()

    def lots(self) -> Iterator[Lot]:
        """From the start, each time that it is called."""
        recognises = known_names(self.maps, self.takes).__contains__
        if self.tool:
            lots = lots_of_objects(self.tool.rows(with_opinions=bool(self.takes.kinds)))
        else:
            lots = read_lots(self.path, recognises, self.options.sheet)
        for lot in lots:
            # A row may also be a request as the judge routes take it.
            if bundles := lot.columns.get("bundle"):
                lot.add_keys_of([each if isinstance(each, dict) else {} for each in bundles], may_repeat=True)
            yield lot
