"""Items, calls and verdicts, and their spend."""

from judges.ledger.storage import (
    DRAW_BITS,
    StoredItem,
    ensure_pools,
    find_items,
    new_draw,
    read_back,
    store,
    store_each,
    store_items,
    store_verdicts,
    trust_in,
)

__all__ = [
    "DRAW_BITS",
    "StoredItem",
    "ensure_pools",
    "find_items",
    "new_draw",
    "read_back",
    "store",
    "store_each",
    "store_items",
    "store_verdicts",
    "trust_in",
]
