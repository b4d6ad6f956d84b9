import json

import pytest
from django.core.management import CommandError, call_command

from judges.models import Verdict
from tests.rig.provider import CALL_COST, Reply, verdict


def sound_judge(sent):
    is_wrong = "Lyon" in (sent.data("answer_a") or sent.prompt)
    return verdict(outcome="wrong", winner="B") if is_wrong else verdict()


@pytest.fixture
def failures(transactional_db, capsys):
    def run():
        with pytest.raises(CommandError, match="checks failed"):
            call_command("check_provider")
        return [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL")]

    return run


def test_a_sound_provider_passes_and_nothing_is_stored(local_provider, transactional_db, command):
    refusal = Reply({"error": {"message": "Unsupported value.", "param": "temperature"}}, 400)
    local_provider.respond = lambda sent: refusal if "temperature" in sent.body else sound_judge(sent)
    report = json.loads(command("check_provider", "--json"))
    assert [step["is_passed"] for step in report["steps"]] == [True] * 7
    assert (report["refused"], report["cost_usd"]) == (["temperature"], pytest.approx(6 * CALL_COST))
    assert not Verdict.objects.exists()


def test_a_bad_key_is_named_at_once_and_not_shown(local_provider, settings, failures):
    settings.JUDGE_API_KEY = "sk-Secret"
    local_provider.script(Reply({"error": {"message": "Incorrect key sk-Secret\x1b[2J"}}, 401))
    (line,) = failures()
    assert line.endswith("refused EIREL_EVAL_JUDGE_API_KEY. (401 incorrect key [the key]?[2j)")
    assert local_provider.calls == 1


def test_an_address_where_nobody_listens(local_provider, failures):
    local_provider.stop()
    (line,) = failures()
    assert "connect call failed" in line


def test_a_judge_that_always_agrees_fails(local_provider, failures):
    assert [line.partition(" (")[0] for line in failures()] == ["FAIL  A wrong answer", "FAIL  The pair, reversed"]


def test_a_context_smaller_than_the_budget_fails(local_provider, failures):
    cut = Reply(verdict().body | {"usage": {"prompt_tokens": 4096}})
    local_provider.respond = lambda sent: cut if len(sent.prompt) > 20_000 else sound_judge(sent)
    (line,) = failures()
    assert "OLLAMA_CONTEXT_LENGTH" in line


def test_without_a_provider_it_says_what_to_set(command):
    with pytest.raises(CommandError, match="set EIREL_EVAL_JUDGE_BASE_URL"):
        command("check_provider")
