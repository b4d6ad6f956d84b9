"""What the read routes keep from those who label, how much they give, and that they write nothing."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evals.models import Run, Webhook
from evals.validation import findings, registry
from evals.validation.promotion import Kind
from evals.validation.readings import find_subject
from tests.evals.validation.asking import JUDGES, kinds, promoted_subject, validate
from tests.rig.ledger import gold_set, judge, label, subject, truth, with_errors


def without(document, keys):
    if isinstance(document, list):
        return [without(each, keys) for each in document]
    if isinstance(document, dict):
        return {key: without(value, keys) for key, value in document.items() if key not in keys}
    return document


@pytest.mark.parametrize("errors", [5, 25], ids=["promoted", "refused"])
@pytest.mark.parametrize("holder", [("annotator",), ("admin", "cut", ["evals:read", "quality:write"])])
def test_what_an_annotator_reads_is_the_same_whatever_the_judge_said(api, admin, errors, holder):
    for name, verdict in (("agrees", "correct"), ("differs", "wrong"), ("abstains", "")):
        judge([*with_errors(truth(60), errors), verdict], subject(judge=name), confidence=0.9)
    gold_set(61)
    ids = [row["subject"]["id"] for row in admin.get(JUDGES).json()["subjects"]]
    assert len({validate(admin, each)["kappa"] for each in ids}) == 3
    annotator, own = api(*holder), {"subject", "at", "last_run"}
    document = annotator.get(JUDGES).json()
    first, *others = without(document["subjects"], own)
    assert (others, first["state"] == "promoted") == ([first, first], errors == 5)
    assert "withheld" in document["notes"][0]
    first, *others = (without(annotator.get(f"{JUDGES}/{each}/history").json(), own) for each in ids)
    assert (others, len(first["records"])) == ([first, first], 1)
    assert annotator.get(f"{JUDGES}/{ids[0]}/disagreements").status_code == 403
    assert "kappa" in api("viewer").get(JUDGES).json()["subjects"][0]


def test_history_is_paged(admin, command):
    subject_id = promoted_subject(admin)
    run, path = Run.objects.get(), f"{JUDGES}/{subject_id}/history"
    records = [json.dumps(json.loads(run.record) | {"gold_revision": str(number)}) for number in range(249)]
    Run.objects.bulk_create(Run(subject_id=subject_id, at=run.at, record=record) for record in records)
    pages = [admin.get(path).json()]
    while pages[-1]["next_offset"]:
        pages.append(admin.get(path, {"offset": pages[-1]["next_offset"]}).json())
    assert [len(page["records"]) for page in pages] == [100, 100, 50]
    assert [record["gold_revision"] for page in pages for record in page["records"]][:-1] == [
        str(number) for number in reversed(range(249))
    ]
    assert admin.get(path, {"limit": 1001}).status_code == 400
    assert len(json.loads(command("validate", "--json"))["history"][0]["records"]) == 100


def test_reading_writes_nothing_and_still_knows_a_new_version(admin):
    promoted_subject(admin)
    new = judge(truth(3), subject(model="m2"))
    Run.objects.update(record="damaged")
    with CaptureQueriesContext(connection) as queries:
        states = [row["state"] for row in admin.get(JUDGES).json()["subjects"]]
        before = admin.get(f"{JUDGES}/{new}/history").json()
    assert [query["sql"] for query in queries if not query["sql"].startswith("SELECT")] == []
    assert (states, kinds(admin, new)) == (["never_validated", "version_changed"], ["reset_version_change"])
    registry.observe_new_subjects()
    assert admin.get(f"{JUDGES}/{new}/history").json() == before


def test_a_narrow_demotion_keeps_its_reason_until_the_judge_is_promoted_again(admin):
    subject_id = promoted_subject(admin, errors=15)
    label("first", ["wrong"], start=30)
    for _ in range(2):
        demotion = validate(admin, subject_id)["demotion"]
        assert "κ is 0.466, and the floor is 0.5. That is near enough" in demotion["detail"]
    gold_set(60)
    assert validate(admin, subject_id)["demotion"] is None


def test_a_page_reads_what_the_last_run_found_and_not_the_gold_set(admin, django_assert_num_queries):
    subject_id = promoted_subject(admin)
    found = find_subject(subject_id)
    with django_assert_num_queries(1):
        seen = findings.of(found)
    assert (seen["confusion"], sum(seen["disagreements"].values()), sum(seen["labelled"].values())) == (
        [[27, 3], [2, 28]],
        5,
        60,
    )
    with CaptureQueriesContext(connection) as queries:
        assert admin.get(f"{JUDGES}/{subject_id}/disagreements").json()["total"] == 5
    assert not [query for query in queries if "annotation_pick" in query["sql"]]
    label("first", ["wrong"], start=30)
    assert admin.get(f"{JUDGES}/{subject_id}/disagreements").json()["total"] == 6


def test_news_reaches_the_timeline_and_the_webhook_and_changes_no_standing(admin, settings):
    subject_id = promoted_subject(admin)
    validate(admin, subject_id)
    settings.WEBHOOK_URL = "http://127.0.0.1/never-called"
    registry.announce(find_subject(subject_id), Kind.CASCADE_OFF, "It disagreed.")
    assert validate(admin, subject_id)["state"] == "promoted"
    assert kinds(admin, subject_id) == ["promoted", "repromoted", "cascade_off"]
    body = json.loads(Webhook.objects.get().body)
    assert (body["event"], body["detail"]) == ("quality.judge.cascade_off", "It disagreed.")
