"""The fields of an item that a judge reads. Requests, files and pages all derive theirs from here."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field

from eirel.values.formats import json_text
from eirel.values.inputs import Input, Texts
from eirel.values.problems import Invalid
from judges.composite.score import ForbiddenPhrases
from judges.definitions.conversations import Message, Messages, Turn, answer_place, speaker_of, text_of, user_texts
from judges.definitions.subjects import framed_digest

# The judged fields of a request, in one flat mapping. It always has a question and answers.
Content = dict[str, Any]

# What the validator sends in place of a reference that it lacks.
NO_REFERENCE = "(no expected answer)"
MAX_PASSAGES = 10_000
SOURCE_KEYS = ("source", "title", "url", "uri", "id")


class Passage(NamedTuple):
    text: str
    source: str = ""


def _read_passages(given: list[Any]) -> list[Any]:
    """A passage keeps only what a judge reads, so that a retriever's scores do not make another item."""
    passages: list[Any] = []
    for place, passage in enumerate(given):
        text = passage.get("text") if isinstance(passage, dict) else passage
        if not isinstance(text, str):
            raise ValueError(f"passage {place} must be a string, or an object with `text`")
        named = [passage.get(key) for key in SOURCE_KEYS] if isinstance(passage, dict) else []
        source = ", ".join(str(name) for name in named if name not in (None, ""))
        passages.append({"text": text, "source": source} if source else text)
    return passages


OracleSource = Literal["deterministic", "three_oracle"]
Turns = Annotated[list[dict[str, str]], Field(fail_fast=True)]
Passages = Annotated[
    list[str | dict[str, Any]], Field(fail_fast=True, max_length=MAX_PASSAGES), AfterValidator(_read_passages)
]


def _field(title: str, description: str) -> Any:
    return Field(None, title=title, description=description)


class Bundle(Input):
    """What was asked and answered."""

    question: str | None = _field("Question", "Required, unless `messages` is given.")
    answers: Texts | None = _field("Answers", "Two for a pair, otherwise one. Required, unless `messages` is given.")
    messages: Messages | None = _field(
        "Conversation",
        "OpenAI's chat format. The answer is the last turn whose role is not user, system, developer or tool.",
    )
    contexts: Passages | None = _field("Retrieved passages", "Strings, or objects with `text` and a `source`.")
    conversation_summary: str | None = _field("Earlier in the conversation", "Shown while the budget lasts.")
    conversation_recent: Turns | None = _field(
        "Turns before the question", "Oldest first. The latest are kept while the budget lasts."
    )
    attached_summary: str | None = _field("Summary of the attachment", "Shown while the budget lasts.")
    attached_full: str | None = _field("Attachment", "Only eval and rubric judges read it, while the budget lasts.")
    constraints: str | None = _field("Constraints", "Instructions, expected claims or forbidden claims.")


class Referenced(Input):
    expected_answer: str | None = _field(
        "Expected answer", 'Each line is a required claim, and " | " separates alternatives.'
    )


class Expectations(Referenced):
    expected_claims: Texts | None = _field("Expected claims", "Eval needs these or `expected_answer`.")
    must_not_claim: ForbiddenPhrases | None = _field("Must not claim", "Phrases that the answer must not hold.")
    required_tool: str | None = _field("Required tool", "A tool that the candidate had to call.")
    oracle_source: OracleSource | None = _field(
        "Source of the reference", "Only with `three_oracle` can the outcome be `disputed`."
    )


class Cited(Input):
    candidate_citations: Texts | None = _field("The answer's citations", "Shown while the budget lasts.")


class Dimensions(Input):
    applicable_metrics: Texts | None = _field("Dimensions to score", "Left out, it means all three.")


class ContentFields(Dimensions, Cited, Expectations, Bundle):
    """Every field, in reading order."""


CONTENT_FIELDS = tuple(ContentFields.model_fields)
TITLES = {name: str(field.title) for name, field in ContentFields.model_fields.items()}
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
    if messages := content.get("messages"):
        _fill_from(messages, content)
    return content


def _fill_from(messages: list[Message], content: Content) -> None:
    if not content.get("answers"):
        if (place := answer_place(messages)) is None:
            raise Invalid("messages: has no turn to judge. Add an assistant's turn, or give `answers`")
        content["answers"] = [text_of(messages[place])]
    if not content.get("question"):
        content["question"] = "".join(user_texts(turns_before_answer(content))[-1:])


def judged_place(content: Content) -> int | None:
    """The turn that is the answer. None if the answers stand apart, as replies to the whole conversation."""
    messages = content.get("messages", [])
    place = answer_place(messages)
    return place if place is not None and content["answers"] == [text_of(messages[place])] else None


def turns_before_answer(content: Content) -> list[Message]:
    return content["messages"][: judged_place(content)] if "messages" in content else []


def turns_of(content: Content) -> list[Turn]:
    judged = judged_place(content)
    return [Turn(speaker_of(each), text_of(each), at == judged) for at, each in enumerate(content.get("messages", ()))]


def passages_of(content: Content) -> list[Passage]:
    return [Passage(each) if isinstance(each, str) else Passage(**each) for each in content.get("contexts", ())]


def stated_reference(content: Content) -> str | None:
    claims = [content.get("expected_answer", ""), *content.get("expected_claims", ())]
    return "\n".join(dict.fromkeys(claim for claim in claims if claim.strip())) or None


def reference_of(content: Content) -> str | None:
    """Each line is a claim that the answer must make."""
    reference = stated_reference(content)
    if reference and NO_REFERENCE in reference:
        return "\n".join(line for line in reference.split("\n") if line.strip() not in {NO_REFERENCE, ""}) or None
    return reference


def default_case(content: Content, digest: str) -> str:
    """From what was asked alone, so that rival systems pair up. With no question, an item is a case of its own."""
    question = content.get("question", "")
    if "messages" in content:
        # A last turn such as "Yes, please" ends many unrelated conversations.
        asked = user_texts(turns_before_answer(content))
        if len(asked) > 1 and asked[-1] == question:
            question = json_text(asked)
    if not question.strip():
        return digest[:16]
    return framed_digest(question, content.get("attached_summary", ""), content.get("attached_full", ""))[:16]
