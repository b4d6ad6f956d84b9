"""The OpenAPI document, as something to hold requests and responses to."""

import json
import re
from dataclasses import dataclass

from django.urls import URLResolver, get_resolver
from jsonschema import Draft202012Validator

from config.openapi.views import document

DOCUMENT = json.loads(document())


def closed(schema):
    """The published objects are open, so that clients survive a new key. Here an undocumented key is a fault."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {key: closed(value) for key, value in schema.items()} | (
        {"additionalProperties": False} if "properties" in schema else {}
    )


COMPONENTS = closed(DOCUMENT["components"])


def check(value, schema):
    root = schema | {"components": COMPONENTS}
    Draft202012Validator(root, format_checker=Draft202012Validator.FORMAT_CHECKER).validate(value)


@dataclass(frozen=True)
class Operation:
    method: str
    path: str

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def described(self):
        return DOCUMENT["paths"][self.path][self.method.lower()]

    @property
    def example(self):
        return self.described.get("requestBody", {}).get("content", {}).get("application/json", {}).get("example")

    def send(self, world, headers, ids=None, body=None, client=None):
        """Sends the documented example, about the things that the world holds."""
        parameters = self.described["parameters"]
        query = {each["name"]: each["example"] for each in parameters if each["in"] == "query" and "example" in each}
        path = world.address(self.path, ids)
        return (client or world.http).request(
            self.method, path, params=query, json=body or self.example, headers=headers
        )

    def check(self, response):
        """Returns the documents in the response, if they are as documented."""
        media_type = response.headers["Content-Type"].partition(";")[0]
        schema = self.described["responses"][str(response.status_code)]["content"][media_type]["schema"]
        if media_type == "application/x-ndjson":
            values = [json.loads(line) for line in response.content.splitlines()]
        else:
            values = [response.text if media_type == "text/plain" else response.json()]
        for value in values:
            check(value, schema)
        return values


OPERATIONS = [Operation(method.upper(), path) for path, methods in DOCUMENT["paths"].items() for method in methods]
WITH_BODY = [operation for operation in OPERATIONS if operation.example]


def routes(patterns=None, prefix="/"):
    """Each path of the URLconf, in OpenAPI's notation, with its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        text = re.sub(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>", r"{\1\2}", str(pattern.pattern))
        path = prefix + text.removeprefix("^").removesuffix("$").removesuffix("/?")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, path)
        else:
            yield path, pattern.callback


def problem_in(response, status, code="bad_request"):
    """Returns the detail of a well-formed problem document."""
    assert (response.status_code, response.headers["Content-Type"]) == (status, "application/problem+json"), (
        response.text[:500]
    )
    problem = response.json()
    check(problem, {"$ref": "#/components/schemas/ProblemDocument"})
    assert (problem["status"], problem["code"], problem["type"]) == (status, code, f"/tt/api/problems/{code}")
    assert problem["request_id"] == response.headers["X-Request-Id"]
    return problem["detail"]


def invalid_status(path):
    return 422 if path.startswith("/v1/judge") else 400
