"""What has been replaced or taken away stays dead."""

import pytest
from django.contrib.auth.hashers import make_password
from django.test import Client

from eirel.accounts.first_admin import create_first_admin, password_file
from eirel.accounts.tokens import find_token
from eirel.models import Token, User

pytestmark = pytest.mark.django_db

PASSWORDS = dict.fromkeys(["new_password1", "new_password2"], "long enough and unusual")


def works(link):
    return Client().get(link, follow=True).status_code == 200


def set_active(is_active):
    user = User.objects.get(username="one")
    user.is_active = is_active
    user.save()


def test_a_new_invitation_ends_the_old_one_even_if_it_is_open(command):
    old, holder = command("invite", "one").strip(), Client()
    form_path = holder.get(old).url
    new = command("invite", "one").strip()
    assert (works(old), works(new), holder.post(form_path, PASSWORDS).status_code) == (False, True, 410)


def test_a_link_never_grants_more_than_it_was_made_for(command):
    link = command("invite", "one", "--role", "viewer").strip()
    command("create_token", "--user", "one", "--role", "viewer")
    assert works(link)
    command("create_token", "--user", "one", "--role", "admin")
    assert not works(link)


@pytest.mark.parametrize("is_from_an_earlier_release", [False, True])
def test_reactivating_revives_nothing(command, client, is_from_an_earlier_release):
    token = command("create_token", "--user", "one", "--role", "annotator").strip()
    client.force_login(User.objects.get())
    link = command("invite", "one").strip()
    assert (client.get("/label/").status_code, works(link), bool(find_token(token))) == (200, True, True)
    if is_from_an_earlier_release:
        User.objects.update(is_active=False)
    else:
        set_active(False)
    set_active(True)
    assert (client.get("/label/").status_code, works(link), bool(find_token(token))) == (302, False, False)
    client.force_login(User.objects.get())
    assert client.get("/label/").status_code == 200
    assert works(command("invite", "one").strip())


def test_a_token_has_a_name(command):
    command("create_token", "--user", "one", "--role", "viewer", "--name", "nightly CI")
    assert Token.objects.get().name == "nightly CI"


@pytest.fixture
def first_password(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    create_first_admin()
    return password_file().read_text().strip()


def test_the_first_passwords_file_lasts_until_that_password_changes(command, client, first_password):
    assert client.post("/sign-in/", {"username": "admin", "password": first_password}).status_code == 302
    create_first_admin()
    for name, remains in [("another", True), ("admin", False)]:
        client.post(client.get(command("invite", name).strip()).url, PASSWORDS)
        assert password_file().exists() == remains


def test_a_start_removes_a_file_whose_password_was_changed_elsewhere(first_password):
    User.objects.update(password=make_password("changed"))
    assert create_first_admin() is None
    assert not password_file().exists()
