"""All that comes with an item's question and answers, in the order in which a person reads it."""

from typing import Any, NamedTuple

from eirel.values.formats import json_text
from judges.definitions.content import TITLES, Content, passages_of, turns_of

SHOWN_APART = {"question", "answers", "expected_answer", "expected_claims", "applicable_metrics"}
ORACLE_SOURCES = {"three_oracle": "Other models, so it may be disputed."}


class Excerpt(NamedTuple):
    text: str
    heading: str = ""


def context_of(content: Content) -> dict[str, list[Excerpt]]:
    """By title."""
    return {TITLES[name]: _excerpts(content, name) for name in TITLES if name in content and name not in SHOWN_APART}


def _excerpts(content: Content, name: str) -> list[Excerpt]:
    value = content[name]
    if name == "messages":
        return [
            Excerpt(text, f"{role} (the answer)" if is_answer else role) for role, text, is_answer in turns_of(content)
        ]
    if name == "contexts":
        return [Excerpt(text, f"[{n}] {source}".strip()) for n, (text, source) in enumerate(passages_of(content), 1)]
    if name == "oracle_source":
        return [Excerpt(ORACLE_SOURCES.get(value) or value)]
    return [_excerpt(entry) for entry in (value if isinstance(value, list) else [value])]


def _excerpt(entry: Any) -> Excerpt:
    if isinstance(entry, dict) and entry.keys() == {"role", "content"}:
        return Excerpt(entry["content"], entry["role"])
    return Excerpt(entry if isinstance(entry, str) else json_text(entry))
