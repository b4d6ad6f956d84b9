import random

import pytest
from django.core.management import CommandError

from bench.improving.driving import readings, result_of, run
from bench.improving.tuning import RULE, Learner, labelled_figures
from evals.models import Attempt
from evals.validation.parts import Part, record_viewing
from judges.definitions.catalogue import remember, version_of
from judges.models import Subject, Verdict
from tests.evals.improving.ratings import harsh_judge
from tests.rig import ledger
from tests.rig.provider import CALL_COST, MODEL, verdict

pytestmark = pytest.mark.django_db(transaction=True)


def compared(*arguments):
    (comparison,) = result_of("compare", *arguments)["comparisons"]
    return comparison["models"]


@pytest.fixture
def version(local_provider):
    local_provider.respond = Learner()
    labelled_figures(random.Random(1), 100)
    return version_of(Subject.objects.get())


def test_it_pays_only_for_what_is_not_stored_and_changes_no_standing(local_provider, version):
    learner = local_provider.respond
    local_provider.respond = lambda request: learner(request) if request.body["model"] == MODEL else verdict()
    local_provider.catalogue["data"].append(local_provider.catalogue["data"][0] | {"id": "new"})
    old, new = compared("--model", MODEL, "--model", "new")
    assert (old["stored_n"], old["cost_usd"], old["difference"], new["kappa"]) == (100, 0, None, 0)
    assert new["difference"]["low"] < new["difference"]["value"] == -old["kappa"] < new["difference"]["high"] < 0
    assert (old["usd_per_item"], new["cost_usd"]) == pytest.approx((CALL_COST, 100 * CALL_COST))
    assert (Subject.objects.count(), Verdict.objects.count(), Attempt.objects.count()) == (1, 100, 2)
    assert "difference" in run("compare", "--model", MODEL, "--model", "new", "--limit", "30")


def test_prompts_are_compared_in_the_order_given_on_labels_that_shaped_neither(version):
    record_viewing(Subject.objects.get().membership.pool, [Part.OPEN], "a reader")
    edited = remember(version.with_rubric(RULE), "a reader", version)
    (comparison,) = result_of("compare", "--version", edited.id, "--model", MODEL)["comparisons"]
    new, old = comparison["models"]
    assert (new["version"], old["version"]) == (edited.id, version.id)
    assert new["n"] == old["n"] == 100 - comparison["spent_n"] < 90
    assert old["difference"]["high"] < 0


def test_imported_judges_on_a_graded_scale():
    subject = harsh_judge()["quality"]
    tuned = result_of("tune", subject)
    old, new = compared("--model", "harsh", "--version", tuned["version"])
    assert (old["kappa"], new["kappa"]) == pytest.approx((tuned["before"], tuned["after"]))
    assert new["difference"] == pytest.approx(tuned["gain"])
    (alone,) = compared("--version", old["version"])
    assert alone["kappa_ci"] == pytest.approx(readings()[subject]["kappa_ci"])


def test_a_handful_of_cases_proves_no_difference():
    truth, cases = ledger.truth(90), [number % 3 for number in range(90)]
    ledger.traffic(truth, cases=cases)
    ledger.traffic(ledger.with_errors(truth, 30), ledger.subject(model="m2"), cases=cases, calls=[0] * 90)
    ledger.label("first", truth)
    difference = compared("--model", "m1", "--model", "m2")[1]["difference"]
    assert difference == {"value": pytest.approx(-2 / 3), "low": -2, "high": 2}
    with pytest.raises(CommandError, match="Several imported versions"):
        run("compare", "--model", "outside")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "Give --model or --version"), (["--version", "x"], "no version"), (["--model", "x"], "each of these")],
)
def test_bad_arguments_get_a_message(arguments, message):
    harsh_judge(10)
    with pytest.raises(CommandError, match=message):
        run("compare", *arguments)
