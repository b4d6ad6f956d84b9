"""Whatever arrives over HTTP, the answer is a problem document that names what is wrong."""

import json

import pytest

from tests.config.api.contract import OPERATIONS, WITH_BODY, Operation, invalid_status, problem_in
from tests.config.api.sending import (
    BATCHES,
    CLAIM,
    COMPOSITE,
    EVAL,
    JSON,
    OUTCOMES,
    RELEASE,
    RUBRICS,
    VERDICTS,
    post,
    send_raw,
    with_field,
)
from tests.rig.service import API, eval_request

# JSON as it is sent, since most of it cannot be made with json.dumps.
NUL, SURROGATE, HUGE = r'"a\u0000b"', r'"a\ud800b"', "9" * 400
NOT_FINITE = ["NaN", "Infinity", "-Infinity", "1e999"]
AWKWARD = [NUL, SURROGATE, HUGE, "NaN", "1e308", "-1", "true", "null", '""', "[[]]", r'{"\ud800": "\u0000"}']


def fields_of(value, prefix=""):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, child in children:
        yield f"{prefix}{name}"
        yield from fields_of(child, f"{prefix}{name}.")


BAD_FIELDS = [
    (EVAL, "segment", [NUL, SURROGATE, "7"]),
    (EVAL, "bundle.question", ["null", "NaN"]),
    (EVAL, "bundle.answers.0", ["null"]),
    (EVAL, "bundle.answers", ["[]", '["a", "b"]', '"a"']),
    (EVAL, "bundle.conversation_recent", ['[{"a": 1}]']),
    (EVAL, "expected_answer", ['""']),
    (EVAL, "panel", [*NOT_FINITE, HUGE, "1.5"]),
    ("/v1/judge/multi", "applicable_metrics", ['["unknown"]']),
    ("/v1/judge/pairwise", "bundle.answers", ['["a"]']),
    ("/v1/judge/task", "baseline_answer", ["7"]),
    (COMPOSITE, "outcome", [NUL, SURROGATE, '"fine"']),
    (COMPOSITE, "latency_ms", [*NOT_FINITE, HUGE, "-1", '"nan"']),
    (COMPOSITE, "pairwise_preference_score", [*NOT_FINITE, "1.01"]),
    (BATCHES, "role", [NUL, SURROGATE, '"unknown"']),
    (BATCHES, "items", ["[]", "{}"]),
    (BATCHES, "items.1.item_id", [NUL, SURROGATE, HUGE]),
    (BATCHES, "items.1.bundle.question", ["7"]),
    (BATCHES, "items.1.cost_usd", NOT_FINITE),
    (CLAIM, "k", [*NOT_FINITE, "0", "true", '"5"']),
    (CLAIM, "strategy", [SURROGATE, '"best"']),
    (CLAIM, "segment", [NUL, SURROGATE]),
    (RELEASE, "req_ids.0", [NUL, SURROGATE]),
    (OUTCOMES, "outcomes", ["{}", "NaN"]),
    (RUBRICS, "name", [NUL, SURROGATE, '"a/b"', '"eval"']),
    (RUBRICS, "rubric", [NUL, SURROGATE, '""']),
]


@pytest.mark.parametrize(("path", "field", "values"), BAD_FIELDS, ids=[f"{row[0]} {row[1]}" for row in BAD_FIELDS])
def test_a_bad_field_is_named(world, path, field, values):
    for raw in values:
        response = post(world, path, with_field(Operation("POST", path).example, field, raw))
        assert problem_in(response, invalid_status(path)).startswith(field), raw


@pytest.mark.parametrize(
    ("path", "field", "values"),
    [
        (OUTCOMES, "req_id", [NUL, SURROGATE]),
        (OUTCOMES, "note", [NUL, SURROGATE]),
        (OUTCOMES, "label", [NUL, SURROGATE, "NaN", HUGE]),
        (VERDICTS, "confidence", [*NOT_FINITE, HUGE]),
        (VERDICTS, "calls", [HUGE]),
        (VERDICTS, "judge", [NUL, SURROGATE]),
        (VERDICTS, "at", ['"0001-01-01T00:00:00+23:00"', "1e999"]),
        (VERDICTS, "detail", [f'{{"a": {HUGE}}}', f'{{"a": {SURROGATE}}}']),
    ],
)
def test_a_bad_row_is_named_and_the_others_are_kept(world, path, field, values):
    ((name, rows),) = Operation("POST", path).example.items()
    for raw in values:
        receipt = post(world, path, with_field({name: rows * 2}, f"{name}.1.{field}", raw)).json()
        assert (receipt["accepted"], [row["index"] for row in receipt["rejected"]]) == (1, [1]), raw
        assert field in receipt["rejected"][0]["reason"]


@pytest.mark.parametrize("operation", WITH_BODY, ids=str)
def test_no_value_in_any_field_breaks_the_contract(world, operation):
    # A rubric under another name, so that the one that other tests use stays as it is.
    body = operation.example | ({"name": "spare", "metric": "spare"} if operation.path == RUBRICS else {})
    for field in fields_of(body):
        for raw in AWKWARD:
            response = post(world, operation.path, with_field(body, field, raw))
            assert response.status_code < 500, (field, raw)
            operation.check(response)


@pytest.mark.parametrize(
    ("path", "field"),
    [
        (EVAL, "bundle.answers.0"),
        (EVAL, "expected_answer"),
        ("/v1/judge/multi", "bundle.question"),
        ("/v1/judge/task", "baseline_answer"),
        (COMPOSITE, "candidate_response"),
        (BATCHES, "items.1.bundle.question"),
    ],
)
def test_half_an_emoji_is_judged(world, path, field):
    assert post(world, path, with_field(Operation("POST", path).example, field, SURROGATE)).is_success


def test_nul_in_judged_text_is_kept(world):
    world.post(EVAL, eval_request("a\0b", segment="with-nul"))
    claim = world.post(CLAIM, {"k": 1, "strategy": "starved_segments", "segment": "with-nul"})
    assert claim["items"][0]["output"] == "a\0b"


@pytest.mark.parametrize("operation", WITH_BODY, ids=str)
def test_a_body_that_is_no_json_object_is_refused(world, operation):
    deep = [b"[" * 100_000, b'{"a":' * 100_000]
    for content in [b"", b"{", b"null", b"[]", b'"text"', b'{"a": "\xff"}', b"\0\0\0", b"9" * 100_000, *deep]:
        detail = problem_in(post(world, operation.path, content), invalid_status(operation.path))
        assert detail.startswith("body: ")
        assert "sys." not in detail


@pytest.mark.parametrize(
    ("path", "field"), [(BATCHES, "unknown"), (VERDICTS, "verdicts.0.detail"), (EVAL, "bundle.constraints")]
)
def test_nesting_at_the_edge_of_the_parsers_reach_is_harmless(world, path, field):
    statuses = set()
    for depth in range(940, 1001):
        content = with_field(Operation("POST", path).example, field, '{"a":' * depth + "1" + "}" * depth)
        statuses.add(post(world, path, content, **{"Idempotency-Key": "nested"}).status_code)
    assert invalid_status(path) in statuses
    assert max(statuses) < 500


@pytest.mark.parametrize("operation", WITH_BODY, ids=str)
def test_a_chunked_body_is_read(world, operation):
    content = json.dumps(operation.example).encode()
    response = post(world, operation.path, iter([content[:9], content[9:]]))
    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert response.is_success, response.text


@pytest.mark.parametrize("operation", WITH_BODY, ids=str)
def test_only_json_is_taken(world, operation):
    kinds = [
        "",
        "text/plain",
        "application/x-www-form-urlencoded",
        "multipart/form-data; boundary=b",
        "text/plain;application/json",
    ]
    for credentials in (world.token(), world.session("admin")):
        for kind in kinds:
            response = operation.send(world, credentials | {"Content-Type": kind})
            assert "application/json" in problem_in(response, 415), kind


@pytest.mark.parametrize("parameter", ["charset=UTF-8", "charset=hex", "charset=utf-16", "charset*=none''x", ";;=;"])
@pytest.mark.parametrize("path", [COMPOSITE, RELEASE])
def test_a_charset_changes_nothing_as_json_has_only_one(world, path, parameter):
    content = json.dumps(Operation("POST", path).example)
    response = post(world, f"{path}?a=%ff", content, **{"Content-Type": f"application/json; {parameter}"})
    assert response.status_code == 200, response.text


def test_a_sessions_body_is_checked_like_any_other(world):
    for content, field in [("[" * 100_000, "body"), ('{"k": NaN}', "k")]:
        response = world.http.post(CLAIM, content=content, headers=world.session("admin") | JSON)
        assert problem_in(response, 400).startswith(field)


@pytest.mark.parametrize("path", dict.fromkeys(operation.path for operation in OPERATIONS))
def test_a_wrong_method_is_told_the_right_ones(world, path):
    allowed = {operation.method for operation in OPERATIONS if operation.path == path}
    for method in {"GET", "POST", "PUT", "DELETE", "OPTIONS", "TRACE", "DISPATCH"} - allowed:
        response = world.http.request(method, path.format_map(world.ids), headers=world.token())
        assert method in problem_in(response, 405, "method_not_allowed")
        assert set(response.headers["Allow"].split(", ")) - {"HEAD"} == allowed


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_unknown_path_or_a_trailing_slash_is_not_found(world, method):
    known = [f"{operation.path.format_map(world.ids)}/" for operation in OPERATIONS]
    for path in ["/v1/judge", "/v1/judge/unknown", f"{API}/unknown", "/v2/judge/eval", "/v1//judge/eval", *known]:
        assert "/api" in problem_in(world.http.request(method, path, headers=world.token()), 404, "not_found")


@pytest.mark.parametrize("host", ["elsewhere.example", "localhost:x", "localhost@elsewhere.example", ""])
@pytest.mark.parametrize("path", [EVAL, CLAIM])
def test_a_bad_host_is_refused(world, path, host):
    response = Operation("POST", path).send(world, world.token() | {"Host": host})
    assert "EIREL_ALLOWED_HOSTS" in problem_in(response, 400)


@pytest.mark.parametrize("operation", [each for each in OPERATIONS if "{" in each.path], ids=str)
def test_an_odd_id_is_not_found(world, operation):
    for odd in ["0", "%ff%fe", "%ed%a0%80", "%0a", "%27%3B--", "%25", "κ", "a" * 5000]:
        response = operation.send(world, world.token(), dict.fromkeys(world.ids, odd))
        assert len(problem_in(response, 404, "not_found")) < 300
    response = operation.send(world, world.token(), dict.fromkeys(world.ids, "a%00"))
    assert problem_in(response, invalid_status(operation.path)).startswith("path: ")


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("limit=0", "limit"),
        ("limit=NaN", "limit"),
        ("limit=", "limit"),
        ("limit=%ff", "limit"),
        ("offset=-1", "offset"),
        ("offset=" + "9" * 5000, "offset"),
        ("gold=%00", "query"),
        ("a=1&" * 2000, "query"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_query_is_named(world, query, field):
    response = world.http.get(f"{API}/evals/judges/{world.ids['subject']}/disagreements?{query}", headers=world.token())
    assert problem_in(response, 400).startswith(f"{field}: ")


@pytest.mark.parametrize("query", ["format=xml", "%", "&&==", "a=%ed%a0%80", "κ=κ"])
def test_an_unknown_query_is_ignored(world, query):
    for path in ("/healthz", "/api/schema", f"{API}/evals/rubrics"):
        assert send_raw(world, [f"GET {path}?{query} HTTP/1.1".encode(), b"Host: localhost"]).status_code == 200


@pytest.mark.parametrize(
    "header",
    [b"Cookie: sessionid=\xff\\000;;=", b'Cookie: sessionid="aaaaaaaa\\000"', b"Accept: \xff;q=x", b"Via: \xff"],
)
def test_an_odd_header_is_harmless(world, header):
    for path in (COMPOSITE, RELEASE):
        body = json.dumps(Operation("POST", path).example).encode()
        head = [f"POST {path} HTTP/1.1".encode(), b"Host: localhost", b"Content-Type: application/json", header]
        assert send_raw(world, [*head, b"Content-Length: %d" % len(body)], body).status_code == 200
