import asyncio
from datetime import timedelta

import pytest
from django.db import OperationalError, transaction
from django.utils import timezone

from eirel.db.group_writer import GroupWriter
from eirel.models import AuditEvent, WriterProgress
from eirel.tasks import tidy_up
from tests.rig.service import POSTGRES_URL

ON_A_SERVER = pytest.mark.skipif(not POSTGRES_URL, reason="SQLite has no connection to lose")


@pytest.mark.parametrize("cut_off", ["before the commit", pytest.param("after the commit", marks=ON_A_SERVER)])
def test_a_group_is_stored_once_wherever_its_connection_is_lost(transactional_db, cut_off):
    faults = [OperationalError("server closed the connection unexpectedly")]

    def fail_once():
        if faults:
            raise faults.pop()

    def write(actors):
        receipts = [AuditEvent.objects.create(actor=actor, action="written").pk for actor in actors]
        transaction.on_commit(fail_once) if cut_off == "after the commit" else fail_once()
        return receipts

    async def submit_twice():
        writer = GroupWriter(write)
        receipts = [*await asyncio.gather(*map(writer.submit, "ab")), await writer.submit("a")]
        await writer.close()
        return receipts

    receipts = asyncio.run(submit_twice())
    assert not faults
    assert list(AuditEvent.objects.order_by("pk").values_list("pk", "actor")) == list(zip(receipts, "aba", strict=True))


def test_writers_long_gone_are_forgotten(db):
    for name, days in (("recent", 31), ("long gone", 366)):
        WriterProgress.objects.create(name=name, stored=1, stored_before=0, at=timezone.now() - timedelta(days))
    tidy_up()
    assert WriterProgress.objects.get().name == "recent"
