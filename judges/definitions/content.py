"""The fields of an item that a judge reads."""

from typing import Any

from judges.definitions.subjects import framed_digest

# The judged fields of a request, in one flat mapping.
Content = dict[str, Any]

CONTENT_FIELDS = (
    "question",
    "answers",
    "expected_answer",
    "expected_claims",
    "constraints",
    "must_not_claim",
    "required_tool",
    "oracle_source",
    "candidate_citations",
    "applicable_metrics",
    "attached_summary",
    "attached_full",
    "conversation_summary",
    "conversation_recent",
)
# Empty means something of its own in these. In the others it is the same as absent.
MAY_BE_EMPTY = {"question", "answers", "applicable_metrics"}


def content_of(fields: dict[str, Any]) -> Content:
    """The same judged text gives the same content, whichever defaults its sender spelled out."""
    content = {
        name: value
        for name in CONTENT_FIELDS
        if (value := fields.get(name)) or (value is not None and name in MAY_BE_EMPTY)
    }
    if content.get("oracle_source") == "deterministic":
        del content["oracle_source"]
    return content


def default_case(content: Content, digest: str) -> str:
    """From what was asked alone, so that rival systems pair up. With no question, an item is a case of its own."""
    if not content.get("question", "").strip():
        return digest[:16]
    return framed_digest(content["question"], content.get("attached_summary", ""), content.get("attached_full", ""))[
        :16
    ]
