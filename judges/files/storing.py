"""Stores a checked file, and says what became of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from django.db import IntegrityError

from eirel.accounts.audit import audit
from eirel.db.bulk import BulkLoad
from eirel.db.sql import named
from eirel.files.lots import column_name
from eirel.files.staging import Faults, Report, Shelf, unreported
from eirel.values.formats import counted
from eirel.values.problems import Invalid
from judges import ledger
from judges.definitions.scales import SKIPPED
from judges.files.calls import FileCall, add_calls
from judges.files.checking import CheckedFile, checked_file
from judges.files.items import FileItem
from judges.files.opinions import OpinionKind, Storing
from judges.files.places import PlacedItems
from judges.files.sources import Source
from judges.ledger.imports import importing, wait_for_imports
from judges.ledger.records import now
from judges.ledger.storage import Written, tell_followers
from judges.models import Import

MAX_IGNORED_SHOWN = 20
# Long steps keep the indexes in the processor's cache, but another writer has to wait for the end of one.
STEP_SECONDS = 0.2


@dataclass
class Imported:
    file_name: str
    # The tool whose output it is, if any.
    tool: str
    # Each column, and what it was read as: nothing, if it was ignored.
    columns: list[tuple[str, str]]
    # What was accepted, but may not be what the file's author meant.
    remarks: list[str]
    # Both are by noun: item, call, label and verdict. Before storing, `added` holds all that the file has.
    added: Counter[str] = field(default_factory=Counter)
    unchanged: Counter[str] = field(default_factory=Counter)
    # For `take_back`. None if nothing was stored.
    number: int | None = None
    is_stored: bool = False

    def describe(self) -> str:
        nouns = [noun for noun in self.added if noun != "call" or self._calls_matter]
        # Of labels and verdicts, only storing tells which are new.
        said = {} if self.is_stored else {"item": "new item"}
        counts = [counted(self.added[noun], said.get(noun, noun)) for noun in nouns] or ["nothing"]
        listed = " and ".join(filter(None, [", ".join(counts[:-1]), counts[-1]]))
        if not self.is_stored:
            return f"The file holds {listed}. Nothing was stored."
        known = sum(self.unchanged[noun] for noun in nouns if noun != "item" or "call" not in nouns)
        return f"Imported {listed}; {known:,} already stored."

    @property
    def _calls_matter(self) -> bool:
        return self.added["call"] != self.added["item"] and any(use == "candidate" for _, use in self.columns)

    @property
    def surprises(self) -> list[str]:
        """For a command that does not list every column."""
        renamed = ", ".join(
            f"{column!r} as {use}" for column, use in self.columns if use not in {"", "verdict", column_name(column)}
        )
        ignored = ", ".join(
            [repr(column[:50]) for column, use in self.columns if not use and column != "bundle"][:MAX_IGNORED_SHOWN]
        )
        return [*[f"Read {renamed}."] * bool(renamed), *[f"Ignored columns: {ignored}."] * bool(ignored), *self.remarks]


def import_source(source: Source, actor: str, report: Report = unreported, *, dry_run: bool = False) -> Imported:
    # Rows of a half-stored file would pass for known ones, and might then be removed.
    if not dry_run:
        wait_for_imports()
    with checked_file(source, report) as checked:
        return summary_of(checked) if dry_run else store(checked, actor, report)


def summary_of(checked: CheckedFile) -> Imported:
    source, reading = checked.source, checked.reading
    # A tool's rows are ours, and have every column that any of its files could fill.
    columns = [each for each in reading.columns if not source.tool or column_name(each[0]) not in checked.never_filled]
    imported = Imported(source.path.name, source.tool.name if source.tool else "", columns, checked.remarks)
    if source.takes.items and (reading.has_text or checked.calls.total or not reading.raters):
        imported.added["item"] = checked.items.total
        imported.added["call"] = checked.calls.total if not reading.is_long else checked.items.total
    for noun, shelf in checked.opinions.shelves.items():
        if not source.takes.items or shelf.total:
            imported.added[noun] = shelf.total - checked.opinions.skips * (noun == "label")
    if skips := checked.opinions.skips + checked.skips.total:
        imported.added["skip"] = skips
    return imported


def store(checked: CheckedFile, actor: str, report: Report) -> Imported:
    imported, declarations = summary_of(checked), checked.opinions.declarations
    with importing(imported.file_name, actor) as (record, load):
        # Somebody may have declared one of its metrics since it was checked.
        faults = Faults()
        record.declared = declarations.save(faults.add)
        faults.raise_any()
        tell_followers(Written(redeclared=declarations.widened))
        _Storer(checked, record, load, report).store(imported)
        record.items, record.calls, record.labels, record.verdicts, record.skips = (
            imported.added[noun] for noun in ("item", "call", "label", "verdict", "skip")
        )
        for noun in imported.added.keys() - {"call"}:
            audit(actor, f"{noun}s_imported", added=imported.added[noun], file=record.file_name)
    imported.number, imported.is_stored = record.pk, True
    if (more := imported.added["call"] - imported.added["item"]) > 0 and not imported._calls_matter:
        imported.remarks.append(f"{counted(more, 'row')} repeated an item, and counted as one more call of it.")
    return imported


class _Storer:
    def __init__(self, checked: CheckedFile, record: Import, load: BulkLoad, report: Report) -> None:
        self.checked, self.record, self.load, self.report = checked, record, load, report
        self.placed = PlacedItems()
        self.done = 0
        self.total = sum(shelf.total for shelf in (checked.items, checked.calls, *checked.opinions.shelves.values()))

    def store(self, imported: Imported) -> None:
        """Each kind is stored whole before the next, as labels vouch only for the calls that came before them."""
        checked, record = self.checked, self.record
        added, unchanged = Counter(dict.fromkeys(imported.added, 0)), imported.unchanged
        for rows in self._steps(checked.items):
            added["item"] += self._store_items(rows)
        unchanged["item"] = (
            checked.rows - added["item"] if not (checked.reading.raters and checked.reading.is_long) else 0
        )
        for rows in self._steps(checked.calls):
            places, calls = zip(*rows, strict=True)
            new, known = add_calls(named(FileCall, calls), self.placed.locked(places), record.at, record.pk)
            added["call"] += new
            unchanged["call"] += known
        for kind in reversed(checked.source.takes.kinds):
            for rows in self._steps(checked.opinions.shelves[kind.noun]):
                self._store_opinions(kind, rows, added, unchanged)
        for rows in checked.skips.groups():
            items = ledger.find_items([req_id for req_id, _ in rows], lock=True)
            self._store_skips(rows, Storing(items, checked.opinions.declarations, now(), record.pk), added)
            self.load.give_way()
        imported.added = added

    def _store_opinions(self, kind: OpinionKind, rows: list[Any], added: Counter[str], unchanged: Counter[str]) -> None:
        opinions = self.checked.opinions
        items = self.placed.locked(map(attrgetter("place"), rows))
        storing = Storing(items, opinions.declarations, now(), self.record.pk)
        said = [row for row in rows if row.label != SKIPPED] if opinions.skips else rows
        added[kind.noun] += (new := kind.store(said, storing))
        unchanged[kind.noun] += len(said) - new
        skipped = [row for row in rows if row.label == SKIPPED] if len(said) < len(rows) else []
        self._store_skips([(row.item_id, row._asdict()) for row in skipped], storing, added)

    def _store_skips(self, skips: list[Any], storing: Storing, added: Counter[str]) -> None:
        if skips and (store_skips := self.checked.source.takes.store_skips):
            added["skip"] += store_skips(skips, storing)

    def _store_items(self, items: list[FileItem]) -> int:
        try:
            pks = ledger.add_items((item.as_new(self.record.at) for item in items), self.record.pk)
        except IntegrityError:
            raise Invalid("One of its items has just been stored by somebody else. Run the import again.") from None
        self.placed.note_stored(pks)
        return len(pks)

    def _steps(self, shelf: Shelf) -> Iterator[list[Any]]:
        for rows in shelf.groups(seconds=STEP_SECONDS):
            yield rows
            self._advance(rows)

    def _advance(self, rows: list[object]) -> None:
        self.done += len(rows)
        self.report("Storing", self.done, self.total)
        self.load.give_way()
