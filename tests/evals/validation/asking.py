"""What the tests of validation ask of the API."""

from tests.rig.ledger import gold_set, judge, truth, with_errors
from tests.rig.service import API

JUDGES = f"{API}/evals/judges"


def validate(admin, subject_id):
    return admin.post(f"{JUDGES}/{subject_id}/validate").json()


def kinds(admin, subject_id):
    return [entry["kind"] for entry in admin.get(f"{JUDGES}/{subject_id}/history").json()["timeline"]]


def promoted_subject(admin, count=60, errors=5):
    subject_id = judge(with_errors(truth(count), errors))
    gold_set(count)
    assert validate(admin, subject_id)["state"] == "promoted"
    return subject_id
