from judges.models.batches import Batch, BatchItem
from judges.models.definitions import Metric, Rubric
from judges.models.ledger import Entry, Item, Pool, Purpose, Subject, Verdict
from judges.models.spend import DailySpend, SubjectSpend

__all__ = [
    "Batch",
    "BatchItem",
    "DailySpend",
    "Entry",
    "Item",
    "Metric",
    "Pool",
    "Purpose",
    "Rubric",
    "Subject",
    "SubjectSpend",
    "Verdict",
]
