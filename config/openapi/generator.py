"""Builds the document. drf-spectacular finds the routes, and each view's `Operation` and types say the rest."""

import inspect
import re
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

from drf_spectacular.drainage import warn
from drf_spectacular.generators import SchemaGenerator

from config.openapi.options import SECTIONS
from config.openapi.problems import problem_responses
from config.openapi.schemas import path_parameter, query_parameters, schemas_of
from eirel.values.problems import ProblemDocument
from eirel.web.operations import Operation
from eirel.web.views import ApiView, LoopView


@dataclass
class Route:
    path: str
    method: str
    view: type[ApiView]

    def __post_init__(self) -> None:
        self.handler = getattr(self.view, self.method)
        self.operation: Operation = self.handler.operation
        self.types = get_type_hints(self.handler, include_extras=True)
        self.response = next(iter(get_args(self.types["return"])), str)


class Generator(SchemaGenerator):
    def get_schema(self, request: Any = None, public: bool = False) -> dict[str, Any]:
        self.routes = []
        for path, _, method, view in self.endpoint_inspector_cls(self.patterns, self.urlconf).get_api_endpoints():
            if hasattr(getattr(view.cls, method.lower()), "operation"):
                self.routes.append(Route(path, method.lower(), view.cls))
            else:
                warn(f"{method} {path} declares no Operation")
        bodies = [body for route in self.routes for body in (route.operation.request, route.response) if body]
        self.schemas, named = schemas_of([ProblemDocument, *bodies])
        document = super().get_schema(request, public)
        document["components"]["schemas"] = dict(sorted(named.items()))
        return document | {"tags": [{"name": name, "description": text} for name, text in SECTIONS.items()]}

    def parse(self, input_request: Any, public: bool) -> dict[str, Any]:
        paths: dict[str, Any] = {}
        for route in self.routes:
            paths.setdefault(route.path, {})[route.method] = self.describe(route)
        return paths

    def describe(self, route: Route) -> dict[str, Any]:
        operation = route.operation
        security, access = _access(route.view)
        described: dict[str, Any] = {
            "tags": [operation.section],
            "operationId": operation.id,
            "summary": operation.summary,
            "description": f"{inspect.cleandoc(route.handler.__doc__ or '')}\n\n{access}".strip(),
            "security": security,
            "parameters": _parameters(route),
        }
        if operation.request:
            body = {"schema": self.schemas[operation.request], "example": operation.example}
            described["requestBody"] = {"required": True, "content": {"application/json": body}}
        content = {route.types["return"].media_type: {"schema": self.schemas[route.response]}}
        successes = {str(code): {"description": text, "content": content} for code, text in operation.successes.items()}
        problems = problem_responses(operation, route.path, not security, self.schemas[ProblemDocument])
        return described | {"responses": successes | problems}


def _parameters(route: Route) -> list[dict[str, Any]]:
    parameters = [path_parameter(name, route.types[name]) for name in re.findall(r"{(\w+)}", route.path)]
    for name, meaning in route.operation.headers.items():
        parameters.append({"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}})
    return parameters + (query_parameters(route.operation.query) if route.operation.query else [])


def _access(view: type[ApiView]) -> tuple[list[dict[str, list[str]]], str]:
    """The security requirements, and the same in words."""
    if not view.scopes:
        return [], "**Public.**"
    security = [{"bearer": [*view.scopes]}]
    needs = [*(f"`{scope}`" for scope in view.scopes), *(["the admin role"] if view.admins_only else [])]
    words = f"**Needs** {' and '.join(needs)}."
    if view.reveals_verdicts and not view.admins_only:
        words += " Annotators cannot read it, so that they stay blind to verdicts."
    if issubclass(view, LoopView):
        return [*security, {}], f"{words} A direct caller from `EIREL_OPEN_NETWORKS` needs no token."
    return security, words
