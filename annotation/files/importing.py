"""Imports whatever some files hold."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotation.files.labels import LABELS, add_skips
from eirel.files.lots import split_path
from eirel.files.staging import Report, unreported
from eirel.values.problems import Invalid
from judges.files.checking import naming
from judges.files.mapping import Map, Takes
from judges.files.sources import ImportOptions, Source
from judges.files.storing import Imported, import_source
from judges.files.verdicts import VERDICTS

EVERYTHING = Takes(items=True, kinds=(LABELS, VERDICTS), store_skips=add_skips)
ONLY_ITEMS = Takes(items=True, store_skips=add_skips)
ONLY_LABELS = Takes(kinds=(LABELS,), store_skips=add_skips)

__all__ = ["EVERYTHING", "ONLY_ITEMS", "ONLY_LABELS", "ImportOptions", "Imported", "import_files"]


def import_files(
    paths: Sequence[Path], options: ImportOptions, actor: str, report: Report = unreported
) -> list[Imported]:
    """Each `--map` applies to the files that have its column. Each file is stored whole or not at all."""
    sources = [Source(path, options, EVERYTHING) for path in paths]
    if len(sources) > 1:
        sources = list(map(_with_its_own_maps, sources))
        used = {written for source in sources for written in source.options.maps}
        if unused := [written for written in options.maps if written not in used]:
            raise Invalid(f"{Map.read(unused[0])}: none of the files has that column.")
        sources.sort(key=_turn)
    return [import_source(source, actor, report) for source in sources]


def _with_its_own_maps(source: Source) -> Source:
    with naming(source.path):
        names = lot.headings if (lot := next(source.lots(), None)) else {}
    maps = zip(source.options.maps, source.maps, strict=True)
    own = tuple(written for written, each in maps if not each.column or split_path(each.column, names)[0] in names)
    return replace(source, options=replace(source.options, maps=own))


def _turn(source: Source) -> tuple[bool, bool]:
    """Text comes first, and then calls, because labels vouch only for the calls before them."""
    with naming(source.path):
        if (lot := next(source.lots(), None)) is None:
            return True, True
        reading = source.plan(lot, lot.headings)
    return not reading.has_text, bool(reading.raters)
