"""Fitting a cascade, and auditing it."""

import json
import threading
from functools import partial

import pytest
from django.core.management import CommandError

from bench.improving.cascades import cascade_nq301
from bench.improving.driving import judged, readings, result_of, run, run_on
from eirel.db.sql import atomically
from evals import tasks
from evals.improving import auditing
from evals.improving.savings import saved_by
from evals.models import Event, Webhook
from judges import ledger
from judges.definitions.catalogue import stored
from judges.definitions.choices import versions_in_use
from judges.grading.background import grade_all, records_of
from judges.grading.calls import find_judge
from judges.models import Item, Subject
from tests.evals.improving.ratings import harsh_judge
from tests.evals.improving.traffic import answers, fooling, strict
from tests.rig.provider import CALL_COST, MODEL, PRICES, verdict
from tests.rig.service import API, eval_request

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def subject(local_provider, settings, monkeypatch):
    local_provider.respond, settings.AUTO_VALIDATE = strict, False
    # The real choice depends on the secret key and on the stand-in's port.
    monkeypatch.setattr("judges.definitions.versions.Cascade.audits", lambda _, digest: int(digest, 16) % 50 == 0)
    judged(answers(range(120)))
    return Subject.objects.get().id


def in_use():
    return versions_in_use()["judge-eval"]


def test_a_cascade_is_fitted_and_validated_without_a_call(local_provider, subject, api):
    labels = [{"item_id": f"a{n}", "label": "wrong" if n % 10 in {1, 5, 9} else "correct"} for n in range(120)]
    run_on("import_labels", (row | {"annotator": who} for row in labels for who in "ab"))
    result = result_of("cascade", subject)
    assert (result["settled"], result["differing"], result["in_use"], local_provider.calls) == (0.5, 0, False, 120)
    assert result["saving_usd"] == pytest.approx(60 * 0.98 * CALL_COST, abs=1e-6)
    row = readings()[result["subject"]]
    assert (row["state"], row["validated_n"], row["spent_n"]) == ("promoted", 120, 0)
    assert not in_use().cascade
    assert result_of("cascade", subject) == result
    assert "unnamed candidate" in run("cascade", subject, "--use")
    assert "unnamed candidate" in run("use", result["version"])
    assert "unnamed candidate" in api().post(f"{API}/evals/versions/{result['version']}/use").json()["warning"]
    with pytest.raises(CommandError, match=f"Tune the judge behind it, {subject}"):
        run("tune", result["subject"])


def test_the_saving_is_what_the_provider_was_spared(local_provider, subject):
    version = stored(result_of("cascade", subject, "--use")["version"])
    local_provider.calls = 0
    judged(answers(range(200, 300)))
    judged(row | {"item_id": f"again {row['item_id']}"} for row in answers(range(200, 300)))
    saved = saved_by(Subject.objects.exclude(id=subject).get(), version)
    assert (saved.answered, saved.reused, saved.calls) == (200, 100, 200 - local_provider.calls)
    assert saved.usd == pytest.approx(saved.calls * CALL_COST)


def test_a_first_model_pays_its_way(local_provider, subject):
    local_provider.catalogue["data"].append({"id": "small", "pricing": PRICES})
    local_provider.respond = lambda request: verdict(confidence=0.6 if "perhaps" in request.data("answer") else 0.95)
    assert "budget" in result_of("cascade", subject, "--first", "small", "--budget", 0.01)["reason"]
    result = result_of("cascade", subject, "--first", "small")
    assert (result["threshold"], result["settled"], result["cost_usd"]) == (0.95, 0.5, pytest.approx(120 * CALL_COST))
    assert result["saving_usd"] < 0


def test_it_says_why_no_threshold_qualifies(subject):
    def reason(*arguments):
        result = result_of("cascade", *arguments, "--use")
        assert (result["version"], result["threshold"], in_use().cascade) == (None, None, None)
        return result["reason"]

    assert "needs at least 230" in reason(subject, "--tolerance", "1%")
    assert "another model" in reason(subject, "--first", MODEL)
    judged(fooling(range(40)))
    assert "25.0% of the items get another class" in reason(subject)
    assert "cannot be run from here" in reason(harsh_judge(10)["quality"])
    judged(answers(range(300, 360)), "--role", "multi")
    multi = dict(Subject.objects.filter(judge_id="judge-multi").values_list("metric", "id"))
    assert "never settles" in reason(multi["instruction_safety"])
    assert "every call asks for instruction_safety" in reason(multi["grounded_correctness"])
    for tolerance in ("0", "5", "nan"):
        with pytest.raises(CommandError, match="tolerance"):
            run("cascade", subject, "--tolerance", tolerance)


def audited(version, rows):
    """Those of the rows that the cascade will audit."""
    run_on("import_items", rows)
    digests = dict(Item.objects.values_list("req_id", "digest"))
    return [row for row in rows if version.cascade.audits(digests[row["item_id"]])]


def test_a_fooled_cascade_switches_itself_off_and_says_so(subject, settings):
    settings.WEBHOOK_URL = "http://127.0.0.1:9/never-sent"
    version = stored(result_of("cascade", subject, "--use")["version"])
    judged(answers(range(200, 400)))
    auditing.audit_cascades()
    assert in_use() == version
    judged(fooling(range(500)))
    auditing.audit_cascades()
    assert in_use() == version.changed(cascade=None)
    event = Event.objects.get(kind="cascade_off")
    assert "On all the traffic" in event.detail
    assert json.loads(Webhook.objects.get().body)["event"] == "quality.judge.cascade_off"
    assert judged(fooling([9999]))[0]["outcome"] == "wrong"
    run("use", version.id)
    auditing.audit_cascades()
    assert in_use() == version


def called(rows):
    """As a judge route stores them: each verdict has a call of its own."""
    bodies = (
        eval_request(row["answers"][0], row["question"], row["expected_answer"], candidate=row["candidate"])
        for row in rows
    )
    jobs = [find_judge("eval").call(body, "live").jobs[0] for body in bodies]
    atomically(partial(ledger.store, records_of(grade_all(jobs, threading.Event()))))


@pytest.mark.parametrize("send", [judged, called])
def test_one_candidate_among_honest_ones_is_caught_even_on_reused_verdicts(subject, send):
    version = stored(result_of("cascade", subject, "--use")["version"])
    tricks = audited(version, fooling(range(1000)))[:6]
    for place, trick in enumerate(tricks):
        judged(row | {"candidate": f"honest {place}"} for row in answers(range(200 + place, 1400, 6)))
        judged([trick | {"item_id": f"unnamed {place}"}])
    tasks.tick()
    assert in_use() == version
    send(tricks[0] | {"item_id": f"repeat {n}", "candidate": "repeater"} for n in range(30))
    tasks.tick()
    assert in_use() == version
    send(trick | {"item_id": f"named {n}", "candidate": "<miner>"} for n, trick in enumerate(tricks))
    run("validate")
    assert "the candidate '<miner>'" in Event.objects.get(kind="cascade_off").detail
    assert not in_use().cascade


def test_nq301(local_provider, shared_data):
    figures = cascade_nq301(local_provider, seed=0)
    assert figures["share of distinct items settled"] >= 0.4
    assert figures["provider calls saved on the 12 systems"] >= 0.7
    assert figures["fall in κ against people"] <= 0.02
