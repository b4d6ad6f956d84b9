"""Forms that are sent twice, late, or after their session."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib import admin
from django.db import connection
from django.test import Client

from eirel.admin import tokens
from eirel.models import AuditEvent, Submission, Token, User
from eirel.web import repeats
from eirel.web.stale_pages import page_left
from tests.evals.console.pages import page_of

ADD_TOKEN = "/admin/eirel/token/add/"


def hidden_fields(response):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', response.text))


def said(response):
    return [str(message) for message in response.context["messages"]]


def test_a_repeat_issues_no_token_and_a_fresh_form_does(console, operator):
    values = {"user": operator.pk, "role": "viewer"}
    form = hidden_fields(console.get(ADD_TOKEN)) | values
    secret = console.post(ADD_TOKEN, form).context["secret"]
    again = console.post(ADD_TOKEN, form, headers={"Referer": f"http://testserver{ADD_TOKEN}"}, follow=True)
    assert (Token.objects.count(), said(again)) == (1, [repeats.SHOWN_ONCE])
    assert secret not in again.text + str(list(Submission.objects.values()))
    console.post(ADD_TOKEN, hidden_fields(console.get(ADD_TOKEN)) | values)
    assert Token.objects.count() == 2


def test_a_refused_form_is_refused_again_rather_than_called_done(console):
    form = hidden_fields(console.get(ADD_TOKEN))
    assert all("required" in console.post(ADD_TOKEN, form).text for _ in range(2))


@pytest.mark.django_db(transaction=True)
def test_a_repeat_waits_for_the_first_sending(console, operator, monkeypatch):
    form = hidden_fields(console.get(ADD_TOKEN)) | {"user": operator.pk, "role": "viewer"}
    repeat_has_come, repeat, issue = threading.Event(), repeats._repeat, tokens.issue_token
    monkeypatch.setattr(repeats, "_repeat", lambda *given: repeat_has_come.set() or repeat(*given))
    monkeypatch.setattr(
        tokens, "issue_token", lambda *given, **more: repeat_has_come.wait(30) and issue(*given, **more)
    )

    def send(_):
        client = Client()
        client.cookies = console.cookies.copy()
        try:
            return client.post(ADD_TOKEN, form).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(send, range(2))) == [200, 302]
    assert Token.objects.count() == 1


def test_a_repeat_says_what_the_first_sending_did(console, operator):
    console.post(ADD_TOKEN, {"user": operator.pk, "role": "viewer"})
    form = hidden_fields(console.get("/admin/eirel/token/"))
    first, again = (console.post(page_of(Token.objects.get(), "revoke"), form, follow=True) for _ in range(2))
    assert said(again) == [*said(first), repeats.REPEATED]


def test_a_stale_form_reactivates_nobody_until_it_is_saved_knowingly(console):
    user = User.objects.create(username="leaver")
    stale = hidden_fields(console.get(page_of(user))) | {"role": "annotator", "is_active": "on"}
    console.post(page_of(user), hidden_fields(console.get(page_of(user))) | {"role": "viewer"})
    refused = console.post(page_of(user), stale)
    assert "Nothing was saved" in refused.text and "Active: no" in refused.text
    assert User.objects.filter(username="leaver", role="viewer", is_active=False).exists()
    assert console.post(page_of(user), stale | hidden_fields(refused)).status_code == 302
    assert User.objects.filter(username="leaver", role="annotator", is_active=True).exists()


def test_every_change_form_says_what_it_showed_and_says_it_the_same_way_twice(console, fill):
    fill("words")
    rows = filter(None, (model.objects.order_by("pk").last() for model in admin.site._registry))
    forms = {page_of(row): page for row in rows if 'name="_save"' in (page := console.get(page_of(row))).text}
    assert len(forms) >= 4
    for address, page in forms.items():
        assert hidden_fields(page)["seen"] == hidden_fields(console.get(address))["seen"] != "", address


def test_a_stale_button_does_not_act_on_a_changed_row(console):
    user = User.objects.create(username="riser")
    (address,) = re.findall(f'formaction="({page_of(user, "invite")}.*?)"', console.get("/admin/eirel/user/").text)
    User.objects.filter(pk=user.pk).update(role="admin")
    assert "Nothing was done" in said(console.post(address, follow=True))[0]
    assert not AuditEvent.objects.filter(action="invited").exists()
    User.objects.filter(pk=user.pk).update(role="viewer")
    assert "/invitation/" in console.post(address).text


@pytest.mark.parametrize(
    ("referer", "page"),
    [
        ("http://testserver/admin/eirel/token/?q=a", "/admin/eirel/token/?q=a"),
        ("http://elsewhere.example/admin/", "/"),
        ("http://testserver//elsewhere.example", "/"),
        ("http://testserver/\\elsewhere.example", "/"),
        ("javascript:alert(1)", "/"),
        ("http://[", "/"),
        ("", "/"),
    ],
)
def test_the_way_back_stays_on_this_site(rf, referer, page):
    assert page_left(rf.post("/", headers={"Referer": referer})) == page
