"""Fills the ledger of an in-process test."""

from itertools import cycle

from django.db import transaction
from django.utils import timezone

from annotation.labels import labelling
from annotation.labels.skips import skip
from annotation.queue import leases
from eirel.models import User
from judges import ledger
from judges.definitions.subjects import SubjectKey
from judges.ledger.records import NewCall, NewItem, NewVerdict, Record


def subject(metric="outcome", segment="default", judge="outside", model="m1"):
    return SubjectKey(judge, model, "p", "v", metric, segment)


def name(number, segment="default"):
    return f"{segment}-{number}"


def judge(given, key=None, start=0, is_pair=False, **fields):
    """Item `start + n` gets the nth label. Returns the subject's id."""
    key = key or subject()
    records = []
    for number, label in enumerate(given, start):
        answers = [f"answer {number}", *([f"rival {number}"] if is_pair or key.metric == "preference" else [])]
        content = {"question": f"question {number}", "answers": answers, "expected_answer": "reference"}
        item = NewItem.of(content, "any", key.segment, name(number, key.segment))
        records.append(Record(item, [NewVerdict(key, "import", label=label, **fields)]))
    with transaction.atomic():
        known = ledger.find_items(record.item.req_id for record in records)
        new = [record.item for record in records if record.item.req_id not in known]
        stored = ledger.store_items(new)
        now = timezone.now()
        ledger.store_calls([(stored[item.req_id], NewCall("import", item.case, at=now)) for item in new])
        ledger.store(records)
    return key.id


def traffic(verdicts, key=None, start=0, at=None, cases=None, candidates=None, calls=None, answers=None, **fields):
    """Like `judge`, with a list for each of `cases`, `candidates`, `calls` (counts) and `answers`. Known items get
    more calls. Items are of the same content where their case and answer are the same."""
    key, at, items = key or subject(), at or timezone.now(), []
    for place, number in enumerate(range(start, start + len(verdicts))):
        case = str(cases[place]) if cases is not None else f"case {number}"
        answer = str(answers[place]) if answers is not None else f"answer {number}"
        content = {"question": case, "answers": [answer, *(["rival"] if key.metric == "preference" else [])]}
        items.append(NewItem.of(content, "any", key.segment, name(number, key.segment), case))
        items[-1].at = at
    with transaction.atomic():
        by_name = ledger.store_items(items)
        stored = [by_name[item.req_id] for item in items]
        ledger.store_calls(
            [
                (stored[place], NewCall("import", item.case, candidates[place] if candidates else "", at=at))
                for place, item in enumerate(items)
                for _ in range(calls[place] if calls is not None else 1)
            ]
        )
        given = [NewVerdict(key, "import", label=str(word), at=at, **fields) for word in verdicts]
        ledger.store_verdicts(list(zip(stored, given, strict=True)))
    return key.id


def number_of(req_id):
    return int(req_id.rsplit("-", 1)[1])


def work(truth_of, most=10**6, people=("first", "second"), skips=None, segment="", batch=25):
    """People take turns at the real queue until it has nothing for them, or they have given `most` labels.

    `truth_of` and `skips` take an item's number. Returns the numbers that were labelled, in order.
    """
    users, done, idle = [User.objects.get_or_create(username=person)[0] for person in people], [], 0
    for user in cycle(users):
        if idle == len(users) or len(done) >= most:
            return done
        items = leases.claim(user, min(batch, most - len(done)), "starved_segments", segment, trim=True).items
        idle = 0 if items else idle + 1
        passed = [item["req_id"] for item in items if skips and skips(number_of(item["req_id"]))]
        answered = [item for item in items if item["req_id"] not in passed]
        rows = [
            {"req_id": item["req_id"], "metric": each["metric"], "label": str(truth_of(number_of(item["req_id"])))}
            for item in answered
            for each in item["metrics"]
        ]
        if passed:
            skip([{"req_id": req_id} for req_id in passed], user)
        if rows:
            assert labelling.submit(rows, user.username, may_curate=False).document()["rejected"] == []
            leases.release(user, [item["req_id"] for item in answered])
        done += [number_of(item["req_id"]) for item in answered]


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
