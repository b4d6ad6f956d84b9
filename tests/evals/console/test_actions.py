"""Everything that an admin can change."""

import re

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from annotation.models import Lease, Pool, Progress
from annotation.queue import leases
from eirel.accounts.tokens import find_token
from eirel.models import AuditEvent, Token, User
from judges.batches import control
from judges.models import Batch, Metric, Rubric
from tests.evals.console.pages import page_of, text_of
from tests.rig.ledger import judge, truth
from tests.rig.service import eval_request

RUBRIC = {"name": "tone", "metric": "tone", "labels": "polite, rude", "rubric": "Is it\r\npolite?"}


def secret_in(response):
    assert "no-store" in response["Cache-Control"]
    return re.search(r'id="secret">(.*?)<', text_of(response))[1]


def upload(console, kind, content, name="rows.csv", **fields):
    form = {"kind": kind, "file": SimpleUploadedFile(name, content), **fields}
    return console.post("/admin/files/", form, follow=True)


def test_a_token_is_shown_once_and_can_be_revoked(console, operator):
    response = console.post("/admin/eirel/token/add/", {"user": operator.pk, "role": "viewer", "days": 2})
    secret, token = secret_in(response), Token.objects.get()
    assert find_token(secret) == token and token.expires_at > timezone.now()
    assert "messages" not in response.cookies and secret not in str(Session.objects.get().get_decoded())
    for path in ("/admin/eirel/token/", page_of(token), "/admin/eirel/auditevent/"):
        assert secret not in text_of(console.get(path))
    assert console.get(page_of(token, "revoke")).status_code == 405
    console.post(page_of(token, "revoke"))
    assert find_token(secret) is None and AuditEvent.objects.filter(action="token_revoked").exists()


def test_a_token_cannot_outrank_its_user(console):
    viewer = User.objects.create(username="viewer")
    page = text_of(console.post("/admin/eirel/token/add/", {"user": viewer.pk, "role": "admin"}))
    assert "cannot hold a token for admin" in page and not Token.objects.exists()


def test_a_new_user_gets_a_link_and_only_the_rights_of_the_role(console):
    form = {"username": "new", "role": "annotator", "is_staff": "on", "is_superuser": "on"}
    link = secret_in(console.post("/admin/eirel/user/add/", form))
    user = User.objects.get(username="new")
    assert not (user.is_staff or user.is_superuser or user.has_usable_password())
    assert 'type="password"' in text_of(Client().get(link, follow=True))
    assert list(console.get(page_of(user)).context["adminform"].form.fields) == ["role", "is_active"]
    console.post(page_of(user), {"role": "viewer"})
    assert "new is deactivated" in text_of(console.post(page_of(user, "invite"), follow=True)).replace("New", "new")


def test_admins_cannot_lock_themselves_out(console, operator):
    console.post(page_of(operator), {"role": "viewer"})
    operator.refresh_from_db()
    assert operator.role == "admin" and operator.is_active


def test_a_rubric_saved_unchanged_keeps_its_version(console):
    console.post("/admin/judges/rubric/add/", RUBRIC)
    rubric = Rubric.objects.get()
    assert rubric.labels == Metric.objects.get().labels == ["polite", "rude"]
    console.post(page_of(rubric), RUBRIC | {"name": "renamed", "labels": "polite\r\nrude\r\n"})
    first, second = AuditEvent.objects.filter(action="rubric_saved")
    assert first.detail == second.detail


@pytest.mark.parametrize(
    "fault", [{"labels": "one"}, {"labels": ""}, {"name": "eval"}, {"metric": "preference"}, {"rubric": "\0"}]
)
def test_a_bad_rubric_is_refused_at_its_field(console, fault):
    response = console.post("/admin/judges/rubric/add/", RUBRIC | fault)
    assert response.context["adminform"].form.errors.keys() == fault.keys() and not Rubric.objects.exists()


def test_a_metrics_labels_can_only_be_added(console):
    metric = Metric.objects.create(name="tone/of_voice", labels=["polite", "rude"])
    for written in ("POLITE", "(withdrawn)", "curt"):
        console.post(page_of(metric), {"new_labels": written, "labels": "[]", "for_pairs": "on"})
    metric.refresh_from_db()
    assert metric.labels == ["polite", "rude", "curt"] and not metric.for_pairs


def test_a_target_can_be_set_before_anything_is_counted(console):
    judge(truth(3))
    assert not Progress.objects.exists()
    for target in (120, -1, 10**20):
        console.post(page_of(Pool.objects.get()), {"target": target})
    assert Progress.objects.get().target == 120
    assert "0 / 120" in text_of(console.get("/admin/annotation/pool/"))


def test_a_batch_is_cancelled_and_retried(console, operator):
    batch = control.submit({"role": "eval", "items": [eval_request()]}, operator)
    for verb, status in (("cancel", "cancelled"), ("retry", "queued")):
        assert page_of(batch, verb) in text_of(console.get("/admin/judges/batch/"))
        console.post(page_of(batch, verb))
        assert Batch.objects.get().status == status
    assert b'"pending"' in b"".join(console.get(page_of(batch, "results")).streaming_content)


def test_a_paused_batch_is_the_next_step_and_shows_its_failures(console, operator):
    batch = control.submit({"role": "eval", "items": [eval_request()]}, operator)
    batch.items.update(state="failed", result='{"error": {"detail": "It timed out."}}', request="")
    Batch.objects.update(status="paused", failed=1, pause_reason="The key was refused.")
    assert "The key was refused." in text_of(console.get("/admin/"))
    assert "It timed out." in text_of(console.get(page_of(batch)))
    assert "were not kept" in text_of(console.post(page_of(batch, "retry"), follow=True))


def test_a_lease_is_released(console):
    judge(truth(1))
    leases.claim(User.objects.create(username="away", role="annotator"), 1, "starved_segments")
    console.post(page_of(Lease.objects.get(), "release"))
    assert Lease.objects.get().expires_at <= timezone.now()


def test_an_upload_needs_the_csrf_token_and_a_stranger_is_turned_away_first(operator):
    client = Client(enforce_csrf_checks=True)
    assert client.post("/admin/files/").status_code == 302
    client.force_login(operator)
    assert upload(client, "items", b"question,answer\nq,a\n").status_code == 403
