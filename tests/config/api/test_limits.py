"""Each stated limit, on it and just over it."""

import json
import select
import socket
from contextlib import suppress

import pytest

from tests.config.api.contract import Operation, invalid_status, problem_in
from tests.config.api.sending import (
    BATCHES,
    CLAIM,
    COMPOSITE,
    EVAL,
    OUTCOMES,
    RELEASE,
    VERDICTS,
    post,
    send_raw,
    with_field,
)
from tests.rig.service import API, eval_request

MEGABYTE = 2**20
# It calls no provider, so a large batch of them costs the worker little.
FREE_ITEM = eval_request(applicable_metrics=[])


@pytest.mark.parametrize("is_chunked", [False, True], ids=["declared", "chunked"])
@pytest.mark.parametrize(("path", "megabytes"), [(COMPOSITE, 8), (OUTCOMES, 8), (BATCHES, 64)])
def test_the_size_of_a_body(world, path, megabytes, is_chunked):
    def send(size):
        content = json.dumps(Operation("POST", path).example).encode().ljust(size)
        return post(world, path, iter([content]) if is_chunked else content)

    assert send(megabytes * MEGABYTE).is_success
    assert f"{megabytes} MB" in problem_in(send(megabytes * MEGABYTE + 1), 413, "payload_too_large")


def test_a_stranger_with_a_large_batch_is_told_why(world):
    head = [f"POST {BATCHES} HTTP/1.1".encode(), b"Host: localhost", b"Content-Length: %d" % (16 * MEGABYTE)]
    response = send_raw(world, head, b" " * (16 * MEGABYTE), token="expired")
    assert "expired" in problem_in(response, 401, "unauthenticated")


@pytest.mark.parametrize(("is_chunked", "most"), [(False, 32), (True, 96)], ids=["declared", "chunked"])
def test_a_strangers_upload_is_refused_before_it_is_taken(world, is_chunked, most):
    framing = b"Transfer-Encoding: chunked" if is_chunked else b"Content-Length: %d" % (700 * MEGABYTE)
    part = b"%x\r\n%s\r\n" % (MEGABYTE, b" " * MEGABYTE) if is_chunked else b" " * MEGABYTE
    with start_upload(world, framing) as connection:
        taken = 0
        with suppress(ConnectionError):
            while taken < 700 and not select.select([connection], [], [], 0)[0]:
                connection.sendall(part)
                taken += 1
        assert connection.recv(12) == b"HTTP/1.1 302"
    assert taken < most


def start_upload(world, framing, *headers):
    head = [b"POST /admin/files/ HTTP/1.1", b"Host: localhost", b"Content-Type: multipart/form-data; boundary=b"]
    connection = socket.create_connection(("127.0.0.1", world.service.port), timeout=30)
    connection.sendall(b"\r\n".join([*head, framing, *headers, b"", b""]))
    return connection


def test_the_items_of_a_batch(world):
    batch = world.post(BATCHES, {"role": "multi", "items": [FREE_ITEM] * 10_000})
    assert world.post(f"{BATCHES}/{batch['id']}/cancel")["total"] == 10_000
    refused = post(world, BATCHES, json.dumps({"role": "multi", "items": [FREE_ITEM] * 10_001}))
    assert problem_in(refused, 413, "payload_too_large") == "items: a batch holds at most 10,000"


@pytest.mark.parametrize("letter", ["a", "😀"])
def test_the_size_of_a_batchs_item(world, letter):
    def send(size):
        item = FREE_ITEM | {"expected_answer": letter * (size // len(letter.encode()))}
        return post(world, BATCHES, json.dumps({"role": "multi", "items": [item]}, ensure_ascii=False))

    assert send(8 * MEGABYTE - 200).is_success
    assert problem_in(send(8 * MEGABYTE), 413, "payload_too_large").startswith("items.0")


@pytest.mark.parametrize(
    ("path", "field"),
    [
        (EVAL, "segment"),
        (BATCHES, "items.0.item_id"),
        (BATCHES, "items.0.candidate"),
        (CLAIM, "segment"),
        (RELEASE, "req_ids.0"),
    ],
)
def test_the_length_of_a_name_is_in_characters(world, path, field):
    def send(length):
        return post(world, path, with_field(Operation("POST", path).example, field, json.dumps("😀" * length)))

    assert send(200).is_success
    assert problem_in(send(201), invalid_status(path)) == f"{field}: String should have at most 200 characters"


def test_the_length_of_an_idempotency_key(world):
    fits, over = (
        Operation("POST", BATCHES).send(world, world.token() | {"Idempotency-Key": "k" * size}) for size in (200, 201)
    )
    assert fits.status_code == 202
    assert problem_in(over, 422).startswith("Idempotency-Key")


@pytest.mark.parametrize(("path", "most"), [(OUTCOMES, 200), (VERDICTS, 1000), (RELEASE, 10_000)])
def test_the_rows_of_a_request(world, path, most):
    ((name, rows),) = Operation("POST", path).example.items()
    assert world.post(path, {name: rows * most}).get("accepted", most) == most
    assert problem_in(post(world, path, json.dumps({name: rows * (most + 1)})), 400).startswith(name)


def test_the_votes_of_a_panel(world):
    assert len(world.post(EVAL, eval_request(panel=5))["votes"]["outcome"]) == 5
    assert problem_in(post(world, EVAL, json.dumps(eval_request(panel=6))), 422).startswith("panel")


def test_a_claim_is_capped_rather_than_refused(world):
    item = {"question": "Which?", "answer": "This.", "segment": "crowded"}
    rows = [{"item_id": f"crowded-{number}", "judge": "any", "label": "correct", "item": item} for number in range(210)]
    world.post(f"{API}/evals/verdicts", {"verdicts": rows})
    for k, expected in [(199, 199), (200, 200), (201, 200), (10**30, 200)]:
        items = world.post(CLAIM, {"k": k, "strategy": "starved_segments", "segment": "crowded"})["items"]
        assert len(items) == expected
        world.post(RELEASE, {"req_ids": [item["req_id"] for item in items]})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("path", [COMPOSITE, OUTCOMES])
def test_a_length_beside_chunks_does_not_cut_the_body(world, path, order):
    content = json.dumps(Operation("POST", path).example).encode()
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (content[:9], content[9:], b""))
    framing = [b"Content-Length: 9", b"Transfer-Encoding: chunked"][::order]
    head = [f"POST {path} HTTP/1.1".encode(), b"Host: localhost", b"Content-Type: application/json", *framing]
    assert send_raw(world, head, chunks).is_success
