"""The reference page, its document, and a page for each type of problem. All are public."""

from functools import cache

import orjson
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.module_loading import import_string
from rest_framework.request import Request

from eirel.values.problem_types import PROBLEM_TYPES
from eirel.values.problems import NotFound
from eirel.web.operations import PlainText
from eirel.web.views import ApiView


@cache
def document() -> bytes:
    # Imported by name, so that a server pays for the response models only once somebody reads them.
    generator = import_string(str(settings.SPECTACULAR_SETTINGS["DEFAULT_GENERATOR_CLASS"]))
    return orjson.dumps(generator().get_schema(public=True))


class PublicView(ApiView):
    scopes = ()
    authentication_classes = ()
    permission_classes = ()
    schema = None


class SchemaView(PublicView):
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(document(), "application/json")


class ReferenceView(PublicView):
    def get(self, request: Request) -> HttpResponse:
        return render(request._request, "api/reference.html")


class ProblemTypeView(PublicView):
    def get(self, request: Request, code: str) -> HttpResponse:
        if not (found := PROBLEM_TYPES.get(code)):
            raise NotFound("No problem has this code.")
        text = f"{code} (HTTP {found.status})\n\n{found.meaning} {found.remedy}\n\nThe API's reference is at /api\n"
        return PlainText(text, "text/plain; charset=utf-8")
