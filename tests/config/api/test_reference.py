"""The document is valid and complete, and the server does what it says."""

import re
import shutil
import subprocess
import sys

import pytest
from drf_spectacular.drainage import GENERATOR_STATS
from openapi_spec_validator import validate
from playwright.sync_api import expect, sync_playwright

from config.openapi.generator import Generator
from eirel.values.problem_types import PROBLEM_TYPES
from eirel.values.problems import Problem
from tests.config.api.contract import DOCUMENT, OPERATIONS, Operation, check, routes
from tests.config.api.world import REJECTED, RIGHT, WRONG
from tests.rig.servers import wait_for
from tests.rig.service import API, ROOT, eval_request, pair_request

CHROMIUM_FLAGS = "gpu quic background-networking component-update sync"


def test_the_document_is_valid_and_raises_no_warning():
    validate(Generator().get_schema(public=True))
    assert not GENERATOR_STATS


def test_names_are_unique():
    ids = [operation.described["operationId"] for operation in OPERATIONS]
    assert len(set(ids)) == len(ids)
    # Pydantic tells two classes of one name apart by their modules.
    assert [name for name in DOCUMENT["components"]["schemas"] if "__" in name] == []


def test_every_problems_type_resolves_for_anyone(world):
    for code, (status, meaning, _) in PROBLEM_TYPES.items():
        assert meaning in world.http.get(Problem(status, code, "").document()["type"]).raise_for_status().text


def test_every_code_that_the_source_raises_has_a_type():
    sources = (
        path
        for package in ("annotation", "config", "eirel", "evals", "judges")
        for path in (ROOT / package).rglob("*.py")
    )
    raised = {found for path in sources for found in re.findall(r'Problem\(\s*\d+,\s*"(\w+)"', path.read_text())}
    assert {"conflict"} <= raised <= PROBLEM_TYPES.keys()


def test_every_api_route_is_documented():
    served = {
        Operation(method, path)
        for path, view in routes()
        if path.startswith(("/v1/", API)) or getattr(getattr(view, "cls", None), "schema", None)
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
        if hasattr(view.cls, method.lower())
    }
    assert served == set(OPERATIONS)


@pytest.mark.parametrize("operation", [each for each in OPERATIONS if "requestBody" in each.described], ids=str)
def test_every_request_has_an_example_that_fits_its_schema(operation):
    check(operation.example, operation.described["requestBody"]["content"]["application/json"]["schema"])


@pytest.mark.parametrize("operation", OPERATIONS, ids=str)
def test_every_request_example_succeeds_as_documented(world, operation):
    response = operation.send(world, world.token())
    assert response.is_success, response.text
    operation.check(response)
    assert '"rejected":[{' not in response.text


@pytest.mark.parametrize("operation", [each for each in OPERATIONS if each.example], ids=str)
def test_every_optional_field_may_be_null(world, operation):
    reference = operation.described["requestBody"]["content"]["application/json"]["schema"]
    fields = DOCUMENT["components"]["schemas"][reference["$ref"].rpartition("/")[2]]["properties"]
    body = dict.fromkeys(fields) | operation.example
    check(body, reference)
    assert operation.send(world, world.token(), body=body).is_success


def test_readings_of_every_kind_are_as_documented(world):
    def readings():
        listing = Operation("GET", f"{API}/evals/judges")
        (document,) = listing.check(listing.send(world, world.token("viewer")))
        by_id = {reading["subject"]["id"]: reading for reading in document["subjects"]}
        return by_id[world.subjects["promoted"]]["anchor"] and {name: by_id[id] for name, id in world.subjects.items()}

    found = wait_for(readings, what="a look at the anchors")
    assert found["promoted"]["state"] == found["pairwise"]["state"] == "promoted"
    assert found["promoted"]["spend"] and "threshold" in found["promoted"]["selective_risk"]
    assert found["pairwise"]["swap_flip"] == 0
    assert found["refused"]["refusals"][0]["floor"] == "JudgeKappaFloor"


@pytest.mark.parametrize(
    ("route", "filled"), [("history", "demotions"), ("estimate", "classes"), ("disagreements", "items")]
)
def test_each_subjects_documents_are_as_documented(world, route, filled):
    operation = Operation("GET", f"{API}/evals/judges/{{subject}}/{route}")
    every_id = [reading["subject"]["id"] for reading in world.get(f"{API}/evals/judges")["subjects"]]
    documents = {id: operation.check(operation.send(world, world.token(), {"subject": id}))[0] for id in every_id}
    assert documents[world.subjects["demoted"]][filled]


def test_the_results_of_every_role_are_as_documented(world):
    operation = Operation("GET", "/v1/judge/batches/{id}/results")
    for role, batch in world.batches.items():
        lines = operation.check(operation.send(world, world.token(), {"id": batch}))
        # These two fail closed: content that stops the judge gets a result.
        assert ["error" in line for line in lines] == [False, False, role not in {"multi", "task"}]


@pytest.mark.parametrize(
    ("path", "body", "key"),
    [
        ("/v1/judge/eval", eval_request(RIGHT, segment="gold"), "accepted"),
        ("/v1/judge/eval", eval_request(REJECTED), "code"),
        ("/v1/judge/multi", eval_request(panel=3), "votes"),
        ("/v1/judge/multi", eval_request(applicable_metrics=[]), "evidence"),
        ("/v1/judge/pairwise", pair_request(WRONG, RIGHT), "category_scores"),
        ("/v1/judge/pairwise", pair_request(swap=True), "flipped"),
        ("/v1/judge/eval/composite", {"outcome": "hallucinated"}, "knockout_reason"),
        (f"{API}/outcomes", {"outcomes": [7, {"req_id": "unknown", "label": "correct"}]}, "rejected"),
    ],
)
def test_rarer_responses_are_as_documented(world, path, body, key):
    operation = Operation("POST", path)
    (document,) = operation.check(operation.send(world, world.token(), body=body))
    assert document[key]


def test_a_claim_and_an_empty_claim_are_as_documented(world):
    world.post("/v1/judge/pairwise", pair_request(segment="to-claim"))
    operation = Operation("POST", f"{API}/evals/annotation-queue/claim")
    body = operation.example | {"segment": "to-claim"}
    claims = [operation.check(operation.send(world, world.token(), body=body))[0] for _ in range(2)]
    assert [len(claim["items"]) for claim in claims] == [1, 0]


def test_anyone_is_served_the_document_as_json(world):
    assert world.http.get("/api/schema", headers={"Accept": "text/html"}).json() == DOCUMENT


def test_starting_the_server_does_not_build_the_document(service):
    script = (
        "import sys, config.asgi, config.urls; print(sorted(m for m in sys.modules if m.startswith('config.openapi.')))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], env=service.env, cwd=ROOT, capture_output=True, text=True)
    assert loaded.stdout.strip() == str([f"config.openapi.{name}" for name in ("options", "urls", "views")])


def test_the_deployment_checks_are_clean(service):
    service.env["EIREL_HTTPS"] = "on"
    assert "no issues" in service.run("check", "--deploy", "--fail-level", "WARNING").stdout


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_works_with_nothing_from_elsewhere(world):
    flags = ["--no-first-run", *(f"--disable-{name}" for name in CHROMIUM_FLAGS.split())]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        fetched, errors = [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{world.service.url}/api")
        expect(page.locator(".opblock")).to_have_count(len(OPERATIONS), timeout=30_000)
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill(world.tokens["admin"])
        page.get_by_role("button", name="Apply credentials").click()
        page.locator(".modal-ux .btn-done").click()
        page.get_by_text("Grade an answer against a reference").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"outcome": "correct"', timeout=30_000)
    assert errors == []
    assert [url for url in fetched if not url.startswith((world.service.url, "data:"))] == []
