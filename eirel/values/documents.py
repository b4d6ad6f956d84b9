"""The types of what we answer with. They are plain dicts when running; mypy and the API reference read them."""

from typing import Annotated

from pydantic import WithJsonSchema
from typing_extensions import TypedDict  # Before Python 3.12, pydantic cannot read the one in `typing`.

Timestamp = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]


class Document(TypedDict):
    pass
