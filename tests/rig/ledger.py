"""Fills the ledger of an in-process test."""

from django.db import transaction

from annotation.labels import labelling
from judges import ledger
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewCall, NewItem, NewVerdict, Record


def subject(metric="outcome", segment="default", judge="outside", model="m1"):
    return SubjectKey(judge, model, "p", "v", metric, segment)


def name(number, segment="default"):
    return f"{segment}-{number}"


def judge(given, key=None, start=0, **fields):
    """Item `start + n` gets the nth label. Returns the subject's id."""
    key = key or subject()
    records = []
    for number, label in enumerate(given, start):
        answers = [f"answer {number}", *([f"rival {number}"] if key.metric == "preference" else [])]
        content = {"question": f"question {number}", "answers": answers, "expected_answer": "reference"}
        item = NewItem.of(content, "any", key.segment, name(number, key.segment))
        records.append(Record(item, [NewVerdict(key, "import", label=label, **fields)]))
    with transaction.atomic():
        known = ledger.find_items(record.item.req_id for record in records)
        new = [record.item for record in records if record.item.req_id not in known]
        stored = ledger.store_items(new)
        ledger.store_calls([(stored[item.req_id], NewCall("import", item.case)) for item in new])
        ledger.store(records)
    return key.id


def label(annotator, given, start=0, segment="default", **fields):
    rows = [{"req_id": name(number, segment), "label": word, **fields} for number, word in enumerate(given, start)]
    assert labelling.submit(rows, annotator).document()["rejected"] == []


def truth(count, classes=("correct", "wrong")):
    return [classes[number % len(classes)] for number in range(count)]


def with_errors(given, count):
    """The first `count` labels turned into the other class."""
    other = {"correct": "wrong", "wrong": "correct", "A": "B", "B": "A"}
    return [other[word] if number < count else word for number, word in enumerate(given)]


def gold_set(count=60, segment="default", classes=("correct", "wrong")):
    label("first", truth(count, classes), segment=segment)
    label("second", truth(20, classes), segment=segment)
