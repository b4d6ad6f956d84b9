"""What all input models share, whether they come from a request or a file."""

import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from eirel.values.problems import Invalid, describe

MAX_NAME_LENGTH = 200
# No character is composed of more than four.
MAX_DECOMPOSED_LENGTH = 4 * MAX_NAME_LENGTH


def without_nul(text: str) -> str:
    # PostgreSQL cannot store it in a text column.
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


def tidy_name(written: str) -> str:
    """macOS writes an accent as a character of its own, which would make one name into two.

    Normalising takes quadratic time, so text that is too long for a name is left for the length check to refuse.
    """
    name = written.strip()
    return name if len(name) > MAX_DECOMPOSED_LENGTH else unicodedata.normalize("NFC", name)


def tidy_segment(written: str) -> str:
    # Normalising writes a few characters as two or three.
    if len(name := tidy_name(written)) > MAX_NAME_LENGTH:
        raise ValueError(f"String should have at most {MAX_NAME_LENGTH} characters")
    return name


def storable(text: str) -> str:
    """Text from a model or an error, which must be kept whatever it holds."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def read_time(value: Any) -> datetime:
    try:
        instant = value if isinstance(value, datetime) else datetime.fromisoformat(value.strip())
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except (AttributeError, OverflowError, ValueError):
        raise ValueError("must be an ISO 8601 time, such as 2026-03-01T14:30:00Z") from None


def read_instant(value: Any) -> datetime:
    instant = read_time(value)
    # A row from the future would outrank every later correction.
    if instant > datetime.now(UTC) + timedelta(minutes=5):
        raise ValueError("is in the future (a time with no zone is read as UTC)")
    return instant


def documented_as(shape: Any) -> PlainValidator:
    """For a row that its view checks alone: anything passes here, and the API reference shows `shape`."""
    return PlainValidator(lambda row: row, json_schema_input_type=shape)


Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(without_nul)]
Segment = Annotated[Name, AfterValidator(tidy_segment)]
Note = Annotated[str, Field(max_length=10_000), AfterValidator(without_nul)]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]
Instant = Annotated[datetime, BeforeValidator(read_instant)]
# Stopping at the first fault keeps a list of a million bad entries cheap to refuse.
Texts = Annotated[list[str], Field(fail_fast=True)]
# A default of [] would be deep-copied for each request.
NO_TEXTS: Any = Field(default_factory=list)


class Input(BaseModel):
    """Unknown fields are ignored, and null means that a field was left out."""

    # Any bound on strings makes pydantic refuse lone surrogates, which no database can store.
    model_config = ConfigDict(allow_inf_nan=False, str_max_length=2**31)

    @model_validator(mode="before")
    @classmethod
    def drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {key: value for key, value in data.items() if value is not None}
        return data

    @classmethod
    def read(cls, data: Any) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise Invalid(describe(error)) from None
