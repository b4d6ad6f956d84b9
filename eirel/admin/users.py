from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as stock_admin  # noqa: F401  (registers groups)
from django.contrib.auth.models import Group
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from eirel.accounts.audit import audit
from eirel.accounts.invitations import invitation_path
from eirel.admin.base import ConsoleAdmin
from eirel.admin.cells import badge, column, when
from eirel.admin.listing import Choice
from eirel.models import Role, User
from eirel.values.problems import Invalid

# Groups grant nothing here: the role is the one source of rights.
admin.site.unregister(Group)


def status(user: User) -> str:
    if not user.is_active:
        return badge("deactivated", "bad")
    return badge("active", "good") if user.has_usable_password() else badge("no password yet")


@admin.register(User)
class UserAdmin(ConsoleAdmin):
    title = "Users"
    about = "Viewers read figures through the API, annotators also label, and only admins open this console."
    when_empty = "There are no users."
    add_text = "Invite someone"
    search_hint = "Name"
    text_fields = ("username",)
    filters = (
        Choice.among("role", Role.values),
        Choice("status", {"active": Q(is_active=True), "deactivated": Q(is_active=False)}),
    )
    ordering = ("username",)
    verbs = ("invite",)
    list_display = (
        "username",
        column("Role", lambda user: user.role),
        column("Status", status),
        column("Last sign-in", lambda user: when(user.last_login)),
        "one_time_link",
    )

    @admin.display(description="One-time link")
    def one_time_link(self, user: User) -> str:
        return self.buttons(user, invite=user.is_active)

    def state_of(self, user: User) -> Any:
        # A link grants the role.
        return user.role

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        return ("username", "role", "is_active") if obj else ("username", "role")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        # Labels are kept under the name. And as nobody can lower their own rights, one admin always remains.
        return () if obj is None else self.get_fields(request, obj) if obj == request.user else ("username",)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"role": Role.ANNOTATOR}

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.save()
        actor = request.user.get_username()
        if not change:
            audit(actor, "user_added", user=obj.username, role=obj.role)
            return
        if "role" in form.changed_data:
            audit(actor, "role_changed", user=obj.username, role=obj.role, was=form.initial["role"])
        if "is_active" in form.changed_data:
            audit(actor, "user_reactivated" if obj.is_active else "user_deactivated", user=obj.username)

    def response_add(self, request: HttpRequest, obj: User, post_url_continue: str | None = None) -> HttpResponse:
        return self.invite(request, obj)

    def invite(self, request: HttpRequest, user: User) -> HttpResponse:
        if not user.is_active:
            raise Invalid(f"{user.username} is deactivated.")
        return self.secret_page(
            request,
            title=f"Invitation for {user.username}",
            secret=request.build_absolute_uri(invitation_path(user, request.user.get_username())),
            advice="Send this link yourself: no mail goes out. Whoever opens it sets this user's password, once. "
            "Their earlier links no longer work.",
        )
