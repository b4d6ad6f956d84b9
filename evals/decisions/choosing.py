"""Finds the subject that a command or a page means."""

from django.db.models import Exists, OuterRef, QuerySet

from eirel.terminal.tables import table
from eirel.values.problems import Invalid, NotFound
from judges.definitions.choices import behind_subjects_in_use
from judges.definitions.scales import OUTCOME
from judges.ledger.mirrors import ON_TRAFFIC
from judges.models import Call, Subject, Verdict

MOST_LISTED = 50
CALLS_LOOKED_AT = 5000
COLUMNS = ("id", "judge_id", "model", "metric", "segment")


def subjects_with_traffic() -> QuerySet[Subject]:
    """A version that has only been tried on the gold set has none."""
    subjects = Subject.objects.filter(Exists(Verdict.objects.filter(ON_TRAFFIC, subject=OuterRef("pk"))))
    return subjects.select_related("membership__pool").order_by("segment", "metric", "judge_id", "model", "first_seen")


def choose_subject(named: str, metric: str, segment: str) -> Subject:
    """`named` is a subject's id, or else a judge or a model. Of a named judge's versions, it takes the one in use."""
    everyone = list(subjects_with_traffic())
    if not everyone:
        raise NotFound("No judge has given a verdict yet. Call a judge, or run judge or import_verdicts.")
    matches = [
        subject
        for subject in everyone
        if named in {"", subject.id, subject.judge_id, subject.model}
        and metric in {"", subject.metric}
        and segment in {"", subject.segment}
    ]
    if named and len({(each.judge_id, each.metric, each.segment) for each in matches}) == 1:
        in_use = behind_subjects_in_use(matches)
        matches = [each for each in matches if each.id in in_use] or matches
    if len(matches) == 1:
        return matches[0]
    listed = matches or everyone
    in_use = behind_subjects_in_use(listed[:MOST_LISTED])
    rows = [
        [*(getattr(each, name) for name in COLUMNS), f"{each.first_seen:%Y-%m-%d %H:%M}", "yes" * (each.id in in_use)]
        for each in listed[:MOST_LISTED]
    ]
    more = f"\n... and {len(listed) - MOST_LISTED:,} more." * (len(listed) > MOST_LISTED)
    fault = "Several subjects fit" if matches else "No subject fits"
    raise Invalid(
        f"{fault}. Choose one with --subject, --metric or --segment.\n"
        f"{table(['subject', 'judge', 'model', 'metric', 'segment', 'first seen', 'in use'], rows)}{more}"
    )


def first_with_candidates(subjects: list[Subject]) -> Subject:
    """For a page that names none: that of the latest call by a named candidate, a promoted one if there is a choice."""
    recent = Call.objects.order_by("-id").values_list("candidate", "item")[:CALLS_LOOKED_AT]
    item = next((item for candidate, item in recent if candidate), None)
    judged_it = set(Verdict.objects.filter(item=item).values_list("subject", flat=True)) if item else set()
    return min(subjects, key=lambda each: (each.id not in judged_it, each.metric != OUTCOME, not each.assurance))
