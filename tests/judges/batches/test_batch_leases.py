from django.utils import timezone

from eirel.models import User
from judges.batches import control, store
from judges.models import BatchItem
from tests.rig.service import eval_request


def test_a_lapsed_lease_goes_to_another_worker_but_never_twice_to_its_holder(db):
    control.submit({"role": "eval", "items": [eval_request(str(n)) for n in range(3)]}, User.objects.create())
    held = [item.pk for item in store.lease("first", 5)]
    assert (len(held), store.lease("second", 5)) == (3, [])
    BatchItem.objects.update(leased_until=timezone.now())
    assert store.lease("first", 5) == []
    assert [item.pk for item in store.lease("second", 5)] == held
