from evals.models.evidence import Attempt, RunFindings, Viewing
from evals.models.hints import Hint
from evals.models.standing import AnchorSet, Event, Look, Run, Standing, Webhook

__all__ = ["AnchorSet", "Attempt", "Event", "Hint", "Look", "Run", "RunFindings", "Standing", "Viewing", "Webhook"]
