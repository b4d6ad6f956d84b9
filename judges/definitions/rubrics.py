"""Defining rubric judges."""

from django.db import transaction

from eirel.accounts.audit import audit
from judges.definitions.declarations import declare
from judges.definitions.kinds import EVAL, MULTI, PAIRWISE, JudgeKind, RubricKind
from judges.models import Rubric


@transaction.atomic
def save_rubric(rubric: Rubric, actor: str) -> None:
    """Stores a rubric that has passed `full_clean`."""
    rubric.save()
    declare(rubric.metric, rubric.labels, for_pairs=False)
    audit(actor, "rubric_saved", name=rubric.name, prompt_sha=rubric_kind(rubric).prompt_sha)


def rubric_kind(rubric: Rubric) -> RubricKind:
    return RubricKind(rubric.name, rubric.metric, rubric.labels, rubric.rubric)


def kinds_by_judge_id() -> dict[str, JudgeKind]:
    roles = [EVAL, MULTI, PAIRWISE, *map(rubric_kind, Rubric.objects.all())]
    return {role.judge_id: role for role in roles}
