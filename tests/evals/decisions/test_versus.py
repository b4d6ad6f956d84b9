import io
import json

import pytest
from django.core.management import CommandError, call_command

from evals.decisions.versus import Duel
from evals.models import Viewing
from evals.validation.parts import Part, part_of
from tests.evals.decisions.systems import Systems, holds, width, words
from tests.rig import ledger

PAIR = {"baseline": "old", "candidate": "new"}


def versus(*arguments):
    """The exit status, and what it printed."""
    output = io.StringIO()
    try:
        call_command("versus", *arguments, stdout=output, stderr=io.StringIO())
    except SystemExit as ending:
        return ending.code, output.getvalue()
    except CommandError as error:
        return error.returncode, str(error)
    return 0, output.getvalue()


def changed(cases, worse, better=0):
    """The new system repeats the old one's answers, but for the first `worse` cases and the `better` after them."""
    old = ["correct"] * worse + ["wrong"] * better + words((cases - worse - better) // 2, cases - worse - better)
    new = ["wrong"] * worse + ["correct"] * better + old[worse + better :]
    systems = Systems().add("old", old, answers=["same"] * cases)
    return systems.add("new", new, answers=["other"] * (worse + better) + ["same"] * (cases - worse - better))


def test_the_judges_word_decides_nothing(read):
    systems = changed(300, 150)
    document = read(systems.subject, "versus", **PAIR)
    assert (document["decision"], document["difference"]) == ("undecided", None)
    assert document["judge_difference"]["high"] < -0.4
    assert document["labels_needed"] >= 20
    assert versus("old", "new")[0] == 3


def test_asking_labels_where_the_answers_differ_until_it_is_settled(read):
    systems, labelled = changed(600, 60, 5), []
    for _ in range(10):
        if (status := versus("old", "new", "--ask")[0]) != 3:
            break
        labelled += systems.work(10)
    assert status == 1
    assert sum(number % 600 < 65 for number in labelled) >= 0.8 * len(labelled)
    document = read(systems.subject, "versus", **PAIR)
    assert holds(document["difference"], -55 / 600)
    assert (document["labels_needed"], document["cases_needed"]) == (0, None)
    assert versus("new", "old")[0] == 0


def test_renewed_asks_are_worth_no_less_than_one(read):
    right = words(140, 200)
    systems = Systems().add("old", right, right[:180] + ["wrong"] * 20).add("new", right, ["wrong"] * 20 + right[20:])
    for _ in range(10):
        versus("old", "new", "--labels=16")
        systems.work(16)
    assert width(read(systems.subject, "versus", **PAIR)["difference"]) < 0.25


def test_a_bias_against_the_candidate_does_not_fail_it(read):
    systems = Systems().add("old", words(400, 500)).add("new", words(450, 500), words(450, 500)[:300] + ["wrong"] * 200)
    document = read(systems.label_some(800).subject, "versus", **PAIR)
    assert (document["judge_difference"]["high"] < -0.15, document["decision"]) == (True, "pass")


def test_equal_systems_need_more_cases_or_a_wider_margin(read):
    systems = changed(200, 20, 20).label()
    document = read(systems.subject, "versus", **PAIR)
    assert (document["decision"], document["labels_needed"], document["margin"]) == ("undecided", None, 0.02)
    assert 1500 < document["cases_needed"] < 5000
    least = document["smallest_margin"]
    assert read(systems.subject, "versus", **PAIR, margin=least)["decision"] == "pass"
    assert read(systems.subject, "versus", **PAIR, margin=least - 0.0002)["decision"] == "undecided"
    assert read(systems.subject, "versus", **PAIR, margin=0)["cases_needed"] is None


@pytest.mark.parametrize(("cases", "decision"), [(60, "undecided"), (200, "pass")])
def test_the_same_answers_pass_only_on_enough_cases(read, cases, decision):
    document = read(changed(cases, 0).label(range(12)).subject, "versus", **PAIR)
    assert (document["decision"], document["difference"]["value"]) == (decision, 0)
    assert decision == "pass" or 130 < cases + document["cases_needed"] < 150


def test_no_labels_are_promised_where_the_cases_are_too_few(read):
    document = read(changed(30, 0).subject, "versus", **PAIR)
    assert (document["labels_needed"], document["cases_needed"] > 100) == (None, True)


@pytest.mark.parametrize("first", [100, 95])
def test_different_cases_are_refused(read, first):
    systems = Systems().add("old", ["correct"] * 100).add("new", ["wrong"] * 100, cases=range(first, first + 100))
    document = read(systems.label().subject, "versus", **PAIR)
    assert (document["decision"], document["refusal_code"], document["cases_needed"]) == (
        "undecided",
        "different_cases",
        first - 80,
    )
    assert document["sides"]["candidate"]["cases_left_out"] == first
    assert versus("old", "new", "--ask")[0] == 3


def test_the_cases_that_got_worse_keep_sealed_labels_sealed(read):
    systems = (
        Systems().add("old", ["correct"] * 60).add("new", ["wrong"] * 60, ["wrong"] * 6 + ["correct"] * 54).label()
    )
    assert read(systems.subject, "versus", "viewer", **PAIR)["worse"] is None
    assert not Viewing.objects.exists()
    worse = {case["case"]: case for case in read(systems.subject, "versus", **PAIR, limit=200)["worse"]}
    is_open = {f"case {number}": part_of(f"case {number}") == Part.OPEN for number in range(60)}
    assert worse.keys() == {case for at, case in enumerate(is_open) if at < 6 or is_open[case]}
    assert all(case["candidate"]["label"] == ("wrong" if is_open[name] else None) for name, case in worse.items())
    assert set(Viewing.objects.values_list("part", flat=True)) == {"open"}
    assert read(systems.subject, "versus", **PAIR, part="all")["worse_n"] == 60
    assert set(Viewing.objects.values_list("part", flat=True)) == {"open", "sealed"}


def test_the_command_prints_what_the_route_gives(read):
    systems = changed(100, 40).label()
    assert json.loads(versus("old", "new", "--json")[1]) == read(systems.subject, "versus", **PAIR)
    assert "40 cases got worse" in versus("old", "new")[1]


@pytest.mark.parametrize(
    "arguments",
    [
        ["old", "nobody"],
        ["old", "old"],
        *(
            ["old", "new", option]
            for option in ("--margin=nan", "--margin=-1", "--margin=2", "--since=soon", "--segment=none", "--label=odd")
        ),
    ],
)
def test_bad_input_exits_2(db, arguments):
    changed(30, 5)
    assert versus(*arguments)[0] == 2


def test_an_unexpected_fault_exits_2(db, monkeypatch):
    changed(30, 5)
    monkeypatch.setattr(Duel, "document", lambda _: 1 / 0)
    assert versus("old", "new")[0] == 2


def test_faults_before_the_command_starts_exit_2(service):
    assert service.run("versus", "old", check=False).returncode == 2
    assert service.run("versus", "old", "new", check=False).returncode == 2
    service.env["EIREL_DATABASE_URL"] = "nonsense"
    assert service.run("versus", "old", "new", check=False).returncode == 2


def test_several_subjects_are_listed(db):
    systems = changed(30, 5)
    rival = ledger.traffic(["correct"] * 60, ledger.subject(judge="rival"), calls=[0] * 60)
    status, message = versus("old", "new")
    assert (status, systems.subject in message, rival in message) == (2, True, True)
    assert versus("old", "new", "--subject", rival)[0] == versus("old", "new", "--subject", "rival")[0] == 3


def test_a_judges_name_means_its_version_in_use(db):
    changed(30, 5)
    newer = ledger.traffic(["correct"] * 60, ledger.subject(model="m2"), calls=[0] * 60)
    assert json.loads(versus("old", "new", "--subject=outside", "--json")[1])["subject"]["id"] == newer
