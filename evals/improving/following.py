"""A score map needs no provider: the mapped version's verdicts follow from those of the judge behind it.

`follow` runs inside each write to the ledger, so this module stays light.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain

from django.db.models import F, Sum

from eirel.db.sql import atomically, chunks
from judges import ledger
from judges.definitions.catalogue import coordinates_of, subjects_of
from judges.definitions.kinds import Finding
from judges.definitions.scales import number_label
from judges.definitions.subjects import SubjectKey
from judges.definitions.versions import EMBEDDED_METHOD, MODEL_METHOD, JudgeVersion
from judges.ledger import StoredItem, Written
from judges.ledger.records import NewVerdict
from judges.models import Item, Subject, SubjectSpend, Verdict
from judges.models.definitions import Choice, Version

ITEMS_AT_A_TIME = 500


def follow(written: Written) -> None:
    """Gives each mapped version of an outside judge its share of the verdicts that have just come."""
    by_subject = defaultdict(list)
    for item, verdict in written.verdicts:
        # A judge route's own verdicts cost no query.
        if verdict.origin_pk or not verdict.subject.eval_ver.startswith((MODEL_METHOD, EMBEDDED_METHOD)):
            by_subject[verdict.subject].append((item, verdict))
    for version in _mapped_outside({subject.judge_id for subject in by_subject}) if by_subject else ():
        behind = coordinates_of(version.changed(score_maps=()))
        for subject, verdicts in by_subject.items():
            if coordinates_of(subject) == behind and _covers(version, subject):
                ledger.store_verdicts([(item, derived(version, verdict)) for item, verdict in verdicts])


def catch_up(version: JudgeVersion | None = None) -> None:
    """Derives what `follow` has not seen: the verdicts from before a version was made, or put into use."""
    for mapped in [version] if version else _mapped_outside():
        for source in subjects_of(mapped.changed(score_maps=())):
            target = mapped.subject(source.metric, source.segment)
            if _covers(mapped, source) and _count(target) < _count(source):
                items = source.verdicts.order_by("item").values_list("item", flat=True).distinct()
                for item_pks in chunks(list(items), ITEMS_AT_A_TIME):
                    atomically(partial(_derive_missing, mapped, source, item_pks))


def derived(version: JudgeVersion, verdict: NewVerdict) -> NewVerdict:
    """What a version says, given the verdict of one that differs only in its maps. No call is paid for twice."""
    metric = verdict.subject.metric
    copy = replace(
        verdict,
        subject=version.subject(metric, verdict.subject.segment),
        calls=0,
        prompt_tokens=0,
        completion_tokens=0,
        cost_usd=0.0,
        raw_reply="",
    )
    if verdict.label:
        finding = version.mapped(metric, unmapped(verdict))
        copy.label, copy.score, copy.detail = finding.label, finding.score, finding.detail
    return copy


def unmapped(verdict: NewVerdict) -> Finding:
    """As the model gave it. After a pass mark that is only its score: the next mark replaces the label."""
    detail = dict(verdict.detail or {})
    raw = detail.pop("unmapped", None)
    if not isinstance(raw, int | float):
        return Finding(verdict.label, verdict.confidence, verdict.score, detail)
    was_number = verdict.score is not None and verdict.label == number_label(verdict.score)
    return Finding(number_label(raw) if was_number else verdict.label, verdict.confidence, raw, detail)


def read_whole(row: Verdict, subject: SubjectKey) -> NewVerdict:
    return replace(
        ledger.read_back(row, subject),
        is_split=row.is_split,
        is_reused=row.is_reused,
        calls=row.calls,
        latency_ms=row.latency_ms,
        decided_by=row.decided_by,
        call_pk=row.call_id,
        origin_pk=row.origin_id,
        at=row.at,
    )


def locked_items(item_pks: Iterable[int]) -> dict[int, StoredItem]:
    """As the ledger takes them. Call it inside a transaction."""
    named = (Item.objects.filter(pk__in=pks).values_list("req_id", flat=True) for pks in chunks(item_pks))
    return {item.pk: item for item in ledger.find_items(chain(*named), lock=True).values()}


def _derive_missing(version: JudgeVersion, source: Subject, item_pks: list[int]) -> None:
    # With the items locked, an import of their verdicts has either been followed already, or waits.
    items = locked_items(item_pks)
    target, behind = version.subject(source.metric, source.segment), version.changed(score_maps=())
    made = Verdict.objects.filter(subject=target.id, item__in=item_pks)
    known, missing = Counter(made.values_list("item", "at", "swapped")), []
    for row in source.verdicts.filter(item__in=item_pks).defer("raw_reply").order_by("id"):
        known[key := (row.item_id, row.at, row.swapped)] -= 1
        if known[key] < 0:
            verdict = read_whole(row, behind.subject(source.metric, source.segment))
            missing.append((items[row.item_id], derived(version, verdict)))
    ledger.store_verdicts(missing)


def _mapped_outside(judge_ids: Iterable[str] | None = None) -> list[JudgeVersion]:
    rows = Version.objects.filter(endpoint="", parent__isnull=False)
    rows = rows if judge_ids is None else rows.filter(judge_id__in=judge_ids)
    versions = map(JudgeVersion.read, rows.values_list("definition", flat=True))
    return [version for version in versions if version.is_outside and version.score_maps]


def _covers(version: JudgeVersion, subject: Subject | SubjectKey) -> bool:
    """A metric that it does not map would be a mere copy, which only the version in use needs."""
    is_mapped = any(each.metric == subject.metric for each in version.score_maps)
    return is_mapped or Choice.objects.filter(version_id=version.id).exists()


def _count(subject: Subject | SubjectKey) -> int:
    totals = SubjectSpend.objects.filter(subject=subject.id)
    return int(totals.aggregate(count=Sum(F("verdicts") + F("abstentions"), default=0))["count"])
