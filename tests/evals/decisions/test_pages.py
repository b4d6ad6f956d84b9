import html
import re

import pytest
from django.test import Client

from eirel.models import Role, User
from evals.models import Viewing
from judges.definitions.declarations import declare
from tests.evals.decisions.systems import Systems, words
from tests.rig import ledger

PAGES = ["/admin/leaderboard/", "/admin/comparison/", "/admin/trend/"]
MARKUP = '<img src=x> & "co"'


@pytest.fixture
def console(db):
    client = Client()
    client.force_login(User.objects.create(username="operator", role=Role.ADMIN))
    return client


def text_of(response):
    assert response.status_code == 200
    return response.text


@pytest.mark.parametrize("page", PAGES)
def test_each_page_opens_on_whatever_there_is(console, page):
    assert "No judge has given a verdict" in text_of(console.get(page))
    declare("tone", ["warm", "cold"], False)
    subject = ledger.traffic(["warm"] * 3, ledger.subject("tone", "other"))
    assert "share of warm" in text_of(console.get(page, {"subject": subject, "label": "correct"}))
    Systems().add(MARKUP, words(40, 50), answers=[MARKUP] * 50).add("b", words(20, 50)).label()
    text = text_of(console.get(page))
    assert (html.escape(MARKUP) in text, MARKUP in text) == (True, False)
    assert text_of(console.get(page, {"since": "2999-01-01"}))
    assert console.get(page, {"since": "soon"}).status_code == 400


def test_the_leaderboard_leads_to_the_cases_that_got_worse(console):
    Systems().add(MARKUP, ["correct"] * 50).add("b", words(20, 50)).label()
    link = html.unescape(re.search(r'href="(/admin/comparison/\?[^"]*)"', text_of(console.get(PAGES[0])))[1])
    text = text_of(console.get(link))
    assert ("30 cases got worse" in text, ">fail<" in text) == (True, True)
    assert set(Viewing.objects.values_list("part", flat=True)) == {"open"}


@pytest.mark.parametrize("page", PAGES[:2])
def test_the_button_asks_for_labels(console, page):
    systems = Systems().add("a", words(200, 300)).add("b", words(150, 300))
    action = html.unescape(re.search(r'formaction="(/admin/leaderboard/ask/[^"]*)"', text_of(console.get(page)))[1])
    response = console.post(action, follow=True)
    assert response.request["PATH_INFO"] == page
    assert len(systems.work()) >= int(re.search(r"now asks for (\d+) labels", text_of(response))[1])
