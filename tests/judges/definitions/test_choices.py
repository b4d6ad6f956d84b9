import pytest
from django.db import transaction

from annotation.labels import labelling
from judges import ledger
from judges.definitions.catalogue import remember, version_of
from judges.definitions.choices import CannotRun, behind_subjects_in_use, use, versions_in_use
from judges.definitions.declarations import Statement, scale_of
from judges.definitions.environment import configured, with_panel
from judges.definitions.fittings import ScoreMap
from judges.definitions.kinds import PAIRWISE
from judges.definitions.rubrics import save_rubric
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewItem, NewVerdict, Record
from judges.ledger.redeclaring import redeclare
from judges.models import Rubric, Subject

pytestmark = pytest.mark.django_db

# As 0.1.0 wrote it for the default settings.
RELEASED = SubjectKey("judge-pairwise", "judge", "54a9097", "judge-v1+cfgf2d02b6", "preference", "default")


@pytest.fixture(autouse=True)
def provider_settings(settings):
    settings.JUDGE_BASE_URL, settings.JUDGE_MODEL = "https://user:secret@one.example/v1?key=secret", "judge"


def store(key, label="A", answers=("a", "b"), **fields):
    item = NewItem.of({"question": "?", "answers": [*answers]}, "", "default", "item")
    with transaction.atomic():
        ledger.store([Record(item, [NewVerdict(key, "live", label=label, **fields)])])
    return Subject.objects.get(id=key.id)


def subject_of(version):
    return remember(version).subject("preference", "default")


def test_a_released_subject_goes_on_at_the_first_endpoint_alone(settings):
    store(RELEASED)
    assert subject_of(configured(PAIRWISE)) == RELEASED != subject_of(with_panel(configured(PAIRWISE), 3))
    assert configured(PAIRWISE).endpoint == "one.example"
    first, settings.JUDGE_BASE_URL = settings.JUDGE_BASE_URL, "https://two.example/v1"
    assert subject_of(configured(PAIRWISE)) != RELEASED
    settings.JUDGE_BASE_URL = first
    assert subject_of(configured(PAIRWISE)) == RELEASED


def test_a_released_panels_promotion_does_not_pass_to_a_single_vote():
    store(RELEASED, votes=[{"model": "judge", "label": "A"}] * 3)
    assert subject_of(configured(PAIRWISE)) != RELEASED == subject_of(with_panel(configured(PAIRWISE), 3))


def test_the_subjects_in_use_follow_a_rollback():
    old, new = remember(configured(PAIRWISE, "old")), remember(configured(PAIRWISE))
    subjects = [store(subject_of(version)) for version in (old, new, with_panel(new, 3))]
    assert [*behind_subjects_in_use(subjects)] == [subject.id for subject in subjects[1:]]
    use(version_of(subjects[0]), "test")
    assert behind_subjects_in_use(subjects) == {subjects[0].id: old}


def test_an_outside_judge_is_on_its_latest_version_or_on_a_pick():
    def arrives(prompt):
        return version_of(store(SubjectKey("theirs", "m", prompt, "", "preference", "default")))

    first, second = arrives("one"), arrives("two")
    assert versions_in_use()["theirs"] == second
    mapped = remember(first.changed(score_maps=(ScoreMap("x", ((1, 2),)),)), "test", first)
    assert version_of(store(mapped.subject("preference", "default"))) == mapped
    assert versions_in_use()["theirs"] == second
    use(mapped, "test")
    arrives("one")
    assert versions_in_use()["theirs"] == mapped
    assert arrives("three") == versions_in_use()["theirs"]


def test_an_edit_takes_back_the_labels_that_nothing_holds():
    rubric = Rubric(name="tone", metric="tone", labels=["warm", "cld", "flat", "dry"], rubric="How warm?")
    slip = save_rubric(rubric, "test")
    store(slip.subject("tone", "default"), "flat", ["a"])
    assert not labelling.submit([{"req_id": "item", "metric": "tone", "label": "dry"}], "ann").document()["rejected"]
    rubric.labels = ["warm", "cold"]
    save_rubric(rubric, "test")
    assert scale_of("tone").labels == ("warm", "flat", "dry", "cold")
    with pytest.raises(CannotRun, match="cld"):
        use(slip, "test")


def test_a_version_that_gives_any_number_cannot_run_on_a_metric_made_nominal():
    graded = save_rubric(Rubric(name="stars", metric="stars", labels=["1", "2", "3"], rubric="How good?"), "test")
    use(graded, "test")
    redeclare("stars", Statement(nominal=True), "test")
    assert versions_in_use()["judge-stars"].rubric.bounds is None
    with pytest.raises(CannotRun):
        use(graded, "test")
