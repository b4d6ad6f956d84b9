"""Items, calls and verdicts, and their spend."""

from judges.ledger.rewriting import note_rewrite, rewrites
from judges.ledger.storage import (
    StoredItem,
    Written,
    add_items,
    find_items,
    items_at,
    items_in,
    read_back,
    store,
    store_calls,
    store_each,
    store_items,
    store_verdicts,
    trust_in,
)

__all__ = [
    "StoredItem",
    "Written",
    "add_items",
    "find_items",
    "items_at",
    "items_in",
    "note_rewrite",
    "read_back",
    "rewrites",
    "store",
    "store_calls",
    "store_each",
    "store_items",
    "store_verdicts",
    "trust_in",
]
