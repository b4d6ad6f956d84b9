from evals.models.evidence import Attempt, RunFindings, Viewing
from evals.models.hints import Hint
from evals.models.improving import CascadeAudit, Improvement, Saving, Trial
from evals.models.standing import AnchorSet, Event, Look, Run, Standing, Webhook

__all__ = [
    "AnchorSet",
    "Attempt",
    "CascadeAudit",
    "Event",
    "Hint",
    "Improvement",
    "Look",
    "Run",
    "RunFindings",
    "Saving",
    "Standing",
    "Trial",
    "Viewing",
    "Webhook",
]
