import pytest

from judges.definitions.declarations import scale_of

pytestmark = pytest.mark.usefixtures("items")


def test_labels_as_people_write_them(command, write, exported):
    table = "Req ID;Annotator;Label;Source\n1; zoe\u0308 ; Correct ;\n2;zoë;NO;Hard cases\n3;;1;NA\np;bo;b;random\n"
    assert command("import_labels", write("a.csv", table)) == "Imported 4 labels; 0 already stored.\n"
    assert exported("labels", "item_id", "annotator", "metric", "label", "source") == [
        ("1", "zoë", "outcome", "correct", "import"),
        ("2", "zoë", "outcome", "wrong", "hard_cases"),
        ("3", "(unnamed)", "outcome", "correct", "import"),
        ("p", "bo", "preference", "B", "starved_segments"),
    ]


def test_json_booleans_and_numbers_are_labels(command, write, exported):
    rows = [{"item_id": 1, "label": True}, {"item_id": 2.0, "label": 0}]
    command("import_labels", write("a.jsonl", rows), "--metric", "Instruction Safety")
    assert exported("labels", "metric", "label") == [("instruction_safety", "pass"), ("instruction_safety", "fail")]


def test_verdicts_as_people_write_them(command, write, exported):
    table = (
        "item_id;judge;order;label;confidence;cost_usd\n"
        "1;j;;yes;0,9;1,5E-03\n2;j;Original;;N/A;nan\np;j; SWAPPED ;Tie;85 %;0,125\n"
    )
    command("import_verdicts", write("a.csv", table))
    assert exported("verdicts", "item_id", "order", "label", "confidence", "cost_usd") == [
        ("1", "original", "correct", 0.9, 0.0015),
        ("2", "original", "", None, None),
        ("p", "swapped", "tie", 0.85, 0.125),
    ]


@pytest.mark.parametrize(
    ("kind", "row", "cause"),
    [
        ("labels", {"item_id": "9"}, "there is no item '9'"),
        ("labels", {"item_id": "2.0"}, "there is no item '2.0'. Import or judge the item first, or check whether"),
        ("labels", {"label": "good"}, "label: 'good' is not one of correct,"),
        ("labels", {"item_id": "1", "label": "wrong"}, "item '1' has two labels"),
        ("labels", {"metric": "preference"}, "metric: preference is for items with two answers"),
        ("labels", {"at": "2999-01-01"}, "at: is in the future"),
        ("labels", {"segment": "other"}, "item '2' belongs to the segment 'default', and not to 'other'"),
        ("verdicts", {"order": "swapped"}, "order: only an item with two answers"),
        ("verdicts", {"confidence": 85}, "confidence: Input should be less than or equal to 1"),
        ("verdicts", {"cost_usd": "1,250"}, "cost_usd: 1,250 could be thousands or decimals"),
        ("verdicts", {"latency_ms": "12.000"}, "latency_ms: 12.000 could be thousands or decimals"),
        ("verdicts", {"failure": "timeout"}, "failure: a row with a failure cannot have a label"),
        ("verdicts", {"label": "(withdrawn)"}, "label: (withdrawn) is only for people's labels"),
        ("verdicts", {"judge": None}, "judge: is required"),
    ],
)
def test_one_bad_row_refuses_the_file(write, refusal, exported, kind, row, cause):
    good = {"item_id": "1", "label": "correct"} | ({"judge": "j"} if kind == "verdicts" else {})
    path = write("a.jsonl", [good, good | {"item_id": "2"} | row])
    assert f"line 2: {cause}" in refusal(f"import_{kind}", path)
    assert exported(kind) == []


def test_a_verdict_without_the_label_key_is_no_abstention(write, refusal):
    path = write("a.jsonl", [{"item_id": "1", "judge": "j", key: "correct"} for key in ("label", "said")])
    assert "line 2: label: is required" in refusal("import_verdicts", path)


def test_faults_come_in_the_order_of_their_lines(write, refusal):
    message = refusal("import_labels", write("a.csv", 'item_id,note,label\n3,"x\ny",good\n1,,bad\n'))
    assert [line[:7] for line in message.split("\n")[1:]] == ["line 2:", "line 4:"]


@pytest.mark.parametrize(("kind", "who"), [("labels", "annotator"), ("verdicts", "judge")])
def test_a_repeat_changes_nothing_and_a_correction_keeps_the_history(command, write, exported, kind, who):
    path = write("a.csv", f"item_id,{who},label\n1,x,correct\n2,x,wrong\n1,x,partial\n")
    command(f"import_{kind}", path)
    before = exported(kind)
    assert command(f"import_{kind}", path) == f"Imported 0 {kind}; 3 already stored.\n"
    assert exported(kind) == before
    command(f"import_{kind}", write("b.csv", f"item_id,{who},label\n1,x,wrong\n"))
    assert exported(kind, "item_id", "label") == [("1", "correct"), ("1", "partial"), ("1", "wrong"), ("2", "wrong")]


@pytest.mark.parametrize("kind", ["labels", "verdicts"])
def test_prefix_and_metric(command, write, exported, kind):
    command("import_items", write("a.csv", "item_id,question,answer\n1,q,a\n"), "--prefix", "b-")
    path = write("b.csv", "item_id,judge,annotator,metric,label\n1,j,a,,yes\n1,j,a,Outcome,yes\n")
    command(f"import_{kind}", path, "--prefix", "b-", "--metric", "retrieval_quality")
    assert set(exported(kind, "item_id", "metric", "label")) == {
        ("b-1", "retrieval_quality", "pass"),
        ("b-1", "outcome", "correct"),
    }


@pytest.mark.parametrize(
    ("rows", "labels"),
    [("1,Good\n2,bad\n3,GOOD", ("bad", "good")), ("1,yes", ("yes", "no")), ("p,a", ("A", "B", "tie"))],
)
def test_the_first_import_declares_a_metric(write, remarks, refusal, rows, labels):
    said = remarks("import_labels", write("a.csv", f"item_id,label\n{rows}\n"), "--metric", "Tone")
    assert said == f"The metric 'tone' now takes the labels {list(labels)}.\n"
    later = write("b.csv", f"item_id,judge,label\n{rows[0]},j,other\n")
    assert f"is not one of {', '.join(labels)} (tone)" in refusal("import_verdicts", later, "--metric", "tone")


def test_a_single_label_leaves_the_scale_open_and_a_refused_file_declares_nothing(command, write, refusal):
    assert "no item '9'" in refusal("import_labels", write("a.csv", "item_id,label\n1,x\n9,y\n"), "--metric", "tone")
    for row in ("1,good", "2,bad"):
        command("import_labels", write("a.csv", f"item_id,label\n{row}\n"), "--metric", "tone")
    assert scale_of("tone").labels == ("good", "bad")


def test_free_text_does_not_become_a_scale(write, refusal):
    path = write("a.jsonl", [{"item_id": "1", "annotator": n, "label": f"remark {n}"} for n in range(21)])
    assert "line 21: label: a metric takes at most 20" in refusal("import_labels", path, "--metric", "tone")


def test_a_score_is_any_number(command, write, exported):
    command("import_verdicts", write("a.csv", "item_id;judge;label;score\n1;j;yes;87\n2;j;no;-3,5\n"))
    assert exported("verdicts", "score") == [(87,), (-3.5,)]
