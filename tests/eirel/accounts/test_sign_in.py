"""Guessing is throttled, and a stranger's guesses lock nobody else out."""

from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from eirel.accounts.sign_in import KNOWN_BROWSER, MAX_FAILURES, MAX_WIDE_FAILURES
from eirel.models import AuditEvent, User

PASSWORD = "long enough and unusual"


@pytest.fixture(autouse=True)
def users(db):
    for name in ("one", "José"):
        User.objects.create_user(name, password=PASSWORD)


def browser(address="127.0.0.1", forwarded_for=None):
    client = Client(REMOTE_ADDR=address, headers={"X-Forwarded-For": forwarded_for} if forwarded_for else {})
    client.get("/sign-in/")
    return client


def sign_in(client, name="one", password=PASSWORD):
    response = client.post("/sign-in/", {"username": name, "password": password})
    return "in" if response.status_code == 302 else "locked" if "Too many failed" in response.text else "wrong"


def guess(client, name="one"):
    assert [sign_in(client, name, "guess") for _ in range(MAX_FAILURES + 1)] == ["wrong"] * MAX_FAILURES + ["locked"]


def test_a_lock_holds_one_name_at_one_address_for_15_minutes():
    guess(browser("192.0.2.1"))
    assert [sign_in(browser("192.0.2.1"), name) for name in ("one", " one ", "José")] == ["locked", "locked", "in"]
    assert sign_in(browser("192.0.2.2")) == "in"
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=15))
    assert sign_in(browser("192.0.2.1")) == "in"


def test_a_forwarding_header_means_nothing_without_a_proxy():
    guess(browser(forwarded_for="192.0.2.1"))
    assert sign_in(browser(forwarded_for="192.0.2.2")) == "locked"


def test_behind_a_proxy_each_caller_has_the_address_that_it_adds(settings):
    settings.HTTPS = True
    guess(browser(forwarded_for="192.0.2.1"))
    assert sign_in(browser(forwarded_for="192.0.2.2, 192.0.2.1")) == "locked"
    assert sign_in(browser(forwarded_for="192.0.2.1, 192.0.2.2")) == "in"
    assert AuditEvent.objects.get(action="signed_in").detail == {"address": "192.0.2.2"}


@pytest.mark.parametrize("forwarded_for", [None, "unknown"])
def test_behind_a_proxy_that_gives_no_address_a_guesser_locks_only_themselves(settings, forwarded_for):
    settings.HTTPS = True
    guess(browser(forwarded_for=forwarded_for))
    assert sign_in(browser(forwarded_for=forwarded_for)) == "in"


def test_one_ipv6_network_is_one_source():
    guess(browser("2001:db8::1"))
    assert [sign_in(browser(address)) for address in ("2001:db8::2", "2001:db8:1::1")] == ["locked", "in"]


def test_one_address_cannot_try_name_after_name():
    client = browser()
    assert {sign_in(client, f"name-{number}") for number in range(MAX_WIDE_FAILURES)} == {"wrong"}
    assert sign_in(client) == "locked"


@pytest.mark.parametrize("name", ["one", "José"])
def test_guesses_from_everywhere_stop_all_but_the_persons_own_browser(name):
    own, another_persons = browser("192.0.2.0"), browser()
    assert sign_in(own, name) == sign_in(another_persons, ({"one", "José"} - {name}).pop()) == "in"
    for number in range(MAX_WIDE_FAILURES // MAX_FAILURES):
        guess(browser(f"192.0.2.{number}"), name)
    forged = browser()
    forged.cookies[KNOWN_BROWSER] = own.cookies[KNOWN_BROWSER].value[:-2]
    assert [sign_in(each, name) for each in (browser(), another_persons, forged, own)] == [*["locked"] * 3, "in"]
    guess(own, name)


def test_no_password_is_stored():
    sign_in(browser(), password="my other password")
    assert "other" not in str(list(AccessAttempt.objects.values()))
