"""Packs the traffic of large subjects, so that a process's first reading of it is quick."""

from django.db.models import Sum

from annotation.queue.population import PoolEntries
from eirel.runtime.wakeups import shutting_down
from judges.ledger.mirrors import Calls, Verdicts
from judges.models import Subject, SubjectSpend

# Fewer are read from their rows in a fraction of a second.
FEWEST_VERDICTS = 20_000


def pack_traffic(subject: Subject | None = None) -> None:
    """That of one subject, or of all."""
    spend = SubjectSpend.objects.filter(subject=subject) if subject else SubjectSpend.objects.all()
    large = spend.values("subject").annotate(total=Sum("verdicts")).filter(total__gte=FEWEST_VERDICTS)
    for subject_id, segment, pool in large.values_list("subject", "subject__segment", "subject__membership__pool"):
        for mirror in (Verdicts(subject_id), Calls(segment), PoolEntries(pool)):
            if not shutting_down.is_set():
                mirror.pack()
