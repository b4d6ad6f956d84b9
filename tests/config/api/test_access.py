"""Every route and page, as everybody."""

import re

import pytest

from eirel.models import ROLE_SCOPES, SCOPES
from tests.config.api.contract import OPERATIONS, Operation, problem_in, routes
from tests.config.api.world import CANARY
from tests.rig.service import API

# Each role may do all that those before it may.
RANKS = ["nobody", "viewer", "annotator", "admin"]
JUDGE, READ, WRITE, LABEL, CONTENT = "judge:call", "evals:read", "evals:write", "quality:write", "content:read"

# The least role that may call each route, and the scopes that its token needs. These are promises, so they are
# written out. A route that is not here is held to what the reference says of it.
PROMISED = {
    "GET /healthz": ("nobody", []),
    "GET /readyz": ("nobody", []),
    "GET /metrics": ("viewer", [READ]),
    "POST /v1/judge/eval": ("admin", [JUDGE]),
    "POST /v1/judge/multi": ("admin", [JUDGE]),
    "POST /v1/judge/pairwise": ("admin", [JUDGE]),
    "POST /v1/judge/task": ("admin", [JUDGE]),
    "POST /v1/judge/eval/composite": ("admin", [JUDGE]),
    "POST /v1/judge/rubric/{name}": ("admin", [JUDGE]),
    "POST /v1/judge/batches": ("admin", [JUDGE]),
    "GET /v1/judge/batches/{id}": ("admin", [JUDGE]),
    "POST /v1/judge/batches/{id}/cancel": ("admin", [JUDGE]),
    "POST /v1/judge/batches/{id}/retry": ("admin", [JUDGE]),
    "GET /v1/judge/batches/{id}/results": ("admin", [JUDGE, CONTENT]),
    "GET /v1/judge/batches/{id}/feedback": ("admin", [JUDGE, CONTENT]),
    f"POST {API}/evals/annotation-queue/claim": ("annotator", [LABEL, CONTENT]),
    f"POST {API}/evals/annotation-queue/release": ("annotator", [LABEL]),
    f"POST {API}/outcomes": ("annotator", [LABEL]),
    f"GET {API}/evals/judges": ("viewer", [READ]),
    f"GET {API}/evals/judges/{{subject}}/history": ("viewer", [READ]),
    f"GET {API}/evals/judges/{{subject}}/estimate": ("viewer", [READ]),
    f"GET {API}/evals/judges/{{subject}}/disagreements": ("admin", [READ, CONTENT]),
    f"POST {API}/evals/judges/{{subject}}/validate": ("admin", [WRITE]),
    f"POST {API}/evals/verdicts": ("admin", [WRITE]),
    f"GET {API}/evals/rubrics": ("admin", [WRITE]),
    f"POST {API}/evals/rubrics": ("admin", [WRITE]),
    "POST /label/next": ("annotator", [LABEL, CONTENT]),
    "POST /label/unskip": ("annotator", [LABEL, CONTENT]),
}
# A verdict could be worked out from these, so they are for viewers and admins but not for annotators.
BLIND = re.compile(r"GET .*/(metrics|estimate|trend|ranking|versus)$")


def stated_scopes(operation):
    return [scope for way in operation.described["security"] for scope in way.get("bearer", ())]


def least_role(operation):
    if "the admin role" in operation.described["description"]:
        return "admin"
    return next(role for role in RANKS if ROLE_SCOPES.get(role, set()).issuperset(stated_scopes(operation)))


STATED = {str(operation): (least_role(operation), stated_scopes(operation)) for operation in OPERATIONS}
API_ROUTES = STATED | PROMISED
# It suits each of the labelling page's own routes, as unknown fields are ignored.
PAGE_REQUEST = {"k": 1, "strategy": "starved_segments", "req_ids": ["capital-1"]}
# What a GET gives nobody, a viewer, an annotator and an admin: a status, or where it sends them.
PAGES = {
    "/": ["/sign-in/", 200, "/label/", "/admin/"],
    "/sign-in/": [200, 200, 200, 200],
    "/sign-out/": [405, 405, 405, 405],
    "/invitation/{uidb64}/{token}/": [410, 410, 410, 410],
    "/label/": ["/sign-in/", 403, 200, 200],
    "/api": [200, 200, 200, 200],
    "/api/schema": [200, 200, 200, 200],
    "/tt/api/problems/{code}": [404, 404, 404, 404],
}
ADMIN_SIGN_IN = {"/admin/login/", "/sign-in/"}
ADMIN_PAGES = sorted({path for path, _ in routes() if path.startswith("/admin/")} - {"/admin/login/", "/admin/logout/"})


def call(world, route, headers):
    operation = Operation(*route.split())
    if operation in OPERATIONS:
        return operation.send(world, headers)
    return world.http.post(operation.path, json=PAGE_REQUEST, headers=headers)


def visit(world, page, headers, method="GET"):
    path = re.sub(r"\{\w+\}", world.ids["subject"] if "subject" in page else "1", page)
    response = world.http.request(method, path, headers=headers | {"Accept": "text/html"})
    is_redirect = response.has_redirect_location
    return response.headers["Location"].partition("?")[0] if is_redirect else response.status_code, response.text


def check_access(response, role, route):
    if RANKS.index(role) >= RANKS.index(API_ROUTES[route][0]) and not (role == "annotator" and BLIND.match(route)):
        assert response.is_success, response.text
    elif role == "nobody":
        problem_in(response, 401, "unauthenticated")
        assert response.headers["WWW-Authenticate"] == "Bearer"
    else:
        problem_in(response, 403, "forbidden")


def test_the_tables_hold_every_route():
    assert {path for path, _ in routes() if not path.startswith("/admin/")} == {
        *(route.split()[1] for route in API_ROUTES),
        *PAGES,
    }


def test_the_reference_states_what_is_promised():
    assert {
        route: STATED[route] for route in PROMISED if not route.startswith("POST /label/")
    }.items() <= PROMISED.items()


def test_only_the_probes_are_public_and_a_viewer_changes_nothing():
    assert {route for route, (least, _) in STATED.items() if least == "nobody"} == {"GET /healthz", "GET /readyz"}
    assert all(route.startswith("GET") for route, (least, _) in STATED.items() if least == "viewer")


@pytest.mark.parametrize("route", API_ROUTES)
def test_a_route_by_role(world, route):
    check_access(call(world, route, {}), "nobody", route)
    for role in RANKS[1:]:
        for credentials in (world.token(role), world.session(role)):
            response = call(world, route, credentials)
            check_access(response, role, route)
            assert role != "viewer" or CANARY not in response.text


@pytest.mark.parametrize("route", API_ROUTES)
def test_a_narrowed_token_does_only_what_its_scopes_allow(world, route):
    _, needed = API_ROUTES[route]
    for scope in SCOPES:
        response = call(world, route, world.token(f"without {scope}"))
        if scope in needed:
            assert scope in problem_in(response, 403, "forbidden")
        else:
            assert response.is_success, response.text
    check_access(call(world, route, world.token("admin as annotator")), "annotator", route)
    check_access(call(world, route, world.token("lowered to viewer")), "viewer", route)


@pytest.mark.parametrize("route", API_ROUTES)
def test_dead_credentials_count_as_none(world, route):
    genuine = world.tokens["admin"]
    forged = genuine[:-1] + ("1" if genuine.endswith("0") else "0")
    for credentials in [
        *map(world.token, ["expired", "revoked", "deactivated"]),
        *({"Authorization": value} for value in [f"Bearer {forged}", f"Basic {genuine}", "Bearer", ""]),
        world.session("deactivated"),
        world.session("admin") | world.token("revoked"),
    ]:
        check_access(call(world, route, credentials), "nobody", route)


@pytest.mark.parametrize("route", [route for route in API_ROUTES if route.startswith("POST")])
def test_a_session_cannot_be_used_from_another_site(world, route):
    for credentials in [
        world.session("admin", csrf=None),
        world.session("admin", csrf="x" * 32),
        world.session("admin") | {"Origin": "https://elsewhere.example"},
    ]:
        assert "CSRF" in problem_in(call(world, route, credentials), 403, "forbidden")


def test_stored_text_reaches_only_those_with_its_scope(world):
    # A call to a judge is answered with its reasons about the text that the caller has just sent.
    reading = [route for route in API_ROUTES if not re.match("POST /v1/judge/(pairwise|task|rubric)", route)]
    with_text = {route for route in reading if CANARY in call(world, route, world.token()).text}
    assert {route.rpartition("/")[2] for route in with_text} >= {"feedback", "disagreements"}
    for batch in world.batches.values():
        for route in reading:
            if (operation := Operation(*route.split())) in OPERATIONS:
                assert CANARY not in operation.send(world, world.token(f"without {CONTENT}"), {"id": batch}).text


def test_only_an_admins_token_may_label_in_anothers_name(world):
    body = {"outcomes": [{"req_id": "capital-1", "label": "correct", "annotator": "somebody-else"}]}
    accepted = {
        name: world.service.post(f"{API}/outcomes", body, world.token(name))["accepted"]
        for name in ("annotator", "admin as annotator", "admin only labelling", "admin")
    }
    assert accepted == {"annotator": 0, "admin as annotator": 0, "admin only labelling": 0, "admin": 1}


@pytest.mark.parametrize("page", PAGES)
def test_a_page_by_role(world, page):
    seen = [visit(world, page, headers) for headers in [{}, *map(world.session, RANKS[1:])]]
    assert [outcome for outcome, _ in seen] == PAGES[page]
    assert not any(CANARY in text for _, text in seen[:2])
    assert visit(world, page, world.token())[0] == PAGES[page][0], "A token opens no page"


@pytest.mark.parametrize("page", ["/sign-in/", "/sign-out/", "/admin/login/", "/admin/logout/"])
def test_a_form_needs_its_csrf_token(world, page):
    assert visit(world, page, world.session("admin", csrf=None), "POST")[0] == 403


@pytest.mark.parametrize("page", ADMIN_PAGES)
def test_the_admin_opens_only_to_an_admins_session(world, page):
    for headers in [{}, world.token(), *map(world.session, ["viewer", "annotator", "deactivated"])]:
        assert visit(world, page, headers)[0] in ADMIN_SIGN_IN
        assert visit(world, page, headers, "POST")[0] in {*ADMIN_SIGN_IN, 403}
    assert visit(world, page, world.session("admin"))[0] not in {*ADMIN_SIGN_IN, 500}
    assert visit(world, page, world.session("admin", csrf=None), "POST")[0] == 403
