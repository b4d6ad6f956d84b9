"""Field types for rows of a file, where people write the same value in several ways."""

import ast
import json
import re
import warnings
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field, model_validator

from eirel.values.inputs import Amount, Input, Instant, Name, Share, tidy_name

DECIMAL_COMMA = re.compile(r"-?\d*,\d+([eE][-+]?\d+)?")
THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
LIST_START = re.compile(r"""\s*\[\s*["'{\]]""")
QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
# Python's parser needs some hundred times a text's size in memory.
MAX_LITERAL_CHARACTERS = 2**19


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


def structure_in(text: str) -> Any:
    """A list or an object as JSON, Python or NumPy writes it. None if it is neither."""
    try:
        return json.loads(text)
    except (RecursionError, ValueError):
        if len(text) > MAX_LITERAL_CHARACTERS:
            return None
    # NumPy puts no commas between strings, which Python would join into one.
    if re.fullmatch(r"\[[\s\0]*\]", QUOTED.sub("\0", text.strip())):
        text = f"[{','.join(QUOTED.findall(text))}]"
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text.strip())))
    except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None


def listed(value: Any) -> Any:
    """As text, a list is an array or one entry to a line."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("[") and isinstance(found := structure_in(value), list):
        return found
    if LIST_START.match(value):
        raise ValueError('starts like a list, but is not a JSON array such as ["a", "b"]')
    return [line for line in value.splitlines() if line.strip()]


def nested(value: Any) -> Any:
    if isinstance(value, str) and (value := structure_in(value)) is None:
        raise ValueError("is not JSON")
    return value


Word = Annotated[Name, BeforeValidator(trimmed)]
RequiredWord = Annotated[Word, Field(min_length=1)]
ShareCell = Annotated[Share, BeforeValidator(decimal)]
AmountCell = Annotated[Amount, Field(le=1e9), BeforeValidator(amount)]
Count = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(unambiguous)]
Lowered = BeforeValidator(lowered)
Listed = BeforeValidator(listed)
Nested = BeforeValidator(nested)


class FileRow(Input):
    """A blank optional field is the same as an absent one."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    # Free text, which is kept exactly as it is written.
    TEXTS: ClassVar[frozenset[str]] = frozenset()
    # In these, a mark such as NA could be a name. Anywhere else, it can only be a gap.
    NAMES: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def drop_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value is not None and (not isinstance(value, str) or value.strip() or key in cls.TEXTS)
        }


class RowAboutItem(FileRow):
    """A label or a verdict. The API calls the item's id req_id, and files call it item_id."""

    item_id: Annotated[RequiredWord, Field(validation_alias=AliasChoices("item_id", "req_id"))]
    label: Word
    metric: Annotated[Word, AfterValidator(str.lower)] | None = None
    at: Instant | None = None
