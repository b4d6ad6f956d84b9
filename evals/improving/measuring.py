"""Measures versions as validation does, whether or not their verdicts are in the ledger."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
from django.utils import timezone

from annotation.models import Membership, Pool
from evals.stats.comparison import KappaDifference, kappa_difference
from evals.stats.ratings import MIN_INTERVAL_CASES
from evals.validation.evidence import Evidence
from evals.validation.parts import cases_seen, spent_cases
from evals.validation.quotes import record_quotes
from evals.validation.verdicts import Said
from judges.definitions.catalogue import prompt_first_seen, stored
from judges.definitions.versions import JudgeVersion
from judges.ledger.records import NewVerdict
from judges.models import Subject


def subject_in(pool: Pool, version: JudgeVersion) -> Subject:
    """Unsaved: the version may have judged nothing there."""
    key = version.subject(pool.metric, pool.segment)
    subject = Subject(id=key.id, **asdict(key))
    subject.membership = Membership(pool=pool)
    return subject


def spent_on(pool: Pool, version: JudgeVersion) -> set[str]:
    """The cases whose labels may have shaped it."""
    if version.is_outside or stored(version.id):
        record_quotes(subject := subject_in(pool, version))
        return spent_cases(subject)
    shaped = prompt_first_seen(version.prompt_sha, version.judge_id) or timezone.now()
    return set() if version.is_as_shipped else cases_seen(pool.metric, shaped)


def with_verdicts(evidence: Evidence, verdicts: Mapping[int, NewVerdict]) -> Evidence:
    """The same labels, against these verdicts in place of the subject's own."""
    other = replace(evidence)
    other.verdicts = {pk: Said(each.label, each.confidence) for pk, each in verdicts.items() if each.is_evidence}
    return other


def difference(first: Evidence, second: Evidence) -> KappaDifference | None:
    """The second's κ less the first's, on the items that both have judged."""
    values = dict(zip((row.item_pk for row in second.judged), second.ratings.judged, strict=True))
    paired = [values.get(row.item_pk, np.nan) for row in first.judged]
    found = kappa_difference(first.ratings.within_its_cases(), paired)
    # A handful of cases gives a figure, and says nothing about other cases.
    return found | {"low": -2.0, "high": 2.0} if found and first.ratings.case_count < MIN_INTERVAL_CASES else found
