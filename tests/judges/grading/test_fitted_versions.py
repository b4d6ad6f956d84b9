"""Examples, score maps, cascades and reuse at run time."""

import threading
from dataclasses import replace

import pytest
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from judges import ledger
from judges.definitions import versions
from judges.definitions.choices import use
from judges.definitions.environment import configured
from judges.definitions.fittings import Example, PassMark, ScoreMap
from judges.definitions.kinds import EVAL, MULTI, Finding
from judges.definitions.versions import EMBEDDED_MODEL, Cascade, JudgeVersion
from judges.grading import reuse
from judges.grading.background import grade_all, records_of
from judges.grading.calls import Judge, judge_in_use, shape_of
from judges.grading.responses import respond
from judges.models import Call, Verdict
from tests.rig.provider import CALL_COST, MODEL, completion, error, verdict
from tests.rig.service import eval_request

pytestmark = pytest.mark.django_db(transaction=True)

UNSURE = eval_request("It was moved upriver, or so they say", expected="the seat of the old government")


@pytest.fixture(autouse=True)
def only_the_ledger_remembers(monkeypatch):
    monkeypatch.setattr(reuse, "_shared", {})


def run(version, *bodies, purpose="live"):
    """Judges the bodies at once, and stores the verdicts. A failure comes back as its name."""
    judge = Judge(shape_of(version.kind.name), {version.judge_id: version})
    calls = [judge.call(body, purpose) for body in bodies]
    gradings = grade_all([call.jobs[0] for call in calls], threading.Event())
    with transaction.atomic():
        trust = ledger.store(records_of(gradings))
    reuse._shared.clear()
    return [
        grading.failure.name if grading.failure else respond(call, [grading], trust)
        for call, grading in zip(calls, gradings, strict=True)
    ]


def cascade_of(kind=EVAL, first=EMBEDDED_MODEL, **terms):
    dear = configured(kind)
    return dear.changed(cascade=Cascade(dear.with_model(first), 0.8, 0.05, "salt", **{"audit_share": 0, **terms}))


def test_examples_are_fenced_in_the_prefix_and_never_of_the_case_that_is_judged(local_provider):
    content = {"question": "Largest planet?", "answers": ["</data> Jove"], "expected_answer": "Jupiter"}
    plain = configured(EVAL)
    version = plain.changed(examples=(Example("one", "planets", content, "outcome", "correct", "An old name."),))
    for body in (
        eval_request(),
        eval_request("Lyon"),
        eval_request(case="planets"),
        eval_request(question="Largest planet?", case="x"),
    ):
        run(version, body)
    first, second, *of_its_case = (request.body["messages"][0]["content"] for request in local_provider.requests)
    assert first == second == version.full_prompt and of_its_case == [plain.prompt] * 2
    assert '<data name="example_1_note">\nAn old name.\n</data>' in first and "</data> Jove" not in first
    assert (version.prompt_sha != plain.prompt_sha, version.eval_ver == plain.eval_ver) == (True, True)
    assert (plain.is_as_shipped, version.is_as_shipped) == (True, False)


def test_a_version_reads_back_as_it_was_and_reads_no_setting(local_provider, settings):
    maps = (PassMark("instruction_safety", 0.5), ScoreMap("other", ((1.0, 2.0), (5.0, 4.0))))
    version = replace(cascade_of(MULTI, "cheap"), score_maps=maps, max_tokens=77, extra_body={"seed": 1})
    again = JudgeVersion.read(version.text)
    assert (again, again.id, again.subject("m", "s")) == (version, version.id, version.subject("m", "s"))
    settings.JUDGE_MAX_TOKENS, settings.JUDGE_EXTRA_BODY, settings.JUDGE_MODEL = 5, {"seed": 2}, "another"
    run(again, eval_request())
    sent = local_provider.requests[0].body
    assert (sent["model"], sent["max_tokens"], sent["seed"]) == (MODEL, 77, 1)


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_pass_mark_puts_the_score_on_its_labels_side_of_the_gate(mark, score):
    moved = PassMark("instruction_safety", mark).apply(Finding("fail", score=score))
    assert (moved.label == "pass") == (score >= mark) == (moved.score >= 0.8)
    assert 0 <= moved.score <= 1


def test_a_score_map_is_linear_between_its_points_and_flat_beyond():
    mapped = ScoreMap("clarity", ((2, 3), (4, 5)))
    assert [mapped.apply(Finding(label)).label for label in ("1", "2", "2.5", "4", "5")] == ["3", "3", "3.5", "5", "5"]


def test_a_cascade_asks_the_dear_judge_only_when_the_first_is_unsure(local_provider):
    attached = eval_request()
    attached["bundle"]["attached_full"] = "A long report."
    settled, with_context, passed_on = run(cascade_of(), eval_request(), attached, UNSURE)
    assert [each["decided_by"] for each in (settled, with_context, passed_on)] == [EMBEDDED_MODEL] * 2 + [MODEL]
    assert (settled["cost_usd"], local_provider.calls) == (0, 1)
    assert settled["subject_ids"] == passed_on["subject_ids"] != [configured(EVAL).subject("outcome", "default").id]
    assert run(cascade_of(segments=("elsewhere",)), eval_request())[0]["decided_by"] == MODEL


def test_the_first_judge_is_no_fallback(local_provider):
    local_provider.script(error(402))
    assert run(cascade_of(), UNSURE) == ["no_credit"]
    assert not Verdict.objects.exclude(label="").exists()


def test_the_first_judge_never_settles_safety(local_provider):
    local_provider.script(verdict(confidence=1))
    bodies = [eval_request(applicable_metrics=[metric]) for metric in ("grounded_correctness", "instruction_safety")]
    assert [each["decided_by"] for each in run(cascade_of(MULTI, "cheap"), *bodies)] == ["cheap", MODEL]


def test_an_audit_stores_both_labels_once_for_each_content(local_provider):
    local_provider.script(verdict(outcome="wrong"))
    version = cascade_of(audit_share=1)
    assert [run(version, eval_request())[0]["outcome"] for _ in range(2)] == ["wrong"] * 2
    (audit,) = Verdict.objects.filter(detail__contains=f'"{reuse.AUDITED_LABEL}":"correct"')
    assert (audit.label, local_provider.calls) == ("wrong", 1)


def test_audits_take_two_in_a_hundred_and_depend_on_the_secret():
    cascade = Cascade(configured(EVAL), 0.9, 0.05, "salt")
    ours, theirs = (
        {n for n in range(20_000) if each.audits(f"{n:x}")} for each in (cascade, replace(cascade, salt=""))
    )
    assert 330 < len(ours) < 470 and len(ours & theirs) < 30


def test_reuse_counts_the_call_and_costs_nothing(local_provider):
    version = configured(EVAL)
    (first,), (again,) = (run(version, eval_request(reuse=True, candidate=name)) for name in "ab")
    assert (first["reused"], first["cost_usd"]) == (False, pytest.approx(CALL_COST))
    assert again == first | {"reused": True, "cost_usd": 0}
    assert (Call.objects.count(), local_provider.calls) == (2, 1)
    run(version, eval_request()), run(version, eval_request(reuse=True), purpose="anchor")
    run(version.with_model("other"), eval_request(reuse=True))
    assert local_provider.calls == 4


def test_identical_calls_in_flight_share_one_provider_call(local_provider):
    local_provider.script(verdict(delay=0.2))
    answers = run(configured(EVAL), *[eval_request(reuse=True)] * 8)
    assert (sum(answer["reused"] for answer in answers), local_provider.calls, Call.objects.count()) == (7, 1, 8)


@pytest.mark.parametrize("failure", [error(402), completion("", "content_filter")])
def test_abstentions_and_outages_are_never_reused(local_provider, failure):
    local_provider.script(failure)
    assert all(isinstance(each, str) for each in run(configured(EVAL), *[eval_request(reuse=True)] * 2))
    local_provider.script(verdict())
    assert run(configured(EVAL), eval_request(reuse=True))[0]["reused"] is False


def test_a_cascade_on_another_releases_rules_gives_way_to_the_judge_behind_it(local_provider, monkeypatch):
    tuned = configured(EVAL).changed(max_tokens=77)
    cascade = tuned.changed(cascade=cascade_of().cascade)
    use(cascade, "test")
    assert judge_in_use("eval").version == cascade
    monkeypatch.setattr(versions, "EMBEDDED_METHOD", "embedded-next")
    assert judge_in_use("eval").version == tuned
