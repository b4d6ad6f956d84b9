"""Finds the item that a label or a verdict is about."""

from eirel.files.columns import REWRITTEN_NUMBER
from eirel.values.problems import Invalid
from judges.ledger import StoredItem


def known_item(items: dict[str, StoredItem], req_id: str) -> StoredItem:
    if req_id not in items:
        raise Invalid(no_such_item(req_id))
    return items[req_id]


def no_such_item(req_id: str) -> str:
    hint = ", or check whether a spreadsheet rewrote the id as a number" if REWRITTEN_NUMBER.search(req_id) else ""
    return f"there is no item {req_id!r}. Import or judge the item first{hint}."
