import pytest
from django.db import transaction
from django.test import Client

from annotation.labels import labelling, skips
from annotation.queue import leases
from eirel.accounts.tokens import issue_token
from eirel.models import Role, User
from evals.validation.runs import validate
from judges import ledger
from judges.batches import control
from judges.definitions.rubrics import save_rubric
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewItem, NewVerdict, Record
from judges.models import Rubric, Subject
from tests.rig.service import eval_request


@pytest.fixture
def operator(db):
    return User.objects.create(username="operator", role=Role.ADMIN)


@pytest.fixture
def console(operator):
    client = Client()
    client.force_login(operator)
    return client


@pytest.fixture
def fill(operator, settings):
    """`fill(text)` adds rows of every kind, with `text` wherever a user's words can be. Returns the subject's id."""
    settings.WEBHOOK_URL = "http://127.0.0.1/never-called"

    def fill_with(text, content=None):
        content = content or text
        rubric = Rubric(name=f"r{Rubric.objects.count()}", metric=text, labels=[text, "items"], rubric=text)
        save_rubric(rubric, text)
        key = SubjectKey(text, text, text, text, text, text)
        records = [
            Record(
                NewItem.of({"question": said, "answers": [said], "expected_claims": [said]}, "", text, f"{text}{n}"),
                [NewVerdict(key, "live", label=text if n % 2 or n == 0 else "items", confidence=n / 70, **extra)],
            )
            for n in range(70)
            for said, extra in [(text, {}) if n else (content, {"raw_reply": text, "detail": {"reason": content}})]
        ]
        with transaction.atomic():
            ledger.store(records)
        user = User.objects.create(username=text, role=Role.ANNOTATOR)
        leases.claim(user, 3, "starved_segments", text)
        skips.skip([{"req_id": f"{text}69", "note": text}], user)
        rows = [{"req_id": f"{text}{n}", "label": text if n % 2 else "items", "note": text} for n in range(60)]
        for annotator in (text, "second"):
            assert not labelling.submit(rows, annotator).document()["rejected"]
        validate(Subject.objects.filter(id=key.id))
        issue_token(user, Role.VIEWER, actor=text)
        control.submit({"role": "eval", "items": [eval_request()]}, operator)
        return key.id

    return fill_with
