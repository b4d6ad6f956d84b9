"""The reference page and its document. Both are public."""

from functools import cache

import orjson
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.module_loading import import_string
from rest_framework.request import Request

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
