"""Records, over the API, the verdicts of judges that run elsewhere."""

from typing import Any

from eirel.db.sql import atomically
from eirel.values.problems import Invalid
from eirel.values.receipts import Receipt
from judges.definitions.declarations import Declarations
from judges.files.items import ItemOptions, add_items
from judges.files.verdicts import VerdictRow, add_verdicts

MAX_VERDICTS = 1000


def record_verdicts(rows: list[Any]) -> Receipt:
    """Each row stands or falls alone. One may bring its `item`, if that is not in the ledger yet."""
    return atomically(lambda: _record(rows))


def _record(rows: list[Any]) -> Receipt:
    receipt, declarations, items = Receipt(rows), Declarations(), []
    verdicts = receipt.read_each(VerdictRow)
    for index, verdict in verdicts:
        try:
            declarations.note(verdict.metric, verdict.label)
            if (item := rows[index].get("item")) is not None:
                if not isinstance(item, dict):
                    raise Invalid("item: must be an object")
                items.append((index, ItemOptions().read(item | {"item_id": verdict.item_id})))
        except Invalid as fault:
            receipt.reject(index, fault.detail)
    add_items(items, receipt.reject)
    add_verdicts([row for row in verdicts if row[0] not in receipt.reasons], declarations, receipt.reject)
    return receipt
