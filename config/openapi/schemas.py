"""Turns types into the document's JSON Schemas."""

import ast
import inspect
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from eirel.values.inputs import Input

NULL = {"type": "null"}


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

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        written = super().default_schema(schema)
        if written.get("default") == "":
            del written["default"]  # It stands for "left out", and need not be a value that may be sent.
        return written

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        written = super().typed_dict_schema(schema)
        _add_docstrings(written["properties"], schema["cls"])
        return written

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
        written = super().dataclass_schema(schema)
        _add_docstrings(written["properties"], schema["cls"])
        return written

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written = super().model_schema(schema)
        fields = self.resolve_ref_schema(written)["properties"]
        _add_docstrings(fields, schema["cls"])
        if issubclass(schema["cls"], Input):
            for name in fields.keys() - written.get("required", ()):
                fields[name] = _or_null(fields[name])
        return written


def _add_docstrings(fields: dict[str, JsonSchemaValue], owner: type) -> None:
    for name, text in _docstrings(owner).items():
        if name in fields:
            fields[name]["description"] = text


@cache
def _docstrings(owner: type) -> dict[str, str]:
    """The string under each field. Pydantic could read them, but at every start, and not from a TypedDict's bases."""
    found: dict[str, str] = {}
    for base in reversed(vars(owner).get("__orig_bases__", owner.__bases__)):
        found |= _docstrings(base) if isinstance(base, type) else {}
    try:
        definition: Any = ast.parse(inspect.getsource(owner)).body[0]
    except (OSError, TypeError):  # A built-in class, or one made by `create_model`.
        return found
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found


def _or_null(field: JsonSchemaValue) -> JsonSchemaValue:
    notes = {
        key: value for key in ("description", "default", "examples") if (value := field.pop(key, None)) is not None
    }
    choices = field["anyOf"] if field.keys() == {"anyOf"} else [field]
    return {"anyOf": [*(choice for choice in choices if choice != NULL), NULL], **notes}


def schemas_of(types: Iterable[Any]) -> tuple[dict[Any, JsonSchemaValue], dict[str, JsonSchemaValue]]:
    """Returns each type's schema, and the named schemas that those refer to."""
    keyed, shared = TypeAdapter.json_schemas(
        [(each, "validation", TypeAdapter(each)) for each in dict.fromkeys(types)],
        ref_template="#/components/schemas/{model}",
        schema_generator=ApiSchema,
    )
    return {each: schema for (each, _), schema in keyed.items()}, shared["$defs"]


def path_parameter(name: str, annotation: Any) -> dict[str, Any]:
    return _parameter(name, "path", TypeAdapter(annotation).json_schema(schema_generator=ApiSchema), True)


def query_parameters(query: type[Input]) -> list[dict[str, Any]]:
    written = query.model_json_schema(schema_generator=ApiSchema)
    required = written.get("required", ())
    fields = _inlined(written["properties"], written.get("$defs", {}))
    return [_parameter(name, "query", field, name in required) for name, field in fields.items()]


def _inlined(schema: Any, named: dict[str, JsonSchemaValue]) -> Any:
    if isinstance(schema, list):
        return [_inlined(each, named) for each in schema]
    if not isinstance(schema, dict):
        return schema
    target = named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {}
    return target | {key: _inlined(value, named) for key, value in schema.items() if key != "$ref"}


def _parameter(name: str, place: str, field: JsonSchemaValue, is_required: bool) -> dict[str, Any]:
    parameter = {"name": name, "in": place, "required": is_required}
    if "description" in field:
        parameter["description"] = field.pop("description")
    if "examples" in field:
        parameter["example"] = field.pop("examples")[0]
    if choices := [choice for choice in field.pop("anyOf", ()) if choice != NULL]:  # An address has no null.
        field |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    return parameter | {"schema": field}
