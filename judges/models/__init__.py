from judges.models.batches import Batch, BatchItem
from judges.models.definitions import Choice, Environment, Rubric, Version
from judges.models.imports import Import
from judges.models.ledger import Call, Item, Purpose, Subject, Verdict
from judges.models.metrics import Metric
from judges.models.packs import Pack
from judges.models.spend import DailySpend, SubjectSpend

__all__ = [
    "Batch",
    "BatchItem",
    "Call",
    "Choice",
    "DailySpend",
    "Environment",
    "Import",
    "Item",
    "Metric",
    "Pack",
    "Purpose",
    "Rubric",
    "Subject",
    "SubjectSpend",
    "Verdict",
    "Version",
]
