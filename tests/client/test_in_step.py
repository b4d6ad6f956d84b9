"""The client is in step with the OpenAPI document."""

import inspect
import json
from typing import get_args

import httpx
import pytest

from annotation.labels.labelling import MAX_OUTCOMES
from eirel.web.bodies import BODY_LIMIT
from eirel_client import Client, routes
from eirel_client.steps import Method
from judges.files.outside_verdicts import MAX_VERDICTS
from tests.client import generate
from tests.config.api.contract import DOCUMENT, OPERATIONS

BY_ID = {operation.described["operationId"]: operation for operation in OPERATIONS}
METHODS = {name for name, each in vars(routes.Routes).items() if isinstance(each, Method)}
CONVENIENCES = {"run_batch", "wait_for_batch", "find_subject"}
ROWS = {"submit_labels": "outcomes", "record_verdicts": "verdicts", "skip_items": "skips"}
# The others are for running the service, which is done from the console or the command line.
COVERED_SECTIONS = {"Judges", "Batches", "Annotation", "Decisions"}


def test_the_types_are_those_of_the_document():
    assert generate.TARGET.read_text() == generate.source(DOCUMENT), "Run `python -m tests.client.generate`"


def test_each_method_is_an_operation_and_the_main_sections_are_whole():
    assert METHODS - BY_ID.keys() == CONVENIENCES
    wanted = {id for id, each in BY_ID.items() if COVERED_SECTIONS.issuperset(each.described["tags"])}
    assert wanted - METHODS <= {"list_versions", "use_version"}


def test_the_limits_are_the_services():
    assert (routes.LABELS_AT_ONCE, routes.VERDICTS_AT_ONCE) == (MAX_OUTCOMES, MAX_VERDICTS)
    assert routes.BYTES_AT_ONCE < BODY_LIMIT


@pytest.mark.parametrize("name", sorted(METHODS - CONVENIENCES))
def test_a_method_sends_the_documented_request_and_promises_the_documented_response(name):
    operation, sent = BY_ID[name], []
    parameters = operation.described["parameters"]
    ids = {each["name"]: "some-id" for each in parameters if each["in"] == "path"}
    query = {each["name"]: "7" for each in parameters if each["in"] == "query"}
    answer = httpx.Response(200, json={"accepted": 1, "rejected": []})
    method = getattr(Client(transport=httpx.MockTransport(lambda request: sent.append(request) or answer)), name)
    if name in ROWS:
        method(operation.example[ROWS[name]])
    else:
        method(**ids, **query, **(operation.example or {}))
    (request,) = sent
    assert (request.method, request.url.path) == (operation.method, operation.path.format_map(ids))
    assert (dict(request.url.params), json.loads(request.content or "null")) == (query, operation.example)
    success = next(iter(operation.described["responses"].values()))["content"]
    if "application/json" in success:
        promised = get_args(inspect.signature(method).return_annotation)[-1]
        assert success["application/json"]["schema"]["$ref"].endswith(f"/{promised.__name__}")
