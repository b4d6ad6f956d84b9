from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from annotation.models import Lease
from annotation.queue import leases
from eirel.accounts.audit import audit
from eirel.admin.base import ReadOnlyAdmin
from eirel.admin.cells import absent, badge, column, when
from eirel.admin.listing import Choice
from judges.admin.about_items import ITEM, item_named


def is_held(lease: Lease) -> bool:
    return lease.expires_at > timezone.now()


def statuses() -> dict[str, Q]:
    held = Q(expires_at__gt=timezone.now())
    return {"held": held, "ended": ~held}


@admin.register(Lease)
class LeaseAdmin(ReadOnlyAdmin):
    title = "Leases"
    about = "A leased item goes to nobody else until its lease ends. Release one that its holder has walked away from."
    when_empty = "Nobody has claimed an item yet."
    search_hint = "Exact item id, or holder"
    text_fields = ("holder__username",)
    filters = (Choice("status", statuses),)
    ordering = ("-expires_at", "-pk")
    verbs = ("release",)
    list_display_links = None
    list_display = (
        ITEM,
        column("Holder", lambda lease: lease.holder or absent("nobody")),
        column("Status", lambda lease: badge("held", "busy") if is_held(lease) else badge("ended")),
        column("Ends", lambda lease: when(lease.expires_at)),
        column("Picked", lambda lease: "at random" if lease.picked_at_random else "as a hard case"),
        "controls",
    )

    @admin.display(description="Actions")
    def controls(self, lease: Lease) -> str:
        return self.buttons(lease, release=lease.holder and is_held(lease))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Lease]:
        return Lease.objects.select_related("item", "holder").defer("item__content")

    def state_of(self, lease: Lease) -> Any:
        return lease.holder_id, lease.expires_at

    def exact_match(self, query: str) -> Q | None:
        return item_named(query)

    def release(self, request: HttpRequest, lease: Lease) -> str:
        if not lease.holder or not leases.release(lease.holder, [lease.item.req_id]):
            return "There was no lease left to release."
        audit(request.user.get_username(), "lease_released", req_id=lease.item.req_id, holder=lease.holder.username)
        return f"The item {lease.item.req_id} is back in the queue."
