"""Stored versions and the choice among them, in real processes."""

import json

import pytest

from tests.rig.provider import MODEL, Provider, error, verdict
from tests.rig.servers import free_port, wait_for
from tests.rig.service import API, eval_request, pair_request

VERSIONS = f"{API}/evals/versions"
TONE = {"name": "tone", "metric": "tone", "labels": ["warm", "cold"], "rubric": "The first wording."}


def versions_of(service, judge_id="judge-eval"):
    return [each for each in service.get(VERSIONS)["versions"] if each["judge_id"] == judge_id]


def in_use(service):
    (version,) = [each for each in versions_of(service) if each["in_use"]]
    return version


def restart(service, *options, **env):
    service.server.terminate()
    service.env |= env
    service.serve(*options)


def judged(service, **fields):
    return service.post("/v1/judge/eval", eval_request(**fields))


def define(server, **changes):
    return server.post(f"{API}/evals/rubrics", TONE | changes)


def test_a_pick_reaches_every_process_and_lasts_until_the_environment_changes(service, provider):
    service.env |= provider.env
    service.serve("--web-only")
    first = judged(service)
    restart(service, "--web-only", EIREL_EVAL_JUDGE_MODEL="second")
    other = f"http://127.0.0.1:{(port := free_port())}/v1/judge/eval"
    kept = service.server
    service.serve("--web-only", port=port)
    service.server = kept

    def models_asked():
        judged(service), service.post(other, eval_request())
        return [request.body["model"] for request in provider.requests[-2:]]

    assert (models_asked(), in_use(service)["model"]) == (["second"] * 2, "second")
    # From a shell that has none of the service's variables.
    env, service.env = service.env, {name: value for name, value in service.env.items() if "JUDGE" not in name}
    service.run("use", first["version"])
    service.env = env
    assert (models_asked(), judged(service)["subject_ids"]) == ([MODEL] * 2, first["subject_ids"])
    assert json.loads(service.run("versions", "--json").stdout) == service.get(VERSIONS)
    restart(service, "--web-only")
    assert in_use(service)["id"] == first["version"]
    restart(service, "--web-only", EIREL_EVAL_JUDGE_MODEL="third")
    restart(service, "--web-only", EIREL_EVAL_JUDGE_MODEL="second")
    assert in_use(service)["model"] == "second"


def test_another_endpoint_is_another_subject_and_its_key_goes_nowhere_else(service, provider):
    service.env |= provider.env
    service.serve("--web-only")
    first, other = judged(service), Provider()
    try:
        restart(service, "--web-only", **other.env)
        assert judged(service)["subject_ids"] != first["subject_ids"]
        refusals = [
            service.http.post(f"{VERSIONS}/{first['version']}/use", headers=service.auth()),
            service.http.post("/v1/judge/eval", json=eval_request(version=first["version"])),
        ]
        assert [response.status_code for response in refusals] == [409, 409]
        assert (provider.calls, other.calls) == (1, 1)
        assert "stand-in-key" not in json.dumps(service.get(VERSIONS))
    finally:
        other.stop()


def test_a_panels_size_is_part_of_its_subject(server, model):
    answers = [judged(server, panel=size) for size in (None, 1, 3, 5)]
    assert len({answer["subject_ids"][0] for answer in answers}) == 3
    model.reset()
    assert (judged(server, version=answers[2]["version"])["subject_ids"], model.calls) == (answers[2]["subject_ids"], 3)
    assert in_use(server)["panel"] == 1


def test_an_edited_rubric_keeps_its_old_text_and_can_be_rolled_back(server, model):
    def prompt(**fields):
        server.post("/v1/judge/rubric/tone", eval_request(**fields))
        return model.requests[-1].body["messages"][0]["content"]

    model.script(verdict(label="warm"))
    first = define(server)["version"]
    assert "first wording" in prompt()
    define(server, rubric="The second wording.")
    assert "second wording" in prompt() and "first wording" in prompt(version=first)
    old, new = versions_of(server, "judge-tone")
    assert (new["parent"], new["author"], new["in_use"], new["prompt"]) == (first, "admin-user", True, prompt())
    assert server.post(f"{VERSIONS}/{first}/use")["in_use"]
    assert prompt() == old["prompt"]


def test_a_version_must_exist_and_be_of_that_judge(server, model):
    pairwise = server.post("/v1/judge/pairwise", pair_request())["version"]
    for version in ("ver-unknown", pairwise):
        response = server.http.post("/v1/judge/eval", json=eval_request(version=version))
        assert (response.status_code, response.json()["detail"][:8]) == (422, "version:")
    assert server.http.post(f"{VERSIONS}/ver-unknown/use", headers=server.auth()).status_code == 404


def test_a_batch_keeps_the_version_that_it_started_with(service, provider):
    service.env |= provider.env
    service.serve("--web-only")
    provider.script(verdict(label="warm"))
    first = define(service)["version"]
    items = [eval_request(candidate="a"), {"bundle": {"question": "?", "answers": ["!"], "notes": "x"}}]
    batch = service.post("/v1/judge/batches", {"role": "tone", "items": items})
    define(service, rubric="The second wording.")
    service.spawn("worker")
    wait_for(lambda: service.get(f"/v1/judge/batches/{batch['id']}")["status"] == "done")
    lines = service.http.get(f"/v1/judge/batches/{batch['id']}/results", headers=service.auth()).text.splitlines()
    assert [(line["version"], line["omitted"]) for line in map(json.loads, lines)] == [(first, []), (first, ["notes"])]
    assert all("first wording" in request.body["messages"][0]["content"] for request in provider.requests)
    assert sorted(service.sql("SELECT candidate FROM judges_call")) == [("",), ("a",)]


def test_a_batch_that_a_wrong_model_held_up_follows_the_mended_setting(service, provider):
    provider.respond = lambda request: verdict() if request.body["model"] == MODEL else error(404)
    service.env |= provider.env | {"EIREL_EVAL_JUDGE_MODEL": "mistyped"}
    service.serve()
    batch = (
        "/v1/judge/batches/" + service.post("/v1/judge/batches", {"role": "eval", "items": [eval_request()] * 3})["id"]
    )
    wait_for(lambda: service.get(batch)["status"] == "paused")
    restart(service, EIREL_EVAL_JUDGE_MODEL=MODEL)
    service.sql("UPDATE judges_batch SET probe_at = created_at")
    wait_for(lambda: service.get(batch)["done"] == 3)


def test_a_rubric_with_its_own_model_and_a_graded_scale(server, model):
    graded = {"name": "clarity", "metric": "clarity", "labels": [1, 2, 3, 4, 5], "meanings": {"5": "Crystal clear."}}
    assert define(server, **graded, model="its-own")["range"] == [1, 5]
    model.script(verdict(label=9), verdict(label=3.5))
    answer = server.post("/v1/judge/rubric/clarity", eval_request())
    assert (answer["label"], answer["score"], answer["decided_by"]) == ("3.5", 3.5, "its-own")
    assert "- 5: Crystal clear." in model.requests[0].body["messages"][0]["content"]
    model.script(*(verdict(label=label) for label in (1, 5, 4)))
    assert server.post("/v1/judge/rubric/clarity", eval_request(panel=3))["label"] == "4"


def test_a_rubric_with_a_range(server, model):
    define(server, name="overall", metric="overall", labels=[], range=[0, 100])
    model.script(verdict(label=72))
    assert server.post("/v1/judge/rubric/overall", eval_request())["score"] == 72
    assert "a number from 0 to 100" in model.requests[0].body["messages"][0]["content"]


def test_a_rubric_for_pairs_maps_a_swapped_verdict_back(server, model):
    assert define(server, name="kinder", metric="kinder", labels=["model_a", "model_b", "tie"])["for_pairs"]
    model.respond = lambda request: verdict(label="model_a" if request.data("answer_a") == "Lyon" else "model_b")
    answer = server.post("/v1/judge/rubric/kinder", pair_request("Paris", "Lyon", swap=True))
    assert (answer["label"], answer["flipped"]) == ("model_b", False)
    model.script(verdict(label="model_a"))
    assert server.post("/v1/judge/rubric/kinder", pair_request(swap=True))["label"] == "tie"


@pytest.mark.parametrize("name", ["faithfulness", "answer-relevance", "task-completion", "tool-use", "toxicity"])
def test_a_ready_rubric_needs_no_defining(server, model, name):
    body = eval_request(expected=None)
    body["bundle"]["contexts"] = ["Paris is the capital."]
    assert server.post(f"/v1/judge/rubric/{name}", body)["label"] == "pass"
    assert name in server.get(f"{API}/evals/rubrics")["ready"]
