import json
import signal

import pytest

from judges.files import judging
from judges.grading.calls import find_judge
from judges.models import Rubric
from tests.judges.files.samples import item, pair
from tests.rig.provider import CALL_COST, error, verdict
from tests.rig.servers import wait_for

# Verdicts are written on other threads, which see only what is committed.
pytestmark = pytest.mark.django_db(transaction=True)


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def judge(command):
    return lambda *arguments: parsed(command("judge", *arguments))


def numbered(count):
    return [item(f"n{number}", str(number)) for number in range(count)]


def test_judge_makes_the_items_that_an_import_makes(judge, command, write, exported):
    path = write("a.jsonl", [item("1"), item("2", "Lyon"), item(None)])
    options = ("--prefix", "e", "--segment", "geo")
    results = judge(path, *options)
    assert [(row["item_id"], row["req_id"], row["outcome"]) for row in results[:2]] == [
        ("1", "e1", "correct"),
        ("2", "e2", "wrong"),
    ]
    assert results[2]["item_id"] == results[2]["req_id"]
    assert command("import_items", path, *options) == "Imported 0 items; 3 already stored.\n"
    assert exported("verdicts", "item_id") == [(row["req_id"],) for row in results]


def test_it_skips_what_this_version_has_done(judge, remarks, write, local_provider, settings):
    path = write("a.jsonl", numbered(3))
    first = judge(path)
    assert judge(path) == first
    assert remarks("judge", write("b.jsonl", numbered(4))).startswith("Judged 1 item; 3 already done.")
    assert local_provider.calls == 4
    settings.JUDGE_MODEL = "another/model"
    assert judge(path)[0]["subject_ids"] != first[0]["subject_ids"]
    assert local_provider.calls == 7


def test_it_reports_the_cost(remarks, write, local_provider, settings):
    prices = {"input_per_mtok_usd": 0.98, "output_per_mtok_usd": 3.08}
    settings.JUDGE_PRICING_JSON = json.dumps({f"chutes:{settings.JUDGE_MODEL}": prices})
    assert f"Cost: ${3 * CALL_COST:.4f}." in remarks("judge", write("a.jsonl", numbered(3)))


@pytest.mark.parametrize(
    ("role", "row", "key", "value"),
    [
        ("multi", item("1"), "instruction_safety", {"score": 0.9, "rationale": "Sound."}),
        ("pairwise", pair("1"), "winner", "A"),
        ("helpful", item("1"), "label", "pass"),
    ],
)
def test_each_role_judges_once(judge, write, local_provider, role, row, key, value):
    Rubric.objects.create(name="helpful", metric="instruction_safety", labels=["pass", "fail"], rubric="Is it?")
    path = write("a.jsonl", [row])
    assert [judge(path, "--role", role)[0][key] for _ in range(2)] == [value, value]
    assert local_provider.calls == 1


def test_a_task_reads_its_inputs_from_a_table(judge, write, local_provider):
    table = (
        "item_id;question;answer;expected_answer;baseline_answer;cost_usd;required_tool;ledger_tools;latency_ms\n"
        '1;q;a;a;b;0,01;search;"fetch\nsearch";N/A\n2;q;a;a;;0,01;search;; \n'
    )
    path = write("a.csv", table)
    first, second = results = judge(path, "--role", "task")
    assert (first["eval"]["req_id"], first["multi"]["req_id"], first["pairwise"]["winner"]) == ("1", "1", "A")
    assert (first["composite"]["composite"], second["composite"]["composite"], second["pairwise"]) == (1, 0, None)
    assert judge(path, "--role", "task") == results
    assert local_provider.calls == 5


def test_panel_and_swap_columns(judge, write, local_provider):
    header = "item_id,question,answer_a,answer_b,panel,swap\n"
    judge(write("a.csv", f"{header}1,q,a,b,,\n"), "--role", "pairwise")
    path = write("a.csv", f"{header}1,q,a,b,3,\n2,q,a,b,, TRUE\n")
    panel, swapped = results = judge(path, "--role", "pairwise")
    assert len(panel["votes"]["preference"]) == 3
    assert (swapped["winner"], swapped["flipped"]) == ("tie", True)
    assert judge(path, "--role", "pairwise") == results
    assert local_provider.calls == 6


def test_output_is_in_the_order_of_the_file(command, write, local_provider, tmp_path):
    local_provider.script(verdict(delay=0.3), verdict())
    out = tmp_path / "out.jsonl"
    assert command("judge", write("a.jsonl", numbered(12)), "--out", out) == ""
    assert [row["item_id"] for row in parsed(out.read_text())] == [f"n{number}" for number in range(12)]


def test_long_items_are_taken_a_few_at_a_time(judge, write, local_provider, monkeypatch):
    monkeypatch.setattr("eirel.files.paging.LOT_SIZE", 1)
    monkeypatch.setattr(judging, "MAX_HELD_BYTES", 1)
    local_provider.script(verdict(delay=0.03))
    assert len(judge(write("a.jsonl", numbered(5)))) == 5
    assert local_provider.most_in_flight == 1


def test_a_bad_row_stops_it_before_any_call(write, refusal, exported, local_provider):
    path = write("a.jsonl", [item("1"), pair("2"), item("3", expected_answer=""), item("4", panel=9)])
    faults = refusal("judge", path).split("\n")[1:]
    assert [fault.split(": ")[:2] for fault in faults] == [
        ["line 2", "bundle.answers"],
        ["line 3", "expected_answer"],
        ["line 4", "panel"],
    ]
    assert (local_provider.calls, exported("items")) == (0, [])
    assert "no judge named 'evl'" in refusal("judge", path, "--role", "evl")
    assert "would overwrite" in refusal("judge", path, "--out", path)


def test_a_failed_item_is_reported_and_tried_again(judge, write, refusal, local_provider, tmp_path):
    path, out = write("a.jsonl", [item("1"), item("2", "unlucky"), item("3")]), tmp_path / "out.jsonl"
    local_provider.respond = lambda request: verdict(outcome="?") if "unlucky" in request.prompt else verdict()
    assert "1 item got no verdict" in refusal("judge", path, "--out", out)
    assert ["error" in row for row in parsed(out.read_text())] == [False, True, False]
    local_provider.reset()
    assert [row["outcome"] for row in judge(path)] == ["correct"] * 3
    assert local_provider.calls == 1


def test_spent_credit_loses_nothing(judge, write, refusal, exported, local_provider, settings):
    settings.JUDGE_CONCURRENCY = 2
    path, out = write("a.jsonl", numbered(20)), write("out.jsonl", "earlier")
    local_provider.script(*[verdict()] * 5, error(402))
    message = refusal("judge", path, "--out", out)
    assert "run this again" in message
    assert "EXAMPLE_ADDRESS" not in message
    assert (exported("verdicts", "label"), out.read_text()) == ([("correct",)] * 5, "earlier")
    local_provider.reset()
    assert len(judge(path)) == 20
    assert local_provider.calls == 15


def test_it_resumes_after_ctrl_c_and_after_a_kill(service, provider, write):
    def stored():
        return service.sql("SELECT count(*) FROM judges_verdict")[0][0]

    service.env |= provider.env | {"EIREL_EVAL_JUDGE_CONCURRENCY": "4"}
    path = write("a.jsonl", numbered(120))
    provider.script(*[verdict()] * 4, verdict(delay=1))
    process = service.spawn("judge", path)
    wait_for(lambda: provider.calls > 4)
    process.popen.send_signal(signal.SIGINT)
    assert process.popen.wait(60) == 130, service.log
    paid = provider.calls
    assert stored() == paid < 120

    provider.script(*[verdict()] * 8, verdict(delay=60))
    process = service.spawn("judge", path)
    wait_for(lambda: stored() == paid + 8)
    process.kill()

    provider.reset()
    assert [row["outcome"] for row in parsed(service.run("judge", path).stdout)] == ["correct"] * 120
    assert stored() == 120
    # A call that the killed process had just sent may be counted late.
    assert 0 <= provider.calls - (120 - paid - 8) <= 4


def test_it_takes_a_version_and_reuses_verdicts_on_the_same_content(judge, write, local_provider, settings):
    [first] = judge(write("a.jsonl", [item("1")]))
    version = find_judge("eval").version.id
    settings.JUDGE_MODEL = "another/model"
    path = write("b.csv", "id,q,output,reference\n2,What is the capital of France?,Paris,Paris\n")
    [second] = judge(path, "--map=question=q", "--version", version, "--reuse")
    assert (second["subject_ids"], local_provider.calls) == (first["subject_ids"], 1)
