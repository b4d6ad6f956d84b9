"""Listing judges' versions, and switching between them."""

from typing import Annotated

from pydantic import Field
from rest_framework.request import Request

from eirel.web.access import caller
from eirel.web.operations import Json, Operation
from eirel.web.views import ApiView
from judges.definitions.choices import find_version, use
from judges.definitions.listing import VersionDocument, VersionList, describe_in_use, list_versions


class VersionsView(ApiView):
    # A prompt can hold labelled items.
    scopes = ("evals:write",)

    @Operation("Evals", "list_versions", "List the judges' versions")
    def get(self, request: Request) -> Json[VersionList]:
        """By judge, oldest first. Each judge has one in use."""
        return Json(list_versions())


class UseView(ApiView):
    scopes = ("evals:write",)

    @Operation("Evals", "use_version", "Switch a judge to a version", problems=("conflict",))
    def post(
        self, request: Request, id: Annotated[str, Field(description="The version's id.")]
    ) -> Json[VersionDocument]:
        """It also rolls back. When it answers, every process has switched. Batches keep the version that they have."""
        version = find_version(id)
        use(version, caller(request).username)
        return Json(describe_in_use(version))
