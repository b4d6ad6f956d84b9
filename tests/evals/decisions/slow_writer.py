import threading
from contextlib import contextmanager

from django.db import connection, transaction
from django.utils import timezone

from judges.models import Call


@contextmanager
def uncommitted_call(item_pk):
    """Another connection has written a call, and commits it when the block ends."""
    has_written, may_commit = threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            Call.objects.create(item_id=item_pk, at=timezone.now(), purpose="import", case="slow")
            has_written.set()
            may_commit.wait(30)
        connection.close()

    writer = threading.Thread(target=write_slowly)
    writer.start()
    try:
        assert has_written.wait(30)
        yield
    finally:
        may_commit.set()
        writer.join()
