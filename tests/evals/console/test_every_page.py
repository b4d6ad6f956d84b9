"""What must hold on all pages."""

import re

import pytest
from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.models import Label, Lease
from eirel.models import AuditEvent, User
from eirel.runtime.demo_marker import MARKER, SIMULATED_NOTE
from judges.models import Item, Verdict
from tests.evals.console.pages import FORMS, MENU_PAGES, every_page, page_of, text_of

LEDGER_TABLES = re.compile("judges_(item|call|verdict)|annotation_label")
MARKUP = "<i>'\"x</i>"
# Each page's queries, with the two that find the session and its user.
QUERIES = {
    "/admin/": 22,
    "/admin/subjects/": 16,
    "/admin/leaderboard/": 46,
    "/admin/comparison/": 41,
    "/admin/trend/": 45,
    "/admin/judges/item/": 5,
    "/admin/judges/verdict/": 4,
    "/admin/judges/batch/": 4,
    "/admin/files/": 3,
    "/admin/annotation/label/": 5,
    "/admin/annotation/skip/": 4,
    "/admin/annotators/": 8,
    "/admin/annotation/pool/": 6,
    "/admin/annotation/lease/": 4,
    "/admin/versions/": 14,
    "/admin/judges/rubric/": 4,
    "/admin/judges/metric/": 4,
    "/admin/evals/webhook/": 4,
    "/admin/eirel/user/": 4,
    "/admin/eirel/token/": 4,
    "/admin/eirel/auditevent/": 4,
    "/admin/eirel/user/add/": 2,
    "/admin/eirel/token/add/": 3,
    "/admin/judges/rubric/add/": 2,
    "/admin/password_change/": 2,
    "AuditEvent": 3,
    "Token": 3,
    "User": 3,
    "Webhook": 3,
    "Batch": 5,
    "Rubric": 4,
    "Metric": 3,
    "Verdict": 6,
    "Label": 3,
    "Skip": 3,
    "Item": 9,
    "Lease": 3,
    "Pool": 4,
    "subject": 64,
    "differences": 4,
    "anchors": 5,
    "disagreements": 11,
}
# Looking an item up by its id goes past Django's cursor, and so is not counted.
SEARCH_QUERIES = {
    "/admin/judges/item/": 9,
    "/admin/judges/verdict/": 8,
    "/admin/judges/batch/": 6,
    "/admin/annotation/label/": 8,
    "/admin/annotation/lease/": 4,
    "/admin/judges/rubric/": 6,
    "/admin/judges/metric/": 4,
}


def queries_of(client, paths):
    counts = {}
    for name, path in paths.items():
        client.get(path)  # The first visit fills the caches.
        with CaptureQueriesContext(connection) as queries:
            text_of(client.get(path))
        statements = [query["sql"] for query in queries if not re.search("SAVEPOINT|pg_locks", query["sql"])]
        assert not [sql for sql in statements if sql.startswith("SELECT COUNT(*)") and LEDGER_TABLES.search(sql)], name
        counts[name] = len(statements)
    return counts


def test_the_number_of_queries_is_fixed(console, fill):
    paths = every_page(fill("few"))
    searches = {path: f"{path}?q=nowhere" for path in MENU_PAGES if "/judges/" in path or "/annotation/l" in path}
    before = queries_of(console, paths), queries_of(console, searches)
    fill("more")
    assert (queries_of(console, paths), queries_of(console, searches)) == before
    assert before == (QUERIES, SEARCH_QUERIES)


def test_an_empty_install_opens_everywhere_and_says_how_to_begin(console):
    pages = {path: text_of(console.get(path)) for path in MENU_PAGES + FORMS}
    assert "Nothing has been judged yet" in pages["/admin/"]
    assert "no provider calls" in pages["/admin/"]
    assert "No verdicts yet" in pages["/admin/judges/verdict/"]


def test_users_text_stays_text(console, fill):
    huge = f"\0{MARKUP}" + "x" * 3_000_000
    for name, path in every_page(fill(MARKUP, content=huge)).items():
        page = text_of(console.get(path))
        assert "<i>" not in page and "\0" not in page, name
        assert len(page) < 150_000, name
    item = Item.objects.get(req_id=f"{MARKUP}0")
    assert "&lt;i&gt;" in text_of(console.get(page_of(item)))
    assert console.get(page_of(item, "content")).json()["question"] == huge


def test_the_demo_is_marked_on_every_page(console, fill, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    paths = every_page(fill("text"))
    assert SIMULATED_NOTE not in text_of(console.get("/admin/"))
    (tmp_path / MARKER).touch()
    assert [name for name, path in paths.items() if SIMULATED_NOTE not in text_of(console.get(path))] == []


@pytest.mark.parametrize("role", ["viewer", "annotator", None])
def test_only_admins_get_in(fill, role):
    subject, client = fill("text", content="judged words"), Client()
    if role:
        client.force_login(User.objects.create(username=role, role=role))
    item, user = Item.objects.first(), User.objects.get(username="operator")
    reads = [*every_page(subject).values(), "/admin/files/export/?kind=items&format=csv", page_of(item, "content")]
    writes = [f"/admin/subjects/{subject}/validate/", page_of(user, "invite"), "/admin/files/", *FORMS]
    events = AuditEvent.objects.count()
    for send, paths in ((client.get, reads), (client.post, writes)):
        for path in paths:
            page = text_of(send(path, follow=True), 403 if role else 200)
            assert "judged words" not in page and ("Only an admin" in page if role else 'type="password"' in page)
    assert AuditEvent.objects.count() == events


def test_nothing_can_be_deleted_and_evidence_cannot_be_changed(console, fill):
    fill("text")
    for model in admin.site._registry:
        row = model.objects.first()
        assert console.post(page_of(row, "delete"), {"post": "yes"}).status_code == 403
        console.post(page_of(row).rsplit("/", 3)[0] + "/", {"action": "delete_selected", "_selected_action": row.pk})
        assert model.objects.filter(pk=row.pk).exists()
    for model in (Item, Verdict, Label, AuditEvent):
        assert console.post(page_of(model.objects.first()), {"label": "other"}).status_code == 403
        assert console.get(f"/admin/{model._meta.app_label}/{model._meta.model_name}/add/").status_code == 403


@pytest.mark.parametrize("junk", ["9" * 30, "-1", "²", "%'\\_\0" + "é" * 3000])
def test_bad_parameters_and_ids_are_no_server_error(console, fill, junk):
    subject = fill("text")
    names = "from page p o q all e state metric people judge account subject segment annotator status content__regex"
    for path in [*MENU_PAGES, f"/admin/subjects/{subject}/disagreements/"]:
        for parameters in (dict.fromkeys(names.split(), junk), {"from": junk}, {"q": junk}):
            # These pages are about one subject, so an unknown one is not found.
            is_about_nothing = "subject" in parameters and path.split("/")[2] in {"leaderboard", "comparison", "trend"}
            assert console.get(path, parameters).status_code == (404 if is_about_nothing else 200), path
    bad_id = junk.replace("\0", "")[:40]  # The server's entrance refuses NUL in a path.
    for model in admin.site._registry:
        for ending in ("change", "history", "delete"):
            path = f"/admin/{model._meta.app_label}/{model._meta.model_name}/{bad_id}/{ending}/"
            assert console.get(path).status_code in {302, 403, 404}, path
    assert console.post(f"/admin/annotation/lease/{bad_id}/release/").status_code == 404
    assert console.get(f"/admin/r/{ContentType.objects.get_for_model(Lease).pk}/{bad_id}/").status_code == 404
    assert console.get(f"/admin/subjects/{bad_id}/").status_code == 404
    assert console.get("/admin/files/export/", {"kind": junk}).status_code == 400


def test_a_busy_database_is_explained(console, monkeypatch):
    def busy(*_):
        raise OperationalError("database is locked")

    monkeypatch.setattr("evals.validation.readings.collection", busy)
    assert "did not answer in time" in text_of(console.get("/admin/"), 503)
