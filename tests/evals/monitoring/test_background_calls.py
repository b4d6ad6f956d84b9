"""What the loop asks the provider for by itself: swap sets, replays and anchors."""

import hashlib
import hmac
import json
import threading
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from annotation.labels import labelling
from eirel.runtime.event_loop import run_on_loop
from evals.models import Webhook
from evals.monitoring import budget, webhooks
from evals.monitoring.loop import tick
from evals.validation import readings
from judges import ledger
from judges.definitions.catalogue import remember
from judges.grading.background import grade_all
from judges.grading.calls import configured_judge
from judges.grading.responses import respond
from judges.ledger.records import Trust
from judges.models import Subject, Verdict
from judges.provider.asking import close_provider
from tests.evals.monitoring.stand_in import honest, labelled_traffic, reading, traffic
from tests.rig.provider import CALL_COST, USAGE, Provider, Reply, completion, error, verdict
from tests.rig.service import eval_request, pair_request

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_loop_runs_the_swap_set_once(model):
    labelled_traffic(role="pairwise")
    tick(), tick(), tick()
    row = reading()
    assert (row["state"], row["swap_flip"], row["swap_pairs"], model.calls) == ("promoted", 0, 60, 120)
    assert row["spend"]["by_purpose"]["swap"]["usd"] == pytest.approx(60 * CALL_COST)


def test_a_judge_that_follows_the_slot_is_refused(model):
    labelled_traffic(role="pairwise")
    model.respond = lambda _: verdict(winner="A")
    tick()
    assert [refusal["floor"] for refusal in reading()["refusals"]] == ["SwapFlipCeiling"]


def test_a_replay_waits_on_the_budget_and_goes_on_the_next_day(model, settings):
    labelled_traffic()
    tick()
    settings.JUDGE_MODEL, settings.BACKGROUND_BUDGET_USD = "new", 35.5 * CALL_COST
    traffic([100])
    tick(), tick()
    assert (reading("new")["state"], reading("new")["waiting_on_budget"]) == ("version_changed", True)
    assert budget.spent_today() == (pytest.approx(35 * CALL_COST), 0)
    budget.DailySpend.objects.update(day="2000-01-01")
    tick()
    assert (reading("new")["state"], reading("new")["waiting_on_budget"]) == ("promoted", False)
    assert Verdict.objects.filter(purpose="replay").count() == 60


@pytest.mark.parametrize(("usd", "calls"), [(2, 25), (0, 0)])
def test_calls_of_unknown_price_are_capped_by_count(model, settings, monkeypatch, usd, calls):
    monkeypatch.setattr(budget, "MAX_UNPRICED_CALLS", 25)
    labelled_traffic()
    settings.JUDGE_MODEL, settings.BACKGROUND_BUDGET_USD = "unpriced", usd
    traffic([100])
    tick(), tick()
    assert (model.calls - 61, reading("unpriced")["waiting_on_budget"]) == (calls, True)


@pytest.mark.parametrize("billed", ["by its tokens", "by the provider's word", "by a provider that lists no price"])
def test_calls_that_turn_dear_pass_the_budget_by_one_call_at_most(model, settings, billed):
    labelled_traffic(150)
    settings.JUDGE_MODEL = "dear"
    if "no price" not in billed:
        model.catalogue["data"].append({"id": "dear", "pricing": {"prompt": 1, "completion": 50}})
    run_on_loop(close_provider())
    traffic([1000])
    cheap_until, dear = model.calls + 21, {"prompt_tokens": 0, "completion_tokens": 2000}

    def respond(request):
        usage = dear if model.calls > cheap_until else USAGE
        if "tokens" not in billed:
            usage = USAGE | {"cost": 0.1 if usage is dear else 0.001}
        return Reply(honest(request).body | {"usage": usage})

    model.respond = respond
    tick(), tick()
    assert 1.9 <= budget.spent_today()[0] <= 2.1
    assert reading("dear")["waiting_on_budget"]


@pytest.mark.parametrize("change", ["endpoint", "panel"])
def test_another_endpoint_or_panel_size_is_revalidated_with_no_new_labels(model, settings, change):
    labelled_traffic()
    tick()
    if change == "endpoint":
        settings.JUDGE_BASE_URL = model.url.replace("127.0.0.1", "localhost")
        run_on_loop(close_provider())
    call = configured_judge("eval").call(eval_request("good again", panel=3 if change == "panel" else 1), "live")
    with transaction.atomic():
        ledger.store([grading.record for grading in grade_all(call.jobs, threading.Event())])
    remember(call.jobs[0].version)
    new = Subject.objects.latest("first_seen")
    assert readings.reading_of(new)["state"] == "version_changed"
    tick()
    assert (readings.reading_of(new)["state"], new.verdicts.filter(purpose="replay").count()) == ("promoted", 60)


def test_a_replay_outlasts_spent_credit(model, settings):
    labelled_traffic()
    settings.JUDGE_MODEL = "new"
    traffic([100])
    model.respond = lambda _: error(402)
    tick()
    assert model.calls < 70
    model.respond = honest
    tick()
    assert (reading("new")["state"], reading("new")["abstained_n"]) == ("promoted", 0)


@pytest.mark.parametrize(
    ("trust", "require_certified", "evidence", "accepted"),
    [
        (Trust(), False, "reported", None),
        (Trust("provisional", 0.9), False, "measured", True),
        (Trust("provisional", 0.95), True, "reported", False),
        (Trust("certified"), True, "measured", None),
    ],
)
def test_a_response_says_how_far_it_is_trusted(model, settings, trust, require_certified, evidence, accepted):
    settings.REQUIRE_CERTIFIED = require_certified
    model.respond = lambda _: verdict()
    call = configured_judge("multi").call(eval_request(), "live")
    gradings = grade_all(call.jobs, threading.Event())
    subject_ids = [subject.id for subject in call.jobs[0].subjects.values()]
    response = respond(call, gradings, dict.fromkeys(subject_ids, trust))
    assert (response["evidence"], response.get("accepted")) == (evidence, accepted)
    assert respond(call, gradings, dict.fromkeys(subject_ids[1:], trust))["evidence"] == "reported"


def test_webhooks_are_signed_retried_and_in_order(model, settings):
    receiver = Provider()
    receiver.script(Reply(status=500), Reply())
    settings.WEBHOOK_URL, settings.WEBHOOK_SECRET = f"{receiver.url}/hook", "secret"
    rows = labelled_traffic()
    tick()
    labelling.submit([row | {"label": "correct"} for row in rows], "first")
    tick()
    webhooks.deliver_due()
    assert (receiver.calls, Webhook.objects.earliest("id").last_error) == (1, "The receiver answered 500.")
    # The clock has been set back by a day.
    Webhook.objects.update(due_at=timezone.now() + timedelta(days=1))
    webhooks.deliver_due(), webhooks.deliver_due()
    receiver.stop()
    assert [request.body["event"].split(".")[-1] for request in receiver.requests] == [
        "promoted",
        "promoted",
        "demoted",
    ]
    for request in receiver.requests:
        assert (
            request.header("x-eirel-signature")
            == f"sha256={hmac.new(b'secret', request.raw, hashlib.sha256).hexdigest()}"
        )


@pytest.mark.parametrize(("unreadable", "result"), [(2, "pass"), (3, "marginal"), (10, "marginal"), (11, "fail")])
def test_calibrate_counts_readable_first_replies(model, command, write, unreadable, result):
    spoiled = {f"answer {number}" for number in range(unreadable)}
    model.respond = lambda request: (
        completion("Hmm.") if request.data("answer") in spoiled and "earlier" not in request.prompt else verdict()
    )
    path = write("items.jsonl", [eval_request(f"answer {number}") for number in range(100)])
    report = json.loads(command("calibrate", path, "--json"))
    assert report["readable"] == {"first_replies": 100, "share": (100 - unreadable) / 100, "result": result}


def test_calibrate_finds_position_bias(model, command, write):
    path = write("pairs.jsonl", [pair_request(f"good {number}", "bad") for number in range(20)])
    fair = json.loads(command("calibrate", path, "--json"))["position_bias"]
    assert (fair["flip_rate"], fair["first_slot_share"]) == (0, 0.5)
    model.respond = lambda _: verdict(winner="A")
    biased = json.loads(command("calibrate", path, "--json"))["position_bias"]
    assert (biased["flip_rate"], biased["first_slot_share"], biased["first_slot_p_value"] < 0.001) == (1, 1, True)
    assert "Flip rate (of 20 pairs): 1.000" in command("calibrate", path)


def test_a_webhook_that_cannot_connect_keeps_its_reason_and_not_its_address(settings):
    receiver = Provider()
    receiver.stop()
    settings.WEBHOOK_URL = f"{receiver.url}/secret-path"
    Webhook.objects.create(body="{}")
    webhooks.deliver_due()
    assert Webhook.objects.get().last_error == "Could not connect: check the receiver's name, port and certificate."
