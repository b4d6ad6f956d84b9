"""Records, over the API, the verdicts of judges that run elsewhere."""

from typing import Any

from eirel.db.sql import atomically
from eirel.values.problems import Invalid
from eirel.values.receipts import Receipt
from judges import ledger
from judges.files.attachments import known_item
from judges.files.calls import FileCall, add_calls, calls_from
from judges.files.items import FileItem, ItemRow, clash, item_from
from judges.files.metrics import Declarations, metric_name
from judges.files.opinions import Storing
from judges.files.verdicts import VerdictRow, add_verdicts, check_verdict, check_word
from judges.ledger.records import now

MAX_VERDICTS = 1000


def record_verdicts(rows: list[Any]) -> Receipt:
    """Each row stands or falls alone. One may bring its `item`, if that is not in the ledger yet."""
    return atomically(lambda: _record(rows))


def _record(rows: list[Any]) -> Receipt:
    receipt, declarations, at = Receipt(rows), Declarations(), now()
    verdicts = dict(receipt.read_each(VerdictRow))
    items = ledger.find_items((row.item_id for row in verdicts.values()), lock=True)
    calls: list[FileCall] = []
    new: dict[str, FileItem] = {}
    for index, row in verdicts.items():
        try:
            if (brought := rows[index].get("item")) is not None:
                calls += _take_item(brought, row.item_id, items, new)
        except Invalid as fault:
            receipt.reject(index, fault.detail)
    items |= ledger.store_items(item.as_new(at) for item in new.values())
    add_calls(calls, items, at)
    for index, row in verdicts.items():
        try:
            is_pair = known_item(items, row.item_id).is_pair
            check_verdict(row, is_pair)
            check_word(row.label)
            row.metric = metric_name(row.metric or "")
            if index not in receipt.reasons:
                declarations.note(row.metric, is_pair, row.label, index)
        except Invalid as fault:
            receipt.reject(index, fault.detail)
    # Only the first row with each fault is named here, so each is read again below.
    declarations.save(lambda *_: None)
    for index, row in verdicts.items():
        try:
            if index not in receipt.reasons:
                declarations.read(row.metric or "", items[row.item_id].is_pair, row.label)
        except Invalid as fault:
            receipt.reject(index, fault.detail)
    accepted = [row for index, row in verdicts.items() if index not in receipt.reasons]
    add_verdicts(accepted, Storing(items, declarations, at))
    return receipt


def _take_item(
    brought: Any, req_id: str, stored: dict[str, ledger.StoredItem], new: dict[str, FileItem]
) -> list[FileCall]:
    if not isinstance(brought, dict):
        raise Invalid("item: must be an object")
    bundle = brought["bundle"] if isinstance(brought.get("bundle"), dict) else {}
    row = vars(ItemRow.read(brought | bundle | {"item_id": req_id}))
    item = item_from(row)
    known = stored.get(req_id) or new.setdefault(req_id, item).as_new()
    if fault := clash(item, known.segment, known.digest):
        raise Invalid(fault)
    return calls_from(req_id, row, is_its_own=False)
