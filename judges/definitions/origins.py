"""What a call says about where its answer comes from. None of it is content: no judge or annotator sees it."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from eirel.values.formats import json_text
from eirel.values.inputs import Input, Name, tidy_name

MAX_METADATA_BYTES = 64 * 1024


def _checked(metadata: dict[str, Any]) -> dict[str, Any]:
    try:
        size = len(json_text(metadata).encode())
    except TypeError:
        raise ValueError("is nested too deeply, or holds too large a number") from None
    if size > MAX_METADATA_BYTES:
        raise ValueError(f"is over the limit of {MAX_METADATA_BYTES // 1024} KB")
    return metadata


# Ids are often numbers.
Tag = Annotated[Name, BeforeValidator(lambda tag: str(tag) if type(tag) is int else tag)]
TidyTag = Annotated[Tag, AfterValidator(tidy_name)]
Metadata = Annotated[dict[str, Any], AfterValidator(_checked)]


class Origin(Input):
    candidate: TidyTag = ""
    """The system that wrote the answer. No judge or annotator sees it."""
    case: TidyTag = ""
    """The test case, user or document that it comes from. By default, a digest of the question and attachments."""
    metadata: Metadata | None = None
    """Your own fields, which are kept, exported and searchable, and never judged."""

    @property
    def metadata_text(self) -> str:
        return json_text(self.metadata) if self.metadata else ""
