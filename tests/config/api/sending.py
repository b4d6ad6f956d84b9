"""Sends what a well-behaved client would not."""

import http.client
import json
import socket

import httpx2

from tests.rig.service import API

JSON = {"Content-Type": "application/json"}
EVAL, COMPOSITE, BATCHES = "/v1/judge/eval", "/v1/judge/eval/composite", "/v1/judge/batches"
CLAIM, RELEASE = (f"{API}/evals/annotation-queue/{action}" for action in ("claim", "release"))
OUTCOMES, VERDICTS, RUBRICS = f"{API}/outcomes", f"{API}/evals/verdicts", f"{API}/evals/rubrics"


def post(world, path, content, **headers):
    return world.http.post(path.format_map(world.ids), content=content, headers=world.token() | JSON | headers)


def with_field(body, field, raw):
    """The body as JSON, with raw text in the place that a dotted name gives."""
    body = holder = json.loads(json.dumps(body))
    *parents, last = (int(part) if part.isdigit() else part for part in field.split("."))
    for parent in parents:
        holder = holder[parent]
    holder[last] = "<here>"
    return json.dumps(body).replace('"<here>"', raw)


def send_raw(world, head, body=b"", token="admin"):
    """Sends any bytes, and all of them before it reads."""
    credentials = f"Authorization: Bearer {world.tokens[token]}".encode()
    with socket.create_connection(("127.0.0.1", world.service.port), timeout=30) as connection:
        connection.sendall(b"\r\n".join([*head, credentials, b"", body]))
        reply = http.client.HTTPResponse(connection)
        reply.begin()
        return httpx2.Response(reply.status, headers=reply.getheaders(), content=reply.read())
