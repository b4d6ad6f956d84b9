from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from eirel.accounts.audit import audit
from eirel.accounts.tokens import issue_token
from eirel.admin.base import ReadOnlyAdmin
from eirel.admin.cells import absent, badge, badges, code, column, when
from eirel.admin.listing import Choice
from eirel.models import SCOPES, Role, Token, User
from eirel.values.problems import Invalid


class TokenForm(forms.Form):
    name = forms.CharField(max_length=200, required=False, help_text="What it is for, such as “nightly CI”.")
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"), help_text="Who the bearer acts as."
    )
    role = forms.ChoiceField(choices=Role.choices, help_text="At most the user's own.")
    scopes = forms.MultipleChoiceField(
        choices=[(scope, scope) for scope in SCOPES],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for all that the role may do.",
    )
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=36_500, required=False, help_text="Empty means never."
    )

    def issue(self, actor: str) -> str | None:
        """None if the form has errors."""
        if not self.is_valid():
            return None
        given = self.cleaned_data
        expires_at = timezone.now() + timedelta(days=given["days"]) if given["days"] else None
        try:
            return issue_token(
                given["user"], given["role"], given["scopes"], expires_at, actor=actor, name=given["name"]
            )
        except Invalid as fault:
            self.add_error(None, fault.detail)
            return None


def status(token: Token) -> str:
    if token.is_live:
        return badge("live", "good") if token.user.is_active else badge("user deactivated")
    return badge("revoked", "bad") if token.revoked_at else badge("expired")


def statuses() -> dict[str, Q]:
    expired, revoked = Q(expires_at__lte=timezone.now()), Q(revoked_at__isnull=False)
    return {"live": ~expired & ~revoked & Q(user__is_active=True), "expired": expired & ~revoked, "revoked": revoked}


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    title = "Tokens"
    about = "For the API. A token is shown once, and only its digest is kept."
    when_empty = "No token has been issued. Batches, and callers outside the open networks, need one."
    add_text = "Issue a token"
    search_hint = "Name, key or user"
    text_fields = ("name", "key", "user__username")
    filters = (Choice("status", statuses), Choice.among("role", Role.values))
    ordering = ("-pk",)
    verbs = ("revoke",)
    list_display = (
        column("Key", lambda token: code(f"ejt_{token.key}_…")),
        column("Name", lambda token: token.name or absent("unnamed")),
        column("User", lambda token: token.user.username),
        column("Role", lambda token: token.role),
        column("Scopes", lambda token: badges(token.scopes) or absent("all of the role")),
        column("Status", status),
        column("Issued", lambda token: when(token.created_at)),
        column("Expires", lambda token: when(token.expires_at)),
        "controls",
    )

    @admin.display(description="Actions")
    def controls(self, token: Token) -> str:
        return self.buttons(token, revoke=token.is_live)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        return Token.objects.select_related("user")

    def exact_match(self, query: str) -> Q | None:
        return Q(key=query.split("_")[1]) if query.startswith("ejt_") else None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def add_view(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        form = TokenForm(request.POST if request.method == "POST" else None)
        if token := form.issue(request.user.get_username()):
            advice = "Copy it now: it cannot be shown again. Send it as “Authorization: Bearer TOKEN”."
            return self.secret_page(request, "New token", token, advice)
        return self.page(request, "admin/console_ask.html", title=self.add_text, form=form)

    def revoke(self, request: HttpRequest, token: Token) -> str:
        if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
            audit(request.user.get_username(), "token_revoked", key=token.key, user=token.user.username)
        return f"The token {token.key} is revoked."
