import pytest

from annotation.models import Gold, Label
from judges.definitions.declarations import scale_of
from judges.definitions.sides import mirrors_among
from judges.files.outside_verdicts import record_verdicts
from judges.models import Metric

pytestmark = pytest.mark.usefixtures("items")


@pytest.fixture
def label(command, write):
    def import_labels(*labels, item="1", options=()):
        rows = [{"item_id": item, "annotator": f"a{n}", "label": each} for n, each in enumerate(labels)]
        command("import_labels", write("a.jsonl", rows), "--metric=m", *options)
        return scale_of("m")

    return import_labels


@pytest.mark.parametrize(
    ("given", "labels", "bounds"),
    [
        ([10, "2", "2.0", 0], ("0", "2", "10"), (0, 10)),
        ([0, "1.0"], ("0", "1"), None),
        ([0, "0,5", 1], ("0", "0.5", "1"), (0, 1)),
        ([1.37, 4.2], ("1", "2", "3", "4", "5"), (1, 5)),
        ([n / 7 for n in range(700)], tuple(map(str, range(0, 101, 10))), (0, 100)),
        ([1, 2, "unsure"], ("1", "2", "unsure"), None),
        (["Y", "no", True], ("yes", "no"), None),
        ([False], ("true", "false"), None),
        (["Pass", "no"], ("pass", "fail"), None),
    ],
)
def test_a_new_metrics_scale_follows_its_labels(label, given, labels, bounds):
    scale = label(*given)
    assert (scale.labels, scale.bounds) == (labels, bounds)


def test_a_range_seen_in_a_file_grows_to_the_usual_one_and_no_further(label):
    label(2, 3, 4)
    assert label(1, 5, 3.5).bounds == (1, 5)
    with pytest.raises(Exception, match="'7' is not a number from 1 to 5"):
        label(7)


def test_a_file_can_state_the_scale(label):
    assert label(1, 2, 3, options=["--scale=nominal"]).bounds is None


def test_a_pairs_own_labels_are_mirrored_and_never_graded(label):
    scale = label("Model_A", "both_bad", item="p")
    assert (scale.labels, scale.mirrored("model_a"), scale.read("B")) == (
        ("model_a", "model_b", "both_bad"),
        *["model_b"] * 2,
    )
    assert [scale.score_of(each) for each in scale.labels] == [1, 0, 0.5]


@pytest.mark.parametrize(
    ("labels", "pairs"),
    [
        ("a,b,tie,both_bad", {"a": "b"}),
        ("left,right,neither", {"left": "right"}),
        ("A>>B,A>B,A=B,B>A,B>>A", {"A>>B": "B>>A", "A>B": "B>A"}),
        ("Response 1,Response 2,tie (bothbad)", {"Response 1": "Response 2"}),
        ("better,worse,same", {}),
        ("right,wrong", {}),
        ("1,2,tie", {}),
        ("a,b,c", {}),
    ],
)
def test_mirrors_are_known_or_left_empty(labels, pairs):
    assert mirrors_among(labels.split(",")) == pairs | {other: one for one, other in pairs.items()}


def test_declared_order_and_meanings(command, label):
    command("declare", "M", "--labels=poor,fair,Good", "--meaning=good=Needs no edit.")
    command("declare", "m", "--labels=great")
    assert (label("GOOD").labels, scale_of("m").meanings) == (
        ("poor", "fair", "Good", "great"),
        {"Good": "Needs no edit."},
    )


def test_a_stored_nominal_metric_is_redeclared_as_graded_and_back(command, label, refusal):
    Metric.objects.create(name="m", labels=["10", "2", "4", "4.0"])
    assert label("4.0", "2").labels == ("2", "4", "4.0", "10")
    assert Gold.objects.get().majority == ""
    assert "'2' in use" in refusal("declare", "m", "--scale=3-10")
    command("declare", "m", "--scale=0 to 10")
    assert (Gold.objects.get().majority, set(Label.objects.values_list("label", flat=True))) == ("3", {"2", "4"})
    label(4.5, 2)
    command("declare", "m", "--scale=nominal")
    assert "4.5" in scale_of("m").labels and Gold.objects.get().majority == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["outcome", "--labels=x"], "built in"),
        (["m"], "give its labels or its range"),
        (["m", "--scale=1-5", "--pairs"], "not for pairs"),
        (["m", "--scale=5-1"], "a range such as"),
        (["m", "--labels=a,b", "--meaning=c=x"], "'c' is not one of"),
        (["m", "--labels=a,b", "--mirror=a=b"], "only a pair's labels"),
    ],
)
def test_a_bad_declaration_is_refused(refusal, arguments, cause):
    assert cause in refusal("declare", *arguments)


def test_over_the_api_each_verdict_stands_alone():
    rows = [("1", 3, "m"), ("2", "4.0", "m"), ("p", 3, "m"), ("1", "x", None), ("2", "x", None), ("9", 1, "other")]
    receipt = record_verdicts([{"req_id": i, "judge": "j", "label": said, "metric": m} for i, said, m in rows])
    assert [fault["index"] for fault in receipt.document()["rejected"]] == [2, 3, 4, 5]
    assert [(metric.name, metric.scale.bounds) for metric in Metric.objects.all()] == [("m", (3, 4))]
