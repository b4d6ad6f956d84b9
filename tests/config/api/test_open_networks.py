"""Who may call the judges with no token, and what the log says of callers."""

import socket

import httpx2
import pytest

from tests.config.api.contract import OPERATIONS, Operation, problem_in
from tests.config.api.sending import COMPOSITE, EVAL, OUTCOMES
from tests.config.api.world import CANARY, OPEN_ADDRESS, REJECTED
from tests.rig.service import eval_request

CLOSED_ADDRESS = "127.0.0.3"
PUBLIC = {"/healthz", "/readyz"}
OPEN = {f"/v1/judge/{name}" for name in ("eval", "multi", "pairwise", "task", "eval/composite", "rubric/{name}")}
SCORE = Operation("POST", COMPOSITE)


def client_at(world, address):
    try:
        socket.create_server((address, 0)).close()
    except OSError:
        pytest.skip(f"This system's loopback interface lacks {address}")
    return httpx2.Client(base_url=world.service.url, transport=httpx2.HTTPTransport(local_address=address), timeout=60)


@pytest.fixture(scope="module")
def inside(world):
    with client_at(world, OPEN_ADDRESS) as client:
        yield client


@pytest.fixture(scope="module")
def outside(world):
    with client_at(world, CLOSED_ADDRESS) as client:
        yield client


def logged_for(world, response):
    request_id = response.headers["X-Request-Id"]
    return "\n".join(line for line in world.service.log.splitlines() if f"[{request_id}]" in line)


@pytest.mark.parametrize("operation", OPERATIONS, ids=str)
def test_only_the_judges_are_open_and_only_from_inside(world, inside, outside, operation):
    for client, open_paths in [(inside, PUBLIC | OPEN), (outside, PUBLIC)]:
        assert operation.send(world, {}, client=client).status_code == (200 if operation.path in open_paths else 401)
        assert operation.send(world, world.token(), client=client).is_success
    assert ({} in operation.described["security"]) == (operation.path in OPEN)


@pytest.mark.parametrize(
    "header", ["Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"]
)
def test_a_call_through_a_proxy_needs_a_token(world, inside, outside, header):
    proxied = {header: OPEN_ADDRESS}
    for client in (inside, outside):
        assert "proxy" in problem_in(SCORE.send(world, proxied, client=client), 401, "unauthenticated")
        assert SCORE.send(world, proxied | world.token(), client=client).status_code == 200


def test_a_token_from_inside_is_still_checked(world, inside):
    problem_in(SCORE.send(world, world.token("revoked"), client=inside), 401, "unauthenticated")
    problem_in(SCORE.send(world, world.token("viewer"), client=inside), 403, "forbidden")


def test_a_web_page_inside_cannot_call_the_judges(world, inside):
    problem_in(SCORE.send(world, {"Content-Type": "text/plain"}, client=inside), 415)
    problem_in(SCORE.send(world, {"Host": "rebound.example"}, client=inside), 400)
    preflight = inside.options(EVAL, headers={"Origin": "https://a.example", "Access-Control-Request-Method": "POST"})
    assert "Access-Control-Allow-Origin" not in preflight.headers


def test_a_refusal_is_logged_with_the_address_and_the_setting(world, outside):
    logged = logged_for(world, SCORE.send(world, {}, client=outside))
    assert CLOSED_ADDRESS in logged
    assert "EIREL_OPEN_NETWORKS" in logged


def test_the_log_holds_request_ids_and_no_text_or_secret(world):
    failures = [
        world.http.post(path, json=body, headers=world.token())
        for path, body in [
            (EVAL, eval_request(REJECTED)),
            (EVAL, eval_request(CANARY, panel=CANARY)),
            (OUTCOMES, {"outcomes": CANARY}),
        ]
    ]
    assert [response.status_code for response in failures] == [502, 422, 400]
    for response in failures:
        assert response.json()["code"] in logged_for(world, response)
    everything = world.service.log + "".join(response.text for response in failures)
    api_key, billing_text = world.provider.env["EIREL_EVAL_JUDGE_API_KEY"], "EXAMPLE_ADDRESS"
    for secret in [CANARY, api_key, billing_text, *world.tokens.values(), *world.sessions.values()]:
        assert secret not in everything
