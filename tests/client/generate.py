"""Writes the client's types from the OpenAPI document: `python -m tests.client.generate`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import django
import orjson

TARGET = Path(__file__).parents[2] / "client/eirel_client/documents.py"
HEAD = '''"""What the API takes and gives. Generated from its OpenAPI document by `python -m tests.client.generate`.

These are plain dicts when running. The service's page /api says what each key means.
"""

from datetime import date
from typing import Any, Literal, NotRequired, TypedDict
'''
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


class Types:
    def __init__(self, schemas):
        self.schemas, self.written = schemas, {}

    def of(self, schema):
        """The annotation for a schema. The classes that it names are written first."""
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            return self.named(name, self.schemas[name])
        if "anyOf" in schema:
            return " | ".join(dict.fromkeys(map(self.of, schema["anyOf"])))
        if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
            return f"Literal{values!r}"
        if schema.get("type") == "array":
            return f"list[{self.of(schema.get('items', {}))}]"
        if schema.get("type") == "object":
            values = schema.get("additionalProperties")
            return f"dict[str, {self.of(values) if isinstance(values, dict) else 'Any'}]"
        if schema.get("isQuery") and schema.get("format") == "date-time":
            return "str | date"
        return SCALARS.get(schema.get("type"), "Any")

    def named(self, name, schema):
        if "properties" not in schema:
            return self.of(schema)
        if name not in self.written:
            fields = {key: self.of(field) for key, field in schema["properties"].items()}
            required = schema.get("required", ())
            lines = (
                f"    {key}: {kind if key in required else f'NotRequired[{kind}]'}\n" for key, kind in fields.items()
            )
            self.written[name] = f"class {name}(TypedDict):\n{''.join(lines)}"
        return name


def queries(document):
    """Each operation's query, as the schema of an object."""
    for operation in (each for methods in document["paths"].values() for each in methods.values()):
        parameters = [each for each in operation["parameters"] if each["in"] == "query"]
        fields = {each["name"]: each["schema"] | {"isQuery": True} for each in parameters}
        name = operation["operationId"].removeprefix("read_").title().replace("_", "")
        required = [each["name"] for each in parameters if each["required"]]
        yield f"{name}Parameters", {"properties": fields, "required": required}


def source(document):
    """Of each name that the client uses, as `api.Name`, and of all that those refer to."""
    schemas = document["components"]["schemas"] | dict(queries(document))
    modules = (path.read_text() for path in TARGET.parent.glob("*.py") if path != TARGET)
    used = {name for text in modules for name in re.findall(r"\bapi\.([A-Z]\w+)", text)}
    types = Types(schemas)
    for name in sorted(used):
        types.named(name, schemas[name])
    text = "\n\n".join([HEAD, *types.written.values()])
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", TARGET]
    return subprocess.run(formatter, input=text, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from config.openapi.views import document

    TARGET.write_text(source(orjson.loads(document())))
