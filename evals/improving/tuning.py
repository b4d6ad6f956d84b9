"""Makes a better version of a judge from the open labels, and tests that one pick on the sealed ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

from django.utils import timezone

from eirel.accounts.audit import audit
from eirel.db.sql import atomically
from eirel.values.documents import Document
from eirel.values.formats import counted
from eirel.values.problems import Invalid
from evals.improving import following
from evals.improving.asking import Asker, OutOfBudget, stored_verdicts
from evals.improving.changes import VersionChange, changes_between
from evals.improving.lessons import Lessons
from evals.improving.measuring import difference, spent_on, with_verdicts
from evals.improving.picking import FOLDS, MIN_ANSWERED, Picker
from evals.monitoring.budget import Costs
from evals.stats.comparison import MIN_PAIRED_ITEMS, KappaDifference
from evals.stats.kappa import kappa
from evals.stats.ratings import MIN_INTERVAL_CASES
from evals.validation.evidence import Evidence
from evals.validation.parts import Part, cases_seen, part_of, record_viewing
from evals.validation.runs import validate
from judges import ledger
from judges.definitions.catalogue import as_stored, remember, version_of
from judges.definitions.choices import use, versions_in_use
from judges.definitions.environment import endpoint
from judges.definitions.subjects import framed_digest
from judges.definitions.versions import JudgeVersion
from judges.ledger.imports import wait_for_imports
from judges.models import Purpose, Subject

MIN_OPEN_ITEMS = 10
MIN_OPEN_CASES = FOLDS
# More labels than these would add cost, and little else. A map is free, and takes them all.
MAX_OPEN_ASKED = 300
MAX_SEALED_ASKED = 1000
MORE_BUDGET = "It stopped at the budget. Run it again to go on: the calls that were made are not paid for again."


class TriedChange(Document):
    name: str
    gain: float
    """In κ on the open labels, by cross-validation. The best of several flatters itself."""


class Tuned(Document):
    improved: bool
    version: str | None
    subject: str | None
    changes: list[VersionChange]
    before: float | None
    after: float | None
    gain: KappaDifference | None
    cost_usd: float | None
    open_n: int
    sealed_n: int
    tried: list[TriedChange]
    stopped_at_budget: bool
    in_use: bool
    advice: list[str]


def tune(subject: Subject, asker: Asker, actor: str, *, put_into_use: bool = False) -> Tuned:
    wait_for_imports()
    asker.costs = Costs.of(subject)
    run = _Run(subject, version_of(subject), asker, actor)
    if run.parent.cascade:
        dear = as_stored(run.parent.changed(cascade=None)).subject(subject.metric, subject.segment)
        raise Invalid(f"This is a cascade. Tune the judge behind it, {dear.id}, and then fit the cascade again.")
    try:
        run.go()
    except OutOfBudget:
        run.result["stopped_at_budget"] = True
    result = run.result
    if result["stopped_at_budget"]:
        result["advice"].append(MORE_BUDGET)
    if put_into_use and result["improved"] and run.child:
        use(run.child, actor)
        if run.child.is_outside:
            following.catch_up(run.child)
    result["in_use"] = bool(run.child) and versions_in_use().get(subject.judge_id) == run.child
    result["cost_usd"] = asker.cost_usd
    audit(actor, "tuned", subject=subject.id, version=result["version"], cost_usd=asker.cost_usd)
    return result


def can_be_prompted(version: JudgeVersion) -> bool:
    return not version.is_embedded and version.runs_at(endpoint())


def likely_calls(version: JudgeVersion, open_n: int, sealed_n: int) -> int:
    """Examples, a redraft and both on the open labels, and then the pick on the sealed ones."""
    items = 3 * min(open_n, MAX_OPEN_ASKED) + min(sealed_n, MAX_SEALED_ASKED)
    return items * len(version.models) + FOLDS + 1 if can_be_prompted(version) else 0


@dataclass
class _Run:
    subject: Subject
    parent: JudgeVersion
    asker: Asker
    actor: str
    child: JudgeVersion | None = None

    def __post_init__(self) -> None:
        self.pool, self.key = (
            self.subject.membership.pool,
            self.parent.subject(self.subject.metric, self.subject.segment),
        )
        self.result: Tuned = {
            "improved": False,
            "version": None,
            "subject": None,
            "changes": [],
            "before": None,
            "after": None,
            "gain": None,
            "cost_usd": 0,
            "open_n": 0,
            "sealed_n": 0,
            "tried": [],
            "stopped_at_budget": False,
            "in_use": False,
            "advice": [],
        }

    @cached_property
    def labels(self) -> Evidence:
        """Spent ones too: they can still teach."""
        return replace(Evidence.of(self.subject), spent=set())

    def go(self) -> None:
        lessons = self._open_lessons()
        # Whatever is made now has spent all that has been looked at so far.
        spent = spent_on(self.pool, self.parent) | cases_seen(self.subject.metric, timezone.now())
        sealed = self._items_in(Part.SEALED, spent)
        self.result["open_n"] = len(lessons.item_pks)
        if lack := _lack_of_labels(lessons, sealed):
            self.result["advice"].append(lack)
            return
        record_viewing(self.pool, [Part.OPEN], self.actor)
        if picked := self._pick(lessons):
            self._test(picked)
        else:
            judged = with_verdicts(self.labels, stored_verdicts(self.key, sealed))
            same = kappa(judged.ratings)
            self.result |= {"before": same, "after": same, "sealed_n": len(judged.judged)}
            self.result["gain"] = None if same is None else {"value": 0.0, "low": 0.0, "high": 0.0}

    def _items_in(self, part: Part, without: set[str]) -> dict[int, str]:
        """With their cases. The order is random, and the same on every run."""
        picks = [pick for pick in self.labels.usable if part_of(pick.case) == part and pick.case not in without]
        picks.sort(key=lambda pick: framed_digest(self.labels.gold.by_item[pick.item].req_id))
        return {pick.item: pick.case for pick in picks}

    def _open_lessons(self) -> Lessons:
        items = list(self._items_in(Part.OPEN, set()))
        self._have_parent_judge(items[:MAX_OPEN_ASKED])
        return Lessons.of(self.labels, stored_verdicts(self.key, items))

    def _have_parent_judge(self, item_pks: list[int]) -> None:
        """A version that was never in use, or came after the labels, has not judged them all."""
        if self.parent.runs_at(endpoint()):
            try:
                self.asker.replay(self.parent, self.key, item_pks, "Asking the judge as it is")
            except OutOfBudget:
                self.result["stopped_at_budget"] = True

    def _pick(self, lessons: Lessons) -> JudgeVersion | None:
        picker = Picker(_with_maps_in_use(self.parent, self.subject.metric), lessons, self.asker)
        picker.try_maps()
        if can_be_prompted(self.parent):
            few = [pk for pk in self._items_in(Part.OPEN, set()) if pk in lessons.verdicts][:MAX_OPEN_ASKED]
            picker.lessons = Lessons.of(self.labels, {pk: lessons.verdicts[pk] for pk in few})
            picker.try_prompts()
        picked = picker.pick()
        self.result["tried"] = [{"name": option.name, "gain": option.gain} for option in picker.options]
        self.result["stopped_at_budget"] |= picker.is_out_of_budget
        self.result["advice"] += picker.remarks
        if picked is None and not picker.is_out_of_budget:
            self.result["advice"].append(_why_nothing(self.parent, has_tried=bool(picker.options)))
        return picked

    def _test(self, picked: JudgeVersion) -> None:
        self.child = child = remember(picked, self.actor, self.parent)
        key = child.subject(self.subject.metric, self.subject.segment)
        self.result |= {"version": child.id, "changes": list(changes_between(self.parent, child))}
        sealed = list(self._items_in(Part.SEALED, spent_on(self.pool, child) | spent_on(self.pool, self.parent)))
        self._have_parent_judge(sealed[:MAX_SEALED_ASKED])
        before = stored_verdicts(self.key, sealed)
        sealed = [pk for pk in sealed if pk in before and before[pk].label]
        if child.is_outside:
            following.catch_up(child)
        elif child.changed(score_maps=()) == self.parent.changed(score_maps=()):
            atomically(lambda: self._derive(child))
        else:
            sealed = sealed[:MAX_SEALED_ASKED]
            self.asker.replay(child, key, sealed, "Testing the pick on the sealed labels")
        self.asker.report("Validating", 0, None)
        validate(made := Subject.objects.filter(id=key.id), only_changed=True)
        self.result["subject"] = key.id if made.exists() else None
        new = with_verdicts(self.labels, stored_verdicts(key, sealed))
        old = with_verdicts(self.labels, {row.item_pk: before[row.item_pk] for row in new.judged})
        gain, answers_enough = difference(old, new), len(new.judged) >= MIN_ANSWERED * len(sealed)
        self.result |= {"before": kappa(old.ratings), "after": kappa(new.ratings), "gain": gain}
        self.result |= {"sealed_n": len(new.judged), "improved": bool(gain and gain["low"] > 0 and answers_enough)}
        if not answers_enough:
            unanswered = counted(len(sealed) - len(new.judged), "sealed item")
            self.result["advice"].append(f"The new version gave no verdict on {unanswered} that the old one judged.")
        elif not self.result["improved"]:
            self.result["advice"].append(_why_unproven(gain, len(new.judged)))

    def _derive(self, child: JudgeVersion) -> None:
        """On the labelled items only: the old version's traffic was not this one's."""
        labelled = self.labels.gold.by_item.keys()
        made = stored_verdicts(child.subject(self.key.metric, self.key.segment), labelled)
        behind = stored_verdicts(self.key, labelled - made.keys())
        items = following.locked_items(behind)
        copies = {pk: following.derived(child, verdict) for pk, verdict in behind.items()}
        ledger.store_verdicts(
            [(items[pk], replace(copy, purpose=Purpose.REPLAY, call_pk=None)) for pk, copy in copies.items()]
        )


def _with_maps_in_use(parent: JudgeVersion, metric: str) -> JudgeVersion:
    """A judge has one version in use, so tuning its second metric must not undo the map of its first."""
    in_use = versions_in_use().get(parent.judge_id)
    if in_use is None or in_use.changed(score_maps=()) != parent.changed(score_maps=()):
        return parent
    maps = {each.metric: each for each in (*parent.score_maps, *in_use.score_maps) if each.metric != metric}
    return parent.changed(score_maps=tuple(maps.values()))


def _lack_of_labels(lessons: Lessons, sealed: dict[int, str]) -> str:
    needs = [
        ("open", len(lessons.item_pks), lessons.ratings.case_count, MIN_OPEN_ITEMS, MIN_OPEN_CASES),
        ("unspent sealed", len(sealed), len(set(sealed.values())), MIN_PAIRED_ITEMS, MIN_INTERVAL_CASES),
    ]
    for name, items, cases, least_items, least_cases in needs:
        if items < least_items or cases < least_cases:
            return (
                f"Tuning needs {least_items} {name} items with labels and verdicts, from {least_cases} cases. There "
                f"are {items:,}, from {cases:,}. Label more items, of new cases: a third of the cases are open."
            )
    return ""


def _why_nothing(parent: JudgeVersion, *, has_tried: bool) -> str:
    if not has_tried and not can_be_prompted(parent):
        return (
            "There is nothing to try. This judge has no prompt that can be run from here, and a map needs a graded "
            "metric, or two labels and a `score` with each verdict."
        )
    more = "More labels, notes on the disagreements or a stronger model" if can_be_prompted(parent) else "More labels"
    return f"No change beat the judge as it is on the open labels, so none was tested. {more} might help."


def _why_unproven(gain: KappaDifference | None, items: int) -> str:
    if gain is None:
        return "Too few unspent sealed items have labels of more than one class. Label items of new cases."
    if gain["value"] <= 0:
        return "The pick did no better on the sealed labels. Read the open disagreements, or try a stronger model."
    # An interval narrows with the root of the count, and a third of new labels are open.
    more = ceil(1.5 * items * (((gain["value"] - gain["low"]) / gain["value"]) ** 2 - 1) / 10) * 10
    return f"The gain may be chance. If it is real, about {max(10, more):,} more labels on new cases would show it."
