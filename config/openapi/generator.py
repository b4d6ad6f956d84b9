"""Builds the document. drf-spectacular finds the routes; having no serializers to read, it is told the rest."""

import re
from typing import Any

from drf_spectacular.drainage import warn
from drf_spectacular.generators import SchemaGenerator

from config.openapi import examples
from config.openapi.operations import SECTIONS, Operation
from config.openapi.problems import problem_responses
from config.openapi.schemas import query_parameters, schemas_of
from config.openapi.shapes.common import Problem
from eirel.web.views import ApiView, LoopView

OPERATIONS = [(tag, operation) for tag, (_, operations) in SECTIONS.items() for operation in operations]
PATH_PARAMETERS = {
    "id": ("The batch's id.", examples.BATCH_ID),
    "name": ("The rubric judge's name.", examples.RUBRIC_DEFINITION["name"]),
    "subject": ("A `subject.id` from the list of subjects, or one of a verdict's `subject_ids`.", examples.SUBJECT_ID),
}


class Generator(SchemaGenerator):
    def get_schema(self, request: Any = None, public: bool = False) -> dict[str, Any]:
        bodies = [body for _, operation in OPERATIONS for body in (operation.request, operation.response) if body]
        self.schemas, named = schemas_of([Problem, *(shape for shape, _ in bodies)])
        document = super().get_schema(request, public)
        document["components"]["schemas"] = dict(sorted(named.items()))
        return document | {"tags": [{"name": tag, "description": text} for tag, (text, _) in SECTIONS.items()]}

    def parse(self, input_request: Any, public: bool) -> dict[str, Any]:
        endpoints: list[Any] = self.endpoint_inspector_cls(self.patterns, self.urlconf).get_api_endpoints()
        routes = {(callback.cls, method.lower()): path for path, _, method, callback in endpoints}
        paths: dict[str, Any] = {}
        for tag, operation in OPERATIONS:
            path = routes.pop((operation.view, operation.method))
            paths.setdefault(path, {})[operation.method] = {"tags": [tag], **self.describe(operation, path)}
        for (_, method), path in routes.items():
            warn(f"{method.upper()} {path} is missing from config/openapi/operations.py")
        return paths

    def describe(self, operation: Operation, path: str) -> dict[str, Any]:
        parameters = [*map(_path_parameter, re.findall(r"{(\w+)}", path)), *operation.parameters]
        if operation.query:
            parameters += query_parameters(operation.query)
        security, access = _access(operation.view)
        described: dict[str, Any] = {
            "operationId": operation.id,
            "summary": operation.summary,
            "description": f"{operation.description}\n\n{access}",
            "security": security,
            "parameters": parameters,
        }
        if operation.request:
            described["requestBody"] = {"required": True, "content": self.content(*operation.request)}
        content = self.content(*operation.response, operation.media_type)
        successes = {str(code): {"description": text, "content": content} for code, text in operation.successes.items()}
        return described | {"responses": successes | problem_responses(operation, path, self.schemas[Problem])}

    def content(self, shape: Any, example: Any, media_type: str = "application/json") -> dict[str, Any]:
        return {media_type: {"schema": self.schemas[shape], "example": example}}


def _path_parameter(name: str) -> dict[str, Any]:
    description, example = PATH_PARAMETERS[name]
    where = {"name": name, "in": "path", "required": True}
    return where | {"description": description, "schema": {"type": "string"}, "example": example}


def _access(view: type[ApiView]) -> tuple[list[dict[str, list[str]]], str]:
    """The security requirements, and the same in words."""
    if not view.scopes:
        return [], "**Public.**"
    security = [{"bearer": [*view.scopes]}]
    needs = [*(f"`{scope}`" for scope in view.scopes), *(["the admin role"] if view.admins_only else [])]
    words = f"**Needs** {' and '.join(needs)}."
    if issubclass(view, LoopView):
        return [*security, {}], f"{words} A direct caller from `EIREL_OPEN_NETWORKS` needs no token."
    return security, words
