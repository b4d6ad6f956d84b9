from datetime import datetime, timedelta

import pytest
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.management import CommandError
from django.test import Client

from eirel.accounts.sign_in import MAX_FAILURES
from eirel.models import AuditEvent, User
from eirel.runtime.demo_marker import MARKER, SIMULATED_NOTE

pytestmark = pytest.mark.django_db

PASSWORD = "long enough and unusual"
USED_UP = "This link has been used or has expired"
NEXT = {"k": 1, "strategy": "starved_segments"}


def signed_in(role, **options):
    client = Client(**options)
    if role:
        client.force_login(User.objects.create_user(role, role=role))
    return client


def accept(link, password=PASSWORD):
    client = Client()
    form_path = client.get(link).url
    return client.post(form_path, {"new_password1": password, "new_password2": password}, follow=True)


@pytest.mark.parametrize(
    ("role", "home", "page", "route", "console"),
    [
        (None, "/sign-in/", 302, 401, 302),
        ("viewer", None, 403, 403, 302),
        ("annotator", "/label/", 200, 200, 302),
        ("admin", "/admin/", 200, 200, 200),
    ],
)
def test_each_role_reaches_only_its_own_pages(role, home, page, route, console):
    client = signed_in(role)
    assert client.get("/").headers.get("Location") == home
    assert client.get("/label/").status_code == page
    assert client.post("/label/next", NEXT, "application/json").status_code == route
    assert client.get("/admin/").status_code == console


def test_a_viewer_is_told_why_they_cannot_label():
    assert "ask an admin for the annotator role" in signed_in("viewer").get("/").text


@pytest.mark.parametrize("scope", ["quality:write", "content:read"])
def test_claiming_needs_both_scopes(api, scope):
    assert api("annotator", scopes=[scope]).post("/label/next", NEXT, "application/json").status_code == 403


def test_a_session_needs_its_csrf_token():
    client = signed_in("annotator", enforce_csrf_checks=True)
    token = client.get("/label/").cookies["csrftoken"].value
    assert client.post("/label/next", NEXT, "application/json").status_code == 403
    assert client.post("/label/next", NEXT, "application/json", headers={"X-CSRFToken": token}).status_code == 200


def test_an_invitation_signs_in_once(command):
    link = command("invite", "simulated-1").strip()
    assert Client().get(link, follow=True).status_code == 200, "a chat's link preview must not use it up"
    assert accept(link).request["PATH_INFO"] == "/label/"
    assert User.objects.get(username="simulated-1", role="annotator").check_password(PASSWORD)
    assert list(AuditEvent.objects.order_by("id").values_list("action", flat=True)) == [
        "invited",
        "invitation_accepted",
    ]
    again = Client().get(link)
    assert again.status_code == 410
    assert USED_UP in again.text


def test_a_weak_password_is_refused_and_leaves_the_link_good(command):
    link = command("invite", "simulated-1").strip()
    assert "too common" in accept(link, "password").text
    assert accept(link).request["PATH_INFO"] == "/label/"


def test_an_invitation_expires(command, monkeypatch):
    link = command("invite", "simulated-1").strip()
    monkeypatch.setattr(PasswordResetTokenGenerator, "_now", lambda _: datetime.now() + timedelta(days=8))
    assert USED_UP in Client().get(link).text


def test_deactivating_a_person_ends_their_invitation(command):
    link = command("invite", "simulated-1").strip()
    User.objects.update(is_active=False)
    assert USED_UP in Client().get(link).text


@pytest.mark.parametrize("user", ["MQ", "-", "OTk5OTk5OTk5OTk5OTk5OTk5OTk5OTk5"])
def test_a_mistyped_link_is_no_error(user):
    assert Client().get(f"/invitation/{user}/abc-def/").status_code == 410


def test_invite_raises_a_role_but_never_lowers_one(command):
    assert command("invite", "one", "--role", "viewer", "--url", "https://judge.example/").startswith(
        "https://judge.example/invitation/"
    )
    command("invite", "one", "--role", "admin")
    command("invite", "one")
    assert User.objects.get().role == "admin"


def test_invite_names_a_bad_name(command):
    with pytest.raises(CommandError, match="name: Enter a valid username"):
        command("invite", "two words")


def test_guessing_is_throttled_even_once_the_guess_is_right(client):
    User.objects.create_user("one", password=PASSWORD)
    for _ in range(MAX_FAILURES):
        assert "correct username and password" in client.post("/sign-in/", {"username": "one", "password": "x"}).text
    assert "Too many failed sign-ins" in client.post("/sign-in/", {"username": "one", "password": PASSWORD}).text
    assert client.get("/").url == "/sign-in/"


@pytest.mark.parametrize(("asked", "reached"), [("/label/?segment=a", "/label/?segment=a"), ("//other.example", "/")])
def test_sign_in_leads_back_only_within_this_site(client, asked, reached):
    User.objects.create_user("one", password=PASSWORD)
    assert client.post("/sign-in/", {"username": "one", "password": PASSWORD, "next": asked}).url == reached


def test_signing_out_ends_the_session():
    client = signed_in("annotator")
    assert client.post("/sign-out/").url == "/sign-in/"
    assert client.get("/label/").status_code == 302


@pytest.mark.parametrize("setting", ["ANNOTATION_QUEUE", "CAPTURE_CONTENT"])
def test_the_page_says_which_setting_has_the_queue_off(settings, setting):
    setattr(settings, setting, False)
    assert f"Set EIREL_{setting}=on" in signed_in("annotator").get("/label/").text


def test_simulated_data_shows_a_banner(settings, tmp_path):
    client = signed_in("annotator")
    assert SIMULATED_NOTE not in client.get("/label/").text
    settings.DATA_DIR = tmp_path
    (tmp_path / MARKER).touch()
    assert SIMULATED_NOTE in client.get("/label/").text
    assert SIMULATED_NOTE in client.get("/sign-in/").text
