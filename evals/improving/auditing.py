"""Reads a cascade's audits as they come, and switches it off if its first judge is being fooled."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import orjson
from django.db.models import Exists, Max, Min, OuterRef, QuerySet

from eirel.db.sql import atomically, take_turns
from eirel.values.formats import counted
from evals.improving.cascading import class_of, without_cascade
from evals.improving.savings import TRAFFIC
from evals.models import CascadeAudit
from evals.stats.cascades import bet, is_beyond_tolerance
from evals.validation import registry
from evals.validation.promotion import Kind
from judges.definitions.catalogue import subjects_of
from judges.definitions.choices import behind_subjects_in_use, use, versions_in_use
from judges.definitions.declarations import scale_of
from judges.definitions.versions import Cascade, JudgeVersion
from judges.grading.reuse import AUDITED_LABEL
from judges.models import Item, Subject

logger = logging.getLogger(__name__)

ACTOR = "(cascade audit)"
# Each lot is one transaction.
VERDICTS_AT_A_TIME = 2000
ALL_TRAFFIC = ""


class Seen(NamedTuple):
    pk: int
    digest: str
    # The tests that have not had this content before.
    new_to: list[str]


def audit_cascades() -> None:
    cascading = [version.judge_id for version in versions_in_use().values() if version.cascade]
    subjects = Subject.objects.filter(judge_id__in=cascading).in_bulk() if cascading else {}
    # A request can make a panel of the version in use, which has subjects of its own.
    for subject_id, version in behind_subjects_in_use(subjects.values()).items():
        subject = subjects[subject_id]
        if version.cascade and version.cascade.may_settle([subject.metric], subject.segment):
            while _Audit(subject, version.cascade).read_more():
                pass


@dataclass
class _Audit:
    subject: Subject
    cascade: Cascade

    def read_more(self) -> bool:
        """Returns whether there may be more still."""
        tests = self.subject.audits.filter(candidate=ALL_TRAFFIC)
        through = tests.values_list("read_through", flat=True).first() or 0
        if not (seen := self._seen_after(through)):
            return False
        differing = self._audits({each.digest for each in seen if self.cascade.audits(each.digest)})
        return atomically(partial(self._weigh, through, seen, differing))

    def _seen_after(self, through: int) -> list[Seen]:
        """Sending one answer again and again earns no more weight, for a cascade or against it."""
        traffic = self.subject.verdicts.filter(purpose__in=TRAFFIC, is_evidence=True, swapped=False)
        earlier = traffic.filter(item__in=Item.objects.filter(digest=OuterRef(OuterRef("item__digest"))))
        earlier = earlier.filter(id__lt=OuterRef("id"))
        repeats = Exists(earlier), Exists(earlier.filter(call__candidate=OuterRef("call__candidate")))
        unread = traffic.filter(id__gt=through).order_by("id")
        rows = list(unread.values_list("id", "item__digest", "call__candidate", *repeats)[:VERDICTS_AT_A_TIME])
        seen = {pk: Seen(pk, digest, []) for pk, digest, *_ in rows}
        # A verdict on a file's row has no call of its own, and covers each call of its item.
        covering = traffic.filter(call=None, item__in=_holding({row[1] for row in rows if row[2] is None}))
        firsts = covering.values_list("item__digest", "item__calls__candidate").annotate(first=Min("id"))
        for _, candidate, pk in firsts.order_by("item__calls__candidate"):
            if candidate and pk in seen:
                seen[pk].new_to.append(candidate)
        for pk, _, candidate, is_repeat, is_its_own_repeat in rows:
            if candidate and not is_its_own_repeat:
                seen[pk].new_to.append(candidate)
            if not is_repeat:
                seen[pk].new_to.append(ALL_TRAFFIC)
        return list(seen.values())

    def _audits(self, digests: set[str]) -> dict[str, bool]:
        """For each audited content, whether the dear judge gave it another class. A reused copy shares its audit."""
        scale, found = scale_of(self.subject.metric), {}
        fresh = self.subject.verdicts.filter(
            item__in=_holding(digests), is_reused=False, is_evidence=True, swapped=False
        )
        for _, digest, label, detail in sorted(
            fresh.values_list("id", "item__digest", "label", "detail"), reverse=True
        ):
            if first_label := orjson.loads(detail or "{}").get(AUDITED_LABEL):
                found[digest] = class_of(scale, first_label) != class_of(scale, label)
        return found

    def _weigh(self, through: int, seen: list[Seen], differing: dict[str, bool]) -> bool:
        take_turns("cascade audit")
        names = {ALL_TRAFFIC, *(name for each in seen for name in each.new_to)}
        tests = {test.candidate: test for test in self.subject.audits.filter(candidate__in=names)}
        overall = tests.setdefault(ALL_TRAFFIC, CascadeAudit(subject=self.subject))
        if overall.read_through != through:
            return False
        last_place = self.subject.audits.aggregate(last=Max("place", default=0))["last"]
        for each in seen:
            for name in each.new_to:
                if name not in tests:
                    last_place += 1
                    tests[name] = CascadeAudit(subject=self.subject, candidate=name, place=last_place)
                if self._is_failed_by(tests[name], differing.get(each.digest)):
                    self._switch_off(tests[name])
                    return False
        overall.read_through = seen[-1].pk
        changed = ["read_through", "items", "audited", "differing", "wealth"]
        for test in tests.values():
            test.pk = None
        CascadeAudit.objects.bulk_create(
            tests.values(), update_conflicts=True, unique_fields=["subject", "candidate"], update_fields=changed
        )
        return True

    def _is_failed_by(self, test: CascadeAudit, differs: bool | None) -> bool:
        """`differs` is None for an item that was not audited."""
        test.wealth = bet(test.wealth, test.items, bool(differs), self.cascade.tolerance, self.cascade.audit_share)
        test.items += 1
        test.audited += differs is not None
        test.differing += bool(differs)
        return is_beyond_tolerance(test.wealth, test.place)

    def _switch_off(self, test: CascadeAudit) -> None:
        version = versions_in_use()[self.subject.judge_id]
        if version.cascade != self.cascade:
            return  # An admin has been quicker.
        use(dear := without_cascade(version), ACTOR)
        whose = f"the candidate {test.candidate!r}" if test.candidate else "all the traffic"
        detail = (
            f"The cascade {version.id} has switched itself off. On {whose}, {version.model} gave another class than "
            f"the first judge on {test.differing:,} of {counted(test.audited, 'audited item')}, which is beyond the "
            f"tolerance of {self.cascade.tolerance:.1%} of all items. {dear.id} now judges every item."
        )
        logger.warning("%s", detail)
        registry.announce(self.subject, Kind.CASCADE_OFF, detail)
        _start_afresh(version, self.subject)


def _holding(digests: set[str]) -> QuerySet[Item]:
    """As a subquery. Given a join, SQLite reads all of the subject's verdicts."""
    return Item.objects.filter(digest__in=digests)


def _start_afresh(version: JudgeVersion, failed: Subject) -> None:
    """An admin who switches it on again gets a new test, on new traffic."""
    for subject in {failed, *subjects_of(version)}:
        subject.audits.all().delete()
        last = subject.verdicts.aggregate(last=Max("id", default=0))["last"]
        CascadeAudit.objects.create(subject=subject, read_through=last)
