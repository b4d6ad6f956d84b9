"""Conversations, retrieved passages, and what a call says about itself."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eirel.values.problems import Invalid
from judges.definitions.content import Bundle, content_of, default_case, turns_of
from judges.grading.calls import configured_judge
from judges.grading.votes import layout
from tests.rig.service import eval_request

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Is it cold in Oslo?"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "-4 C"},
    {"role": "agent", "content": "Yes, it is -4 C."},
    {"role": "user", "content": "Thanks!"},
]


def call(server, route, bundle, **fields):
    response = server.http.post(f"/v1/judge/{route}", json={"bundle": bundle, "expected_answer": "Yes", **fields})
    assert response.status_code == 200, response.text
    return response.json()


def case_of(**bundle):
    return default_case(content_of(vars(Bundle.read(bundle))), "its own digest")


def chat(*texts):
    return [{"role": ("user", "assistant")[turn % 2], "content": text} for turn, text in enumerate(texts)]


@pytest.mark.parametrize("route", ["eval", "multi", "rubric/tool-use"])
def test_the_judge_sees_the_whole_conversation_and_judges_its_last_answer(server, model, route):
    assert call(server, route, {"messages": CHAT})["omitted"] == []
    (request,) = model.requests
    assert (request.data("question"), request.data("answer")) == ("Is it cold in Oslo?", "Yes, it is -4 C.")
    assert [request.data(f"turn_{number}") for number in (3, 4, 5, 6)] == [
        'assistant:\n[tool call c1] weather({"city": "Oslo"})',
        "tool (c1):\n-4 C",
        "agent:\nYes, it is -4 C.",
        "user:\nThanks!",
    ]


def test_a_pair_of_replies_to_one_conversation(server, model):
    call(server, "pairwise", {"messages": chat("Hi", "Hello", "Cold?"), "answers": ["Yes", "No"]})
    assert [model.requests[0].data(name) for name in ("question", "answer_b")] == ["Cold?", "No"]


def test_a_tasks_comparison_does_not_show_which_answer_was_given(server, model):
    call(server, "task", {"messages": CHAT}, baseline_answer="No.")
    (compared,) = [request for request in model.requests if request.data("answer_b")]
    assert (compared.data("answer_a"), compared.prompt.count("it is -4 C")) == ("Yes, it is -4 C.", 1)


def test_an_image_is_named_as_unseen(server, model):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 5000}}
    messages = [{"role": "user", "content": [picture]}, {"role": "assistant", "content": "Yes"}]
    assert call(server, "eval", {"messages": messages})["omitted"] == ["messages.image_url"]
    assert "AAAA" not in model.requests[0].prompt


@pytest.mark.parametrize("route", ["eval", "multi", "rubric/faithfulness"])
def test_passages_reach_the_judge_within_the_budget(server, model, route):
    contexts = ["Oslo is cold.", "x" * 5000, {"text": "It is -4 C.", "source": "met.no", "score": 0.3}]
    bundle = {"question": "Cold?", "answers": ["Yes"], "contexts": contexts}
    assert call(server, route, bundle)["omitted"] == ["contexts"]
    shown = [model.requests[0].data(f"passage_{number}") for number in (1, 2, 3)]
    assert shown == ["Oslo is cold.", None, "Source: met.no\nIt is -4 C."]


def test_a_call_keeps_its_origin_from_the_judge_and_from_the_items_id(server, model):
    bundle = {"question": "Whose is it?", "answers": ["Yes"]}
    first = call(server, "eval", bundle, candidate="system-one", case=7, metadata={"run": "nightly"})
    assert call(server, "eval", bundle, candidate="system-two")["req_id"] == first["req_id"]
    assert model.requests[0].raw == model.requests[1].raw
    one, two = server.sql(
        "SELECT candidate, \"case\", metadata FROM judges_call WHERE candidate LIKE 'system-%' ORDER BY id"
    )
    assert (one[:2], json.loads(one[2])) == (("system-one", "7"), {"run": "nightly"})
    assert two == ("system-two", case_of(**bundle), "")


def test_unknown_keys_of_the_bundle_are_named(server, model):
    bundle = {"question": "Cold?", "answers": ["Yes"], "documents": ["Oslo is cold."], "absent": None}
    assert call(server, "eval", bundle)["omitted"] == ["documents"]


@pytest.mark.parametrize(
    ("route", "body", "named"),
    [
        ("eval", {"bundle": {"messages": chat("Only a question")}}, "messages"),
        ("eval", {"bundle": {"messages": [{"content": "No role"}]}}, "bundle.messages"),
        ("eval", {"bundle": {"answers": ["Yes"]}}, "bundle.question"),
        ("pairwise", {"bundle": {"messages": CHAT}}, "bundle.answers"),
        ("multi", {"bundle": {"messages": CHAT, "contexts": [{"source": "no text"}]}}, "bundle.contexts"),
        ("rubric/faithfulness", eval_request(), "bundle.contexts"),
        ("eval", eval_request(metadata={"blob": "x" * 70_000}), "metadata"),
        ("eval", eval_request(metadata={"number": 10**30}), "metadata"),
    ],
)
def test_bad_items_name_the_field(server, model, route, body, named):
    response = server.http.post(f"/v1/judge/{route}", json={"expected_answer": "Yes", **body})
    assert (response.status_code, model.calls) == (422, 0)
    assert response.json()["detail"].startswith(named)


def test_rival_systems_share_a_case_and_other_conversations_do_not():
    assert case_of(messages=CHAT, contexts=["a"]) == case_of(question="Is it cold in Oslo?", answers=["No"])
    ours = case_of(messages=chat("Book Oslo", "When?", "Today", "Booked"))
    assert ours == case_of(messages=chat("Book Oslo", "Which day?", "Today", "Sold out"))
    assert ours != case_of(messages=chat("Book Rome", "When?", "Today", "Booked"))


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers(0, 9) | st.sampled_from(["text", "image_url", "</data>", ""]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "text", "function", "name", "arguments", "id"]), inner, max_size=4)
    ),
    max_leaves=6,
)
TURN = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool", "Agent"])},
    optional=dict.fromkeys(["content", "tool_calls", "function_call", "name"], ANYTHING),
)


@given(st.lists(TURN, min_size=1, max_size=4))
def test_any_conversation_is_laid_out_or_refused_and_stored_content_reads_back_the_same(messages):
    judge = configured_judge("multi")
    try:
        (job,) = judge.call({"bundle": {"messages": messages}}, "live").jobs
    except Invalid:
        assert all(turn["role"] in {"user", "tool"} for turn in messages)
        return
    assert sum(turn.is_answer for turn in turns_of(job.content)) == 1
    assert sum(name.startswith("turn_") for name, _ in layout(job.version, job.content).sections) == len(messages)
    assert judge.call({"bundle": json.loads(job.item.content)}, "live").jobs[0].item.digest == job.item.digest
