"""What one question does about each error, and what that leaves behind for the next."""

import gzip
import json
import re
import time

import pytest

from eirel.runtime.event_loop import run_on_loop
from judges.ledger.records import ABSTENTIONS
from judges.provider import asking
from judges.provider.asking import Question, TimeLimit
from judges.provider.complaints import ACCOUNT_PHRASES, CODES
from judges.provider.dialect import Wording
from judges.provider.failures import CONTENT_FAILURES, KINDS, JudgeFailure
from judges.provider.prices import Meter
from tests.judges.provider.test_provider_replies import CASES, named, reply
from tests.rig.provider import CALL_COST, MODEL, Reply, completion, cut_off, error, verdict

TRIGGERS = " ".join([*ACCOUNT_PHRASES, *CODES, "temperature response_format json_object max_completion_tokens"])
USUAL = {"model", "messages", "max_tokens", "temperature", "response_format"}


def ask(text="Paris", meter=None):
    """Returns the outcome, or the failure's name."""

    async def question():
        wording = Wording("Judge it.", text, {"properties": {"outcome": {}}}, 0, 2048, {})
        return await Question(
            MODEL, wording, lambda it: it["outcome"], meter or Meter(), TimeLimit.for_live_call()
        ).ask()

    try:
        return run_on_loop(question())
    except JudgeFailure as failure:
        return failure.name


def test_the_ledger_counts_content_failures_and_no_others_as_abstentions():
    assert ABSTENTIONS & KINDS.keys() == CONTENT_FAILURES


@pytest.mark.parametrize(
    "name", [n for n in named("PAUSE", "CONFIG", "FAIL") if not n.startswith(("chutes", "openai", "sglang"))]
)
def test_each_makers_error_gets_its_reaction(local_provider, name):
    local_provider.script(reply(name), verdict())
    assert (ask(), local_provider.calls) == (re.search(r"as (\w+)", CASES[name]["right_behaviour"])[1], 1)
    assert ask() == "correct"
    assert local_provider.requests[-1].body.keys() == USUAL


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_live_call_keeps_trying_until_its_deadline(local_provider, settings, monkeypatch, status):
    monkeypatch.setattr(asking, "MAX_BACKOFF_SECONDS", 0.01)
    local_provider.script(*[error(status)] * 40, verdict())
    assert ask() == "correct"
    settings.JUDGE_TIMEOUT_SECONDS, started = 1, time.monotonic()
    local_provider.script(error(status))
    assert not KINDS[ask()].is_content
    assert time.monotonic() - started > 0.7


@pytest.mark.parametrize("status", [400, 403, 422])
@pytest.mark.parametrize(
    "quote",
    [
        lambda text: {"error": {"message": f"Not allowed: {text}"}},
        lambda text: {"detail": [{"msg": "Not allowed", "input": text}]},
        lambda text: f"<html>Blocked: {text}</html>",
    ],
)
def test_an_error_that_quotes_the_item_changes_nothing_for_others(local_provider, status, quote):
    local_provider.respond = lambda sent: Reply(quote(sent.prompt), status) if TRIGGERS in sent.prompt else verdict()
    assert KINDS[ask(TRIGGERS)].is_content
    assert ask() == "correct"
    assert local_provider.requests[-1].body.keys() == USUAL


def test_a_quoted_parameter_is_not_remembered_even_if_the_retry_works(local_provider):
    local_provider.script(Reply({"error": {"message": "Flagged: the temperature"}}, 400), verdict())
    assert [ask("What is the Temperature?"), ask()] == ["correct", "correct"]
    assert local_provider.requests[-1].body.keys() == USUAL


def test_a_fault_of_the_account_is_found_even_if_the_item_quotes_it(local_provider):
    local_provider.script(reply("anthropic_400_low_credit"))
    assert ask(TRIGGERS) == "no_credit"


def test_a_rejection_of_every_request_is_an_outage(local_provider):
    local_provider.script(error(400))
    assert ask() == "rejected"


def test_a_cap_that_does_not_fit_is_lowered_for_that_item_only(local_provider):
    local_provider.script(*map(reply, named("SHORTEN")), verdict())
    assert [ask(), ask()] == ["correct", "correct"]
    assert [sent.body["max_tokens"] for sent in local_provider.requests] == [2048, 1096, 2048]
    local_provider.script(*map(reply, named("SHORTEN")), cut_off())
    assert (ask(), local_provider.calls) == ("too_long", 5)


def test_a_server_that_is_never_content_with_the_cap_is_soon_given_up_on(local_provider):
    local_provider.script(*map(reply, named("SHORTEN")))
    assert (ask(), local_provider.calls) == ("too_long", 5)


def ollama(context, keeps, characters_per_token, fingerprint):
    def respond(sent):
        count = -(-len(sent.prompt) // characters_per_token)
        answer = completion('{"outcome": "correct"}', usage={"prompt_tokens": count if count <= context else keeps})
        return Reply(answer.body | {"system_fingerprint": fingerprint})

    return respond


@pytest.mark.parametrize(
    ("context", "keeps", "fingerprint"),
    [(4096, 4096, "fp_ollama"), (4096, 2050, "fp_ollama"), (5000, 5000, "fp_ollama"), (4096, 4095, None)],
)
@pytest.mark.parametrize(("unit", "characters_per_token"), [("cat ", 4), ("猫", 1)])
def test_a_prompt_that_was_silently_cut_gives_no_verdict(
    local_provider, context, keeps, fingerprint, unit, characters_per_token
):
    local_provider.respond = ollama(context, keeps, characters_per_token, fingerprint)
    assert [ask(unit * tokens) for tokens in (100, 2048, 2050, context - 10)] == ["correct"] * 4
    assert [ask(unit * tokens) for tokens in (context + 1, 5 * context)] == ["prompt_cut"] * 2


def test_the_recorded_cut(local_provider):
    local_provider.script(*map(reply, named("DISTRUST")))
    assert (ask("word " * 9000), local_provider.calls) == ("prompt_cut", 1)


def test_a_base_url_keeps_its_query(local_provider, settings):
    settings.JUDGE_BASE_URL, settings.JUDGE_API_KEY = f"{local_provider.url}/?api-version=2024-10-21", "azure-key"
    assert ask(meter=(meter := Meter())) == "correct"
    (sent,) = local_provider.requests
    assert (sent.path, sent.header("api-key")) == ("/v1/chat/completions?api-version=2024-10-21", "azure-key")
    assert meter.cost_usd == pytest.approx(CALL_COST)


def test_a_compressed_reply_and_a_redirect_are_followed(local_provider):
    packed = Reply(gzip.compress(json.dumps(verdict().body).encode()), headers={"content-encoding": "gzip"})
    local_provider.script(Reply(status=307, headers={"location": "/v2/chat/completions"}), packed)
    assert ask() == "correct"
    first, second = local_provider.requests
    assert (second.path, second.raw) == ("/v2/chat/completions", first.raw)


@pytest.mark.parametrize("is_exempt", [False, True])
def test_the_proxy_variables_are_honoured(local_provider, monkeypatch, is_exempt):
    """The stand-in plays the proxy too, and can tell by the whole address in the request."""
    monkeypatch.setenv("http_proxy", f"http://user:secret@127.0.0.1:{local_provider.port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1" if is_exempt else "")
    assert ask() == "correct"
    (sent,) = local_provider.requests
    assert (sent.path.startswith("http://"), bool(sent.header("proxy-authorization"))) == (not is_exempt,) * 2
