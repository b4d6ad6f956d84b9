"""Field types for rows of a file, where people write the same value in several ways."""

import json
import re
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field, model_validator

from eirel.files.reading import Cell
from eirel.values.inputs import MAX_NAME_LENGTH, Amount, Input, Instant, Name, Share, tidy_name
from eirel.values.problems import Invalid

DECIMAL_COMMA = re.compile(r"\d*,\d+([eE][-+]?\d+)?")
THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
LIST_START = re.compile(r"""\s*\[\s*["'{\]]""")


def trimmed(value: Any) -> Any:
    if isinstance(value, str):
        return tidy_name(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else value


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def decimal(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.strip().removesuffix("%").strip()
    if DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    return f"{text}e-2" if value.strip().endswith("%") else text


def amount(value: Any) -> Any:
    return decimal(unambiguous(value) if isinstance(value, str) and "," in value else value)


def unambiguous(value: Any) -> Any:
    if isinstance(value, str) and THOUSANDS_OR_DECIMALS.fullmatch(text := value.strip()):
        raise ValueError(f"{text} could be thousands or decimals. Write it like 1250 or 1.25")
    return value


def listed(value: Any) -> Any:
    """In a table, a list is a JSON array or one entry to a line."""
    if not isinstance(value, Cell):
        return value
    try:
        if value.lstrip().startswith("["):
            return json.loads(value)
    except (RecursionError, ValueError):
        if LIST_START.match(value):
            raise ValueError('starts like a list, but is not a JSON array such as ["a", "b"]') from None
    return [line for line in value.splitlines() if line.strip()]


Word = Annotated[Name, BeforeValidator(trimmed)]
RequiredWord = Annotated[Word, Field(min_length=1)]
ShareCell = Annotated[Share, BeforeValidator(decimal)]
AmountCell = Annotated[Amount, Field(le=1e9), BeforeValidator(amount)]
Count = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(unambiguous)]
Lowered = BeforeValidator(lowered)
Listed = BeforeValidator(listed)


class FileRow(Input):
    """A blank optional field is the same as an absent one."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    KEEP_BLANK: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def drop_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value is not None and (not isinstance(value, str) or value.strip() or key in cls.KEEP_BLANK)
        }


class RowAboutItem(FileRow):
    """A label or a verdict. The API calls the item's id req_id, and files call it item_id."""

    item_id: Annotated[RequiredWord, Field(validation_alias=AliasChoices("item_id", "req_id"))]
    label: Word
    metric: Annotated[Word, AfterValidator(str.lower)] | None = None
    at: Instant | None = None
    # An export adds this to a declared metric, whose rows may not use every label.
    metric_labels: Annotated[list[RequiredWord], Listed] | None = None


def prefixed(prefix: str, item_id: str) -> str:
    if len(prefix) + len(item_id) > MAX_NAME_LENGTH:
        raise Invalid(f"item_id: with its prefix, it is over {MAX_NAME_LENGTH} characters")
    return prefix + item_id
