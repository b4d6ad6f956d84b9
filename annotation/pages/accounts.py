"""The way in: the front door, sign-in and invitations."""

from typing import Any

from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from eirel.accounts.audit import audit
from eirel.accounts.invitations import LinkSigner
from eirel.accounts.sign_in import remember_browser
from eirel.models import Role
from eirel.web.access import caller
from eirel.web.stale_pages import page_left

START_PAGES: dict[str, str] = {Role.ADMIN: "admin:index", Role.ANNOTATOR: "label"}


@never_cache
def home(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect("sign-in")
    if start_page := START_PAGES.get(caller(request).role):
        return redirect(start_page)
    return render(request, "annotation/viewer.html")


def stale_page(request: HttpRequest, reason: str = "") -> HttpResponse:
    """In place of Django's page for a failed CSRF check."""
    return render(request, "annotation/stale_page.html", {"page_left": page_left(request)}, status=403)


class SignInView(LoginView):
    template_name = "annotation/sign_in.html"

    def form_valid(self, form: Any) -> HttpResponse:
        return remember_browser(super().form_valid(form), form.get_user())


class InvitationView(PasswordResetConfirmView):
    """Django's view moves the token from the address into the session, so that no Referer can leak it."""

    template_name = "annotation/invitation.html"
    token_generator = LinkSigner()
    post_reset_login = True
    success_url = reverse_lazy("home")

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def form_valid(self, form: Any) -> HttpResponse:
        audit(form.user.username, "invitation_accepted")
        return remember_browser(super().form_valid(form), form.user)

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        return super().render_to_response(context, status=200 if self.validlink else 410, **options)
