"""Defining rubric judges over the API."""

from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from pydantic import AfterValidator, Field
from rest_framework.request import Request

from eirel.db.sql import take_turns
from eirel.values.inputs import Input, Name, without_nul
from eirel.values.problems import Invalid
from eirel.web.access import caller
from eirel.web.views import ApiView, json_body, json_response
from judges.definitions.rubrics import rubric_kind, save_rubric
from judges.models import Rubric


class RubricDefinition(Input):
    name: Name
    metric: Name
    labels: Annotated[list[Name], Field(max_length=20)]
    rubric: Annotated[str, Field(max_length=20_000), AfterValidator(without_nul)]


def describe_rubric(rubric: Rubric) -> dict[str, Any]:
    role = rubric_kind(rubric)
    definition = {name: getattr(rubric, name) for name in RubricDefinition.model_fields}
    return {**definition, "judge_id": role.judge_id, "prompt_sha": role.prompt_sha}


class RubricsView(ApiView):
    scopes = ("evals:write",)

    def get(self, request: Request) -> HttpResponse:
        return json_response({"rubrics": [describe_rubric(rubric) for rubric in Rubric.objects.order_by("id")]})

    def post(self, request: Request) -> HttpResponse:
        definition = RubricDefinition.read(json_body(request))
        with transaction.atomic():
            take_turns("rubrics")
            rubric = Rubric.objects.filter(name=definition.name).first() or Rubric()
            is_new = rubric.pk is None
            for name, value in definition:
                setattr(rubric, name, value)
            try:
                rubric.full_clean()
            except ValidationError as error:
                raise Invalid(
                    "; ".join(f"{name}: {faults[0]}" for name, faults in error.message_dict.items())
                ) from None
            save_rubric(rubric, caller(request).username)
        return json_response(describe_rubric(rubric), 201 if is_new else 200)
