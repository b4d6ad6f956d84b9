"""What the lists of rows that belong to an item share."""

from django.db.models import Q

from eirel.admin.cells import column, excerpt, link
from judges import ledger

ITEM = column("Item", lambda row: link(excerpt(row.item.req_id, 40), "judges_item_change", row.item_id))


def item_named(req_id: str, field: str = "item") -> Q | None:
    item = ledger.find_items([req_id]).get(req_id)
    return Q(**{field: item.pk}) if item else None
