import pytest

from annotation.files.importing import ImportOptions, import_files
from annotation.models import Label
from eirel.values.problems import Invalid
from judges.definitions.declarations import scale_of
from judges.models import Import, Item

SHEET = "id,prompt,output,ann,bo,auto,sure\n1,q,a,pass,NA,Y,0.9\n2,q,b,fail,fail,,\n"
WIDE = ["--map=label:ann=ann", "--map=label:bo=bo", "--map=verdict:llama3:8b=auto"]


@pytest.mark.parametrize(
    "header", ["ID,Input,Output,Reference", "trace_id,query,response,target", "id,User Input,completion,ground-truth"]
)
def test_usual_names(command, write, exported, header):
    command("import_items", write("a.csv", f"{header}\n1,q,a,r\n"))
    assert exported("items", "item_id", "question", "answers", "expected_answer") == [("1", "q", ["a"], "r")]


@pytest.mark.parametrize(
    ("header", "said"),
    [
        ("input,My Prompt,prompt,output", "--map question=input or --map question=prompt"),
        ("question,answer,reference,Ground Truth", "--map expected_answer=reference or --map 'expected_answer=Ground"),
        ("question,answers,prediction,x", "--map answer=prediction --map expected_answer=answers"),
        ("question,Bot reply,x,y", "--map answer=COLUMN"),
        ("question,answer,verdict,x", "--map verdict:NAME=COLUMN"),
        ("id,annotator,judge,label", "--map ignore=judge or --map ignore=annotator"),
        ("id,label,confidence,model", "This is a file of verdicts"),
    ],
)
def test_doubt_is_refused_with_the_map_that_settles_it(write, refusal, header, said):
    assert said in refusal("import", write("a.csv", f"{header}\n1,1,1,1\n"))


@pytest.mark.parametrize(
    ("maps", "said"),
    [
        (["answer"], "takes FIELD=COLUMN"),
        (["answer=reply"], "there is no such column. The columns are 'id', 'prompt'"),
        (["anser=output"], "FIELD is one of"),
        (["answer=output", "output=ann"], "answer is mapped twice"),
        (["label:x=ann", "verdict:y=ann"], "needs a column of their own"),
        (["label:x=ann", "verdict:x=auto"], "both a person and a judge"),
        (["label:x=ann.inner"], "no row has anything there"),
        (["confidence:x=sure"], "needs a --map for that judge's verdicts"),
    ],
)
def test_a_bad_map_is_refused(write, refusal, maps, said):
    assert said in refusal("import", write("a.csv", SHEET), *(f"--map={each}" for each in maps))


def test_a_wide_sheet(command, write, exported):
    arguments = ("import", write("a.csv", SHEET), *WIDE, "--map=confidence:llama3:8b=sure")
    assert "holds 2 new items, 3 labels and 1 verdict. Nothing was stored." in command(*arguments, "--dry-run")
    assert not Item.objects.exists() and not Import.objects.exists()
    command(*arguments)
    assert exported("labels", "item_id", "annotator", "label") == [
        ("1", "ann", "correct"),
        ("2", "ann", "wrong"),
        ("2", "bo", "wrong"),
    ]
    assert exported("verdicts", "judge", "label", "confidence") == [("llama3:8b", "correct", 0.9)]
    assert "Imported 0 items, 0 labels and 0 verdicts; 6 already stored." in command(*arguments)
    assert Import.objects.count() == 1


def test_a_sheet_with_several_metrics_and_headings_that_say_whose(command, write, exported):
    sheet = "label.tone:Ann,verdict.tone:J,depth\nwarm,cold,3\ncold,cold,5\n"
    command("import", write("a.csv", sheet), "--map=label.depth:Ann=depth")
    assert sorted(set(exported("labels", "annotator", "metric"))) == [("Ann", "depth"), ("Ann", "tone")]
    assert set(exported("verdicts", "judge", "metric", "label")) == {("J", "tone", "cold")}


def test_pairs_with_no_text(command, write, exported):
    command("import", write("a.csv", "h,j\nmodel_a,A\ntie,model_b\n"), "--map=label:h=h", "--map=verdict:j=j")
    assert exported("verdicts", "metric", "label") == [("preference", "A"), ("preference", "B")]


def test_a_slip_among_good_labels_makes_no_new_metric(write, refusal):
    path = write("a.csv", "h,j\ncorrect,wrong\ncorect,wrong\n")
    assert "line 3: label: 'corect' is not one of" in refusal("import", path, "--map=label:h=h", "--map=verdict:j=j")


def test_an_unknown_id_among_known_ones_is_a_slip(items, write, refusal):
    assert "line 3: there is no item '9'" in refusal("import", write("a.csv", "id,rater,label\n1,a,Y\n9,a,N\n"))


def test_a_key_that_first_comes_late_is_read(command, write, exported):
    rows = [{"input": f"q{n}", "output": "a"} for n in range(1001)]
    rows[-1]["reference"] = "late"
    command("import", write("a.jsonl", rows))
    assert exported("items", "expected_answer")[-1] == ("late",)


def test_paths_go_into_lists_and_into_json_in_a_cell(command, write, exported):
    table = 'a.b,reply\nq,"{""choices"": [{""text"": ""x""}, {""text"": ""y""}]}"\n'
    command("import_items", write("a.csv", table), "--map=question=a.b", "--map=answer=reply.choices.-1.text")
    assert exported("items", "question", "answers") == [("q", ["y"])]


def test_a_table_that_pandas_wrote_by_column(command, write, exported):
    path = write("a.json", '{"h1": {"x": 4, "y": 2}, "h2": {"x": 5.0, "y": null}}')
    command("import", path, "--map=label:h1=h1", "--map=label:h2=h2")
    assert exported("labels", "item_id", "label") == [("x", "4"), ("x", "5"), ("y", "2")]


@pytest.mark.parametrize(
    ("answer", "reference", "stored"),
    [
        ("a", "['a' 'b c']", "a | b c"),
        ("a", ["a", 2, True], "a | 2 | true | yes"),
        ("a", 12.5, "12.5"),
        ("['b', 'a']", "['a', 'b']", "['a', 'b']"),
        ("[1, 2]", [1, 2], "[1,2]"),
        ("3", "[1, 2]", "[1, 2]"),
        ("a", [], None),
    ],
)
def test_references(command, write, exported, answer, reference, stored):
    command("import", write("a.jsonl", [{"question": "q", "answer": answer, "reference": reference}]))
    assert exported("items", "expected_answer") == [(stored,)]


@pytest.mark.usefixtures("items")
class TestLabelsThatWouldLandWrongly:
    def test_labels_for_another_segment(self, write, refusal):
        message = refusal("import_labels", write("a.csv", "item_id,label\n1,yes\n"), "--segment", "march")
        assert "item '1' belongs to the segment 'default', and not to 'march'" in message

    def test_a_judge_cannot_be_an_annotator(self, command, write, refusal):
        command("import_verdicts", write("a.csv", "item_id,judge,label\n1,j1,yes\n"))
        assert "'j1' is a judge" in refusal("import_labels", write("b.csv", "item_id,annotator,label\n1,j1,yes\n"))

    def test_labels_are_no_verdicts(self, write, refusal):
        assert "people's labels" in refusal("import_verdicts", write("a.csv", "item_id,annotator,label\n1,a,yes\n"))

    def test_any_column_that_tells_rows_apart(self, command, write, refusal, exported):
        path = write("a.csv", "item_id,annotator,Round,label\n1,a,first,yes\n1,a,second,yes\n")
        assert "the ignored column 'Round' tells them apart" in refusal("import_labels", path)
        command("import_labels", path, "--map=metric=Round")
        assert exported("labels", "metric") == [("first",), ("second",)]

    def test_a_person_whom_an_older_import_stored_with_decimals_stays_one(self, command, write):
        command("import_labels", write("a.csv", "item_id,annotator,label\n1,3,yes\n"))
        Label.objects.update(annotator="3.0")
        assert command("import_labels", write("a.csv", "item_id,annotator,label\n1,3.0,yes\n")).startswith("Imported 0")


def test_several_files_are_put_in_order_and_share_the_maps(db, write, exported):
    paths = [write("l.csv", "id,h\n1,4\n2,2\n"), write("i.csv", "id,input,output\n1,q,a\n2,q,b\n")]
    with pytest.raises(Invalid, match="none of the files has that column"):
        import_files(paths, ImportOptions(("label:h=x",)), "test")
    assert [each.file_name for each in import_files(paths, ImportOptions(("label:h=h",)), "test")] == ["i.csv", "l.csv"]
    assert len(exported("labels")) == 2 and scale_of("rating").is_graded


def test_a_word_among_ratings_is_the_fault(write, refusal):
    message = refusal("import", write("a.csv", "h,j\n4,5\n2,#DIV/0!\n"), "--map=label:h=h", "--map=verdict:j=j")
    assert message.split("\n")[1].startswith("line 3: label: '#DIV/0!' is not a number from 2 to 5")


def test_a_fault_in_a_column_with_a_usual_name_says_how_to_leave_it_out(write, refusal):
    assert "add --map ignore=Date." in refusal("import", write("a.csv", "input,output,Date\nq,a,soon\n"))
