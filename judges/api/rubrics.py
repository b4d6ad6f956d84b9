"""Defining rubric judges over the API."""

from typing import Annotated

from django.db import transaction
from pydantic import AfterValidator, BeforeValidator, Field
from rest_framework.request import Request

from eirel.db.sql import take_turns
from eirel.values.documents import Document
from eirel.values.inputs import Input, Name, without_nul
from eirel.web.access import caller
from eirel.web.operations import Json, Operation
from eirel.web.views import ApiView, json_body
from judges.definitions.catalogue import as_stored
from judges.definitions.choices import rubric_version
from judges.definitions.ready import READY_RUBRICS
from judges.definitions.rubrics import check_rubric, save_rubric
from judges.definitions.scales import number_label
from judges.models import Rubric

Label = Annotated[Name, BeforeValidator(lambda label: number_label(label) if _is_number(label) else label)]
Meaning = Annotated[str, Field(max_length=1000), AfterValidator(without_nul)]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e12


class RubricDefinition(Input):
    name: Name
    """Small letters, digits, `-` and `_`."""
    metric: Name
    rubric: Annotated[str, Field(max_length=20_000), AfterValidator(without_nul)]
    """How to choose a label."""
    labels: Annotated[list[Label], Field(max_length=20)] = []
    """From 2 to 20. Numbers make a new metric graded."""
    range: tuple[float, float] | None = None
    """In place of labels: the least and the greatest number that it may give."""
    nominal: bool = False
    """Keeps a new metric's numbers as unrelated classes."""
    meanings: Annotated[dict[Name, Meaning], Field(max_length=20)] = {}
    """What labels mean. They belong to the metric, and judges and annotators both see them."""
    model: Name = ""
    """A model at the provider. By default, the environment's."""
    for_pairs: bool = False
    """It compares two answers. A metric for pairs, or the labels A, B and tie, imply this."""
    needs_contexts: bool = False
    """It refuses an item with no retrieved passages."""


class RubricJudge(Document):
    name: str
    metric: str
    labels: list[str]
    rubric: str
    range: list[float] | None
    """Null unless the metric is graded."""
    meanings: dict[str, str]
    model: str | None
    for_pairs: bool
    needs_contexts: bool
    judge_id: str
    prompt_sha: str
    """It changes with the rubric, the labels or their meanings, and a new version must earn its own promotion."""
    version: str
    """The version that this definition makes."""


class RubricJudges(Document):
    rubrics: list[RubricJudge]
    ready: list[str]
    """The names of the rubric judges that need no defining."""


def describe_rubric(rubric: Rubric) -> RubricJudge:
    version, terms = as_stored(rubric_version(rubric)), rubric.terms(rubric.known_scale())
    return {
        "name": rubric.name,
        "metric": rubric.metric,
        "labels": rubric.labels,
        "rubric": rubric.rubric,
        "range": [*terms.bounds] if terms.bounds else None,
        "meanings": terms.meanings,
        "model": rubric.model or None,
        "for_pairs": rubric.for_pairs,
        "needs_contexts": rubric.needs_contexts,
        "judge_id": version.judge_id,
        "prompt_sha": version.kind.prompt_sha,
        "version": version.id,
    }


class RubricsView(ApiView):
    scopes = ("evals:write",)

    @Operation("Rubric judges", "list_rubrics", "List the rubric judges")
    def get(self, request: Request) -> Json[RubricJudges]:
        """Oldest first, each as it was last edited."""
        rubrics = [describe_rubric(rubric) for rubric in Rubric.objects.order_by("id")]
        return Json({"rubrics": rubrics, "ready": [*READY_RUBRICS]})

    @Operation(
        "Rubric judges",
        "save_rubric",
        "Define or change a rubric judge",
        request=RubricDefinition,
        example={
            "name": "task-completion",
            "metric": "task_completion",
            "labels": ["pass", "fail"],
            "rubric": "Pass if the answer does everything that the question asks for.",
        },
        successes={200: "Changed", 201: "Created"},
    )
    def post(self, request: Request) -> Json[RubricJudge]:
        """A change makes a new version, and puts it into use."""
        definition = RubricDefinition.read(json_body(request))
        with transaction.atomic():
            take_turns("rubrics")
            rubric = Rubric.objects.filter(name=definition.name).first() or Rubric()
            is_new = rubric.pk is None
            for name in ("name", "metric", "labels", "rubric", "model", "for_pairs", "needs_contexts"):
                setattr(rubric, name, getattr(definition, name))
            rubric.low, rubric.high = definition.range or (None, None)
            check_rubric(rubric)
            save_rubric(rubric, caller(request).username, meanings=definition.meanings, nominal=definition.nominal)
        return Json(describe_rubric(rubric), 201 if is_new else 200)
