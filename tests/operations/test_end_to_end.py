"""A judge's whole life, with real processes and no command given."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig.provider import MODEL, verdict
from tests.rig.servers import wait_for
from tests.rig.service import API, eval_request

JUDGES = f"{API}/evals/judges"


def label_what_the_queue_offers(service, annotator):
    headers, queue = service.auth("annotator", annotator), f"{API}/evals/annotation-queue"
    items = service.post(f"{queue}/claim", {"k": 60, "strategy": "starved_segments"}, headers)["items"]
    rows = [{"req_id": item["req_id"], "label": item["output"].split()[0]} for item in items]
    assert service.post(f"{API}/outcomes", {"outcomes": rows}, headers)["rejected"] == []
    service.post(f"{queue}/release", {"req_ids": [item["req_id"] for item in items]}, headers)
    return rows


@pytest.mark.parametrize("layout", ["judged", "distributed"])
def test_promotion_replay_demotion_and_restart(layout, provider, request):
    service = request.getfixturevalue(layout)
    service.env["EIREL_VALIDATE_EVERY_SECONDS"] = "0.5"
    provider.respond = lambda asked: verdict(outcome=asked.data("answer").split()[0])

    def start():
        if layout == "judged":
            return [service.serve()]
        # Two beats send every tick twice, which must not double a transition.
        return [service.serve("--web-only"), *map(service.spawn, ["worker", "beat", "beat"])]

    def restart(running):
        with ThreadPoolExecutor() as stopping:
            assert set(stopping.map(lambda process: process.terminate(), running)) == {0}
        return start()

    def ask(number=0):
        # A question each, as no accept region can rest on a single case.
        request = eval_request(f"{('correct', 'wrong')[number % 2]} {number}", f"Question {number}?")
        return service.http.post("/v1/judge/eval", json=request).json()

    def reading(model):
        return next(row for row in service.get(JUDGES)["subjects"] if row["subject"]["model"] == model)

    def timeline(model):
        entries = service.get(f"{JUDGES}/{reading(model)['subject']['id']}/history")["timeline"]
        return [entry["kind"] for entry in entries if entry["kind"] != "refused"]

    running = start()
    assert {ask(number)["evidence"] for number in range(60)} == {"reported"}
    labelled = {annotator: label_what_the_queue_offers(service, annotator) for annotator in ("first", "second")}
    wait_for(lambda: reading(MODEL)["state"] == "promoted", what="promotion")
    assert (ask()["evidence"], ask()["accepted"], "next_trigger" in reading(MODEL)) == ("measured", True, True)
    assert json.loads(service.run("validate", "--json").stdout)["judges"]["auto_validate"] is True

    service.env["EIREL_EVAL_JUDGE_MODEL"] = "new"
    running = restart(running)
    assert (ask()["evidence"], reading("new")["state"]) == ("reported", "version_changed")
    wait_for(lambda: reading("new")["state"] == "promoted", what="promotion by replay")
    assert ask()["evidence"] == "measured"

    for annotator, rows in labelled.items():
        corrected = [row | {"label": {"correct": "wrong", "wrong": "correct"}[row["label"]]} for row in rows]
        service.post(f"{API}/outcomes", {"outcomes": corrected}, service.auth("annotator", annotator))
    wait_for(lambda: reading("new").get("kappa") == -1, what="demotion")
    assert ask(1000)["evidence"] == "reported"

    restart(running)
    assert timeline("new") == ["reset_version_change", "repromoted", "demoted"]
    assert (timeline(MODEL).count("promoted"), timeline(MODEL)[-1]) == (1, "demoted")
    assert "Traceback" not in service.log
