from annotation.models import Entry
from judges import ledger
from tests.rig.ledger import judge, subject


def test_readers_are_told_when_an_entry_gains_its_key_and_only_then(db, settings):
    def state():
        return list(Entry.objects.order_by("id").values_list("has_verdict", flat=True)), ledger.rewrites()

    settings.CAPTURE_CONTENT = False
    judge([""])
    judge(["correct"])
    assert Entry.objects.get().draw is None and state() == ([True], 0)
    settings.CAPTURE_CONTENT = True
    judge(["correct"])
    assert Entry.objects.get().draw is not None and state() == ([True], 1)
    judge(["wrong", ""])
    judge(["wrong", "correct"])
    judge(["correct"], subject(metric="other"))
    assert state() == ([True, True, True], 1)
