"""Turns pydantic types into the document's JSON Schemas."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from annotation.api.views import OutcomesRequest
from annotation.labels.labelling import SubmittedLabel
from eirel.files.cells import Word
from eirel.values.inputs import Input
from evals.api.views import VerdictsRequest
from judges.batches.control import MAX_ITEMS, BatchRequest, Tags
from judges.files.items import ItemRow
from judges.files.verdicts import VerdictRow
from judges.grading.calls import BUILT_IN_JUDGES
from judges.grading.requests import Bundle, RubricRequest

NULL = {"type": "null"}
# For the fields of requests that do not describe themselves.
MEANINGS = {
    "annotator": "Whose label it is. Only an admin may name somebody else.",
    "attached_full": "The whole attachment. Only eval and rubric judges read it, and only if the budget lasts.",
    "candidate": "Whose answer it is. Feedback is given for each candidate.",
    "candidate_citations": "The sources that the answer cites.",
    "candidate_response": "The answer, for the safety scan and `must_not_claim`.",
    "conversation_recent": "The latest turns, oldest first. As many are kept as the budget allows.",
    "cost_floor_usd": "A lower `cost_usd` is a knockout. The default is EIREL_EVAL_MIN_TURN_COST_USD.",
    "expected_claims": "Claims that the answer must all make. Eval needs these or `expected_answer`.",
    "must_not_claim": "Phrases that the answer must not hold.",
    "oracle_source": "Only with `three_oracle` can the outcome be `disputed`.",
    "pairwise_preference_score": "1 for a win over the baseline, 0.5 for a tie and 0 for a loss.",
    "required_tool": "A tool that the candidate had to call.",
    "strategy": "`starved_segments` samples where labels are short. `hard_cases` offers what the judge found hard.",
}


class OutsideVerdict(VerdictRow):
    """`req_id` may stand for `item_id`."""

    label: Annotated[Word | None, Field(description="Empty or null is an abstention.")] = Field()  # type: ignore[assignment]
    item: Annotated[ItemRow | None, Field(description="The item itself, if it is not in the ledger yet.")] = None


JUDGE_REQUESTS: list[type[Input]] = [*(judge.shape for judge in BUILT_IN_JUDGES.values()), RubricRequest]
BATCH_ITEMS: list[type[Input]] = [
    create_model(shape.__name__.replace("Request", "Item"), __base__=(Tags, shape)) for shape in JUDGE_REQUESTS
]
# The views take these lists as `list[Any]` and check each row alone, so their models do not say what a row is.
ROWS: list[tuple[type[Input], str, list[Any], JsonSchemaValue]] = [
    (BatchRequest, "items", BATCH_ITEMS, {"maxItems": MAX_ITEMS}),
    (OutcomesRequest, "outcomes", [SubmittedLabel], {}),
    (VerdictsRequest, "verdicts", [OutsideVerdict], {}),
]


class ApiSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        written = super().str_schema(schema)
        if written.get("maxLength") == Input.model_config["str_max_length"]:
            del written["maxLength"]  # It is there to refuse lone surrogates, and no body can reach it.
        return written

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written = super().model_schema(schema)
        if issubclass(schema["cls"], Input):
            fields = self.resolve_ref_schema(written)["properties"]
            for name, field in fields.items():
                if name in MEANINGS:
                    field.setdefault("description", MEANINGS[name])
                if name not in written.get("required", ()):
                    fields[name] = _or_null(field)
        return written


def _or_null(field: JsonSchemaValue) -> JsonSchemaValue:
    notes = {key: value for key in ("description", "default") if (value := field.pop(key, None)) is not None}
    choices = field["anyOf"] if field.keys() == {"anyOf"} else [field]
    return {"anyOf": [*(choice for choice in choices if choice != NULL), NULL], **notes}


def schemas_of(types: Iterable[Any]) -> tuple[dict[Any, JsonSchemaValue], dict[str, JsonSchemaValue]]:
    """Returns each type's schema, and the named schemas that those refer to."""
    wanted = dict.fromkeys([*types, *(row for _, _, rows, _ in ROWS for row in rows)])
    keyed, shared = TypeAdapter.json_schemas(
        [(each, "validation", TypeAdapter(each)) for each in wanted],
        ref_template="#/components/schemas/{model}",
        schema_generator=ApiSchema,
    )
    schemas, named = {each: schema for (each, _), schema in keyed.items()}, shared["$defs"]
    for request, field, rows, bounds in ROWS:
        row = {"anyOf": [schemas[each] for each in rows]} if len(rows) > 1 else schemas[rows[0]]
        named[request.__name__]["properties"][field] |= {"items": row, **bounds}
    # Each role checks the count for itself.
    named[Bundle.__name__]["properties"]["answers"] |= {"minItems": 1, "maxItems": 2}
    return schemas, named


def query_parameters(query: type[Input]) -> list[dict[str, Any]]:
    fields = query.model_json_schema(schema_generator=ApiSchema)["properties"]
    parameters = []
    for name, field in fields.items():
        schema, _null = field.pop("anyOf")  # A query string has no null.
        parameters.append({"name": name, "in": "query", "schema": schema | {"default": field.pop("default")}, **field})
    return parameters
